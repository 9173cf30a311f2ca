/* A checkpoint as a new folder. */
#ifndef API_EXPORT_DIR_H
#define API_EXPORT_DIR_H

#include "history/ref.h"

/* `result->directory` is resolved and absolute. Counts the files in `result`. */
int export_dir(const struct history *history, const struct ref *ref, struct unturn_export *result,
               struct unturn_error *err);

#endif

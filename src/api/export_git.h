/* A workspace's history as a git branch. */
#ifndef API_EXPORT_GIT_H
#define API_EXPORT_GIT_H

#include "api/export_stream.h"
#include "history/ref.h"

/* Writes all up to `last`, and fills in the counts of `result`. The caller holds a pin. */
int export_git(const struct history *history, const struct ref *last, struct stream *stream,
               struct unturn_export *result, struct unturn_error *err);

#endif

/* Paths and modes as git writes them in patches and import streams. */
#ifndef TEXT_QUOTE_H
#define TEXT_QUOTE_H

#include "base/buf.h"

/* Appends `prefix` and `path`; in quotes, with C escapes, if the path has any unusual byte. */
void quote_path(struct buf *out, const char *prefix, const char *path);
/* "100644", "100755" or "120000": git keeps no more of a mode. */
const char *quote_mode(bool symlink, uint32_t permissions);

#endif

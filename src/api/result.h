/* A public result owns an arena that holds all it points to, so that one function frees any. */
#ifndef API_RESULT_H
#define API_RESULT_H

#include "base/arena.h"

/* Zeroed. NULL when out of memory. Freed by unturn_free. */
void *result_new(size_t size);
struct arena *result_arena(void *result);

/* Ends a public call: yields `result`, or frees it and yields NULL when `rc` is a failure. */
void *result_finish(void *result, int rc);

#endif

/* Splits a file in git's configuration syntax into its entries. */
#ifndef GIT_CONFIG_SYNTAX_H
#define GIT_CONFIG_SYNTAX_H

#include "base/buf.h"
#include "base/error.h"

/*
 * `key` is "section.name" or "section.subsection.name", in lower case but for the subsection.
 * `value` is NULL for a name that stands alone. Both last until the call returns.
 */
typedef int (*config_entry_fn)(void *context, const char *key, const char *value,
                               struct unturn_error *err);

/* Stops quietly at the first malformed line. */
int config_each_entry(const char *text, config_entry_fn visit, void *context,
                      struct unturn_error *err);

#endif

/* Several words as one text. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include "cli/cli.h"

/* With spaces between, each quoted for a shell if `quoted`. Free it. NULL if memory ran out. */
char *words_join(struct words words, bool quoted);

#endif

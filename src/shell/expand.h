/* Braces and globs. A pattern is a word in which a backslash marks each special byte that was
 * quoted. */
#ifndef SHELL_EXPAND_H
#define SHELL_EXPAND_H

#include "shell/shell.h"

#define PATTERN_SPECIALS "\\*?[]{},"

/* Appends the arguments that `pattern` yields. A glob that matches nothing stands for itself. */
void expand_pattern(struct shell *shell, const char *pattern, text_list *out);
/* The pattern's text, without the marks. */
const char *expand_literally(struct shell *shell, const char *pattern);

#endif

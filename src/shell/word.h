/* One word of a command: its quotes, escapes, tilde, variables and substitutions. */
#ifndef SHELL_WORD_H
#define SHELL_WORD_H

#include "shell/shell.h"

bool word_ends_at(const char *at);
/* Whether "<(" or ">(" is at `at`. */
bool word_starts_process(const char *at);
/* The length of the variable name at `at`, or 0. */
size_t word_name_size(const char *at);

/* These move `*at` past what they read. */

/* Appends a pattern (see expand.h) for each field that the word splits into. */
void word_read_patterns(struct shell *shell, const char **at, text_list *out);
/* The word as an assignment takes it, neither split nor globbed. NULL when unknown. */
const char *word_read_value(struct shell *shell, const char **at);
/* At "((". False, without moving, when that turns out to open two subshells. */
bool word_skip_arithmetic(struct shell *shell, const char **at);

#endif

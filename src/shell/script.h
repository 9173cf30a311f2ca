/* The shell's grammar, read leniently: every branch counts as taken, and no error stops it. */
#ifndef SHELL_SCRIPT_H
#define SHELL_SCRIPT_H

#include "shell/shell.h"

void script_follow(struct shell *shell, const char *text);
/* Follows the subshell whose text starts at `at`. Returns what comes after its ')'. */
const char *script_follow_subshell(struct shell *shell, const char *at);

#endif

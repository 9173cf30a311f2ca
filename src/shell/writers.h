/* The programs that destroy what their arguments name. */
#ifndef SHELL_WRITERS_H
#define SHELL_WRITERS_H

#include "shell/shell.h"

bool writer_is_known(const char *name);
/* Adds the targets of the program `name`, if it is known. */
void writer_add_targets(struct shell *shell, const char *name, struct arguments arguments);

#endif

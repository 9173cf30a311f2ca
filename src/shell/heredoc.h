/* Here-documents, whose text follows the line that announces them. */
#ifndef SHELL_HEREDOC_H
#define SHELL_HEREDOC_H

#include "shell/shell.h"

enum {
	MAX_HEREDOCS = 8 /* on one line */
};

struct heredoc {
	const char *delimiter;
	bool indented;
	bool script; /* a shell reads it, in `scope` */
	struct scope scope;
};

struct heredocs {
	struct heredoc items[MAX_HEREDOCS];
	size_t count;
};

void heredocs_expect(struct heredocs *heredocs, const char *delimiter, bool indented);
void heredocs_mark_scripts(struct heredocs *heredocs, size_t first, struct scope scope);
/* Reads those expected, from the start of a line. Returns what comes after them. */
const char *heredocs_read(struct shell *shell, struct heredocs *heredocs, const char *at);

#endif

/* Going back in the code, the conversation or both: what --scope, the picker and the chat share. */
#ifndef AGENTS_REWIND_H
#define AGENTS_REWIND_H

#include "unturn.h"

enum rewind_way {
	REWIND_UNDO,
	REWIND_RESTORE,
	REWIND_REDO,
};

enum rewind_scope {
	REWIND_CODE,
	REWIND_CONVERSATION,
	REWIND_BOTH,
};

/* False unless `name` is "code", "conversation" or "both". */
bool rewind_scope_named(const char *name, enum rewind_scope *scope);

struct rewind_request {
	enum rewind_way way;
	enum rewind_scope scope;
	/* As for unturn_restore. Leave `size` and the fields for conversations zero. */
	struct unturn_restore_options options;
	/* Only for a running agent that has just moved its own conversation. */
	const struct rewind_move *moved;
};

struct rewind_result {
	const struct unturn_report *report;
	/* These are NULL in a dry run, and where no conversation was rewound. */
	char *session; /* the agent's id for the rewound conversation */
	char *resume;  /* the shell command that continues it; NULL too where it moved in place */
	char *advice;  /* whole sentences, to be escaped for a terminal, on how to go on */
};

/*
 * Wraps unturn_undo, unturn_restore and unturn_redo. With REWIND_BOTH, both move or neither does. A
 * dry run also checks that the conversation can be rewound. Release the result, also on failure.
 */
int rewind_run(struct unturn *unturn, const struct rewind_request *request,
               struct rewind_result *result, struct unturn_error *err);
void rewind_release(struct rewind_result *result);

#endif

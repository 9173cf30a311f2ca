/* What a confined command may write besides its workspaces, so that ordinary work goes on. */
#ifndef CLI_SANDBOX_SCRATCH_H
#define CLI_SANDBOX_SCRATCH_H

#include "cli/cli.h"
#include "cli/paths.h"

struct scratch {
	struct path_list paths; /* resolved; they exist, and none lies in an earlier one */
	struct path_list made;  /* for this session, since the command could not make them */
	int *holds;             /* shared locks, which keep other sessions from removing them */
	size_t hold_count;
};

/* These return false if memory ran out. */

/* Does nothing if the path does not exist. */
bool scratch_add(struct scratch *scratch, const char *path);
/* Temporary folders, package caches, and the state of the agent that `agent` or `command` names. */
bool scratch_add_usual(struct scratch *scratch, struct words command, const char *agent);
/* Removes what was made and is still empty. */
void scratch_release(struct scratch *scratch);

#endif

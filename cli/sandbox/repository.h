/* The git directories that `git commit` in a folder would write. */
#ifndef CLI_SANDBOX_REPOSITORY_H
#define CLI_SANDBOX_REPOSITORY_H

#include "cli/sandbox/scratch.h"

/*
 * Adds those that lie outside `folder`: of the repository above it, or of the one that it is a
 * linked worktree or submodule of. False if memory ran out.
 */
bool repository_add_scratch(struct scratch *scratch, const char *folder);

#endif

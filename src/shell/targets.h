/* Reads a shell command for the paths that it may destroy. Nothing is ever executed. */
#ifndef SHELL_TARGETS_H
#define SHELL_TARGETS_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct target {
	/* Absolute, with globs expanded. It may not exist, and may hold "..", symlinks or a last
	 * slash. */
	const char *path;
	/* All that lies below is at risk too (`rm -r`, `mv`, `git clean -x`), not just this entry.
	 */
	bool deep;
};

typedef VEC(struct target) target_list;

/*
 * Appends the targets of `command`, run in the absolute directory `cwd`. `home` may be NULL. What
 * cannot be understood is passed over, so only memory can fail. Time and output are bounded.
 */
int shell_find_targets(target_list *out, struct arena *arena, const char *command, const char *cwd,
                       const char *home, struct unturn_error *err);

#endif

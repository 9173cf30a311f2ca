/* The few of git's settings that decide what it ignores, from the system, user and repository
 * files. */
#ifndef GIT_CONFIG_H
#define GIT_CONFIG_H

#include "git/repo.h"

struct git_config {
	/* core.excludesFile or its default, absolute; NULL where there is none. */
	const char *excludes_file;
	bool ignore_case;
	unsigned hash_size; /* 20, or 32 in a SHA-256 repository */
};

/* `repo` may be empty. Files that are missing or malformed count for as much as can be read. */
int git_config_read(struct git_config *out, struct arena *arena, const struct git_repo *repo,
                    struct unturn_error *err);

#endif

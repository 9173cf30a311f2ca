#include "cli/sandbox/repository.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Resolves `name` as seen from `directory`. False if there is no such thing. */
static bool resolve(const char *directory, const char *name, char resolved[PATH_MAX])
{
	char *path = path_from(directory, name);
	bool found = path && realpath(path, resolved);
	free(path);
	return found;
}

/* Follows a file in `directory` that holds `prefix` and a path. */
static bool follow(const char *directory, const char *name, const char *prefix,
                   char target[PATH_MAX])
{
	char text[PATH_MAX];
	int fd =
		resolve(directory, name, text) ? open(text, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	if (fd < 0)
		return false;
	ssize_t size = read(fd, text, sizeof text - 1);
	close(fd);
	if (size <= 0)
		return false;
	text[size] = '\0';
	text[strcspn(text, "\r\n")] = '\0';
	return strncmp(text, prefix, strlen(prefix)) == 0 &&
	       resolve(directory, text + strlen(prefix), target);
}

static bool holds(const char *directory, const char *name)
{
	char ignored[PATH_MAX];
	return resolve(directory, name, ignored);
}

static bool is_home(const char *directory)
{
	char home[PATH_MAX];
	const char *name = getenv("HOME");
	return name && realpath(name, home) && strcmp(home, directory) == 0;
}

/* A repository of dotfiles in the home directory is not the project's. */
static bool find_git_directory(const char *folder, char found[PATH_MAX])
{
	char top[PATH_MAX];
	snprintf(top, sizeof top, "%s", folder);
	for (char *slash; (slash = strrchr(top, '/')) && !is_home(top); *slash = '\0')
		if (follow(top, ".git", "gitdir: ", found) || resolve(top, ".git", found))
			return true;
	return false;
}

static bool add_outside(struct scratch *scratch, const char *path, const char *folder)
{
	return path_lies_in(path, folder) || scratch_add(scratch, path);
}

bool repository_add_scratch(struct scratch *scratch, const char *folder)
{
	char own[PATH_MAX], linked[PATH_MAX];
	if (!find_git_directory(folder, own))
		return true;
	const char *common = follow(own, "commondir", "", linked) ? linked : own;
	/* An earlier session could write these pointers, so they count only if they lead to git's.
	 */
	if (!holds(own, "HEAD") || !holds(common, "HEAD") || !holds(common, "objects") ||
	    !holds(common, "refs"))
		return true;
	return add_outside(scratch, common, folder) && add_outside(scratch, own, folder);
}

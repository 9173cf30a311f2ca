/* Paths as text. Functions that return one allocate it, or give NULL if memory ran out. */
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include <stdbool.h>
#include <stddef.h>

/* `path` as seen from `directory`, which may be NULL for the current one. */
char *path_from(const char *directory, const char *path);
/* Whether `path` is `directory` or lies below it. Both are absolute and resolved. */
bool path_lies_in(const char *path, const char *directory);

struct path_list {
	char **items;
	size_t count;
};

/* Adds an allocated path, or frees it and returns false. NULL gives false too. */
bool path_list_take(struct path_list *list, char *path);
/* The first item that `path` lies in, or NULL. */
const char *path_list_holder(const struct path_list *list, const char *path);
void path_list_release(struct path_list *list);

/* Makes a directory and its parents, owner-only. Those that were made are added to `made`, if
 * given. */
void path_make_directories(const char *path, struct path_list *made);

#endif

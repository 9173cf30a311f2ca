#include "cli/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *path_from(const char *directory, const char *path)
{
	char *joined;
	if (path[0] == '/' || !directory)
		return strdup(path);
	return asprintf(&joined, "%s/%s", directory, path) < 0 ? NULL : joined;
}

bool path_lies_in(const char *path, const char *directory)
{
	size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
	return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/');
}

bool path_list_take(struct path_list *list, char *path)
{
	char **items = path ? realloc(list->items, (list->count + 1) * sizeof *items) : NULL;
	if (!items) {
		free(path);
		return false;
	}
	items[list->count++] = path;
	list->items = items;
	return true;
}

const char *path_list_holder(const struct path_list *list, const char *path)
{
	for (size_t i = 0; i < list->count; i++)
		if (path_lies_in(path, list->items[i]))
			return list->items[i];
	return NULL;
}

void path_list_release(struct path_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct path_list){0};
}

void path_make_directories(const char *path, struct path_list *made)
{
	const char *slash = strrchr(path, '/');
	int result = mkdir(path, 0700);
	if (result && errno == ENOENT && slash && slash != path) {
		char *parent = strndup(path, (size_t)(slash - path));
		if (parent)
			path_make_directories(parent, made);
		free(parent);
		result = mkdir(path, 0700);
	}
	if (result == 0 && made)
		path_list_take(made, strdup(path));
}

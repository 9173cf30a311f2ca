/*
 * Reaches absolute paths of any length one component at a time, and never through a symlink. It
 * remembers the last directory, so release it after renaming one. Failures are negative errno
 * values.
 */
#ifndef APPLY_DIR_CURSOR_H
#define APPLY_DIR_CURSOR_H

#include "os/parallel.h"
#include "os/replace.h"

struct dir_cursor {
	const char *root; /* where most paths lie; kept open to shorten the way */
	int root_fd;
	struct buf path; /* of `fd` */
	int fd;
};

struct dir_cursor dir_cursor_start(const char *root);
/* The cursor can be used again afterwards. */
void dir_cursor_release(struct dir_cursor *cursor);

/* The directory that holds `path`, as a descriptor that lasts until the next call; and its name. */
int dir_cursor_find(struct dir_cursor *cursor, const char *path, const char **name);
/* Opens a file or directory for reading. The caller closes it. */
int dir_cursor_open(struct dir_cursor *cursor, const char *path);
int dir_cursor_stat(struct dir_cursor *cursor, const char *path, struct stat *info);

int fail_stale(struct unturn_error *err, const char *path);
/* fail_stale if that is what the failure means, else fail_os. */
int fail_at_path(struct unturn_error *err, int negative_errno, const char *operation,
                 const char *path);

typedef int (*dir_cursor_item_fn)(void *context, struct dir_cursor *cursor, unsigned worker,
                                  size_t index, struct unturn_error *err);

/* parallel_for, with a cursor for each worker. */
int dir_cursor_for_each(const char *root, unsigned workers, size_t count, size_t batch,
                        dir_cursor_item_fn work, void *context, struct unturn_error *err);

#endif

#include "apply/dir_cursor.h"

#include <limits.h>

#include "base/path.h"

struct dir_cursor dir_cursor_start(const char *root)
{
	return (struct dir_cursor){.root = root, .root_fd = -1, .fd = -1};
}

void dir_cursor_release(struct dir_cursor *cursor)
{
	os_close(&cursor->root_fd);
	os_close(&cursor->fd);
	buf_release(&cursor->path);
}

/* Follows `path` from `start`, which stays open. With AT_FDCWD, the path is absolute. */
static int descend(int start, const char *path, size_t size)
{
	int fd = start == AT_FDCWD ? os_open_passage(start, "/") : start;
	for (size_t at = 0; fd >= 0 && at < size; at++) {
		size_t length = strcspn(path + at, "/");
		if (!length)
			continue;
		int next = -ENAMETOOLONG;
		if (length <= NAME_MAX) {
			char name[NAME_MAX + 1];
			memcpy(name, path + at, length);
			name[length] = '\0';
			next = os_open_passage(fd, name);
		}
		if (fd != start)
			os_close(&fd);
		fd = next;
		at += length;
	}
	return fd;
}

/* Whether the first `size` bytes of `path` name `dir` or something below it. */
static bool is_within(struct span dir, const char *path, size_t size)
{
	return dir.size <= size && memcmp(dir.data, path, dir.size) == 0 &&
	       (dir.size == size || path[dir.size] == '/');
}

static int enter(struct dir_cursor *cursor, const char *path, size_t size)
{
	struct span root = span_of(cursor->root);
	int start = AT_FDCWD;
	size_t known = 0;
	if (cursor->fd >= 0 && is_within(buf_span(&cursor->path), path, size)) {
		start = cursor->fd;
		known = cursor->path.size;
	} else if (is_within(root, path, size)) {
		if (cursor->root_fd < 0)
			cursor->root_fd = descend(AT_FDCWD, cursor->root, root.size);
		if (cursor->root_fd < 0)
			return cursor->root_fd;
		start = cursor->root_fd;
		known = root.size;
	}
	int fd = known == size ? start : descend(start, path + known, size - known);
	if (fd < 0 || fd == start)
		return fd;
	os_close(&cursor->fd);
	buf_resize(&cursor->path, 0);
	buf_add(&cursor->path, path, size);
	if (cursor->path.failed) {
		os_close(&fd);
		return -ENOMEM;
	}
	return cursor->fd = fd;
}

int dir_cursor_find(struct dir_cursor *cursor, const char *path, const char **name)
{
	*name = path[1] ? path_name(path) : ".";
	return enter(cursor, path, path_parent_size(path));
}

int dir_cursor_open(struct dir_cursor *cursor, const char *path)
{
	const char *name;
	int dir = dir_cursor_find(cursor, path, &name);
	return dir < 0 ? dir : os_open(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
}

int dir_cursor_stat(struct dir_cursor *cursor, const char *path, struct stat *info)
{
	const char *name;
	int dir = dir_cursor_find(cursor, path, &name);
	return dir < 0 ? dir : os_lstat(dir, name, info);
}

int fail_stale(struct unturn_error *err, const char *path)
{
	error_set(err, UNTURN_STALE, "it changed during the restore; run the command again");
	error_prefix(err, "cannot restore %s", path);
	return UNTURN_STALE;
}

int fail_at_path(struct unturn_error *err, int negative_errno, const char *operation,
                 const char *path)
{
	if (path_is_gone(negative_errno) || negative_errno == -EEXIST)
		return fail_stale(err, path);
	return fail_os(err, negative_errno, operation, path);
}

struct cursor_job {
	struct dir_cursor cursors[MAX_WORKERS];
	dir_cursor_item_fn work;
	void *context;
};

static int run_with_cursor(void *context, unsigned worker, size_t index, struct unturn_error *err)
{
	struct cursor_job *job = context;
	return job->work(job->context, &job->cursors[worker], worker, index, err);
}

int dir_cursor_for_each(const char *root, unsigned workers, size_t count, size_t batch,
                        dir_cursor_item_fn work, void *context, struct unturn_error *err)
{
	struct cursor_job job = {.work = work, .context = context};
	for (size_t i = 0; i < MAX_WORKERS; i++)
		job.cursors[i] = dir_cursor_start(root);
	int rc = parallel_for(workers, count, batch, run_with_cursor, &job, err);
	for (size_t i = 0; i < MAX_WORKERS; i++)
		dir_cursor_release(&job.cursors[i]);
	return rc;
}

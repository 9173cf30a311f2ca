#include "settings/edit.h"

#include <inttypes.h>
#include <string.h>

#include "base/path.h"
#include "os/lock.h"
#include "os/process.h"
#include "os/replace.h"
#include "settings/document.h"

enum {
	MOST_LINKS = 40
};

static char *parent_of(struct arena *arena, const char *path)
{
	size_t size = path_parent_size(path);
	return size ? arena_copy(arena, path, size) : arena_text(arena, ".");
}

/* By hand, since the last link may lead to a file that is yet to be made. */
static int follow_links(struct arena *arena, const char **path)
{
	for (int hops = 0; hops < MOST_LINKS; hops++) {
		struct buf target = {0};
		int rc = os_read_link(AT_FDCWD, *path, &target);
		const char *dir = rc ? NULL : parent_of(arena, *path);
		const char *next = dir ? path_join(arena, dir, buf_text(&target)) : NULL;
		buf_release(&target);
		if (rc)
			return rc == -EINVAL || rc == -ENOENT ? 0 : rc;
		if (!next)
			return -ENOMEM;
		*path = next;
	}
	return -ELOOP;
}

static int open_parent(struct arena *arena, const char *path)
{
	char *dir = parent_of(arena, path);
	if (!dir)
		return -ENOMEM;
	int fd = os_open(AT_FDCWD, dir, O_RDONLY | O_DIRECTORY, 0);
	if (fd != -ENOENT || strcmp(dir, ".") == 0)
		return fd;
	int above = open_parent(arena, dir);
	int rc = above < 0 ? above : os_mkdir(AT_FDCWD, dir, 0700);
	os_close(&above);
	return rc && rc != -EEXIST ? rc : os_open(AT_FDCWD, dir, O_RDONLY | O_DIRECTORY, 0);
}

/* Opening it for writing respects a file that was made read-only, which a rename would not. */
static int inherit_permissions(int fd, int dir, const char *name)
{
	int old = os_open(dir, name, O_WRONLY | O_NONBLOCK, 0);
	if (old < 0)
		return old == -ENOENT ? 0 : old;
	struct stat info = {0};
	int rc = os_fstat(old, &info);
	os_close(&old);
	if (!rc && !S_ISREG(info.st_mode))
		rc = -EINVAL;
	if (!rc && os_is_root())
		rc = os_chown(fd, "", info.st_uid, info.st_gid);
	return rc ? rc : os_fchmod(fd, info.st_mode & 0777);
}

static int replace_file(struct arena *arena, int dir, const char *name, struct span text)
{
	const char *temporary = arena_format(arena, ".unturn-%" PRId64 ".tmp", os_now());
	int fd = temporary ? os_open(dir, temporary, O_WRONLY | O_CREAT | O_EXCL, 0666) : -ENOMEM;
	if (fd < 0)
		return fd;
	int rc = inherit_permissions(fd, dir, name);
	if (!rc)
		rc = os_write(fd, text.data, text.size);
	/* Before the rename, or a power cut could leave an empty file, which reads as the defaults.
	 */
	if (!rc)
		rc = os_sync(fd);
	int closed = os_close(&fd);
	if (!rc)
		rc = closed ? closed : os_rename(dir, temporary, dir, name);
	if (rc)
		os_unlink(dir, temporary);
	return rc ? rc : os_sync(dir);
}

int settings_save(const char *path, const struct setting_key *key, const char *value,
                  struct unturn_error *err)
{
	struct arena arena = {0};
	struct buf text = {0}, edited = {0};
	const char *target = path;
	int rc = follow_links(&arena, &target);
	int dir = rc ? rc : open_parent(&arena, target);
	/* So that two changes at once both arrive. A filesystem without locks is no reason to
	 * refuse. */
	if (dir >= 0)
		os_lock_directory(dir);
	rc = dir < 0 ? fail_os(err, dir, "write", path) : document_read(&text, path, err);
	if (!rc)
		rc = settings_rewrite(&edited, buf_span(&text), path, key, value, err);
	if (!rc && !span_equal(buf_span(&edited), buf_span(&text))) {
		int failure = replace_file(&arena, dir, path_name(target), buf_span(&edited));
		rc = failure ? fail_os(err, failure, "write", target) : 0;
	}
	os_close(&dir);
	buf_release(&text);
	buf_release(&edited);
	arena_release(&arena);
	return rc;
}

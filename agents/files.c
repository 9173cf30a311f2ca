#include "agents/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MAX_LINKS = 40
};

static int file_problem(struct unturn_error *err, int cause, const char *verb, const char *path)
{
	int rc = problem(err, cause == ENOSPC ? UNTURN_NO_SPACE : UNTURN_IO, "cannot %s %s: %s",
	                 verb, path, strerror(cause));
	err->os_error = cause;
	return rc;
}

int read_all(struct pool *pool, int fd, size_t limit, struct contents *out)
{
	char block[1 << 16];
	struct draft draft;
	size_t size = 0;
	ssize_t got;
	draft_begin(&draft);
	/* Reading on past the limit spares the writer a broken pipe. */
	while ((got = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0) {
		size += (size_t)got;
		if (size <= limit)
			fwrite(block, 1, (size_t)got, draft.out);
	}
	int cause = got < 0 ? errno : size > limit ? EFBIG : 0;
	out->text = draft_end(&draft, pool);
	out->size = draft.size;
	return cause;
}

int file_read(struct pool *pool, const char *path, struct contents *out, struct unturn_error *err)
{
	*out = (struct contents){0};
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? 0 : file_problem(err, errno, "read", path);
	struct stat info;
	bool regular = fstat(fd, &info) == 0 && S_ISREG(info.st_mode);
	int cause = regular ? read_all(pool, fd, SIZE_MAX, out) : 0;
	close(fd);
	if (!regular)
		return problem(err, UNTURN_IO, "cannot read %s: it is not a regular file", path);
	return cause ? file_problem(err, cause, "read", path) : 0;
}

char *parent_of(struct pool *pool, const char *path)
{
	const char *slash = strrchr(path, '/');
	if (!slash)
		return pool_format(pool, ".");
	return pool_copy(pool, path, slash == path ? 1 : (size_t)(slash - path));
}

/* Unlike realpath, this follows a link whose target is yet to be made. */
static const char *final_target(struct pool *pool, const char *path)
{
	char target[PATH_MAX];
	for (int links = 0; links < MAX_LINKS; links++) {
		ssize_t size = readlink(path, target, sizeof target - 1);
		if (size <= 0)
			break;
		target[size] = '\0';
		path = target[0] == '/' ? pool_format(pool, "%s", target)
		                        : pool_format(pool, "%s/%s", parent_of(pool, path), target);
	}
	return path;
}

void make_folders(char *path, mode_t mode)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, mode);
		*slash = '/';
	}
	mkdir(path, mode);
}

static mode_t less_umask(mode_t mode)
{
	mode_t mask = umask(0);
	umask(mask);
	return mode & ~mask;
}

static int fill(int fd, const char *target, const char *text, mode_t mode)
{
	struct stat old;
	bool exists = stat(target, &old) == 0;
	if (exists && fchown(fd, old.st_uid, old.st_gid) && old.st_uid != geteuid())
		return errno;
	if (fchmod(fd, exists ? old.st_mode & 07777 : less_umask(mode)))
		return errno;
	for (size_t left = strlen(text); left;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, text, left));
		if (written < 0)
			return errno;
		text += written;
		left -= (size_t)written;
	}
	/* Else a power cut could leave the new name on an empty file. */
	return fsync(fd) ? errno : 0;
}

/* Makes the rename last. Where that fails, the old file is still a whole one. */
static void sync_folder(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		return;
	fsync(fd);
	close(fd);
}

int file_replace(struct pool *pool, const char *path, const char *text, mode_t mode,
                 struct unturn_error *err)
{
	const char *target = final_target(pool, path);
	char *folder = parent_of(pool, target);
	make_folders(folder, mode | (mode & 0444) >> 2);
	char *temporary = pool_format(pool, "%s/.unturn-XXXXXX", folder);
	int fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return file_problem(err, errno, "write", target);
	int cause = fill(fd, target, text, mode);
	if (close(fd) && !cause)
		cause = errno;
	if (!cause && rename(temporary, target))
		cause = errno;
	if (cause) {
		unlink(temporary);
		return file_problem(err, cause, "write", target);
	}
	sync_folder(folder);
	return 0;
}

const char *variable(const char *name)
{
	const char *value = getenv(name);
	return value && *value ? value : NULL;
}

const char *home_folder(void)
{
	const char *home = variable("HOME");
	const struct passwd *account = home ? NULL : getpwuid(geteuid());
	return home ? home : account ? account->pw_dir : "/";
}

const char *find_on_path(struct pool *pool, const char *name)
{
	for (const char *rest = variable("PATH"); rest && *rest;) {
		size_t size = strcspn(rest, ":");
		const char *path = pool_format(pool, "%.*s/%s", (int)size, rest, name);
		if (*rest == '/' && access(path, X_OK) == 0)
			return path;
		rest += size + (rest[size] != '\0');
	}
	return NULL;
}

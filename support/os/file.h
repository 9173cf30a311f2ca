/*
 * Files and directories. Every system call is made in this folder, so a port changes only this.
 * Calls return a negative errno on failure, retry EINTR, and finish short
 * reads and writes. Descriptors are close-on-exec. `dir` is a directory descriptor or AT_FDCWD.
 */
#ifndef OS_FILE_H
#define OS_FILE_H

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <unistd.h>

#include "base/buf.h"

/* The clock that dates files may lag behind os_now by this much. */
#define OS_CLOCK_LAG_NS INT64_C(10000000)

/* OS_SEARCH opens a directory that only serves as `dir`, so that search permission is enough. */
#ifdef __APPLE__
#define OS_SEARCH O_SEARCH
#define os_modified(info) ((info)->st_mtimespec)
#define os_changed(info) ((info)->st_ctimespec)
#ifndef F_OFD_SETLK /* The kernel of macOS 13 has these, and its headers hide them. */
#define F_OFD_SETLK 90
#define F_OFD_SETLKW 91
#define F_OFD_GETLK 92
#endif
#else
#define OS_SEARCH O_PATH
#define os_modified(info) ((info)->st_mtim)
#define os_changed(info) ((info)->st_ctim)
#endif

/* Whether a failure means that the path, or a directory on the way, is no longer what it was. */
static inline bool path_is_gone(int negative_errno)
{
	return negative_errno == -ENOENT || negative_errno == -ENOTDIR || negative_errno == -ELOOP;
}

/* Whether a failure says that the system or the filesystem lacks a feature. */
static inline bool os_is_unsupported(long rc)
{
	/* The last two are one number on Linux, and two on macOS. */
	static const int numbers[] = {ENOSYS, EINVAL, EOPNOTSUPP, ENOTSUP};
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (rc == -numbers[i])
			return true;
	return false;
}

/* Returns the descriptor. */
int os_open(int dir, const char *name, int flags, mode_t mode);
/* Opens a directory for listing. A symlink as the last component is refused. */
int os_open_dir(int dir, const char *name);
/* Closes `*fd` unless it is negative, and sets it to -1. */
int os_close(int *fd);

/* These return the bytes read, fewer than `size` only at the end of the file. */
ssize_t os_read(int fd, void *data, size_t size);
ssize_t os_read_at(int fd, void *data, size_t size, uint64_t offset);
int os_write(int fd, const void *data, size_t size);
int os_write_at(int fd, const void *data, size_t size, uint64_t offset);
int os_truncate(int fd, uint64_t size);
/* Everything about a file or directory; or a file's data and size alone. */
int os_sync(int fd);
int os_sync_data(int fd);
/*
 * The two halves of os_sync, for many files at once: write each out, and then flush each drive.
 * On macOS a write-out stops at the drive's cache, and a flush is slow.
 */
int os_write_out(int fd);
int os_flush_drive(int fd);
/* False where a write-out is all that it takes. */
extern const bool os_drive_needs_flush;

/*
 * Appends a whole regular file to `out`: -EFBIG past `limit`, -EINVAL for any other type, without
 * blocking on a FIFO. `flags` is 0 or O_NOFOLLOW.
 */
int os_read_file(int dir, const char *name, int flags, size_t limit, struct buf *out);

int os_fstat(int fd, struct stat *info);
int os_lstat(int dir, const char *name, struct stat *info);
int os_stat(int dir, const char *name, struct stat *info);
/* `how` is F_OK, W_OK or X_OK. */
int os_access(const char *path, int how);
/* Whether a clean, absolute path names a device or the kernel's state, and not stored data. */
bool os_is_pseudo_file(const char *path);
/* Appends a symlink's target to `out`. */
int os_read_link(int dir, const char *name, struct buf *out);
/* The absolute path with all links resolved. */
int os_real_path(struct arena *arena, const char *path, char **out);

/* Calls `visit` for each entry but "." and "..", with its DT_ type. Returns its first non-zero. */
typedef int (*os_entry_fn)(void *context, const char *name, unsigned char type);
int os_list(int fd, os_entry_fn visit, void *context);

int os_mkdir(int dir, const char *name, mode_t mode);
int os_unlink(int dir, const char *name);
int os_rmdir(int dir, const char *name);
int os_rename(int from_dir, const char *from, int to_dir, const char *to);
int os_link(int from_dir, const char *from, int to_dir, const char *to);
int os_fchmod(int fd, mode_t mode);
/* `time` is in nanoseconds since 1970. */
int os_set_modified(int fd, int64_t time);

/*
 * The clean, absolute form of `path`, taken from the absolute directory `dir`, with links resolved
 * as far as the path exists. os_resolve_parent leaves a link in the last component as it is.
 * NULL when out of memory.
 */
char *os_resolve(struct arena *arena, const char *dir, const char *path);
char *os_resolve_parent(struct arena *arena, const char *dir, const char *path);

/*
 * Locks on byte ranges of a file. They belong to the open file description: two descriptors
 * exclude each other even in one process, and a lock ends when its descriptor is closed.
 */
enum os_lock_mode {
	OS_UNLOCK,
	OS_LOCK_SHARED,
	OS_LOCK_EXCLUSIVE,
};

/* Without `wait`, a range that another holds gives -EAGAIN. */
int os_lock_range(int fd, enum os_lock_mode mode, uint64_t start, uint64_t size, bool wait);

/* Locks a whole directory, which cannot be opened for the lock above. */
int os_lock_directory(int fd, enum os_lock_mode mode, bool wait);

#endif

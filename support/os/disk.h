/* The disk and the filesystem under a file. Failures are negative errno values. */
#ifndef OS_DISK_H
#define OS_DISK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* The filesystem's size and what this user may still fill, in bytes. Both 0 if it does not tell. */
int os_disk_space(int fd, uint64_t *total, uint64_t *available);

/* Starts writing a range out, so that a later sync has less to wait for. Only a hint. */
void os_disk_write_behind(int fd, uint64_t offset, uint64_t size);

/* Frees a range's space, after which it reads as zeros. False where that is not possible. */
bool os_disk_punch(int fd, uint64_t offset, uint64_t size);

/*
 * Whether the filesystem is known to change only through this kernel, with this machine's clock and
 * faithful timestamps. False for network and FUSE filesystems, and when it cannot be told.
 */
bool os_is_local(int fd);

/*
 * Appends bytes that stay the same when the directory is renamed, and differ for a later one that
 * reuses its inode number. Appends nothing where the filesystem cannot promise that. Returns a
 * negative errno; -ENOTDIR for anything but a directory.
 */
int os_identity(const char *path, struct buf *out);

struct os_folder_facts {
	int64_t born;  /* as os_now counts; 0 where the filesystem does not keep it */
	bool is_mount; /* something is mounted on it, perhaps a folder of the same filesystem */
};

/* All zero when the path cannot be looked at. */
struct os_folder_facts os_folder_facts(const char *path);

#endif

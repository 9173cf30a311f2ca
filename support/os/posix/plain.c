/* The plain forms of the calls in linux/extras.c. */
#include "os/system.h"

#include "os/disk.h"
#include "os/process.h"
#include "os/replace.h"
#include "os/retry.h"

const bool os_drive_needs_flush = true;

int os_sync_data(int fd)
{
	return os_sync(fd);
}

int os_list(int fd, os_entry_fn visit, void *context)
{
	/* The stream closes its descriptor, so it gets a copy. */
	int copy = (int)OS_RETRY(fcntl(fd, F_DUPFD_CLOEXEC, 0));
	if (copy < 0)
		return copy;
	DIR *stream = fdopendir(copy);
	if (!stream) {
		int rc = (int)os_result(-1);
		os_close(&copy);
		return rc;
	}
	int rc = 0;
	while (!rc) {
		errno = 0;
		const struct dirent *entry = readdir(stream);
		if (!entry) {
			rc = -errno;
			break;
		}
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			rc = visit(context, entry->d_name, entry->d_type);
	}
	closedir(stream);
	return rc;
}

int os_sync_filesystem(int fd)
{
	(void)fd;
	return -ENOSYS;
}

int os_sync_quiet_filesystem(int fd)
{
	return os_sync_filesystem(fd);
}

/* These three are hints, which POSIX has no way to give. */

void os_disk_write_behind(int fd, uint64_t offset, uint64_t size)
{
	(void)fd, (void)offset, (void)size;
}

bool os_disk_punch(int fd, uint64_t offset, uint64_t size)
{
	(void)fd, (void)offset, (void)size;
	return false;
}

void os_self_keep_memory(void)
{
}

bool os_is_mount_point(int dir, const char *name)
{
	struct stat info, parent;
	return !os_lstat(dir, name, &info) && !os_stat(dir, ".", &parent) &&
	       S_ISDIR(info.st_mode) && info.st_dev != parent.st_dev;
}

int system_pipe(int ends[2])
{
	if (pipe(ends))
		return (int)os_result(-1);
	fcntl(ends[0], F_SETFD, FD_CLOEXEC);
	fcntl(ends[1], F_SETFD, FD_CLOEXEC);
	return 0;
}

void system_close_from(int first, long limit)
{
	/* The limit may be in the millions, and each call takes a moment. */
	enum {
		HIGHEST_LIKELY = 1 << 16
	};
	for (int fd = first; fd < (limit < 0 || limit > HIGHEST_LIKELY ? HIGHEST_LIKELY : limit);
	     fd++)
		close(fd);
}

long system_usable_cpus(void)
{
	return sysconf(_SC_NPROCESSORS_ONLN);
}

static void *thread_main(void *argument)
{
	struct system_thread *thread = argument;
	thread->work(thread->context, thread->worker);
	return NULL;
}

bool system_thread_start(struct system_thread *thread)
{
	/* macOS gives a thread 512 KiB, which a walk through deep folders would overrun. */
	enum {
		STACK_SIZE = 8 << 20
	};
	pthread_attr_t attributes;
	if (pthread_attr_init(&attributes))
		return false;
	bool started = !pthread_attr_setstacksize(&attributes, STACK_SIZE) &&
	               !pthread_create(&thread->id, &attributes, thread_main, thread);
	pthread_attr_destroy(&attributes);
	return started;
}

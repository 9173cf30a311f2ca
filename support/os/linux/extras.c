/* Calls that are faster on Linux than their plain forms in posix/plain.c. */
#include "os/system.h"

#include <linux/magic.h>
#include <malloc.h>
#include <sched.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/utsname.h>
#include <sys/vfs.h>

#include "os/disk.h"
#include "os/process.h"
#include "os/replace.h"
#include "os/retry.h"

const bool os_drive_needs_flush = false;

int os_sync_data(int fd)
{
	return (int)OS_RETRY(fdatasync(fd));
}

int os_list(int fd, os_entry_fn visit, void *context)
{
	alignas(struct dirent64) char records[32 * 1024];
	for (;;) {
		ssize_t size = OS_RETRY(getdents64(fd, records, sizeof records));
		if (size <= 0)
			return (int)size;
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *record = (const void *)(records + at);
			at += record->d_reclen;
			if (strcmp(record->d_name, ".") == 0 || strcmp(record->d_name, "..") == 0)
				continue;
			int rc = visit(context, record->d_name, record->d_type);
			if (rc)
				return rc;
		}
	}
}

int os_sync_filesystem(int fd)
{
	/* On FUSE it reports success without having asked the server to sync. */
	if (!os_is_local(fd))
		return -ENOSYS;
	int rc = (int)OS_RETRY(syncfs(fd));
	return os_is_unsupported(rc) ? -ENOSYS : rc;
}

/* Failed writes are reported since Linux 5.8, and not through an overlay. */
static bool syncfs_reports_failures(int fd)
{
	struct utsname system;
	struct statfs info = {0};
	if (uname(&system) || strverscmp(system.release, "5.8") < 0 || OS_RETRY(fstatfs(fd, &info)))
		return false;
	uint32_t type = (uint32_t)info.f_type;
	return type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC ||
	       type == TMPFS_MAGIC;
}

/* Of all filesystems together, since the kernel does not tell it for one. */
static bool little_is_unwritten(void)
{
	const uint64_t most_kilobytes = UINT64_C(32) * 1024;
	struct buf text = {0};
	os_read_file(AT_FDCWD, "/proc/meminfo", 0, 16384, &text);
	const char *dirty = strstr(buf_text(&text), "\nDirty:");
	const char *under_way = strstr(buf_text(&text), "\nWriteback:");
	bool little = dirty && under_way &&
	              strtoull(strchr(dirty, ':') + 1, NULL, 10) +
	                              strtoull(strchr(under_way, ':') + 1, NULL, 10) <=
	                      most_kilobytes;
	buf_release(&text);
	return little;
}

int os_sync_quiet_filesystem(int fd)
{
	return syncfs_reports_failures(fd) && little_is_unwritten() ? os_sync_filesystem(fd)
	                                                            : -ENOSYS;
}

bool os_self_replaced(void)
{
	struct stat info;
	return !os_stat(AT_FDCWD, "/proc/self/exe", &info) && !info.st_nlink;
}

uint64_t os_self_memory(void)
{
	struct buf text = {0};
	os_read_file(AT_FDCWD, "/proc/self/statm", 0, 256, &text);
	const char *resident = strchr(buf_text(&text), ' ');
	uint64_t pages = resident ? strtoull(resident, NULL, 10) : 0;
	buf_release(&text);
	return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Each new page costs a fault, so freed buffers are better reused than returned to the kernel. */
void os_self_keep_memory(void)
{
	mallopt(M_MMAP_THRESHOLD, 2 << 20);
	mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

void os_disk_write_behind(int fd, uint64_t offset, uint64_t size)
{
	/* Without a WAIT flag this leaves write errors for the sync to report. */
	sync_file_range(fd, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
}

bool os_disk_punch(int fd, uint64_t offset, uint64_t size)
{
	return !OS_RETRY(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
	                           (off_t)size));
}

bool os_is_mount_point(int dir, const char *name)
{
	struct statx info = {0};
	return !OS_RETRY(statx(dir, name, AT_SYMLINK_NOFOLLOW, 0, &info)) &&
	       info.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

int system_pipe(int ends[2])
{
	return (int)os_result(pipe2(ends, O_CLOEXEC));
}

void system_close_from(int first, long limit)
{
	if (close_range((unsigned)first, ~0U, 0))
		for (int fd = first; fd < limit; fd++)
			close(fd);
}

long system_usable_cpus(void)
{
	cpu_set_t allowed;
	return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
}

static void *thread_main(void *argument)
{
	struct system_thread *thread = argument;
	/* Once it has started elsewhere, it may run wherever the process may. */
	cpu_set_t allowed;
	if (!sched_getaffinity(getpid(), sizeof allowed, &allowed))
		sched_setaffinity(0, sizeof allowed, &allowed);
	thread->work(thread->context, thread->worker);
	return NULL;
}

/*
 * Linux tends to queue a new thread behind its maker and to move it some milliseconds later, by
 * when most of our jobs are over. So it starts on another CPU.
 */
bool system_thread_start(struct system_thread *thread)
{
	cpu_set_t others;
	pthread_attr_t attributes;
	int here = sched_getcpu();
	bool started = false;
	if (here >= 0 && !sched_getaffinity(0, sizeof others, &others) &&
	    !pthread_attr_init(&attributes)) {
		CPU_CLR(here, &others);
		started = CPU_COUNT(&others) &&
		          !pthread_attr_setaffinity_np(&attributes, sizeof others, &others) &&
		          !pthread_create(&thread->id, &attributes, thread_main, thread);
		pthread_attr_destroy(&attributes);
	}
	return started || !pthread_create(&thread->id, NULL, thread_main, thread);
}

int system_signals_open(const sigset_t *held)
{
	return (int)os_result(signalfd(-1, held, SFD_CLOEXEC | SFD_NONBLOCK));
}

int system_signals_poll(const sigset_t *held, struct pollfd *fds, size_t count, int milliseconds)
{
	(void)held;
	return poll(fds, count, milliseconds);
}

bool system_signals_take(int queue, struct system_signal *out)
{
	struct signalfd_siginfo info;
	if (read(queue, &info, sizeof info) != sizeof info)
		return false;
	*out = (struct system_signal){(int)info.ssi_signo, (pid_t)info.ssi_pid,
	                              info.ssi_code == SI_KERNEL};
	return true;
}

void system_signals_close(int queue)
{
	close(queue);
}

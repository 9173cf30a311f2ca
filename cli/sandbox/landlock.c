#include "cli/sandbox/landlock.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's interface is spelled out here because the headers may be older than the kernel. */
enum {
	ASK_VERSION = 1,
	RULE_PATH_BENEATH = 1,
	ABI_DEVICE_CONTROL = 5
};

enum right {
	WRITE_FILE = 1 << 1,
	REMOVE_DIRECTORY = 1 << 4,
	REMOVE_FILE = 1 << 5,
	MAKE_CHARACTER_DEVICE = 1 << 6,
	MAKE_DIRECTORY = 1 << 7,
	MAKE_FILE = 1 << 8,
	MAKE_SOCKET = 1 << 9,
	MAKE_FIFO = 1 << 10,
	MAKE_BLOCK_DEVICE = 1 << 11,
	MAKE_SYMLINK = 1 << 12,
	MOVE_ACROSS = 1 << 13,
	TRUNCATE = 1 << 14,
	CONTROL_DEVICE = 1 << 15,
};

struct __attribute__((packed)) path_rule {
	uint64_t rights;
	int32_t fd;
};

int landlock_abi(void)
{
	long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
	return abi < 0 ? 0 : (int)abi;
}

static uint64_t known_rights(void)
{
	int abi = landlock_abi();
	return WRITE_FILE | REMOVE_DIRECTORY | REMOVE_FILE | MAKE_CHARACTER_DEVICE |
	       MAKE_DIRECTORY | MAKE_FILE | MAKE_SOCKET | MAKE_FIFO | MAKE_BLOCK_DEVICE |
	       MAKE_SYMLINK | (abi >= LANDLOCK_ABI_RENAME ? MOVE_ACROSS : 0) |
	       (abi >= LANDLOCK_ABI_TRUNCATE ? TRUNCATE : 0) |
	       (abi >= ABI_DEVICE_CONTROL ? CONTROL_DEVICE : 0);
}

int landlock_ruleset(void)
{
	uint64_t forbidden = known_rights();
	return (int)syscall(SYS_landlock_create_ruleset, &forbidden, sizeof forbidden, 0);
}

int landlock_permit(int ruleset, int fd)
{
	struct stat status;
	if (fstat(fd, &status))
		return -1;
	/* A device node made in a writable folder would be a way to write the whole disk. */
	struct path_rule rule = {
		known_rights() & ~(uint64_t)(MAKE_CHARACTER_DEVICE | MAKE_BLOCK_DEVICE), fd};
	if (!S_ISDIR(status.st_mode))
		rule.rights &= WRITE_FILE | TRUNCATE | CONTROL_DEVICE;
	return (int)syscall(SYS_landlock_add_rule, ruleset, RULE_PATH_BENEATH, &rule, 0);
}

int landlock_enforce(int ruleset)
{
	if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L))
		return -1;
	return (int)syscall(SYS_landlock_restrict_self, ruleset, 0);
}

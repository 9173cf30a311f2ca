/* The kernel's Landlock, used to stop writes. Failures are -1 with errno set. */
#ifndef CLI_SANDBOX_LANDLOCK_H
#define CLI_SANDBOX_LANDLOCK_H

enum {
	LANDLOCK_ABI_RENAME = 2,   /* before it, nothing can move between directories */
	LANDLOCK_ABI_TRUNCATE = 3, /* before it, truncation is not stopped */
};

/* The version that the running kernel offers, or 0 if it has none or has it switched off. */
int landlock_abi(void);
/* A ruleset that forbids every kind of write that this kernel can stop. */
int landlock_ruleset(void);
/* Permits writes to the file, or below the directory, that `fd` is open on. */
int landlock_permit(int ruleset, int fd);
/* Binds this process and its descendants for good. It also takes away set-user-id programs. */
int landlock_enforce(int ruleset);

#endif

/*
 * The command under `run`. It shares our process group and terminal, so the keyboard's signals
 * reach it directly; those that are sent to us alone are passed on, and when it stops, we stop.
 */
#ifndef CLI_RUN_CHILD_H
#define CLI_RUN_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct supervisor;

struct child {
	/* Set by the caller: */
	const char *const *argv;
	const char *directory;         /* NULL: ours */
	int ruleset;                   /* a Landlock ruleset to confine it with, or -1 */
	struct supervisor *supervisor; /* served while it runs; may be NULL */

	/* Set by child_run: */
	int exit_code;       /* as a shell gives it: 128 + a signal, 127 if not found */
	int signal;          /* that ended it, or 0 */
	const char *failure; /* if it never started: "run", "enter the directory of", ... */
	int cause;           /* and the errno */
	bool told_to_leave;  /* we were sent SIGTERM or SIGHUP */

	pid_t pid;
	int signals;
	sigset_t old_mask;
	bool asked_to_stop;
};

/*
 * Runs it to its end. Signals are held from here until child_release, so that none can keep the
 * session's end from being recorded.
 */
void child_run(struct child *child);
void child_release(struct child *child);

/* Whether we may read the terminal without being stopped for it. */
bool in_foreground(void);

#endif

/* Long output through the user's pager. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/terminal.h"

/* The shell command that pages, or NULL. */
static const char *chosen_pager(void)
{
	const char *pager = getenv("UNTURN_PAGER");
	if (!pager)
		pager = getenv("PAGER");
	if (!pager)
		return "if command -v less >/dev/null; then exec less; else exec cat; fi";
	return *pager && strcmp(pager, "cat") != 0 ? pager : NULL;
}

static _Noreturn void become_pager(const char *pager, int input)
{
	dup2(input, STDIN_FILENO);
	/* Quit when it all fits, pass colour through, and leave the text on the screen. */
	setenv("LESS", "FRX", 0);
	/* The shell must outlive a Ctrl-C in the pager, and a misspelt one must not lose the
	 * output. */
	execl("/bin/sh", "sh", "-c", "trap : INT; eval \"$0\"; [ $? -ne 127 ] || cat", pager,
	      (char *)NULL);
	_exit(127);
}

void cli_page(struct cli *cli)
{
	int ends[2];
	const char *pager = chosen_pager();
	cli_clear_progress(cli);
	/* A supervisor's worker can write the store, so it starts no program for its caller. */
	if (!pager || cli->pager || cli->json || cli->host.out || cli->host.confined ||
	    !isatty(STDOUT_FILENO) || pipe2(ends, O_CLOEXEC))
		return;
	fflush(stdout);
	FILE *file = fdopen(ends[1], "w");
	pid_t pid = file ? fork() : -1;
	if (pid == 0)
		become_pager(pager, ends[0]);
	close(ends[0]);
	if (pid > 0) {
		cli->pager = pid;
		cli->out.file = file;
		/* The pager owns the terminal: Ctrl-C is its to act on, and quitting it is no
		 * error. */
		terminal_absorb_signal(SIGINT);
		terminal_absorb_signal(SIGPIPE);
	} else if (file) {
		fclose(file);
	} else {
		close(ends[1]);
	}
}

void cli_end_paging(struct cli *cli)
{
	if (!cli->pager)
		return;
	fclose(cli->out.file);
	while (waitpid(cli->pager, NULL, 0) < 0 && errno == EINTR)
		;
	cli->pager = 0;
	cli->out.file = stdout;
	terminal_catch_signals();
}

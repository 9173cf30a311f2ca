#include "cli/sandbox/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/sandbox/landlock.h"
#include "cli/terminal.h"

int supervisor_listen(struct supervisor *supervisor)
{
	supervisor->listener = wire_listen(supervisor->address);
	return supervisor->listener < 0 ? -1 : setenv(WIRE_VARIABLE, supervisor->address, 1);
}

/* Takes the client's streams and directory. */
static bool stand_in(const int fds[WIRE_DESCRIPTORS])
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (dup2(fds[fd], fd) < 0 || close(fds[fd]))
			return false;
	return fchdir(fds[WIRE_DESCRIPTORS - 1]) == 0;
}

static bool adopt_variables(char *const *assignments)
{
	for (; *assignments; assignments++)
		if (putenv(*assignments))
			return false;
	return true;
}

/* The client's Ctrl-C, or its end, arrives as activity on the connection. */
static void cancel_on_activity(int connection)
{
	sigset_t none;
	sigemptyset(&none);
	signal(SIGINT, SIG_IGN); /* discards one that was meant for `run` */
	signal(SIGINT, SIG_DFL);
	terminal_catch_signals();
	terminal_absorb_signal(SIGPIPE);
	sigprocmask(SIG_SETMASK, &none, NULL);
	fcntl(connection, F_SETOWN, getpid());
	fcntl(connection, F_SETSIG, SIGINT);
	fcntl(connection, F_SETFL, O_ASYNC);
	if (poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, 0) > 0)
		raise(SIGINT);
}

/* On any failure the client sees the connection close without an exit code. */
static _Noreturn void work(const struct supervisor *supervisor, int connection)
{
	struct wire_header header;
	int fds[WIRE_DESCRIPTORS];
	char *text = NULL;
	char **words = NULL;
	close(supervisor->listener);
	/* Outside the terminal's job control, the worker can ask on the client's behalf. */
	setsid();
	if (landlock_enforce(supervisor->ruleset) == 0 &&
	    wire_receive(connection, supervisor->address, &header, fds, &text) && stand_in(fds) &&
	    (words = wire_split(&header, text)) && adopt_variables(words + header.word_count)) {
		cancel_on_activity(connection);
		unsigned char code =
			(unsigned char)cli_main(&(struct cli_host){.confined = supervisor->session},
		                                (const char *const *)words, header.word_count);
		fflush(NULL);
		send(connection, &code, 1, MSG_NOSIGNAL);
	}
	_exit(EXIT_DONE);
}

void supervisor_accept(const struct supervisor *supervisor)
{
	int connection = accept4(supervisor->listener, NULL, NULL, SOCK_CLOEXEC);
	if (connection < 0)
		return;
	if (wire_peer_is_same_user(connection) && fork() == 0)
		work(supervisor, connection);
	close(connection);
}

void supervisor_stop(struct supervisor *supervisor)
{
	if (supervisor->listener >= 0)
		close(supervisor->listener);
	if (supervisor->ruleset >= 0)
		close(supervisor->ruleset);
	supervisor->listener = supervisor->ruleset = -1;
}

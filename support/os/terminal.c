#include "os/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/select.h>

bool os_is_terminal(int fd)
{
	return isatty(fd);
}

int os_terminal_columns(int fd)
{
	struct winsize window = {0};
	return ioctl(fd, TIOCGWINSZ, &window) ? -ENOTTY : window.ws_col;
}

bool os_in_foreground(void)
{
	return tcgetpgrp(STDIN_FILENO) == getpgrp();
}

bool os_fill_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return false;
	return true;
}

void os_signal_set(int number, void (*handler)(int), bool once)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = once ? SA_RESETHAND : 0};
	sigaction(number, &action, NULL);
}

bool os_signal_is_ignored(int number)
{
	struct sigaction action;
	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void os_signals_unblock(void)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static sigset_t ending_signals(void)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGHUP);
	return set;
}

void os_ending_signals_hold(void)
{
	sigset_t ending = ending_signals();
	pthread_sigmask(SIG_BLOCK, &ending, NULL);
}

void os_ending_signals_await(void)
{
	sigset_t ending = ending_signals();
	sigwait(&ending, &(int){0});
	pthread_sigmask(SIG_UNBLOCK, &ending, NULL);
}

/* By select, since poll does not work on a terminal on macOS. */
static int await_readable(int fd, const struct timespec *patience, const sigset_t *mask)
{
	fd_set set;
	FD_ZERO(&set);
	FD_SET(fd, &set);
	return pselect(fd + 1, &set, NULL, NULL, patience, mask);
}

void os_await_unless(int fd, const volatile sig_atomic_t *flag)
{
	sigset_t held, old;
	sigemptyset(&held);
	sigaddset(&held, SIGINT);
	/* Each round unblocks it, since under ThreadSanitizer a handler runs only then. */
	for (bool waits = fd < FD_SETSIZE; waits;) {
		sigprocmask(SIG_BLOCK, &held, &old);
		waits = !*flag && await_readable(fd, NULL, &old) < 0 && errno == EINTR;
		sigprocmask(SIG_SETMASK, &old, NULL);
	}
}

bool os_await_input(int milliseconds, bool *gone)
{
	struct timespec patience = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
	int ready = await_readable(STDIN_FILENO, milliseconds < 0 ? NULL : &patience, NULL);
	/* A terminal that has hung up is always readable, and answers no question. */
	*gone = ready && !isatty(STDIN_FILENO);
	return ready > 0;
}

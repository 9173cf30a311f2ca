#include "ui/browser.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

static const char *desktop_opener(void)
{
#ifdef __APPLE__
	return "open";
#else
	/* Without a desktop, xdg-open would start a text browser, which cannot show the page. */
	return getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
#endif
}

/* The browser must outlive the Ctrl-C that ends the server, and inherit none of its signal setup.
 */
static int detach(posix_spawnattr_t *attributes)
{
	sigset_t none, all;
	sigemptyset(&none);
	sigfillset(&all);
	return posix_spawnattr_setsigmask(attributes, &none) ||
	       posix_spawnattr_setsigdefault(attributes, &all) ||
	       posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
	                                                    POSIX_SPAWN_SETSIGDEF);
}

static int silence(posix_spawn_file_actions_t *actions)
{
	return posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDWR, 0) ||
	       posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDOUT_FILENO) ||
	       posix_spawn_file_actions_adddup2(actions, STDIN_FILENO, STDERR_FILENO);
}

static bool start(const char *program, const char *address)
{
	char *const argv[] = {(char *)program, (char *)address, NULL};
	posix_spawnattr_t attributes;
	posix_spawn_file_actions_t actions;
	bool started = false;

	if (posix_spawnattr_init(&attributes))
		return false;
	if (!posix_spawn_file_actions_init(&actions)) {
		pid_t child;
		started = !detach(&attributes) && !silence(&actions) &&
		          !posix_spawnp(&child, program, &actions, &attributes, argv, environ);
		posix_spawn_file_actions_destroy(&actions);
	}
	posix_spawnattr_destroy(&attributes);
	return started;
}

bool browser_open(const char *address)
{
	const char *chosen = getenv("BROWSER");
	if (chosen && *chosen && start(chosen, address))
		return true;
	const char *opener = desktop_opener();
	return opener && start(opener, address);
}

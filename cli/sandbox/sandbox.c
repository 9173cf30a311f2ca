#include "cli/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/sandbox/landlock.h"
#include "cli/sandbox/repository.h"

/* Resolves the value of --allow or --scratch. Returns an exit code. */
static int resolve(struct cli *cli, const char *flag, const char *typed, char resolved[PATH_MAX])
{
	char *path = cli_path(cli, typed);
	int cause = !path ? ENOMEM : realpath(path, resolved) ? 0 : errno;
	struct stat status;
	free(path);
	if (!cause && strcmp(flag, "--allow") == 0 &&
	    (stat(resolved, &status) || !S_ISDIR(status.st_mode)))
		cause = ENOTDIR;
	if (!cause)
		return EXIT_DONE;
	return cli_fail_with(cli, UNTURN_NOT_FOUND, "cannot use %s %s: %s; nothing was run", flag,
	                     typed, strerror(cause));
}

/* A folder inside another is protected as part of that one. */
static bool add_workspace(struct sandbox *sandbox, const char *path)
{
	struct path_list *workspaces = &sandbox->workspaces;
	size_t kept = 0;
	if (!path_list_take(&sandbox->allowed, strdup(path)))
		return false;
	if (path_list_holder(workspaces, path))
		return true;
	for (size_t i = 0; i < workspaces->count; i++) {
		if (path_lies_in(workspaces->items[i], path))
			free(workspaces->items[i]);
		else
			workspaces->items[kept++] = workspaces->items[i];
	}
	workspaces->count = kept;
	return path_list_take(workspaces, strdup(path));
}

static int add_typed(struct sandbox *sandbox, struct cli *cli, const char *flag)
{
	struct words typed = cli_values(cli, flag);
	bool is_workspace = strcmp(flag, "--allow") == 0;
	for (size_t i = 0; i < typed.count; i++) {
		char path[PATH_MAX] = "";
		int code = resolve(cli, flag, typed.items[i], path);
		if (code)
			return code;
		if (is_workspace ? !add_workspace(sandbox, path)
		                 : !scratch_add(&sandbox->scratch, path))
			return cli_fail_memory(cli);
	}
	return EXIT_DONE;
}

static bool add_usual_scratch(struct sandbox *sandbox, const struct cli *cli)
{
	for (size_t i = 0; i < sandbox->workspaces.count; i++)
		if (!repository_add_scratch(&sandbox->scratch, sandbox->workspaces.items[i]))
			return false;
	return scratch_add_usual(&sandbox->scratch, cli_values(cli, "COMMAND"),
	                         cli_value(cli, "--agent"));
}

static int permit_path(int ruleset, const char *path)
{
	int fd = open(path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return -1;
	int result = landlock_permit(ruleset, fd), cause = errno;
	close(fd);
	errno = cause;
	return result;
}

static int permit_all(int ruleset, const struct path_list *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		if (permit_path(ruleset, paths->items[i]))
			return -1;
	return 0;
}

/* Failures are expected: a device may be missing, and a pipe needs no rule and takes none. */
static void permit_devices_and_streams(int ruleset)
{
	static const char *const devices[] = {"/dev/null",   "/dev/zero",    "/dev/full",
	                                      "/dev/random", "/dev/urandom", "/dev/tty",
	                                      "/dev/ptmx",   "/dev/pts"};
	for (size_t i = 0; i < sizeof devices / sizeof *devices; i++)
		permit_path(ruleset, devices[i]);
	/* So that /dev/stdout can be opened where it is a log file or a console. */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
			landlock_permit(ruleset, fd);
}

static int build_ruleset(const struct sandbox *sandbox, int *ruleset)
{
	if ((*ruleset = landlock_ruleset()) < 0)
		return -1;
	permit_devices_and_streams(*ruleset);
	return permit_all(*ruleset, &sandbox->workspaces) ||
	       permit_all(*ruleset, &sandbox->scratch.paths);
}

/* Both rulesets are built before the command runs, so that no link that it makes can redirect one.
 */
static int confine(struct sandbox *sandbox, struct cli *cli)
{
	const char *store = unturn_home(cli->unturn);
	if (!landlock_abi())
		return cli_fail_with(cli, UNTURN_REFUSED,
		                     "cannot confine the command: this kernel has no Landlock (it "
		                     "needs Linux 5.13 or later, "
		                     "with Landlock switched on). Add --no-sandbox to take "
		                     "checkpoints without confining it");
	if (!add_usual_scratch(sandbox, cli))
		return cli_fail_memory(cli);
	path_make_directories(store, NULL);
	if (build_ruleset(sandbox, &sandbox->ruleset) ||
	    build_ruleset(sandbox, &sandbox->supervisor.ruleset) ||
	    supervisor_listen(&sandbox->supervisor))
		return cli_fail_with(cli, UNTURN_IO,
		                     "cannot confine the command: %s. Add --no-sandbox to take "
		                     "checkpoints without confining it",
		                     strerror(errno));
	if (permit_path(sandbox->supervisor.ruleset, store))
		return cli_fail_with(cli, UNTURN_IO, "cannot open the store %s: %s", store,
		                     strerror(errno));
	return EXIT_DONE;
}

int sandbox_prepare(struct sandbox *sandbox, struct cli *cli)
{
	*sandbox = (struct sandbox){.ruleset = -1, .supervisor = {.listener = -1, .ruleset = -1}};
	int code = add_typed(sandbox, cli, "--allow");
	if (!code)
		code = add_typed(sandbox, cli, "--scratch");
	if (!code && sandbox->workspaces.count && !cli_flag(cli, "--no-sandbox"))
		code = confine(sandbox, cli);
	return code;
}

void sandbox_release(struct sandbox *sandbox)
{
	supervisor_stop(&sandbox->supervisor);
	if (sandbox->ruleset >= 0)
		close(sandbox->ruleset);
	scratch_release(&sandbox->scratch);
	path_list_release(&sandbox->workspaces);
	path_list_release(&sandbox->allowed);
}

/* Finding this program, and the helpers that keep their libraries off its start-up path. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "cli/cli.h"

const char *cli_executable(struct cli *cli)
{
	if (!cli->executable)
		cli->executable = realpath("/proc/self/exe", NULL);
	/* Without /proc, as in a bare container: the path that exec was given. */
	const char *started_as = (const char *)getauxval(AT_EXECFN);
	if (!cli->executable && started_as)
		cli->executable = realpath(started_as, NULL);
	return cli->executable;
}

static char *find_helper(const char *executable, const char *name)
{
	static const char *const places[] = {"", "../libexec/unturn/"};
	int folder_length = (int)(strrchr(executable, '/') - executable);
	for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
		char *path;
		if (asprintf(&path, "%.*s/%s%s", folder_length, executable, places[i], name) < 0)
			return NULL;
		if (access(path, X_OK) == 0)
			return path;
		free(path);
	}
	return NULL;
}

/* Returns only on failure, an errno. */
static int exec_with(const struct cli *cli, const char *path, const char *const *arguments)
{
	size_t count = 0;
	while (arguments[count])
		count++;
	const char **line = calloc(count + 4, sizeof *line), **end = line;
	if (!line)
		return ENOMEM;
	*end++ = path;
	if (cli->directory) {
		*end++ = "-C";
		*end++ = cli->directory;
	}
	memcpy(end, arguments, count * sizeof *line);
	if (setenv("UNTURN_EXECUTABLE", cli->executable, 1) == 0)
		execv(path, (char *const *)line);
	int cause = errno;
	free(line);
	return cause;
}

int cli_exec_helper(struct cli *cli, const char *name, const char *const *arguments)
{
	if (cli->host.out || cli->host.confined)
		return cli_fail_with(cli, UNTURN_REFUSED,
		                     "'%s' needs a terminal of its own, outside the agent",
		                     cli->command->name);
	char *path = cli_executable(cli) ? find_helper(cli->executable, name) : NULL;
	if (!path)
		return cli_fail_with(cli, UNTURN_NOT_FOUND,
		                     "cannot find %s beside unturn or in ../libexec/unturn; "
		                     "install the full package",
		                     name);
	fflush(NULL);
	int cause = exec_with(cli, path, arguments);
	int code = cli_fail_with(cli, UNTURN_IO, "cannot start %s: %s", path, strerror(cause));
	free(path);
	return code;
}

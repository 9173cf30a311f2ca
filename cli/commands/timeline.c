#include <unistd.h>

#include "cli/cli.h"

static int run(struct cli *cli)
{
	if (cli->interactive && !cli->host.confined && isatty(STDOUT_FILENO))
		return cli_exec_helper(cli, "unturn-tui", (const char *const[]){NULL});
	return command_list.run(cli);
}

static const struct example examples[] = {
	{"timeline", "The same as 'unturn' alone."},
	{0},
};

const struct command command_timeline = {
	.name = "timeline",
	.group = GROUP_LOOK,
	.summary = "Browse and restore checkpoints in the terminal",
	.description = "This is what 'unturn' does without a command. Where there is no terminal, "
                       "it prints the list.",
	.examples = examples,
	.run = run,
	.supervised = true,
};

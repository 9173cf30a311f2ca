#include "cli/cli.h"

static int run(struct cli *cli)
{
	struct words topic = cli_values(cli, "COMMAND");
	const char *line[] = {"--help", topic.count > 0 ? topic.items[0] : NULL,
	                      topic.count > 1 ? topic.items[1] : NULL};
	if (topic.count > 2)
		return cli_usage(cli, "unexpected argument '%s'", topic.items[2]);
	return cli_main(&cli->host, line, topic.count + 1);
}

const struct command command_help = {
	.name = "help",
	.group = GROUP_CARE,
	.summary = "Explain a command",
	.arguments =
		(const struct parameter[]){
			{"COMMAND", "Its name or another spelling", .kind = VALUE_TEXT,
                         .repeats = true},
			{0},
		},
	.examples =
		(const struct example[]){{"help undo", "The same as 'unturn undo --help'."}, {0}},
	.run = run,
	.opens_handle = true,
};

#include "cli/cli.h"

static int run(struct cli *cli)
{
	int64_t port = cli_number(cli, "--port", 0);
	if (port > UINT16_MAX)
		return cli_usage(cli, "--port must be at most %d", UINT16_MAX);
	char port_option[32];
	snprintf(port_option, sizeof port_option, "-p%d", (int)port);

	const char *arguments[5] = {port_option}, **end = arguments + 1;
	if (cli_flag(cli, "--no-open"))
		*end++ = "-n";
	if (cli->json)
		*end++ = "-j";
	if (cli->quiet)
		*end = "-q";
	return cli_exec_helper(cli, "unturn-ui", arguments);
}

static const struct parameter flags[] = {
	{"--port", "Listen on this port instead of a free one", .kind = VALUE_NUMBER, .value = "N"},
	{"--no-open", .help = "Only print the address"},
	{0},
};

static const struct example examples[] = {
	{"ui", "Open this workspace's timeline."},
	{"ui --no-open --port 7070", "On a remote machine, behind 'ssh -L 7070:127.0.0.1:7070'."},
	{0},
};

const struct command command_ui = {
	.name = "ui",
	.group = GROUP_LOOK,
	.summary = "Browse and restore checkpoints in a browser",
	.description =
		"Serves a page to this machine only, until Ctrl-C. Its address holds a secret "
		"that is new at each start: whoever has it can read and restore your files.",
	.flags = flags,
	.examples = examples,
	.run = run,
};

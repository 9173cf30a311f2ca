#include "cli/cli.h"
#include "present/history.h"
#include "present/objects.h"

static void say_none(struct cli *cli, const char *noun)
{
	if (!cli->quiet)
		fprintf(cli->err.file, "No %s here yet.%s\n", noun,
		        cli->host.chat ? "" : " 'unturn run -- COMMAND' records some.");
}

static int list_checkpoints(struct cli *cli, const struct unturn_list_options *options)
{
	const struct unturn_checkpoints *checkpoints;
	int code = EXIT_DONE;
	if (unturn_list(cli->unturn, options, &checkpoints, &cli->error))
		return cli_fail(cli);
	if (cli->json) {
		code = cli_print_json(cli, json_of_checkpoints_answer(checkpoints));
	} else if (checkpoints->count) {
		cli_page(cli);
		present_checkpoints(&cli->out, checkpoints, options->everywhere);
	} else {
		say_none(cli, "checkpoints");
	}
	unturn_free(checkpoints);
	return code;
}

static int list_sessions(struct cli *cli, const struct unturn_list_options *options)
{
	const struct unturn_sessions *sessions;
	int code = EXIT_DONE;
	if (unturn_sessions(cli->unturn, options, &sessions, &cli->error))
		return cli_fail(cli);
	if (cli->json) {
		code = cli_print_json(cli, json_of_sessions_answer(sessions));
	} else if (sessions->count) {
		cli_page(cli);
		present_sessions(&cli->out, sessions, options->everywhere);
	} else {
		say_none(cli, "sessions");
	}
	unturn_free(sessions);
	return code;
}

static int run(struct cli *cli)
{
	struct unturn_list_options options = {
		.size = sizeof options,
		.recent = (size_t)cli_number(cli, "--recent", (int64_t)cli->out.rows),
		.steps = cli_flag(cli, "--steps"),
		.everywhere = cli_flag(cli, "--everywhere"),
		.skip_counts = cli_flag(cli, "--no-counts"),
		.session = cli_value(cli, "--session"),
	};
	return cli_flag(cli, "--sessions") ? list_sessions(cli, &options)
	                                   : list_checkpoints(cli, &options);
}

static const struct parameter flags[] = {
	{"--sessions", .help = "List sessions instead"},
	{"--steps", .help = "Include the captures around each tool call"},
	{"--recent", "Only the newest N", .kind = VALUE_NUMBER, .value = "N"},
	{"--session", "Only this session's", .kind = VALUE_REF, .value = "ID"},
	{"--everywhere", .help = "Those of all workspaces"},
	{"--no-counts",
         .help = "Leave out the numbers of files and lines, which take time to count"},
	{0},
};

static const struct example examples[] = {
	{"list --recent 10", "The last ten checkpoints."},
	{"list --sessions", "Each run of an agent, with the id to show or restore it by."},
	{0},
};

const struct command command_list = {
	.name = "list",
	.group = GROUP_LOOK,
	.summary = "List checkpoints or sessions, newest first",
	.flags = flags,
	.examples = examples,
	.run = run,
	.supervised = true,
};

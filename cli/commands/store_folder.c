/* `store move`, `store clear` and `store clear-legacy`. */
#include "cli/cli.h"

static int report(struct cli *cli, const char *sentence)
{
	if (cli->json)
		return cli_print_json(cli, json_answer());
	cli_clear_progress(cli);
	if (!cli->quiet)
		view_print(&cli->out, STYLE_PLAIN, "%s\n", sentence);
	return EXIT_DONE;
}

static int run_move(struct cli *cli)
{
	if (unturn_store_move(cli->unturn, cli_value(cli, "OLD"), cli_value(cli, "NEW"),
	                      cli_flag(cli, "--force"), &cli->error))
		return cli_fail(cli);
	return report(cli, "The history now belongs to the new folder.");
}

/* Names the folder, since an archive is known by its name alone and the store may share one. */
static int ask_to_delete(struct cli *cli, const char *besides)
{
	char question[UNTURN_MESSAGE_SIZE / 2];
	snprintf(question, sizeof question, "Delete %severy folder named legacy-* in %.300s?",
	         besides, unturn_home(cli->unturn));
	return cli_require_consent(cli, question);
}

static int run_clear(struct cli *cli)
{
	int code = ask_to_delete(cli, "every checkpoint of every workspace, and ");
	if (code)
		return code;
	if (unturn_store_clear(cli->unturn, &cli->error))
		return cli_fail(cli);
	cli_delete_logs(cli);
	return report(cli, "The store is empty. Your files are untouched.");
}

static int run_clear_legacy(struct cli *cli)
{
	int code = ask_to_delete(cli, "");
	if (code)
		return code;
	if (unturn_store_clear_archives(cli->unturn, &cli->error))
		return cli_fail(cli);
	return report(cli, "No archive is left.");
}

static const struct parameter move_arguments[] = {
	{"OLD", "Where the workspace was, as 'unturn store' lists it", .kind = VALUE_PATH,
         .required = true},
	{"NEW", "Where it is now", .kind = VALUE_DIRECTORY, .required = true},
	{0},
};

static const struct parameter move_flags[] = {
	{"--force", .help = "If NEW has history of its own, make that an orphan"},
	{0},
};

static const struct example move_examples[] = {
	{"store move ~/old/app ~/projects/app", "Give the history to the folder's new place."},
	{0},
};

const struct command command_store_move = {
	.name = "store move",
	.group = GROUP_CARE,
	.summary = "Re-attach a moved workspace's history",
	.description =
		"A renamed folder is recognised by itself. This is for one that was copied, or "
		"moved to another filesystem. No file is moved.",
	.arguments = move_arguments,
	.flags = move_flags,
	.examples = move_examples,
	.run = run_move,
};

static const struct example clear_examples[] = {
	{"store clear --yes", "Without being asked."},
	{0},
};

const struct command command_store_clear = {
	.name = "store clear",
	.group = GROUP_CARE,
	.summary = "Delete all history",
	.description = "Deletes the checkpoints, archives and logs of every workspace, and nothing "
		       "else in the store's folder.",
	.examples = clear_examples,
	.run = run_clear,
};

static const struct example clear_legacy_examples[] = {
	{"store clear-legacy --yes", "Without being asked."},
	{0},
};

const struct command command_store_clear_legacy = {
	.name = "store clear-legacy",
	.group = GROUP_CARE,
	.summary = "Delete the archives that a repair set aside",
	.description = "An archive is any folder named legacy-* directly in the store.",
	.examples = clear_legacy_examples,
	.run = run_clear_legacy,
};

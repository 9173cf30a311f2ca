#include "cli/cli.h"
#include "present/store.h"
#include "present/units.h"

static json_object *json_of_forgotten(const struct unturn_forgotten *result, bool transcripts)
{
	json_object *answer = json_answer();
	json_put_number(&answer, "checkpoints", (int64_t)result->checkpoints);
	json_put_number(&answer, "conversations", (int64_t)result->conversations);
	json_put_bool(&answer, "transcripts_dropped", transcripts);
	json_put_number(&answer, "archives", (int64_t)result->archives);
	json_put(&answer, "copies", json_of_findings(result->copies, result->copy_count));
	return answer;
}

static void print_dropped_transcripts(const struct view *view,
                                      const struct unturn_forgotten *result)
{
	view_print(view, STYLE_PLAIN,
	           "Dropped the stored transcripts of %s; the agents keep their own.\n",
	           present_count(result->conversations, "conversation").text);
}

static void print_done(const struct view *view, const struct unturn_forget_options *options,
                       const struct unturn_forgotten *result)
{
	view_print(view, STYLE_PLAIN, "Erased %s from %s.\n", options->path,
	           present_count(result->checkpoints, "checkpoint").text);
	view_print(view, STYLE_DIM,
	           "The live file is untouched. List it in .unturnignore, or the next checkpoint "
	           "saves it again.\n");
	if (options->transcripts)
		print_dropped_transcripts(view, result);
	else if (!result->conversations)
		view_print(
			view, STYLE_DIM,
			"Prompts, commands and the agents' own transcripts may still quote it.\n");
}

static void print_remains(const struct view *view, const struct unturn_forget_options *options,
                          const struct unturn_forgotten *result)
{
	if (result->copy_count) {
		view_print(view, STYLE_YELLOW,
		           "The same contents stay in the store until you forget these too:\n");
		present_findings(view, result->copies, result->copy_count);
	}
	if (result->archives)
		view_print(
			view, STYLE_YELLOW,
			"Archives may still hold it; 'unturn store clear-legacy' deletes them.\n");
	if (result->conversations && !options->transcripts)
		view_print(view, STYLE_YELLOW,
		           "The stored transcripts of %s may still quote it; --transcripts drops "
		           "them.\n",
		           present_count(result->conversations, "conversation").text);
}

static int offer_transcripts(struct cli *cli, struct unturn_forget_options options)
{
	const struct unturn_forgotten *result;
	if (!cli_confirm(cli, "Drop them now? Those conversations can then no longer be rewound."))
		return EXIT_DONE;
	options.transcripts = true;
	if (unturn_store_forget(cli->unturn, &options, &result, &cli->error))
		return cli_fail(cli);
	cli_clear_progress(cli);
	print_dropped_transcripts(&cli->out, result);
	unturn_free(result);
	return EXIT_DONE;
}

static int report(struct cli *cli, const struct unturn_forget_options *options,
                  const struct unturn_forgotten *result)
{
	if (cli->json)
		return cli_print_json(cli, json_of_forgotten(result, options->transcripts));
	cli_clear_progress(cli);
	if (!cli->quiet)
		print_done(&cli->out, options, result);
	print_remains(&cli->out, options, result);
	/* --yes answered the first question only. */
	return result->conversations && !options->transcripts && !cli->yes
	               ? offer_transcripts(cli, *options)
	               : EXIT_DONE;
}

static int run(struct cli *cli)
{
	struct unturn_forget_options options = {.size = sizeof options,
	                                        .path = cli_value(cli, "PATH"),
	                                        .transcripts = cli_flag(cli, "--transcripts")};
	char question[UNTURN_MESSAGE_SIZE / 2];
	snprintf(question, sizeof question, "Erase %.400s from every checkpoint?", options.path);
	int code = cli_require_consent(cli, question);
	if (code)
		return code;
	const struct unturn_forgotten *result;
	if (unturn_store_forget(cli->unturn, &options, &result, &cli->error))
		return cli_fail(cli);
	code = report(cli, &options, result);
	unturn_free(result);
	return code;
}

static const struct parameter arguments[] = {
	{"PATH", "A file or folder", .kind = VALUE_PATH, .required = true},
	{0},
};

static const struct parameter flags[] = {
	{"--transcripts",
         .help = "Also drop the stored transcripts of the workspaces that held it"},
	{0},
};

static const struct example examples[] = {
	{"store forget .env", "Take a secret out of all history."},
	{0},
};

const struct command command_store_forget = {
	.name = "store forget",
	.group = GROUP_CARE,
	.summary = "Erase a path's contents from all history",
	.description = "The path becomes a gap in every checkpoint, so no restore changes or "
		       "deletes the live file.",
	.arguments = arguments,
	.flags = flags,
	.examples = examples,
	.run = run,
};

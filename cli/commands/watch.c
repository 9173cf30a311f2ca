#include "cli/cli.h"
#include "present/units.h"

static json_object *json_of_fallback(const struct unturn_watch_status *status)
{
	json_object *object = json_object_new_object();
	json_put_text(&object, "reason", status->last_reason);
	json_put_text(&object, "message", status->last_message);
	json_put_time(&object, "time", status->last_time);
	return object;
}

static json_object *json_of_status(const struct unturn_watch_status *status)
{
	json_object *answer = json_answer();
	json_put_path(&answer, "workspace", status->workspace);
	json_put_bool(&answer, "running", status->running);
	json_put_text(&answer, "reason", status->reason);
	json_put_text(&answer, "message", status->message);
	if (status->pid)
		json_put_number(&answer, "pid", status->pid);
	else
		json_put_null(&answer, "pid");
	json_put_number(&answer, "folders", (int64_t)status->folders);
	json_put_number(&answer, "memory", (int64_t)status->memory);
	json_put_number(&answer, "fallbacks", (int64_t)status->fallbacks);
	if (status->last_reason)
		json_put(&answer, "last_fallback", json_of_fallback(status));
	else
		json_put_null(&answer, "last_fallback");
	return answer;
}

static void print_status(const struct view *view, const struct unturn_watch_status *status)
{
	if (status->reason)
		view_print(view, STYLE_PLAIN, "Captures scan all of %s: %s.\n", status->workspace,
		           status->message);
	else
		view_print(view, STYLE_PLAIN, "Watching %s in %s (process %lld, %s).\n",
		           present_count(status->folders, "folder").text, status->workspace,
		           (long long)status->pid, present_size(status->memory).text);
	if (status->last_reason)
		view_print(view, STYLE_DIM, "%s fell back to scanning, last %s: %s.\n",
		           present_count(status->fallbacks, "capture").text,
		           present_age(status->last_time).text, status->last_message);
}

/* Frees the status. */
static int report(struct cli *cli, const struct unturn_watch_status *status, bool quiet)
{
	int code = cli->json ? cli_print_json(cli, json_of_status(status)) : EXIT_DONE;
	cli_clear_progress(cli);
	if (!cli->json && !quiet)
		print_status(&cli->out, status);
	unturn_free(status);
	return code;
}

static int run_start(struct cli *cli)
{
	const struct unturn_watch_status *status;
	if (unturn_watch_start(cli->unturn, &status, &cli->error))
		return cli_fail(cli);
	if (!status->reason)
		return report(cli, status, cli->quiet);
	int code =
		cli_fail_with(cli, UNTURN_REFUSED, "cannot watch %s, so captures will scan it: %s",
	                      status->workspace, status->message);
	unturn_free(status);
	return code;
}

static int run_status(struct cli *cli)
{
	const struct unturn_watch_status *status;
	return unturn_watch_status(cli->unturn, &status, &cli->error) ? cli_fail(cli)
	                                                              : report(cli, status, false);
}

static int run_stop(struct cli *cli)
{
	bool was_running;
	if (unturn_watch_stop(cli->unturn, &was_running, &cli->error))
		return cli_fail(cli);
	if (cli->json) {
		json_object *answer = json_answer();
		json_put_bool(&answer, "stopped", was_running);
		return cli_print_json(cli, answer);
	}
	if (!cli->quiet)
		fputs(was_running ? "Stopped the watcher.\n" : "No watcher was running.\n",
		      cli->out.file);
	return EXIT_DONE;
}

static int run_serve(struct cli *cli)
{
	return unturn_watch_serve(cli->unturn, &cli->error) ? cli_fail(cli) : EXIT_DONE;
}

static int run_reconcile(struct cli *cli)
{
	return unturn_watch_reconcile(cli->unturn, &cli->error) ? cli_fail(cli) : EXIT_DONE;
}

static const struct example start_examples[] = {
	{"watch start", "Speed up checkpoints outside a session too."},
	{0},
};

const struct command command_watch_start = {
	.name = "watch start",
	.group = GROUP_CARE,
	.summary = "Start the watcher, which spares captures the scan",
	.description =
		"The watcher runs in the background and tells each capture what changed. This "
		"returns once it is ready. Sessions start it by themselves in large "
		"workspaces, unless the setting 'watch' is false. It exits after an hour "
		"without a capture.",
	.examples = start_examples,
	.run = run_start,
};

static const struct example stop_examples[] = {
	{"watch stop", "Checkpoints then scan the whole workspace."},
	{0},
};

const struct command command_watch_stop = {
	.name = "watch stop",
	.group = GROUP_CARE,
	.summary = "Stop the watcher",
	.description = "A session may start it again; 'unturn config watch false' prevents that.",
	.examples = stop_examples,
	.run = run_stop,
};

static const struct example status_examples[] = {
	{"watch status", "See whether this workspace is watched, and if not, why."},
	{0},
};

const struct command command_watch_status = {
	.name = "watch status",
	.group = GROUP_CARE,
	.summary = "Say whether the watcher is in use, or why not",
	.examples = status_examples,
	.run = run_status,
	.supervised = true,
};

const struct command command_watch_serve = {
	.name = "watch serve",
	.group = GROUP_HIDDEN,
	.summary = "Be the watcher, in the foreground",
	.run = run_serve,
};

const struct command command_watch_reconcile = {
	.name = "watch reconcile",
	.group = GROUP_HIDDEN,
	.summary = "Scan for changes that the watcher cannot see",
	.run = run_reconcile,
};

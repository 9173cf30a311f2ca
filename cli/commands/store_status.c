#include "cli/cli.h"
#include "present/store.h"
#include "present/units.h"

/* The settings turn "no limit" into a number beyond any disk. */
#define NO_LIMIT (UINT64_C(1000000000) << 20)

static void print_totals(const struct view *view, const char *home,
                         const struct unturn_usage *usage)
{
	uint64_t own = usage->bytes;
	for (size_t i = 0; i < usage->archive_count; i++)
		own -= usage->archives[i]->bytes;
	view_print(view, STYLE_BOLD, "%s", present_size(own).text);
	if (usage->limit_bytes < NO_LIMIT)
		view_print(view, STYLE_PLAIN, " of %s", present_size(usage->limit_bytes).text);
	view_print(view, STYLE_PLAIN, " in %s\n", home);
	if (usage->plain_bytes > own)
		view_print(view, STYLE_DIM,
		           "Deduplication and compression saved %s over full copies.\n",
		           present_size(usage->plain_bytes - own).text);
}

static void print_workspaces(const struct view *view, const struct unturn_usage *usage)
{
	size_t orphans = 0;
	fputc('\n', view->file);
	view_print(view, STYLE_DIM, "%11s  %10s  %-12s  %-6s  %s\n", "CHECKPOINTS", "SIZE",
	           "LAST USED", "STATE", "WORKSPACE");
	for (size_t i = 0; i < usage->workspace_count; i++) {
		const struct unturn_workspace_usage *row = usage->workspaces[i];
		view_print(view, row->orphan ? STYLE_YELLOW : STYLE_PLAIN,
		           "%11llu  %10s  %-12s  %-6s  %s\n", (unsigned long long)row->checkpoints,
		           present_size(row->bytes).text, present_age(row->last_used).text,
		           present_workspace_state(row->orphan), row->path);
		orphans += row->orphan;
	}
	if (!orphans)
		return;
	fputc('\n', view->file);
	view_print(view, STYLE_DIM,
	           "An orphan's folder cannot be found. 'unturn store move OLD NEW' re-attaches "
	           "it;\n");
	view_print(view, STYLE_DIM, "'unturn store prune' offers to drop it.\n");
}

static void print_archives(const struct view *view, const struct unturn_usage *usage)
{
	fputc('\n', view->file);
	view_print(view, STYLE_PLAIN, "Archives, which 'unturn store clear-legacy' deletes:\n");
	for (size_t i = 0; i < usage->archive_count; i++)
		view_print(view, STYLE_PLAIN, "%11s  %s\n",
		           present_size(usage->archives[i]->bytes).text, usage->archives[i]->path);
}

static void print_usage(struct cli *cli, const struct unturn_usage *usage)
{
	cli_clear_progress(cli);
	print_totals(&cli->out, unturn_home(cli->unturn), usage);
	if (usage->workspace_count)
		print_workspaces(&cli->out, usage);
	else
		view_print(&cli->out, STYLE_PLAIN, "No workspace has checkpoints.\n");
	if (usage->archive_count)
		print_archives(&cli->out, usage);
}

static int run(struct cli *cli)
{
	const struct unturn_usage *usage;
	if (unturn_store_usage(cli->unturn, &usage, &cli->error))
		return cli_fail(cli);
	int code = cli->json ? cli_print_json(cli, json_of_usage_answer(usage)) : EXIT_DONE;
	if (!cli->json)
		print_usage(cli, usage);
	unturn_free(usage);
	return code;
}

static const struct example status_examples[] = {
	{"store", "The same, in short."},
	{0},
};

const struct command command_store_status = {
	.name = "store status",
	.group = GROUP_CARE,
	.summary = "Show the store's size and its workspaces",
	.description = "A workspace's size is what its history would take by itself. Contents that "
		       "several share are stored once and counted in each.",
	.examples = status_examples,
	.run = run,
};

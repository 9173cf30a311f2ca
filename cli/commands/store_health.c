/* `store verify` and `store repair`. */
#include "cli/cli.h"
#include "present/store.h"
#include "present/units.h"

static json_object *json_of_health(json_object *answer, const struct unturn_health *health)
{
	json_put_number(&answer, "checkpoints", (int64_t)health->checkpoints);
	json_put_number(&answer, "objects", (int64_t)health->objects);
	json_put(&answer, "damage", json_of_findings(health->damage, health->damage_count));
	json_put_number(&answer, "damaged_packs", (int64_t)health->damaged_packs);
	return answer;
}

static void print_checked(const struct view *view, const struct unturn_health *health)
{
	view_print(view, STYLE_GREEN, "Checked %s and %s: no damage.\n",
	           present_count(health->checkpoints, "checkpoint").text,
	           present_count(health->objects, "object").text);
}

static int report_damage(struct cli *cli, const struct unturn_health *health)
{
	char message[256];
	if (health->damage_count)
		snprintf(message, sizeof message,
		         "the store is damaged: %s cannot be read; run `unturn store repair`",
		         present_count(health->damage_count, "path").text);
	else
		snprintf(message, sizeof message,
		         "%s of the store %s damaged, though every checkpoint can be read; run "
		         "`unturn store repair`",
		         present_count(health->damaged_packs, "pack").text,
		         health->damaged_packs == 1 ? "is" : "are");
	if (cli->json) {
		cli_print_json(cli, json_of_health(json_failure(unturn_status_name(UNTURN_DAMAGED),
		                                                message),
		                                   health));
		return EXIT_FAILED;
	}
	present_findings(&cli->out, health->damage, health->damage_count);
	fflush(cli->out.file);
	return cli_fail_with(cli, UNTURN_DAMAGED, "%s", message);
}

static int run_verify(struct cli *cli)
{
	const struct unturn_health *health;
	if (unturn_store_verify(cli->unturn, cli_value(cli, "REF"), &health, &cli->error))
		return cli_fail(cli);
	int code = EXIT_DONE;
	cli_clear_progress(cli);
	if (health->damage_count || health->damaged_packs)
		code = report_damage(cli, health);
	else if (cli->json)
		code = cli_print_json(cli, json_of_health(json_answer(), health));
	else if (!cli->quiet)
		print_checked(&cli->out, health);
	unturn_free(health);
	return code;
}

static json_object *json_of_repair(const struct unturn_health *health)
{
	json_object *answer = json_of_health(json_answer(), health);
	json_put_number(&answer, "healed", (int64_t)health->healed);
	json_put_path(&answer, "archive", health->archive);
	json_put_bool(&answer, "history_lost", health->history_lost);
	return answer;
}

static void print_repair(const struct view *view, const struct unturn_health *health)
{
	if (health->archive)
		view_print(view, STYLE_PLAIN,
		           "Replaced the damaged catalog, and set it aside in %s.\n",
		           health->archive);
	if (health->history_lost)
		view_print(view, STYLE_YELLOW,
		           "Not all of it could be read, so history may lack checkpoints and hand "
		           "edits.\n");
	if (health->healed)
		view_print(view, STYLE_PLAIN, "Made %s readable again.\n",
		           present_count(health->healed, "path").text);
	if (!health->damage_count) {
		print_checked(view, health);
		return;
	}
	view_print(view, STYLE_RED, "No sound copy was found for %s:\n",
	           present_count(health->damage_count, "path").text);
	present_findings(view, health->damage, health->damage_count);
	view_print(
		view, STYLE_PLAIN,
		"New checkpoints are whole. Put a copy back and repair again, or give a path up\n");
	view_print(
		view, STYLE_PLAIN,
		"with 'unturn store forget PATH', so that those checkpoints restore without it.\n");
}

static int run_repair(struct cli *cli)
{
	const struct unturn_health *health;
	if (unturn_store_repair(cli->unturn, &health, &cli->error))
		return cli_fail(cli);
	int code = cli->json ? cli_print_json(cli, json_of_repair(health)) : EXIT_DONE;
	cli_clear_progress(cli);
	if (!cli->json && (!cli->quiet || health->damage_count || health->history_lost))
		print_repair(&cli->out, health);
	unturn_free(health);
	return code;
}

static const struct parameter verify_arguments[] = {
	{"REF", "Check only what this checkpoint holds", .kind = VALUE_REF},
	{0},
};

static const struct example verify_examples[] = {
	{"store verify 7", "Check all that checkpoint 7 needs."},
	{0},
};

const struct command command_store_verify = {
	.name = "store verify",
	.group = GROUP_CARE,
	.summary = "Check everything stored against its hash",
	.description =
		"Names the paths and checkpoints that are damaged, and then exits with 1. No "
		"later checkpoint builds on what it finds damaged.",
	.arguments = verify_arguments,
	.examples = verify_examples,
	.run = run_verify,
};

static const struct example repair_examples[] = {
	{"store repair", "After 'store verify' has found damage."},
	{0},
};

const struct command command_store_repair = {
	.name = "store repair",
	.group = GROUP_CARE,
	.summary = "Rebuild what can be rebuilt",
	.description =
		"Rebuilds the index from the packs, and stores again whatever the live files "
		"still hold. A damaged catalog is replaced by its readable rows and set aside as "
		"an archive. Names what is still damaged.",
	.examples = repair_examples,
	.run = run_repair,
};

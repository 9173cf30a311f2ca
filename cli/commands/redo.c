#include "cli/go_back.h"

static int run(struct cli *cli)
{
	return go_back(cli, WAY_REDO);
}

static const struct parameter arguments[] = {
	{"PATH", "Only these files or folders", .kind = VALUE_PATH, .repeats = true},
	{0},
};

static const struct example examples[] = {
	{"redo", "Bring back what was just undone."},
	{"redo -- src/parse.c", "Bring back one file of it."},
	{0},
};

const struct command command_redo = {
	.name = "redo",
	.group = GROUP_GO_BACK,
	.summary = "Reverse the last undo or restore",
	.description = "Edits made since are merged in. Repeat it to reverse earlier ones.",
	.arguments = arguments,
	.flags = go_back_flags,
	.examples = examples,
	.run = run,
	.supervised = true,
};

#include "cli/run/choose.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "present/history.h"

enum {
	ANSWER_SIZE = 4096
}; /* as much as a terminal takes in one line */

static void list_numbered(const struct view *view, const struct unturn_changes *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		view_print(view, STYLE_BOLD, "%4zu", i + 1);
		present_changes(view, changes->items + i, 1, false);
	}
}

/* 0 if there is none. */
static size_t take_number(const char **text)
{
	char *end;
	if (!isdigit((unsigned char)**text))
		return 0;
	size_t number = strtoul(*text, &end, 10);
	*text = end;
	return number;
}

bool choose_by_numbers(const char *text, bool *chosen, size_t count)
{
	memset(chosen, 0, count * sizeof *chosen);
	while (*(text += strspn(text, " ,"))) {
		size_t first = take_number(&text), last = first;
		if (*text == '-') {
			text++;
			last = take_number(&text);
		}
		if (!first || last < first || last > count)
			return false;
		while (first <= last)
			chosen[first++ - 1] = true;
	}
	return true;
}

static bool ask_which(struct cli *cli, bool *chosen, size_t count)
{
	char answer[ANSWER_SIZE];
	while (cli_ask(cli, "Undo which (such as 1 3 5-8; nothing to go back)?", answer,
	               sizeof answer)) {
		if (choose_by_numbers(answer, chosen, count))
			return true;
		cli_warn(cli, "give numbers from 1 to %zu", count);
	}
	return false;
}

static bool add_change(struct path_list *paths, const char *workspace,
                       const struct unturn_change *change)
{
	return path_list_take(paths, path_from(workspace, change->path)) &&
	       (!change->from || path_list_take(paths, path_from(workspace, change->from)));
}

bool choose_files(struct cli *cli, const struct unturn_changes *changes, struct path_list *paths)
{
	bool *chosen = calloc(changes->count, sizeof *chosen);
	bool enough_memory = chosen != NULL;
	list_numbered(&cli->err, changes);
	if (chosen && ask_which(cli, chosen, changes->count))
		for (size_t i = 0; enough_memory && i < changes->count; i++)
			enough_memory = !chosen[i] ||
			                add_change(paths, changes->workspace, changes->items[i]);
	free(chosen);
	if (!enough_memory)
		cli_fail_memory(cli);
	return enough_memory && paths->count;
}

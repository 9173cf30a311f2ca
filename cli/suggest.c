#include "cli/suggest.h"

#include <string.h>

enum {
	MAX_LENGTH = 40,
	MAX_EDITS = 2,
	MIN_PREFIX = 3
};

struct search {
	const char *typed;
	size_t length;
	const char *best;
	size_t distance;
};

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[MAX_LENGTH + 1][MAX_LENGTH + 1] = {{0}};
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			size_t replace = cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
			cost[i][j] = least(replace, least(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = least(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[a_length][b_length];
}

/* Offers `answer` if what was typed is near `known`, or begins it. */
static void consider(struct search *search, const char *known, const char *answer)
{
	size_t length = strlen(known);
	if (length > MAX_LENGTH || search->length > MAX_LENGTH)
		return;
	size_t distance = edit_distance(search->typed, search->length, known, length);
	if (search->length >= MIN_PREFIX && strncmp(known, search->typed, search->length) == 0)
		distance = least(distance, 1);
	bool near = distance <= MAX_EDITS && 2 * distance < search->length;
	if (near && (!search->best || distance < search->distance)) {
		search->best = answer;
		search->distance = distance;
	}
}

const char *suggest_command(const char *typed)
{
	struct search search = {.typed = typed, .length = strlen(typed)};
	for (const struct command *const *command = commands; *command; command++) {
		const char *name = (*command)->name, *space = strchr(name, ' ');
		if ((*command)->group == GROUP_HIDDEN)
			continue;
		consider(&search, name, name);
		if (space)
			consider(&search, space + 1, name);
	}
	for (const struct spelling *spelling = spellings; spelling->words; spelling++)
		consider(&search, spelling->words, spelling->words);
	return search.best;
}

static void consider_flags(struct search *search, const struct parameter *flag)
{
	for (; flag && flag->name; flag++)
		if (flag->help)
			consider(search, flag->name + strspn(flag->name, "-"), flag->name);
}

const char *suggest_flag(const struct command *command, const char *typed)
{
	typed += strspn(typed, "-");
	struct search search = {.typed = typed, .length = strcspn(typed, "=")};
	consider_flags(&search, command ? command->flags : NULL);
	consider_flags(&search, global_flags);
	return search.best;
}

#include "cli/parse.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "cli/suggest.h"

enum {
	MAX_DIGITS = 15,
	NAME_SIZE = 128
};

struct parser {
	struct cli *cli;
	const char **next;
	const struct parameter *argument; /* the next to be filled */
	bool past_options;
};

__attribute__((format(printf, 2, 3))) static void mistake(struct cli *cli, const char *format, ...)
{
	if (cli->error.code)
		return;
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cli->error.message, sizeof cli->error.message, format, arguments);
	va_end(arguments);
	cli->error.code = UNTURN_INVALID;
}

static struct given *find_given(const struct cli *cli, const char *name)
{
	for (size_t i = 0; i < cli->given_count; i++)
		if (strcmp(cli->given[i].parameter->name, name) == 0)
			return &cli->given[i];
	return NULL;
}

static struct given *new_given(struct cli *cli, const struct parameter *parameter)
{
	/* No parameter has more values than the line has words, plus one from a spelling. */
	const char **items = calloc(cli->line.count + 2, sizeof *items);
	struct given *all =
		items ? realloc(cli->given, (cli->given_count + 1) * sizeof *all) : NULL;
	if (!all) {
		free(items);
		return NULL;
	}
	cli->given = all;
	all[cli->given_count] = (struct given){parameter, {items, 0}};
	return &all[cli->given_count++];
}

static bool is_number(const char *text)
{
	size_t digits = strspn(text, "0123456789");
	return digits && digits <= MAX_DIGITS && !text[digits];
}

static bool is_choice(const char *choices, const char *text)
{
	for (size_t size; *choices; choices += size + (choices[size] == '|')) {
		size = strcspn(choices, "|");
		if (size == strlen(text) && memcmp(choices, text, size) == 0)
			return true;
	}
	return false;
}

static void check_value(struct cli *cli, const struct parameter *parameter, const char *value)
{
	enum value_kind kind = parameter->kind;
	if (kind == VALUE_NUMBER && !is_number(value))
		mistake(cli, "%s must be a whole number, not '%s'", parameter->name, value);
	else if (kind == VALUE_CHOICE && !is_choice(parameter->choices, value))
		mistake(cli, "%s must be one of %s, not '%s'", parameter->name, parameter->choices,
		        value);
	/* An unset shell variable must not come to mean the newest turn, or every file. */
	else if (!*value && (kind == VALUE_REF || kind == VALUE_PATH || kind == VALUE_DIRECTORY))
		mistake(cli, "%s is empty", parameter->name);
}

static void record(struct cli *cli, const struct parameter *parameter, const char *value)
{
	struct given *given = find_given(cli, parameter->name);
	if (!given && !(given = new_given(cli, parameter))) {
		mistake(cli, "out of memory");
		cli->error.code = UNTURN_NO_MEMORY;
		return;
	}
	check_value(cli, parameter, value);
	given->values.items[given->values.count++] = value;
}

static bool is_option(const char *word)
{
	return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

static bool spells(const char *word, const char *name)
{
	size_t size = strcspn(word, "=");
	return name && strlen(name) == size && memcmp(word, name, size) == 0;
}

static const struct parameter *find_flag(const struct parameter *flags, const char *word)
{
	for (; flags && flags->name; flags++)
		if (spells(word, flags->name) || spells(word, flags->alias))
			return flags;
	return NULL;
}

static void take_flag(struct parser *parser, const struct parameter *flag)
{
	const char *equals = strchr(*parser->next++, '=');
	if (flag->kind == VALUE_NONE && equals)
		mistake(parser->cli, "%s takes no value", flag->name);
	else if (flag->kind == VALUE_NONE)
		record(parser->cli, flag, "");
	else if (equals)
		record(parser->cli, flag, equals + 1);
	else if (*parser->next)
		record(parser->cli, flag, *parser->next++);
	else
		mistake(parser->cli, "%s needs a value", flag->name);
}

static void take_global_flags(struct parser *parser)
{
	const struct parameter *flag;
	while (*parser->next && (flag = find_flag(global_flags, *parser->next)))
		take_flag(parser, flag);
}

static void take_option(struct parser *parser)
{
	const struct command *command = parser->cli->command;
	const char *word = *parser->next;
	const struct parameter *flag = command ? find_flag(command->flags, word) : NULL;
	if (flag || (flag = find_flag(global_flags, word))) {
		take_flag(parser, flag);
		return;
	}
	const char *near = suggest_flag(command, word);
	if (near)
		mistake(parser->cli, "unknown option '%s'; did you mean %s?", word, near);
	else
		mistake(parser->cli, "unknown option '%s'", word);
	parser->next++;
}

static const struct spelling *find_spelling(const char *words, bool alone)
{
	for (const struct spelling *spelling = spellings; spelling->words; spelling++)
		if (strcmp(spelling->words, words) == 0 && (alone || !spelling->alone))
			return spelling;
	return NULL;
}

static bool try_name(struct cli *cli, const char *name, bool alone)
{
	if ((cli->command = command_named(name)))
		return true;
	cli->spelling = find_spelling(name, alone);
	cli->command = cli->spelling ? command_named(cli->spelling->means) : NULL;
	return cli->command != NULL;
}

static void reject_name(struct cli *cli, const char *first, const char *both)
{
	const char *typed = both && command_has_family(first) ? both : first;
	const char *near = suggest_command(typed);
	if (!both && command_has_family(first))
		mistake(cli, "'%s' needs a second word", first);
	else if (near)
		mistake(cli, "unknown command '%s'; did you mean '%s'?", typed, near);
	else
		mistake(cli, "unknown command '%s'", typed);
}

/* Finds the command that starts with `first`, taking its second word if it has one. */
static void take_command(struct parser *parser, const char *first)
{
	struct cli *cli = parser->cli;
	const char *second = *parser->next;
	char both[NAME_SIZE];
	bool has_second = second && !is_option(second);
	snprintf(both, sizeof both, "%s %s", first, has_second ? second : "");
	if (has_second && try_name(cli, both, true))
		parser->next++;
	else if (try_name(cli, first, !second))
		return;
	else if (cli->spelling && command_has_family(cli->spelling->means))
		take_command(parser, cli->spelling->means);
	else
		reject_name(cli, first, has_second ? both : NULL);
}

static void take_dashes(struct parser *parser)
{
	parser->past_options = true;
	parser->next++;
	for (const struct parameter *later = parser->argument; later && later->name; later++)
		if (later->after_dashes)
			parser->argument = later;
}

static void take_argument(struct parser *parser)
{
	const struct parameter *argument = parser->argument;
	const char *word = *parser->next++;
	if (!argument || !argument->name) {
		mistake(parser->cli, "unexpected argument '%s'", word);
	} else if (argument->after_dashes && !parser->past_options) {
		mistake(parser->cli, "unexpected argument '%s'; paths go after --", word);
	} else {
		record(parser->cli, argument, word);
		parser->past_options |= argument->kind == VALUE_PROGRAM;
		parser->argument += !argument->repeats;
	}
}

static void check_required(struct cli *cli, const struct parameter *parameter)
{
	for (; parameter && parameter->name; parameter++)
		if (parameter->required && !cli_flag(cli, parameter->name))
			mistake(cli, "%s is missing", parameter->name);
}

static void take_rest(struct parser *parser)
{
	while (*parser->next) {
		if (!parser->past_options && strcmp(*parser->next, "--") == 0)
			take_dashes(parser);
		else if (!parser->past_options && is_option(*parser->next))
			take_option(parser);
		else
			take_argument(parser);
	}
}

void parse_line(struct cli *cli)
{
	struct parser parser = {.cli = cli, .next = cli->line.items};
	while (*parser.next && is_option(*parser.next))
		take_option(&parser);
	if (!*parser.next)
		return;
	const char *first = *parser.next++;
	take_global_flags(&parser);
	take_command(&parser, first);

	const struct command *command = cli->command;
	parser.argument = command ? command->arguments : NULL;
	if (command && cli->spelling && cli->spelling->flag)
		record(cli, find_flag(command->flags, cli->spelling->flag), "");
	take_rest(&parser);
	if (command) {
		check_required(cli, command->arguments);
		check_required(cli, command->flags);
	}
}

void parse_release(struct cli *cli)
{
	for (size_t i = 0; i < cli->given_count; i++)
		free(cli->given[i].values.items);
	free(cli->given);
}

bool cli_flag(const struct cli *cli, const char *name)
{
	return find_given(cli, name) != NULL;
}

struct words cli_values(const struct cli *cli, const char *name)
{
	const struct given *given = find_given(cli, name);
	return given ? given->values : (struct words){cli->line.items + cli->line.count, 0};
}

const char *cli_value(const struct cli *cli, const char *name)
{
	struct words values = cli_values(cli, name);
	return values.count ? values.items[values.count - 1] : NULL;
}

int64_t cli_number(const struct cli *cli, const char *name, int64_t fallback)
{
	const char *value = cli_value(cli, name);
	return value ? strtoll(value, NULL, 10) : fallback;
}

#include "agents/install/mcp.h"

#include "base/path.h"
#include "base/text.h"

static bool is_our_program(const struct site *site, const char *program)
{
	return program &&
	       (text_equal(path_name(program), "unturn") || text_equal(program, site->executable));
}

/* One that the user wrote as a bare name follows PATH, and so is never out of date. */
static bool is_up_to_date(const struct site *site, const char *program)
{
	return !strchr(program, '/') || text_equal(program, site->executable);
}

/* ---- JSON ---- */

/* An entry that is there keeps what the user has added to it. */
static const char *set_server(const struct site *site, const char *text, bool present,
                              const char *key, const char *members)
{
	struct arena *arena = site->arena;
	const struct jsonc *root = site_json(site, text);
	const struct jsonc *entry = jsonc_member(jsonc_member(root, key), "unturn");
	const struct jsonc *program = jsonc_member(entry, "command");
	program = program && program->kind == '[' ? program->first : program;
	if (!entry && present)
		return jsonc_add_member(arena, root, (const char *[]){key, NULL},
		                        arena_format(arena, "\"unturn\": {%s}", members));
	if (!program || !is_our_program(site, program->string))
		return present ? NULL : text;
	if (!present)
		return jsonc_remove(arena, entry);
	return is_up_to_date(site, program->string)
	               ? text
	               : jsonc_replace(arena, program, quoted(arena, site->executable));
}

static const char *set_servers(const struct site *site, const char *text, bool present)
{
	const char *first = site->agent->mcp.text;
	return set_server(site, text, present, "mcpServers",
	                  arena_format(site->arena, "%s\"command\": %s, \"args\": [\"mcp\"]",
	                               first ? first : "", quoted(site->arena, site->executable)));
}

static const char *set_commands(const struct site *site, const char *text, bool present)
{
	return set_server(site, text, present, "mcp",
	                  arena_format(site->arena,
	                               "\"type\": \"local\", \"command\": [%s, \"mcp\"]",
	                               quoted(site->arena, site->executable)));
}

const struct layout mcp_servers = {"mcpServers", "{}\n", json_fault_line, .set = set_servers};
const struct layout mcp_commands = {"mcp", "{}\n", json_fault_line, .set = set_commands};

/* ---- TOML, read only as far as it takes to find our table ---- */

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
#define TABLE "[mcp_servers.unturn]"
#define SUBTABLE "[mcp_servers.unturn."
/* Codex passes a server few variables but those that are named. */
#define PASSED_VARIABLES                                                       \
	"env_vars = [\"UNTURN_HOME\", \"UNTURN_CONFIG\", \"UNTURN_SESSION\", " \
	"\"UNTURN_SUPERVISOR\", \"XDG_STATE_HOME\", \"XDG_CONFIG_HOME\"]"

/*
 * The line without the blanks and quotes that mean nothing, so that each spelling of a key looks
 * alike. The quotes of a key such as "unturn.old" do mean something: they make it one name.
 */
static const char *squeezed(struct arena *arena, const char *line)
{
	line += after_prefix(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	char *text = arena_copy(arena, line, strcspn(line, "\r\n")), *end = text;
	for (const char *at = text; *(at += strspn(at, " \t"));) {
		size_t quote = *at == '"' || *at == '\'', size = strspn(at + quote, BARE_KEY);
		if (!size || (quote && at[1 + size] != *at)) {
			*end++ = *at++;
			continue;
		}
		if (end > text && strchr(BARE_KEY, end[-1]))
			*end++ = ' ';
		memmove(end, at + quote, size);
		end += size;
		at += size + 2 * quote;
	}
	*end = '\0';
	return text;
}

/* The first line from `text` on that begins with `start`, as squeezed; NULL if there is none. */
static const char *find_line(struct arena *arena, const char *text, const char *start)
{
	for (; *text; text = line_after(text))
		if (after_prefix(squeezed(arena, text), start))
			return text;
	return NULL;
}

/* The comments and blank lines before the next table are that one's. */
static const char *table_end(struct arena *arena, const char *header)
{
	const char *end = line_after(header);
	for (const char *line = end; *line && *squeezed(arena, line) != '[';
	     line = line_after(line))
		if (!strchr("#", *squeezed(arena, line)))
			end = line_after(line);
	return end;
}

static const char *remove_table(struct arena *arena, const char *text, const char *header)
{
	size_t start = (size_t)(header - text), end = (size_t)(table_end(arena, header) - text);
	/* A file that ended without a line end does so again. */
	if (start && text[end - 1] != '\n')
		start -= start > 1 && text[start - 2] == '\r' ? 2 : 1;
	return splice_text(arena, text, start, end, "");
}

static const char *add_table(const struct site *site, const char *text)
{
	struct arena *arena = site->arena;
	/* TOML forbids a header for what was defined in another way. */
	if (find_line(arena, text, "mcp_servers=") ||
	    find_line(arena, text, "mcp_servers.unturn") || find_line(arena, text, "unturn=") ||
	    find_line(arena, text, "unturn."))
		return NULL;
	/* Half a line end is no TOML, and removing the table would take it along. */
	if (ends_with(text, "\r"))
		return NULL;
	const char *newline = newline_of(text);
	bool is_ended = !*text || ends_with(text, "\n");
	return arena_format(arena,
	                    "%s%s" TABLE "%scommand = %s%sargs = [\"mcp\"]%s" PASSED_VARIABLES "%s",
	                    text, is_ended ? "" : newline, newline, quoted(arena, site->executable),
	                    newline, newline, is_ended ? newline : "");
}

/* NULL if no string of one line begins there. The escapes that a path needs are JSON's too. */
static const char *read_string(struct arena *arena, const char *text, size_t *size)
{
	size_t end = 1, line = strcspn(text, "\r\n");
	while (end < line && text[end] != *text)
		end += *text == '"' && text[end] == '\\' ? 2 : 1;
	*size = end + 1;
	if (end >= line)
		return NULL;
	if (*text == '\'')
		return arena_copy(arena, text + 1, end - 1);
	return *text == '"' ? json_object_get_string(value_parse(arena, text, *size)) : NULL;
}

static const char *set_table(const struct site *site, const char *text, bool present)
{
	struct arena *arena = site->arena;
	const char *header = find_line(arena, text, TABLE);
	if (!header)
		return present ? add_table(site, text) : text;
	const char *line = find_line(arena, header, "command=");
	const char *value = line && line < table_end(arena, header) ? strchr(line, '=') + 1 : "";
	value += strspn(value, " \t");
	size_t size;
	const char *program = read_string(arena, value, &size);
	if (!is_our_program(site, program))
		return present ? NULL : text;
	if (present)
		return is_up_to_date(site, program)
		               ? text
		               : splice_text(arena, text, (size_t)(value - text),
		                             (size_t)(value - text) + size,
		                             quoted(arena, site->executable));
	/* Codex notes there which of the tools the user has allowed. */
	for (; header; header = find_line(arena, text, SUBTABLE))
		text = remove_table(arena, text, header);
	return text;
}

/* TOML forbids a table twice, and there is no telling which of the two the user means. */
static size_t repeated_table_line(const struct site *site, const char *text)
{
	const char *first = find_line(site->arena, text, TABLE);
	const char *second = first ? find_line(site->arena, line_after(first), TABLE) : NULL;
	size_t line = 0;
	for (; second && text <= second; text = line_after(text))
		line++;
	return line;
}

const struct layout mcp_table = {"mcp_servers", "", repeated_table_line, .set = set_table};

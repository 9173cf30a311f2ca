/*
 * Claude Code: messages form a tree through `uuid` and `parentUuid`, among lines of bookkeeping. A
 * cut by size would bring back a turn that the built-in /rewind abandoned, so ids decide.
 */
#include <string.h>

#include "agents/branch/lines.h"
#include "agents/words.h"

/* Where the lines before a prompt end. NULL when its parent is missing. */
static const char *end_before(struct pool *pool, const char *text, const char *prompt_line)
{
	struct json_object *prompt = line_value(pool, prompt_line);
	const char *parent = text_at(prompt, "parentUuid");
	if (!parent)
		return json_object_object_get_ex(prompt, "parentUuid", NULL) ? text : NULL;
	const char *line = line_where(text, "uuid", parent);
	return line ? line_after(line) : NULL;
}

/* Where a turn's last message ends. */
static const char *end_after(const char *prompt_line, const char *turn)
{
	const char *end = NULL;
	bool next_turn = false;
	for (const char *line = prompt_line; *line && !next_turn; line = line_after(line)) {
		struct pool pool = {0};
		struct json_object *value = line_value(&pool, line);
		const char *prompt = text_at(value, "promptId");
		next_turn = prompt && !same(prompt, turn);
		if (!next_turn && text_at(value, "uuid"))
			end = line_after(line);
		pool_release(&pool);
	}
	return end;
}

static const char *find_end(struct pool *pool, const struct branch_source *source)
{
	const char *ended = after_prefix(source->anchor, ANCHOR_AFTER);
	const char *turn = ended ? ended : source->anchor;
	const char *line = turn ? line_where(source->text, "promptId", turn) : NULL;
	if (line)
		return ended ? end_after(line, turn) : end_before(pool, source->text, line);
	/* The prompt was never written, as when it was a command that a hook answered. */
	return source->size_then || source->first_turn ? end_then(source) : NULL;
}

int branch_claude(struct pool *pool, const struct branch_source *source, struct branch *out,
                  struct unturn_error *err)
{
	bool known = !*source->text || text_at(line_value(pool, source->text), "type");
	const char *end = known ? find_end(pool, source) : NULL;
	const char *first_prompt = line_where(source->text, "type", "user");
	if (!end || (!first_prompt && !source->first_turn) ||
	    (first_prompt && !text_at(line_value(pool, first_prompt), "uuid")))
		return unknown_format(source, err);
	out->session = random_uuid(pool);
	if (!first_prompt || first_prompt >= end) {
		out->resume = pool_format(pool, "claude --session-id %s", out->session);
		return 0;
	}
	out->text = pool_copy(pool, source->text, (size_t)(end - source->text));
	out->path = beside(pool, source, pool_format(pool, "%s.jsonl", out->session));
	return 0;
}

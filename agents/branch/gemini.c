/* Gemini CLI: a header, then a log that is replayed in order, so that a size names a point. */
#include "agents/branch/lines.h"
#include "agents/words.h"

int branch_gemini(struct pool *pool, const struct branch_source *source, struct branch *out,
                  struct unturn_error *err)
{
	const char *old_id = text_at(line_value(pool, source->text), "sessionId");
	if (!old_id || (!source->size_then && !source->first_turn))
		return unknown_format(source, err);
	const char *text = pool_copy(pool, source->text, (size_t)(end_then(source) - source->text));
	out->session = random_uuid(pool);
	if (source->first_turn && !line_where(text, "type", "gemini")) {
		out->resume = pool_format(pool, "gemini --session-id %s", out->session);
		return 0;
	}
	/* Later lines repeat the id. */
	out->text = replace_all(pool, text, old_id, out->session);
	out->path = beside(pool, source,
	                   pool_format(pool, "session-%s-%.8s.jsonl",
	                               time_stamp(pool, "%Y-%m-%dT%H-%M"), out->session));
	return 0;
}

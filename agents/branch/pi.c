/* Pi: a header, then a tree of entries with parents first. The last line is the position. */
#include <string.h>

#include "agents/branch/lines.h"
#include "agents/words.h"

int branch_pi(struct pool *pool, const struct branch_source *source, struct branch *out,
              struct unturn_error *err)
{
	if (source->first_turn && !source->size_then) {
		out->resume = "pi";
		return 0;
	}
	const char *entries = line_after(source->text);
	const char *leaf =
		source->anchor ? line_where(entries, "id", source->anchor) : source->text;
	if (!leaf || !same(text_at(line_value(pool, source->text), "type"), "session"))
		return unknown_format(source, err);
	out->session = random_uuid(pool);
	out->text = with_header(pool, source->text, line_after(leaf), NULL, "id", out->session);
	out->path = beside(pool, source,
	                   pool_format(pool, "%s_%s.jsonl",
	                               time_stamp(pool, "%Y-%m-%dT%H-%M-%S-000Z"), out->session));
	/* Pi finds a session by its id in the usual folder only. */
	if (!strstr(out->path, "/sessions/--"))
		out->resume = pool_format(pool, "pi --session %s", shell_word(pool, out->path));
	return 0;
}

#include "agents/branch/lines.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agents/files.h"
#include "agents/jsonc.h"
#include "agents/words.h"

struct json_object *line_value(struct pool *pool, const char *line)
{
	return value_parse(pool, line, strcspn(line, "\n"));
}

const char *line_where(const char *from, const char *path, const char *wanted)
{
	/* Only lines that mention the string are worth parsing. */
	for (const char *found; *wanted && (found = strstr(from, wanted));
	     from = line_after(found)) {
		struct pool pool = {0};
		const char *line = line_start(from, found);
		bool matches = same(text_at(line_value(&pool, line), path), wanted);
		pool_release(&pool);
		if (matches)
			return line;
	}
	return NULL;
}

const char *end_then(const struct branch_source *source)
{
	return line_start(source->text, source->text + source->size_then);
}

const char *with_header(struct pool *pool, const char *text, const char *end, const char *parent,
                        const char *key, const char *value)
{
	size_t line = 0;
	const char *header = pool_copy(pool, text, strcspn(text, "\n"));
	const struct jsonc *root = jsonc_parse(pool, header, &line);
	const struct jsonc *field = jsonc_member(parent ? jsonc_member(root, parent) : root, key);
	const char *lines = pool_copy(pool, text, (size_t)(end - text));
	return field ? splice_text(pool, lines, field->start, field->end, quoted(pool, value))
	             : lines;
}

const char *random_uuid(struct pool *pool)
{
	unsigned short part[8];
	if (getentropy(part, sizeof part)) {
		srandom((unsigned)time(NULL) ^ (unsigned)getpid() << 16);
		for (size_t i = 0; i < 8; i++)
			part[i] = (unsigned short)random();
	}
	return pool_format(pool, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", part[0], part[1], part[2],
	                   part[3] & 0xfff, (part[4] & 0x3fff) | 0x8000, part[5], part[6], part[7]);
}

const char *time_stamp(struct pool *pool, const char *format)
{
	char stamp[64];
	struct tm fields;
	time_t now = time(NULL);
	return pool_copy(pool, stamp,
	                 strftime(stamp, sizeof stamp, format, gmtime_r(&now, &fields)));
}

const char *beside(struct pool *pool, const struct branch_source *source, const char *name)
{
	return pool_format(pool, "%s/%s", parent_of(pool, source->path), name);
}

int unknown_format(const struct branch_source *source, struct unturn_error *err)
{
	if (!source->path)
		return problem(
			err, UNTURN_REFUSED,
			"cannot rewind the conversation: the agent kept no transcript of it; "
			"restore the code alone with --scope code");
	return problem(err, UNTURN_REFUSED,
	               "cannot rewind the conversation: %s is not in a format that unturn knows; "
	               "restore the code alone with --scope code",
	               source->path);
}

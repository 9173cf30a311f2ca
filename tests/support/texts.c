#include "support/texts.h"

#include <string.h>

static void add_random_lines(struct buf *out, uint64_t *seed, size_t count, struct text_style style)
{
	static const char *const leads[] = {"", "\t", "    ", "\xff\xfe", "-- ", "\\ "};
	for (size_t i = 0; i < count; i++) {
		unsigned word = (unsigned)random_below(seed, style.vocabulary);
		buf_format(out, "%s%s%u%s", leads[word % COUNT_OF(leads)], style.tag, word,
		           style.ending);
	}
}

struct buf random_text(uint64_t *seed, size_t lines, struct text_style style)
{
	struct buf text = {0};
	add_random_lines(&text, seed, lines, style);
	if (lines && !random_below(seed, 5))
		buf_resize(&text, text.size - strlen(style.ending));
	return text;
}

struct span take_line(struct span *rest)
{
	const uint8_t *newline = memchr(rest->data, '\n', rest->size);
	struct span line = {rest->data, newline ? (size_t)(newline - rest->data) + 1 : rest->size};
	*rest = (struct span){rest->data + line.size, rest->size - line.size};
	return line;
}

struct buf random_edit(uint64_t *seed, struct span text, uint64_t rarity, struct text_style style)
{
	struct buf edited = {0};
	while (text.size) {
		struct span line = take_line(&text);
		bool edit = !random_below(seed, rarity);
		if (edit)
			add_random_lines(&edited, seed, random_below(seed, 4), style);
		if (!edit || random_below(seed, 2))
			buf_add(&edited, line.data, line.size);
	}
	if (!random_below(seed, rarity))
		add_random_lines(&edited, seed, 1, style);
	return edited;
}

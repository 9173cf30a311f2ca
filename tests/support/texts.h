/* Random texts and edits for the tests of diff, merge and patch. */
#ifndef SUPPORT_TEXTS_H
#define SUPPORT_TEXTS_H

#include "support/unit.h"

struct text_style {
	uint64_t vocabulary; /* how many different lines there are */
	const char *ending;
	const char *tag; /* starts each line that is drawn from the vocabulary */
};

/* Release the results. Some lack their last newline, and some lines are not UTF-8. */
struct buf random_text(uint64_t *seed, size_t lines, struct text_style style);
/* `text` with about one line in `rarity` deleted, replaced or given new neighbours. */
struct buf random_edit(uint64_t *seed, struct span text, uint64_t rarity, struct text_style style);
/* Cuts the first line off `rest`. */
struct span take_line(struct span *rest);

#endif

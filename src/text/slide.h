/*
 * A run of added or deleted lines can often be shifted over equal neighbours without changing the
 * result. This chooses its place by the rules that git follows.
 */
#ifndef TEXT_SLIDE_H
#define TEXT_SLIDE_H

#include "text/lines.h"

struct marked_lines {
	const struct lines *lines;
	bool *changed; /* one more than there are lines; the last is false */
};

/*
 * Joins the runs of `side` that can touch, and puts each opposite a change of `other` if it can.
 * Any other goes as far down as possible; or, `by_indent`, to where it is easiest to read.
 */
void slide_runs(struct marked_lines side, struct marked_lines other, bool by_indent);

#endif

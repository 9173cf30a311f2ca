#include "text/boundary.h"

/* The weights are those of git's indent heuristic, so that both show the same hunks. */
enum {
	AT_START = 1,
	AT_END = 21,
	BLANK_ABOVE = -30,
	BLANK_BELOW = -24,
	GOING_IN = -4,
	GOING_IN_AFTER_BLANK = 10,
	BETWEEN_BLOCKS = 24,
	GOING_OUT = 23,
	GOING_OUT_AFTER_BLANK = 17,
	MORE_INDENTED = 60,
};

enum {
	NO_TEXT = -1,
	TAB_WIDTH = 8,
	MAX_INDENT = 200,
	MAX_BLANKS = 20,
};

static int indent_of(struct span line)
{
	int indent = 0;
	for (size_t i = 0; i < line.size; i++) {
		uint8_t byte = line.data[i];
		if (byte == ' ' || byte == '\t')
			indent += byte == ' ' ? 1 : TAB_WIDTH - indent % TAB_WIDTH;
		else if (byte != '\r' && byte != '\n')
			return indent;
		if (indent >= MAX_INDENT || i > MAX_INDENT)
			return MAX_INDENT;
	}
	return NO_TEXT;
}

struct neighbour {
	int indent, blanks;
};

/* The nearest line with text, from line `at` on in `direction`, and the blank ones before it. */
static struct neighbour find_text(const struct lines *lines, int64_t at, int direction)
{
	struct neighbour found = {NO_TEXT, 0};
	for (; at >= 0 && at < lines->count; at += direction) {
		found.indent = indent_of(lines_at(lines, (uint32_t)at));
		if (found.indent != NO_TEXT)
			break;
		if (++found.blanks == MAX_BLANKS)
			return (struct neighbour){0, MAX_BLANKS};
	}
	return found;
}

static int nesting_penalty(int above, int here, int next, bool blanks)
{
	if (above == NO_TEXT || here == NO_TEXT || here == above)
		return 0;
	if (here > above)
		return blanks ? GOING_IN_AFTER_BLANK : GOING_IN;
	if (blanks)
		return GOING_OUT_AFTER_BLANK;
	return next > here ? BETWEEN_BLOCKS : GOING_OUT;
}

/* Scores a cut just above line `at`. */
static void add_cut(struct boundary_score *score, const struct lines *lines, uint32_t at)
{
	struct neighbour above = find_text(lines, (int64_t)at - 1, -1);
	struct neighbour next = find_text(lines, (int64_t)at + 1, 1);
	struct neighbour here = {at < lines->count ? indent_of(lines_at(lines, at)) : NO_TEXT, 0};
	if (here.indent == NO_TEXT)
		here = (struct neighbour){next.indent, next.blanks + 1};
	score->indent += here.indent;
	score->penalty += (at == 0 ? AT_START : 0) + (at == lines->count ? AT_END : 0) +
	                  above.blanks * BLANK_ABOVE + here.blanks * BLANK_BELOW +
	                  nesting_penalty(above.indent, here.indent, next.indent,
	                                  above.blanks || here.blanks);
}

struct boundary_score boundary_score(const struct lines *lines, uint32_t start, uint32_t end)
{
	struct boundary_score score = {0};
	add_cut(&score, lines, start);
	add_cut(&score, lines, end);
	return score;
}

bool boundary_is_worse(struct boundary_score a, struct boundary_score b)
{
	int deeper = (a.indent > b.indent) - (a.indent < b.indent);
	return deeper * MORE_INDENTED + a.penalty > b.penalty;
}

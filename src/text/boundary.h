/* Judges from blank lines and indentation whether a run of lines reads as a unit. */
#ifndef TEXT_BOUNDARY_H
#define TEXT_BOUNDARY_H

#include "text/lines.h"

struct boundary_score {
	int indent, penalty;
};

/* Of the lines from `start` up to `end`. */
struct boundary_score boundary_score(const struct lines *lines, uint32_t start, uint32_t end);
bool boundary_is_worse(struct boundary_score a, struct boundary_score b);

#endif

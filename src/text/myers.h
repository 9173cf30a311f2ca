/* The shortest edit script of two sequences, in linear space (Myers, 1986). */
#ifndef TEXT_MYERS_H
#define TEXT_MYERS_H

#include <stdbool.h>
#include <stdint.h>

struct sequence {
	const uint32_t *items;
	bool *changed; /* all false at first; set for each item that the other sequence lacks */
	int32_t count;
};

/*
 * Adds its steps to `*effort`. As that grows it settles for a longer script, which keeps the time
 * linear on any input. False when out of memory.
 */
bool myers_compare(struct sequence a, struct sequence b, uint64_t *effort);

#endif

/*
 * Pairs of trees, cut down to the items in which they differ. A scan has both versions of a changed
 * directory at hand, and passing that on saves a comparison from reading them back.
 */
#ifndef TREE_DELTAS_H
#define TREE_DELTAS_H

#include "base/map.h"
#include "base/vec.h"
#include "tree/tree.h"

struct delta {
	struct oid ids[2];    /* before and after */
	struct tree trees[2]; /* likewise; a name that only one lists is missing from the other */
};

/* Zero-initialise. One thread at a time. */
struct deltas {
	struct map by_ids;
	struct arena arena;
	size_t items;
};

enum {
	/* Bounds the memory. Past this many changes, reading the trees is the lesser cost anyway.
	 */
	DELTA_ITEMS = 8192
};

void deltas_release(struct deltas *deltas);
/* Copies it with its names, unless that makes more than DELTA_ITEMS. False when out of memory. */
bool deltas_add(struct deltas *deltas, const struct delta *delta);
/* NULL unless both are directories whose delta is known. `deltas` may be NULL. */
const struct delta *deltas_find(const struct deltas *deltas, const struct entry *before,
                                const struct entry *after);

#endif

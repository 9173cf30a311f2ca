/* Answers a writer's "is it stored already?", for many threads at once. */
#ifndef STORE_KNOWN_H
#define STORE_KNOWN_H

#include <stdatomic.h>

#include "store/store.h"

/*
 * Set `store` and leave the rest zero. Once enough objects have proved new to pay for it, the index
 * is read into a Bloom filter, and further new ones need no query. An object that another process
 * stores meanwhile may be missed, which costs a second copy until the next collection.
 */
struct known {
	struct store *store;
	bool holds_view; /* see store_held_db */
	uint64_t misses, estimate;
	uint64_t bit_count;
	_Atomic(uint8_t *) filter;
};

/* A chunk list never stands in for bytes: they may be a chunk, and lists do not nest. */
int known_has(struct known *known, const struct oid *id, bool is_list, bool *stored,
              struct unturn_error *err);
void known_release(struct known *known);

#endif

/* A compact table of items that each start with an object's id, for millions of them. */
#ifndef STORE_IDSET_H
#define STORE_IDSET_H

#include "base/oid.h"

/* Set `item_size` and leave the rest zero. Items move when one is added. */
struct idset {
	size_t item_size;
	uint8_t *items; /* in the order of their adding */
	size_t count, capacity;
	uint32_t *slots; /* twice `capacity`; an item's index plus one, or 0 */
};

void idset_release(struct idset *set);
/* NULL when the id is missing. */
void *idset_find(const struct idset *set, const struct oid *id);
/* The id's item; a new one is zero after the id. NULL when out of memory. */
void *idset_add(struct idset *set, const struct oid *id, bool *is_new);
void *idset_at(const struct idset *set, size_t index);
/* Orders the items by id. Afterwards only idset_at and idset_release may be used. */
void idset_sort(struct idset *set);

#endif

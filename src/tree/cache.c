#include "tree/cache.h"

#include <stdlib.h>

#include "base/map.h"
#include "store/reader.h"

enum {
	CACHE_BYTES = 8 << 20,
	LISTING_OVERHEAD = 2048,
};

struct forest {
	struct store *store;
	struct map listings; /* by id */
	size_t bytes, largest;
};

int forest_open(struct forest **out, struct store *store, struct unturn_error *err)
{
	*out = calloc(1, sizeof **out);
	if (!*out)
		return fail_memory(err);
	(*out)->store = store;
	return 0;
}

void listing_drop(struct listing *listing)
{
	if (!listing || --listing->holders)
		return;
	buf_release(&listing->data);
	arena_release(&listing->arena);
	free(listing);
}

static void empty_cache(struct forest *forest)
{
	for (size_t i = 0; i < forest->listings.capacity; i++)
		listing_drop(forest->listings.slots[i].value);
	map_release(&forest->listings);
	forest->bytes = 0;
}

void forest_close(struct forest *forest)
{
	if (forest)
		empty_cache(forest);
	free(forest);
}

static int remember(struct forest *forest, struct listing *listing, struct unturn_error *err)
{
	size_t bytes = LISTING_OVERHEAD + listing->data.capacity +
	               listing->tree.count * sizeof(struct tree_item);
	if (bytes > forest->largest)
		forest->largest = bytes;
	/* A few versions of a huge directory must fit, or each lookup would decode it again. */
	if (forest->bytes + bytes > CACHE_BYTES + 4 * forest->largest)
		empty_cache(forest);
	if (!map_put(&forest->listings, oid_span(&listing->id), listing))
		return fail_memory(err);
	listing->holders++;
	forest->bytes += bytes;
	return 0;
}

static int load(struct listing **out, struct forest *forest, const struct oid *id,
                struct unturn_error *err)
{
	struct listing *listing = malloc(sizeof *listing);
	if (!listing)
		return fail_memory(err);
	*listing = (struct listing){.id = *id, .holders = 1};
	int rc = reader_get(store_reader(forest->store), id, &listing->data, err);
	if (!rc)
		rc = tree_decode(&listing->tree, &listing->arena, buf_span(&listing->data), err);
	if (!rc)
		rc = remember(forest, listing, err);
	if (rc)
		listing_drop(listing);
	else
		*out = listing;
	return rc;
}

int listing_get(struct listing **out, struct forest *forest, const struct entry *entry,
                size_t depth, struct unturn_error *err)
{
	*out = NULL;
	if (entry->type != ENTRY_DIR)
		return 0;
	if (depth > TREE_MAX_DEPTH)
		return fail(err, UNTURN_LIMIT, "stored directories are nested more than %d deep",
		            TREE_MAX_DEPTH);
	*out = map_get(&forest->listings, oid_span(&entry->id));
	if (!*out)
		return load(out, forest, &entry->id, err);
	(*out)->holders++;
	return 0;
}

const struct tree_item *listing_at(const struct listing *listing, size_t index)
{
	return listing && index < listing->tree.count ? &listing->tree.items[index] : NULL;
}

struct entry entry_unlisted(const struct entry *parent)
{
	if (parent->type == ENTRY_GAP)
		return (struct entry){
			.type = ENTRY_GAP, .reason = parent->reason, .folder = parent->folder};
	return parent->sparse ? ENTRY_UNCOVERED : (struct entry){0};
}

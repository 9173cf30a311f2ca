#include "tree/deltas.h"

void deltas_release(struct deltas *deltas)
{
	map_release(&deltas->by_ids);
	arena_release(&deltas->arena);
	deltas->items = 0;
}

static struct span key_of(const struct oid ids[2])
{
	return (struct span){(const uint8_t *)ids, 2 * sizeof *ids};
}

static bool copy_items(struct arena *arena, struct tree *tree)
{
	tree->items = arena_copy(arena, tree->items, tree->count * sizeof *tree->items);
	for (size_t i = 0; tree->items && i < tree->count; i++)
		if (!(tree->items[i].name = arena_text(arena, tree->items[i].name)))
			return false;
	return tree->items;
}

bool deltas_add(struct deltas *deltas, const struct delta *delta)
{
	size_t items = deltas->items + delta->trees[0].count + delta->trees[1].count;
	if (items > DELTA_ITEMS)
		return true;
	deltas->items = items;
	struct delta *copy = arena_copy(&deltas->arena, delta, sizeof *delta);
	return copy && copy_items(&deltas->arena, &copy->trees[0]) &&
	       copy_items(&deltas->arena, &copy->trees[1]) &&
	       map_put(&deltas->by_ids, key_of(copy->ids), copy);
}

const struct delta *deltas_find(const struct deltas *deltas, const struct entry *before,
                                const struct entry *after)
{
	if (!deltas || before->type != ENTRY_DIR || after->type != ENTRY_DIR)
		return NULL;
	return map_get(&deltas->by_ids, key_of((struct oid[]){before->id, after->id}));
}

#include "scan/walk.h"

typedef VEC(struct tree_item) item_list;

struct difference {
	item_list sides[2];
	bool sparse, failed;
};

static void add(struct difference *difference, int side, const struct item *item)
{
	if (summary_lists(&item->entry, difference->sparse))
		difference->failed |= !vec_push(&difference->sides[side],
		                                (struct tree_item){item->name, item->entry});
}

static bool is_too_large(const struct difference *difference)
{
	return difference->sides[0].count + difference->sides[1].count > DELTA_ITEMS;
}

/* The items were brought up to date in place, so the old ones are decoded again. */
static void find_difference(struct difference *difference, const struct record *record)
{
	const struct item *new = record->items, *end = new + record->count;
	struct cursor in = {.rest = record->encoded};
	struct item old = {0};
	while (in.rest.size && !is_too_large(difference)) {
		record_take_item(&in, &old);
		int order = 1;
		while (new < end &&
		       (order = new->name == old.name ? 0 : strcmp(new->name, old.name)) < 0)
			add(difference, 1, new ++);
		if (order || !entry_equal(&new->entry, &old.entry)) {
			add(difference, 0, &old);
			if (!order)
				add(difference, 1, new);
		}
		new += !order;
	}
	while (new < end && !is_too_large(difference))
		add(difference, 1, new ++);
}

int delta_note(struct worker *worker, const struct directory *directory)
{
	struct walk *walk = worker->walk;
	const struct entry *before = &directory->slot->entry, *after = &directory->result.entry;
	if (!walk->deltas || !directory->record.encoded.data || before->type != ENTRY_DIR ||
	    before->sparse != after->sparse)
		return 0;
	struct difference difference = {.sparse = after->sparse};
	item_list *sides = difference.sides;
	find_difference(&difference, &directory->record);
	bool failed = difference.failed;
	if (!failed && !is_too_large(&difference)) {
		struct delta delta = {
			{before->id, after->id},
			{{sides[0].items, sides[0].count}, {sides[1].items, sides[1].count}}};
		pthread_mutex_lock(&walk->queue.lock);
		failed = !deltas_add(walk->deltas, &delta);
		pthread_mutex_unlock(&walk->queue.lock);
	}
	vec_release(&sides[0]);
	vec_release(&sides[1]);
	return failed ? fail_memory(&worker->err) : 0;
}

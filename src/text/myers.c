/*
 * A path through the grid of a (x) and b (y) is an edit script: right deletes, down inserts, and a
 * diagonal move keeps an item. Searches from both corners meet on a shortest path, and each half is
 * then solved alone.
 */
#include "text/myers.h"

#include <stddef.h>
#include <stdlib.h>

enum {
	THOROUGH_EDITS = 4096, /* how deep each search goes before it guesses */
	HASTY_EDITS = 16,      /* the same, once the effort is spent */
	MAX_EFFORT = 60 * 1000 * 1000,
	UNREACHED = -1,
};

struct point {
	int32_t x, y;
};

/* A search from one corner, in coordinates that start there. Diagonal k holds x - y == k. */
struct frontier {
	const uint32_t *a, *b;
	ptrdiff_t direction;
	int32_t *reach; /* the furthest x on every second diagonal from `low` to `high` */
	int32_t low, high;
};

struct search {
	int32_t *forward_reach, *backward_reach;
	struct point size;
	uint64_t effort;
};

static int32_t step_onto(const struct frontier *frontier, int32_t k, struct point size)
{
	int32_t left = frontier->reach[k - 1], above = frontier->reach[k + 1];
	int32_t deleting = left != UNREACHED && left < size.x ? left + 1 : UNREACHED;
	int32_t inserting = above - k <= size.y ? above : UNREACHED;
	return deleting > inserting ? deleting : inserting;
}

static int32_t follow_matches(const struct frontier *frontier, int32_t x, int32_t k,
                              struct point size)
{
	int32_t end = size.x < size.y + k ? size.x : size.y + k;
	ptrdiff_t direction = frontier->direction;
	while (x < end && frontier->a[x * direction] == frontier->b[(x - k) * direction])
		x++;
	return x;
}

static bool meets(const struct frontier *other, int32_t x, int32_t k, struct point size)
{
	int32_t mirrored = size.x - size.y - k;
	return mirrored >= other->low && mirrored <= other->high &&
	       (mirrored - other->low) % 2 == 0 && other->reach[mirrored] != UNREACHED &&
	       x + other->reach[mirrored] >= size.x;
}

static struct point grid_point(const struct frontier *frontier, int32_t k, struct point size)
{
	int32_t x = frontier->reach[k], y = x - k;
	return frontier->direction > 0 ? (struct point){x, y}
	                               : (struct point){size.x - x, size.y - y};
}

/* Allows one more edit. True, with the place, when that meets the other search. */
static bool advance(struct search *search, struct frontier *frontier, const struct frontier *other,
                    struct point *meeting)
{
	struct point size = search->size;
	frontier->reach[frontier->low - 2] = frontier->reach[frontier->high + 2] = UNREACHED;
	frontier->low += frontier->low > -size.y ? -1 : 1;
	frontier->high += frontier->high < size.x ? 1 : -1;
	for (int32_t i = 0; i <= frontier->high - frontier->low; i += 2) {
		/* Deletions first, seen from the start: of equal scripts this picks git's. */
		int32_t k = frontier->direction > 0 ? frontier->high - i : frontier->low + i;
		int32_t start = step_onto(frontier, k, size);
		int32_t x = start == UNREACHED ? start : follow_matches(frontier, start, k, size);
		frontier->reach[k] = x;
		search->effort += (uint64_t)(1 + x - start);
		if (x != UNREACHED && meets(other, x, k, size)) {
			*meeting = grid_point(frontier, k, size);
			return true;
		}
	}
	return false;
}

static void note_furthest(const struct frontier *frontier, struct point size, int32_t *distance,
                          struct point *furthest)
{
	for (int32_t k = frontier->low; k <= frontier->high; k += 2) {
		if (frontier->reach[k] != UNREACHED && 2 * frontier->reach[k] - k > *distance) {
			*distance = 2 * frontier->reach[k] - k;
			*furthest = grid_point(frontier, k, size);
		}
	}
}

/* The sequences differ in their first items and in their last. The point is never a corner. */
static struct point find_split(struct search *search, struct sequence a, struct sequence b)
{
	struct frontier forward = {a.items, b.items, 1, search->forward_reach, 0, 0};
	struct frontier backward = {
		a.items + a.count - 1, b.items + b.count - 1, -1, search->backward_reach, 0, 0};
	struct point split = {0};
	search->size = (struct point){a.count, b.count};
	forward.reach[0] = backward.reach[0] = 0;
	for (int edits = 0; edits < (search->effort < MAX_EFFORT ? THOROUGH_EDITS : HASTY_EDITS);
	     edits++)
		if (advance(search, &forward, &backward, &split) ||
		    advance(search, &backward, &forward, &split))
			return split;
	int32_t distance = 0;
	note_furthest(&forward, search->size, &distance, &split);
	note_furthest(&backward, search->size, &distance, &split);
	return split;
}

static struct sequence head(struct sequence sequence, int32_t count)
{
	return (struct sequence){sequence.items, sequence.changed, count};
}

static struct sequence tail(struct sequence sequence, int32_t skipped)
{
	return (struct sequence){sequence.items + skipped, sequence.changed + skipped,
	                         sequence.count - skipped};
}

/* False when nothing is left of one of them. */
static bool trim_common_ends(struct sequence *a, struct sequence *b)
{
	while (a->count && b->count && a->items[0] == b->items[0])
		*a = tail(*a, 1), *b = tail(*b, 1);
	while (a->count && b->count && a->items[a->count - 1] == b->items[b->count - 1])
		a->count--, b->count--;
	return a->count && b->count;
}

static void mark_all(struct sequence sequence)
{
	for (int32_t i = 0; i < sequence.count; i++)
		sequence.changed[i] = true;
}

/* Recursing into the smaller part alone keeps the stack logarithmic. */
static void compare(struct search *search, struct sequence a, struct sequence b)
{
	while (trim_common_ends(&a, &b)) {
		struct point split = find_split(search, a, b);
		if (2 * (split.x + split.y) < a.count + b.count) {
			compare(search, head(a, split.x), head(b, split.y));
			a = tail(a, split.x), b = tail(b, split.y);
		} else {
			compare(search, tail(a, split.x), tail(b, split.y));
			a = head(a, split.x), b = head(b, split.y);
		}
	}
	mark_all(a);
	mark_all(b);
}

bool myers_compare(struct sequence a, struct sequence b, uint64_t *effort)
{
	size_t longer = (size_t)(a.count > b.count ? a.count : b.count);
	size_t radius = (longer < THOROUGH_EDITS ? longer : THOROUGH_EDITS) + 2;
	size_t diagonals = 2 * radius + 1;
	int32_t *reach = malloc(2 * diagonals * sizeof *reach);
	if (!reach)
		return false;
	struct search search = {reach + radius, reach + diagonals + radius, .effort = *effort};
	compare(&search, a, b);
	*effort = search.effort;
	free(reach);
	return true;
}

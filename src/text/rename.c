#include "text/rename.h"

#include <string.h>

#include "base/path.h"
#include "text/diff.h"
#include "text/likeness.h"

enum {
	MIN_SIMILARITY = 50,
	MAX_SUITORS = 4,     /* deleted files that are remembered for one added file */
	MAX_READ = 32 << 20, /* bytes on each side, to find the renames with edits */
};

typedef VEC(struct rename_file *) file_list;
typedef int (*file_order)(const struct rename_file *a, const struct rename_file *b);

struct pair {
	struct rename_file *deleted, *added;
	unsigned similarity;
	bool same_name;
};

struct detector {
	const struct rename_request *request;
	file_list deleted, added; /* those that may still be paired */
	struct likeness index;
	struct buf contents;
	VEC(struct pair) pairs;
};

static int by_contents(const struct rename_file *a, const struct rename_file *b)
{
	int order = memcmp(&a->id, &b->id, sizeof a->id);
	return order ? order : a->symlink - b->symlink;
}

static int by_contents_and_name(const struct rename_file *a, const struct rename_file *b)
{
	int order = by_contents(a, b);
	return order ? order : strcmp(path_name(a->path), path_name(b->path));
}

static int sort_by_contents(const void *left, const void *right)
{
	const struct rename_file *const *a = left, *const *b = right;
	int order = by_contents_and_name(*a, *b);
	return order ? order : strcmp((*a)->path, (*b)->path);
}

static int sort_by_size(const void *left, const void *right)
{
	const struct rename_file *const *a = left, *const *b = right;
	int order = ((*a)->size > (*b)->size) - ((*a)->size < (*b)->size);
	return order ? order : strcmp((*a)->path, (*b)->path);
}

static int sort_best_first(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;
	if (a->similarity != b->similarity)
		return a->similarity > b->similarity ? -1 : 1;
	if (a->same_name != b->same_name)
		return a->same_name ? -1 : 1;
	int order = strcmp(a->added->path, b->added->path);
	return order ? order : strcmp(a->deleted->path, b->deleted->path);
}

static void join(struct rename_file *deleted, struct rename_file *added, unsigned similarity)
{
	deleted->partner = added;
	added->partner = deleted;
	deleted->similarity = added->similarity = similarity;
}

static bool list_files(file_list *list, struct rename_file *files, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		files[i].partner = NULL;
		files[i].similarity = 0;
		if (files[i].size && !vec_push(list, &files[i]))
			return false;
	}
	vec_sort(list, sort_by_contents);
	return true;
}

static void pair_identical(struct detector *detector, file_order compare)
{
	for (size_t i = 0, j = 0; i < detector->deleted.count && j < detector->added.count;) {
		struct rename_file *deleted = detector->deleted.items[i];
		struct rename_file *added = detector->added.items[j];
		int order = deleted->partner ? -1 : added->partner ? 1 : compare(deleted, added);
		if (!order)
			join(deleted, added, 100);
		i += order <= 0;
		j += order >= 0;
	}
}

static void keep_comparable(file_list *list)
{
	size_t kept = 0;
	for (size_t i = 0; i < list->count; i++) {
		struct rename_file *file = list->items[i];
		if (!file->partner && !file->symlink && file->size <= TEXT_MAX_SIZE)
			list->items[kept++] = file;
	}
	list->count = kept;
	vec_sort(list, sort_by_size);
}

/* Keeps, smallest first, the files for which some other is near enough in size. Returns their sum.
 */
static uint64_t keep_worth_reading(file_list *list, const file_list *others)
{
	uint64_t total = 0;
	size_t kept = 0;
	for (size_t i = 0, j = 0; i < list->count; i++) {
		uint64_t size = list->items[i]->size;
		while (j < others->count && others->items[j]->size * 100 < size * MIN_SIMILARITY)
			j++;
		if (j == others->count || total + size > MAX_READ)
			break;
		if (others->items[j]->size * MIN_SIMILARITY > size * 100)
			continue;
		list->items[kept++] = list->items[i];
		total += size;
	}
	list->count = kept;
	return total;
}

static struct pair rate(const struct detector *detector, uint32_t text, struct rename_file *added)
{
	struct rename_file *deleted = detector->deleted.items[text];
	uint64_t larger = deleted->size > added->size ? deleted->size : added->size;
	uint64_t percent = (uint64_t)detector->index.shared[text] * 100 / larger;
	return (struct pair){deleted, added, percent < 100 ? (unsigned)percent : 99,
	                     strcmp(path_name(deleted->path), path_name(added->path)) == 0};
}

static bool note_suitors(struct detector *detector, struct rename_file *added)
{
	size_t first = detector->pairs.count;
	for (size_t i = 0; i < detector->index.found.count; i++) {
		struct pair pair = rate(detector, detector->index.found.items[i], added);
		if (pair.similarity >= MIN_SIMILARITY && !vec_push(&detector->pairs, pair))
			return false;
	}
	if (detector->pairs.count - first > MAX_SUITORS) {
		qsort(detector->pairs.items + first, detector->pairs.count - first,
		      sizeof(struct pair), sort_best_first);
		detector->pairs.count = first + MAX_SUITORS;
	}
	return true;
}

static int rate_all(struct detector *detector, struct unturn_error *err)
{
	const struct rename_request *request = detector->request;
	struct buf *contents = &detector->contents;
	int rc = UNTURN_OK;
	for (uint32_t i = 0; !rc && i < detector->deleted.count; i++) {
		rc = request->load(request->context, detector->deleted.items[i], contents, err);
		if (!rc && !likeness_add(&detector->index, i, buf_span(contents)))
			rc = fail_memory(err);
	}
	for (size_t i = 0; !rc && i < detector->added.count; i++) {
		rc = request->load(request->context, detector->added.items[i], contents, err);
		if (!rc && !(likeness_compare(&detector->index, buf_span(contents)) &&
		             note_suitors(detector, detector->added.items[i])))
			rc = fail_memory(err);
	}
	return rc;
}

static int pair_similar(struct detector *detector, struct unturn_error *err)
{
	keep_comparable(&detector->deleted);
	keep_comparable(&detector->added);
	keep_worth_reading(&detector->added, &detector->deleted);
	uint64_t total_size = keep_worth_reading(&detector->deleted, &detector->added);
	if (!detector->deleted.count)
		return UNTURN_OK;
	if (!likeness_init(&detector->index, detector->deleted.count, total_size))
		return fail_memory(err);
	int rc = rate_all(detector, err);
	vec_sort(&detector->pairs, sort_best_first);
	for (size_t i = 0; !rc && i < detector->pairs.count; i++) {
		struct pair pair = detector->pairs.items[i];
		if (!pair.deleted->partner && !pair.added->partner)
			join(pair.deleted, pair.added, pair.similarity);
	}
	return rc;
}

static int detect(struct detector *detector, struct unturn_error *err)
{
	const struct rename_request *request = detector->request;
	if (!list_files(&detector->deleted, request->deleted, request->deleted_count) ||
	    !list_files(&detector->added, request->added, request->added_count))
		return fail_memory(err);
	pair_identical(detector, by_contents_and_name);
	pair_identical(detector, by_contents);
	return pair_similar(detector, err);
}

int rename_detect(const struct rename_request *request, struct unturn_error *err)
{
	struct detector detector = {.request = request};
	int rc = detect(&detector, err);
	vec_release(&detector.deleted);
	vec_release(&detector.added);
	vec_release(&detector.pairs);
	likeness_release(&detector.index);
	buf_release(&detector.contents);
	return rc;
}

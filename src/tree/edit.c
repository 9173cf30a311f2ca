/* snapshot_edit: rewrites the trees on the way to each edit, and shares all others. */

#include "tree/reader.h"

struct editor {
	struct tree_reader *trees;
	struct writer *writer;
	struct unturn_error *err;
};

/* The edits at and below one path, which is the first `prefix` bytes of each of theirs. */
struct run {
	const struct tree_edit *edits;
	size_t count, prefix;
};

/* A directory while it is being rewritten. */
struct draft {
	const struct entry *dir;
	struct tree_listing *old;
	size_t next; /* the first old item that is not yet copied */
	VEC(struct tree_item) items;
	struct arena names;
};

static bool is_uncovered(const struct entry *entry)
{
	return entry->type == ENTRY_GAP && entry->reason == GAP_UNCOVERED;
}

/* Takes the edits that concern the first child out of `run`, and gives that child's name. */
static struct run take_child(struct run *run, struct span *name)
{
	const char *path = run->edits[0].path;
	size_t start = run->prefix + (path[run->prefix] == '/');
	struct run child = {run->edits, 1, start + strcspn(path + start, "/")};
	for (; child.count < run->count; child.count++) {
		const char *other = run->edits[child.count].path;
		if (strncmp(other, path, child.prefix) != 0 ||
		    (other[child.prefix] && other[child.prefix] != '/'))
			break;
	}
	run->edits += child.count;
	run->count -= child.count;
	*name = (struct span){(const uint8_t *)path + start, child.prefix - start};
	return child;
}

/* Copies the old items that sort before `name`; all of them when that is NULL. */
static bool copy_before(struct draft *draft, const char *name)
{
	for (const struct tree_item *item; (item = listing_at(draft->old, draft->next));
	     draft->next++) {
		if (name && strcmp(item->name, name) >= 0)
			break;
		if (!vec_push(&draft->items, *item))
			return false;
	}
	return true;
}

static int edit_entry(struct editor *editor, struct entry *entry, struct run run, size_t depth);

static int edit_child(struct editor *editor, struct draft *draft, struct run *run, size_t depth)
{
	struct span name;
	struct run child = take_child(run, &name);
	const struct entry unlisted = entry_unlisted(draft->dir);
	struct tree_item item = {arena_copy(&draft->names, name.data, name.size), unlisted};
	if (!item.name || !copy_before(draft, item.name))
		return fail_memory(editor->err);
	const struct tree_item *old = listing_at(draft->old, draft->next);
	if (old && strcmp(old->name, item.name) == 0) {
		item.entry = old->entry;
		draft->next++;
	}
	int rc = edit_entry(editor, &item.entry, child, depth + 1);
	if (!rc && !entry_equal(&item.entry, &unlisted) && !vec_push(&draft->items, item))
		rc = fail_memory(editor->err);
	return rc;
}

/* `held` is what stood at the directory's path before. */
static int edit_contents(struct editor *editor, struct entry *dir, const struct entry *held,
                         struct run run, size_t depth)
{
	if (depth > TREE_MAX_DEPTH)
		return fail(editor->err, UNTURN_LIMIT,
		            "cannot store directories that are nested more than %d deep",
		            TREE_MAX_DEPTH);
	struct draft draft = {.dir = dir};
	int rc = listing_get(&draft.old, editor->trees, held, depth, editor->err);
	while (!rc && run.count)
		rc = edit_child(editor, &draft, &run, depth);
	if (!rc && !copy_before(&draft, NULL))
		rc = fail_memory(editor->err);
	struct tree tree = {draft.items.items, draft.items.count};
	if (!rc && dir->sparse && !tree.count)
		*dir = ENTRY_UNCOVERED;
	else if (!rc)
		rc = tree_put(editor->writer, 0, &tree, dir, editor->err);
	listing_drop(draft.old);
	vec_release(&draft.items);
	arena_release(&draft.names);
	return rc;
}

static int edit_entry(struct editor *editor, struct entry *entry, struct run run, size_t depth)
{
	const struct entry held = *entry;
	for (; run.count && !run.edits->path[run.prefix]; run.edits++, run.count--)
		*entry = run.edits->entry;

	if (held.type == ENTRY_DIR && entry->type == ENTRY_DIR) {
		/* An edit cannot make the other names of a sparse directory known. */
		if (held.sparse || entry->sparse)
			*entry = held;
		entry->id = held.id;
		entry->gaps = held.gaps;
		entry->warnings = held.warnings;
		if (!run.count)
			return 0;
	}
	if (run.count && is_uncovered(entry))
		*entry = (struct entry){.type = ENTRY_DIR, .sparse = true};
	return entry->type == ENTRY_DIR ? edit_contents(editor, entry, &held, run, depth) : 0;
}

int snapshot_edit(struct tree_reader *trees, struct writer *writer, struct snapshot *snapshot,
                  const struct tree_edit *edits, size_t count, struct unturn_error *err)
{
	/* path_compare puts the absolute paths between "" and the other relative ones. */
	size_t start = count && !edits[0].path[0], end = start;
	while (end < count && edits[end].path[0] == '/')
		end++;
	struct run within = {.edits = edits, .count = count};
	struct run without = {count ? edits + start : NULL, end - start, .prefix = 1};
	struct tree_edit *inside = without.count ? malloc(count * sizeof *inside) : NULL;
	if (without.count && !inside)
		return fail_memory(err);
	if (inside) {
		memcpy(inside, edits, start * sizeof *inside);
		memcpy(inside + start, edits + end, (count - end) * sizeof *inside);
		within = (struct run){.edits = inside, .count = count - without.count};
	}

	struct editor editor = {trees, writer, err};
	struct snapshot edited = *snapshot;
	int rc = edit_entry(&editor, &edited.inside, within, 0);
	if (!rc)
		rc = edit_entry(&editor, &edited.outside, without, 0);
	if (!rc)
		*snapshot = edited;
	free(inside);
	return rc;
}

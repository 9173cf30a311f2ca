/*
 * A body is a version, the token, the root's inode, whether that is a mount point, the root's path,
 * and then the items. An item is its role (plus MADE_WRITABLE), how many bytes its path shares with
 * the one before, the rest of that path as actions give it, and its two entries.
 */
#include "apply/journal.h"

#include <inttypes.h>

#include "base/path.h"
#include "catalog/operation.h"

enum {
	VERSION = 1,
	VERSION_WITH_REPOSITORIES = 2, /* the same, but its paths may be in one */
	MADE_WRITABLE = 0x10,
};

void journal_release(struct journal *journal)
{
	vec_release(&journal->items);
	arena_release(&journal->arena);
}

static int compare_path(const void *path, const void *item)
{
	return path_compare(path, ((const struct journal_item *)item)->path);
}

struct journal_item *journal_find(const struct journal *journal, const char *path)
{
	size_t bounds[] = {0, journal->moved_start, journal->moved_end, journal->items.count};
	struct journal_item *found = NULL;
	for (size_t i = 0; !found && i + 1 < COUNT_OF(bounds); i++)
		if (bounds[i] < bounds[i + 1])
			found = bsearch(path, journal->items.items + bounds[i],
			                bounds[i + 1] - bounds[i], sizeof(struct journal_item),
			                compare_path);
	return found;
}

const char *journal_relative(const struct journal *journal, const char *path)
{
	const char *below = path_below(journal->root, path);
	return below ? below : path;
}

static bool name_is_valid(const char *name, size_t size, bool reaches_repositories)
{
	char start[8] = "";
	if (size >= sizeof start)
		return true;
	memcpy(start, name, size);
	return size && strcmp(start, ".") != 0 && strcmp(start, "..") != 0 &&
	       (reaches_repositories || !tree_name_is_repository(start));
}

bool journal_path_is_valid(const char *path, bool reaches_repositories)
{
	const char *at = path + (path[0] == '/');
	for (bool more = *at; more; at++) {
		size_t size = strcspn(at, "/");
		if (!name_is_valid(at, size, reaches_repositories))
			return false;
		at += size;
		more = *at;
	}
	return true;
}

static bool fits_role(const struct journal_item *item, bool inside)
{
	uint8_t old = item->sides[SIDE_OLD]->type, new = item->sides[SIDE_NEW]->type;
	if (old == ENTRY_GAP || new == ENTRY_GAP || inside != (item->role == ITEM_INSIDE) ||
	    (item->made_writable && (item->role != ITEM_MODE || old != ENTRY_DIR)))
		return false;
	switch (item->role) {
	case ITEM_SWAP:
		return item->path[1] && (old != new || entry_has_contents(item->sides[SIDE_OLD]));
	case ITEM_INSIDE:
		return (old == ENTRY_ABSENT) != (new == ENTRY_ABSENT);
	case ITEM_MODE:
		return old == new && (old == ENTRY_DIR || old == ENTRY_FILE);
	default:
		return item->role == ITEM_PARENT;
	}
}

/* Counts an item among its directory's children. That is the nearest earlier one that holds it. */
static bool join_parent(const struct journal *journal, const struct journal_item *item,
                        struct buf *scratch, struct journal_item **parent)
{
	size_t size = path_parent_size(item->path);
	if (!*parent || strlen((*parent)->path) != size ||
	    memcmp((*parent)->path, item->path, size) != 0) {
		buf_resize(scratch, 0);
		buf_add(scratch, item->path, size);
		*parent = journal_find(journal, buf_text(scratch));
	}
	enum side side = item->sides[SIDE_OLD]->type ? SIDE_OLD : SIDE_NEW;
	if (!*parent || (*parent)->sides[side]->type != ENTRY_DIR)
		return false;
	(*parent)->children++;
	return true;
}

static const char *name_temporary(struct journal *journal, size_t index,
                                  const struct journal_item *top)
{
	const char *path = journal->items.items[index].path;
	if (path != top->path)
		return path_join(&journal->arena, top->temporary, path_below(top->path, path));
	return arena_format(&journal->arena, "%.*s.unturn-%012" PRIx64 "-%zu",
	                    (int)(path_name(path) - path), path, journal->token, index);
}

int journal_link(struct journal *journal, struct unturn_error *err)
{
	struct buf scratch = {0};
	struct journal_item *top = NULL, *parent = NULL;
	int rc = 0;
	for (size_t i = 0; !rc && i < journal->items.count; i++) {
		struct journal_item *item = &journal->items.items[i];
		bool inside = top && path_below(top->path, item->path);
		if (!inside)
			top = item->role == ITEM_SWAP ? item : NULL;
		if ((i && path_compare(item[-1].path, item->path) >= 0) ||
		    !fits_role(item, inside) ||
		    (inside && !join_parent(journal, item, &scratch, &parent)))
			rc = scratch.failed ? fail_memory(err)
			                    : fail(err, UNTURN_INVALID,
			                           "the plan contradicts itself at %s", item->path);
		if (rc || !top)
			continue;
		top->end = i + 1;
		item->temporary = name_temporary(journal, i, top);
		if (!item->temporary)
			rc = fail_memory(err);
	}
	buf_release(&scratch);
	return rc;
}

void journal_encode(struct buf *out, const struct journal *journal)
{
	buf_add_byte(out, journal->reaches_repositories ? VERSION_WITH_REPOSITORIES : VERSION);
	buf_add_varint(out, journal->token);
	buf_add_varint(out, journal->root_inode);
	buf_add_byte(out, journal->root_is_mount);
	buf_add(out, journal->root, strlen(journal->root) + 1);
	const char *previous = "";
	for (size_t i = 0; i < journal->items.count; i++) {
		const struct journal_item *item = &journal->items.items[i];
		const char *path = journal_relative(journal, item->path);
		size_t shared = 0;
		while (path[shared] && path[shared] == previous[shared])
			shared++;
		buf_add_byte(out,
		             (uint8_t)(item->role | (item->made_writable ? MADE_WRITABLE : 0)));
		buf_add_varint(out, shared);
		buf_add(out, path + shared, strlen(path + shared) + 1);
		entry_encode(out, item->sides[SIDE_OLD]);
		entry_encode(out, item->sides[SIDE_NEW]);
		previous = path;
	}
}

bool journal_set_sides(struct journal *journal, struct journal_item *item, struct entry old,
                       struct entry new)
{
	struct entry *sides = arena_array(&journal->arena, COUNT_OF(item->sides), sizeof *sides);
	if (!sides)
		return false;
	sides[SIDE_OLD] = old;
	sides[SIDE_NEW] = new;
	item->sides[SIDE_OLD] = &sides[SIDE_OLD];
	item->sides[SIDE_NEW] = &sides[SIDE_NEW];
	return true;
}

/* `path` holds the previous item's. False when out of memory. */
static bool decode_item(struct journal *journal, struct cursor *in, struct buf *path)
{
	uint8_t head = cursor_byte(in);
	struct entry old = {0}, new = {0};
	struct journal_item item = {.role = (enum item_role)(head & ~MADE_WRITABLE),
	                            .made_writable = head & MADE_WRITABLE};
	uint64_t shared = cursor_varint(in);
	in->failed |= shared > path->size;
	buf_resize(path, in->failed ? 0 : shared);
	buf_add_text(path, cursor_text(in));
	entry_decode(in, &old);
	entry_decode(in, &new);
	in->failed |= !journal_path_is_valid(buf_text(path), journal->reaches_repositories);
	item.path = path_join(&journal->arena, journal->root, buf_text(path));
	return !path->failed && item.path && journal_set_sides(journal, &item, old, new) &&
	       vec_push(&journal->items, item);
}

static int fail_damaged(struct unturn_error *err)
{
	error_clear(err);
	return fail(err, UNTURN_DAMAGED, "the record of an interrupted restore is damaged");
}

/* Temporary names come from the stored order, so a moved root is put in after they are made. */
static bool move_root(struct journal *journal, const char *root)
{
	bool done = true;
	for (size_t i = 0; done && i < journal->items.count; i++) {
		struct journal_item *item = &journal->items.items[i];
		if (path_below(journal->root, item->path)) {
			journal->moved_start = journal->moved_end ? journal->moved_start : i;
			journal->moved_end = i + 1;
		}
		item->path =
			path_join(&journal->arena, root, journal_relative(journal, item->path));
		done = item->path;
		if (done && item->temporary) {
			item->temporary = path_join(&journal->arena, root,
			                            journal_relative(journal, item->temporary));
			done = item->temporary;
		}
	}
	journal->root = arena_text(&journal->arena, root);
	return done && journal->root;
}

int journal_decode(struct journal *journal, struct span body, const char *root,
                   struct unturn_error *err)
{
	struct cursor in = {.rest = body};
	uint8_t version = cursor_byte(&in);
	journal->reaches_repositories = version == VERSION_WITH_REPOSITORIES;
	journal->token = cursor_varint(&in);
	journal->root_inode = cursor_varint(&in);
	journal->root_is_mount = cursor_byte(&in);
	const char *stored_root = cursor_text(&in);
	char *clean_root = arena_text(&journal->arena, stored_root);
	bool fits = clean_root;
	if (fits && clean_root[0] == '/')
		path_clean(clean_root);
	journal->root = clean_root;
	in.failed |= (version != VERSION && !journal->reaches_repositories) ||
	             stored_root[0] != '/' || (fits && strcmp(clean_root, stored_root) != 0);
	struct buf path = {0};
	while (fits && !in.failed && in.rest.size)
		fits = decode_item(journal, &in, &path);
	buf_release(&path);
	if (!fits)
		return fail_memory(err);
	int rc = in.failed ? UNTURN_INVALID : journal_link(journal, err);
	if (rc)
		return rc == UNTURN_INVALID ? fail_damaged(err) : rc;
	if (root && root[0] == '/' && strcmp(root, journal->root) != 0 && !move_root(journal, root))
		return fail_memory(err);
	return 0;
}

static int insert(struct journal *journal, struct db *db, struct unturn_error *err)
{
	struct buf body = {0};
	journal_encode(&body, journal);
	journal->state = JOURNAL_STAGING;
	struct journal_row row = {
		.workspace = journal->workspace, .state = journal->state, .body = buf_span(&body)};
	int rc = body.failed ? fail_memory(err) : journal_row_insert(db, &row, err);
	journal->id = row.id;
	buf_release(&body);
	return rc;
}

int journal_begin(struct journal *journals, size_t count, struct db *db, struct unturn_error *err)
{
	int rc = db_begin(db, DB_DURABLE, err);
	if (rc)
		return rc;
	for (size_t i = 0; !rc && i < count; i++)
		rc = insert(&journals[i], db, err);
	return db_end(db, rc, err);
}

int journal_write(const struct journal *journals, size_t count, enum journal_state state,
                  struct db *db, struct unturn_error *err)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < count; i++)
		rc = journal_row_set_state(db, journals[i].id, state, err);
	return rc;
}

int journal_mark(struct journal *journals, size_t count, enum journal_state state, struct db *db,
                 struct unturn_error *err)
{
	for (size_t i = 0; i < count; i++)
		journals[i].state = state;
	int rc = db_begin(db, DB_DURABLE, err);
	return rc ? rc : db_end(db, journal_write(journals, count, state, db, err), err);
}

int journal_delete(const struct journal *journal, struct db *db, struct unturn_error *err)
{
	/* Not synced: a journal that a power cut brings back finds nothing left to do. */
	return journal_row_delete(db, journal->id, err);
}

int journal_load(struct journal *journal, int64_t workspace, int64_t after, struct db *db,
                 struct unturn_error *err)
{
	struct journal_row row;
	*journal = (struct journal){.workspace = workspace};
	int rc = journal_row_load(db, &journal->arena, workspace, after, &row, err);
	journal->id = row.id;
	if (rc || !row.id)
		return rc;
	if (row.state != JOURNAL_STAGING && row.state != JOURNAL_SWAPPING &&
	    row.state != JOURNAL_COMMITTED && row.state != JOURNAL_REVERSED)
		return fail_damaged(err);
	journal->state = (enum journal_state)row.state;
	return journal_decode(journal, row.body, row.root, err);
}

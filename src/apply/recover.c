#include "apply/recover.h"

#include <inttypes.h>

#include "apply/flush.h"
#include "apply/match.h"
#include "apply/modes.h"
#include "apply/stage.h"
#include "apply/survey.h"
#include "apply/swap.h"
#include "base/path.h"
#include "catalog/operation.h"

enum {
	NAMED_EDITS = 10
};

enum whereabouts {
	ROOT_HERE,
	ROOT_AWAY,     /* unplugged, moved or deleted: it may come back */
	ROOT_REPLACED, /* another directory has its path */
};

/* Some filesystems renumber their inodes at each mount; a temporary proves the directory anyway. */
static int has_temporary(const struct journal *journal, bool *found, struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	int rc = -ENOENT;
	for (size_t i = 0; path_is_gone(rc) && i < journal->items.count; i++) {
		const struct journal_item *item = &journal->items.items[i];
		struct stat info;
		if (item->role == ITEM_SWAP && path_below(journal->root, item->temporary))
			rc = dir_cursor_stat(&cursor, item->temporary, &info);
	}
	dir_cursor_release(&cursor);
	*found = !rc;
	return rc && !path_is_gone(rc) ? fail_os(err, rc, "look into", journal->root) : 0;
}

static int locate(const struct journal *journal, enum whereabouts *out, struct unturn_error *err)
{
	*out = ROOT_HERE;
	uint64_t inode;
	bool is_mount, found = false;
	int rc = survey_root(journal->root, &inode, &is_mount, err);
	if (rc || !journal->root_inode || inode == journal->root_inode)
		return rc;
	rc = has_temporary(journal, &found, err);
	if (!found)
		*out = !inode || (journal->root_is_mount && !is_mount) ? ROOT_AWAY : ROOT_REPLACED;
	return rc;
}

/* Whether putting the item back would displace something other than what the restore wrote. */
static int is_edited(const struct journal *journal, const struct journal_item *item)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	struct stat info;
	int rc = dir_cursor_stat(&cursor, item->path, &info);
	if (!rc) {
		int same = match_side(&cursor, journal, item, SIDE_NEW, false, MATCH_ALL);
		rc = same < 0 ? same : !same;
	}
	dir_cursor_release(&cursor);
	return path_is_gone(rc) ? 0 : rc;
}

static int inspect(const struct recover_request *request, struct journal *journal,
                   text_list *edited, struct unturn_error *err)
{
	for (size_t i = 0; i < journal->items.count; i++) {
		struct journal_item *item = &journal->items.items[i];
		int rc = item->role == ITEM_SWAP
		                 ? swap_inspect(journal, item, request->observer, err)
		                 : 0;
		if (rc)
			return rc;
		rc = item->swapped ? is_edited(journal, item) : 0;
		if (rc < 0)
			return fail_os(err, rc, "read", item->path);
		if (rc && !vec_push(edited, journal_relative(journal, item->path)))
			return fail_memory(err);
	}
	return 0;
}

static int rescue_edits(const struct recover_request *request, const struct journal *journal,
                        const text_list *edited, struct unturn_error *err)
{
	int64_t number = 0;
	text_list temporaries = {0};
	int rc = 0;
	for (size_t i = 0; !rc && i < journal->items.count; i++) {
		const struct journal_item *item = &journal->items.items[i];
		if (item->role == ITEM_SWAP &&
		    !vec_push(&temporaries, journal_relative(journal, item->temporary)))
			rc = fail_memory(err);
	}
	if (!rc)
		rc = request->rescue(request->context, journal->workspace, edited, &temporaries,
		                     &number, err);
	vec_release(&temporaries);
	for (size_t i = 0; !rc && i < edited->count && i < NAMED_EDITS; i++)
		observer_notice(request->observer, "%s changed after a restore was interrupted",
		                edited->items[i][0] ? edited->items[i] : journal->root);
	if (!rc && edited->count > NAMED_EDITS)
		observer_notice(request->observer, "so did %zu more", edited->count - NAMED_EDITS);
	if (!rc)
		observer_notice(request->observer,
		                "checkpoint %" PRId64 " was taken first; `unturn restore %" PRId64
		                " PATH` brings such a change back",
		                number, number);
	return rc;
}

/* An item whose directory has gone since the swapping began; or NULL. */
static const struct journal_item *find_unreachable(const struct journal *journal)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	const struct journal_item *found = NULL;
	for (size_t i = 0; !found && i < journal->items.count; i++) {
		const struct journal_item *item = &journal->items.items[i];
		const char *name;
		if (item->role == ITEM_SWAP &&
		    path_is_gone(dir_cursor_find(&cursor, item->path, &name)))
			found = item;
	}
	dir_cursor_release(&cursor);
	return found;
}

static void announce(const struct observer *observer, const struct journal *journal,
                     const struct journal_item *unreachable)
{
	if (unreachable)
		observer_notice(observer,
		                "a restore in %s was interrupted; it is now reversed, but not in "
		                "folders that were moved or removed since, such as %.*s",
		                journal->root, (int)path_parent_size(unreachable->path),
		                unreachable->path);
	else
		observer_notice(
			observer, "a restore in %s was interrupted; %s", journal->root,
			journal->state == JOURNAL_COMMITTED
				? "it is now finished, and the files are wholly restored"
				: "it is now reversed, and the files are as they were before it");
}

static int make_mirror(struct journal *mirror, const struct journal *journal,
                       struct unturn_error *err)
{
	*mirror = (struct journal){
		.state = JOURNAL_STAGING, .token = journal->token ^ 1, .root = journal->root};
	for (size_t i = 0; i < journal->items.count; i++) {
		const struct journal_item *item = &journal->items.items[i];
		struct journal_item flipped = {.path = item->path, .role = item->role};
		if (!journal_set_sides(mirror, &flipped, *item->sides[SIDE_NEW],
		                       *item->sides[SIDE_OLD]) ||
		    !vec_push(&mirror->items, flipped))
			return fail_memory(err);
	}
	return journal_link(mirror, err);
}

static int is_lost(struct dir_cursor *cursor, const struct journal *journal,
                   const struct journal_item *item)
{
	if (item->swapped || item->sides[SIDE_OLD]->type == ENTRY_ABSENT)
		return 0;
	const char *name;
	struct stat info;
	int dir = dir_cursor_find(cursor, item->temporary, &name);
	if (dir < 0)
		return path_is_gone(dir) ? 0 : dir;
	int rc = os_lstat(dir, name, &info);
	if (rc != -ENOENT)
		return rc;
	int old = match_side(cursor, journal, item, SIDE_OLD, false, MATCH_ALL);
	if (old)
		return old < 0 ? old : 0;
	return match_side(cursor, journal, item, SIDE_NEW, false, MATCH_CONTENTS);
}

/* Takes the temporary names from the mirror's other items, so that they are not staged. */
static int select_lost(struct journal *mirror, const struct journal *journal, bool *any,
                       struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	int lost = 0;
	size_t i = 0;
	for (; lost >= 0 && i < journal->items.count; i++) {
		const struct journal_item *item = &journal->items.items[i];
		if (item->role == ITEM_SWAP)
			lost = is_lost(&cursor, journal, item);
		if (!lost)
			mirror->items.items[i].temporary = NULL;
		*any |= lost;
	}
	dir_cursor_release(&cursor);
	return lost < 0 ? fail_os(err, lost, "look at", journal->items.items[i - 1].path) : 0;
}

static int adopt(struct journal *journal, const struct journal *mirror, struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	int rc = 0;
	for (size_t i = 0; !rc && i < journal->items.count; i++) {
		struct journal_item *item = &journal->items.items[i];
		const char *staged = mirror->items.items[i].temporary, *name;
		if (item->role != ITEM_SWAP || !staged)
			continue;
		int dir = dir_cursor_find(&cursor, staged, &name);
		rc = dir < 0 ? dir : os_rename(dir, name, dir, path_name(item->temporary));
		item->swapped = !rc;
		rc = rc ? fail_os(err, rc, "put back", item->path) : 0;
	}
	dir_cursor_release(&cursor);
	return rc;
}

/*
 * The user may have found the temporary files of a crashed restore and deleted them. Where an
 * inspected item's new side is in place and its temporary is gone, this writes the old side there
 * again from the store, and marks the item as swapped.
 *
 * The old sides are staged by a mirror of the journal, which has the sides exchanged and temporary
 * names of its own, so that a half-written file is never taken for the original.
 */
static int restage_deleted(struct journal *journal, struct store *store,
                           const struct observer *observer, struct unturn_error *err)
{
	struct journal mirror;
	bool any = false;
	int rc = make_mirror(&mirror, journal, err);
	/* An earlier attempt may have died. */
	if (!rc)
		rc = tidy_temporaries(&mirror, store, NULL, observer, err);
	if (!rc)
		rc = select_lost(&mirror, journal, &any, err);
	if (!rc && any)
		rc = stage_journal(&mirror, store, false, observer, err);
	if (!rc && any)
		rc = flush_staged(&mirror, err);
	if (!rc && any)
		rc = adopt(journal, &mirror, err);
	journal_release(&mirror);
	return rc;
}

static int reverse(const struct recover_request *request, struct journal *journal,
                   struct store *store, struct unturn_error *err)
{
	text_list edited = {0};
	int rc = inspect(request, journal, &edited, err);
	if (!rc)
		rc = restage_deleted(journal, store, request->observer, err);
	if (!rc && edited.count)
		rc = rescue_edits(request, journal, &edited, err);
	vec_release(&edited);
	if (!rc)
		rc = swap_back(journal, err);
	/* The old names are durable before the journal stops saying that they may not be. */
	if (!rc)
		rc = flush_directories(journal, err);
	return rc ? rc : journal_mark(journal, 1, JOURNAL_REVERSED, store_db(store), err);
}

static int finish(const struct recover_request *request, struct journal *journal,
                  struct store *store, struct unturn_error *err)
{
	/* The dead process may have written the state without syncing it; we are about to rely on
	 * it. Staged files go regardless, because they may be what fills the disk. */
	int rc = journal->state == JOURNAL_STAGING
	                 ? 0
	                 : journal_mark(journal, 1, journal->state, store_db(store), err);
	if (!rc)
		rc = modes_make_writable(journal, err);
	const struct journal_item *unreachable =
		journal->state == JOURNAL_SWAPPING ? find_unreachable(journal) : NULL;
	if (!rc && journal->state == JOURNAL_SWAPPING)
		rc = reverse(request, journal, store, err);
	if (!rc)
		rc = tidy_journal(journal, store,
		                  journal->state == JOURNAL_REVERSED ? &request->rescued : NULL,
		                  request->observer, err);
	if (!rc)
		announce(request->observer, journal, unreachable);
	return rc;
}

static int recover_journal(const struct recover_request *request, struct journal *journal,
                           struct store *store, struct unturn_error *err)
{
	enum whereabouts where;
	int rc = locate(journal, &where, err);
	if (rc)
		return rc;
	if (where == ROOT_HERE)
		return finish(request, journal, store, err);
	if (where == ROOT_AWAY)
		return fail(err, UNTURN_NOT_FOUND, "its directory cannot be found");
	observer_notice(
		request->observer,
		"a restore in %s was interrupted, but that is another directory now, and is "
		"left alone",
		journal->root);
	return journal_delete(journal, store_db(store), err);
}

/* Under the workspace's lock. A journal that has to stay is no failure of the present command. */
static int recover_workspace(const struct recover_request *request, struct store *store,
                             int64_t workspace, struct unturn_error *err)
{
	for (int64_t after = 0;;) {
		struct journal journal;
		struct unturn_error failure = {0};
		int rc = journal_load(&journal, workspace, after, store_db(store), &failure);
		after = journal.id;
		if (!rc && after)
			rc = recover_journal(request, &journal, store, &failure);
		if (rc && after)
			observer_notice(request->observer,
			                "an interrupted restore in %s cannot be recovered yet: %s",
			                journal.root ? journal.root : "a workspace",
			                failure.message);
		journal_release(&journal);
		if (!after)
			return error_adopt(err, &failure);
	}
}

int recover_all(const struct recover_request *request, struct store *store,
                struct unturn_error *err)
{
	for (int64_t workspace = 0;;) {
		int rc = journal_row_next_workspace(store_db(store), &workspace, err);
		if (rc || !workspace)
			return rc;
		rc = store_lock_workspace(store, workspace, false, err);
		if (rc == UNTURN_BUSY) {
			error_clear(err);
			continue;
		}
		if (rc)
			return rc;
		rc = recover_workspace(request, store, workspace, err);
		store_unlock_workspace(store, workspace);
		if (rc)
			return rc;
	}
}

int recover_is_due(bool *out, struct store *store, int64_t workspace, struct unturn_error *err)
{
	*out = false;
	for (int64_t after = 0; !*out;) {
		struct journal journal;
		enum whereabouts where = ROOT_AWAY;
		int rc = journal_load(&journal, workspace, after, store_db(store), err);
		after = journal.id;
		if (!rc && after)
			rc = locate(&journal, &where, err);
		journal_release(&journal);
		if (rc || !after)
			return rc;
		*out = where != ROOT_AWAY;
	}
	return 0;
}

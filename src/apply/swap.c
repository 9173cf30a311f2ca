#include "apply/swap.h"

#include <limits.h>
#include <stdio.h>

#include "apply/match.h"
#include "base/path.h"

enum {
	KEPT_NAME_SIZE = 200 /* of the original, leaving room for the suffix */
};

/* An item's names in its directory. The spare one serves an exchange that the kernel cannot do. */
struct names {
	int dir;
	const char *own, *temporary;
	char spare[NAME_MAX + 1];
};

static int find_names(struct names *names, struct dir_cursor *cursor,
                      const struct journal_item *item)
{
	names->dir = dir_cursor_find(cursor, item->path, &names->own);
	names->temporary = path_name(item->temporary);
	snprintf(names->spare, sizeof names->spare, "%s-spare", names->temporary);
	return names->dir < 0 ? names->dir : 0;
}

static bool has(const struct journal_item *item, enum side side)
{
	return item->sides[side]->type != ENTRY_ABSENT;
}

/* Puts one side in place, and the other at the temporary name. */
static int swap_one(struct dir_cursor *cursor, const struct journal_item *item, enum side side)
{
	struct names names;
	int rc = find_names(&names, cursor, item);
	if (rc)
		return rc;
	if (!has(item, side))
		return os_rename(names.dir, names.own, names.dir, names.temporary);
	/* On the way back the name may be free or taken, whatever the journal says. */
	if (side == SIDE_OLD || !has(item, SIDE_OLD)) {
		rc = os_rename_new(names.dir, names.temporary, names.own);
		if (rc != -EEXIST || side == SIDE_NEW)
			return rc;
	}
	return os_exchange(names.dir, names.temporary, names.own, names.spare);
}

/* Removals have a pass before the others: where case is folded, "a" must go before "A" comes. */
static bool is_in_pass(const struct journal_item *item, bool removals)
{
	return item->role == ITEM_SWAP && has(item, SIDE_NEW) != removals;
}

int swap_in(struct journal *journal, struct journal_item **unsure, struct unturn_error *err)
{
	int rc = 0;
	for (int removals = 1; !rc && removals >= 0; removals--) {
		struct dir_cursor cursor = dir_cursor_start(journal->root);
		for (size_t i = 0; !rc && i < journal->items.count; i++) {
			struct journal_item *item = &journal->items.items[i];
			if (!is_in_pass(item, removals))
				continue;
			rc = swap_one(&cursor, item, SIDE_NEW);
			item->swapped = !rc;
			if (rc) {
				*unsure = item;
				rc = fail_at_path(err, rc, removals ? "remove" : "replace",
				                  item->path);
			}
		}
		dir_cursor_release(&cursor);
	}
	return rc;
}

int swap_keep(struct dir_cursor *cursor, const struct journal_item *item, const char *from,
              bool vacated, const struct observer *observer, struct unturn_error *err)
{
	struct names names;
	int rc = find_names(&names, cursor, item);
	if (!rc)
		rc = vacated ? os_rename_new(names.dir, from, names.own) : -EEXIST;
	if (!rc) {
		observer_notice(observer, "%s was written to during the restore, and stays",
		                item->path);
		return 0;
	}
	char kept[NAME_MAX + 1];
	for (unsigned number = 1; rc == -EEXIST; number++) {
		snprintf(kept, sizeof kept, "%.*s.unturn-kept-%u", KEPT_NAME_SIZE, names.own,
		         number);
		rc = os_rename_new(names.dir, from, kept);
	}
	if (rc)
		return fail_os(err, rc, "keep what was written to", item->path);
	observer_notice(observer,
	                "%s was written to during the restore; that is kept beside it as %s",
	                item->path, kept);
	return 0;
}

/*
 * Whether a temporary name exists (1), does not (0), or a negative errno. A rename by link and
 * unlink that stopped halfway is completed, so that each entry has one name.
 */
static int find_temporary(const struct names *names, const char *name)
{
	struct stat temporary = {0}, own = {0};
	int rc = os_lstat(names->dir, name, &temporary);
	if (rc)
		return rc == -ENOENT ? 0 : rc;
	if (S_ISDIR(temporary.st_mode) || temporary.st_nlink < 2)
		return 1;
	rc = os_lstat(names->dir, names->own, &own);
	if (!rc && own.st_ino == temporary.st_ino && own.st_dev == temporary.st_dev)
		return os_unlink(names->dir, name);
	return rc && rc != -ENOENT ? rc : 1;
}

/* Empties the spare name. Returns whether the temporary exists then, as find_temporary does. */
static int complete_exchange(const struct names *names)
{
	int temporary = find_temporary(names, names->temporary);
	int spare = temporary < 0 ? temporary : find_temporary(names, names->spare);
	if (spare <= 0)
		return spare ? spare : temporary;
	int rc = temporary ? os_rename_new(names->dir, names->spare, names->own)
	                   : os_rename(names->dir, names->spare, names->dir, names->temporary);
	return rc ? rc : 1;
}

/* Either name may have been edited since. Finding the old side is the surer sign, so try it first.
 */
static int is_swapped(struct dir_cursor *cursor, const struct journal *journal,
                      const struct journal_item *item)
{
	int old_in_place = match_side(cursor, journal, item, SIDE_OLD, false, MATCH_ALL);
	if (old_in_place)
		return old_in_place < 0 ? old_in_place : 0;
	int old_at_temp = match_side(cursor, journal, item, SIDE_OLD, true, MATCH_ALL);
	if (old_at_temp)
		return old_at_temp;
	int new_at_temp = match_side(cursor, journal, item, SIDE_NEW, true, MATCH_CONTENTS);
	return new_at_temp < 0 ? new_at_temp : !new_at_temp;
}

int swap_inspect(const struct journal *journal, struct journal_item *item,
                 const struct observer *observer, struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	struct names names;
	int rc = 0, found = find_names(&names, &cursor, item);
	bool reachable = !found;
	if (reachable)
		found = complete_exchange(&names);
	if (found == -EEXIST) {
		/* Somebody took the name while it was free. */
		rc = swap_keep(&cursor, item, names.spare, false, observer, err);
		found = 1;
	}
	if (!rc && found > 0)
		found = has(item, SIDE_OLD) ? is_swapped(&cursor, journal, item) : 0;
	else if (!rc && !found)
		found = !has(item, SIDE_OLD);
	dir_cursor_release(&cursor);
	item->swapped = !rc && found > 0;
	if (!rc && found < 0 && (reachable || !path_is_gone(found)))
		rc = fail_os(err, found, "look at", item->path);
	return rc;
}

int swap_back(struct journal *journal, struct unturn_error *err)
{
	int rc = 0;
	for (int removals = 0; !rc && removals <= 1; removals++) {
		struct dir_cursor cursor = dir_cursor_start(journal->root);
		for (size_t i = 0; !rc && i < journal->items.count; i++) {
			struct journal_item *item = &journal->items.items[i];
			if (!item->swapped || !is_in_pass(item, removals))
				continue;
			rc = swap_one(&cursor, item, SIDE_OLD);
			rc = rc && !path_is_gone(rc) ? fail_os(err, rc, "put back", item->path) : 0;
		}
		dir_cursor_release(&cursor);
	}
	return rc;
}

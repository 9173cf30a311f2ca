#include "apply/survey.h"

#include "apply/match.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "os/process.h"
#include <stdio.h>

struct survey {
	struct journal *journal;
	const struct apply_root *roots; /* all of this restore */
	size_t root_count;
	struct dir_cursor cursor;
	struct map seen;                 /* directories in which something is swapped */
	VEC(struct journal_item) extras; /* for directories that have no action */
	uid_t user;
	struct unturn_error *err;
};

int survey_root(const char *root, uint64_t *inode, bool *is_mount, struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start("/");
	struct stat info = {0}, above = {0};
	const char *name;
	int dir = dir_cursor_find(&cursor, root, &name);
	int rc = dir < 0 ? dir : os_lstat(dir, name, &info);
	if (!rc)
		rc = os_fstat(dir, &above);
	dir_cursor_release(&cursor);
	*inode = !rc && S_ISDIR(info.st_mode) ? info.st_ino : 0;
	*is_mount = *inode && info.st_dev != above.st_dev;
	return rc && !path_is_gone(rc) ? fail_os(err, rc, "look at", root) : 0;
}

static int compare_items(const void *a, const void *b)
{
	return path_compare(((const struct journal_item *)a)->path,
	                    ((const struct journal_item *)b)->path);
}

static int add_actions(struct journal *journal, const struct apply_root *where,
                       struct unturn_error *err)
{
	for (size_t i = 0; i < where->count; i++) {
		struct action *action = &where->actions[i];
		if (!journal_path_is_valid(action->path, where->reaches_repositories) ||
		    (!action->path[0] && action->after.type != ENTRY_DIR))
			return fail(err, UNTURN_INVALID, "a restore may not change the path '%s'",
			            action->path);
		if (entry_same(&action->before, &action->after))
			continue;
		struct journal_item item = {
			.path = path_join(&journal->arena, where->root, action->path),
			.sides = {&action->before, &action->after}};
		if (!item.path || !vec_push(&journal->items, item))
			return fail_memory(err);
	}
	vec_sort(&journal->items, compare_items);
	return 0;
}

static int add_extra(struct survey *survey, struct journal_item extra, struct entry both_sides)
{
	bool fits = journal_set_sides(survey->journal, &extra, both_sides, both_sides) &&
	            vec_push(&survey->extras, extra);
	return fits ? 0 : fail_memory(survey->err);
}

/* After a failure that will not pass by itself: says how to do the rest without `path`. */
static int advise_except(struct survey *survey, int rc, const char *path)
{
	struct unturn_error *err = survey->err;
	const char *quoted = replace_all(&survey->journal->arena, path, "'", "'\\''");
	size_t used = strlen(err->message);
	if (quoted && rc != UNTURN_STALE && !path_below(path, survey->journal->root))
		snprintf(err->message + used, sizeof err->message - used,
		         ". To go back without it, add --except '%s'", quoted);
	return rc;
}

/* `path` is to be added to `parent`, removed from it or replaced in it. */
static int check_writable(struct survey *survey, const char *parent, const struct stat *info,
                          const char *path)
{
	const char *name;
	int dir = dir_cursor_find(&survey->cursor, parent, &name);
	int rc = dir < 0 ? dir : os_may_change(dir, name);
	/* One of our own is made writable for the time. */
	if (!rc || (rc == -EACCES && info->st_uid == survey->user))
		return 0;
	bool is_refusal = rc == -EACCES || rc == -EPERM || rc == -EROFS;
	rc = fail_at_path(survey->err, rc, "write in the folder", parent);
	if (!is_refusal)
		return rc;
	return advise_except(survey, rc, path_below(parent, survey->journal->root) ? path : parent);
}

static int check_not_mounted(struct survey *survey, const char *path)
{
	const char *name;
	int dir = dir_cursor_find(&survey->cursor, path, &name);
	if (dir < 0)
		return fail_at_path(survey->err, dir, "look at", path);
	if (!os_is_mount_point(dir, name))
		return 0;
	int rc = fail(survey->err, UNTURN_IO, "cannot replace or remove %s: it is a mount point",
	              path);
	return advise_except(survey, rc, path);
}

/* Names in a directory can only change while we may write to it. */
static int plan_writable(struct survey *survey, const char *path, const struct stat *info)
{
	struct journal_item *item = journal_find(survey->journal, path);
	mode_t lowest = info->st_mode & (item ? item->sides[SIDE_NEW]->mode : S_IRWXU);
	if ((lowest & S_IRWXU) == S_IRWXU || info->st_uid != survey->user)
		return 0;
	if (item) {
		item->made_writable = true;
		return 0;
	}
	struct entry entry = {.type = ENTRY_DIR,
	                      .mode = info->st_mode & ALLPERMS,
	                      .uid = info->st_uid,
	                      .gid = info->st_gid};
	struct journal_item extra = {path, .role = ITEM_MODE, .made_writable = true};
	return add_extra(survey, extra, entry);
}

static int survey_parent(struct survey *survey, const char *path)
{
	struct span key = {(const uint8_t *)path, path_parent_size(path)};
	if (map_get(&survey->seen, key))
		return 0;
	char *parent = arena_copy(&survey->journal->arena, key.data, key.size);
	if (!parent || !map_put(&survey->seen, key, parent))
		return fail_memory(survey->err);

	const struct journal_item *item = journal_find(survey->journal, parent);
	if (item && item->role == ITEM_PARENT)
		return 0;
	struct stat info = {0};
	int rc = dir_cursor_stat(&survey->cursor, parent, &info);
	if (rc == -ENOENT && !path_below(survey->journal->root, parent)) {
		struct journal_item extra = {.path = parent, .role = ITEM_PARENT};
		int added = add_extra(survey, extra, (struct entry){0});
		return added ? added : survey_parent(survey, parent);
	}
	if (!rc && !S_ISDIR(info.st_mode))
		rc = -ENOTDIR;
	if (rc)
		return fail_at_path(survey->err, rc, "look at", parent);
	rc = check_writable(survey, parent, &info, path);
	return rc ? rc : plan_writable(survey, parent, &info);
}

/* Another user's directory could be renamed, but we could never empty it. */
static int check_removable(struct survey *survey, const struct journal_item *item,
                           const struct journal_item *next)
{
	const struct entry *old = item->sides[SIDE_OLD];
	if (old->type != ENTRY_DIR || old->uid == survey->user || !next ||
	    !path_below(item->path, next->path))
		return 0;
	const char *name;
	int dir = dir_cursor_find(&survey->cursor, item->path, &name);
	int rc = dir < 0 ? dir : os_may_change(dir, name);
	if (!rc)
		return 0;
	return advise_except(survey, fail_at_path(survey->err, rc, "remove", item->path),
	                     item->path);
}

/* A file with other names is replaced, so that the change reaches no further than its path. */
static bool changes_in_place(const struct survey *survey, const struct journal_item *item,
                             const struct stat *info)
{
	const struct entry *old = item->sides[SIDE_OLD], *new = item->sides[SIDE_NEW];
	if (old->type != new->type || old->type == ENTRY_SYMLINK)
		return false;
	return old->type == ENTRY_DIR || (oid_equal(&old->id, &new->id) && info->st_nlink == 1 &&
	                                  (!survey->user || info->st_uid == survey->user));
}

/*
 * A new directory is usually filled under a temporary name. That cannot be done above a workspace
 * of this restore, whose journal works at its real path.
 */
static bool is_missing_parent(const struct survey *survey, const struct journal_item *item)
{
	if (item->sides[SIDE_OLD]->type != ENTRY_ABSENT || item->sides[SIDE_NEW]->type != ENTRY_DIR)
		return false;
	for (size_t i = 0; i < survey->root_count; i++) {
		const char *below = path_below(item->path, survey->roots[i].root);
		if (below && below[0])
			return true;
	}
	return false;
}

/* Most changes since the plan show here, before anything is touched. The swap finds the rest. */
static int survey_item(struct survey *survey, struct journal_item *item)
{
	const struct entry *old = item->sides[SIDE_OLD];
	struct stat info = {0};
	if (old->type != ENTRY_ABSENT) {
		int rc = dir_cursor_stat(&survey->cursor, item->path, &info);
		if (rc)
			return fail_at_path(survey->err, rc, "look at", item->path);
		if (!match_status(old, &info, MATCH_ALL))
			return fail_stale(survey->err, item->path);
	}
	if (changes_in_place(survey, item, &info)) {
		item->role = ITEM_MODE;
		if (!survey->user || info.st_uid == survey->user ||
		    old->mode == item->sides[SIDE_NEW]->mode)
			return 0;
		return advise_except(survey,
		                     fail_os(survey->err, -EPERM, "set the mode of", item->path),
		                     item->path);
	}
	item->role = is_missing_parent(survey, item) ? ITEM_PARENT : ITEM_SWAP;
	int rc = old->type == ENTRY_ABSENT ? 0 : check_not_mounted(survey, item->path);
	return rc ? rc : survey_parent(survey, item->path);
}

static int survey_items(struct survey *survey)
{
	struct journal *journal = survey->journal;
	const char *top = NULL;
	int rc = 0;
	for (size_t i = 0; !rc && i < journal->items.count; i++) {
		struct journal_item *item = &journal->items.items[i];
		if (top && path_below(top, item->path)) {
			item->role = ITEM_INSIDE;
			if (item->sides[SIDE_OLD]->type != ENTRY_ABSENT)
				rc = check_not_mounted(survey, item->path);
		} else {
			rc = survey_item(survey, item);
			top = item->role == ITEM_SWAP ? item->path : NULL;
		}
		if (!rc && top)
			rc = check_removable(survey, item,
			                     i + 1 < journal->items.count ? item + 1 : NULL);
	}
	for (size_t i = 0; !rc && i < survey->extras.count; i++)
		if (!vec_push(&journal->items, survey->extras.items[i]))
			rc = fail_memory(survey->err);
	if (survey->extras.count)
		vec_sort(&journal->items, compare_items);
	return rc;
}

int survey_actions(struct journal *journal, const struct apply_root *roots, size_t count,
                   size_t index, struct unturn_error *err)
{
	const struct apply_root *where = &roots[index];
	*journal = (struct journal){.workspace = where->workspace,
	                            .root = where->root,
	                            .reaches_repositories = where->reaches_repositories};
	int rc = os_random(&journal->token, sizeof journal->token);
	if (rc)
		return fail_os(err, rc, "choose temporary names in", where->root);
	journal->token >>= 16;

	struct survey survey = {.journal = journal,
	                        .roots = roots,
	                        .root_count = count,
	                        .cursor = dir_cursor_start(where->root),
	                        .user = os_user(),
	                        .err = err};
	rc = survey_root(where->root, &journal->root_inode, &journal->root_is_mount, err);
	if (!rc)
		rc = add_actions(journal, where, err);
	if (!rc)
		rc = survey_items(&survey);
	if (!rc)
		rc = journal_link(journal, err);
	dir_cursor_release(&survey.cursor);
	map_release(&survey.seen);
	vec_release(&survey.extras);
	return rc;
}

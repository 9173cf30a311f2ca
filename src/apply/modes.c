#include "apply/modes.h"

#include "apply/match.h"

#define SAME_USER ((uid_t)-1)

/* EINVAL is an id that this user namespace lacks; the last two are filesystems without owners. */
static bool is_not_permitted(int rc)
{
	return rc == -EPERM || os_is_unsupported(rc);
}

static int read_status(int dir, const char *name, struct stat *info)
{
	return name[0] ? os_lstat(dir, name, info) : os_fstat(dir, info);
}

static int set_owner(int dir, const char *name, struct entry *entry, struct stat *info)
{
	int rc = read_status(dir, name, info);
	if (rc || (info->st_uid == entry->uid && info->st_gid == entry->gid))
		return rc;
	rc = os_chown(dir, name, entry->uid, entry->gid);
	if (is_not_permitted(rc))
		rc = os_chown(dir, name, SAME_USER, entry->gid);
	if (!rc || is_not_permitted(rc))
		rc = read_status(dir, name, info);
	if (rc)
		return rc;
	/* A program must not start running as somebody whom it did not run as before. */
	if (entry->type == ENTRY_FILE && info->st_uid != entry->uid)
		entry->mode &= ~(uint32_t)S_ISUID;
	if (entry->type == ENTRY_FILE && info->st_gid != entry->gid)
		entry->mode &= ~(uint32_t)S_ISGID;
	entry->uid = info->st_uid;
	entry->gid = info->st_gid;
	return 0;
}

int modes_set(int fd, struct entry *entry)
{
	/* The owner goes first, because changing it clears the setuid and setgid bits. */
	struct stat info = {0};
	int rc = set_owner(fd, "", entry, &info);
	if (rc || (info.st_mode & ALLPERMS) == entry->mode)
		return rc;
	rc = os_fchmod(fd, entry->mode);
	/* FAT has no modes, and the kernel drops a setgid bit for a group that is not ours. */
	if (!rc || is_not_permitted(rc))
		rc = os_fstat(fd, &info);
	if (!rc)
		entry->mode = info.st_mode & ALLPERMS;
	return rc;
}

int modes_set_link(int dir, const char *name, struct entry *entry)
{
	struct stat info = {0};
	return set_owner(dir, name, entry, &info);
}

/* Whether the mode is one that this restore can have left, at any point. */
static bool is_ours(const struct journal_item *item, const struct stat *info)
{
	mode_t loose = S_ISUID | S_ISGID | (item->made_writable ? S_IRWXU : 0);
	mode_t mode = (info->st_mode & ALLPERMS) | loose;
	bool same_type = item->sides[SIDE_OLD]->type == ENTRY_DIR ? S_ISDIR(info->st_mode)
	                                                          : S_ISREG(info->st_mode);
	return same_type && (mode == (item->sides[SIDE_OLD]->mode | loose) ||
	                     mode == (item->sides[SIDE_NEW]->mode | loose));
}

/* Opens an item that stays in place; -ENOENT if somebody else has changed it. */
static int open_ours(struct dir_cursor *cursor, const struct journal_item *item, struct stat *info)
{
	int rc = dir_cursor_stat(cursor, item->path, info);
	if (!rc && !is_ours(item, info))
		rc = -ENOENT;
	return rc ? rc : dir_cursor_open(cursor, item->path);
}

int modes_make_writable(const struct journal *journal, struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	int rc = 0;
	for (size_t i = 0; !rc && i < journal->items.count; i++) {
		const struct journal_item *item = &journal->items.items[i];
		if (!item->made_writable)
			continue;
		struct stat info = {0};
		int fd = open_ours(&cursor, item, &info);
		rc = fd < 0 ? fd : os_fchmod(fd, (info.st_mode & ALLPERMS) | S_IRWXU);
		os_close(&fd);
		rc = rc && !path_is_gone(rc) ? fail_os(err, rc, "make writable", item->path) : 0;
	}
	dir_cursor_release(&cursor);
	return rc;
}

static int apply_one(struct dir_cursor *cursor, struct journal_item *item, struct unturn_error *err)
{
	struct entry *new = item->sides[SIDE_NEW], set = *new;
	uint32_t extra = item->made_writable ? S_IRWXU & ~new->mode : 0;
	set.mode |= extra;
	struct stat info = {0};
	int fd = open_ours(cursor, item, &info);
	int rc = fd < 0 ? fd : modes_set(fd, &set);
	os_close(&fd);
	set.mode &= ~extra;
	/* Here a mode that cannot be set is the whole change, so it must not pass for done. */
	if (!rc && (set.mode & ACCESSPERMS) != (new->mode &ACCESSPERMS))
		rc = -EPERM;
	if (rc)
		return fail_at_path(err, rc, "set the mode of", item->path);
	*new = set;
	return 0;
}

/* Both go children first, since a directory's new mode may bar the way to them. */
int modes_apply(struct journal *journal, struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	int rc = 0;
	for (size_t i = journal->items.count; !rc && i--;)
		if (journal->items.items[i].role == ITEM_MODE)
			rc = apply_one(&cursor, &journal->items.items[i], err);
	dir_cursor_release(&cursor);
	return rc;
}

int modes_settle(const struct journal *journal, enum side side, struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	int rc = 0;
	for (size_t i = journal->items.count; !rc && i--;) {
		const struct journal_item *item = &journal->items.items[i];
		bool was_changed = side == SIDE_OLD && journal->state != JOURNAL_STAGING;
		struct entry entry = *item->sides[side];
		bool is_new_parent = item->role == ITEM_PARENT && entry.type == ENTRY_DIR;
		if (!item->made_writable && !is_new_parent &&
		    !(item->role == ITEM_MODE && was_changed))
			continue;
		struct stat info = {0};
		int fd = is_new_parent ? dir_cursor_open(&cursor, item->path)
		                       : open_ours(&cursor, item, &info);
		rc = fd < 0 ? fd : modes_set(fd, &entry);
		os_close(&fd);
		rc = rc && !path_is_gone(rc) ? fail_os(err, rc, "set the mode of", item->path) : 0;
	}
	dir_cursor_release(&cursor);
	return rc;
}

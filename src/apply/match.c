#include "apply/match.h"

#include <nettle/sha2.h>

#include "os/process.h"

enum {
	READ_SIZE = 64 * 1024,
	BATCH = 64,
};

bool match_status(const struct entry *entry, const struct stat *info, enum match_level level)
{
	static const mode_t formats[] = {
		[ENTRY_FILE] = S_IFREG, [ENTRY_SYMLINK] = S_IFLNK, [ENTRY_DIR] = S_IFDIR};
	if (entry->type > ENTRY_DIR || (info->st_mode & S_IFMT) != formats[entry->type] ||
	    (entry->type == ENTRY_FILE && (uint64_t)info->st_size != entry->size))
		return false;
	return level == MATCH_CONTENTS ||
	       (info->st_uid == entry->uid && info->st_gid == entry->gid &&
	        (entry->type == ENTRY_SYMLINK || (info->st_mode & ALLPERMS) == entry->mode));
}

/* Reads a byte past `size`, so that a file which grew has another id, and no more than that. */
static int hash_file(int fd, uint64_t size, struct oid *id)
{
	struct sha256_ctx hash;
	sha256_init(&hash);
	uint8_t piece[READ_SIZE];
	for (uint64_t left = size + 1; left;) {
		size_t wanted = left < sizeof piece ? left : sizeof piece;
		ssize_t got = os_read(fd, piece, wanted);
		if (got < 0)
			return (int)got;
		sha256_update(&hash, (size_t)got, piece);
		left = (size_t)got < wanted ? 0 : left - wanted;
	}
	sha256_digest(&hash, OID_SIZE, id->bytes);
	return 0;
}

int match_hash(struct dir_cursor *cursor, const char *path, const struct stat *info, struct oid *id)
{
	if (S_ISLNK(info->st_mode)) {
		struct buf target = {0};
		const char *name;
		int dir = dir_cursor_find(cursor, path, &name);
		int rc = dir < 0 ? dir : os_read_link(dir, name, &target);
		*id = oid_of(buf_span(&target));
		buf_release(&target);
		return rc;
	}
	int fd = dir_cursor_open(cursor, path);
	int rc = fd < 0 ? fd : hash_file(fd, (uint64_t)info->st_size, id);
	os_close(&fd);
	return rc;
}

static int count_name(void *context, const char *name, unsigned char type)
{
	(void)name, (void)type;
	++*(size_t *)context;
	return 0;
}

/* Each child is checked by itself, so counting the names shows whether there are others. */
static int match_children(struct dir_cursor *cursor, const char *path, size_t expected)
{
	size_t count = 0;
	int fd = dir_cursor_open(cursor, path);
	int rc = fd < 0 ? fd : os_list(fd, count_name, &count);
	os_close(&fd);
	return rc ? rc : count == expected;
}

static int match_item(struct dir_cursor *cursor, const char *path, const struct journal_item *item,
                      enum side side, enum match_level level)
{
	const struct entry *entry = item->sides[side];
	struct stat info = {0};
	int rc = dir_cursor_stat(cursor, path, &info);
	struct oid id;
	bool alike = !rc && match_status(entry, &info, level);
	if (alike && entry->type == ENTRY_DIR)
		rc = match_children(cursor, path, item->children);
	else if (alike && !(rc = match_hash(cursor, path, &info, &id)))
		return oid_equal(&id, &entry->id);
	return path_is_gone(rc) ? entry->type == ENTRY_ABSENT : rc;
}

int match_side(struct dir_cursor *cursor, const struct journal *journal,
               const struct journal_item *top, enum side side, bool temporary,
               enum match_level level)
{
	const struct journal_item *end =
		top->sides[side]->type == ENTRY_DIR ? &journal->items.items[top->end] : top + 1;
	int same = 1;
	for (const struct journal_item *item = top; same == 1 && item < end; item++)
		same = match_item(cursor, temporary ? item->temporary : item->path, item, side,
		                  level);
	return same;
}

static int check_displaced(void *context, struct dir_cursor *cursor, unsigned worker, size_t index,
                           struct unturn_error *err)
{
	(void)worker;
	const struct journal_item *item = (const struct journal_item *)context + index;
	if (!item->temporary || item->sides[SIDE_OLD]->type == ENTRY_ABSENT)
		return 0;
	int same = match_item(cursor, item->temporary, item, SIDE_OLD, MATCH_ALL);
	if (same < 0)
		return fail_os(err, same, "read", item->path);
	return same ? 0 : fail_stale(err, item->path);
}

int match_displaced(const struct journal *journal, struct unturn_error *err)
{
	return dir_cursor_for_each(journal->root, os_workers(), journal->items.count, BATCH,
	                           check_displaced, journal->items.items, err);
}

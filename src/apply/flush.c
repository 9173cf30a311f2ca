#include "apply/flush.h"

#include "apply/dir_cursor.h"
#include "base/map.h"
#include "base/path.h"

/* Syncs mostly wait, and those that wait together share the disk's flush. */
enum {
	SYNC_WORKERS = 4,
	SYNC_BATCH = 3,
	/* So few cost no more than one sync of their filesystem. */
	ALWAYS_SINGLY = 2,
};

struct flush {
	const struct journal *journal;
	text_list paths;
	struct map listed;
	struct arena arena;
	bool failed;
};

static void add(struct flush *flush, const char *path)
{
	flush->failed |= !vec_push(&flush->paths, path);
}

static void add_parent(struct flush *flush, const char *path)
{
	struct span key = {(const uint8_t *)path, path_parent_size(path)};
	if (map_get(&flush->listed, key))
		return;
	char *parent = arena_copy(&flush->arena, key.data, key.size);
	if (parent && map_put(&flush->listed, key, parent))
		add(flush, parent);
	else
		flush->failed = true;
}

/* What has gone since needs no sync; whether it matters shows elsewhere. */
static int sync_one(void *context, struct dir_cursor *cursor, unsigned worker, size_t index,
                    struct unturn_error *err)
{
	(void)worker;
	const char *path = ((const text_list *)context)->items[index];
	int fd = dir_cursor_open(cursor, path);
	int rc = fd < 0 ? fd : os_write_out(fd);
	os_close(&fd);
	/* EINVAL: a filesystem that has no way to sync a directory. */
	return rc && rc != -EINVAL && !path_is_gone(rc) ? fail_os(err, rc, "sync", path) : 0;
}

typedef VEC(dev_t) device_list;

/* Calls `make_durable` for the path unless it has been called for that device. */
static int sync_device_of(struct dir_cursor *cursor, const char *path, int (*make_durable)(int fd),
                          device_list *synced)
{
	struct stat info = {0};
	int rc = dir_cursor_stat(cursor, path, &info);
	for (size_t i = 0; !rc && i < synced->count; i++)
		if (synced->items[i] == info.st_dev)
			return 0;
	int fd = rc ? rc : dir_cursor_open(cursor, path);
	rc = fd < 0 ? fd : make_durable(fd);
	os_close(&fd);
	if (!rc && !vec_push(synced, info.st_dev))
		rc = -ENOMEM;
	return path_is_gone(rc) ? 0 : rc;
}

/* Once for each device that the paths are on. Clears `*supported` where that is not possible. */
static int sync_devices(const struct flush *flush, int (*make_durable)(int fd), bool *supported,
                        struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start(flush->journal->root);
	device_list synced = {0};
	int rc = 0;
	size_t at = 0;
	while (!rc && at < flush->paths.count)
		rc = sync_device_of(&cursor, flush->paths.items[at++], make_durable, &synced);
	vec_release(&synced);
	dir_cursor_release(&cursor);
	*supported = rc != -ENOSYS;
	return rc && *supported ? fail_os(err, rc, "sync", flush->paths.items[at - 1]) : 0;
}

static void release(struct flush *flush)
{
	vec_release(&flush->paths);
	map_release(&flush->listed);
	arena_release(&flush->arena);
}

static void list_directories(struct flush *flush)
{
	for (size_t i = 0; i < flush->journal->items.count; i++) {
		const struct journal_item *item = &flush->journal->items.items[i];
		if (item->role == ITEM_MODE)
			add(flush, item->path);
		else if (item->role != ITEM_INSIDE)
			add_parent(flush, item->path);
	}
}

static void list_staged(struct flush *flush)
{
	for (size_t i = 0; i < flush->journal->items.count; i++) {
		const struct journal_item *item = &flush->journal->items.items[i];
		uint8_t type = item->temporary ? item->sides[SIDE_NEW]->type : ENTRY_ABSENT;
		/* A symlink cannot be opened; it becomes durable with its directory. */
		if (type == ENTRY_SYMLINK && item->role == ITEM_SWAP)
			add_parent(flush, item->temporary);
		else if (type == ENTRY_FILE || type == ENTRY_DIR)
			add(flush, item->temporary);
	}
}

static int sync_listed(const struct journal *journal, void (*list)(struct flush *flush),
                       struct unturn_error *err)
{
	struct flush flush = {.journal = journal}, directories = {.journal = journal};
	list(&flush);
	bool many = flush.paths.count > FLUSH_SINGLY, whole = flush.paths.count > ALWAYS_SINGLY;
	/* Every staged file is on the filesystem of one of the directories, which are far fewer. */
	if (whole || os_drive_needs_flush)
		list_directories(&directories);
	int rc = flush.failed || directories.failed ? fail_memory(err) : 0;
	if (!rc && whole)
		rc = sync_devices(&directories,
		                  many ? os_sync_filesystem : os_sync_quiet_filesystem, &whole,
		                  err);
	if (!rc && !whole)
		rc = dir_cursor_for_each(journal->root, SYNC_WORKERS, flush.paths.count, SYNC_BATCH,
		                         sync_one, &flush.paths, err);
	if (!rc && !whole && os_drive_needs_flush)
		rc = sync_devices(&directories, os_flush_drive, &whole, err);
	release(&flush);
	release(&directories);
	return rc;
}

int flush_staged(const struct journal *journal, struct unturn_error *err)
{
	return sync_listed(journal, list_staged, err);
}

int flush_directories(const struct journal *journal, struct unturn_error *err)
{
	return sync_listed(journal, list_directories, err);
}

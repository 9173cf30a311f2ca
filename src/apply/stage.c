#include "apply/stage.h"

#include <stdatomic.h>

#include "apply/dir_cursor.h"
#include "apply/flush.h"
#include "apply/modes.h"
#include "os/disk.h"
#include "os/process.h"
#include "store/reader.h"

enum {
	/* Of many files, those this large go to the disk while the others are still unpacked. */
	WORTH_WRITING_BEHIND = 64 << 10,
};

struct stage {
	struct journal *journal;
	const struct observer *observer;
	struct reader_team team;
	atomic_size_t done;
	gid_t group;
	bool checks_old;
};

struct output {
	struct stage *stage;
	const struct journal_item *item;
	unsigned worker;
	int fd; /* -1 when an object is only checked */
};

static int report(struct stage *stage, unsigned worker, struct unturn_error *err)
{
	return worker ? 0
	              : observer_progress(stage->observer, "restoring", stage->done,
	                                  stage->journal->items.count, err);
}

static int write_piece(void *context, struct span piece, struct unturn_error *err)
{
	struct output *output = context;
	int rc = output->fd < 0 ? 0 : os_write(output->fd, piece.data, piece.size);
	return rc ? fail_os(err, rc, "write", output->item->path)
	          : report(output->stage, output->worker, err);
}

static int name_damage(int rc, const struct journal_item *item, struct unturn_error *err)
{
	if (rc == UNTURN_DAMAGED)
		error_prefix(err, "cannot restore %s", item->path);
	return rc;
}

static int finish_file(struct dir_cursor *cursor, struct journal_item *item, int fd,
                       struct unturn_error *err)
{
	/* After the contents, which clear setuid bits; before the mode, which an ACL would alter.
	 */
	int rc = 0;
	if (item->sides[SIDE_OLD]->type == ENTRY_FILE) {
		int old = dir_cursor_open(cursor, item->path);
		rc = old < 0 ? old : os_copy_attributes(old, fd);
		os_close(&old);
	}
	if (rc)
		return fail_at_path(err, rc, "copy the extended attributes of", item->path);
	/* A file of the reserve may be a build's output, which must not pass for fresh. */
	if (item->sides[SIDE_NEW]->sighted)
		rc = os_set_modified(fd, item->sides[SIDE_NEW]->seen.modified);
	if (rc)
		return fail_os(err, rc, "set the time of", item->path);
	rc = modes_set(fd, item->sides[SIDE_NEW]);
	return rc ? fail_os(err, rc, "set the mode of", item->path) : 0;
}

/* The final mode where that shows the contents to nobody else, which saves a call for each file. */
static mode_t first_mode(const struct stage *stage, const struct journal_item *item)
{
	const struct entry *new = item->sides[SIDE_NEW];
	return S_IRUSR | S_IWUSR | (new->mode &(new->gid == stage->group ? ACCESSPERMS : S_IRWXU));
}

static int stage_file(struct stage *stage, struct dir_cursor *cursor, unsigned worker,
                      struct journal_item *item, struct unturn_error *err)
{
	const char *name;
	int dir = dir_cursor_find(cursor, item->temporary, &name);
	int fd = dir < 0 ? dir
	                 : os_open(dir, name, O_WRONLY | O_CREAT | O_EXCL, first_mode(stage, item));
	if (fd < 0)
		return fail_at_path(err, fd, "create", item->path);
	struct output output = {stage, item, worker, fd};
	int rc = reader_stream(stage->team.readers[worker], &item->sides[SIDE_NEW]->id, write_piece,
	                       &output, err);
	if (!name_damage(rc, item, err))
		rc = finish_file(cursor, item, fd, err);
	uint64_t size = item->sides[SIDE_NEW]->size;
	if (!rc && (stage->journal->items.count <= FLUSH_SINGLY || size >= WORTH_WRITING_BEHIND))
		os_disk_write_behind(fd, 0, size);
	/* Network filesystems report failed writes here. */
	int closed = os_close(&fd);
	return !rc && closed ? fail_os(err, closed, "write", item->path) : rc;
}

static int make_link(struct dir_cursor *cursor, struct journal_item *item, const struct buf *target)
{
	if (strlen(buf_text(target)) != target->size || !target->size)
		return -EINVAL;
	const char *name;
	int dir = dir_cursor_find(cursor, item->temporary, &name);
	int rc = dir < 0 ? dir : os_symlink(buf_text(target), dir, name);
	return rc ? rc : modes_set_link(dir, name, item->sides[SIDE_NEW]);
}

static int stage_link(struct reader *reader, struct dir_cursor *cursor, struct journal_item *item,
                      struct unturn_error *err)
{
	struct buf target = {0};
	int rc = name_damage(reader_get(reader, &item->sides[SIDE_NEW]->id, &target, err), item,
	                     err);
	int made = rc ? 0 : make_link(cursor, item, &target);
	buf_release(&target);
	return made ? fail_at_path(err, made, "create", item->path) : rc;
}

/* Captures do not verify what was stored before, so the file may be the last sound copy. */
static int check_old(struct stage *stage, unsigned worker, const struct journal_item *item,
                     struct unturn_error *err)
{
	struct output output = {stage, item, worker, -1};
	int rc = reader_stream(stage->team.readers[worker], &item->sides[SIDE_OLD]->id, write_piece,
	                       &output, err);
	if (rc == UNTURN_DAMAGED)
		error_prefix(err, "cannot replace or remove %s, as it could not be given back",
		             item->path);
	return rc;
}

static int stage_contents(void *context, struct dir_cursor *cursor, unsigned worker, size_t index,
                          struct unturn_error *err)
{
	struct stage *stage = context;
	struct journal_item *item = &stage->journal->items.items[index];
	stage->done++;
	if (!item->temporary)
		return 0;
	int rc = stage->checks_old && entry_has_contents(item->sides[SIDE_OLD])
	                 ? check_old(stage, worker, item, err)
	                 : 0;
	if (rc || !entry_has_contents(item->sides[SIDE_NEW]))
		return rc;
	return item->sides[SIDE_NEW]->type == ENTRY_FILE
	               ? stage_file(stage, cursor, worker, item, err)
	               : stage_link(stage->team.readers[worker], cursor, item, err);
}

static bool is_staged_dir(const struct journal_item *item)
{
	return item->temporary && item->sides[SIDE_NEW]->type == ENTRY_DIR;
}

static int make_dir(struct dir_cursor *cursor, const struct journal_item *item,
                    struct unturn_error *err)
{
	bool parent = item->role == ITEM_PARENT;
	const char *name;
	int dir = dir_cursor_find(cursor, parent ? item->path : item->temporary, &name);
	const struct entry *new = item->sides[SIDE_NEW];
	/* A parent that the plan knows nothing of gets the usual mode. The others get theirs later.
	 */
	int rc =
		dir < 0 ? dir : os_mkdir(dir, name, new->type == ENTRY_DIR ? S_IRWXU : ACCESSPERMS);
	/* Another workspace of this restore may have had the same parent. */
	return rc && !(parent && rc == -EEXIST) ? fail_at_path(err, rc, "create", item->path) : 0;
}

static int finish_dir(struct dir_cursor *cursor, struct journal_item *item,
                      struct unturn_error *err)
{
	int fd = dir_cursor_open(cursor, item->temporary);
	int rc = fd < 0 ? fd : modes_set(fd, item->sides[SIDE_NEW]);
	os_close(&fd);
	return rc ? fail_at_path(err, rc, "set the mode of", item->path) : 0;
}

static int write_files(struct stage *stage, struct store *store, struct unturn_error *err)
{
	size_t count = stage->journal->items.count;
	int rc = reader_team_open(&stage->team, store, count, err);
	/* In one transaction, or SQLite would lock and unlock the catalog for every object. */
	if (!rc && !(rc = db_begin(store_db(store), DB_READ, err))) {
		rc = dir_cursor_for_each(stage->journal->root, stage->team.count, count,
		                         reader_team_batch(&stage->team, count), stage_contents,
		                         stage, err);
		rc = db_end(store_db(store), rc, err);
	}
	reader_team_close(&stage->team);
	return rc;
}

int stage_journal(struct journal *journal, struct store *store, bool checks_old,
                  const struct observer *observer, struct unturn_error *err)
{
	struct stage stage = {.journal = journal,
	                      .observer = observer,
	                      .group = os_group(),
	                      .checks_old = checks_old};
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	struct journal_item *items = journal->items.items;
	int rc = 0;
	for (size_t i = 0; !rc && i < journal->items.count; i++)
		if (items[i].role == ITEM_PARENT || is_staged_dir(&items[i]))
			rc = make_dir(&cursor, &items[i], err);
	if (!rc)
		rc = write_files(&stage, store, err);
	/* The caller may have cancelled while its own thread only waited for the others. */
	if (!rc)
		rc = report(&stage, 0, err);
	/* Children first, since a directory's mode may bar the way to them. */
	for (size_t i = journal->items.count; !rc && i--;)
		if (is_staged_dir(&items[i]))
			rc = finish_dir(&cursor, &items[i], err);
	dir_cursor_release(&cursor);
	return rc;
}

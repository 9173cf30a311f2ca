#include "apply/tidy.h"

#include "apply/flush.h"
#include "apply/match.h"
#include "apply/modes.h"
#include "apply/swap.h"
#include "base/path.h"
#include "os/process.h"
#include "store/reader.h"
#include "tree/tree.h"

/* Deleting waits for the disk where freed blocks are discarded, so even a few files are shared out.
 */
enum {
	FEWEST_WORKERS = 4,
	SMALLEST_BATCH = 3,
	LARGEST_BATCH = 128,
};

/* Something found at or below a temporary. Directories come before what they hold. */
struct leftover {
	const char *path;
	const struct journal_item *top;
	const struct entry *expected; /* NULL when the journal knows nothing of it */
	bool is_dir;
	bool stays;
	mode_t mode; /* of a directory, as it was found */
};

struct tidy {
	const struct journal *journal;
	enum side side;                /* the one that the temporaries hold */
	const struct rescued *rescued; /* or NULL */
	struct reader *reader;         /* set with `rescued` */
	VEC(struct leftover) found;
	struct arena arena;
	struct dir_cursor cursor;
	size_t listing; /* the directory being listed */
	struct buf scratch;
};

/* Where something at or below a temporary lay before it was swapped. Check `out` for failure. */
static const char *former_path(struct buf *out, const struct journal_item *top, const char *path)
{
	buf_resize(out, 0);
	buf_add_text(out, top->path);
	buf_add_text(out, path + strlen(top->temporary));
	return buf_text(out);
}

static const struct entry *expected_at(struct tidy *tidy, const struct journal_item *top,
                                       const char *path)
{
	const struct journal_item *item =
		journal_find(tidy->journal, former_path(&tidy->scratch, top, path));
	return item && item->sides[tidy->side]->type ? item->sides[tidy->side] : NULL;
}

/* Whether reading failed for good, because of the mode that somebody gave it. */
static bool is_closed(int rc, const struct stat *info)
{
	return rc == -EACCES && !(info->st_mode & (info->st_uid == os_user() ? S_IRUSR : S_IROTH));
}

static int add_child(void *context, const char *name, unsigned char type)
{
	struct tidy *tidy = context;
	const struct leftover *dir = &tidy->found.items[tidy->listing];
	struct leftover child = {.path = path_join(&tidy->arena, dir->path, name),
	                         .top = dir->top,
	                         .is_dir = type == DT_DIR || type == DT_UNKNOWN};
	if (!child.path)
		return -ENOMEM;
	child.expected = expected_at(tidy, child.top, child.path);
	if (tidy->scratch.failed)
		return -ENOMEM;
	if (!child.expected && tree_name_is_repository(name))
		return 0;
	return !(child.expected || tidy->rescued) || vec_push(&tidy->found, child) ? 0 : -ENOMEM;
}

/* Lists a leftover that may be a directory, and makes it one that we can empty. */
static int open_up(struct tidy *tidy, size_t index)
{
	struct leftover *dir = &tidy->found.items[index];
	struct stat info = {0};
	int rc = dir_cursor_stat(&tidy->cursor, dir->path, &info);
	dir->is_dir = !rc && S_ISDIR(info.st_mode);
	dir->mode = info.st_mode & ALLPERMS;
	if (!dir->is_dir)
		return path_is_gone(rc) ? 0 : rc;
	int fd = dir_cursor_open(&tidy->cursor, dir->path);
	rc = fd < 0 ? fd : 0;
	if (!rc && (dir->mode & S_IRWXU) != S_IRWXU && info.st_uid == os_user())
		rc = os_fchmod(fd, dir->mode | S_IRWXU);
	tidy->listing = index;
	if (!rc)
		rc = os_list(fd, add_child, tidy);
	os_close(&fd);
	return is_closed(rc, &info) ? 0 : rc;
}

static int gather(struct tidy *tidy, struct unturn_error *err)
{
	for (size_t i = 0; i < tidy->journal->items.count; i++) {
		const struct journal_item *item = &tidy->journal->items.items[i];
		if (item->role != ITEM_SWAP)
			continue;
		const struct entry *entry = item->sides[tidy->side];
		struct leftover top = {item->temporary, item, entry->type ? entry : NULL,
		                       .is_dir = true};
		size_t next = tidy->found.count;
		if (!vec_push(&tidy->found, top))
			return fail_memory(err);
		for (; next < tidy->found.count; next++) {
			int rc = tidy->found.items[next].is_dir ? open_up(tidy, next) : 0;
			if (rc)
				return fail_os(err, rc, "list", tidy->found.items[next].path);
		}
	}
	return 0;
}

static int ignore_piece(void *context, struct span piece, struct unturn_error *err)
{
	(void)context, (void)piece, (void)err;
	return 0;
}

/* An edited file may go only if a checkpoint holds it; a stored object alone cannot be found. */
static int check_edited(const struct tidy *tidy, struct leftover *file, const struct oid *id,
                        struct unturn_error *err)
{
	const struct journal *journal = tidy->journal;
	struct buf scratch = {0};
	const char *path = journal_relative(journal, former_path(&scratch, file->top, file->path));
	bool held = false;
	int rc = scratch.failed ? fail_memory(err)
	                        : tidy->rescued->holds(tidy->rescued->context, journal->workspace,
	                                               path, id, &held, err);
	buf_release(&scratch);
	if (!rc && held)
		rc = reader_stream(tidy->reader, id, ignore_piece, NULL, err);
	file->stays = rc || !held;
	if (rc == UNTURN_DAMAGED)
		error_clear(err);
	return rc == UNTURN_DAMAGED ? 0 : rc;
}

/* Clears `stays` if deleting the file loses nothing. */
static int check_file(const struct tidy *tidy, struct dir_cursor *cursor, struct leftover *file,
                      const struct stat *info, struct unturn_error *err)
{
	file->stays = tidy->journal->state != JOURNAL_STAGING || !file->expected;
	if (!file->stays || !(S_ISREG(info->st_mode) || S_ISLNK(info->st_mode)))
		return 0;
	struct oid id;
	int rc = match_hash(cursor, file->path, info, &id);
	if (is_closed(rc, info))
		return 0;
	if (rc)
		return fail_os(err, rc, "read", file->path);
	file->stays = !file->expected || !oid_equal(&id, &file->expected->id);
	return file->stays && tidy->rescued ? check_edited(tidy, file, &id, err) : 0;
}

/* What can never be removed stays too, as a journal that waited for it would block the workspace.
 */
static int remove_leftover(struct dir_cursor *cursor, struct leftover *leftover,
                           struct unturn_error *err)
{
	const char *name;
	int dir = dir_cursor_find(cursor, leftover->path, &name);
	int rc = dir < 0 ? dir : leftover->is_dir ? os_rmdir(dir, name) : os_unlink(dir, name);
	leftover->stays = rc == -ENOTEMPTY || rc == -EEXIST || rc == -EBUSY || rc == -EPERM ||
	                  (rc == -EACCES && dir >= 0 && os_may_change(dir, ".") == -EACCES);
	return rc && !leftover->stays && !path_is_gone(rc)
	               ? fail_os(err, rc, "remove", leftover->path)
	               : 0;
}

static int tidy_file(void *context, struct dir_cursor *cursor, unsigned worker, size_t index,
                     struct unturn_error *err)
{
	(void)worker;
	struct tidy *tidy = context;
	struct leftover *file = &tidy->found.items[index];
	if (file->is_dir)
		return 0;
	struct stat info = {0};
	int rc = dir_cursor_stat(cursor, file->path, &info);
	if (rc)
		return path_is_gone(rc) ? 0 : fail_os(err, rc, "look at", file->path);
	rc = check_file(tidy, cursor, file, &info, err);
	return rc || file->stays ? rc : remove_leftover(cursor, file, err);
}

static int tidy_dir(struct tidy *tidy, struct leftover *dir, struct unturn_error *err)
{
	int rc = remove_leftover(&tidy->cursor, dir, err);
	if (rc || !dir->stays || (dir->mode & S_IRWXU) == S_IRWXU)
		return rc;
	/* A failure does no harm: the directory is usable with either mode. */
	int fd = dir_cursor_open(&tidy->cursor, dir->path);
	if (fd >= 0)
		os_fchmod(fd, dir->mode);
	os_close(&fd);
	return 0;
}

static int tidy_files(struct tidy *tidy, struct unturn_error *err)
{
	size_t count = tidy->found.count;
	unsigned workers = os_workers() > FEWEST_WORKERS ? os_workers() : FEWEST_WORKERS;
	return dir_cursor_for_each(tidy->journal->root, tidy->rescued ? 1 : workers, count,
	                           count > LARGEST_BATCH ? LARGEST_BATCH : SMALLEST_BATCH,
	                           tidy_file, tidy, err);
}

int tidy_temporaries(const struct journal *journal, struct store *store,
                     const struct rescued *rescued, const struct observer *observer,
                     struct unturn_error *err)
{
	struct tidy tidy = {.journal = journal,
	                    .side = journal->state == JOURNAL_COMMITTED ? SIDE_OLD : SIDE_NEW,
	                    .rescued = rescued,
	                    .reader = rescued ? store_reader(store) : NULL,
	                    .cursor = dir_cursor_start(journal->root)};
	int rc = gather(&tidy, err);
	if (!rc)
		rc = tidy_files(&tidy, err);
	for (size_t i = tidy.found.count; !rc && i--;) {
		struct leftover *leftover = &tidy.found.items[i];
		const struct journal_item *top = leftover->top;
		if (leftover->is_dir)
			rc = tidy_dir(&tidy, leftover, err);
		if (!rc && leftover->stays && leftover->path == top->temporary)
			rc = swap_keep(&tidy.cursor, top, path_name(top->temporary),
			               top->sides[!tidy.side]->type == ENTRY_ABSENT, observer, err);
	}
	dir_cursor_release(&tidy.cursor);
	vec_release(&tidy.found);
	arena_release(&tidy.arena);
	buf_release(&tidy.scratch);
	return rc;
}

/* One that is not empty stays: somebody else is using it now. */
static int remove_parents(const struct journal *journal, struct unturn_error *err)
{
	struct dir_cursor cursor = dir_cursor_start(journal->root);
	int rc = 0;
	for (size_t i = journal->items.count; !rc && i--;) {
		const struct journal_item *item = &journal->items.items[i];
		struct leftover parent = {.path = item->path, .is_dir = true};
		if (item->role == ITEM_PARENT)
			rc = remove_leftover(&cursor, &parent, err);
	}
	dir_cursor_release(&cursor);
	return rc;
}

int tidy_journal(const struct journal *journal, struct store *store, const struct rescued *rescued,
                 const struct observer *observer, struct unturn_error *err)
{
	bool committed = journal->state == JOURNAL_COMMITTED;
	int rc = tidy_temporaries(journal, store, rescued, observer, err);
	if (!rc && !committed)
		rc = remove_parents(journal, err);
	if (!rc)
		rc = modes_settle(journal, committed ? SIDE_NEW : SIDE_OLD, err);
	/* Or a power cut could bring back temporaries that no journal knows of. */
	if (!rc)
		rc = flush_directories(journal, err);
	return rc ? rc : journal_delete(journal, store_db(store), err);
}

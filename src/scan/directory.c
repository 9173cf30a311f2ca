#include <string.h>

#include "base/order.h"
#include "base/path.h"
#include "os/filesystem.h"
#include "os/process.h"
#include "scan/stamp.h"
#include "scan/walk.h"

enum {
	EFFORT_OF_DIRECTORY = 6
};

/* A directory that is only passed through need not be readable. */
static int open_descriptor(const struct directory *directory, bool for_listing)
{
	int flags = (for_listing ? O_RDONLY : O_PATH) | O_DIRECTORY | O_NOFOLLOW;
	const struct directory *parent = directory->parent;
	if (!parent || parent->fd >= 0)
		return os_open(parent ? parent->fd : AT_FDCWD, directory->result.name, flags, 0);
	int above = open_descriptor(parent, false);
	if (above < 0)
		return above;
	int fd = os_open(above, directory->result.name, flags, 0);
	os_close(&above);
	return fd;
}

struct listing {
	struct arena *arena;
	text_list names;
};

static int add_name(void *context, const char *name, unsigned char type)
{
	struct listing *listing = context;
	(void)type;
	if (listing->names.count > MAX_ENTRIES)
		return 1;
	const char *copy = arena_text(listing->arena, name);
	return copy && vec_push(&listing->names, copy) ? 0 : -ENOMEM;
}

/* Replaces the record's items with one for each name, keeping what is known of those that stay. */
static int adopt_names(struct directory *directory, const text_list *names)
{
	const struct item *old = directory->record.items;
	size_t old_count = directory->record.count, at = 0, count = 0, kept = 0;
	struct item *items = arena_array(&directory->arena, names->count, sizeof *items);
	if (!items)
		return -ENOMEM;
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];
		/* A name that is removed and made again during the listing can come twice. */
		if (count && strcmp(name, items[count - 1].name) == 0)
			continue;
		int order = -1;
		while (at < old_count && (order = strcmp(old[at].name, name)) < 0)
			at++;
		items[count++] = order ? (struct item){.name = name} : old[at];
		kept += !order;
	}
	if (kept != old_count || kept != count)
		directory->tree_changed = true;
	directory->record.items = items;
	directory->record.count = count;
	return 0;
}

static int list(struct directory *directory, int fd)
{
	struct listing listing = {.arena = &directory->arena};
	const struct mark *forced = directory->from.forced;
	int rc = directory->from.sparse ? 0 : os_list(fd, add_name, &listing);
	for (size_t i = 0; directory->from.sparse && !rc && i < forced->child_count; i++)
		rc = add_name(&listing, forced->children[i].name, DT_UNKNOWN);
	if (rc >= 0) {
		vec_sort(&listing.names, order_texts);
		rc = adopt_names(directory, &listing.names);
	}
	vec_release(&listing.names);
	return rc;
}

static int load_record(struct walk *walk, struct directory *directory)
{
	int rc = cache_load(walk->cache, &directory->slot->below.record, &directory->arena,
	                    &directory->record);
	if (rc || directory->slot->entry.sparse != directory->from.sparse)
		directory->tree_changed = true;
	if (rc)
		directory->from.unwatched = true;
	return rc == -ENOMEM ? rc : 0;
}

/* Returns a negative errno. */
static int open_and_look(struct directory *directory, bool for_listing, int *fd, struct stat *info)
{
	const struct directory *parent = directory->parent;
	*fd = open_descriptor(directory, for_listing);
	int rc = *fd < 0 ? *fd : os_fstat(*fd, info);
	if (rc)
		return rc;
	directory->device = info->st_dev;
	directory->local =
		parent && parent->device == info->st_dev ? parent->local : os_is_local(*fd);
	/* Some network and FUSE filesystems leave a directory's times alone when its names change.
	 */
	uint64_t stamp = directory->local && !directory->from.sparse ? stamp_of(info) : 0;
	directory->same_names = stamp && stamp == directory->record.stamp;
	if (directory->same_names || stamp_is_settled(info, os_now(), true))
		directory->stamp = stamp;
	return 0;
}

/* Opening for listing costs twice as much, so one that was listed before is first tried without. */
static int open_as_needed(struct directory *directory, int *fd, struct stat *info)
{
	if (directory->record.stamp || directory->from.sparse) {
		int rc = open_and_look(directory, false, fd, info);
		if (rc || directory->same_names || directory->from.sparse)
			return rc;
		os_close(fd);
		directory->stamp = 0;
	}
	return open_and_look(directory, true, fd, info);
}

static struct rule_files find_rule_files(const struct record *record)
{
	struct rule_files files = {0};
	for (size_t i = 0; i < record->count; i++) {
		const char *name = record->items[i].name;
		if ((unsigned char)name[0] > '.')
			break;
		files.git |= strcmp(name, ".git") == 0;
		files.gitignore |= strcmp(name, ".gitignore") == 0;
		files.unturnignore |= strcmp(name, ".unturnignore") == 0;
	}
	return files;
}

static int read_rules(struct worker *worker, struct directory *directory, int fd)
{
	const struct record *record = &directory->record;
	int rc = rules_enter(&directory->rules, &directory->arena, fd, directory->path,
	                     find_rule_files(record), &worker->err);
	directory->same_rules = record->rules == directory->rules.digest;
	directory->same_index = record->index == directory->rules.index_stamp;
	directory->same_forcing = record->forcing == summary_forcing(&directory->from);
	return rc;
}

static void note_unwatched(struct walk *walk, const struct directory *directory)
{
	const char *path = path_below(walk->root, directory->path);
	pthread_mutex_lock(&walk->queue.lock);
	buf_add(&walk->unwatched, path, strlen(path) + 1);
	pthread_mutex_unlock(&walk->queue.lock);
}

static int count_entries(struct worker *worker, const struct directory *directory)
{
	uint64_t count = directory->record.count;
	if (atomic_fetch_add(&worker->walk->queue.entries, count) + count <= MAX_ENTRIES)
		return 0;
	return fail(&worker->err, UNTURN_LIMIT,
	            "%s has more than %d files and folders; list some in .unturnignore",
	            worker->walk->root, MAX_ENTRIES);
}

static int give_up(struct worker *worker, struct directory *directory, int negative_errno)
{
	bool gone = negative_errno == -ENOENT || negative_errno == -ENOTDIR;
	if (directory->parent)
		return outcome_failure(worker, &directory->result, negative_errno, true);
	return gone ? 0 : fail_os(&worker->err, negative_errno, "read", directory->path);
}

static struct entry entry_of(const struct stat *info, bool sparse)
{
	if (sparse)
		return (struct entry){.type = ENTRY_DIR, .sparse = true};
	return (struct entry){.type = ENTRY_DIR,
	                      .mode = info->st_mode & ALLPERMS,
	                      .uid = info->st_uid,
	                      .gid = info->st_gid};
}

int directory_open(struct worker *worker, struct directory *directory, int *fd)
{
	struct walk *walk = worker->walk;
	const struct directory *parent = directory->parent;
	directory->path =
		path_join(&directory->arena, parent ? parent->path : "", directory->result.name);
	if (!directory->path)
		return fail_memory(&worker->err);
	worker->effort += EFFORT_OF_DIRECTORY;
	struct stat info = {0};
	int rc = load_record(walk, directory);
	if (!rc)
		rc = open_as_needed(directory, fd, &info);
	if (!rc && parent && outcome_is_off_limits(walk, &info, directory->from.outside)) {
		outcome_gap(&directory->result, GAP_REPOSITORY, true, 0);
		return 0;
	}
	if (!rc && !directory->same_names)
		rc = list(directory, *fd);
	if (rc)
		return give_up(worker, directory, rc);
	directory->result.entry = entry_of(&info, directory->from.sparse);
	directory->entered = true;
	if (walk->watched && directory->from.unwatched && !directory->from.outside)
		note_unwatched(walk, directory);
	rc = count_entries(worker, directory);
	return rc ? rc : read_rules(worker, directory, *fd);
}

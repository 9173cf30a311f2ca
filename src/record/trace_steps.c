/*
 * The records are read in the order of their times and gathered into batches. In a batch each path
 * goes from one `before` to one `after`, with nobody else's change in between; where there was
 * one, the next batch begins. A batch becomes up to two steps:
 *
 *   1. Its paths become their `before`. Where the history had them otherwise, someone else did
 *      that. Paths that it did not hold come into view.
 *   2. They become their `after`, by the traced turn.
 *
 * A path that is still open has no `after` yet, and is left to the scan that follows. A move is a
 * step by itself. The steps of all batches are recorded in one transaction, with the logs' places.
 */
#include "record/trace_steps.h"

#include <stdio.h>

#include "base/path.h"
#include "os/file.h"
#include "os/parallel.h"
#include "os/process.h"
#include "record/derived_step.h"
#include "record/repositories.h"
#include "scan/sighting.h"
#include "scan/sqlite_files.h"

enum {
	VERSIONS_AT_ONCE = 128,
	VERSIONS_PER_WORKER = 256,
};

struct version {
	struct entry entry;
	int log;           /* -1 if there are no contents to store */
	uint64_t contents; /* their offset in it */
};

/* A path in the batch. One with no `run` only lies above others. */
struct item {
	const char *path;
	struct traced_run *run;
	struct version before, after;
	bool has_before, has_after, mixed;
	bool holds_items;
};

struct unstored {
	const char *path;
	struct version *version;
};

struct pending_step {
	const struct traced_run *run;
	const char *label;
	struct snapshot snapshot;
	change_list changes;
	struct move move; /* without a source, none */
};

struct recording {
	struct traced_runs *runs;
	const struct history *history;
	struct arena *arena;
	const struct workspace *workspace;
	const struct checkpoint *newest; /* before the steps */
	struct snapshot snapshot;        /* after the steps so far */
	struct map by_path;
	VEC(struct item *) batch;
	VEC(struct unstored) unstored;
	struct writer *writer;
	VEC(struct pending_step) steps;
	struct unturn_error *err;
};

static struct derived_step next_step(const struct recording *recording)
{
	return (struct derived_step){recording->history, recording->arena, recording->workspace,
	                             .snapshot = recording->snapshot};
}

static struct item *item_at(const struct recording *recording, const char *path, size_t size)
{
	return map_get(&recording->by_path, (struct span){(const uint8_t *)path, size});
}

/* Steps `*size` to the length of the next folder above that many bytes of a path. */
static bool step_up(const char *path, size_t *size)
{
	if (!*size || (*size == 1 && path[0] == '/'))
		return false;
	while (--*size && path[*size] != '/')
		;
	*size += !*size && path[0] == '/';
	return true;
}

static bool is_open(const struct item *item)
{
	const struct logged_path *logged = map_get(&item->run->by_path, span_of(item->path));
	return logged && logged->is_open;
}

static bool has_changed(const struct item *item)
{
	if (!item->has_after || !item->has_before)
		return item->has_after;
	return !entry_same(&item->before.entry, &item->after.entry) ||
	       change_is_real(&item->before.entry, &item->after.entry);
}

static bool ends_as_no_folder(const struct item *item)
{
	return item && item->has_after && item->after.entry.type != ENTRY_DIR;
}

/* ---- Storing ---- */

static int store_version(void *context, unsigned worker, size_t index, struct unturn_error *err)
{
	struct recording *recording = context;
	struct version *version = recording->unstored.items[index].version;
	struct file_put file = {
		.fd = version->log, .start = version->contents, .limit = version->entry.size};
	int rc = writer_put_file(recording->writer, worker, &file, err);
	if (!rc && file.read_error)
		return fail_os(err, file.read_error, "read", "a trace log");
	/* A power cut may have left a record without all its bytes. */
	if (!rc && !oid_equal(&file.id, &version->entry.id))
		version->entry = (struct entry){.type = ENTRY_GAP, .reason = GAP_UNREADABLE};
	return rc;
}

static int will_store(struct recording *recording, const char *path, struct version *version)
{
	bool is_needed = version->log >= 0 && entry_has_contents(&version->entry);
	return !is_needed || vec_push(&recording->unstored, (struct unstored){path, version})
	               ? 0
	               : fail_memory(recording->err);
}

static int compare_unstored(const void *a, const void *b)
{
	return path_compare(((const struct unstored *)a)->path, ((const struct unstored *)b)->path);
}

/* Files are read back in the order of their paths. Stored so, each block is unpacked once. */
static int store_versions(struct recording *recording)
{
	vec_sort(&recording->unstored, compare_unstored);
	size_t count = recording->unstored.count;
	unsigned workers = count < VERSIONS_PER_WORKER ? 1 : os_workers();
	int rc =
		writer_open(&recording->writer, recording->history->store, workers, recording->err);
	if (!rc)
		writer_hold_view(recording->writer);
	if (!rc)
		rc = parallel_for(workers, count, VERSIONS_AT_ONCE, store_version, recording,
		                  recording->err);
	recording->unstored.count = 0;
	return rc;
}

/* The going of a repository that is saved is no loss, and the next scan records it. */
static int drop_saved_repositories(const struct recording *recording, change_list *changes)
{
	size_t kept = 0;
	int rc = 0;
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		bool is_saved = false;
		if (!rc && change->before.type == ENTRY_GAP &&
		    change->before.reason == GAP_REPOSITORY)
			rc = repositories_hold(recording->history, recording->newest, change->path,
			                       &is_saved, recording->err);
		if (!is_saved)
			changes->items[kept++] = *change;
	}
	changes->count = kept;
	return rc;
}

/* Commits the writer that store_versions opened, and takes the step's changes over. */
static int finish_step(struct recording *recording, struct derived_step *step, int rc,
                       struct pending_step pending)
{
	if (!rc)
		rc = drop_saved_repositories(recording, &step->changes);
	if (!rc && step->edits.count)
		rc = derived_step_write(step, recording->writer, recording->err);
	if (!rc)
		rc = writer_commit(recording->writer, recording->err);
	writer_close(recording->writer);
	recording->writer = NULL;
	pending.snapshot = recording->snapshot = step->snapshot;
	pending.changes = step->changes;
	if (!rc && step->edits.count && !vec_push(&recording->steps, pending))
		rc = fail_memory(recording->err);
	else if (!rc && step->edits.count)
		step->changes = (change_list){0};
	derived_step_release(step);
	return rc;
}

static void note_if_quiet(const struct recording *recording, struct change *change)
{
	if (!change_is_reserved(&change->before, &change->after))
		return;
	const char *absolute =
		path_join(recording->arena, recording->workspace->path, change->path);
	change->quiet = change->before.type == ENTRY_ABSENT ||
	                (absolute && file_only_grew(absolute, &change->before, &change->after));
}

/* ---- The first step of a batch ---- */

struct emptying {
	struct recording *recording;
	struct derived_step *step;
	const struct item *folder;
};

/* A folder is empty when it is removed, so what the log does not have was deleted by others. */
static int note_deleted(void *context, const char *path, const struct entry *entry,
                        struct unturn_error *err)
{
	const struct emptying *emptying = context;
	const struct item *item = item_at(emptying->recording, path, strlen(path));
	if (item == emptying->folder)
		return 0;
	if ((item && item->run) || entry->type == ENTRY_GAP || entry->sparse)
		return SNAPSHOT_SKIP;
	const char *copy = arena_text(emptying->recording->arena, path);
	return copy ? derived_step_set(emptying->step, copy, entry, &(struct entry){0}, err)
	            : fail_memory(err);
}

/* Whether the command may itself have made a folder that the path needs. */
static bool lies_in_new_folder(const struct recording *recording, const struct item *item)
{
	const char *path = item->path;
	for (size_t size = strlen(path); step_up(path, &size);) {
		const struct item *above = item_at(recording, path, size);
		const struct logged_path *logged =
			map_get(&item->run->by_path, (struct span){(const uint8_t *)path, size});
		if (above->has_before ? above->before.entry.type != ENTRY_DIR
		                      : above->has_after || (logged && logged->is_open))
			return true;
	}
	return false;
}

static int set_before(struct recording *recording, struct derived_step *step,
                      const struct item *item)
{
	const struct entry *before = &item->before.entry;
	struct entry was;
	int rc = snapshot_lookup(recording->history->trees, &step->snapshot, item->path, &was,
	                         recording->err);
	bool knows_both = was.type != ENTRY_GAP && before->type != ENTRY_GAP;
	if (!rc && !entry_same(&was, before))
		rc = derived_step_set(step, item->path, knows_both ? &was : NULL, before,
		                      recording->err);
	if (rc || was.type != ENTRY_DIR || (before->type == ENTRY_DIR && !ends_as_no_folder(item)))
		return rc;
	return snapshot_walk(recording->history->trees, item->path, &was, note_deleted,
	                     &(struct emptying){recording, step, item}, recording->err);
}

/* Whether the command changes the path or, were it a database's, another file of that. */
static bool is_at_stake(const struct recording *recording, const struct item *item)
{
	size_t size;
	char path[PATH_MAX + NAME_MAX];
	if (has_changed(item) || is_open(item))
		return true;
	sqlite_part_of(item->path, &size);
	for (enum sqlite_part part = 0; part < SQLITE_SHM; part++) {
		snprintf(path, sizeof path, "%.*s%s", (int)size, item->path, sqlite_suffix(part));
		const struct item *other = item_at(recording, path, strlen(path));
		if (other && other->run && (has_changed(other) || is_open(other)))
			return true;
	}
	return false;
}

/* Leaves out the paths that were opened in vain and that the history does not hold anyway. */
static int choose_befores(struct recording *recording)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < recording->batch.count; i++) {
		struct item *item = recording->batch.items[i];
		struct entry was;
		rc = snapshot_lookup(recording->history->trees, &recording->snapshot, item->path,
		                     &was, recording->err);
		bool is_unseen = was.type == ENTRY_GAP || was.sparse;
		if (!rc && is_unseen && !is_at_stake(recording, item))
			item->has_before = item->has_after = false;
		if (!rc && item->has_before && !entry_same(&was, &item->before.entry))
			rc = will_store(recording, item->path, &item->before);
	}
	return rc;
}

static int add_first_step(struct recording *recording)
{
	struct derived_step step = next_step(recording);
	int rc = choose_befores(recording);
	if (!rc)
		rc = store_versions(recording);
	for (size_t i = 0; !rc && i < recording->batch.count; i++)
		if (recording->batch.items[i]->has_before)
			rc = set_before(recording, &step, recording->batch.items[i]);
	for (size_t i = 0; !rc && i < recording->batch.count; i++) {
		const struct item *item = recording->batch.items[i];
		bool is_wanted = item->before.entry.type != ENTRY_ABSENT ||
		                 (has_changed(item) && !lies_in_new_folder(recording, item));
		if (item->has_before && is_wanted)
			rc = derived_step_add_parents(&step, item->path, recording->err);
	}
	for (size_t i = 0; !rc && i < step.changes.count; i++) {
		note_if_quiet(recording, &step.changes.items[i]);
		rc = traced_runs_attribute_unlogged(recording->runs, &step.changes.items[i],
		                                    recording->err);
	}
	return finish_step(recording, &step, rc,
	                   (struct pending_step){recording->batch.items[0]->run,
	                                         .label = "before traced writes"});
}

/* ---- The second step ---- */

/* What the tracer leaves out went with the folder. */
static int note_lost(void *context, const char *path, const struct entry *entry,
                     struct unturn_error *err)
{
	const struct emptying *emptying = context;
	const struct item *item = item_at(emptying->recording, path, strlen(path));
	if (item == emptying->folder)
		return 0;
	if (entry->type != ENTRY_GAP || (item && item->run))
		return SNAPSHOT_SKIP;
	const char *copy = arena_text(emptying->recording->arena, path);
	return copy ? derived_step_set(emptying->step, copy, entry, &(struct entry){0}, err)
	            : fail_memory(err);
}

static int set_after(struct recording *recording, struct derived_step *step,
                     const struct item *item)
{
	struct entry was;
	size_t first = step->changes.count;
	int rc = snapshot_lookup(recording->history->trees, &step->snapshot, item->path, &was,
	                         recording->err);
	const struct entry *before = item->has_before ? &item->before.entry : &was;
	/* Its first record went into an earlier step, which kept only that it is a folder. */
	struct entry folder;
	if (before->sparse && ends_as_no_folder(item)) {
		folder = derived_step_guess_folder(step, item->path);
		before = &folder;
	}
	if (!rc && (item->has_before || !entry_equal(&was, &item->after.entry)))
		rc = derived_step_set(step, item->path, before, &item->after.entry, recording->err);
	if (!rc && was.type == ENTRY_DIR && ends_as_no_folder(item))
		rc = snapshot_walk(recording->history->trees, item->path, &was, note_lost,
		                   &(struct emptying){recording, step, item}, recording->err);
	for (size_t i = first; !rc && i < step->changes.count; i++) {
		note_if_quiet(recording, &step->changes.items[i]);
		rc = traced_run_attribute(item->run, item->mixed, &step->changes.items[i],
		                          recording->err);
	}
	return rc;
}

static int add_second_step(struct recording *recording)
{
	struct derived_step step = next_step(recording);
	const struct traced_run *run = recording->batch.items[0]->run;
	int rc = 0;
	for (size_t i = 0; !rc && i < recording->batch.count; i++) {
		struct item *item = recording->batch.items[i];
		if (has_changed(item))
			rc = will_store(recording, item->path, &item->after);
	}
	if (!rc)
		rc = store_versions(recording);
	for (size_t i = 0; !rc && i < recording->batch.count; i++)
		if (has_changed(recording->batch.items[i]))
			rc = set_after(recording, &step, recording->batch.items[i]);
	size_t attributed = step.changes.count;
	for (size_t i = 0; !rc && i < recording->batch.count; i++) {
		const struct item *item = recording->batch.items[i];
		if (has_changed(item) && item->after.entry.type != ENTRY_ABSENT)
			rc = derived_step_add_parents(&step, item->path, recording->err);
	}
	for (size_t i = attributed; !rc && i < step.changes.count; i++)
		rc = traced_run_attribute(run, false, &step.changes.items[i], recording->err);
	return finish_step(recording, &step, rc,
	                   (struct pending_step){run, .label = "traced writes"});
}

/* ---- Batches ---- */

/* Records of one rename or one `rm -r` can come in any order, so a path may lag behind its folder.
 */
static void follow_folders(struct recording *recording)
{
	for (size_t i = 0; i < recording->batch.count; i++) {
		struct item *item = recording->batch.items[i];
		if (item->has_after && item->after.entry.type == ENTRY_ABSENT)
			continue;
		for (size_t size = strlen(item->path); step_up(item->path, &size);) {
			if (ends_as_no_folder(item_at(recording, item->path, size))) {
				item->after = (struct version){.log = -1};
				item->has_after = true;
			}
		}
	}
}

static int end_batch(struct recording *recording)
{
	if (!recording->batch.count)
		return 0;
	follow_folders(recording);
	int rc = add_first_step(recording);
	if (!rc)
		rc = add_second_step(recording);
	recording->batch.count = 0;
	map_release(&recording->by_path);
	return rc;
}

static struct item *add_item(struct recording *recording, const char *path, size_t size)
{
	struct item *item = item_at(recording, path, size);
	if (item)
		return item;
	item = arena_alloc(recording->arena, sizeof *item);
	struct span key = {(const uint8_t *)path, size};
	if (!item || !map_put(&recording->by_path, key, item))
		return NULL;
	if (!step_up(path, &size))
		return item;
	struct item *parent = add_item(recording, path, size);
	if (parent)
		parent->holds_items = true;
	return parent ? item : NULL;
}

/* Whether the record goes on from what the batch has, with nobody else's change in between. */
static bool fits_batch(const struct recording *recording, const struct traced_run *run,
                       const struct trace_record *record, bool mixed)
{
	const struct item *item = item_at(recording, record->path, strlen(record->path));
	if (item && item->run && (item->run != run || (item->has_after && item->mixed != mixed)))
		return false;
	if (record->kind == TRACE_AFTER)
		return true;
	if (item && item->run) {
		const struct entry *last =
			item->has_after ? &item->after.entry : &item->before.entry;
		return entry_same(last, &record->entry) && !change_is_real(last, &record->entry);
	}
	if (item && item->holds_items && record->entry.type != ENTRY_DIR)
		return false;
	for (size_t size = strlen(record->path); step_up(record->path, &size);) {
		const struct item *above = item_at(recording, record->path, size);
		bool is_new = above && above->has_before && above->before.entry.type != ENTRY_DIR;
		if ((is_new && record->entry.type != ENTRY_ABSENT) || ends_as_no_folder(above))
			return false;
	}
	return true;
}

/* Whether the last scan ran beside the call, and has recorded some of its effect already. */
static int was_scanned(struct recording *recording, const struct traced_run *run,
                       const struct trace_record *record, bool *out)
{
	change_list latest = {0};
	int rc = record->offset >= run->row.seen
	                 ? 0
	                 : changes_load_latest(recording->history, recording->arena,
	                                       recording->workspace->id, record->path, 1, &latest,
	                                       recording->err);
	*out = latest.count && latest.items[0].capture >= run->row.seen_by;
	vec_release(&latest);
	return rc;
}

/*
 * Whether the tracer took this version while an undo was at work, after its scan and before it
 * replaced the file. The history has the version then, and has gone on from it.
 */
static int was_taken_back(struct recording *recording, const struct traced_run *run,
                          const struct trace_record *record, bool *out)
{
	const struct logged_path *logged = map_get(&run->by_path, span_of(record->path));
	change_list latest = {0};
	int rc = !logged || !logged->is_carried_over ||
	                         recording->newest->kind != UNTURN_KIND_AFTER_RESTORE
	                 ? 0
	                 : changes_load_latest(recording->history, recording->arena,
	                                       recording->workspace->id, record->path, 1, &latest,
	                                       recording->err);
	*out = latest.count && latest.items[0].capture == recording->newest->id &&
	       entry_same(&latest.items[0].before, &record->entry);
	vec_release(&latest);
	return rc;
}

static int add_version(struct recording *recording, struct traced_run *run,
                       const struct trace_record *record)
{
	const struct logged_path *logged = map_get(&run->by_path, span_of(record->path));
	bool is_before = record->kind == TRACE_BEFORE,
	     mixed = !is_before && logged && logged->mixed;
	bool scanned = false;
	int rc = (is_before ? was_scanned : was_taken_back)(recording, run, record, &scanned);
	if (!rc && !scanned && !fits_batch(recording, run, record, mixed))
		rc = end_batch(recording);
	if (rc || scanned)
		return rc;
	struct item *item = add_item(recording, record->path, strlen(record->path));
	if (!item || (!item->run && !vec_push(&recording->batch, item)))
		return fail_memory(recording->err);
	struct version version = {record->entry, run->log.fd, record->contents};
	if (!is_before) {
		item->after = version;
		item->has_after = true;
		item->mixed = mixed;
	} else if (!item->run) {
		item->before = version;
		item->has_before = true;
	}
	item->path = record->path;
	item->run = run;
	return 0;
}

/* The tracer has yet to look at these. A scan could not tell a sparse folder's end, so we look. */
static void look_at_open_paths(struct recording *recording)
{
	for (size_t i = 0; i < recording->batch.count; i++) {
		struct item *item = recording->batch.items[i];
		const char *absolute = is_open(item)
		                               ? path_join(recording->arena,
		                                           recording->workspace->path, item->path)
		                               : NULL;
		struct stat info;
		int rc = absolute ? os_lstat(AT_FDCWD, absolute, &info) : -ENOMEM;
		/* Where a file has taken a folder's place, there was nothing in between. */
		if (!rc && !S_ISDIR(info.st_mode))
			rc = item->has_before && item->before.entry.type == ENTRY_DIR ? -ENOENT
			                                                              : -EEXIST;
		if (rc && rc != -ENOENT && rc != -ENOTDIR)
			continue;
		item->has_after = true;
		item->after = (struct version){.log = -1};
		if (!rc)
			item->after.entry = (struct entry){.type = ENTRY_DIR,
			                                   .mode = info.st_mode & ALLPERMS,
			                                   .uid = info.st_uid,
			                                   .gid = info.st_gid};
	}
}

/* ---- Moves ---- */

struct moving {
	struct derived_step *step;
	const struct trace_record *record;
	bool is_whole; /* every path that moved has its changes */
	bool has_repository;
};

static int move_entry(void *context, const char *path, const struct entry *entry,
                      struct unturn_error *err)
{
	static const struct entry absent;
	struct moving *moving = context;
	struct derived_step *step = moving->step;
	const struct trace_record *record = moving->record;
	const char *below = path_below(record->path, path);
	const char *from = arena_text(step->arena, path);
	const char *to =
		below[0] ? path_join(step->arena, record->destination, below) : record->destination;
	if (!from || !to)
		return fail_memory(err);
	bool is_saved = entry->type != ENTRY_GAP && !entry->sparse;
	if (entry->type == ENTRY_ABSENT)
		return 0;
	moving->is_whole &= is_saved;
	moving->has_repository |= entry->type == ENTRY_GAP && entry->reason == GAP_REPOSITORY;
	/* The folder itself has changes in any case, by which its turn has some. */
	const struct entry *moved = is_saved ? entry : below[0] ? NULL : &record->entry;
	int rc = derived_step_set(step, from, moved, &absent, err);
	if (!rc)
		rc = derived_step_set(step, to, is_saved ? &absent : NULL,
		                      is_saved ? entry : &ENTRY_UNCOVERED, err);
	if (!rc && moved && !is_saved &&
	    !vec_push(&step->changes, (struct change){0, to, absent, *moved, .basis = BASIS_USER}))
		rc = fail_memory(err);
	return rc || is_saved ? rc : SNAPSHOT_SKIP;
}

static int add_move(struct recording *recording, struct traced_run *run,
                    const struct trace_record *record)
{
	int rc = end_batch(recording);
	if (rc)
		return rc;
	struct derived_step step = next_step(recording);
	struct moving moving = {&step, record, .is_whole = true};
	struct entry source = {0}, destination = {0};
	rc = derived_step_lookup(&step, record->path, &source, recording->err);
	if (!rc)
		rc = derived_step_lookup(&step, record->destination, &destination, recording->err);
	/* A scan beside the call has recorded all of it already. */
	if (source.type == ENTRY_ABSENT && destination.type == ENTRY_DIR && !destination.sparse &&
	    !destination.gaps)
		return rc;
	if (source.type != ENTRY_DIR)
		source = ENTRY_UNCOVERED;
	if (!rc)
		rc = snapshot_walk(recording->history->trees, record->path, &source, move_entry,
		                   &moving, recording->err);
	if (!rc)
		rc = derived_step_add_parents(&step, record->destination, recording->err);
	for (size_t i = 0; !rc && i < step.changes.count; i++)
		rc = traced_run_attribute(run, false, &step.changes.items[i], recording->err);
	run->row.git_written |= moving.has_repository ? TRACED_REFS : 0;
	/* Outside the workspace no scan came just before, so the folder may hold more by now. */
	struct pending_step pending = {run, .label = "a traced rename"};
	if (!moving.is_whole || record->path[0] == '/')
		pending.move = (struct move){0, run->turn.id, record->path, record->destination};
	if (!rc)
		rc = store_versions(recording);
	return finish_step(recording, &step, rc, pending);
}

/* ---- Reading and recording ---- */

static int take_record(struct recording *recording, struct traced_run *run,
                       const struct trace_record *record)
{
	int rc = 0;
	/* A scan must find a workspace's new repository itself, or it would not save it. */
	if (record->path[0] != '/' && tree_name_is_repository(path_name(record->path)))
		return 0;
	if (record->kind == TRACE_BEFORE || record->kind == TRACE_AFTER)
		rc = add_version(recording, run, record);
	else if (record->kind == TRACE_MOVE && record->entry.type != ENTRY_ABSENT)
		rc = add_move(recording, run, record);
	return rc || traced_run_note(run, record) ? rc : fail_memory(recording->err);
}

struct reader {
	struct trace_record next;
	uint64_t offset;
	bool has_next;
};

static int read_on(struct recording *recording, struct reader *readers, size_t index)
{
	struct reader *reader = &readers[index];
	struct traced_run *run = &recording->runs->items[index];
	run->row.recorded = reader->offset;
	return trace_log_read(&run->log, &reader->offset, recording->arena, &reader->next,
	                      &reader->has_next, recording->err);
}

static int read_logs(struct recording *recording, bool *any)
{
	size_t count = recording->runs->count;
	struct reader *readers = arena_array(recording->arena, count, sizeof *readers);
	int rc = readers ? 0 : fail_memory(recording->err);
	for (size_t i = 0; !rc && i < count; i++) {
		struct traced_run *run = &recording->runs->items[i];
		readers[i].offset = run->started = run->row.recorded;
		rc = read_on(recording, readers, i);
	}
	while (!rc) {
		size_t first = count;
		for (size_t i = 0; i < count; i++)
			if (readers[i].has_next &&
			    (first == count || readers[i].next.time < readers[first].next.time))
				first = i;
		if (first == count)
			break;
		*any = true;
		struct trace_record *record =
			arena_copy(recording->arena, &readers[first].next, sizeof *record);
		rc = record ? take_record(recording, &recording->runs->items[first], record)
		            : fail_memory(recording->err);
		if (!rc)
			rc = read_on(recording, readers, first);
	}
	look_at_open_paths(recording);
	return rc ? rc : end_batch(recording);
}

static int record_step(struct recording *recording, struct pending_step *step,
                       struct checkpoint *newest)
{
	const struct history *history = recording->history;
	const struct turn *turn = &step->run->turn;
	int64_t workspace = recording->workspace->id;
	struct turn_workspace part;
	int rc = turn_in_workspace(history, turn->id, workspace, &part, recording->err);
	*newest = (struct checkpoint){.workspace = workspace,
	                              .number = part.number ? part.number : newest->number,
	                              .kind = UNTURN_KIND_TOOL,
	                              .label = step->label,
	                              .session = step->run->row.session,
	                              .turn = part.number ? turn->id : 0,
	                              .snapshot = step->snapshot,
	                              .repositories = newest->repositories,
	                              .head = newest->head};
	if (!rc)
		rc = checkpoint_insert(history, recording->arena, newest, NULL, recording->err);
	for (size_t i = 0; !rc && i < step->changes.count; i++) {
		step->changes.items[i].capture = newest->id;
		rc = change_insert(history, workspace, &step->changes.items[i], recording->err);
	}
	step->move.capture = newest->id;
	if (!rc && step->move.source)
		rc = move_insert(history, workspace, &step->move, recording->err);
	return rc ? rc
	          : traced_runs_extend(recording->runs, newest, &step->changes, recording->err);
}

static int record_steps(struct recording *recording, struct checkpoint *newest)
{
	struct db *db = recording->history->db;
	/* Durable, since the logs give up their copies next. */
	int rc = db_begin(db, DB_DURABLE, recording->err);
	if (rc)
		return rc;
	for (size_t i = 0; !rc && i < recording->steps.count; i++)
		rc = record_step(recording, &recording->steps.items[i], newest);
	for (size_t i = 0; !rc && i < recording->runs->count; i++)
		rc = traced_run_save(&recording->runs->items[i], recording->err);
	return db_end(db, rc, recording->err);
}

int trace_steps_record(struct traced_runs *runs, struct checkpoint *newest,
                       struct unturn_error *err)
{
	const struct claims *claims = &runs->others;
	struct recording recording = {runs,   claims->history,  claims->arena, claims->workspace,
	                              newest, newest->snapshot, .err = err};
	bool any = false;
	int rc = read_logs(&recording, &any);
	if (!rc && any)
		rc = record_steps(&recording, newest);
	for (size_t i = 0; !rc && i < runs->count; i++) {
		const struct traced_run *run = &runs->items[i];
		if (!run->live)
			trace_log_delete(claims->history->store, &run->row);
		else if (any && run->row.recorded)
			trace_log_wipe(&run->log, run->started, run->row.recorded);
	}
	writer_close(recording.writer);
	for (size_t i = 0; i < recording.steps.count; i++)
		vec_release(&recording.steps.items[i].changes);
	vec_release(&recording.steps);
	vec_release(&recording.batch);
	vec_release(&recording.unstored);
	map_release(&recording.by_path);
	return rc;
}

#include "trace/open_paths.h"

#include <stdio.h>

#include "base/path.h"
#include "os/file.h"
#include "os/notify.h"
#include "os/process.h"
#include "os/trace.h"
#include "scan/sighting.h"
#include "scan/stamp.h"

#define MILLISECOND_NS (SECOND_NS / 1000)
/* Long enough for a save's few calls to count as one; too short for a person to come between. */
#define QUIET (20 * MILLISECOND_NS)
/* A large file waits longer, so that one that is written all the time is not copied all the time.
 */
#define QUIET_PER_BYTE 50
#define LONGEST_QUIET (5 * SECOND_NS)
#define LOOK_AGAIN (100 * MILLISECOND_NS)
#define LOOK_AT_IDLE SECOND_NS
#define LONGEST_CALL (2 * SECOND_NS)
#define MEGABYTE (UINT64_C(1024) * 1024)

enum {
	READ_ATTEMPTS = 3,
	/* Past this many, what is known of released paths is dropped to bound the memory. */
	MOST_REMEMBERED = 200000,
};

struct watched_folder {
	const char *path;
	int watch; /* negative while it has none */
	size_t users;
};

static void forget_all(struct open_paths *paths)
{
	map_release(&paths->by_path);
	map_release(&paths->folders);
	map_release(&paths->folders_by_watch);
	arena_release(&paths->arena);
}

void open_paths_release(struct open_paths *paths)
{
	forget_all(paths);
	vec_release(&paths->open);
	os_close(&paths->notify);
}

struct open_path *open_paths_find(const struct open_paths *paths, const char *path)
{
	return map_get(&paths->by_path, span_of(path));
}

uint64_t open_paths_count_call(struct open_paths *paths, int64_t thread)
{
	size_t slot = (size_t)thread % THREAD_SLOTS;
	paths->last_calls[slot].thread = thread;
	return paths->last_calls[slot].call = ++paths->calls;
}

bool open_paths_in_flight(const struct open_paths *paths, int64_t thread, uint64_t call,
                          int64_t called_at)
{
	size_t slot = (size_t)thread % THREAD_SLOTS;
	if (paths->last_calls[slot].thread == thread && paths->last_calls[slot].call > call)
		return false;
	return os_monotonic() - called_at < LONGEST_CALL && os_thread_is_busy(thread);
}

/* ---- Logging a path's state ---- */

static int append(const struct open_path *open, struct trace_record *record, int file,
                  struct span bytes)
{
	record->path = placement_name(&open->placement, open->path);
	return trace_log_append(&open->placement.workspace->log, record, file, bytes);
}

static void note(const struct open_path *open, struct trace_record record)
{
	if (append(open, &record, -1, (struct span){0}))
		open->placement.workspace->log.lacks_record = true;
}

struct entry entry_of_status(const struct stat *info)
{
	bool is_link = S_ISLNK(info->st_mode), is_dir = S_ISDIR(info->st_mode);
	if (!is_link && !is_dir && !S_ISREG(info->st_mode))
		return (struct entry){.type = ENTRY_GAP, .reason = GAP_SPECIAL};
	return (struct entry){.type = is_link  ? ENTRY_SYMLINK
	                              : is_dir ? ENTRY_DIR
	                                       : ENTRY_FILE,
	                      .mode = is_link ? 0 : info->st_mode & ALLPERMS,
	                      .uid = info->st_uid,
	                      .gid = info->st_gid,
	                      .size = is_dir ? 0 : (uint64_t)info->st_size};
}

/* Why a file of this size would not be saved; GAP_UNCOVERED if it would. */
static enum gap_reason obstacle(const struct open_paths *paths,
                                const struct trace_placement *placement, uint64_t size)
{
	uint64_t most = (uint64_t)paths->scope->settings.max_file_size_mb;
	if ((size + MEGABYTE - 1) / MEGABYTE > most && placement->ruling != RULING_INCLUDED)
		return GAP_TOO_LARGE;
	/* What every checkpoint holds is most likely stored already, and only passes through the
	 * log. */
	bool passes = placement->is_inside && placement->ruling <= RULING_INCLUDED;
	return size > (passes ? paths->disk_room : paths->room) ? GAP_NO_SPACE : GAP_UNCOVERED;
}

bool open_paths_can_save(const struct open_paths *paths, const struct trace_placement *placement,
                         uint64_t size)
{
	return obstacle(paths, placement, size) == GAP_UNCOVERED;
}

/* Returns a negative errno; -ESTALE if the path is no longer as `info` says. */
static int log_contents(struct open_paths *paths, const struct open_path *open,
                        const struct stat *info, struct trace_record *record)
{
	struct buf target = {0};
	struct stat opened;
	int file = -1, rc;
	if (S_ISLNK(info->st_mode)) {
		rc = os_read_link(AT_FDCWD, open->path, &target);
		record->entry.size = target.size;
	} else {
		/* Without blocking, in case a FIFO has just taken its place. */
		file = os_open(AT_FDCWD, open->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
		rc = file < 0 ? file : os_fstat(file, &opened);
		if (!rc && (opened.st_ino != info->st_ino || opened.st_size < info->st_size))
			rc = -ESTALE;
	}
	if (!rc)
		rc = append(open, record, file, buf_span(&target));
	uint64_t size = rc ? 0 : record->entry.size;
	paths->room -= size < paths->room ? size : paths->room;
	paths->disk_room -= size < paths->disk_room ? size : paths->disk_room;
	os_close(&file);
	buf_release(&target);
	return rc == -ENOENT || rc == -ELOOP || rc == -EINVAL ? -ESTALE : rc;
}

static enum gap_reason reason_of(int negative_errno)
{
	if (negative_errno == -ESTALE)
		return GAP_UNSTABLE;
	bool is_full =
		negative_errno == -ENOSPC || negative_errno == -EDQUOT || negative_errno == -EFBIG;
	return is_full ? GAP_NO_SPACE : GAP_UNREADABLE;
}

/* A server that the command has started would otherwise give each turn changes to undo. */
static bool is_ignored_log(const struct open_path *open)
{
	return open->placement.is_inside && open->placement.ruling == RULING_IGNORED &&
	       is_named_like_log(open->path);
}

/* `info` is NULL if the path is absent. False, and nothing logged, if it has changed meanwhile. */
static bool log_state(struct open_paths *paths, struct open_path *open, const struct stat *info,
                      struct trace_record record, bool may_retry)
{
	int64_t now = os_now();
	bool is_reserved = paths->scope->settings.ignored && info && S_ISREG(info->st_mode) &&
	                   is_ignored_log(open);
	struct entry *entry = &record.entry;
	if (info && tree_name_is_repository(path_name(open->path)))
		*entry =
			(struct entry){ENTRY_GAP, GAP_REPOSITORY, .folder = S_ISDIR(info->st_mode)};
	else if (info)
		*entry = entry_of_status(info);
	entry->reserved = is_reserved && entry->type != ENTRY_GAP;
	if (entry_has_contents(entry)) {
		enum gap_reason reason = obstacle(paths, &open->placement, entry->size);
		int rc = reason ? 0 : log_contents(paths, open, info, &record);
		if (rc == -ESTALE && may_retry)
			return false;
		reason = rc ? reason_of(rc) : reason;
		if (reason) {
			bool is_sized = reason == GAP_TOO_LARGE || reason == GAP_NO_SPACE;
			*entry = (struct entry){ENTRY_GAP, reason, .reserved = is_reserved,
			                        .size = is_sized ? entry->size : 0};
			if (is_sized)
				sight_file(entry, AT_FDCWD, open->path, info,
				           S_ISREG(info->st_mode));
		}
	}
	if (!entry_has_contents(entry))
		note(open, record);
	open->was = *entry;
	open->stamp = info ? stamp_of(info) : 0;
	open->stamp_is_sure = !info || !S_ISREG(info->st_mode) || stamp_is_settled(info, now, true);
	open->was_written = false;
	return true;
}

/* ---- Events ---- */

static int64_t quiet_time(uint64_t size)
{
	return size < LONGEST_QUIET / QUIET_PER_BYTE ? QUIET + (int64_t)size * QUIET_PER_BYTE
	                                             : LONGEST_QUIET;
}

static void mix(struct open_path *open)
{
	if (!open->is_mixed)
		note(open, (struct trace_record){.kind = TRACE_MIXED});
	open->is_mixed = true;
	open->is_own = false;
}

static void stop_watching(struct open_paths *paths, struct open_path *open)
{
	struct watched_folder *folder = open->folder;
	open->is_open = false;
	if (--folder->users || folder->watch < 0)
		return;
	os_notify_remove(paths->notify, folder->watch);
	folder->watch = -1;
}

static void release(struct open_paths *paths, struct open_path *open)
{
	note(open, (struct trace_record){TRACE_NOTHING, .releases = true});
	stop_watching(paths, open);
}

static void take_event(void *context, const struct os_event *event)
{
	struct open_paths *paths = context;
	struct watched_folder *folder =
		map_get(&paths->folders_by_watch,
	                (struct span){(const uint8_t *)&event->watch, sizeof event->watch});
	char path[PATH_MAX];
	if (!folder || folder->watch != event->watch)
		return;
	if (event->kind == OS_EVENT_UNWATCHED)
		folder->watch = -1;
	int size = snprintf(path, sizeof path, "%s/%s", folder->path[1] ? folder->path : "",
	                    event->name);
	struct open_path *open = size < PATH_MAX ? open_paths_find(paths, path) : NULL;
	if (!open || !open->is_open || event->act == OS_ACT_OTHER)
		return;
	bool is_explained = open->closes || open->was_truncated;
	if (event->act != OS_ACT_WRITE) {
		unsigned *expected = event->act == OS_ACT_CLOSE ? &open->closes : &open->relinks;
		is_explained = *expected;
		*expected -= is_explained;
	}
	open->was_written |= event->act == OS_ACT_WRITE;
	/* A file that comes and goes leaves no mark, yet a scan may have seen it. So its end is
	 * logged. */
	open->stamp_is_sure &= open->stamp != 0;
	open->due = os_monotonic() + quiet_time(open->was.size);
	/* An editor has put its file in the place of one whose last version is logged. */
	if (!is_explained && event->act == OS_ACT_RELINK && open->has_version && !open->was_written)
		release(paths, open);
	else if (!is_explained)
		mix(open);
}

static void take_events(struct open_paths *paths)
{
	if (paths->notify >= 0)
		os_notify_drain(paths->notify, take_event, paths);
}

static bool start_watching(struct open_paths *paths, struct open_path *open)
{
	struct span name = {(const uint8_t *)open->path, path_parent_size(open->path)};
	struct watched_folder *folder = map_get(&paths->folders, name);
	if (!folder) {
		folder = arena_alloc(&paths->arena, sizeof *folder);
		if (!folder || !(folder->path = arena_copy(&paths->arena, name.data, name.size)) ||
		    !map_put(&paths->folders, name, folder))
			return false;
		folder->watch = -1;
	}
	if (folder->watch < 0 && paths->notify >= 0) {
		folder->watch = os_notify_add(paths->notify, folder->path);
		struct span key = {NULL, sizeof folder->watch};
		if (folder->watch >= 0 &&
		    (!(key.data = arena_copy(&paths->arena, &folder->watch, key.size)) ||
		     !map_put(&paths->folders_by_watch, key, folder)))
			return false;
	}
	open->folder = folder;
	folder->users++;
	return true;
}

/* ---- Opening and settling ---- */

/* NULL if the path is absent, or as good as that to the command too. */
static const struct stat *status_of(const char *path, struct stat *info)
{
	return os_lstat(AT_FDCWD, path, info) ? NULL : info;
}

static bool open_anew(struct open_paths *paths, struct open_path *open,
                      const struct trace_placement *placement)
{
	struct open_path last = *open;
	*open = (struct open_path){last.path, *placement, .due = last.due};
	/* One that an event has released is still on the list, with the time that it was due. */
	if ((!open->due && !vec_push(&paths->open, open)) || !start_watching(paths, open))
		return false;
	open->is_open = true;
	struct stat info;
	for (int attempt = 1;
	     !log_state(paths, open, status_of(open->path, &info),
	                (struct trace_record){.kind = TRACE_BEFORE}, attempt < READ_ATTEMPTS);
	     attempt++)
		;
	bool is_same = last.stamp == open->stamp || (last.was.folder && open->was.folder);
	open->is_own = !open->stamp || (last.is_own && is_same);
	return true;
}

struct open_path *open_paths_touch(struct open_paths *paths, const char *path,
                                   const struct trace_placement *placement, int64_t thread)
{
	/* What has happened so far must not be taken for this call's doing. */
	if (paths->open.count)
		take_events(paths);
	struct open_path *open = open_paths_find(paths, path);
	if (!open) {
		open = arena_alloc(&paths->arena, sizeof *open);
		if (!open || !(open->path = arena_text(&paths->arena, path)) ||
		    !map_put(&paths->by_path, span_of(open->path), open))
			return NULL;
	}
	if (!open->is_open && !open_anew(paths, open, placement))
		return NULL;
	open->thread = thread;
	open->call = paths->calls;
	open->called_at = os_monotonic();
	open->due = open->called_at + quiet_time(open->was.size);
	open->has_version = false;
	return open;
}

/* The command's descriptor is open still, but the closes that it announced have all come. */
static void doubt_writer(struct open_path *open, int64_t now)
{
	/* A closed file counts as being written for a moment longer, so it is looked at twice. */
	if (open->is_doubted)
		mix(open);
	open->is_doubted = true;
	open->due = now + LOOK_AGAIN;
}

static void settle(struct open_paths *paths, struct open_path *open, bool at_once)
{
	struct stat status;
	int64_t now = os_monotonic(), due = open->due;
	bool is_written = open->was_opened && os_is_being_written(open->path);
	const struct stat *info = status_of(open->path, &status);
	bool is_same = (info ? stamp_of(info) : 0) == open->stamp;
	/* The events up to this look, so that another's write in it is not missed. */
	if (info)
		take_events(paths);
	if (!open->is_open || (!at_once && open->due != due))
		return;
	bool is_awaited = open->relinks || (!is_written && (open->closes || is_same));
	if (!at_once && is_awaited &&
	    open_paths_in_flight(paths, open->thread, open->call, open->called_at)) {
		open->due = now + QUIET;
		return;
	}
	bool is_watched = open->folder->watch >= 0;
	if (is_written && !is_same && (open->was_shared || !is_watched))
		mix(open);
	if (is_written && !open->closes && !open->is_mixed && !open->was_shared && !at_once) {
		doubt_writer(open, now);
		return;
	}
	bool releases = at_once || !is_written || (open->was_shared && !open->closes);
	struct trace_record record = {TRACE_AFTER, .releases = releases};
	if (is_same && open->stamp_is_sure && releases) {
		release(paths, open);
	} else if (is_same && open->stamp_is_sure) {
		open->due = now + LOOK_AT_IDLE;
	} else if (!log_state(paths, open, info, record, !at_once)) {
		open->due = now + QUIET;
	} else if (releases) {
		stop_watching(paths, open);
	} else {
		open->has_version = true;
		open->is_doubted = false;
		open->due = now + LOOK_AT_IDLE + quiet_time(open->was.size);
	}
}

/* Takes the released paths off the list. Returns when the first of the others is due, or 0. */
static int64_t drop_released(struct open_paths *paths)
{
	int64_t next = 0;
	size_t kept = 0;
	for (size_t i = 0; i < paths->open.count; i++) {
		struct open_path *open = paths->open.items[i];
		if (open->is_open) {
			paths->open.items[kept++] = open;
			next = !next || open->due < next ? open->due : next;
		} else {
			open->due = 0;
		}
	}
	paths->open.count = kept;
	return next;
}

int64_t open_paths_settle(struct open_paths *paths)
{
	take_events(paths);
	int64_t now = os_monotonic();
	for (size_t i = 0; i < paths->open.count; i++)
		if (paths->open.items[i]->is_open && paths->open.items[i]->due <= now)
			settle(paths, paths->open.items[i], false);
	int64_t next = drop_released(paths);
	if (!next && paths->by_path.count > MOST_REMEMBERED)
		forget_all(paths);
	/* An event can bring a path's time forward. */
	return next > now + LOOK_AGAIN ? now + LOOK_AGAIN : next;
}

void open_paths_release_below(struct open_paths *paths, const char *folder, text_list *written)
{
	take_events(paths);
	for (size_t i = 0; i < paths->open.count; i++) {
		struct open_path *open = paths->open.items[i];
		if (!open->is_open || !path_below(folder, open->path))
			continue;
		if (written && open->closes && !vec_push(written, open->path))
			open->placement.workspace->log.lacks_record = true;
		settle(paths, open, true);
	}
	drop_released(paths);
}

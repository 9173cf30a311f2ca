/*
 * Git may be at work meanwhile, so the order of reading matters. It writes objects before anything
 * refers to them, and a pack before it removes what that replaces. Objects are therefore read after
 * all else, and the loose ones before the packs, which their names' order gives.
 */
#include "repository/folder.h"

#include "base/order.h"
#include "base/path.h"
#include "base/text.h"
#include "git/repo.h"
#include "os/disk.h"
#include "os/file.h"
#include "os/process.h"
#include "repository/packs.h"
#include "scan/stamp.h"

enum {
	DEEPEST = 64,
	LARGEST_PACK_INDEX = 1 << 30,
	LARGEST_READ_AGAIN = 16 << 20,
};

enum area {
	AREA_STATE,
	AREA_REFS,    /* the same, but the names are the user's */
	AREA_BULK,    /* many files, replaced only by renaming: their folder's stamp will do */
	AREA_OBJECTS, /* a file never changes, so one that is held is hardly read again */
};

struct place {
	const char *path, *name;
	int dir; /* its parent */
	enum area area;
	enum stamp_level level;
	size_t depth;
	struct entry previous;
};

/* The pass over one folder of objects. */
struct object_pass {
	bool measuring; /* only counts what is new */
	uint64_t bytes, files;
	text_list repacked; /* packs that hold nothing new, without their endings */
};

struct folder_walk {
	struct folder_reading *reading;
	struct object_pass *objects;
	int64_t now;
	bool local;
	struct unturn_error *err;
};

bool folder_name_matches(const char *name, const char *patterns)
{
	for (const char *at = patterns;; at++) {
		size_t size = strcspn(at, "|");
		bool is_prefix = size && at[size - 1] == '*';
		if (strncmp(name, at, size - is_prefix) == 0 && (is_prefix || !name[size]))
			return true;
		at += size;
		if (!*at)
			return false;
	}
}

bool folder_is_derived(const char *name)
{
	return folder_name_matches(name, "commit-graph*|graph-*|multi-pack-index*|packs") ||
	       ends_with(name, ".bitmap") || ends_with(name, ".rev") || ends_with(name, ".mtimes");
}

int folder_lookup(struct tree_reader *trees, const struct entry *folder, const char *path,
                  struct entry *out, struct unturn_error *err)
{
	return snapshot_lookup(trees, &(struct snapshot){*folder, ENTRY_UNCOVERED}, path, out, err);
}

static struct entry gap_of(enum gap_reason reason, bool folder)
{
	return (struct entry){.type = ENTRY_GAP, .reason = (uint8_t)reason, .folder = folder};
}

static struct entry entry_of(enum entry_type type, const struct stat *info)
{
	return (struct entry){.type = (uint8_t)type,
	                      .mode = type == ENTRY_SYMLINK ? 0 : info->st_mode & ALLPERMS,
	                      .uid = info->st_uid,
	                      .gid = info->st_gid};
}

static bool is_measuring(const struct folder_walk *walk)
{
	return walk->objects && walk->objects->measuring;
}

static bool is_too_much(const struct folder_walk *walk)
{
	const struct object_pass *pass = walk->objects;
	return pass && pass->measuring &&
	       (pass->bytes > walk->reading->most_bytes || pass->files > walk->reading->most_files);
}

/* A loose object that goes was packed or was garbage. Anything else leaves the reading torn. */
static int cannot_read(struct folder_walk *walk, const struct place *place, int cause,
                       struct entry *out)
{
	*out = cause == -ENOENT ? (struct entry){0} : gap_of(GAP_UNREADABLE, false);
	walk->reading->torn |= cause == -ENOENT && place->depth &&
	                       (place->area != AREA_OBJECTS || after_prefix(place->name, "pack-"));
	bool goes_on = walk->reading->exact ? cause == -ENOENT || cause == -ENOTDIR
	                                    : git_file_is_absent(cause);
	return goes_on ? 0 : fail_os(walk->err, cause, "read", place->path);
}

/* ---- Stamps ---- */

static int add_stamp(struct folder_walk *walk, const struct place *place, const struct stat *info)
{
	if (walk->reading->exact || is_measuring(walk))
		return 0;
	struct stamped stamped = {place->path, stamp_of(info), place->level,
	                          stamp_is_settled(info, walk->now, walk->local)};
	return vec_push(&walk->reading->stamps, stamped) ? 0 : fail_memory(walk->err);
}

/* Sets `*reused` if nothing at or below the place has changed, and then passes its stamps on. */
static int reuse_stamps(struct folder_walk *walk, const struct place *place, bool *reused)
{
	struct folder_reading *reading = walk->reading;
	const struct stamped *first = map_get(&reading->known_by_path, span_of(place->path));
	const struct entry *previous = &place->previous;
	*reused = false;
	if (!reading->known || !first || previous->type == ENTRY_ABSENT ||
	    previous->type == ENTRY_GAP || previous->warnings)
		return 0;
	const struct stamped *end = reading->known->items + reading->known->count, *at = first + 1;
	while (at < end && path_below(place->path, at->path))
		at++;
	*reused = stamps_hold(first, (size_t)(at - first), STAMP_INNER, false);
	for (; *reused && !is_measuring(walk) && first < at; first++)
		if (!vec_push(&reading->stamps, *first))
			return fail_memory(walk->err);
	return 0;
}

/* ---- Files ---- */

static int read_link(struct folder_walk *walk, const struct place *place, const struct stat *info,
                     struct entry *out)
{
	struct buf target = {0};
	int rc = os_read_link(place->dir, place->name, &target);
	*out = entry_of(ENTRY_SYMLINK, info);
	out->size = target.size;
	if (rc)
		rc = cannot_read(walk, place, rc, out);
	else
		rc = writer_put(walk->reading->writer, 0, OBJECT_FILE, buf_span(&target), &out->id,
		                walk->err);
	buf_release(&target);
	return rc;
}

static int read_file(struct folder_walk *walk, const struct place *place, const struct stat *info,
                     struct entry *out)
{
	struct folder_reading *reading = walk->reading;
	struct file_put file = {
		os_open(place->dir, place->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0),
		.limit = (uint64_t)info->st_size};
	if (file.fd < 0)
		return cannot_read(walk, place, file.fd, out);
	/* Without room for it, the store may still have it from before. */
	file.probe = !reading->exact && file.limit > reading->room;
	uint64_t before = writer_added(reading->writer);
	int rc = writer_put_file(reading->writer, 0, &file, walk->err);
	uint64_t added = writer_added(reading->writer) - before;
	os_close(&file.fd);
	if (rc || file.read_error)
		return rc ? rc : cannot_read(walk, place, file.read_error, out);
	reading->room -= added < reading->room ? added : reading->room;
	reading->torn |= file.size != file.limit;
	reading->lacks_room |= !file.stored;
	*out = file.stored ? entry_of(ENTRY_FILE, info) : gap_of(GAP_NO_SPACE, false);
	out->size = file.size;
	if (file.stored)
		out->id = file.id;
	return 0;
}

/* ---- Folders ---- */

struct name_listing {
	struct arena *arena;
	text_list names;
};

static int add_name(void *context, const char *name, unsigned char type)
{
	(void)type;
	struct name_listing *listing = context;
	const char *copy = arena_text(listing->arena, name);
	return copy && vec_push(&listing->names, copy) ? 0 : -ENOMEM;
}

static bool has_name(const text_list *names, const char *name)
{
	return names->count && bsearch(&name, names->items, names->count, sizeof name, order_texts);
}

static bool has_match(const text_list *names, const char *patterns)
{
	for (size_t i = 0; i < names->count; i++)
		if (folder_name_matches(names->items[i], patterns))
			return true;
	return false;
}

static bool is_left_out(const struct folder_walk *walk, const struct place *folder,
                        const char *name)
{
	const struct folder_reading *reading = walk->reading;
	if (reading->only && !folder->depth && !folder_name_matches(name, reading->only))
		return true;
	if (reading->exact)
		return false;
	if (ends_with(name, ".lock") || after_prefix(name, ".unturn-"))
		return true;
	if (folder->area == AREA_OBJECTS)
		return folder_name_matches(name, "tmp_*|.tmp-*") || folder_is_derived(name) ||
		       ends_with(name, ".keep");
	return folder->area == AREA_STATE &&
	       folder_name_matches(name, "gc.pid|gc.log|packed-refs.new|fsmonitor--daemon*|tmp");
}

static enum area area_below(const struct place *folder, const char *name)
{
	if (folder->area == AREA_STATE && strcmp(name, "objects") == 0)
		return AREA_OBJECTS;
	if (folder->area == AREA_STATE && is_one_of(name, "refs|logs"))
		return AREA_REFS;
	/* The second list has the folders in which jj keeps a file for each of its operations. */
	bool in_jj = strstr(folder->path, "/.jj/");
	if ((folder->area == AREA_REFS && is_one_of(name, "remotes|tags|jj|prefetch")) ||
	    (folder->area == AREA_STATE && in_jj && is_one_of(name, "op_store|index|extra")))
		return AREA_BULK;
	return folder->area;
}

static bool is_whole_pack(const text_list *names, const char *name, struct arena *arena)
{
	const char *dot = strrchr(name, '.');
	if (!after_prefix(name, "pack-") || !dot)
		return true;
	const char *index = arena_format(arena, "%.*s.idx", (int)(dot - name), name);
	const char *pack = arena_format(arena, "%.*s.pack", (int)(dot - name), name);
	return !index || !pack || (has_name(names, index) && has_name(names, pack));
}

static bool is_repacked(const struct folder_walk *walk, const char *name)
{
	for (size_t i = 0; walk->objects && i < walk->objects->repacked.count; i++)
		if (after_prefix(name, walk->objects->repacked.items[i]))
			return true;
	return false;
}

static int read_place(struct folder_walk *walk, const struct place *place, struct entry *out);

/* As by `sed -i`. Git only renews the time, so a large file is not read again for that alone. */
static bool may_be_overwritten(const struct folder_reading *reading, const struct place *object)
{
	struct stat info;
	if (os_lstat(object->dir, object->name, &info) || !S_ISREG(info.st_mode))
		return false;
	return (uint64_t)info.st_size != object->previous.size ||
	       (reading->since && info.st_size <= LARGEST_READ_AGAIN &&
	        os_modified(&info).tv_sec >= reading->since / SECOND_NS);
}

static int read_child(struct folder_walk *walk, const struct place *folder, int dir,
                      const text_list *names, const char *name, struct entry *out)
{
	struct folder_reading *reading = walk->reading;
	struct place child = {.path = path_join(reading->arena, folder->path, name),
	                      .name = name,
	                      .dir = dir,
	                      .area = area_below(folder, name),
	                      .depth = folder->depth + 1};
	if (!child.path)
		return fail_memory(walk->err);
	if (child.area == AREA_OBJECTS && folder->area != AREA_OBJECTS)
		child.level = STAMP_OBJECTS;
	else if (child.area == AREA_OBJECTS && strcmp(name, "pack") != 0)
		child.level = STAMP_INNER;
	bool in_objects = folder->area == AREA_OBJECTS && !reading->exact;
	if (tree_name_is_repository(name) || (in_objects && is_repacked(walk, name))) {
		*out = gap_of(in_objects ? GAP_IGNORED : GAP_REPOSITORY, false);
		return 0;
	}
	int rc = folder_lookup(reading->trees, &folder->previous, name, &child.previous, walk->err);
	if (rc)
		return rc;
	bool is_held = child.previous.type == ENTRY_FILE;
	/* Half a pack is coming or going. One that stands in for a newer pack must stay whole. */
	if (in_objects && !is_whole_pack(names, name, reading->arena) &&
	    !(is_held && walk->objects->repacked.count))
		return 0;
	if (is_held && in_objects && strcmp(name, "alternates") != 0 &&
	    !may_be_overwritten(reading, &child)) {
		*out = child.previous;
		return 0;
	}
	/* A split index refers to another file, which a refresh may replace. */
	struct stat info;
	if (is_held && text_equal(child.path, reading->same_index) &&
	    !has_match(names, "sharedindex.*") && !os_lstat(dir, name, &info)) {
		*out = child.previous;
		return add_stamp(walk, &child, &info);
	}
	return read_place(walk, &child, out);
}

typedef VEC(struct tree_item) item_list;

static int by_name(const void *left, const void *right)
{
	return strcmp(((const struct tree_item *)left)->name,
	              ((const struct tree_item *)right)->name);
}

/* Adds the files that git has removed, since they stand in for a pack that is not taken. */
static bool keep_removed(item_list *items, const struct tree_listing *previous,
                         const text_list *names)
{
	const struct tree_item *item;
	for (size_t i = 0; (item = listing_at(previous, i)); i++)
		if (item->entry.type != ENTRY_GAP && !has_name(names, item->name) &&
		    !vec_push(items, *item))
			return false;
	return true;
}

static int read_children(struct folder_walk *walk, const struct place *folder, int dir,
                         const text_list *names, struct entry *out)
{
	item_list items = {0};
	struct tree_listing *previous = NULL;
	int rc = 0;
	for (int late = 0; late <= 1; late++) {
		for (size_t i = 0; !rc && i < names->count && !is_too_much(walk); i++) {
			struct tree_item item = {names->items[i], {0}};
			bool has_objects =
				folder->area == AREA_STATE && is_one_of(item.name, "objects|lfs");
			if (has_objects != late || is_left_out(walk, folder, item.name))
				continue;
			rc = read_child(walk, folder, dir, names, item.name, &item.entry);
			if (!rc && item.entry.type != ENTRY_ABSENT && !vec_push(&items, item))
				rc = fail_memory(walk->err);
		}
	}
	if (rc || is_measuring(walk))
		goto out;
	if (walk->objects && walk->objects->repacked.count)
		rc = listing_get(&previous, walk->reading->trees, &folder->previous, 0, walk->err);
	if (!rc && !keep_removed(&items, previous, names))
		rc = fail_memory(walk->err);
	vec_sort(&items, by_name);
	if (!rc)
		rc = tree_put(walk->reading->writer, 0, &(struct tree){items.items, items.count},
		              out, walk->err);
out:
	listing_drop(previous);
	vec_release(&items);
	return rc;
}

static int read_directory(struct folder_walk *walk, const struct place *place,
                          const struct stat *info, struct entry *out)
{
	struct name_listing listing = {.arena = walk->reading->arena};
	int dir = os_open_dir(place->dir, place->name);
	int rc = dir < 0 ? dir : os_list(dir, add_name, &listing);
	vec_sort(&listing.names, order_texts);
	*out = entry_of(ENTRY_DIR, info);
	if (rc) {
		rc = cannot_read(walk, place, rc, out);
	} else if (place->depth && (has_name(&listing.names, ".git") ||
	                            strcmp(place->path, store_path(walk->reading->store)) == 0)) {
		/* Work trees are often kept inside a bare repository. */
		*out = gap_of(GAP_REPOSITORY, true);
	} else {
		rc = add_stamp(walk, place, info);
		if (!rc)
			rc = read_children(walk, place, dir, &listing.names, out);
	}
	os_close(&dir);
	vec_release(&listing.names);
	return rc;
}

/* ---- Objects ---- */

static int judge_pack(struct folder_walk *walk, const struct place *objects, int dir,
                      const char *name, struct held_objects *held)
{
	struct folder_reading *reading = walk->reading;
	const char *path = path_join(reading->arena, "pack", name);
	const char *stem = arena_copy(reading->arena, name, strlen(name) - strlen("idx"));
	struct entry before;
	struct buf index = {0};
	int rc = path && stem ? folder_lookup(reading->trees, &objects->previous, path, &before,
	                                      walk->err)
	                      : fail_memory(walk->err);
	if (rc)
		return rc;
	bool covered = before.type == ENTRY_GAP && before.reason == GAP_IGNORED;
	int unread = before.type == ENTRY_ABSENT
	                     ? os_read_file(dir, name, O_NOFOLLOW, LARGEST_PACK_INDEX, &index)
	                     : 0;
	size_t id_size = unread ? 0 : pack_index_id_size(buf_span(&index));
	if (unread == -ENOMEM)
		rc = fail_memory(walk->err);
	if (id_size) {
		rc = held_objects_load(held, reading->store, reading->trees, &objects->previous,
		                       id_size, walk->err);
		covered = !rc && held_objects_cover(held, buf_span(&index));
	}
	buf_release(&index);
	return covered && !vec_push(&walk->objects->repacked, stem) ? fail_memory(walk->err) : rc;
}

static int find_repacked(struct folder_walk *walk, const struct place *objects)
{
	if (objects->previous.type != ENTRY_DIR || objects->previous.warnings)
		return 0;
	struct name_listing listing = {.arena = walk->reading->arena};
	struct held_objects held = {0};
	const char *path = path_join(listing.arena, objects->path, "pack");
	int dir = path ? os_open_dir(AT_FDCWD, path) : -ENOMEM;
	int rc = dir < 0 ? dir : os_list(dir, add_name, &listing);
	rc = rc && !git_file_is_absent(rc) ? fail_os(walk->err, rc, "list", objects->path) : 0;
	for (size_t i = 0; !rc && i < listing.names.count; i++) {
		const char *name = listing.names.items[i];
		if (after_prefix(name, "pack-") && ends_with(name, ".idx"))
			rc = judge_pack(walk, objects, dir, name, &held);
	}
	held_objects_release(&held);
	vec_release(&listing.names);
	os_close(&dir);
	return rc;
}

static int read_objects(struct folder_walk *walk, const struct place *place,
                        const struct stat *info, struct entry *out)
{
	struct object_pass pass = {.measuring = true};
	walk->objects = &pass;
	int rc = find_repacked(walk, place);
	if (!rc)
		rc = read_directory(walk, place, info, out);
	bool too_much = is_too_much(walk);
	pass.measuring = false;
	if (!rc && too_much) {
		walk->reading->lacks_objects = true;
		*out = place->previous.type == ENTRY_DIR ? place->previous
		                                         : gap_of(GAP_NO_SPACE, true);
	} else if (!rc) {
		rc = read_directory(walk, place, info, out);
	}
	walk->objects = NULL;
	vec_release(&pass.repacked);
	return rc;
}

static int read_place(struct folder_walk *walk, const struct place *place, struct entry *out)
{
	bool reused = false;
	int rc = reuse_stamps(walk, place, &reused);
	*out = place->previous;
	if (rc || reused)
		return rc;
	struct stat info;
	rc = os_lstat(place->dir, place->name, &info);
	if (rc)
		return cannot_read(walk, place, rc, out);
	if (S_ISDIR(info.st_mode) && place->depth >= DEEPEST) {
		*out = gap_of(GAP_TOO_DEEP, true);
		return 0;
	}
	if (S_ISDIR(info.st_mode))
		return place->level == STAMP_OBJECTS && !walk->reading->exact
		               ? read_objects(walk, place, &info, out)
		               : read_directory(walk, place, &info, out);
	if (!S_ISREG(info.st_mode) && !S_ISLNK(info.st_mode)) {
		*out = gap_of(GAP_SPECIAL, false);
		return 0;
	}
	if (is_measuring(walk)) {
		walk->objects->bytes += (uint64_t)info.st_size;
		walk->objects->files++;
		return 0;
	}
	if (place->area <= AREA_REFS)
		rc = add_stamp(walk, place, &info);
	if (rc)
		return rc;
	return S_ISLNK(info.st_mode) ? read_link(walk, place, &info, out)
	                             : read_file(walk, place, &info, out);
}

int folder_read(struct folder_reading *reading, const char *path, const struct entry *previous,
                struct entry *out, struct unturn_error *err)
{
	const stamp_list *known = reading->known_by_path.count ? NULL : reading->known;
	for (size_t i = 0; known && i < known->count; i++)
		if (!map_put(&reading->known_by_path, span_of(known->items[i].path),
		             &known->items[i]))
			return fail_memory(err);
	int fd = os_open(AT_FDCWD, path, OS_SEARCH | O_NOFOLLOW, 0);
	struct folder_walk walk = {.reading = reading,
	                           .now = os_now(),
	                           .local = fd >= 0 && os_is_local(fd),
	                           .err = err};
	os_close(&fd);
	struct place top = {path, path, AT_FDCWD, .previous = *previous};
	return read_place(&walk, &top, out);
}

void folder_reading_release(struct folder_reading *reading)
{
	vec_release(&reading->stamps);
	map_release(&reading->known_by_path);
}

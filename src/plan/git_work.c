#include "plan/git_work.h"

#include "base/path.h"
#include "base/text.h"
#include "os/file.h"
#include "os/process.h"
#include "repository/folder.h"
#include "repository/shadow.h"

#define REF_FILES "HEAD|refs|packed-refs|logs|reftable|" OPERATION_REFS

/* ---- Actions ---- */

/* A real folder of refs, and the one that stands for it while git works. */
struct stand_in {
	const char *real, *dir;
	struct entry before;
	struct shadow *shadow;
	struct plan *plan; /* whose journal takes its files */
	struct apply_root *root;
};

struct git_worker {
	const struct history *history;
	struct arena *arena;
	int64_t workspace; /* whose folder of shadows is used */
	VEC(struct stand_in) stand_ins;
	struct map taken;   /* absolute paths that have an action */
	text_list returned; /* folders that come back whole */
	/* Of the plan at hand: */
	struct plan *plan;
	struct apply_root *root;
	VEC(struct action) actions;
	/* While two trees are compared: */
	const char *top;
	const struct entry *model; /* if set, new entries get its owner and fitting modes */
	/* While a folder comes back whose files were overwritten: */
	const char *spoilt, *aside; /* it, and where those are kept */
	const struct entry *spoilt_files;
	bool met_overwritten; /* in the repository at hand */
	struct unturn_error *err;
};

static const char *absolute_of(const struct git_worker *worker, const char *path)
{
	return path_join(worker->arena, worker->plan->scan->workspace.path, path);
}

/* Two workspaces may share a repository. `path` is absolute, and NULL if memory ran out. */
static int add_action(struct git_worker *worker, const char *path, const struct entry *before,
                      const struct entry *after)
{
	if (!path)
		return fail_memory(worker->err);
	if (map_get(&worker->taken, span_of(path)))
		return 0;
	struct action action = {workspace_relative(&worker->plan->scan->workspace, path), *before,
	                        *after};
	return map_put(&worker->taken, span_of(path), worker) && vec_push(&worker->actions, action)
	               ? 0
	               : fail_memory(worker->err);
}

/* Hands the actions so far to the journal of the plan at hand. */
static int pass_actions(struct git_worker *worker)
{
	struct apply_root *root = worker->root;
	size_t count = worker->actions.count;
	struct action *all =
		count ? arena_array(worker->arena, root->count + count, sizeof *all) : NULL;
	if (!all)
		return count ? fail_memory(worker->err) : 0;
	memcpy(all, root->actions, root->count * sizeof *all);
	memcpy(all + root->count, worker->actions.items, count * sizeof *all);
	root->actions = all;
	root->count += count;
	root->reaches_repositories = true;
	worker->actions.count = 0;
	return 0;
}

/* Stores what is at a path now, exactly; of a folder, `only` the names given, unless that is NULL.
 */
static int read_exactly(struct git_worker *worker, const char *path, const char *only,
                        struct entry *out)
{
	struct store *store = worker->history->store;
	struct folder_reading reading = {store, worker->history->trees, .arena = worker->arena,
	                                 .exact = true, .only = only};
	int rc = path ? writer_open(&reading.writer, store, 1, worker->err)
	              : fail_memory(worker->err);
	if (!rc)
		rc = folder_read(&reading, path, &(struct entry){0}, out, worker->err);
	if (!rc)
		rc = writer_commit(reading.writer, worker->err);
	writer_close(reading.writer);
	folder_reading_release(&reading);
	return rc;
}

static int add_difference(void *context, const char *below, const struct entry *before,
                          const struct entry *after, struct unturn_error *err)
{
	struct git_worker *worker = context;
	const char *path = below[0] ? path_join(worker->arena, worker->top, below) : worker->top;
	struct entry wanted = after->type == ENTRY_GAP ? (struct entry){0} : *after;
	if (before->type == ENTRY_GAP)
		return fail(
			err, UNTURN_REFUSED,
			"cannot replace %s, as it could not be saved first; move it away, or go "
			"back without --git",
			path ? path : below);
	bool is_same = before->type == wanted.type &&
	               (wanted.type == ENTRY_DIR || oid_equal(&before->id, &wanted.id));
	if (is_same && (worker->model || wanted.type != ENTRY_FILE || before->mode == wanted.mode))
		return 0;
	if (worker->model) {
		/*
		 * A shadow has no symlinks. Tables that it has merged stay too, so that the old
		 * list holds for as long as it is in place; git removes them at its next gc.
		 */
		bool is_table = strncmp(below, "reftable/", strlen("reftable/")) == 0;
		if (!wanted.type && (is_table || before->type == ENTRY_SYMLINK))
			return 0;
		wanted.uid = wanted.type ? worker->model->uid : 0;
		wanted.gid = wanted.type ? worker->model->gid : 0;
		wanted.mode = wanted.type == ENTRY_DIR    ? worker->model->mode
		              : wanted.type == ENTRY_FILE ? worker->model->mode & DEFFILEMODE
		                                          : 0;
	}
	return add_action(worker, path, before, &wanted);
}

static int add_differences(struct git_worker *worker, const char *path, const struct entry *before,
                           const struct entry *after, const struct entry *model)
{
	worker->top = path;
	worker->model = model;
	return snapshot_compare(
		worker->history->trees, &(struct snapshot){*before, ENTRY_UNCOVERED},
		&(struct snapshot){*after, ENTRY_UNCOVERED}, add_difference, worker, worker->err);
}

/* Makes the folders between a repository's own, which gives the mode, and a path in it. */
static int add_parents(struct git_worker *worker, const char *path, const struct entry *model)
{
	struct stat info;
	const char *parent = path_parent(worker->arena, path);
	if (!parent)
		return fail_memory(worker->err);
	/* Above a repository that comes back, the folders are among the files. */
	if (map_get(&worker->taken, span_of(parent)) ||
	    os_lstat(AT_FDCWD, parent, &info) != -ENOENT)
		return 0;
	struct entry dir = {
		.type = ENTRY_DIR, .mode = model->mode, .uid = model->uid, .gid = model->gid};
	int rc = add_action(worker, parent, &(struct entry){0}, &dir);
	return rc ? rc : add_parents(worker, parent, model);
}

/* Makes a path just what `wanted` says. */
static int replace(struct git_worker *worker, const char *path, const struct entry *wanted)
{
	struct entry now;
	int rc = read_exactly(worker, path, NULL, &now);
	return rc ? rc : add_differences(worker, path, &now, wanted, NULL);
}

/* No checkpoint holds a repository that does not work, so what is replaced in one stays there. */
static int set_aside(struct git_worker *worker, const char *path, const struct entry *wanted)
{
	struct entry now;
	const char *aside =
		path_join(worker->arena, worker->aside, path_below(worker->spoilt, path));
	int rc = aside ? read_exactly(worker, path, NULL, &now) : fail_memory(worker->err);
	if (rc || (now.type == ENTRY_FILE && oid_equal(&now.id, &wanted->id)))
		return rc;
	rc = add_differences(worker, path, &now, wanted, NULL);
	if (!rc)
		rc = add_parents(worker, aside, worker->spoilt_files);
	return rc ? rc : add_action(worker, aside, &(struct entry){0}, &now);
}

static int fill_entry(void *context, const char *path, const struct entry *entry,
                      struct unturn_error *err)
{
	struct git_worker *worker = context;
	struct stat info;
	if (entry->type == ENTRY_GAP || entry->type == ENTRY_ABSENT)
		return 0;
	if (!(path = arena_text(worker->arena, path)))
		return fail_memory(err);
	int found = os_lstat(AT_FDCWD, path, &info);
	if (found == -ENOENT || found == -ENOTDIR)
		return add_action(worker, path, &(struct entry){0}, entry);
	if (found)
		return fail_os(err, found, "look at", path);
	if (entry->type == ENTRY_DIR && S_ISDIR(info.st_mode))
		return 0;
	int rc = 0;
	if (S_ISREG(info.st_mode) && !info.st_size)
		rc = replace(worker, path, entry);
	else if (S_ISREG(info.st_mode) && worker->spoilt)
		rc = set_aside(worker, path, entry);
	return rc ? rc : SNAPSHOT_SKIP;
}

/* Adds what is missing or empty at and below a path, and leaves all else that is there. */
static int fill_in(struct git_worker *worker, const char *path, const struct entry *wanted)
{
	return path ? snapshot_walk(worker->history->trees, path, wanted, fill_entry, worker,
	                            worker->err)
	            : fail_memory(worker->err);
}

/* Git takes a file for unchanged by its size and time, unless that is as late as the index's own.
 */
static int date_index(struct git_worker *worker, const struct repository *repository, int64_t time)
{
	const char *path = path_join(worker->arena, repository->own, "index");
	for (size_t i = 0; path && i < worker->actions.count; i++) {
		struct action *action = &worker->actions.items[i];
		if (action->after.type == ENTRY_FILE && strcmp(action->path, path) == 0) {
			action->after.sighted = true;
			action->after.seen =
				(struct sighting){action->after.size, .modified = time};
		}
	}
	return path ? 0 : fail_memory(worker->err);
}

/* ---- Whole repositories ---- */

/* What git derives from its packs is not saved, and git stumbles over it once it is damaged. */
static int remove_if_derived(void *context, const char *name, unsigned char type)
{
	(void)type;
	struct git_worker *worker = context;
	const char *folder = worker->top, *path = path_join(worker->arena, folder, name);
	struct stat info;
	if (!path)
		return fail_memory(worker->err);
	if (!folder_is_derived(name) || os_lstat(AT_FDCWD, path, &info) || !S_ISREG(info.st_mode) ||
	    (info.st_size && !worker->met_overwritten))
		return 0;
	int rc = replace(worker, path, &(struct entry){0});
	worker->top = folder;
	return rc;
}

static int remove_damaged(struct git_worker *worker, const char *common)
{
	static const char *const folders[] = {"objects/info", "objects/info/commit-graphs",
	                                      "objects/pack"};
	int rc = 0;
	for (size_t i = 0; !rc && i < COUNT_OF(folders); i++) {
		worker->top = path_join(worker->arena, common, folders[i]);
		int dir = worker->top ? os_open_dir(AT_FDCWD, worker->top) : -ENOMEM;
		rc = dir < 0 ? dir : os_list(dir, remove_if_derived, worker);
		os_close(&dir);
		if (rc < 0)
			rc = git_file_is_absent(rc) ? 0 : fail_os(worker->err, rc, "list", common);
	}
	return rc;
}

/* What has written nonsense into HEAD, as `sed -i` over all files does, has spared nothing else. */
static int check_spoilt(struct git_worker *worker, const char *path, const struct entry *files)
{
	const char *head = path_join(worker->arena, path, "HEAD");
	struct stat info;
	if (!head)
		return fail_memory(worker->err);
	if (os_lstat(AT_FDCWD, head, &info) || !S_ISREG(info.st_mode) || !info.st_size ||
	    repository_is_head(head))
		return 0;
	worker->spoilt = path;
	worker->spoilt_files = files;
	unsigned number = 0;
	do
		worker->aside = arena_format(worker->arena, "%s/overwritten-%u", path, ++number);
	while (worker->aside && !os_lstat(AT_FDCWD, worker->aside, &info));
	return worker->aside ? 0 : fail_memory(worker->err);
}

static int return_folder(struct git_worker *worker, const struct repository *source, bool is_common)
{
	const char *path = absolute_of(worker, is_common ? source->common : source->own);
	const struct entry *files = is_common ? &source->common_files : &source->own_files;
	if (!path)
		return fail_memory(worker->err);
	if (path_holder(&worker->returned, path) ||
	    repository_folder_works(worker->arena, path, is_common))
		return 0;
	if (!vec_push(&worker->returned, path))
		return fail_memory(worker->err);
	/* Git removes `worktrees` and `modules` with the last that they held. */
	int rc = source->link.type && strstr(path, "/.git/") ? add_parents(worker, path, files) : 0;
	if (!rc)
		rc = check_spoilt(worker, path, files);
	worker->met_overwritten = worker->spoilt;
	if (!rc && is_common)
		rc = remove_damaged(worker, path);
	if (!rc)
		rc = fill_in(worker, path, files);
	worker->spoilt = NULL;
	return rc;
}

static int mend_object(void *context, const char *below, const struct entry *now,
                       const struct entry *wanted, struct unturn_error *err)
{
	(void)err;
	struct git_worker *worker = context;
	if (now->type != ENTRY_FILE || wanted->type != ENTRY_FILE || after_prefix(below, "info/") ||
	    oid_equal(&now->id, &wanted->id))
		return 0;
	const char *folder = worker->top;
	worker->met_overwritten = true;
	int rc = replace(worker, path_join(worker->arena, folder, below), wanted);
	worker->top = folder;
	return rc;
}

/* Adds what one of ITEM_PARTS has lost since `source`. `now` may be NULL. */
static int return_part(struct git_worker *worker, const struct repository *source,
                       const struct repository *now, const char *name)
{
	struct tree_reader *trees = worker->history->trees;
	const char *common = absolute_of(worker, source->common);
	const char *path = common ? path_join(worker->arena, common, name) : NULL;
	struct snapshot wanted = {.outside = ENTRY_UNCOVERED}, present = wanted;
	int rc = path ? folder_lookup(trees, &source->common_files, name, &wanted.inside,
	                              worker->err)
	              : fail_memory(worker->err);
	if (rc || wanted.inside.type != ENTRY_DIR)
		return rc;
	rc = add_parents(worker, path, &wanted.inside);
	if (!rc)
		rc = fill_in(worker, path, &wanted.inside);
	if (rc || !now || !ends_with(name, ITEM_OBJECTS))
		return rc;
	rc = folder_lookup(trees, &now->common_files, name, &present.inside, worker->err);
	worker->top = path;
	worker->met_overwritten = false;
	if (!rc)
		rc = snapshot_compare(trees, &present, &wanted, mend_object, worker, worker->err);
	return rc || !worker->met_overwritten ? rc : remove_damaged(worker, common);
}

static int return_parts(struct git_worker *worker, const struct repository_plan *repository)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < repository->items.count; i++) {
		const struct item_plan *item = &repository->items.items[i];
		const struct repository *source = NULL;
		if (item_plan_returns_part(item))
			rc = git_plan_state(&worker->plan->git, worker->plan->scan, item->source,
			                    repository->marker, &source, worker->err);
		if (!rc && source)
			rc = return_part(worker, source, repository->now, item->name);
		if (!rc && source && strcmp(item->name, ITEM_WORKTREES) == 0)
			rc = return_part(worker, source, NULL, ITEM_OBJECTS);
	}
	return rc;
}

/* A submodule's folder in `modules` outlives its checkout, so it goes only if it came with that. */
static int remove_new_module(struct git_worker *worker, const struct repository_plan *repository)
{
	const char *folder = repository->now->common, *below = change_git_item(folder);
	const struct repository *outer = NULL;
	struct entry then;
	if (!below)
		return 0;
	const char *marker = arena_copy(worker->arena, folder, (size_t)(below - folder) - 1);
	int rc = marker ? git_plan_state(&worker->plan->git, worker->plan->scan,
	                                 repository->whole.source, marker, &outer, worker->err)
	                : fail_memory(worker->err);
	if (rc || !outer || outer->link.type || outer->state != REPOSITORY_WHOLE)
		return rc;
	rc = folder_lookup(worker->history->trees, &outer->common_files, below, &then, worker->err);
	return rc || then.type != ENTRY_ABSENT
	               ? rc
	               : replace(worker, absolute_of(worker, folder), &then);
}

static int write_whole(struct git_worker *worker, const struct repository_plan *repository)
{
	static const struct entry nothing = {0};
	const struct repository *now = repository->now, *source = repository->source;
	const char *marker = absolute_of(worker, repository->marker);
	int rc = 0;
	if (!now) {
		rc = return_folder(worker, source, true);
		if (!rc && repository_is_linked_worktree(source))
			rc = return_folder(worker, source, false);
		/* Git may have collected what only this worktree's HEAD and index referred to. */
		if (!rc && repository_is_linked_worktree(source))
			rc = return_part(worker, source, NULL, ITEM_OBJECTS);
		if (!rc)
			rc = fill_in(worker, marker, &source->link);
	} else {
		rc = replace(worker, marker, source ? &source->common_files : &nothing);
		if (!rc && repository_is_linked_worktree(now))
			rc = replace(worker, absolute_of(worker, now->own), &nothing);
		else if (!rc && now->link.type)
			rc = remove_new_module(worker, repository);
	}
	return rc || !source ? rc : date_index(worker, source, source->index_time);
}

/* ---- Items ---- */

static struct stand_in *find_stand_in(const struct git_worker *worker, const char *real)
{
	for (size_t i = 0; i < worker->stand_ins.count; i++)
		if (strcmp(worker->stand_ins.items[i].real, real) == 0)
			return &worker->stand_ins.items[i];
	return NULL;
}

/* With a `shadow`, of a linked worktree's folder in it; else of a common folder. */
static int add_stand_in(struct git_worker *worker, const char *real, struct shadow *shadow)
{
	const struct history *history = worker->history;
	size_t number = worker->stand_ins.count;
	struct stand_in made = {real, .shadow = shadow, .plan = worker->plan, .root = worker->root};
	if (find_stand_in(worker, real))
		return 0;
	int rc = read_exactly(worker, real, REF_FILES, &made.before);
	if (!rc && shadow) {
		rc = shadow_add_worktree(shadow, number, &made.before, &made.dir);
	} else if (!rc) {
		struct shadow new = {
			history->store,
			history->trees,
			worker->arena,
			os_find_program(worker->arena, "git"),
			shadow_folder(worker->arena, history->store, worker->workspace, number),
			real,
			.err = worker->err};
		made.shadow = arena_copy(worker->arena, &new, sizeof new);
		if (!made.shadow || !new.program || !new.folder)
			return fail_memory(worker->err);
		rc = shadow_create(made.shadow, &made.before);
		made.dir = made.shadow->common;
	}
	return rc || vec_push(&worker->stand_ins, made) ? rc : fail_memory(worker->err);
}

/* From here on the journal notices any change, since it knows what each file holds now. */
static int check_unchanged(struct git_worker *worker, const struct repository *now,
                           const struct git_repo *live)
{
	const char *index = NULL;
	fact_list facts = {0};
	struct entry entry = {0};
	int rc = facts_read_index(&index, worker->arena, live, worker->err);
	if (!rc)
		rc = facts_read(&facts, worker->arena, live, index, worker->err);
	if (!rc)
		rc = facts_put(&facts, NULL, &entry, worker->err);
	vec_release(&facts);
	if (rc || entry_same(&entry, &now->facts))
		return rc;
	return fail(worker->err, UNTURN_STALE,
	            "git has changed %s meanwhile, so nothing was done; try again", live->common);
}

/* One repository's items, while they are written. */
struct item_work {
	const struct repository_plan *repository;
	struct git_repo live;
	struct shadow *shadow;
	const char *dir;    /* stands for the work tree's own folder */
	struct entry index; /* the folder with the index as it is now */
	fact_list refs;     /* to set */
	VEC(const struct repository *) recovered;
};

static int source_of(struct git_worker *worker, const struct item_work *work, int64_t capture,
                     const struct repository **out)
{
	int rc = git_plan_state(&worker->plan->git, worker->plan->scan, capture,
	                        work->repository->marker, out, worker->err);
	if (rc || *out)
		return rc;
	return fail(worker->err, UNTURN_NOT_FOUND,
	            "the earlier state of %s is no longer in the store; go back without --git",
	            work->live.common);
}

/* All that the repository had then and has lost since, which is sure to hold all that is needed. */
static int recover_objects(struct git_worker *worker, struct item_work *work, int64_t capture)
{
	struct tree_reader *trees = worker->history->trees;
	const struct repository *source;
	struct entry objects, present;
	int rc = source_of(worker, work, capture, &source);
	for (size_t i = 0; !rc && i < work->recovered.count; i++)
		if (entry_equal(&work->recovered.items[i]->common_files, &source->common_files))
			return 0;
	if (!rc)
		rc = folder_lookup(trees, &source->common_files, "objects", &objects, worker->err);
	if (!rc)
		rc = folder_lookup(trees, &work->repository->now->common_files, ITEM_OBJECTS,
		                   &present, worker->err);
	if (rc)
		return rc;
	if (!vec_push(&work->recovered, source))
		return fail_memory(worker->err);
	rc = shadow_recover_objects(work->shadow, work->dir, &objects, &present);
	return rc ? rc : return_part(worker, source, NULL, ITEM_LARGE_FILES);
}

static int add_ref(struct git_worker *worker, struct item_work *work, const char *name,
                   const char *value)
{
	return vec_push(&work->refs, (struct fact){name, value}) ? 0 : fail_memory(worker->err);
}

/* Gives the names in the work tree's own folder that match what they were in `source`. */
static int replace_matching(struct git_worker *worker, const struct item_work *work,
                            const struct entry *source, const char *patterns, bool removes)
{
	const struct entry *sides[] = {source, &work->repository->now->own_files};
	int rc = 0;
	for (size_t side = 0; !rc && side <= removes; side++) {
		struct tree_listing *listing = NULL;
		const struct tree_item *item;
		rc = listing_get(&listing, worker->history->trees, sides[side], 0, worker->err);
		for (size_t i = 0; !rc && (item = listing_at(listing, i)); i++) {
			struct entry wanted;
			if (folder_name_matches(item->name, patterns) &&
			    !(rc = folder_lookup(worker->history->trees, source, item->name,
			                         &wanted, worker->err)))
				rc = replace(worker,
				             path_join(worker->arena, work->live.dir, item->name),
				             &wanted);
		}
		listing_drop(listing);
	}
	return rc;
}

static int write_operation(struct git_worker *worker, struct item_work *work,
                           const struct item_plan *item)
{
	const struct repository *source;
	const fact_list *now = &work->repository->base.facts;
	fact_list then = {0};
	int rc = source_of(worker, work, item->source, &source);
	if (!rc)
		rc = replace_matching(worker, work, &source->own_files, OPERATION_FILES, true);
	if (!rc)
		rc = facts_load(&then, worker->arena, worker->history->store, &source->facts,
		                worker->err);
	for (size_t i = 0; !rc && i < now->count + then.count; i++) {
		const char *name =
			i < now->count ? now->items[i].name : then.items[i - now->count].name;
		const char *ref = after_prefix(name, FACT_STEP), *wanted = facts_get(&then, name);
		bool exists = false;
		if (!ref || (i >= now->count && facts_get(now, name)) ||
		    text_equal(facts_get(now, name), wanted))
			continue;
		/* These refs do not keep their objects from git's collection. */
		if (wanted)
			rc = shadow_has_object(work->shadow, work->dir, wanted, &exists);
		if (!rc)
			rc = add_ref(worker, work, ref, exists ? wanted : NULL);
	}
	vec_release(&then);
	return rc;
}

static int merge_index(struct git_worker *worker, struct item_work *work,
                       const struct item_plan *item, struct entry *out)
{
	struct index_step *steps = arena_array(worker->arena, item->steps.count, sizeof *steps);
	int rc = steps ? 0 : fail_memory(worker->err);
	for (size_t i = 0; !rc && i < item->steps.count; i++) {
		const struct git_step *step = &item->steps.items[i];
		const struct repository *from, *to;
		if (!(rc = source_of(worker, work, step->from_capture, &from)) &&
		    !(rc = source_of(worker, work, step->to_capture, &to)))
			steps[i] = (struct index_step){from->own_files, to->own_files};
	}
	if (!rc)
		rc = shadow_merge_index(work->shadow, work->dir, &work->index, steps,
		                        item->steps.count);
	return rc ? rc
	          : read_exactly(worker, path_join(worker->arena, work->dir, "index"), NULL, out);
}

static int write_index(struct git_worker *worker, struct item_work *work,
                       const struct item_plan *item)
{
	const struct repository *now = work->repository->now, *source = now;
	struct tree_reader *trees = worker->history->trees;
	const char *path = path_join(worker->arena, work->live.dir, "index");
	struct entry before, wanted;
	int rc = path ? folder_lookup(trees, &work->index, "index", &before, worker->err)
	              : fail_memory(worker->err);
	if (!rc && item->is_merged) {
		rc = merge_index(worker, work, item, &wanted);
	} else if (!rc && !(rc = source_of(worker, work, item->source, &source))) {
		rc = folder_lookup(trees, &source->own_files, "index", &wanted, worker->err);
		if (!rc)
			rc = replace_matching(worker, work, &source->own_files, "sharedindex.*",
			                      false);
	}
	if (!rc)
		rc = add_differences(worker, path, &before, &wanted, &now->own_files);
	return rc ? rc : date_index(worker, now, source->index_time);
}

static int write_file(struct git_worker *worker, const struct item_work *work,
                      const struct item_plan *item)
{
	const char *folder = item_is_own_file(item->name) ? work->live.dir : work->live.common;
	const char *path = path_join(worker->arena, folder, item->name);
	if (!path)
		return fail_memory(worker->err);
	int rc = item->wanted.type ? add_parents(worker, path, &work->repository->now->own_files)
	                           : 0;
	return rc ? rc : add_action(worker, path, &item->now, &item->wanted);
}

static int write_item(struct git_worker *worker, struct item_work *work,
                      const struct item_plan *item)
{
	enum unturn_git_kind kind = item_kind(item->name);
	if (kind == UNTURN_GIT_FILE)
		return write_file(worker, work, item);
	if (kind == UNTURN_GIT_REPOSITORY)
		return 0;
	/* What is merged may have parts from each step. */
	bool is_merged = item->is_merged || kind == UNTURN_GIT_STASH;
	int rc = 0;
	for (size_t i = is_merged ? 0 : item->steps.count - 1; !rc && i < item->steps.count; i++)
		if (item->steps.items[i].to.type != ENTRY_ABSENT)
			rc = recover_objects(worker, work, item->steps.items[i].to_capture);
	if (rc)
		return rc;
	if (kind == UNTURN_GIT_INDEX)
		return write_index(worker, work, item);
	if (kind == UNTURN_GIT_OPERATION)
		return write_operation(worker, work, item);
	return add_ref(worker, work, item->name, item->wanted_value);
}

static int write_items(struct git_worker *worker, const struct repository_plan *repository)
{
	const struct repository *now = repository->now;
	struct item_work work = {repository, .live = {.top = worker->plan->scan->workspace.path,
	                                              .dir = absolute_of(worker, now->own),
	                                              .common = absolute_of(worker, now->common)}};
	const char *reason = arena_format(worker->arena, "unturn: %s",
	                                  unturn_operation_name(worker->plan->request->kind));
	if (!work.live.dir || !work.live.common || !reason)
		return fail_memory(worker->err);
	int rc = add_stand_in(worker, work.live.common, NULL);
	if (rc)
		return rc;
	work.shadow = find_stand_in(worker, work.live.common)->shadow;
	rc = add_stand_in(worker, work.live.dir, work.shadow);
	if (rc)
		return rc;
	work.dir = find_stand_in(worker, work.live.dir)->dir;
	rc = read_exactly(worker, work.live.dir, "index|sharedindex.*", &work.index);
	if (!rc)
		rc = check_unchanged(worker, now, &work.live);
	for (size_t i = 0; !rc && i < repository->items.count; i++)
		if (item_plan_writes(&repository->items.items[i]))
			rc = write_item(worker, &work, &repository->items.items[i]);
	if (!rc)
		rc = shadow_set_refs(work.shadow, work.dir, &work.refs, reason);
	vec_release(&work.refs);
	vec_release(&work.recovered);
	return rc;
}

static int add_pack(void *context, const char *path, const struct entry *entry,
                    struct unturn_error *err)
{
	(void)err;
	struct git_worker *worker = context;
	struct stat info;
	struct entry wanted = *entry;
	if (entry->type != ENTRY_FILE || ends_with(path, ".rev") ||
	    !os_lstat(AT_FDCWD, path, &info))
		return 0;
	wanted.uid = worker->model->uid;
	wanted.gid = worker->model->gid;
	wanted.mode = worker->model->mode & (S_IRUSR | S_IRGRP | S_IROTH);
	int rc = add_parents(worker, path, worker->model);
	return rc ? rc
	          : add_action(worker, arena_text(worker->arena, path), &(struct entry){0},
	                       &wanted);
}

/* What git has made of a stand-in goes into the real folder. */
static int adopt(struct git_worker *worker, const struct stand_in *stand_in)
{
	struct entry after, packs = {0};
	const char *real_packs = path_join(worker->arena, stand_in->real, "objects/pack");
	worker->plan = stand_in->plan;
	worker->root = stand_in->root;
	int rc = real_packs ? read_exactly(worker, stand_in->dir, REF_FILES, &after)
	                    : fail_memory(worker->err);
	if (!rc)
		rc = add_differences(worker, stand_in->real, &stand_in->before, &after,
		                     &stand_in->before);
	if (!rc && stand_in->dir == stand_in->shadow->common)
		rc = read_exactly(worker, shadow_pack_folder(stand_in->shadow), "pack-*", &packs);
	if (!rc)
		rc = snapshot_walk(worker->history->trees, real_packs, &packs, add_pack, worker,
		                   worker->err);
	return rc ? rc : pass_actions(worker);
}

/* A repository goes before its worktrees and submodules, whose folders may come back with it. */
static int write_plan(struct git_worker *worker, bool linked)
{
	const struct git_plan *plan = &worker->plan->git;
	int rc = 0;
	for (size_t i = 0; !rc && i < plan->repositories.count; i++) {
		const struct repository_plan *repository = &plan->repositories.items[i];
		const struct repository *known =
			repository->source ? repository->source : repository->now;
		if (!known || (known->link.type != ENTRY_ABSENT) != linked)
			continue;
		if (item_plan_writes(&repository->whole))
			rc = write_whole(worker, repository);
		else if (!(rc = return_parts(worker, repository)) &&
		         repository_plan_needs_git(repository))
			rc = write_items(worker, repository);
	}
	return rc ? rc : pass_actions(worker);
}

/* A repository's folder that is not called `.git`, as a bare one is, may be among the files too. */
static int take_created(struct git_worker *worker, const struct plan *plan,
                        const struct apply_root *root)
{
	for (size_t i = 0; i < root->count; i++) {
		const struct action *action = &root->actions[i];
		if (action->before.type != ENTRY_ABSENT)
			continue;
		const char *path =
			path_join(worker->arena, plan->scan->workspace.path, action->path);
		if (!path || !map_put(&worker->taken, span_of(path), worker))
			return fail_memory(worker->err);
	}
	return 0;
}

int git_work_add_actions(struct plan *plans, size_t count, struct apply_root *const *roots,
                         struct unturn_error *err)
{
	bool any = false;
	for (size_t i = 0; i < count; i++)
		any |= git_plan_writes(&plans[i].git);
	if (!any)
		return 0;
	const struct history *history = plans->scan->history;
	struct git_worker worker = {history, plans->scan->arena, plans->goal->workspace,
	                            .err = err};
	int rc = shadow_delete_folder(history->store, worker.workspace, err);
	for (size_t i = 0; !rc && i < count; i++)
		rc = take_created(&worker, &plans[i], roots[i]);
	for (int linked = 0; linked <= 1; linked++) {
		for (size_t i = 0; !rc && i < count; i++) {
			worker.plan = &plans[i];
			worker.root = roots[i];
			rc = write_plan(&worker, linked);
		}
	}
	for (size_t i = 0; !rc && i < worker.stand_ins.count; i++)
		rc = adopt(&worker, &worker.stand_ins.items[i]);
	shadow_delete_folder(history->store, worker.workspace, &(struct unturn_error){0});
	vec_release(&worker.stand_ins);
	vec_release(&worker.returned);
	vec_release(&worker.actions);
	map_release(&worker.taken);
	return rc;
}

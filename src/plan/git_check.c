#include "plan/git_check.h"

#include "base/path.h"
#include "base/text.h"
#include "os/file.h"
#include "os/process.h"
#include "repository/folder.h"

static int has_parent(struct plan *plan, const char *marker, bool *out, struct unturn_error *err)
{
	struct span name = {(const uint8_t *)marker, path_parent_size(marker)};
	struct path_plan *parent = map_get(&plan->by_path, name);
	if (parent && parent->wanted.type != ENTRY_GAP) {
		*out = parent->wanted.type == ENTRY_DIR;
		return 0;
	}
	struct stat info;
	const char *absolute = path_join(plan->scan->arena, plan->scan->workspace.path, marker);
	const char *folder = absolute ? path_parent(plan->scan->arena, absolute) : NULL;
	*out = folder && !os_lstat(AT_FDCWD, folder, &info) && S_ISDIR(info.st_mode);
	return folder ? 0 : fail_memory(err);
}

/* What is left of a repository may be filled in, but nothing else at its place is replaced. */
static bool has_room(const struct plan *plan, const struct repository *source)
{
	const char *path = path_join(plan->scan->arena, plan->scan->workspace.path, source->marker);
	struct stat info;
	if (!path || os_lstat(AT_FDCWD, path, &info))
		return true;
	return S_ISDIR(info.st_mode) ? !source->link.type : source->link.type || !info.st_size;
}

/* A part of a repository that was asked for by name is a gap among the files, and no loss. */
static int acquit_named(struct plan *plan, struct path_plan *planned, struct unturn_error *err)
{
	const char *item = change_git_item(planned->path), *marker = planned->path;
	const struct repository *then = NULL;
	if (item && !folder_name_matches(item, "HEAD|index|config|refs*|hooks*|info*"))
		return 0;
	if (item && !(marker = arena_copy(plan->scan->arena, marker, (size_t)(item - marker) - 1)))
		return fail_memory(err);
	int rc = git_plan_state(&plan->git, plan->scan, plan->goal->since, marker, &then, err);
	planned->is_lost = !then;
	return rc;
}

/* A repository among named targets is out of view once their turn is over, and need not be gone. */
static int bring_into_view(struct plan *plan, const char *marker, struct unturn_error *err)
{
	struct entry entry;
	int rc = snapshot_lookup(plan->scan->history->trees, &plan->scan->checkpoint.snapshot,
	                         marker, &entry, err);
	if (rc || entry.type != ENTRY_GAP || entry.reason != GAP_UNCOVERED)
		return rc;
	return vec_push(&plan->gaps_to_save, (struct forced_path){marker, FORCE_PAST_LIMITS, false})
	               ? 0
	               : fail_memory(err);
}

int git_check_fit(struct plan *plan, struct unturn_error *err)
{
	int rc = 0;
	for (size_t i = 0; !rc && plan->request->paths.count && i < plan->paths.count; i++) {
		struct path_plan *planned = plan->paths.items[i];
		if (planned->is_lost && planned->cause == GAP_REPOSITORY &&
		    planned->path_history.end.type == ENTRY_GAP &&
		    plan->scan->history->settings->git)
			rc = acquit_named(plan, planned, err);
	}
	for (size_t i = 0; !rc && i < plan->git.repositories.count; i++) {
		struct repository_plan *repository = &plan->git.repositories.items[i];
		struct item_plan *whole = &repository->whole;
		bool fits = true;
		if (!repository->now && !plan->request->allowed)
			rc = bring_into_view(plan, repository->marker, err);
		if (!rc && item_plan_writes(whole) && !repository->now)
			rc = has_parent(plan, repository->marker, &fits, err);
		if (item_plan_writes(whole) && !repository->now &&
		    !(fits && has_room(plan, repository->source))) {
			whole->outcome = ITEM_CONFLICT;
			whole->reason = "in-the-way";
			whole->why = fits ? "something else is in its place"
			                  : "its folder does not come back";
			for (size_t j = 0; j < repository->items.count; j++)
				repository->items.items[j].outcome = ITEM_UNASKED;
		}
		/* What becomes of it is told with the repository, and not as a gap among the files.
		 */
		struct path_plan *planned = map_get(&plan->by_path, span_of(repository->marker));
		if (planned && (whole->outcome || repository->now))
			planned->is_lost = false;
		if (planned && item_plan_writes(whole))
			planned->is_left = false;
		if (item_plan_writes(whole) && repository->source &&
		    (planned = map_get(&plan->by_path, span_of(repository->source->common))))
			planned->is_lost = false;
	}
	return rc;
}

static int check_lock(const struct plan *plan, const char *folder, const char *name,
                      struct unturn_error *err)
{
	struct arena *arena = plan->scan->arena;
	const char *dir = path_join(arena, plan->scan->workspace.path, folder);
	const char *path = dir ? arena_format(arena, "%s/%s.lock", dir, name) : NULL;
	struct stat info;
	if (!path)
		return fail_memory(err);
	if (os_lstat(AT_FDCWD, path, &info))
		return 0;
	return fail(
		err, UNTURN_REFUSED,
		"git holds the lock %s; let it finish, or remove that file if no git is running, "
		"and try again",
		path);
}

static int check_locks(const struct plan *plan, const struct repository_plan *repository,
                       struct unturn_error *err)
{
	static const char *const usual[] = {"index", "HEAD", "packed-refs", "reftable/tables.list"};
	const char *folders[] = {repository->now->own, repository->now->common};
	int rc = 0;
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		/* In the common folder, the first two are another work tree's. */
		for (size_t j = i ? 2 : 0; !rc && j < COUNT_OF(usual); j++)
			rc = check_lock(plan, folders[i], usual[j], err);
		for (size_t j = 0; !rc && j < repository->items.count; j++) {
			const struct item_plan *item = &repository->items.items[j];
			if (item_plan_writes(item) && !is_one_of(item->name, "index|HEAD"))
				rc = check_lock(plan, folders[i], item->name, err);
		}
	}
	return rc;
}

/* New files take their owner and mode from the repository's folder. */
static int check_readable(const struct repository *now, struct unturn_error *err)
{
	if (now->common_files.type != ENTRY_GAP && now->own_files.type != ENTRY_GAP)
		return 0;
	return fail(
		err, UNTURN_REFUSED,
		"cannot change the repository %s, as it cannot be read; check its owner and permissions, or go back without --git",
		now->marker);
}

int git_check_writable(const struct plan *plans, size_t count, struct unturn_error *err)
{
	bool needs_git = false;
	int rc = 0;
	for (size_t i = 0; i < count; i++) {
		const struct plan *plan = &plans[i];
		for (size_t j = 0; !rc && j < plan->git.repositories.count; j++) {
			const struct repository_plan *repository = &plan->git.repositories.items[j];
			needs_git |= repository_plan_needs_git(repository);
			if (repository->now &&
			    (item_plan_writes(&repository->whole) ||
			     repository_plan_needs_git(repository)) &&
			    !(rc = check_readable(repository->now, err)))
				rc = check_locks(plan, repository, err);
		}
	}
	if (rc || !needs_git || os_find_program(plans->scan->arena, "git"))
		return rc;
	return fail(
		err, UNTURN_REFUSED,
		"changing a repository takes the program git, which is not on PATH; install it, "
		"or go back without --git");
}

#include "plan/recheck.h"

#include "apply/match.h"
#include "base/path.h"

enum {
	/* Hashing this much takes about as long as scanning a large workspace. */
	MOST_BYTES_HASHED = 64 << 20
};

static bool scan_everything(struct workspace_scan *scan)
{
	scan->thorough = true;
	scan->stale |= scan->watched;
	return scan->watched;
}

static int suspect(struct workspace_scan *scan, const char *path, bool deep,
                   struct unturn_error *err)
{
	struct forced_path named = {path, .deep = deep};
	return vec_push(&scan->suspects, named) ? 0 : fail_memory(err);
}

int recheck_prepare(struct workspace_scan *scan, const struct plan_request *request,
                    struct unturn_error *err)
{
	int rc = 0;
	scan->thorough = request->is_retry;
	for (size_t i = 0; !rc && i < request->paths.count; i++) {
		const char *path = request->paths.items[i];
		if (path_below(path, scan->workspace.path))
			scan->thorough = true;
		else if (path_below(scan->workspace.path, path))
			rc = suspect(scan, workspace_relative(&scan->workspace, path), true, err);
	}
	return rc;
}

bool recheck_goals(const struct locked_set *set, const struct goals *goals,
                   const struct plan_request *request)
{
	bool due = false;
	for (size_t i = 0; !request->paths.count && i < goals->list.count; i++) {
		const struct goal *goal = &goals->list.items[i];
		if (goal->exact && goal_is_whole(goal))
			due |= scan_everything(locked_set_find(set, goal->workspace));
	}
	/*
	 * No turn must be passed over by mistake. An open one may only seem to have changed
	 * nothing, and a missed write may have cleared the way for one that met a conflict.
	 */
	bool picks_turn = request->kind == UNTURN_OPERATION_UNDO && !request->options->ref;
	for (size_t i = 0; picks_turn && i < set->scans.count; i++)
		if (goals->passed_stuck || set->scans.items[i]->claims.claimants.count)
			due |= scan_everything(set->scans.items[i]);
	return due;
}

/* What is found between turns is the user's and stays. During one, it may be the turn's. */
static bool reverses_open_turn(const struct plan *plan)
{
	const struct claims *claims = &plan->scan->claims;
	for (size_t i = 0; i < claims->claimants.count; i++)
		if (roles_reverse_turn(&plan->roles, claims->claimants.items[i].turn.id,
		                       CAPTURE_PENDING))
			return true;
	return false;
}

static bool is_cheap_to_compare(const struct plan *plan)
{
	uint64_t bytes = 0;
	for (size_t i = 0; i < plan->paths.count; i++)
		if (plan->paths.items[i]->path_history.end.type == ENTRY_FILE)
			bytes += plan->paths.items[i]->path_history.end.size;
	return bytes <= MOST_BYTES_HASHED;
}

/* A failure to look counts as a difference, and is left for the scan to explain. */
static bool is_on_disk(struct dir_cursor *cursor, const char *path, const struct entry *entry)
{
	struct stat info = {0};
	struct oid id;
	int rc = dir_cursor_stat(cursor, path, &info);
	if (entry->type == ENTRY_ABSENT)
		return path_is_gone(rc);
	/* Only the size of a gap is known, and only if it was sighted. */
	if (entry->type == ENTRY_GAP)
		return rc || !entry->sighted || !S_ISREG(info.st_mode) ||
		       (uint64_t)info.st_size == entry->seen.size;
	if (rc || !match_status(entry, &info, MATCH_ALL))
		return false;
	return entry->type == ENTRY_DIR ||
	       (!match_hash(cursor, path, &info, &id) && oid_equal(&id, &entry->id));
}

/* `*out` is NULL if none differs. */
static int find_difference(const struct plan *plan, const struct path_plan **out,
                           struct unturn_error *err)
{
	const char *root = plan->scan->workspace.path, *absent = NULL;
	struct dir_cursor cursor = dir_cursor_start(root);
	struct buf absolute = {0};
	*out = NULL;
	for (size_t i = 0; !*out && !absolute.failed && i < plan->paths.count; i++) {
		const struct path_plan *planned = plan->paths.items[i];
		const struct entry *entry = &planned->path_history.end;
		/* Paths outside the workspace are never taken on a watcher's word. */
		if (planned->path[0] == '/' || (absent && path_below(absent, planned->path)))
			continue;
		absent = entry->type == ENTRY_ABSENT ? planned->path : NULL;
		buf_resize(&absolute, 0);
		buf_add_text(&absolute, root);
		if (planned->path[0])
			path_push(&absolute, planned->path);
		if (!absolute.failed && !is_on_disk(&cursor, buf_text(&absolute), entry))
			*out = planned;
	}
	int rc = absolute.failed ? fail_memory(err) : 0;
	buf_release(&absolute);
	dir_cursor_release(&cursor);
	return rc;
}

int recheck_plan(const struct plan *plan, bool *due, struct unturn_error *err)
{
	struct workspace_scan *scan = plan->scan;
	if (!scan->watched || plan->request->options->keeps_code)
		return 0;
	if (reverses_open_turn(plan) || !is_cheap_to_compare(plan)) {
		*due |= scan_everything(scan);
		return 0;
	}
	const struct path_plan *differing;
	int rc = find_difference(plan, &differing, err);
	if (rc || !differing)
		return rc;
	*due |= scan_everything(scan);
	/* A write through a mapping can leave the file's times alone, so have it read. */
	return suspect(scan, differing->path, false, err);
}

#include "plan/operation.h"

#include "base/path.h"
#include "base/text.h"
#include "plan/explain.h"
#include "plan/git_check.h"
#include "plan/in_use.h"
#include "plan/later_names.h"
#include "plan/moved.h"
#include "plan/moves.h"
#include "plan/nested.h"
#include "plan/picks.h"
#include "plan/recheck.h"
#include "plan/reserved.h"
#include "plan/settle.h"

#define SHORT_COMMIT "%.12s"

struct movement {
	const char *expected_branch; /* the origin's, or the last that an agent chose */
	unsigned by_user;            /* enum head_move: what happened outside the turns */
	unsigned by_reversed;        /* enum head_move: what the turns that go did */
};

static void note_move(const struct plan *plan, const struct checkpoint *checkpoint,
                      struct movement *movement)
{
	if (!checkpoint->mover) {
		movement->by_user |= checkpoint->head_move;
		return;
	}
	if (checkpoint->head_move & HEAD_SWITCHED)
		movement->expected_branch = checkpoint->head.branch;
	if (roles_reverse_turn(&plan->roles, checkpoint->mover, checkpoint->id))
		movement->by_reversed |= checkpoint->head_move;
}

static int find_movement(const struct plan *plan, int64_t since, struct movement *movement,
                         struct unturn_error *err)
{
	const struct workspace_scan *scan = plan->scan;
	id_list captures = {0};
	int rc = captures_moving_head(scan->history, scan->workspace.id, since, &captures, err);
	for (size_t i = 0; !rc && i < captures.count; i++) {
		struct checkpoint checkpoint;
		rc = checkpoint_load(scan->history, scan->arena, captures.items[i], &checkpoint,
		                     err);
		note_move(plan, &checkpoint, movement);
	}
	note_move(plan, &scan->checkpoint, movement);
	vec_release(&captures);
	return rc;
}

static int refuse_jump(const struct plan *plan, const struct git_head *then,
                       const struct git_head *now, struct unturn_error *err)
{
	const struct workspace_scan *scan = plan->scan;
	struct git_repo repo;
	int rc = git_repo_find(&repo, scan->arena, scan->workspace.path, err);
	if (rc)
		return rc;
	const char *way = "Pass --git to take HEAD back with them";
	if (repo.has_jj)
		way = "Go back with `jj op log` and `jj op restore`";
	else if (!git_plan_knows_head(&plan->git, &scan->workspace))
		way = "Git's state was not recorded then, so move HEAD back with git and try again";
	else if (plan->request->options->git)
		way = "Not even --git takes HEAD back, as it or its branch has moved again since, or "
		      "as the paths leave it out: move it with git and try again";
	return fail(err, UNTURN_REFUSED,
	            "the agent moved git's HEAD from " SHORT_COMMIT " to " SHORT_COMMIT
	            " other than by committing (a pull, rebase, reset or checkout), so restoring "
	            "the files alone would stage a revert of those commits. %s; or pass --force",
	            then->commit, now->commit ? now->commit : "nothing", way);
}

/*
 * Refuses a plan, unless it is forced, where git's branch or HEAD has moved so that restoring files
 * alone would mislead. Otherwise sets `note` if the user should know of an agent's commits.
 */
static int guard_check(const struct plan *plan, const char **note, enum unturn_refusal *refusal,
                       struct unturn_error *err)
{
	const struct workspace_scan *scan = plan->scan;
	/* If the origin was pruned, the next capture knows best which branch it was on. */
	struct checkpoint origin;
	int64_t id = 0;
	int rc =
		capture_at_or_after(scan->history, scan->workspace.id, plan->goal->since, &id, err);
	if (!rc)
		rc = checkpoint_load(scan->history, scan->arena, id, &origin, err);
	if (rc)
		return rc;
	const struct git_head *then = &origin.head, *now = &scan->checkpoint.head;
	struct movement movement = {.expected_branch = then->branch};
	bool moved = !text_equal(then->commit, now->commit),
	     switched = !text_equal(then->branch, now->branch);
	bool forced = plan->request->options->force;
	if (!(then->branch || then->commit) || !(now->branch || now->commit) ||
	    !(moved || switched))
		return 0;
	rc = find_movement(plan, origin.id, &movement, err);
	if (rc)
		return rc;
	/* Another name for the commit that the turns left changes nothing about the files. */
	bool user_moved = moved && movement.by_user & (HEAD_COMMITTED | HEAD_JUMPED);
	if (!forced && switched && user_moved &&
	    !text_equal(now->branch, movement.expected_branch)) {
		*refusal = UNTURN_REFUSAL_GIT_BRANCH;
		return fail(err, UNTURN_REFUSED,
		            "git's branch has changed since then, from %s to %s; switch back "
		            "first, or pass --force to "
		            "change the files of this branch",
		            movement.expected_branch ? movement.expected_branch : "a detached HEAD",
		            now->branch ? now->branch : "a detached HEAD");
	}
	if (!forced && moved && then->commit && movement.by_reversed & HEAD_JUMPED) {
		*refusal = UNTURN_REFUSAL_GIT_HEAD;
		return refuse_jump(plan, then, now, err);
	}
	if (!moved || !now->commit || !(movement.by_reversed & HEAD_COMMITTED))
		return 0;
	*note = arena_format(plan->scan->arena,
	                     "The agent committed: git's HEAD was " SHORT_COMMIT
	                     " and is now " SHORT_COMMIT
	                     ". Only the files go back; the commits stay.",
	                     then->commit ? then->commit : "unborn", now->commit);
	return *note ? 0 : fail_memory(err);
}

/* A gap that is saved may be a directory with gaps of its own, which a third scan saves whole. */
enum {
	MOST_SCANS = 3
};

static void release_plans(struct operation *operation)
{
	while (operation->plan_count)
		plan_release(&operation->plans[--operation->plan_count]);
}

void operation_release(struct operation *operation)
{
	release_plans(operation);
	unlock_return(&operation->loans);
	vec_release(&operation->notes);
	goals_release(&operation->goals);
	merger_release(&operation->merger);
	locked_set_release(&operation->set);
}

/* The goals say what to lock, and depend on what is scanned there: repeat until both agree. */
static int find_goals(struct operation *operation, struct unturn_error *err)
{
	struct locked_set *set = &operation->set;
	for (;;) {
		int rc = goals_find(&operation->goals, set, operation->request, err);
		if (rc || !set->scans.count)
			return rc;
		bool scans = !locked_set_is_locked(set);
		if (scans)
			rc = locked_set_lock(set, err);
		for (size_t i = 0; !rc && scans && i < set->scans.count; i++)
			rc = recheck_prepare(set->scans.items[i], operation->request, err);
		scans |= recheck_goals(set, &operation->goals, operation->request);
		if (!scans)
			return 0;
		if (!rc)
			rc = locked_set_scan(set, err);
		if (rc)
			return rc;
	}
}

/* A repository outside the workspace is scanned only while a turn follows it. */
static int want_repositories(struct plan *plan, struct unturn_error *err)
{
	const struct workspace_scan *scan = plan->scan;
	int rc = 0;
	for (size_t i = 0; !rc && !plan->request->allowed && i < plan->git.repositories.count;
	     i++) {
		const struct repository_plan *repository = &plan->git.repositories.items[i];
		struct forced_path marker = {repository->marker, FORCE_PAST_IGNORE, false};
		struct entry entry;
		if (repository->now || marker.path[0] != '/')
			continue;
		rc = snapshot_lookup(scan->history->trees, &scan->checkpoint.snapshot, marker.path,
		                     &entry, err);
		if (!rc && entry.type == ENTRY_GAP && entry.reason == GAP_UNCOVERED &&
		    !vec_push(&plan->gaps_to_save, marker))
			rc = fail_memory(err);
	}
	return rc;
}

static int make_plan(struct operation *operation, struct plan *plan, struct unturn_error *err)
{
	int rc = plan_decide(plan, err);
	if (!rc)
		rc = picks_decide(plan, err);
	if (!rc)
		rc = settle_conflicts(plan, err);
	if (!rc)
		rc = reserved_decide(plan, err);
	if (!rc)
		rc = git_plan_make(&plan->git,
		                   &(struct git_planning){plan->request, &plan->roles, plan->scan,
		                                          plan->merger},
		                   err);
	if (!rc)
		rc = want_repositories(plan, err);
	if (!rc)
		rc = nested_leave_worktrees(plan, &operation->goals, &operation->set, err);
	database_list databases = {0};
	if (!rc)
		rc = databases_plan(plan, &databases, err);
	/* Each pass can leave a path alone, which may keep its folder, its new name or its
	 * database. */
	for (bool again = true; !rc && again;) {
		again = false;
		rc = plan_fit_into_tree(plan, err);
		if (!rc && !operation->request->options->all)
			rc = moved_hold(plan, &again, err);
		if (!rc)
			rc = databases_keep_whole(plan, &databases, &again, err);
		if (!rc && !operation->request->options->force)
			rc = in_use_leave(plan, &databases, &again, err);
	}
	vec_release(&databases);
	if (!rc)
		rc = git_check_fit(plan, err);
	return rc ? rc : explain_conflicts(plan, err);
}

static int make_plans(struct operation *operation, struct unturn_error *err)
{
	int rc = 0;
	release_plans(operation);
	for (size_t i = 0; !rc && i < operation->goals.list.count; i++) {
		const struct goal *goal = &operation->goals.list.items[i];
		struct plan *plan = &operation->plans[operation->plan_count++];
		*plan = (struct plan){.goal = goal,
		                      .request = operation->request,
		                      .scan = locked_set_find(&operation->set, goal->workspace),
		                      .merger = &operation->merger};
		if (!operation->request->options->keeps_code)
			rc = make_plan(operation, plan, err);
	}
	return rc;
}

/* Each round opens the paths that the last has brought into view, so the depth bounds them. */
static int make_unlocked_plans(struct operation *operation, struct unturn_error *err)
{
	for (;;) {
		size_t lent = operation->loans.count;
		int rc = unlock_attribute(&operation->loans, err);
		if (!rc)
			rc = make_plans(operation, err);
		for (size_t i = 0; !rc && i < operation->plan_count; i++)
			rc = unlock_lend(&operation->loans, &operation->plans[i], err);
		if (rc || operation->loans.count == lent)
			return rc;
		rc = locked_set_scan(&operation->set, err);
		if (rc)
			return rc;
	}
}

/* Where a plan would replace a gap, scans again with that path forced, and plans again. */
static int plan_with_all_saved(struct operation *operation, struct unturn_error *err)
{
	for (int scans = 1;; scans++) {
		int rc = make_unlocked_plans(operation, err);
		bool any = false;
		for (size_t i = 0; !rc && scans < MOST_SCANS && i < operation->plan_count; i++) {
			struct plan *plan = &operation->plans[i];
			for (size_t j = 0; !rc && j < plan->gaps_to_save.count; j++)
				rc = workspace_scan_follow(plan->scan, plan->gaps_to_save.items[j],
				                           0, err);
			any |= plan->gaps_to_save.count > 0;
		}
		if (!rc && any)
			rc = locked_set_scan(&operation->set, err);
		if (rc || !any)
			return rc;
	}
}

static int complete_moves(struct operation *operation, struct unturn_error *err)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < operation->goals.list.count; i++) {
		const struct goal *goal = &operation->goals.list.items[i];
		rc = moves_complete(locked_set_find(&operation->set, goal->workspace), goal,
		                    &operation->notes, err);
	}
	return rc;
}

/* A scan that was thorough stays so, and so each workspace causes one more round at most. */
static int plan_until_sure(struct operation *operation, struct unturn_error *err)
{
	for (;;) {
		int rc = find_goals(operation, err);
		if (!rc && !operation->request->options->keeps_code)
			rc = complete_moves(operation, err);
		if (rc)
			return rc;
		operation->plans = arena_array(&operation->set.arena, operation->goals.list.count,
		                               sizeof *operation->plans);
		rc = operation->plans ? plan_with_all_saved(operation, err) : fail_memory(err);
		bool due = false;
		for (size_t i = 0; !rc && i < operation->plan_count; i++)
			rc = recheck_plan(&operation->plans[i], &due, err);
		if (rc || !due)
			return rc;
		release_plans(operation);
		rc = locked_set_scan(&operation->set, err);
		if (rc)
			return rc;
	}
}

/* An undo or redo that writes nothing still marks its changes as taken out. */
static bool has_effect(const struct plan *plan)
{
	for (size_t i = 0; i < plan->paths.count; i++) {
		const struct path_plan *planned = plan->paths.items[i];
		if (path_plan_writes(planned) || planned->conflict ||
		    (plan->goal->kind != UNTURN_OPERATION_RESTORE && planned->change_count))
			return true;
	}
	return false;
}

static bool is_known_to(const struct plan *plan, const char *absolute)
{
	const char *path = workspace_relative(&plan->scan->workspace, absolute);
	for (size_t i = 0; i < plan->paths.count; i++) {
		const struct path_plan *planned = plan->paths.items[i];
		if (path_below(path, planned->path) &&
		    (planned->change_count || planned->path_history.start.type != ENTRY_ABSENT ||
		     planned->path_history.end.type != ENTRY_ABSENT))
			return true;
	}
	return path_below(absolute, plan->scan->workspace.path) || change_git_item(path);
}

static bool has_changes_below(const struct plan *plan, const char *absolute)
{
	const char *path = workspace_relative(&plan->scan->workspace, absolute);
	for (size_t i = 0; i < plan->git.repositories.count; i++)
		if (path_below(path, plan->git.repositories.items[i].marker))
			return true;
	for (size_t i = 0; i < plan->paths.count; i++)
		for (size_t j = 0; j < plan->paths.items[i]->change_count; j++)
			if (path_below(path,
			               change_recorded_path(&plan->paths.items[i]->changes[j])))
				return true;
	return false;
}

/* An undo has nothing to do for the path. A slip such as `undo 4 8` must not pass for success. */
static int explain_idle_path(struct operation *operation, const char *path,
                             struct unturn_error *err)
{
	bool is_known = false;
	for (size_t i = 0; !is_known && i < operation->plan_count; i++) {
		if (has_changes_below(&operation->plans[i], path))
			return 0;
		int rc = plan_knows(&operation->plans[i], path, &is_known, err);
		if (rc)
			return rc;
	}
	const char *name = path_name(path);
	if (!is_known)
		return fail(err, UNTURN_NOT_FOUND,
		            "cannot undo %s: there is no such path, now or among the changes; %s",
		            path,
		            name[strspn(name, "0123456789")]
		                    ? "check its spelling"
		                    : "for several turns give a range, such as 4..8");
	const char *note = arena_format(
		&operation->set.arena,
		"That has no recorded change to take out of %s; `unturn log` with the path lists who changed it.",
		workspace_relative(&operation->request->workspace, path));
	return note && vec_push(&operation->notes, note) ? 0 : fail_memory(err);
}

static int check_path(struct operation *operation, const char *path, struct unturn_error *err)
{
	const struct plan_request *request = operation->request;
	bool is_inside = path_below(request->workspace.path, path);
	for (size_t i = 0; i < operation->plan_count; i++) {
		if (is_known_to(&operation->plans[i], path))
			return 0;
		is_inside |= path_below(operation->plans[i].scan->workspace.path, path) != NULL;
	}
	if (!is_inside)
		return fail(err, UNTURN_INVALID,
		            "%s is outside the workspace %s, and there is nothing to %s for it",
		            path, request->workspace.path, unturn_operation_name(request->kind));
	if (request->kind == UNTURN_OPERATION_UNDO && operation->plan_count &&
	    !request->options->keeps_code && !request->picks.count && !request->excepted.count)
		return explain_idle_path(operation, path, err);
	if (request->kind != UNTURN_OPERATION_RESTORE || request->options->keeps_code)
		return 0;
	return fail(err, UNTURN_NOT_FOUND,
	            "%s exists neither now nor in '%s'; `unturn ls` shows what that holds", path,
	            request->options->ref);
}

/* Hashes what would be written over what, so that a caller can confirm exactly this plan. */
static int set_plan_id(struct operation *operation, struct unturn_error *err)
{
	struct buf facts = {0};
	buf_add_varint(&facts, (uint64_t)operation->goals.target);
	for (size_t i = 0; i < operation->plan_count; i++) {
		const struct plan *plan = &operation->plans[i];
		git_plan_describe(&facts, &plan->git);
		for (size_t j = 0; j < plan->paths.count; j++) {
			const struct path_plan *planned = plan->paths.items[j];
			if (!path_plan_writes(planned) && !planned->conflict)
				continue;
			buf_format(&facts, "%lld %d %s\n", (long long)plan->goal->workspace,
			           (int)planned->conflict, planned->path);
			/* A file that stays may go on changing, as a log does. */
			if (!path_plan_writes(planned))
				continue;
			/* A directory's contents do not count: those that matter are listed too. */
			struct entry there = planned->path_history.end.type == ENTRY_DIR
			                             ? (struct entry){.type = ENTRY_DIR}
			                             : planned->path_history.end;
			entry_encode(&facts, &there);
			buf_add_varint(&facts, planned->wanted.mode);
			if (entry_has_contents(&planned->wanted))
				buf_add(&facts, planned->wanted.id.bytes, OID_SIZE);
		}
	}
	operation->plan_id = oid_of(buf_span(&facts));
	int rc = facts.failed ? fail_memory(err) : 0;
	buf_release(&facts);
	return rc;
}

int operation_plan(struct operation *operation, struct unturn_error *err)
{
	struct locked_set *set = &operation->set;
	const struct unturn_restore_options *options = operation->request->options;
	operation->merger =
		(struct merger){set->history, .style = {.by_word = options->words,
	                                                .shows_base = options->marker_base,
	                                                .markers = options->markers}};
	int rc = plan_until_sure(operation, err);
	if (!rc && operation->goals.note && !vec_push(&operation->notes, operation->goals.note))
		rc = fail_memory(err);
	for (size_t i = 0; !rc && i < operation->plan_count; i++) {
		const char *note = NULL;
		if (has_effect(&operation->plans[i]) &&
		    !git_plan_moves_head(&operation->plans[i].git,
		                         &operation->plans[i].scan->workspace))
			rc = guard_check(&operation->plans[i], &note, &operation->refusal, err);
		if (note && !vec_push(&operation->notes, note))
			rc = fail_memory(err);
	}
	for (size_t i = 0; !rc && i < operation->request->options->path_count; i++)
		rc = check_path(operation, operation->request->paths.items[i], err);
	if (!rc && (rc = git_check_writable(operation->plans, operation->plan_count, err)) ==
	                   UNTURN_REFUSED)
		operation->refusal = UNTURN_REFUSAL_GIT_UNAVAILABLE;
	int64_t target = 0;
	if (!rc && operation->plan_count)
		rc = capture_at_or_after(set->history, operation->plans[0].goal->workspace,
		                         operation->goals.target, &target, err);
	if (!rc)
		rc = ref_load(set->history, &set->arena, target, &operation->target, err);
	operation->target.session = operation->goals.session;
	operation->target.range_end = operation->goals.range_end;
	return rc ? rc : set_plan_id(operation, err);
}

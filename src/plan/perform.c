#include "plan/perform.h"

#include "apply/apply.h"
#include "base/path.h"
#include "catalog/operation.h"
#include "plan/git_check.h"
#include "plan/git_result.h"
#include "plan/git_work.h"
#include "plan/in_use.h"
#include "plan/later_names.h"
#include "plan/picks.h"
#include "plan/put_back.h"

/* What is done in one workspace. */
struct work {
	const struct plan *plan;
	struct apply_root root;
	size_t file_count; /* of its actions; the rest are in repositories */
	state_change_list states;
	struct checkpoint result;
	change_list git_changes;
};

/* The context of the applier's callbacks. */
struct all_work {
	struct operation *operation;
	struct work *items;
	size_t count;
};

/* What the user has put out of sight (`git stash`) may come back, and must stay undoable. */
static bool was_stashed(const struct path_plan *planned, const struct change *change)
{
	if (path_plan_writes(planned) || planned->is_settled || change->basis == BASIS_OPERATION ||
	    change_is_reserved(&change->before, &change->after))
		return false;
	while (++change < planned->changes + planned->change_count)
		if (change->basis == BASIS_USER)
			return true;
	return false;
}

static enum change_state state_after_put_back(const struct goal *goal,
                                              const struct path_plan *planned,
                                              const struct change *change)
{
	if (change->basis == BASIS_OPERATION || planned->conflict > CONFLICT_MARKERS ||
	    planned->is_lost)
		return change->state;
	if (!goal->exact)
		return put_back_covers(goal, change) ? CHANGE_LIVE : change->state;
	return put_back_includes(goal, change, planned->changes + planned->change_count)
	               ? CHANGE_LIVE
	               : CHANGE_OUT;
}

/* A new folder that stays for the sake of an excepted file must go with that file later. */
static bool holds_excepted_change(const struct plan *plan, const struct path_plan *planned,
                                  const struct change *change)
{
	if (!plan->request->excepted.count || planned->wanted.type != ENTRY_DIR ||
	    change->before.type != ENTRY_ABSENT)
		return false;
	/* What lies below a path follows it at once. */
	const struct change *end = plan->changes.items + plan->changes.count;
	for (const struct change *below = planned->changes + planned->change_count;
	     below < end && path_below(planned->path, below->path); below++)
		if (request_excepts(plan->request, &plan->scan->workspace, below->path) &&
		    plan_role(plan, below) == ROLE_DROP && below->state != CHANGE_OUT)
			return true;
	return false;
}

static enum change_state next_state(const struct plan *plan, const struct path_plan *planned,
                                    const struct change *change)
{
	if (change_is_stand_in(change) || change->quiet)
		return change->state;
	if (plan->goal->put_back)
		return state_after_put_back(plan->goal, planned, change);
	enum role role = roles_by_author(&plan->roles, change);
	/* An operation's own changes are taken out only by the redo of that operation. */
	if (change->state == CHANGE_OUT ||
	    (change->basis == BASIS_OPERATION && change->operation != plan->goal->operation))
		return change->state;
	if (holds_excepted_change(plan, planned, change))
		return change->state;
	/* What could not be brought back is not undone, and naming its turn again names it again.
	 */
	if (planned->conflict > CONFLICT_MARKERS || planned->is_lost ||
	    (!plan->goal->exact && was_stashed(planned, change)))
		return role == ROLE_KEEP ? change->state : CHANGE_STUCK;
	return plan->goal->exact || role != ROLE_KEEP ? CHANGE_OUT : change->state;
}

/* Whether the plan takes a change's path back to the origin, even if that needs no write. */
static bool takes_back(const struct plan *plan, const struct state_change *state)
{
	const struct goal *goal = plan->goal;
	const struct path_plan *planned = map_get(&plan->by_path, span_of(state->path));
	if (planned && planned->conflict > CONFLICT_MARKERS)
		return false;
	if (change_git_item(state->path))
		return git_plan_returns(&plan->git, goal, state);
	if (goal_is_whole(goal))
		return planned ||
		       request_covers(plan->request, &plan->scan->workspace, state->path);
	if (planned && planned->change_count)
		return true;
	/* A redo also restores the states that its operation set without writing anything. */
	return goal->kind == UNTURN_OPERATION_REDO && !goal->exact && !state->was_written &&
	       request_covers(plan->request, &plan->scan->workspace, state->path);
}

static bool map_old_names(struct map *out, const change_list *changes)
{
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		if (change->recorded_as &&
		    !map_put(out, span_of(change->recorded_as), (void *)change->path))
			return false;
	}
	return true;
}

static const char *new_name_in(const struct map *names, const char *path)
{
	const char *new_name = map_get(names, span_of(path));
	return new_name ? new_name : path;
}

static bool is_unwritten(const void *context, const struct change *change)
{
	const struct state_change *state = map_get(context, span_of(change_recorded_path(change)));
	return state && change->capture == state->capture;
}

/*
 * An operation that followed a rename wrote the new name, and changed the states of the old one.
 * Maps each such old name to the new.
 */
static int find_new_names(const struct plan *plan, const state_change_list *states, struct map *out,
                          struct unturn_error *err)
{
	const struct workspace_scan *scan = plan->scan;
	struct map unwritten = {0};
	change_list changes = {0};
	int64_t first = CAPTURE_PENDING;
	int rc = 0;
	for (size_t i = 0; !rc && i < states->count; i++) {
		struct state_change *state = &states->items[i];
		if (state->was_written || change_git_item(state->path))
			continue;
		first = state->capture < first ? state->capture : first;
		if (!map_put(&unwritten, span_of(state->path), state))
			rc = fail_memory(err);
	}
	if (!rc && unwritten.count)
		rc = changes_load(scan->history, scan->arena, plan->goal->workspace, first - 1,
		                  plan->goal->since, &changes, err);
	changes_sort_by_path(&changes);
	if (!rc)
		rc = later_names_apply(scan->history, &changes, is_unwritten, &unwritten, err);
	if (!rc && !map_old_names(out, &changes))
		rc = fail_memory(err);
	map_release(&unwritten);
	vec_release(&changes);
	return rc;
}

/*
 * Changes up to the origin return to the state that they had then. That does not hold for a plain
 * undo or putting back, which go to no earlier moment; and a plain redo reverses only its own
 * operation.
 */
static int add_earlier_states(struct work *work, struct unturn_error *err)
{
	const struct goal *goal = work->plan->goal;
	const struct workspace_scan *scan = work->plan->scan;
	if ((goal->kind == UNTURN_OPERATION_UNDO || goal->put_back) && !goal->exact)
		return 0;
	state_change_list earlier = {0};
	int rc = state_changes_back_to(scan->history, scan->arena, goal->workspace, goal->since,
	                               goal->exact ? 0 : goal->operation, &earlier, err);
	struct map at_origin = {0}, at_present = {0};
	if (!rc)
		rc = find_new_names(work->plan, &earlier, &at_origin, err);
	if (!rc && !map_old_names(&at_present, &work->plan->changes))
		rc = fail_memory(err);
	for (size_t i = 0; !rc && i < earlier.count; i++) {
		struct state_change now = earlier.items[i];
		now.path = new_name_in(&at_present, new_name_in(&at_origin, now.path));
		if (takes_back(work->plan, &now) && !vec_push(&work->states, earlier.items[i]))
			rc = fail_memory(err);
	}
	map_release(&at_origin);
	map_release(&at_present);
	vec_release(&earlier);
	return rc;
}

/* Putting a turn back also ends the conflicts that undoing it had met, whose files need no plan. */
static bool add_unstuck_states(struct work *work)
{
	const struct plan *plan = work->plan;
	for (size_t i = 0; !plan->request->picks.count && i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];
		const struct path_plan *planned = map_get(&plan->by_path, span_of(change->path));
		struct state_change state = {change->capture, change->path, CHANGE_STUCK,
		                             .to = CHANGE_LIVE};
		if (change->state == CHANGE_STUCK && put_back_covers(plan->goal, change) &&
		    !(planned && planned->change_count) &&
		    request_covers(plan->request, &plan->scan->workspace, change->path) &&
		    !vec_push(&work->states, state))
			return false;
	}
	return true;
}

static int find_work(struct work *work, const struct plan *plan, struct unturn_error *err)
{
	const struct workspace_scan *scan = plan->scan;
	*work = (struct work){plan, .result = scan->checkpoint};
	int rc = plan_actions(plan, &work->root, err);
	if (rc)
		return rc;
	work->file_count = work->root.count;
	if (!git_plan_add_states(&work->states, &plan->git, plan->goal) ||
	    !add_unstuck_states(work))
		return fail_memory(err);
	for (size_t i = 0; i < plan->paths.count; i++) {
		const struct path_plan *planned = plan->paths.items[i];
		for (size_t j = 0; j < planned->change_count; j++) {
			const struct change *change = &planned->changes[j];
			struct state_change state = {change->capture, change_recorded_path(change),
			                             change->state,
			                             .to = next_state(plan, planned, change)};
			/* Also where it stays, since a redo of these hunks must bring it back. */
			bool is_noted = planned->part_of
			                        ? picks_next_state(plan, planned, change, &state.to)
			                        : state.from != state.to;
			if (is_noted && !vec_push(&work->states, state))
				return fail_memory(err);
		}
	}
	return plan->request->options->keeps_code ? 0 : add_earlier_states(work, err);
}

typedef int (*writing_fn)(struct work *work, struct writer *writer, struct unturn_error *err);

static int write_objects(const struct all_work *all, writing_fn put, struct unturn_error *err)
{
	struct writer *writer = NULL;
	int rc = writer_open(&writer, all->operation->set.history->store, 1, err);
	for (size_t i = 0; !rc && i < all->count; i++)
		rc = put(&all->items[i], writer, err);
	if (!rc)
		rc = writer_commit(writer, err);
	writer_close(writer);
	return rc;
}

static int write_merged(struct work *work, struct writer *writer, struct unturn_error *err)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < work->root.count; i++) {
		const struct entry *after = &work->root.actions[i].after;
		struct span merged = {merger_bytes(work->plan->merger, after), after->size};
		struct oid id;
		if (merged.data)
			rc = writer_put(writer, 0, OBJECT_FILE, merged, &id, err);
	}
	return rc;
}

static int by_path(const void *left, const void *right)
{
	return path_compare(((const struct tree_edit *)left)->path,
	                    ((const struct tree_edit *)right)->path);
}

/* The result is derived, not scanned, so that an edit made meanwhile is never taken for ours. */
static int write_result(struct work *work, struct writer *writer, struct unturn_error *err)
{
	const struct workspace_scan *scan = work->plan->scan;
	const struct apply_root *root = &work->root;
	edit_list edits = {0};
	bool fits = git_result_add_edits(&edits, work->plan);
	for (size_t i = 0; fits && i < work->file_count; i++)
		fits = vec_push(&edits,
		                (struct tree_edit){root->actions[i].path, root->actions[i].after});
	vec_sort(&edits, by_path);
	int rc = fits ? snapshot_edit(scan->history->trees, writer, &work->result.snapshot,
	                              edits.items, edits.count, err)
	              : fail_memory(err);
	vec_release(&edits);
	return rc;
}

static int write_results(void *context, struct unturn_error *err)
{
	const struct all_work *all = context;
	int rc = git_check_writable(all->operation->plans, all->count, err);
	if (rc == UNTURN_REFUSED)
		all->operation->refusal = UNTURN_REFUSAL_GIT_UNAVAILABLE;
	if (!rc)
		rc = write_objects(all, write_result, err);
	for (size_t i = 0; !rc && i < all->count; i++)
		rc = git_result_observe(all->items[i].plan, &all->items[i].result,
		                        &all->items[i].git_changes, err);
	return rc;
}

/* NULL for a checkpoint that was pruned. False when out of memory. */
static bool name_ref(struct arena *arena, const struct ref *ref, const char **out)
{
	*out = ref->checkpoint.id ? ref_text(arena, ref) : NULL;
	return *out || !ref->checkpoint.id;
}

static int record_safety(struct operation *operation, struct unturn_error *err)
{
	const struct plan_request *request = operation->request;
	struct arena *arena = &operation->set.arena;
	struct attempt attempt = {.kind = request->kind, .partial = request_is_partial(request)};
	if (!name_ref(arena, &operation->target, &attempt.target))
		return fail_memory(err);
	bool names_target = request->kind != UNTURN_OPERATION_REDO || request->options->ref;
	const char *name = names_target ? attempt.target : NULL;
	const char *label =
		arena_format(arena, "before %s%s%s", unturn_operation_name(request->kind),
	                     name ? " " : "", name ? name : "");
	int64_t moment = 0;
	int rc = label ? 0 : fail_memory(err);
	for (size_t i = 0; !rc && i < operation->plan_count; i++) {
		struct workspace_scan *scan = operation->plans[i].scan;
		/* Each workspace has its own numbers. */
		struct ref origin = {.checkpoint = operation->plans[i].goal->origin};
		if (i && !name_ref(arena, &origin, &attempt.target))
			return fail_memory(err);
		scan->checkpoint.kind = UNTURN_KIND_BEFORE_RESTORE;
		scan->checkpoint.label = label;
		scan->checkpoint.session = request->caller.id;
		rc = workspace_scan_record(scan, &moment, err);
		if (!rc)
			rc = attempt_save(scan->history, scan->checkpoint.id, &attempt, err);
	}
	return rc;
}

/*
 * Going back ends the open turns that it takes out. Other sessions' turns stay open, and so does a
 * `run`, whose later changes would otherwise count as the user's.
 */
static bool ends_turn(const struct plan *plan, const struct claimant *claimant)
{
	const struct goal *goal = plan->goal;
	const struct plan_request *request = plan->request;
	if (claimant->is_run || request->paths.count || request->picks.count || goal->capture ||
	    request->options->keeps_code || request->options->keeps_turns_open)
		return false;
	if (goal->kind == UNTURN_OPERATION_RESTORE)
		return claimant->turn.root_session == goal->root_session ||
		       claimant->turn.root_session == request->caller.id;
	return roles_reverse_turn(&plan->roles, claimant->turn.id, CAPTURE_PENDING);
}

static int record_work(const struct work *work, int64_t operation, int64_t *moment,
                       struct unturn_error *err)
{
	const struct workspace_scan *scan = work->plan->scan;
	const struct history *history = scan->history;
	const struct checkpoint *safety = &scan->checkpoint;
	int rc = 0;
	for (size_t i = 0; !rc && i < scan->claims.claimants.count; i++) {
		const struct claimant *claimant = &scan->claims.claimants.items[i];
		if (ends_turn(work->plan, claimant))
			rc = turn_leave(history, claimant->turn.id, safety, true, err);
	}
	struct checkpoint result = *safety;
	result.kind = UNTURN_KIND_AFTER_RESTORE;
	result.label = NULL;
	result.snapshot = work->result.snapshot;
	result.repositories = work->result.repositories;
	result.head = work->result.head;
	result.head_move = 0;
	result.mover = 0;
	if (!rc)
		rc = checkpoint_insert(history, scan->arena, &result, moment, err);
	for (size_t i = 0; !rc && i < work->git_changes.count; i++) {
		const struct change *found = &work->git_changes.items[i];
		struct change change = {result.id,    found->path,     found->before,
		                        found->after, BASIS_OPERATION, .operation = operation};
		rc = change_insert(history, safety->workspace, &change, err);
	}
	for (size_t i = 0; !rc && i < work->file_count; i++) {
		const struct action *action = &work->root.actions[i];
		struct change change = {result.id,     action->path,    action->before,
		                        action->after, BASIS_OPERATION, .operation = operation};
		change.part_of = picks_part_of(
			work->plan, map_get(&work->plan->by_path, span_of(action->path)));
		rc = change_insert(history, safety->workspace, &change, err);
	}
	for (size_t i = 0; !rc && i < work->states.count; i++) {
		struct state_change state = work->states.items[i];
		if (state.capture == CAPTURE_PENDING)
			state.capture = safety->id;
		rc = state_change_save(history, safety->workspace, result.id, &state, err);
	}
	for (size_t i = 0; !rc && i < work->plan->paths.count; i++) {
		const struct path_plan *planned = work->plan->paths.items[i];
		struct conflict_row row = {result.id, planned->path, planned->conflict,
		                           .details = planned->details};
		/* A hunk that conflicts leaves its turn as it was, with nothing to settle. */
		if (path_plan_shows_conflict(planned) &&
		    (!planned->part_of || path_plan_writes(planned)))
			rc = conflict_save(history, &row, err);
	}
	if (rc)
		return rc;
	return operation_add_workspace(history, operation, safety->workspace, safety->id, result.id,
	                               err);
}

static int record_operation(void *context, struct unturn_error *err)
{
	const struct all_work *all = context;
	const struct operation *operation = all->operation;
	const struct plan_request *request = operation->request;
	struct operation_row row = {.kind = request->kind,
	                            .session = request->caller.id,
	                            .keeps_conversation = !request->options->moves_conversation,
	                            .memo = request->options->memo};
	int64_t moment = 0;
	int rc = operation_insert(operation->set.history, &row, err);
	if (!rc && operation->goals.memo)
		rc = operation_clear_memo(operation->set.history,
		                          operation->plans[0].goal->operation, err);
	for (size_t i = 0; !rc && i < all->count; i++)
		rc = record_work(&all->items[i], row.id, &moment, err);
	return rc;
}

static int carry_out(struct all_work *all, struct unturn_error *err)
{
	struct locked_set *set = &all->operation->set;
	struct db *db = set->history->db;
	struct apply_request request = {
		.roots = arena_array(&set->arena, all->count, sizeof *request.roots),
		.observer = set->history->observer,
		.prepare = write_results,
		.record = record_operation,
		.context = all,
	};
	struct apply_root **roots = arena_array(&set->arena, all->count, sizeof *roots);
	if (!request.roots || !roots)
		return fail_memory(err);
	for (size_t i = 0; i < all->count; i++)
		roots[i] = &all->items[i].root;
	int rc = git_work_add_actions(all->operation->plans, all->count, roots, err);
	if (!rc)
		rc = write_objects(all, write_merged, err);
	/* Not synced here: the next commit is, and that comes before any file is touched. */
	if (!rc)
		rc = db_begin(db, DB_WRITE, err);
	if (!rc)
		rc = db_end(db, record_safety(all->operation, err), err);
	if (rc)
		return rc;
	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].root.count)
			request.roots[request.root_count++] = all->items[i].root;
	if (request.root_count)
		return apply_run(&request, set->history->store, err);
	rc = db_begin(db, DB_DURABLE, err);
	return rc ? rc : db_end(db, record_operation(all, err), err);
}

/* That is recorded even if no file changes, so that it can be redone. */
static bool moves_conversation(const struct operation *operation)
{
	const struct unturn_restore_options *options = operation->request->options;
	return operation->plan_count &&
	       (options->memo || options->keeps_code || operation->goals.memo);
}

int operation_has_effect(const struct operation *operation, bool *out, struct unturn_error *err)
{
	int rc = 0;
	*out = moves_conversation(operation);
	for (size_t i = 0; !rc && !*out && i < operation->plan_count; i++) {
		const struct plan *plan = &operation->plans[i];
		*out = git_plan_writes(&plan->git);
		for (size_t j = 0; !*out && j < plan->paths.count; j++)
			*out = path_plan_writes(plan->paths.items[j]);
		if (*out)
			break;
		struct work work;
		rc = find_work(&work, plan, err);
		*out = work.states.count > 0;
		vec_release(&work.states);
		if (!rc && !*out)
			rc = in_use_is_superseded(plan, out, err);
	}
	return rc;
}

int operation_perform(struct operation *operation, int64_t *safety, struct unturn_error *err)
{
	struct all_work all = {operation, .count = operation->plan_count};
	*safety = 0;
	all.items = arena_array(&operation->set.arena, all.count, sizeof *all.items);
	if (!all.items)
		return fail_memory(err);
	bool any = moves_conversation(operation);
	int rc = 0;
	for (size_t i = 0; !rc && i < all.count; i++) {
		rc = find_work(&all.items[i], &operation->plans[i], err);
		any |= all.items[i].root.count || all.items[i].states.count ||
		       git_plan_writes(&operation->plans[i].git);
		/* Or else each further bare undo would return to that file. */
		if (!rc && !any)
			rc = in_use_is_superseded(&operation->plans[i], &any, err);
	}
	if (!rc && any)
		rc = carry_out(&all, err);
	if (!rc && any)
		*safety = operation->plans[0].scan->checkpoint.number;
	for (size_t i = 0; i < all.count; i++) {
		vec_release(&all.items[i].states);
		vec_release(&all.items[i].git_changes);
	}
	return rc;
}

#include "plan/goal.h"

#include <limits.h>
#include <stdio.h>

#include "base/path.h"
#include "catalog/operation.h"
#include "catalog/planning.h"
#include "plan/released.h"

struct finder {
	struct goals *goals;
	struct locked_set *set;
	const struct history *history;
	const struct plan_request *request;
	origin_list origins;     /* waiting for add_goals */
	conflict_list conflicts; /* of the request's workspace, for a bare undo */
	struct unturn_error *err;
};

bool goal_is_whole(const struct goal *goal)
{
	return goal->kind == UNTURN_OPERATION_RESTORE && !goal->is_other_project;
}

bool request_is_partial(const struct plan_request *request)
{
	return request->paths.count || request->excepted.count || request->picks.count;
}

bool paths_hold(const text_list *given, const struct workspace *workspace, const char *path)
{
	for (size_t i = 0; i < given->count; i++)
		if (path_below(workspace_relative(workspace, given->items[i]), path) ||
		    (path[0] != '/' && path_below(given->items[i], workspace->path)))
			return true;
	return false;
}

bool request_excepts(const struct plan_request *request, const struct workspace *workspace,
                     const char *path)
{
	return paths_hold(&request->excepted, workspace, path);
}

const struct pick *request_pick(const struct plan_request *request,
                                const struct workspace *workspace, const char *path)
{
	char absolute[2 * PATH_MAX];
	if (!request->picks.count || path[0] == '/')
		return map_get(&request->picks, span_of(path));
	snprintf(absolute, sizeof absolute, "%s/%s", workspace->path[1] ? workspace->path : "",
	         path);
	return map_get(&request->picks, span_of(absolute));
}

/* Whether an option says what to do about conflicts. */
static bool asks_for_merge(const struct unturn_restore_options *options)
{
	return options->markers || options->uncertain || options->words || options->merges_paths ||
	       options->prefer_kept_count || options->prefer_restored_count ||
	       options->settlement_count;
}

bool request_covers(const struct plan_request *request, const struct workspace *workspace,
                    const char *path)
{
	if ((request->allowed && path[0] == '/') || request_excepts(request, workspace, path))
		return false;
	if (request->picks.count && !request_pick(request, workspace, path))
		return false;
	return !request->paths.count || paths_hold(&request->paths, workspace, path);
}

/* A restore gives named paths exactly, unless an option asks for a way of merging them. */
static bool wants_exact_paths(const struct plan_request *request)
{
	return request->paths.count && !asks_for_merge(request->options);
}

/* A workspace keeps the first goal that it is given. */
static int add_goal(struct finder *finder, struct goal goal)
{
	const struct plan_request *request = finder->request;
	for (size_t i = 0; i < finder->goals->list.count; i++)
		if (finder->goals->list.items[i].workspace == goal.workspace)
			return 0;
	if (request->allowed && !id_list_has(request->allowed, goal.workspace))
		return fail(finder->err, UNTURN_REFUSED,
		            "that reaches a workspace outside this session's; run it from outside "
		            "`unturn run --allow`");
	goal.exact |= request->options->all;
	goal.caller = request->caller.id;
	int rc = checkpoint_load(finder->history, &finder->set->arena, goal.since, &goal.origin,
	                         finder->err);
	if (!rc)
		rc = locked_set_add(finder->set, goal.workspace, NULL, finder->err);
	return rc || vec_push(&finder->goals->list, goal) ? rc : fail_memory(finder->err);
}

/* Adds a goal like `like` for each origin, and empties the list. */
static int add_goals(struct finder *finder, struct goal like)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < finder->origins.count; i++) {
		like.workspace = finder->origins.items[i].workspace;
		like.since = finder->origins.items[i].capture;
		rc = add_goal(finder, like);
	}
	finder->origins.count = 0;
	return rc;
}

/* Whether a turn, or with 0 any turn, has changed a requested path since the last capture. */
static bool has_pending_change(const struct finder *finder, int64_t turn)
{
	for (size_t i = 0; i < finder->set->scans.count; i++) {
		const struct workspace_scan *scan = finder->set->scans.items[i];
		size_t files = scan->changes.count;
		for (size_t j = 0; j < files + scan->git.changes.count; j++) {
			const struct change *change = j < files
			                                      ? &scan->changes.items[j]
			                                      : &scan->git.changes.items[j - files];
			if (change->turn && !change->quiet && (!turn || change->turn == turn) &&
			    request_covers(finder->request, &scan->workspace, change->path))
				return true;
		}
	}
	return false;
}

static int is_requested(void *context, int64_t id, const char *path, bool *out)
{
	struct finder *finder = context;
	struct workspace workspace;
	int rc = workspace_load(finder->history, &finder->set->arena, id, &workspace, finder->err);
	*out = !rc && request_covers(finder->request, &workspace, path);
	return rc;
}

static int is_requested_in_git(void *context, int64_t id, const char *path, bool *out)
{
	return change_git_item(path) ? is_requested(context, id, path, out) : 0;
}

static int is_requested_file(void *context, int64_t id, const char *path, bool *out)
{
	return change_git_item(path) ? 0 : is_requested(context, id, path, out);
}

/* Sets `*found` if a change of the turn or operation to a requested path is still in the files. */
static int find_live_change(struct finder *finder, int64_t operation, int64_t turn, bool *found)
{
	const struct unturn_restore_options *options = finder->request->options;
	/* With one of these options, what conflicted last time is worth another try. */
	bool retries = options->all || asks_for_merge(options) || options->operation_ref;
	struct change_filter filters[] = {
		{operation, turn, retries ? CHANGE_STUCK : CHANGE_LIVE, is_requested_file, finder},
		{operation, turn,
	         options->git || options->operation_ref ? CHANGE_STUCK : CHANGE_LIVE,
	         is_requested_in_git, finder},
	};
	int rc = 0;
	for (size_t i = 0; !rc && !*found && i < COUNT_OF(filters); i++)
		rc = any_change_passes(finder->history, &finder->set->arena, &filters[i], found,
		                       finder->err);
	return rc;
}

/* Takes out what a ref covers; or for a redo, puts it back. */
static int aim_at_extent(struct finder *finder, const struct ref *ref)
{
	enum unturn_operation kind = finder->request->kind;
	const struct checkpoint *at = &ref->checkpoint;
	struct goals *goals = finder->goals;
	const struct extent *extent = &goals->extent;
	int rc = extent_load(finder->history, ref, &goals->extent, finder->err);
	if (!rc && extent->kind == UNTURN_COVERS_NOTHING)
		return fail(
			finder->err, UNTURN_INVALID,
			"checkpoint %lld is no turn or session, so it has no changes of its own "
			"to %s; `unturn restore %lld` goes back to it",
			(long long)at->number, unturn_operation_name(kind), (long long)at->number);
	bool is_step = extent->kind == UNTURN_COVERS_STEP;
	for (size_t i = 0; !rc && i < extent->ranges.count; i++) {
		const struct extent_range *range = &extent->ranges.items[i];
		struct goal goal = {range->workspace, kind, .since = range->since};
		if (kind == UNTURN_OPERATION_REDO) {
			goal.put_back = extent;
			goal.operation = OPERATION_STAND_IN;
		} else {
			goal.turns = &extent->turns;
			goal.capture = is_step ? at->id : 0;
		}
		rc = add_goal(finder, goal);
	}
	if (rc)
		return rc;
	/* A turn or session is reported by its start, unless it is a session that has lost that. */
	bool by_start =
		extent->kind == UNTURN_COVERS_TURN || (!is_step && goals->list.items[0].origin.id);
	goals->target = by_start ? extent->first : at->id;
	return 0;
}

/* --except narrows what goes of the newest turn. It must not make an older one go instead. */
static int find_excepted_change(struct finder *finder, int64_t turn, bool *found)
{
	struct plan_request whole = *finder->request;
	whole.excepted = (text_list){0};
	struct finder wider = *finder;
	wider.request = &whole;
	*found = has_pending_change(&wider, turn);
	int rc = find_live_change(&wider, 0, turn, found);
	if (*found)
		finder->goals->note = "--except leaves out all that there is to undo of this turn. "
				      "To undo an earlier one, give its number.";
	return rc;
}

/* Whoever has cleared the way and tries again means the same turn, and not the one before. */
static int find_released_change(struct finder *finder, int64_t turn, bool *found)
{
	const struct workspace *workspace = &finder->request->workspace;
	const struct workspace_scan *scan = locked_set_find(finder->set, workspace->id);
	const conflict_list *conflicts = &finder->conflicts;
	int rc = 0;
	for (size_t i = 0; !rc && !*found && scan && scan->loaded && i < conflicts->count; i++) {
		const char *path = conflicts->items[i].path;
		bool is_own = false;
		if (conflict_awaits_release(conflicts, &conflicts->items[i]) &&
		    request_covers(finder->request, workspace, path))
			rc = turn_is_stuck_at(finder->history, turn, workspace->id, path, &is_own,
			                      finder->err);
		if (!rc && is_own)
			rc = path_is_released(scan, turn, path, found, finder->err);
	}
	return rc;
}

static int pass_over(struct finder *finder, int64_t turn)
{
	struct goals *goals = finder->goals;
	if (!vec_push(&goals->passed, turn))
		return fail_memory(finder->err);
	if (goals->passed_stuck)
		return 0;
	return turn_is_stuck(finder->history, turn, &goals->passed_stuck, finder->err);
}

static int undo_newest(struct finder *finder)
{
	const struct plan_request *request = finder->request;
	int64_t workspace = request->workspace.id, turn = INT64_MAX;
	/* An open turn may have written in another project since its last event: scan those too. */
	id_list others = {0};
	int rc = workspaces_of_open_turns(finder->history, workspace, &others, finder->err);
	for (size_t i = 0; !rc && i < others.count; i++)
		if (!request->allowed || id_list_has(request->allowed, others.items[i]))
			rc = locked_set_add(finder->set, others.items[i], NULL, finder->err);
	vec_release(&others);
	if (!rc)
		rc = conflicts_load(finder->history, &finder->set->arena, workspace,
		                    &finder->conflicts, finder->err);

	for (bool found = false; !rc && !found;) {
		rc = turn_step_back(finder->history, workspace, request->caller.id, &turn,
		                    finder->err);
		if (rc || !turn)
			return rc;
		found = has_pending_change(finder, turn);
		rc = find_live_change(finder, 0, turn, &found);
		if (!rc && !found)
			rc = find_released_change(finder, turn, &found);
		if (!rc && !found && request->excepted.count)
			rc = find_excepted_change(finder, turn, &found);
		if (!rc && !found && !request->paths.count)
			rc = pass_over(finder, turn);
	}
	/* The turn's own first checkpoint may have been pruned, so it is not loaded. */
	struct ref ref = {.checkpoint = {.workspace = workspace,
	                                 .kind = UNTURN_KIND_TURN_START,
	                                 .turn = turn}};
	return rc ? rc : aim_at_extent(finder, &ref);
}

/*
 * The session's own workspaces go back to their captures of REF's moment. In other projects only
 * the session's changes move, since REF says nothing of what others have done there.
 */
static int restore_elsewhere(struct finder *finder, const struct ref *ref)
{
	const struct checkpoint *at = &ref->checkpoint;
	const struct history *history = finder->history;
	struct unturn_error *err = finder->err;
	struct goal goal = {.kind = UNTURN_OPERATION_RESTORE,
	                    .exact = wants_exact_paths(finder->request),
	                    .root_session = at->session};
	struct session_point point = {at->session, at->workspace, at->id,
	                              ref->starts_turn ? at->turn : 0};
	struct session session;
	origin_list moment = {0};
	id_list homes = {0};
	int rc = session_load(history, &finder->set->arena, at->session, &session, err);
	if (!rc)
		rc = session_homes(history, &session, &homes, err);
	if (!rc)
		rc = origins_of_moment(history, at->moment, &moment, err);
	bool at_home = id_list_has(&homes, at->workspace);
	for (size_t i = 0; !rc && i < moment.count; i++) {
		goal.workspace = moment.items[i].workspace;
		goal.since = point.capture = moment.items[i].capture;
		/* An operation's safety checkpoints belong together, in whichever projects. */
		goal.is_other_project = at->kind == UNTURN_KIND_BEFORE_RESTORE;
		if (goal.is_other_project || (at_home && id_list_has(&homes, goal.workspace)))
			rc = add_goal(finder, goal);
	}
	vec_release(&moment);
	vec_release(&homes);
	if (rc || !at_home)
		return rc;

	goal.is_other_project = true;
	rc = origins_written_before(history, &point, &finder->origins, err);
	if (!rc)
		rc = add_goals(finder, goal);
	if (!rc)
		rc = origins_written_after(history, &point, &finder->origins, err);
	goal = (struct goal){.kind = UNTURN_OPERATION_UNDO, .root_session = at->session};
	return rc ? rc : add_goals(finder, goal);
}

static int restore_ref(struct finder *finder, const struct ref *ref)
{
	const struct checkpoint *at = &ref->checkpoint;
	const struct plan_request *request = finder->request;
	const struct workspace_scan *scan = locked_set_find(finder->set, at->workspace);
	struct goal goal = {at->workspace, UNTURN_OPERATION_RESTORE, .since = at->id,
	                    .root_session = at->session};
	bool is_gone =
		scan && scan->loaded && scan->checkpoint.snapshot.inside.type == ENTRY_ABSENT;
	goal.exact = wants_exact_paths(request) || request->options->all || at->detached || is_gone;
	if (at->kind == UNTURN_KIND_MANUAL && !goal.exact) {
		bool changed;
		int rc = any_turn_changed_after(finder->history, at, &changed, finder->err);
		if (rc)
			return rc;
		goal.exact = !changed && !has_pending_change(finder, 0);
		if (goal.exact)
			finder->goals->note =
				"No agent's turn changed anything after this checkpoint, so edits "
				"cannot be told apart: the result is exactly the checkpoint.";
	}
	finder->goals->target = at->id;
	int rc = add_goal(finder, goal);
	return rc ? rc : restore_elsewhere(finder, ref);
}

/* The operation whose safety checkpoint the request names. */
static int find_named_operation(struct finder *finder, struct operation_row *row)
{
	const struct plan_request *request = finder->request;
	const char *text = request->options->operation_ref;
	struct arena *arena = &finder->set->arena;
	struct ref ref;
	int rc = ref_resolve(finder->history, arena, &request->workspace, text, &ref, finder->err);
	if (!rc)
		rc = operation_at(finder->history, arena, request->workspace.id, ref.checkpoint.id,
		                  row, finder->err);
	if (rc || row->id)
		return rc;
	return fail(
		finder->err, UNTURN_NOT_FOUND,
		"no undo, restore or redo was done at checkpoint %s; `unturn list` shows them as before-restore, and `redo --turn` puts a turn back",
		text);
}

/* The one that the request names; else the newest that has something left to reverse. */
static int redo_operation(struct finder *finder)
{
	int64_t workspace = finder->request->workspace.id;
	bool is_whole = !request_is_partial(finder->request),
	     is_named = finder->request->options->operation_ref;
	struct operation_row row = {.id = INT64_MAX};
	for (bool found = false; !found;) {
		int rc = is_named ? find_named_operation(finder, &row)
		                  : operation_before(finder->history, &finder->set->arena,
		                                     workspace, row.id, &row, finder->err);
		/* One that rewound a conversation can be redone even if it changed no file. */
		found = is_whole && row.memo;
		if (!rc && row.id)
			rc = find_live_change(finder, row.id, 0, &found);
		if (rc || !row.id || (is_named && !found))
			return rc;
	}
	finder->goals->target = row.safety;
	finder->goals->memo = is_whole ? row.memo : NULL;
	int rc = origins_of_operation(finder->history, row.id, workspace, &finder->origins,
	                              finder->err);
	struct goal like = {.kind = UNTURN_OPERATION_REDO, .operation = row.id};
	return rc ? rc : add_goals(finder, like);
}

void goals_release(struct goals *goals)
{
	vec_release(&goals->list);
	vec_release(&goals->passed);
	extent_release(&goals->extent);
	*goals = (struct goals){0};
}

int goals_find(struct goals *out, struct locked_set *set, const struct plan_request *request,
               struct unturn_error *err)
{
	struct finder finder = {out, set, set->history, request, .err = err};
	const char *text = request->options->ref;
	struct ref ref = {0};
	int rc = 0;
	goals_release(out);
	if (request->options->operation_ref && (text || request->kind != UNTURN_OPERATION_REDO))
		return fail(err, UNTURN_INVALID,
		            "only a redo can name an operation, and then no turn besides");
	if (text)
		rc = ref_resolve(set->history, &set->arena, &request->workspace, text, &ref, err);
	else if (request->workspace.id)
		rc = locked_set_add(set, request->workspace.id, NULL, err);
	if (rc)
		return rc;
	if (request->kind == UNTURN_OPERATION_RESTORE)
		rc = restore_ref(&finder, &ref);
	else if (text)
		rc = aim_at_extent(&finder, &ref);
	else if (request->kind == UNTURN_OPERATION_REDO)
		rc = redo_operation(&finder);
	else
		rc = undo_newest(&finder);
	out->session = ref.session;
	out->range_end = ref.range_end;
	vec_release(&finder.origins);
	vec_release(&finder.conflicts);
	return rc;
}

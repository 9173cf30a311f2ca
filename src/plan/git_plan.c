/*
 * Each item is planned by its values, not by the states of its changes: a step is taken if the item
 * is where that step begins. A repository that was made, destroyed or started afresh goes back as
 * a whole. Last, HEAD, its branch, the index and an operation in progress are made to agree.
 */
#include "plan/git_plan.h"

#include "base/path.h"
#include "base/text.h"
#include "os/file.h"
#include "plan/put_back.h"
#include "repository/folder.h"

/* The repositories of one capture. */
struct git_state {
	int64_t capture;
	repository_list repositories;
};

struct git_planner {
	struct git_plan *plan;
	const struct git_planning *planning;
	const struct goal *goal;
	const struct history *history;
	struct workspace_scan *scan;
	struct arena *arena;
	bool may_write; /* in a repository that works */
	struct unturn_error *err;
};

void git_plan_release(struct git_plan *plan)
{
	for (size_t i = 0; i < plan->repositories.count; i++) {
		struct repository_plan *repository = &plan->repositories.items[i];
		for (size_t j = 0; j < repository->items.count; j++) {
			vec_release(&repository->items.items[j].steps);
			vec_release(&repository->items.items[j].beyond);
		}
		vec_release(&repository->whole.steps);
		vec_release(&repository->items);
		map_release(&repository->by_name);
		repository_view_release(&repository->base);
	}
	for (size_t i = 0; i < plan->states.count; i++)
		vec_release(&plan->states.items[i]->repositories);
	vec_release(&plan->states);
	vec_release(&plan->repositories);
	vec_release(&plan->changes);
}

int git_plan_state(struct git_plan *plan, const struct workspace_scan *scan, int64_t capture,
                   const char *marker, const struct repository **out, struct unturn_error *err)
{
	const struct history *history = scan->history;
	struct git_state *state = NULL;
	int rc = 0;
	for (size_t i = 0; !state && i < plan->states.count; i++)
		if (plan->states.items[i]->capture == capture)
			state = plan->states.items[i];
	if (!state) {
		struct checkpoint checkpoint = scan->checkpoint;
		state = arena_alloc(scan->arena, sizeof *state);
		if (!state || !vec_push(&plan->states, state))
			return fail_memory(err);
		state->capture = capture;
		if (capture != CAPTURE_PENDING)
			rc = checkpoint_load(history, scan->arena, capture, &checkpoint, err);
		if (!rc)
			rc = repositories_load(&state->repositories, scan->arena, history->store,
			                       history->trees, &checkpoint.repositories, err);
	}
	*out = repository_find(&state->repositories, marker);
	return rc;
}

static int state_at(struct git_planner *planner, int64_t capture, const char *marker,
                    const struct repository **out)
{
	return git_plan_state(planner->plan, planner->scan, capture, marker, out, planner->err);
}

/* An empty view for NULL. */
static int view_of(struct git_planner *planner, const struct repository *repository,
                   struct repository_view *out)
{
	repository_view_release(out);
	return repository ? repository_view_load(out, planner->arena, planner->history->store,
	                                         planner->history->trees, repository, planner->err)
	                  : 0;
}

static int text_of(struct git_planner *planner, const struct entry *entry, const char **out)
{
	struct span text = {0};
	int rc = entry->type == ENTRY_FILE
	                 ? repository_get_text(planner->history->store, planner->arena, entry,
	                                       &text, planner->err)
	                 : 0;
	*out = (const char *)text.data;
	return rc;
}

static void refuse(struct item_plan *item, enum item_outcome outcome, const char *reason,
                   const char *why)
{
	item->outcome = outcome;
	item->reason = reason;
	item->why = why;
}

/* ---- Steps ---- */

static int add_step(struct git_planner *planner, step_list *steps, const struct change *change,
                    enum role role)
{
	int64_t before = 0;
	int rc = checkpoint_before(planner->history, planner->goal->workspace, change->capture,
	                           false, &before, planner->err);
	struct git_step step = {change,          change->after, change->before,
	                        change->capture, before,        role};
	if (planner->goal->put_back)
		step = (struct git_step){change, change->before,  change->after,
		                         before, change->capture, role};
	return rc || vec_push(steps, step) ? rc : fail_memory(planner->err);
}

/* Whoever deleted the workspace's own repository, a restore is the way to have it back. */
static bool must_return(const struct git_planner *planner, const struct change *change)
{
	bool is_git = strcmp(change->path, ".git/" ITEM_REPOSITORY) == 0;
	if (planner->goal->kind != UNTURN_OPERATION_RESTORE || change->after.type != ENTRY_ABSENT ||
	    change->basis != BASIS_USER ||
	    !(is_git || strcmp(change->path, ".jj/" ITEM_REPOSITORY) == 0))
		return false;
	return !git_plan_find(planner->plan, is_git ? ".git" : ".jj")->now;
}

static enum role role_of(const struct git_planner *planner, const struct change *change)
{
	if (planner->goal->put_back)
		return put_back_covers(planner->goal, change) ? ROLE_DROP : ROLE_KEEP;
	if (must_return(planner, change))
		return ROLE_DROP;
	enum role role = roles_by_author(planner->planning->roles, change);
	return role == ROLE_DOUBT && planner->planning->request->options->uncertain ? ROLE_DROP
	                                                                            : role;
}

/* A repository's coming back is told by the states, as its value is another each time. */
static bool is_settled(const struct git_planner *planner, const struct item_plan *item, size_t at)
{
	const struct change *change = &item->changes[at];
	if (item_kind(item->name) != UNTURN_GIT_REPOSITORY)
		return false;
	if (planner->goal->put_back)
		return change->state != CHANGE_OUT;
	if (planner->goal->kind == UNTURN_OPERATION_REDO)
		return change->state == CHANGE_OUT;
	bool answers_last =
		at && change->basis == BASIS_OPERATION && change[-1].state == CHANGE_OUT;
	return answers_last || change->state == CHANGE_OUT;
}

/* For an exact goal, others' changes are steps too, with the role that says so. */
static int find_steps(struct git_planner *planner, struct item_plan *item, int64_t until)
{
	const struct goal *goal = planner->goal;
	bool any_goes = goal_is_whole(goal);
	int rc = 0;
	for (size_t i = 0; i < item->change_count; i++)
		any_goes |= role_of(planner, &item->changes[i]) != ROLE_KEEP;
	if (!any_goes ||
	    !request_covers(planner->planning->request, &planner->scan->workspace, item->path))
		return 0;
	for (size_t i = 0; !rc && i < item->change_count; i++) {
		size_t at = goal->put_back ? i : item->change_count - 1 - i;
		enum role role = role_of(planner, &item->changes[at]);
		if ((role != ROLE_KEEP || (goal->exact && !goal->put_back)) &&
		    !is_settled(planner, item, at))
			rc = add_step(planner,
			              item->changes[at].capture <= until ? &item->steps
			                                                 : &item->beyond,
			              &item->changes[at], role);
	}
	return rc;
}

static const struct git_step *last_step(const struct item_plan *item)
{
	return &item->steps.items[item->steps.count - 1];
}

static bool has_doubt(const struct git_planner *planner, const struct item_plan *item)
{
	for (size_t i = 0; !planner->goal->exact && i < item->steps.count; i++)
		if (item->steps.items[i].role == ROLE_DOUBT)
			return true;
	return false;
}

/* ---- Single items ---- */

/* Takes out the entries that a step removes, and puts each that it adds after its old neighbour. */
static int take_stash_step(struct git_planner *planner, text_list *lines,
                           const struct git_step *step)
{
	const char *texts[2] = {0};
	text_list from = {0}, to = {0};
	int rc = text_of(planner, &step->from, &texts[0]);
	if (!rc)
		rc = text_of(planner, &step->to, &texts[1]);
	bool fits = stash_lines(&from, planner->arena, texts[0]) &&
	            stash_lines(&to, planner->arena, texts[1]);
	for (size_t i = 0; step->role != ROLE_KEEP && i < from.count; i++) {
		size_t at = stash_find(lines, from.items[i]);
		if (at < lines->count && stash_find(&to, from.items[i]) == to.count)
			memmove(&lines->items[at], &lines->items[at + 1],
			        (--lines->count - at) * sizeof *lines->items);
	}
	for (size_t i = 0, next = 0; fits && i < to.count; i++) {
		size_t at = stash_find(lines, to.items[i]);
		if (at < lines->count) {
			next = at + 1;
		} else if (stash_find(&from, to.items[i]) == from.count &&
		           (fits = vec_push(lines, NULL))) {
			memmove(&lines->items[next + 1], &lines->items[next],
			        (lines->count - 1 - next) * sizeof *lines->items);
			lines->items[next++] = to.items[i];
		}
	}
	vec_release(&from);
	vec_release(&to);
	return rc || fits ? rc : fail_memory(planner->err);
}

static int merge_stash(struct git_planner *planner, struct item_plan *item)
{
	text_list lines = {0};
	struct buf text = {0};
	int rc = stash_lines(&lines, planner->arena, item->now_value) ? 0
	                                                              : fail_memory(planner->err);
	for (size_t i = 0; !rc && i < item->steps.count; i++)
		rc = take_stash_step(planner, &lines, &item->steps.items[i]);
	for (size_t i = 0; i < lines.count; i++)
		buf_add_text(&text, lines.items[i]);
	item->wanted = (struct entry){0};
	if (!rc && lines.count && !(item->wanted_value = buf_finish(&text, planner->arena)))
		rc = fail_memory(planner->err);
	if (!rc && lines.count)
		rc = repository_put_text(NULL, span_of(item->wanted_value), &item->wanted,
		                         planner->err);
	buf_release(&text);
	vec_release(&lines);
	return rc;
}

static int merge_file(struct git_planner *planner, struct item_plan *item, bool *fits)
{
	struct merger *merger = planner->planning->merger;
	enum conflict conflict = CONFLICT_NONE;
	int rc = 0;
	item->wanted = item->now;
	for (size_t i = 0; !rc && !conflict && i < item->steps.count; i++) {
		const struct git_step *step = &item->steps.items[i];
		struct entry_versions versions = {step->from, item->wanted, step->to};
		rc = merge_entry(merger, &versions, &item->wanted, &conflict, planner->err);
	}
	*fits = !conflict;
	return rc;
}

/* Sets `wanted`. False if others' changes are in the way. */
static bool follow_steps(const struct git_planner *planner, struct item_plan *item)
{
	const struct git_step *last = last_step(item);
	item->wanted = item->now;
	if (planner->goal->exact) {
		/* A ref that someone else has made stays, as it may be all that holds their
		 * commits. */
		bool is_ref = after_prefix(item->name, "refs/");
		if (!(is_ref && last->role == ROLE_KEEP && last->to.type == ENTRY_ABSENT))
			item->wanted = last->to;
		return true;
	}
	for (size_t i = 0; i < item->steps.count; i++)
		if (entry_same(&item->wanted, &item->steps.items[i].from))
			item->wanted = item->steps.items[i].to;
	return entry_same(&item->wanted, &last->to);
}

static struct item_plan *item_named(const struct repository_plan *repository, const char *name)
{
	return name ? map_get(&repository->by_name, span_of(name)) : NULL;
}

static bool ref_stays(const struct repository_plan *repository, const char *name)
{
	const struct item_plan *item = item_named(repository, name);
	return facts_get(&repository->base.facts, name) &&
	       !(item && item->steps.count && last_step(item)->to.type == ENTRY_ABSENT);
}

/* Git cannot have a ref a/b beside a ref a. */
static int find_clashing_ref(struct git_planner *planner, const struct repository_plan *repository,
                             const char *name, bool *out)
{
	const fact_list *facts = &repository->base.facts;
	char *folder = arena_format(planner->arena, "%s/", name);
	if (!folder)
		return fail_memory(planner->err);
	size_t at = 0;
	for (size_t end = facts->count; at < end;) {
		size_t middle = at + (end - at) / 2;
		if (strcmp(facts->items[middle].name, folder) < 0)
			at = middle + 1;
		else
			end = middle;
	}
	*out = false;
	for (; !*out && at < facts->count && after_prefix(facts->items[at].name, folder); at++)
		*out = ref_stays(repository, facts->items[at].name);
	for (char *slash; !*out && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		*out = ref_stays(repository, folder);
	}
	return 0;
}

static int uses_reftable(struct git_planner *planner, const struct repository *repository,
                         bool *out)
{
	struct entry tables = {0};
	int rc = repository ? folder_lookup(planner->history->trees, &repository->common_files,
	                                    "reftable", &tables, planner->err)
	                    : 0;
	*out = tables.type == ENTRY_DIR;
	return rc;
}

/* What stands against writing an item whose own history allows it. */
static int check_surroundings(struct git_planner *planner, const struct repository_plan *repository,
                              struct item_plan *item)
{
	const char *elsewhere = arena_format(planner->arena, FACT_ELSEWHERE "%s", item->name);
	const struct repository *source;
	bool was_reftable = false, is_reftable = false, clashes = false;
	int rc = elsewhere ? state_at(planner, item->source, repository->marker, &source)
	                   : fail_memory(planner->err);
	if (!rc && strcmp(item->name, "config") == 0 &&
	    !(rc = uses_reftable(planner, source, &was_reftable)))
		rc = uses_reftable(planner, repository->base.repository, &is_reftable);
	if (!rc && after_prefix(item->name, "refs/") && item->now.type == ENTRY_ABSENT)
		rc = find_clashing_ref(planner, repository, item->name, &clashes);
	if (rc)
		return rc;
	if (!source || item->wanted.type == ENTRY_GAP)
		refuse(item, ITEM_LOST, "repository",
		       "its earlier state is no longer in the store");
	else if (was_reftable != is_reftable)
		refuse(item, ITEM_CONFLICT, "git",
		       "the refs have been converted to another format");
	else if (facts_get(&repository->base.facts, elsewhere) && item->now.type != ENTRY_ABSENT)
		refuse(item, ITEM_CONFLICT, "git", "another worktree has it checked out");
	else if (clashes)
		refuse(item, ITEM_CONFLICT, "git", "a newer ref's name is in its way");
	return 0;
}

static int decide_item(struct git_planner *planner, const struct repository_plan *repository,
                       struct item_plan *item)
{
	enum unturn_git_kind kind = item_kind(item->name);
	item->now = item->wanted = repository_view_get(&repository->base, item->name);
	if (!item->steps.count)
		return 0;
	if (kind == UNTURN_GIT_PUSH) {
		const struct git_step *step = item->steps.items;
		if (planner->goal->kind != UNTURN_OPERATION_REDO && step->role != ROLE_KEEP &&
		    step->change->state != CHANGE_OUT)
			refuse(item, ITEM_LOST, "pushed", "a push cannot be taken back");
		int rc = text_of(planner, &step->from, &item->now_value);
		return rc ? rc : text_of(planner, &last_step(item)->to, &item->wanted_value);
	}
	item->source = last_step(item)->to_capture;
	/* Damaged parts only ever come back. */
	if (kind == UNTURN_GIT_REPOSITORY) {
		item->wanted = last_step(item)->to;
		item->outcome = item->wanted.type ? ITEM_WRITTEN : ITEM_STAYS;
		return item->outcome ? check_surroundings(planner, repository, item) : 0;
	}
	bool fits = follow_steps(planner, item);
	int rc = kind == UNTURN_GIT_FILE ? 0 : text_of(planner, &item->now, &item->now_value);
	if (!rc && kind == UNTURN_GIT_STASH && (!fits || planner->goal->exact)) {
		rc = merge_stash(planner, item);
		fits = true;
	} else if (!rc && kind == UNTURN_GIT_FILE && !fits &&
	           last_step(item)->to.type != ENTRY_GAP) {
		rc = merge_file(planner, item, &fits);
	} else if (!rc && kind != UNTURN_GIT_FILE) {
		item->is_merged = kind == UNTURN_GIT_INDEX && !fits;
		item->wanted =
			last_step(item)->to.type || !fits ? last_step(item)->to : item->wanted;
		rc = text_of(planner, &item->wanted, &item->wanted_value);
	}
	if (rc || (fits && entry_same(&item->now, &item->wanted)))
		return rc;
	item->outcome = ITEM_WRITTEN;
	if (has_doubt(planner, item))
		refuse(item, ITEM_CONFLICT, "uncertain",
		       "the agent may not be the one who changed it");
	else if (!fits && !item->is_merged)
		refuse(item, ITEM_CONFLICT, "git",
		       kind == UNTURN_GIT_FILE || kind == UNTURN_GIT_OPERATION
		               ? "it has been changed since"
		               : "it has been moved since, and going back would drop that work");
	return item->outcome == ITEM_WRITTEN ? check_surroundings(planner, repository, item) : 0;
}

/* ---- What is checked out ---- */

static bool is_written(const struct item_plan *item)
{
	return item && item->outcome == ITEM_WRITTEN;
}

static const char *branch_now(const struct repository_plan *repository)
{
	return after_prefix(facts_get(&repository->base.facts, "HEAD"), FACT_SYMBOLIC);
}

/* The files go back to what HEAD's old branch held then, so it must be there still. */
static int check_old_branch(struct git_planner *planner, const struct repository_plan *repository,
                            struct item_plan *head)
{
	const char *name = after_prefix(head->wanted_value, FACT_SYMBOLIC);
	const struct item_plan *branch = item_named(repository, name);
	const struct repository *source = NULL;
	struct repository_view then = {0};
	int rc = name ? state_at(planner, head->source, repository->marker, &source) : 0;
	if (!rc)
		rc = view_of(planner, source, &then);
	if (!rc && name && !is_written(branch) &&
	    !text_equal(facts_get(&then.facts, name), facts_get(&repository->base.facts, name)))
		refuse(head, ITEM_CONFLICT, "git",
		       "the branch that it was on has been moved since");
	repository_view_release(&then);
	return rc;
}

static int settle_checkout(struct git_planner *planner, struct repository_plan *repository)
{
	struct item_plan *head = item_named(repository, "HEAD");
	struct item_plan *current = item_named(repository, branch_now(repository));
	struct item_plan *parts[] = {
		head,
		current,
		head ? item_named(repository, after_prefix(head->wanted_value, FACT_SYMBOLIC))
		     : NULL,
		item_named(repository, "index"),
		item_named(repository, ITEM_OPERATION),
	};
	int rc = is_written(head) ? check_old_branch(planner, repository, head) : 0;
	/* A branch may go from under HEAD only if the step that made it found HEAD there. */
	const struct repository *source = NULL;
	struct repository_view then = {0};
	if (!rc && is_written(current) && !current->wanted_value && !is_written(head) &&
	    !(rc = state_at(planner, current->source, repository->marker, &source)) &&
	    !(rc = view_of(planner, source, &then)) &&
	    !text_equal(facts_get(&then.facts, "HEAD"), facts_get(&repository->base.facts, "HEAD")))
		refuse(current, ITEM_CONFLICT, "git", "it is checked out");
	repository_view_release(&then);
	bool blocked = false;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		blocked |= parts[i] && parts[i]->outcome >= ITEM_CONFLICT;
	for (size_t i = 0; blocked && i < COUNT_OF(parts); i++)
		if (is_written(parts[i]))
			refuse(parts[i], ITEM_CONFLICT, "git",
			       "it goes back only together with HEAD and its branch");
	return rc;
}

/* ---- The repository as a whole ---- */

static bool same_items(const struct repository_view *a, const struct repository_view *b)
{
	for (size_t i = 0; i < a->items.count; i++) {
		const struct git_item *item = &a->items.items[i];
		struct entry other = repository_view_get(b, item->name);
		if (item_kind(item->name) != UNTURN_GIT_PUSH && !entry_same(&item->entry, &other))
			return false;
	}
	return true;
}

/* Whether the repository is now as it was at a capture, but for fetches. */
static int is_as_at(struct git_planner *planner, const struct repository_plan *repository,
                    int64_t capture, bool *out)
{
	const struct repository *state;
	struct repository_view then = {0};
	int rc = state_at(planner, capture, repository->marker, &state);
	if (!rc)
		rc = view_of(planner, state, &then);
	*out = !rc && state && same_items(&then, &repository->base) &&
	       same_items(&repository->base, &then);
	/* Of jj only the files are known. */
	if (*out && repository_is_jj(repository->marker))
		*out = entry_equal(&state->common_files, &repository->now->common_files);
	repository_view_release(&then);
	return rc;
}

/* The capture that shows all the work in the repository that goes. */
static int64_t end_of_work(const struct git_planner *planner,
                           const struct repository_plan *repository)
{
	int64_t end = repository->whole.steps.items[0].from_capture;
	for (size_t i = 0; !planner->goal->put_back && i < repository->items.count; i++) {
		const struct item_plan *item = &repository->items.items[i];
		for (size_t j = 0; j < item->change_count; j++)
			if (role_of(planner, &item->changes[j]) != ROLE_KEEP &&
			    item->changes[j].capture > end)
				end = item->changes[j].capture;
	}
	return end;
}

/* Whether others have changed the repository in a step in (since, until]. */
static bool others_worked(const struct git_planner *planner,
                          const struct repository_plan *repository, int64_t since, int64_t until)
{
	for (size_t i = 0; i < repository->items.count; i++) {
		const struct item_plan *item = &repository->items.items[i];
		for (size_t j = 0; j < item->change_count; j++) {
			const struct change *change = &item->changes[j];
			if (change->capture > since && change->capture <= until &&
			    change->basis != BASIS_OPERATION &&
			    role_of(planner, change) != ROLE_DROP)
				return true;
		}
	}
	return false;
}

static const char *why_not_whole(const struct repository *source)
{
	if (!source)
		return "it is no longer in the store";
	switch (source->state) {
	case REPOSITORY_TOO_LARGE:
		return "its objects were too large for the store, so only its refs were recorded";
	case REPOSITORY_DEFERRED:
		return "it went before its objects were saved";
	case REPOSITORY_UNREADABLE:
		return "a part of it could not be read, so it was not saved";
	default:
		return NULL;
	}
}

static int decide_removal(struct git_planner *planner, struct repository_plan *repository)
{
	struct item_plan *whole = &repository->whole;
	bool is_done = false, untouched = false;
	int64_t end = end_of_work(planner, repository);
	int rc = repository->source ? is_as_at(planner, repository, whole->source, &is_done) : 0;
	if (!rc)
		rc = is_as_at(planner, repository, end, &untouched);
	untouched &= !others_worked(planner, repository, whole->source, end);
	if (is_done)
		whole->outcome = ITEM_STAYS;
	else if (has_doubt(planner, whole))
		refuse(whole, ITEM_CONFLICT, "uncertain",
		       "the agent may not be the one who made it");
	else if ((whole->yields_to_all = !untouched && !planner->planning->request->options->all))
		refuse(whole, ITEM_CONFLICT, "git",
		       repository->source
		               ? "another repository is in its place, and has been worked in since"
		               : "it has been worked in since");

	else if (repository->now->state != REPOSITORY_WHOLE)
		refuse(whole, ITEM_CONFLICT, "git", "it could not be saved first");
	else if (repository->source &&
	         (repository->now->link.type || repository->source->link.type))
		refuse(whole, ITEM_CONFLICT, "git", "a worktree or submodule is not replaced");
	return rc;
}

static int decide_whole(struct git_planner *planner, struct repository_plan *repository)
{
	struct item_plan *whole = &repository->whole;
	int rc = find_steps(planner, whole, CAPTURE_PENDING);
	if (rc || !whole->steps.count)
		return rc;
	/* Where both sides exist and the user did it, that was a copy or a fresh clone. */
	const struct git_step *last = last_step(whole);
	if (repository->now && last->role == ROLE_KEEP)
		return 0;
	whole->now.type = repository->now ? ENTRY_FILE : ENTRY_ABSENT;
	whole->wanted = last->to;
	whole->source = last->to_capture;
	if (!repository->now && !whole->wanted.type)
		return 0;
	whole->outcome = ITEM_WRITTEN;
	if (whole->wanted.type)
		rc = state_at(planner, whole->source, repository->marker, &repository->source);
	if (!rc && repository->now)
		rc = decide_removal(planner, repository);
	if (!rc && whole->outcome && whole->wanted.type && why_not_whole(repository->source))
		refuse(whole, ITEM_LOST, "repository", why_not_whole(repository->source));
	return rc;
}

/* What the same work did to a repository before it destroyed that: an earlier state has it all. */
static int take_earlier_state(struct git_planner *planner, struct repository_plan *repository)
{
	struct item_plan *whole = &repository->whole;
	const struct repository *earlier = NULL;
	int64_t earliest = whole->source;
	for (size_t i = 0; i < repository->items.count; i++)
		if (is_written(&repository->items.items[i]) &&
		    repository->items.items[i].source < earliest)
			earliest = repository->items.items[i].source;
	int rc = state_at(planner, earliest, repository->marker, &earlier);
	bool fits = !rc && !why_not_whole(earlier) &&
	            (planner->goal->exact ||
	             !others_worked(planner, repository, earliest, whole->source));
	for (size_t i = 0; i < repository->items.count; i++) {
		struct item_plan *item = &repository->items.items[i];
		item->comes_with_whole = fits;
		if (!fits && is_written(item))
			refuse(item, ITEM_CONFLICT, "git",
			       "the repository has to come back first; then repeat the command");
	}
	if (fits) {
		repository->source = earlier;
		whole->source = earliest;
	}
	return rc;
}

/* ---- Putting it together ---- */

/* From inside a sandbox, nothing may be written through a `.git` that points elsewhere. */
static bool is_out_of_bounds(const struct git_planner *planner, const struct repository *repository)
{
	return planner->planning->request->allowed && repository &&
	       (repository->own[0] == '/' || repository->common[0] == '/');
}

/* Without the option, a conflict matters only where it keeps a loss from being made good. */
static void hold_back(struct item_plan *item)
{
	bool is_loss =
		item->wanted.type && (!item->now.type || !strcmp(item->name, ITEM_REPOSITORY));
	if (item->outcome == ITEM_WRITTEN && !item->is_merged)
		item->outcome = ITEM_OFFERED;
	else if (item->outcome == ITEM_WRITTEN || (item->outcome == ITEM_CONFLICT && !is_loss))
		item->outcome = ITEM_UNASKED;
}

static int decide_repository(struct git_planner *planner, struct repository_plan *repository)
{
	struct item_plan *whole = &repository->whole;
	for (size_t i = 0; i < repository->items.count; i++) {
		struct item_plan *item = &repository->items.items[i];
		if (!map_put(&repository->by_name, span_of(item->name), item))
			return fail_memory(planner->err);
	}
	int rc = state_at(planner, CAPTURE_PENDING, repository->marker, &repository->now);
	if (!rc)
		rc = view_of(planner, repository->now, &repository->base);
	if (!rc)
		rc = decide_whole(planner, repository);
	if (rc)
		return rc;
	bool is_outside = is_out_of_bounds(planner, repository->now) ||
	                  is_out_of_bounds(planner, repository->source);
	if (is_outside && (whole->outcome || planner->may_write))
		refuse(whole, ITEM_LOST, "repository", "it lies outside this session's folders");
	if (whole->outcome)
		rc = view_of(planner, is_written(whole) ? repository->source : NULL,
		             &repository->base);
	bool has_base = !is_outside && (whole->outcome ? is_written(whole) && repository->source
	                                               : !!repository->now);
	int64_t until = !has_base ? 0 : whole->outcome ? whole->source : CAPTURE_PENDING;
	for (size_t i = 0; !rc && i < repository->items.count; i++)
		rc = find_steps(planner, &repository->items.items[i], until);
	for (size_t i = 0; !rc && has_base && i < repository->items.count; i++)
		rc = decide_item(planner, repository, &repository->items.items[i]);
	if (!rc && has_base)
		rc = settle_checkout(planner, repository);
	if (rc || planner->may_write)
		return !rc && has_base && whole->outcome ? take_earlier_state(planner, repository)
		                                         : rc;
	if (repository->now)
		hold_back(whole);
	/* Without these a repository or worktree does not work, and their return destroys nothing.
	 */
	for (size_t i = 0; i < repository->items.count; i++)
		if (!is_one_of(repository->items.items[i].name, ITEM_OBJECTS "|" ITEM_WORKTREES))
			hold_back(&repository->items.items[i]);
	return 0;
}

struct repository_plan *git_plan_find(const struct git_plan *plan, const char *marker)
{
	for (size_t i = 0; i < plan->repositories.count; i++)
		if (strcmp(plan->repositories.items[i].marker, marker) == 0)
			return &plan->repositories.items[i];
	return NULL;
}

static int add_item(struct git_planner *planner, struct change *changes, size_t count)
{
	struct git_plan *plan = planner->plan;
	const char *name = change_git_item(changes->path);
	const char *marker =
		arena_copy(planner->arena, changes->path, (size_t)(name - changes->path) - 1);
	struct item_plan item = {changes->path, name, changes, .change_count = count};
	if (!marker ||
	    (!git_plan_find(plan, marker) &&
	     !vec_push(&plan->repositories,
	               (struct repository_plan){.marker = marker,
	                                        .whole = {marker, .name = ITEM_REPOSITORY}})))
		return fail_memory(planner->err);
	struct repository_plan *repository = git_plan_find(plan, marker);
	if (strcmp(name, ITEM_REPOSITORY) != 0)
		return vec_push(&repository->items, item) ? 0 : fail_memory(planner->err);
	repository->whole = item;
	repository->whole.path = marker;
	return 0;
}

int git_plan_make(struct git_plan *plan, const struct git_planning *planning,
                  struct unturn_error *err)
{
	struct workspace_scan *scan = planning->scan;
	const struct goal *goal = planning->roles->goal;
	/* A redo reverses all that its operation wrote, which was asked for then. */
	bool may_write = planning->request->options->git ||
	                 (goal->kind == UNTURN_OPERATION_REDO && !goal->put_back);
	struct git_planner planner = {plan, planning,    goal,      scan->history,
	                              scan, scan->arena, may_write, err};
	if (!scan->history->settings->git && planning->request->options->git)
		return fail(err, UNTURN_INVALID,
		            "git's state is not recorded, as the setting `git` is false; leave out "
		            "--git, or run `unturn config set git true`");
	if (!scan->history->settings->git)
		return 0;
	int rc = changes_load_git(scan->history, scan->arena, scan->workspace.id, goal->since,
	                          CAPTURE_PENDING, &plan->changes, err);
	for (size_t i = 0; !rc && i < scan->git.changes.count; i++)
		if (!vec_push(&plan->changes, scan->git.changes.items[i]))
			rc = fail_memory(err);
	if (!rc)
		rc = changes_settle(scan->history, &plan->changes, true, err);
	changes_sort_by_path(&plan->changes);
	for (size_t at = 0, count; !rc && at < plan->changes.count; at += count) {
		count = changes_on_path(&plan->changes, at);
		rc = add_item(&planner, &plan->changes.items[at], count);
	}
	for (size_t i = 0; !rc && i < plan->repositories.count; i++)
		rc = decide_repository(&planner, &plan->repositories.items[i]);
	return rc;
}

/* ---- Asking a plan ---- */

const struct item_plan *repository_plan_at(const struct repository_plan *repository, size_t at)
{
	return !at                             ? &repository->whole
	       : at <= repository->items.count ? &repository->items.items[at - 1]
	                                       : NULL;
}

bool item_plan_writes(const struct item_plan *item)
{
	return is_written(item) && !item->comes_with_whole;
}

bool item_plan_returns_part(const struct item_plan *item)
{
	return item_plan_writes(item) && is_one_of(item->name, ITEM_PARTS);
}

bool repository_plan_needs_git(const struct repository_plan *repository)
{
	for (size_t i = 0; i < repository->items.count; i++)
		if (item_plan_writes(&repository->items.items[i]) &&
		    !item_plan_returns_part(&repository->items.items[i]))
			return true;
	return false;
}

bool git_plan_writes(const struct git_plan *plan)
{
	const struct item_plan *item;
	for (size_t i = 0; i < plan->repositories.count; i++)
		for (size_t j = 0; (item = repository_plan_at(&plan->repositories.items[i], j));
		     j++)
			if (is_written(item))
				return true;
	return false;
}

bool git_plan_removes(const struct git_plan *plan, const char *path)
{
	const struct repository_plan *repository = git_plan_find(plan, path);
	return repository && is_written(&repository->whole) && !repository->source;
}

/* The repository at the workspace's top, or the one that it lies in. */
static const struct repository_plan *own_repository(const struct git_plan *plan,
                                                    const struct workspace *workspace)
{
	const struct repository_plan *found = git_plan_find(plan, ".git");
	for (size_t i = 0; !found && i < plan->repositories.count; i++) {
		const char *marker = plan->repositories.items[i].marker;
		size_t top = path_parent_size(marker);
		if (marker[0] == '/' && strncmp(marker, workspace->path, top) == 0 &&
		    workspace->path[top] == '/')
			found = &plan->repositories.items[i];
	}
	return found;
}

bool git_plan_knows_head(const struct git_plan *plan, const struct workspace *workspace)
{
	return own_repository(plan, workspace);
}

bool git_plan_moves_head(const struct git_plan *plan, const struct workspace *workspace)
{
	const struct repository_plan *own = own_repository(plan, workspace);
	return own && (is_written(&own->whole) || is_written(item_named(own, "HEAD")) ||
	               is_written(item_named(own, branch_now(own))));
}

void git_plan_describe(struct buf *out, const struct git_plan *plan)
{
	const struct item_plan *item;
	for (size_t i = 0; i < plan->repositories.count; i++) {
		for (size_t j = 0; (item = repository_plan_at(&plan->repositories.items[i], j));
		     j++) {
			if (item->outcome != ITEM_WRITTEN && item->outcome != ITEM_CONFLICT)
				continue;
			buf_format(out, "%d %s\n", (int)item->outcome, item->path);
			entry_encode(out, &item->now);
			entry_encode(out, &item->wanted);
		}
	}
}

static bool is_done(const struct item_plan *item)
{
	return item->outcome == ITEM_STAYS || item->outcome == ITEM_WRITTEN ||
	       item_kind(item->name) == UNTURN_GIT_PUSH;
}

bool git_plan_returns(const struct git_plan *plan, const struct goal *goal,
                      const struct state_change *state)
{
	const struct item_plan *item;
	for (size_t i = 0; i < plan->repositories.count; i++)
		for (size_t j = 0; (item = repository_plan_at(&plan->repositories.items[i], j));
		     j++)
			if (item->change_count && strcmp(item->changes->path, state->path) == 0 &&
			    item->steps.count)
				return is_done(item);
	/* The operations since have only marked it. */
	return goal->kind != UNTURN_OPERATION_UNDO;
}

/* What the option `git` could still take back is stuck, so that a later undo with it returns here.
 */
static enum change_state next_state(const struct goal *goal, const struct change *change, bool done)
{
	if (goal->put_back)
		return done ? CHANGE_LIVE : change->state;
	if (change->basis == BASIS_OPERATION && change->operation != goal->operation)
		return change->state;
	return done || change->state == CHANGE_OUT ? CHANGE_OUT : CHANGE_STUCK;
}

static bool add_states(state_change_list *out, const struct goal *goal, const step_list *steps,
                       bool done)
{
	for (size_t i = 0; i < steps->count; i++) {
		const struct change *change = steps->items[i].change;
		struct state_change state = {change->capture, change->path, change->state,
		                             .to = next_state(goal, change, done)};
		if (state.from != state.to && !vec_push(out, state))
			return false;
	}
	return true;
}

bool git_plan_add_states(state_change_list *out, const struct git_plan *plan,
                         const struct goal *goal)
{
	bool fits = true;
	for (size_t i = 0; i < plan->repositories.count; i++) {
		const struct repository_plan *repository = &plan->repositories.items[i];
		const struct item_plan *item, *whole = &repository->whole;
		for (size_t j = 0; fits && (item = repository_plan_at(repository, j)); j++)
			fits = add_states(out, goal, &item->steps, is_done(item)) &&
			       add_states(out, goal, &item->beyond,
			                  whole->steps.count && is_done(whole));
	}
	return fits;
}

#include "plan/git_result.h"

#include "base/path.h"
#include "os/file.h"

static struct entry marker_entry(const struct repository *repository)
{
	if (!repository)
		return (struct entry){0};
	return (struct entry){
		.type = ENTRY_GAP, .reason = GAP_REPOSITORY, .folder = !repository->link.type};
}

bool git_result_add_edits(edit_list *out, const struct plan *plan)
{
	for (size_t i = 0; i < plan->git.repositories.count; i++) {
		const struct repository_plan *repository = &plan->git.repositories.items[i];
		if (item_plan_writes(&repository->whole) &&
		    !vec_push(out, (struct tree_edit){repository->marker,
		                                      marker_entry(repository->source)}))
			return false;
	}
	return true;
}

/* No comparison shows these, since a repository may gain them at any time. */
static bool add_returned_parts(change_list *changes, const struct git_plan *plan)
{
	for (size_t i = 0; i < plan->repositories.count; i++) {
		for (size_t j = 0; j < plan->repositories.items[i].items.count; j++) {
			const struct item_plan *item = &plan->repositories.items[i].items.items[j];
			if (item_plan_returns_part(item) &&
			    !vec_push(changes,
			              (struct change){.path = item->path, .after = item->wanted}))
				return false;
		}
	}
	return true;
}

/* Whether each repository that came back is found, with the refs and index that it had. */
static int finds_returned(const struct plan *plan, const struct checkpoint *result, bool *out,
                          struct unturn_error *err)
{
	const struct history *history = plan->scan->history;
	repository_list found = {0};
	int rc = repositories_load(&found, plan->scan->arena, history->store, history->trees,
	                           &result->repositories, err);
	*out = true;
	for (size_t i = 0; !rc && i < plan->git.repositories.count; i++) {
		const struct repository_plan *repository = &plan->git.repositories.items[i];
		const struct repository *now = repository_find(&found, repository->marker);
		if (!item_plan_writes(&repository->whole) || !repository->source)
			continue;
		*out &= now && now->state != REPOSITORY_UNREADABLE &&
		        entry_same(&now->facts, &repository->source->facts);
		/* A scan passes over one that it may not look at, which must not be recorded as
		 * absent. */
		const char *path = path_join(plan->scan->arena, plan->scan->workspace.path,
		                             repository->marker);
		struct stat info;
		int cause = now ? 0 : path ? os_lstat(AT_FDCWD, path, &info) : -ENOMEM;
		if (cause && !path_is_gone(cause))
			rc = fail_os(err, cause, "look at", repository->marker);
	}
	vec_release(&found);
	return rc;
}

int git_result_observe(const struct plan *plan, struct checkpoint *result, change_list *changes,
                       struct unturn_error *err)
{
	struct workspace_scan *scan = plan->scan;
	struct claims nobody = {scan->history, scan->arena, .workspace = &scan->workspace};
	struct git_scan git = {.follows_operation = true};
	struct git_repo repo;
	if (!git_plan_writes(&plan->git))
		return 0;
	int rc = 0;
	for (size_t i = 0; !rc && i < plan->git.repositories.count; i++) {
		const struct repository_plan *repository = &plan->git.repositories.items[i];
		if (item_plan_writes(&repository->whole) &&
		    !vec_push(&git.markers, (struct marker_change){repository->marker, true, true}))
			rc = fail_memory(err);
	}
	if (!rc)
		rc = git_scan_run(&git, &nobody, &scan->checkpoint, result, err);
	bool is_as_expected = true;
	if (!rc)
		rc = finds_returned(plan, result, &is_as_expected, err);
	/* One bad reading would make a later redo take the repository for worked in. */
	git.rereads = !is_as_expected;
	if (!rc && git.rereads)
		rc = git_scan_run(&git, &nobody, &scan->checkpoint, result, err);
	if (!rc && !add_returned_parts(&git.changes, &plan->git))
		rc = fail_memory(err);
	if (!rc)
		rc = git_repo_find(&repo, scan->arena, scan->workspace.path, err);
	if (!rc)
		rc = git_head_read(&result->head, scan->arena, &repo, err);
	*changes = git.changes;
	git.changes = (change_list){0};
	git_scan_release(&git);
	return rc;
}

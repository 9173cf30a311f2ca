/*
 * Where a list of changes comes from. The server keeps nothing between requests, so each one that
 * concerns a change names its source again:
 *
 *   view   "show", "hand-edits" or "status", for what was recorded or is on disk now;
 *          "undo", "restore" or "redo", for a plan
 *   ref
 *   path, from, all, markers, force    a plan's options; `from` is a renamed file's other path
 */
#ifndef UI_SOURCE_H
#define UI_SOURCE_H

#include "ui/request.h"

/* The changes of a view that is no plan; only those of `file` and `file_from`, where given. */
int source_changes(struct request *request, bool with_counts, const struct unturn_changes **out);
/* Carries out the plan with this id; or, given NULL, only works the plan out. */
int source_go_back(struct request *request, const char *plan, const struct unturn_report **out);

struct found_change {
	const struct unturn_change *change;
	const void *result; /* which holds it; for unturn_free, after a failure too */
};

/* The change to `file`, in a view of either kind. */
int source_find(struct request *request, struct found_change *found);

#endif

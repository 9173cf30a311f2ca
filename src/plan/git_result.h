/* What the checkpoint after an operation says of the repositories that it wrote. */
#ifndef PLAN_GIT_RESULT_H
#define PLAN_GIT_RESULT_H

#include "plan/plan.h"

/* Appends what a snapshot must say of each `.git` that comes or goes. False when out of memory. */
bool git_result_add_edits(edit_list *out, const struct plan *plan);

/*
 * Once the files are in place: sets the repositories and the head of `result`, and gives the
 * changes from the plan's own scan to it.
 */
int git_result_observe(const struct plan *plan, struct checkpoint *result, change_list *changes,
                       struct unturn_error *err);

#endif

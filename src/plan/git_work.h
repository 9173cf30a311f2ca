/*
 * Turns the plans for repositories into actions on files, which the journal then carries out along
 * with the workspaces' own.
 */
#ifndef PLAN_GIT_WORK_H
#define PLAN_GIT_WORK_H

#include "plan/plan.h"

/* Appends to the actions of `roots`, one for each plan. Stores what they refer to. */
int git_work_add_actions(struct plan *plans, size_t count, struct apply_root *const *roots,
                         struct unturn_error *err);

#endif

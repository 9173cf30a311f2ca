/* Whether the plans for repositories can be carried out, before anything is written. */
#ifndef PLAN_GIT_CHECK_H
#define PLAN_GIT_CHECK_H

#include "plan/plan.h"

/* After the files are planned: makes both plans agree on each `.git` that comes or goes. */
int git_check_fit(struct plan *plan, struct unturn_error *err);

/*
 * Gives UNTURN_REFUSED while git holds a lock on what the plans write, or where git is needed and
 * not installed. Such a lock may come at any time, so ask again once the files are in place.
 */
int git_check_writable(const struct plan *plans, size_t count, struct unturn_error *err);

#endif

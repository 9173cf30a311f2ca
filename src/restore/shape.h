#ifndef RESTORE_SHAPE_H
#define RESTORE_SHAPE_H

#include "restore/plan.h"

/*
 * Makes verdicts on single paths fit together as a tree: what is written gets its directories, and
 * a directory goes only when nothing stays in it. Leaves the verdicts sorted.
 */
int shape_plan(struct plan *plan, struct unturn_error *err);

#endif

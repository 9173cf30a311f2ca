/* Re-attaches history to a directory that was not recognised by itself. */
#ifndef CARE_MOVE_H
#define CARE_MOVE_H

#include "history/history.h"

/*
 * Both paths are real and absolute. History that `to` has of its own is refused without `force`,
 * and with it becomes an orphan.
 */
int move_workspace(const struct history *history, const char *from, const char *to, bool force,
                   struct unturn_error *err);

#endif

/* For the user who found the temporary files of a crashed restore and deleted them. */
#ifndef RESTORE_REGAIN_H
#define RESTORE_REGAIN_H

#include "base/observer.h"
#include "restore/journal.h"
#include "store/store.h"

/*
 * Where an inspected item's new side is in place and its aside is gone, writes the old side there
 * again from the store, and marks the item as swapped.
 */
int regain_asides(struct journal *journal, struct store *store, const struct observer *observer,
                  struct unturn_error *err);

#endif

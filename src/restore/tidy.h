/* The last stage of every restore, whichever way it went. It can be repeated after a crash. */
#ifndef RESTORE_TIDY_H
#define RESTORE_TIDY_H

#include "base/observer.h"
#include "restore/journal.h"
#include "store/reader.h"

/*
 * Removes the asides, puts lifted directories back, syncs, and deletes the journal, which must not
 * be SWAPPING. Whatever was ever in place is deleted only if it has the expected hash; the rest is
 * kept under a visible name. With `rescued`, anything else that the store has may go as well.
 */
int tidy_journal(const struct journal *journal, struct store *store, bool rescued,
                 const struct observer *observer, struct unturn_error *err);

/* Its first part alone. */
int tidy_asides(const struct journal *journal, struct reader *rescued,
                const struct observer *observer, struct unturn_error *err);

#endif

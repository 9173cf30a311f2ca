/* A workspace `work` and a store `store` in the scratch folder, and scans of the one into the
 * other. */
#ifndef SUPPORT_SCANNING_H
#define SUPPORT_SCANNING_H

#include "scan/scan.h"
#include "support/unit.h"

struct rig {
	void *scratch;
	char *root; /* `work`, which is the current directory */
	struct store *store;
	struct settings settings;
	struct observer observer;
	struct scan_request request;
	struct scan_result last;
	size_t delta_items; /* of the last rig_scan */
	struct buf notices, text;
};

/* Fixtures: `*state` is a struct rig. */
int rig_enter(void **state);
int rig_leave(void **state);
#define scan_test(test) cmocka_unit_test_setup_teardown(test, rig_enter, rig_leave)

/* Runs a shell script, which must succeed. */
#define script(...) assert_int_equal(shell(__VA_ARGS__), 0)

/* Scans from the last bookmark. On success the result becomes `last`. */
int rig_try_scan(struct rig *rig, struct unturn_error *err);
/*
 * The same, and requires the snapshot to equal that of a scan with no cache and no watcher, and its
 * deltas to give the differences that the stored trees give.
 */
void rig_scan(struct rig *rig);
/* Waits until the files are too old for the racy-clock rule. */
void rig_let_settle(void);

/* The last snapshot's files and gaps, as in "a d/b out:ignored". Valid until the next call. */
const char *rig_listing(struct rig *rig);
struct entry rig_entry(struct rig *rig, const char *path);

#endif

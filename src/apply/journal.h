/*
 * What a restore is doing in one workspace, in the catalog. It has an item for each path, with an
 * old and a new side. Each swapped path has a temporary beside it, which holds whichever side is
 * not in place. The journals of one restore change state together, in one durable transaction:
 *
 *   STAGING  ->  SWAPPING  ->  COMMITTED   the new files stay; the temporaries hold the old ones
 *                    `------>  REVERSED    the old files stay; the temporaries hold the new ones
 *
 * and are deleted once the temporaries are.
 */
#ifndef APPLY_JOURNAL_H
#define APPLY_JOURNAL_H

#include "base/vec.h"
#include "store/db.h"
#include "tree/entry.h"

/* The numbers in both enums are stored. */
enum journal_state {
	JOURNAL_STAGING = 's', /* nothing is in place, and the temporaries may be half written */
	JOURNAL_SWAPPING = 'w',
	JOURNAL_COMMITTED = 'c',
	JOURNAL_REVERSED = 'r',
};

enum item_role {
	ITEM_SWAP = 0,   /* changes places with its temporary */
	ITEM_INSIDE = 1, /* lies below one that does, and travels with it */
	ITEM_MODE = 2,   /* stays, and changes mode or owner at most */
	ITEM_PARENT = 3, /* a missing directory above a root or an outside path; made in place */
};

enum side {
	SIDE_OLD = 0,
	SIDE_NEW = 1,
};

struct journal_item {
	const char *path; /* absolute */
	/* By enum side. Those of its action, which so learns the owner and mode that could be set.
	 */
	struct entry *sides[2];
	enum item_role role;
	bool made_writable; /* a read-only directory that is writable while the journal lasts */
	/* Not stored: */
	bool swapped;          /* its new side is in place */
	const char *temporary; /* where the other side lies; SWAP and INSIDE only */
	size_t children;       /* items directly below it */
	size_t end;            /* SWAP: the index after the last item below it */
};

struct journal {
	int64_t id, workspace;
	enum journal_state state;
	uint64_t token; /* makes the temporary names unique */
	const char *root;
	/* To tell the root from another directory at its path. The inode is 0 if it was missing. */
	uint64_t root_inode;
	bool root_is_mount;
	bool reaches_repositories;
	VEC(struct journal_item) items; /* in path_compare order */
	/* If the root was moved: the items below it, which are in order among themselves only. */
	size_t moved_start, moved_end;
	struct arena arena;
};

void journal_release(struct journal *journal);
/* Fills in the fields that are not stored. UNTURN_INVALID if the items contradict each other. */
int journal_link(struct journal *journal, struct unturn_error *err);
/* For an item that has no action. False when out of memory. */
bool journal_set_sides(struct journal *journal, struct journal_item *item, struct entry old,
                       struct entry new);
/* NULL when no item has the path. */
struct journal_item *journal_find(const struct journal *journal, const char *path);
/* The path as actions give it. */
const char *journal_relative(const struct journal *journal, const char *path);
/* Whether an action may have this path: clean, and without `reaches_repositories` in none. */
bool journal_path_is_valid(const char *path, bool reaches_repositories);

void journal_encode(struct buf *out, const struct journal *journal);
/* `root` is where the workspace is now, or NULL for where it was. Release the journal either way.
 */
int journal_decode(struct journal *journal, struct span body, const char *root,
                   struct unturn_error *err);

/* Stores new journals, durably. */
int journal_begin(struct journal *journals, size_t count, struct db *db, struct unturn_error *err);
/* Sets their state in the caller's transaction. */
int journal_write(const struct journal *journals, size_t count, enum journal_state state,
                  struct db *db, struct unturn_error *err);
/* Sets their state, here and durably in the catalog. After a failure the catalog may have either.
 */
int journal_mark(struct journal *journals, size_t count, enum journal_state state, struct db *db,
                 struct unturn_error *err);
int journal_delete(const struct journal *journal, struct db *db, struct unturn_error *err);
/* The workspace's first journal with an id above `after`; its id is 0 when there is none. */
int journal_load(struct journal *journal, int64_t workspace, int64_t after, struct db *db,
                 struct unturn_error *err);

#endif

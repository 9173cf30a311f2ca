/* Tree objects: one directory's entries, sorted by strcmp of their names. */
#ifndef TREE_TREE_H
#define TREE_TREE_H

#include "store/writer.h"
#include "tree/entry.h"

/* The most components that a directory's path can have, from the workspace or from "/". */
enum {
	TREE_MAX_DEPTH = 512
};

struct tree_item {
	const char *name;
	struct entry entry; /* ENTRY_ABSENT is listed in sparse directories only */
};

struct tree {
	struct tree_item *items;
	size_t count;
};

/* Whether it names an entry of a directory: not "", "." or "..", and without a slash. */
bool tree_name_is_component(const char *name);
/* .git, .hg, .svn or .jj, in any letter case, since some filesystems fold it. */
bool tree_name_is_repository(const char *name);

/* A tree object in the making. Start with just `data`, an empty buffer of the caller's. */
struct tree_draft {
	struct buf *data;
	uint64_t gaps, warnings;
};

/* In the order of the names. */
void tree_add(struct tree_draft *draft, const char *name, const struct entry *entry);
/* Adds all of a tree's items to a new draft in `out`. */
struct tree_draft tree_encode(struct buf *out, const struct tree *tree);

/* These store the object, and set the id, gaps and warnings of `dir`. */
int tree_put_draft(struct writer *writer, unsigned worker, const struct tree_draft *draft,
                   struct entry *dir, struct unturn_error *err);
int tree_put(struct writer *writer, unsigned worker, const struct tree *tree, struct entry *dir,
             struct unturn_error *err);

/*
 * Names point into `data`. Stored names are untrusted: "", ".", "..", a slash, a repeat, a wrong
 * order, or a repository's name on anything but a gap give UNTURN_DAMAGED.
 */
int tree_decode(struct tree *out, struct arena *arena, struct span data, struct unturn_error *err);

#endif

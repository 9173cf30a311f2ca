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

/* Appends the object to `out`, and sets the id, gaps and warnings of `dir`. */
void tree_encode(struct buf *out, const struct tree *tree, struct entry *dir);
/* Encodes and stores it. */
int tree_put(struct writer *writer, unsigned worker, const struct tree *tree, struct entry *dir,
             struct unturn_error *err);

/*
 * Names point into `data`. Stored names are untrusted: "", ".", "..", a slash, a repeat, a wrong
 * order, or a repository's name on anything but a gap give UNTURN_DAMAGED.
 */
int tree_decode(struct tree *out, struct arena *arena, struct span data, struct unturn_error *err);

#endif

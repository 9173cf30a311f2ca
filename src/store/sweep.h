/* Takes unused objects out of the index. Their bytes stay in the packs until store_compact. */
#ifndef STORE_SWEEP_H
#define STORE_SWEEP_H

#include "store/idset.h"
#include "store/store.h"

struct sweep {
	const struct idset *live;
	/* Adds to `live` whatever the catalog has come to refer to since the last call. */
	int (*catch_up)(void *context, struct unturn_error *err);
	void *context;
};

/* Needs the upkeep lock. Writers are held up for a few hundred rows at a time. */
int store_sweep(struct store *store, const struct sweep *sweep, struct unturn_error *err);

/* Returns the catalog's free pages to the filesystem, in short transactions. */
int store_shrink_catalog(struct store *store, struct unturn_error *err);
/* Rewrites the catalog and empties its log, so that no trace of a deleted row is left in either. */
int store_scrub_catalog(struct store *store, struct unturn_error *err);

#endif

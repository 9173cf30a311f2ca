/* The locks of those who look after the store. The caller holds no pin. */
#ifndef STORE_EXCLUSIVE_H
#define STORE_EXCLUSIVE_H

#include "store/store.h"

enum upkeep_mode {
	UPKEEP_LOOK,   /* others may look too, and nothing is taken away meanwhile */
	UPKEEP_CHANGE, /* alone */
	UPKEEP_TRY,    /* alone, or UNTURN_BUSY at once */
};

/*
 * Whoever removes or moves anything in the store holds this lock, before any other. Captures never
 * ask for it.
 */
int store_begin_upkeep(struct store *store, enum upkeep_mode mode, struct unturn_error *err);
void store_end_upkeep(struct store *store);

/* Waits until nobody holds a pin, which delays no one, and then makes new pins wait. */
int store_exclude_writers(struct store *store, struct unturn_error *err);
void store_admit_writers(struct store *store);

/* Every workspace's lock at once, those of workspaces yet to come included. */
int store_lock_all_workspaces(struct store *store, struct unturn_error *err);
void store_unlock_all_workspaces(struct store *store);

#endif

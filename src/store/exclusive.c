#include "store/exclusive.h"

#include "store/connection.h"
#include "store/folder.h"

int store_begin_upkeep(struct store *store, enum upkeep_mode mode, struct unturn_error *err)
{
	int rc = store_lock_byte(store, store->marker,
	                         mode == UPKEEP_LOOK ? OS_LOCK_SHARED : OS_LOCK_EXCLUSIVE,
	                         LOCK_UPKEEP, mode != UPKEEP_TRY, err);
	if (!rc && (rc = store_check_current(store, err)))
		store_end_upkeep(store);
	return rc;
}

void store_end_upkeep(struct store *store)
{
	os_lock_range(store->marker, OS_UNLOCK, LOCK_UPKEEP, 1, false);
}

int store_exclude_writers(struct store *store, struct unturn_error *err)
{
	return store_lock_byte(store, store->marker, OS_LOCK_EXCLUSIVE, LOCK_PIN, true, err);
}

void store_admit_writers(struct store *store)
{
	os_lock_range(store->marker, OS_UNLOCK, LOCK_PIN, 1, false);
}

int store_lock_all_workspaces(struct store *store, struct unturn_error *err)
{
	int rc = os_lock_range(store->marker, OS_LOCK_EXCLUSIVE, LOCK_WORKSPACES,
	                       LOCK_PACKS - LOCK_WORKSPACES, true);
	return rc ? store_fail(store, rc, "lock", STORE_MARKER, err) : 0;
}

void store_unlock_all_workspaces(struct store *store)
{
	os_lock_range(store->marker, OS_UNLOCK, LOCK_WORKSPACES, LOCK_PACKS - LOCK_WORKSPACES,
	              false);
}

#include "store/index.h"

#include "store/connection.h"
#include "store/folder.h"

int index_find(struct db *db, const struct oid *id, struct location *out, struct unturn_error *err)
{
	*out = (struct location){0};
	struct query query = db_query(
		db, err,
		"SELECT pack, block, start, size, is_list, damaged FROM objects WHERE id = ?", "o",
		id);
	if (query_next(&query))
		*out = (struct location){.pack = query_int(&query, 0),
		                         .block = (uint64_t)query_int(&query, 1),
		                         .start = (uint32_t)query_int(&query, 2),
		                         .size = (uint32_t)query_int(&query, 3),
		                         .is_list = query_int(&query, 4) != 0,
		                         .damaged = (uint8_t)query_int(&query, 5)};
	return query_end(&query);
}

int index_add(struct db *db, const struct oid *id, const struct location *at,
              struct unturn_error *err)
{
	return db_run(
		db, err,
		"INSERT INTO objects VALUES(?1, ?2, ?3, ?4, ?5, ?6, 0) ON CONFLICT(id) DO UPDATE"
		" SET pack = ?2, block = ?3, start = ?4, size = ?5, is_list = ?6, damaged = 0"
		" WHERE damaged OR is_list > ?6",
		"oiiiii", id, at->pack, (int64_t)at->block, (int64_t)at->start, (int64_t)at->size,
		(int64_t)at->is_list);
}

bool location_equal(const struct location *a, const struct location *b)
{
	return a->pack == b->pack && a->block == b->block && a->start == b->start;
}

/* Each statement names the place, in case a sound copy has been stored elsewhere meanwhile. */
static int flag(struct db *db, const struct damage *damage, struct unturn_error *err)
{
	const struct location *at = &damage->at;
	if (!at->pack)
		return db_run(db, err, "INSERT OR IGNORE INTO objects VALUES(?, 0, 0, 0, 0, 0, 1)",
		              "o", &damage->id);
	if (damage->extent == DAMAGED_RECORD)
		return db_run(db, err,
		              "UPDATE objects SET damaged = 1"
		              " WHERE id = ? AND pack = ? AND block = ? AND NOT damaged",
		              "oii", &damage->id, at->pack, (int64_t)at->block);
	return db_run(db, err,
	              "UPDATE objects SET damaged = 1 WHERE pack = ? AND (? OR block = ?) AND NOT "
	              "damaged",
	              "iii", at->pack, (int64_t)(damage->extent == DAMAGED_PACK),
	              (int64_t)at->block);
}

int index_record_damage(struct store *store, struct unturn_error *err)
{
	struct db *db = store->db;
	if (!store->damage.count || store->unwritable || !db_is_idle(db))
		return 0;
	int rc = db_begin(db, DB_DURABLE, err);
	if (rc)
		return rc;
	int changes = sqlite3_total_changes(db->sqlite);
	for (size_t i = 0; i < store->damage.count && !rc; i++)
		rc = flag(db, &store->damage.items[i], err);
	if (!rc && sqlite3_total_changes(db->sqlite) != changes)
		rc = store_new_epoch(store, err);
	rc = db_end(db, rc, err);
	if (!rc)
		store->damage.count = 0;
	return rc;
}

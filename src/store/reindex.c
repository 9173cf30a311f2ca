/* store_reindex: walks the packs block by block, trusting nothing in the catalog. */
#include "store/check.h"

#include "os/file.h"
#include "store/folder.h"

struct indexer {
	struct store *store;
	const struct observer *observer;
	int fd;
	uint64_t length;
	struct block_place place;
	struct buf block, plain;
	ZSTD_DCtx *zstd;
	uint64_t blocks_done;
};

static int is_wanted(struct indexer *indexer, bool *wanted, struct unturn_error *err)
{
	struct cursor table = block_table(&indexer->place.head, indexer->block.data);
	int rc = 0;
	for (struct record record = {0}; !rc && !*wanted && block_next_record(&table, &record);) {
		struct location at;
		rc = index_find(indexer->store->db, &record.id, &at, err);
		*wanted = !at.pack || at.damaged;
	}
	return rc;
}

static int add_records(struct indexer *indexer, struct unturn_error *err)
{
	struct cursor table = block_table(&indexer->place.head, indexer->block.data);
	int rc = 0;
	for (struct record record = {0}; !rc && block_next_record(&table, &record);) {
		struct span bytes = {indexer->plain.data + record.start, record.size};
		struct location at = record_location(&record, &indexer->place);
		if (record_is_sound(&record.id, record.is_list, bytes))
			rc = index_add(indexer->store->db, &record.id, &at, err);
	}
	return rc;
}

static int index_block(struct indexer *indexer, struct unturn_error *err)
{
	const struct block_head *head = &indexer->place.head;
	struct db *db = indexer->store->db;
	bool wanted = false;
	int rc = is_wanted(indexer, &wanted, err);
	if (rc || !wanted)
		return rc;
	rc = block_unpack(head, indexer->block.data + BLOCK_HEAD_SIZE + head->table_size,
	                  &indexer->zstd, &indexer->plain);
	if (rc)
		return rc == -ENOMEM ? fail_memory(err) : 0;
	rc = db_begin(db, DB_WRITE, err);
	return rc ? rc : db_end(db, add_records(indexer, err), err);
}

static int index_blocks(struct indexer *indexer, struct unturn_error *err)
{
	struct block_place *place = &indexer->place;
	for (place->offset = PACK_HEAD_SIZE;; place->offset += block_size(&place->head)) {
		int found = pack_find_block(indexer->fd, indexer->length, place, &indexer->block);
		if (found <= 0)
			return found ? pack_fail(indexer->store, found, "read", place->pack, err)
			             : 0;
		int rc = index_block(indexer, err);
		if (!rc)
			rc = observer_progress(indexer->observer, "rebuilding the index",
			                       ++indexer->blocks_done, 0, err);
		if (rc)
			return rc;
	}
}

/* Bytes that the catalog did not cover may never have been synced, and nothing is added after them.
 */
static int adopt_pack(struct indexer *indexer, struct unturn_error *err)
{
	struct store *store = indexer->store;
	int64_t pack = indexer->place.pack;
	struct pack_name name = pack_name(pack);
	struct stat info = {0};
	indexer->fd = os_open(store->dir, name.text, O_RDONLY, 0);
	int rc = indexer->fd < 0 ? indexer->fd : os_fstat(indexer->fd, &info);
	if (!rc)
		rc = os_sync(indexer->fd);
	if (rc)
		return rc == -ENOENT ? 0 : pack_fail(store, rc, "read", pack, err);
	indexer->length = (uint64_t)info.st_size;
	rc = pack_adopt(store->db, pack, indexer->length, err);
	return rc ? rc : index_blocks(indexer, err);
}

int store_reindex(struct store *store, const struct observer *observer, struct unturn_error *err)
{
	struct indexer indexer = {.store = store, .observer = observer, .fd = -1};
	pack_ids packs = {0};
	int rc = pack_list(store, &packs, err);
	for (size_t i = 0; i < packs.count && !rc; i++) {
		indexer.place.pack = packs.items[i];
		rc = pack_lock(store, packs.items[i], err);
		if (!rc)
			rc = adopt_pack(&indexer, err);
		os_close(&indexer.fd);
		pack_unlock(store, packs.items[i]);
	}
	vec_release(&packs);
	buf_release(&indexer.block);
	buf_release(&indexer.plain);
	ZSTD_freeDCtx(indexer.zstd);
	return rc;
}

/* The catalog's table of where each object lies. */
#ifndef STORE_INDEX_H
#define STORE_INDEX_H

#include "base/vec.h"
#include "store/store.h"

/* Stored in `objects.damaged`. Readers still try a damaged object; writers store it anew. */
enum damage_state {
	OBJECT_SOUND = 0,
	OBJECT_SUSPECT = 1, /* a read failed */
	OBJECT_LOST = 2,    /* and a repair could not help */
};

struct location {
	int64_t pack;         /* 0: nowhere */
	uint64_t block;       /* its offset in the pack */
	uint32_t start, size; /* within the block's plain bytes */
	uint32_t cost;        /* its share of the block on disk; the shares add up exactly */
	bool is_list;         /* the record lists the object's chunks */
	uint8_t damaged;      /* enum damage_state */
};

struct stored_object {
	struct oid id;
	struct location at;
};

typedef VEC(struct stored_object) stored_list;

/* Appends a pack's objects in the order in which they lie there. Reads the whole index. */
int index_list_pack(struct db *db, int64_t pack, stored_list *out, struct unturn_error *err);
/* How many objects from `at` on share its block. */
size_t stored_in_block(const stored_list *objects, size_t at);

/* An object without a row is nowhere. */
int index_find(struct db *db, const struct oid *id, struct location *out, struct unturn_error *err);
/* Adds an object, unless a sound copy is known. Its bytes replace a list of its chunks. */
int index_add(struct db *db, const struct oid *id, const struct location *at,
              struct unturn_error *err);
bool location_equal(const struct location *a, const struct location *b);

enum damage_extent {
	DAMAGED_RECORD,
	DAMAGED_BLOCK,
	DAMAGED_PACK,
};

struct damage {
	struct oid id;
	struct location at;
	enum damage_extent extent;
};

typedef VEC(struct damage) damage_list;

/*
 * Writes the handle's list of damage to the catalog and starts a new epoch. Does nothing while a
 * transaction or query is open, since that may yet be rolled back.
 */
int index_record_damage(struct store *store, struct unturn_error *err);

#endif

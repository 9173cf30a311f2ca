/*
 * The catalog's connection. One thread at a time. Statements are cached by the address of their
 * SQL, which must be a literal; values only ever travel as parameters. `types` has a letter for
 * each:
 *
 *   i  int64_t (cast it)                      n  int64_t, NULL when 0
 *   t  const char * as text, NULL when NULL   p  const char * as a blob (paths), NULL when NULL
 *   b  struct span as a blob                  o  const struct oid *, NULL when NULL
 *
 * Values are borrowed until the query ends.
 */
#ifndef STORE_DB_H
#define STORE_DB_H

#include "base/arena.h"
#include "base/error.h"
#include "base/oid.h"

struct db;

enum db_mode {
	DB_READ,    /* a consistent view; blocks nobody */
	DB_WRITE,   /* survives a power cut once a later DB_DURABLE commit does */
	DB_DURABLE, /* synced before db_end returns */
};

/* A writer holds up every workspace: do slow work before it. Transactions do not nest. */
int db_begin(struct db *db, enum db_mode mode, struct unturn_error *err);
/*
 * Commits when `rc` is 0, else rolls back. Returns `rc` or the commit's failure. When only the sync
 * of a DB_DURABLE commit fails, the changes are visible all the same.
 */
int db_end(struct db *db, int rc, struct unturn_error *err);

/* Runs one statement to its end. Outside a transaction it counts as DB_WRITE. */
int db_run(struct db *db, struct unturn_error *err, const char *sql, const char *types, ...);
/* The first column of the first row; 0 when there is none, or it is NULL. */
int db_number(struct db *db, int64_t *out, struct unturn_error *err, const char *sql,
              const char *types, ...);
int64_t db_last_id(struct db *db);

/*
 *	struct query query = db_query(db, err, "SELECT ...", "i", id);
 *	while (query_next(&query))
 *		...;
 *	rc = query_end(&query);
 *
 * Any failure ends the loop and is returned by query_end. A loop body may set `rc` to do the same.
 */
struct query {
	struct db *db;
	struct sqlite3_stmt *statement;
	struct unturn_error *err;
	int rc;
};

struct query db_query(struct db *db, struct unturn_error *err, const char *sql, const char *types,
                      ...);
bool query_next(struct query *query);
int query_end(struct query *query);

int64_t query_int(struct query *query, int column);
/* Valid until the next row. Empty for NULL. */
struct span query_blob(struct query *query, int column);
/* A copy of text or a path. NULL for NULL, and when out of memory, which fails the query. */
const char *query_text(struct query *query, int column, struct arena *arena);
/* False, and a zero id, unless the column holds an id. */
bool query_oid(struct query *query, int column, struct oid *id);

#endif

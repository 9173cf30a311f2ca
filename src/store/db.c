#include "store/db.h"

#include <stdarg.h>
#include <string.h>

#include "store/connection.h"

/* For handles that live long. Others fold the log in when they close, off the caller's path. */
enum {
	LOG_PAGES_WHILE_OPEN = 32768
};

/* A query may run inside another of the same text, so one text can have several statements. */
static int take_statement(struct db *db, const char *sql, sqlite3_stmt **out)
{
	for (size_t i = 0; i < db->statements.count; i++) {
		struct cached_statement *cached = &db->statements.items[i];
		if (cached->sql == sql && !cached->in_use) {
			cached->in_use = true;
			*out = cached->statement;
			return SQLITE_OK;
		}
	}
	sqlite3_stmt *statement = NULL;
	int result = sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL);
	if (result)
		return result;
	if (!vec_push(&db->statements, (struct cached_statement){sql, statement, true})) {
		sqlite3_finalize(statement);
		return SQLITE_NOMEM;
	}
	*out = statement;
	return SQLITE_OK;
}

static void return_statement(struct db *db, sqlite3_stmt *statement)
{
	for (size_t i = 0; i < db->statements.count; i++)
		if (db->statements.items[i].statement == statement)
			db->statements.items[i].in_use = false;
}

static int bind_blob(sqlite3_stmt *statement, int index, const void *data, size_t size)
{
	return sqlite3_bind_blob64(statement, index, data, size, SQLITE_STATIC);
}

static int bind_value(sqlite3_stmt *statement, int index, char type, va_list *args)
{
	if (type == 'i' || type == 'n') {
		int64_t number = va_arg(*args, int64_t);
		return number || type == 'i' ? sqlite3_bind_int64(statement, index, number)
		                             : sqlite3_bind_null(statement, index);
	}
	if (type == 'b') {
		struct span bytes = va_arg(*args, struct span);
		return bind_blob(statement, index, bytes.size ? (const void *)bytes.data : "",
		                 bytes.size);
	}
	if (type == 'o')
		return bind_blob(statement, index, va_arg(*args, const struct oid *), OID_SIZE);
	const char *text = va_arg(*args, const char *);
	if (type == 'p')
		return bind_blob(statement, index, text, text ? strlen(text) : 0);
	return sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}

static struct query start(struct db *db, struct unturn_error *err, const char *sql,
                          const char *types, va_list *args)
{
	struct query query = {.db = db, .err = err};
	int result = take_statement(db, sql, &query.statement);
	for (int i = 0; !result && types[i]; i++)
		result = bind_value(query.statement, i + 1, types[i], args);
	if (result)
		query.rc = db_fail(db, result, err);
	return query;
}

struct query db_query(struct db *db, struct unturn_error *err, const char *sql, const char *types,
                      ...)
{
	va_list args;
	va_start(args, types);
	struct query query = start(db, err, sql, types, &args);
	va_end(args);
	return query;
}

/* A statement with RETURNING commits when it is reset, which can fail. */
static void finish(struct query *query)
{
	if (!query->statement)
		return;
	int result = sqlite3_reset(query->statement);
	if (result && !query->rc)
		query->rc = db_fail(query->db, result, query->err);
	sqlite3_clear_bindings(query->statement);
	return_statement(query->db, query->statement);
	query->statement = NULL;
}

bool query_next(struct query *query)
{
	if (query->rc || !query->statement)
		return false;
	int result = sqlite3_step(query->statement);
	if (result == SQLITE_ROW)
		return true;
	if (result != SQLITE_DONE)
		query->rc = db_fail(query->db, result, query->err);
	finish(query);
	return false;
}

int query_end(struct query *query)
{
	finish(query);
	return query->rc;
}

int64_t query_int(struct query *query, int column)
{
	return sqlite3_column_int64(query->statement, column);
}

struct span query_blob(struct query *query, int column)
{
	const uint8_t *data = sqlite3_column_blob(query->statement, column);
	if (data)
		return (struct span){data, (size_t)sqlite3_column_bytes(query->statement, column)};
	if (sqlite3_errcode(query->db->sqlite) == SQLITE_NOMEM)
		query->rc = fail_memory(query->err);
	return span_of("");
}

const char *query_text(struct query *query, int column, struct arena *arena)
{
	if (sqlite3_column_type(query->statement, column) == SQLITE_NULL)
		return NULL;
	struct span bytes = query_blob(query, column);
	const char *text = arena_copy(arena, bytes.data, bytes.size);
	if (!text)
		query->rc = fail_memory(query->err);
	return text;
}

bool query_oid(struct query *query, int column, struct oid *id)
{
	struct span bytes = query_blob(query, column);
	*id = (struct oid){{0}};
	if (bytes.size == OID_SIZE)
		memcpy(id->bytes, bytes.data, OID_SIZE);
	return bytes.size == OID_SIZE;
}

int db_run(struct db *db, struct unturn_error *err, const char *sql, const char *types, ...)
{
	va_list args;
	va_start(args, types);
	struct query query = start(db, err, sql, types, &args);
	va_end(args);
	while (query_next(&query))
		continue;
	return query_end(&query);
}

int db_number(struct db *db, int64_t *out, struct unturn_error *err, const char *sql,
              const char *types, ...)
{
	va_list args;
	va_start(args, types);
	struct query query = start(db, err, sql, types, &args);
	va_end(args);
	*out = query_next(&query) ? query_int(&query, 0) : 0;
	return query_end(&query);
}

int64_t db_last_id(struct db *db)
{
	return sqlite3_last_insert_rowid(db->sqlite);
}

int db_begin(struct db *db, enum db_mode mode, struct unturn_error *err)
{
	if (!sqlite3_get_autocommit(db->sqlite))
		return fail(err, UNTURN_INVALID, "internal error: transactions do not nest");
	db->mode = mode;
	return db_run(db, err, mode == DB_READ ? "BEGIN" : "BEGIN IMMEDIATE", "");
}

static void roll_back(struct db *db)
{
	/* Some failures end the transaction themselves. A second try outlasts a lack of memory. */
	for (int tries = 0; tries < 2 && !sqlite3_get_autocommit(db->sqlite); tries++)
		sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL);
}

int db_end(struct db *db, int rc, struct unturn_error *err)
{
	if (!rc)
		rc = db_run(db, err, "COMMIT", "");
	if (rc) {
		roll_back(db);
		return rc;
	}
	if (db->mode == DB_DURABLE)
		rc = db_sync(db, err);
	if (!rc && db->mode != DB_READ)
		db_rewind_log(db, LOG_PAGES_WHILE_OPEN);
	return rc;
}

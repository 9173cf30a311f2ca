/*
 * A trace log: what a traced command did to the paths of one workspace, with their contents. The
 * tracer only appends to it and takes no lock of the store's, so no capture can hold a call up.
 * The next scan of the workspace turns it into steps. docs/store-format.md has the bytes.
 */
#ifndef RECORD_TRACE_LOG_H
#define RECORD_TRACE_LOG_H

#include "catalog/trace.h"

#define TRACE_FOLDER "traces"

/* Stored. A path is open from its TRACE_BEFORE until a record that `releases` it. */
enum trace_kind {
	TRACE_BEFORE = 0,  /* the path as it is before a call changes it */
	TRACE_AFTER = 1,   /* as the command has left it so far */
	TRACE_NOTHING = 2, /* only to release it */
	TRACE_MIXED = 3,   /* another process has written it too while it is open */
	TRACE_MOVING = 4,  /* it is about to be renamed with all that it holds, and is not copied */
	TRACE_MOVE = 5,    /* that is done; or, if the entry is absent, it has failed */
	TRACE_BLIND = 6,   /* a call could not be read */
	TRACE_END = 7,
	/* The command writes that part of a repository, until either of these `releases`. */
	TRACE_INDEX = 8,
	TRACE_REFS = 9,
};

struct trace_record {
	enum trace_kind kind;
	bool releases;
	const char *path, *destination; /* as snapshots spell them; may be NULL when written */
	struct entry entry;
	/* Set by reading: */
	int64_t time;
	uint64_t offset, contents; /* of the record, and of the entry's bytes */
};

struct trace_log {
	int fd;
	uint64_t size;
	struct buf buffer;
	bool lacks_record; /* one could not be written */
};

/* Makes the log, and locks it for as long as it is open. */
int trace_log_create(struct trace_log *log, struct store *store, const struct trace_row *row,
                     struct unturn_error *err);
void trace_log_close(struct trace_log *log);

/*
 * Appends a record whose entry, if it has contents, gets its id from them: from `file`, or if that
 * is negative from `bytes`. -ESTALE if they cannot be read whole; else the negative errno.
 */
int trace_log_append(struct trace_log *log, struct trace_record *record, int file,
                     struct span bytes);

/* For reading; `fd` is negative if there is none. `*live`: its tracer may still append. */
int trace_log_open(struct trace_log *log, bool *live, struct store *store,
                   const struct trace_row *row, struct unturn_error *err);
/* Takes in what was appended since it was opened. */
int trace_log_refresh(struct trace_log *log, struct unturn_error *err);
/* The record at `*offset`, which moves past it. `*found` is false where no whole record follows. */
int trace_log_read(struct trace_log *log, uint64_t *offset, struct arena *arena,
                   struct trace_record *out, bool *found, struct unturn_error *err);

/*
 * Wipes the records before `end`, so that what is later forgotten in the store does not live on
 * here. Those before `start` were wiped already.
 */
void trace_log_wipe(const struct trace_log *log, uint64_t start, uint64_t end);

void trace_log_delete(struct store *store, const struct trace_row *row);
/* Deletes the logs that no row names and no tracer writes. */
int trace_logs_sweep(const struct history *history, struct unturn_error *err);

#endif

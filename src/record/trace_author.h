/*
 * Who made a change where a command is traced. Its turns make no claim by timing: a path that its
 * log has open is theirs, and any other change is not, or at most uncertain.
 */
#ifndef RECORD_TRACE_AUTHOR_H
#define RECORD_TRACE_AUTHOR_H

#include "record/author.h"
#include "record/trace_log.h"

/* A path that a log has named. */
struct logged_path {
	const char *path;
	bool is_open, mixed, is_moving;
	bool is_carried_over; /* the last recording left it open, and no record has named it since
	                       */
	/* Opened after the log was recorded, while the scan ran: what it was then. */
	const struct entry *raced_from;
};

/* One `run --trace` in one workspace. */
struct traced_run {
	struct trace_row row;
	struct trace_log log;
	bool live;
	struct turn turn;  /* its newest that is active, else its newest */
	struct claims own; /* the claimants that are its turns; it owns only the list */
	struct map by_path;
	VEC(struct logged_path *) paths;
	text_list moving; /* both names of the renames that the scan may have seen */
	uint64_t started; /* where this recording began to read the log */
	uint64_t scanned; /* the log's length once the scan was done */
};

/* Zero-initialise. */
struct traced_runs {
	struct traced_run *items;
	size_t count;
	struct claims others; /* as `own`, of the turns that are not traced */
};

/* Opens the logs of the workspace whose `claims` these are, which must outlive them. */
int traced_runs_load(struct traced_runs *runs, const struct claims *claims,
                     struct unturn_error *err);
void traced_runs_release(struct traced_runs *runs);

/* Notes what a record says of its path's state, and of the run. False when out of memory. */
bool traced_run_note(struct traced_run *run, const struct trace_record *record);
/* Inside a transaction: saves that the log has become history as far as `row.recorded`. */
int traced_run_save(struct traced_run *run, struct unturn_error *err);

/* Gives a change that the run made to its turn, or with `mixed` makes that a suspect. */
int traced_run_attribute(const struct traced_run *run, bool mixed, struct change *change,
                         struct unturn_error *err);

/* After a scan. Any write that it saw was logged before, so the logs are read on from here. */
int traced_runs_catch_up(struct traced_runs *runs, struct unturn_error *err);
/* For a change that a scan found. */
int traced_runs_attribute(const struct traced_runs *runs, struct change *change,
                          struct unturn_error *err);
/* For a change to that part of a repository. */
int traced_runs_attribute_git(const struct traced_runs *runs, enum traced_git part,
                              struct change *change, struct unturn_error *err);
/* The turn that has moved git's HEAD if it did move, or 0 for the user. */
int64_t traced_runs_head_mover(const struct traced_runs *runs);
/* For a change that no log has. */
int traced_runs_attribute_unlogged(const struct traced_runs *runs, struct change *change,
                                   struct unturn_error *err);

/* Inside a transaction: a turn that has ended and yet made one of `changes` now reaches this far.
 */
int traced_runs_extend(const struct traced_runs *runs, const struct checkpoint *checkpoint,
                       const change_list *changes, struct unturn_error *err);
/* The same once a scan is recorded, which also saves how far that has seen. */
int traced_runs_record(struct traced_runs *runs, const struct checkpoint *checkpoint,
                       const change_list *changes, struct unturn_error *err);

#endif

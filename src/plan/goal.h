/* What going back is to achieve in each workspace. Undo, restore and redo differ only in this. */
#ifndef PLAN_GOAL_H
#define PLAN_GOAL_H

#include "catalog/extent.h"
#include "catalog/session.h"
#include "record/locked_set.h"

/* Some hunks of one file. Their merge has `base` as its base, and leads towards `wanted`. */
struct pick {
	bool is_whole; /* a file that came or went, or a link: its one hunk is all of its change */
	struct span base, wanted;
};

struct plan_request {
	enum unturn_operation kind;
	struct workspace workspace; /* where it was asked */
	text_list paths;            /* real and absolute */
	text_list excepted;         /* likewise; these stay as they are */
	struct session caller;      /* the root session of whoever asks; may be none */
	const struct unturn_restore_options *options;
	/* The only workspaces that may be touched. NULL: any, and paths outside them too. */
	const id_list *allowed;
	bool is_retry;    /* a file changed under the last attempt */
	struct map picks; /* by absolute path; if there are any, other paths stay as they are */
	text_list prefer_kept, prefer_restored, settled; /* the options' paths, as `paths` */
};

struct goal {
	int64_t workspace;
	/* A restore replays what stays onto the origin. The others reverse what goes. */
	enum unturn_operation kind;
	bool exact;               /* its paths become just what they were at the origin */
	bool is_other_project;    /* a restore outside REF's project, where others' work stays */
	int64_t since;            /* only changes after this capture count */
	struct checkpoint origin; /* that capture, unless it was pruned */
	int64_t caller;           /* the root session that asks, or 0 */
				  /* Whose changes go: */
	const id_list *turns;     /* these turns', in rising order, */
	int64_t capture;          /* and only in this step, if it is set; */
	int64_t root_session;     /* or this session's, which for a restore is the origin's; */
	int64_t operation;        /* or this operation's */
	/* Of a redo that names what is to come back. Its `operation` is then OPERATION_STAND_IN. */
	const struct extent *put_back;
};

/* No operation's id; see put_back.h. */
#define OPERATION_STAND_IN INT64_MAX

struct goals {
	VEC(struct goal) list; /* empty when there is nothing to do; REF's workspace is first */
	struct extent extent;  /* what is undone or put back */
	int64_t target;        /* the capture to report */
	int64_t session;       /* set if that was named by a session's id */
	struct range_end range_end; /* set if that begins a range */
	id_list passed; /* the newer turns that a bare undo found nothing to do in, newest first */
	bool passed_stuck; /* an earlier undo left changes of one of those in place */
	const char *memo;  /* of the operation that a redo reverses */
	const char *note;  /* for the user */
};

/*
 * May add workspaces to `set`. What it has scanned counts as history. `out` is zeroed or was used
 * before; release it after a failure too.
 */
int goals_find(struct goals *out, struct locked_set *set, const struct plan_request *request,
               struct unturn_error *err);
void goals_release(struct goals *goals);

/* Whether the goal decides every path of its workspace, not just those with changes that go. */
bool goal_is_whole(const struct goal *goal);

/* Whether a path of a workspace is, or lies below, one of some absolute paths. */
bool paths_hold(const text_list *given, const struct workspace *workspace, const char *path);
/* The hunks of a path that were asked for, or NULL. */
const struct pick *request_pick(const struct plan_request *request,
                                const struct workspace *workspace, const char *path);
/* Whether it is for some paths only, or leaves some out. */
bool request_is_partial(const struct plan_request *request);
/* Whether a path of a workspace is among those that are to stay as they are. */
bool request_excepts(const struct plan_request *request, const struct workspace *workspace,
                     const char *path);
/* Whether a path of a workspace is among those asked for, and not excepted. */
bool request_covers(const struct plan_request *request, const struct workspace *workspace,
                    const char *path);

#endif

/*
 * What going back would do to a workspace's repositories. It is worked out with or without the
 * option `git`, since without it the report must name what stays lost and what the option would do.
 */
#ifndef PLAN_GIT_PLAN_H
#define PLAN_GIT_PLAN_H

#include "catalog/operation.h"
#include "plan/roles.h"
#include "repository/items.h"

/* One move of an item on the way to the goal: a change, reversed. */
struct git_step {
	const struct change *change;
	struct entry from, to;
	int64_t from_capture, to_capture; /* where the repository was so */
	enum role role;
};

typedef VEC(struct git_step) step_list;

enum item_outcome {
	ITEM_STAYS, /* it is as wanted already, or none of its changes goes */
	ITEM_WRITTEN,
	ITEM_OFFERED,  /* the option `git` would write it */
	ITEM_UNASKED,  /* it would need that option too, and more; not worth a word */
	ITEM_CONFLICT, /* see `why` */
	ITEM_LOST,     /* nothing can take it back; see `why` */
};

struct item_plan {
	const char *path, *name;
	struct change *changes; /* all since the origin, oldest first */
	size_t change_count;
	step_list steps;  /* in the order in which they are taken */
	step_list beyond; /* those that depend on the repository as a whole */
	enum item_outcome outcome;
	const char *why, *reason; /* in plain words, and as a fixed word */
	bool yields_to_all;       /* the conflict, to the options `git` and `all` */
	struct entry now, wanted;
	const char *now_value, *wanted_value; /* as in facts.h; NULL for a file, and where absent */
	int64_t source;                       /* a capture in which it is as wanted */
	bool is_merged;                       /* the index, where others have staged since */
	bool comes_with_whole;                /* so it needs no write of its own */
};

struct repository_plan {
	const char *marker;
	const struct repository *now; /* NULL where there is none that works */
	/* The item ITEM_REPOSITORY. With the others, it is written only if they come with it. */
	struct item_plan whole;
	const struct repository *source; /* what `whole` wants; NULL for none */
	struct repository_view base;     /* on which the items are planned: `now`, or `source` */
	VEC(struct item_plan) items;
	struct map by_name; /* to those */
};

/* Zero-initialise. */
struct git_plan {
	change_list changes;
	VEC(struct repository_plan) repositories;
	VEC(struct git_state *) states; /* the captures that were read */
};

struct git_planning {
	const struct plan_request *request;
	const struct roles *roles;
	struct workspace_scan *scan;
	struct merger *merger;
};

int git_plan_make(struct git_plan *plan, const struct git_planning *planning,
                  struct unturn_error *err);
void git_plan_release(struct git_plan *plan);

/* A repository as it was at a capture, which may be pending. NULL if there was none. */
int git_plan_state(struct git_plan *plan, const struct workspace_scan *scan, int64_t capture,
                   const char *marker, const struct repository **out, struct unturn_error *err);

/* The repository as a whole, and then its items. NULL past the end. */
const struct item_plan *repository_plan_at(const struct repository_plan *repository, size_t at);
/* NULL when nothing is planned for the repository. */
struct repository_plan *git_plan_find(const struct git_plan *plan, const char *marker);
/* Whether it is written by itself, and not as part of a whole repository. */
bool item_plan_writes(const struct item_plan *item);
/* Whether it writes one of ITEM_PARTS. */
bool item_plan_returns_part(const struct item_plan *item);
/* Whether it writes items other than damaged parts, whose return takes no git. */
bool repository_plan_needs_git(const struct repository_plan *repository);
bool git_plan_writes(const struct git_plan *plan);
/* Whether it removes the `.git` at this path. */
bool git_plan_removes(const struct git_plan *plan, const char *path);
/* Whether any change to the workspace's own repository was recorded since the origin. */
bool git_plan_knows_head(const struct git_plan *plan, const struct workspace *workspace);
/* Whether it takes the workspace's own HEAD back with the files. */
bool git_plan_moves_head(const struct git_plan *plan, const struct workspace *workspace);

/* Adds what identifies the plan. */
void git_plan_describe(struct buf *out, const struct git_plan *plan);
/* Whether a change up to the origin returns to the state that it had then. */
bool git_plan_returns(const struct git_plan *plan, const struct goal *goal,
                      const struct state_change *state);
/* Appends how the states of its changes are to change. False when out of memory. */
bool git_plan_add_states(state_change_list *out, const struct git_plan *plan,
                         const struct goal *goal);

#endif

#include "restore/renames.h"

#include "text/rename.h"

#define NO_LINK SIZE_MAX

/* By index of verdict: the names that one file had before and after this one. */
struct link {
	size_t previous, next;
};

typedef VEC(struct rename_file) file_list;

/* Renames are looked for within one turn or one restore. */
static int64_t maker_of(const struct move *move)
{
	if (move->role != ROLE_DROP || !move->change)
		return 0;
	return move->change->turn ? move->change->turn : -move->change->operation;
}

static int64_t creator_of(const struct verdict *verdict)
{
	const struct move *first = verdict->trail.moves.items;
	return verdict->trail.moves.count && first->before.type == ENTRY_ABSENT &&
	                       first->after.type == ENTRY_FILE
	               ? maker_of(first)
	               : 0;
}

static const struct move *last_move(const struct verdict *verdict)
{
	return &verdict->trail.moves.items[verdict->trail.moves.count - 1];
}

static int64_t deleter_of(const struct verdict *verdict)
{
	if (!verdict->trail.moves.count)
		return 0;
	const struct move *last = last_move(verdict);
	return last->before.type == ENTRY_FILE && last->after.type == ENTRY_ABSENT ? maker_of(last)
	                                                                           : 0;
}

static bool add_file(file_list *files, const struct verdict *verdict, const struct entry *entry,
                     size_t index)
{
	return vec_push(files, (struct rename_file){.path = verdict->path,
	                                            .id = entry->id,
	                                            .size = entry->size,
	                                            .tag = index});
}

static int load_file(void *context, const struct rename_file *file, struct buf *out,
                     struct unturn_error *err)
{
	return blender_read(context, &file->id, file->size, out, err);
}

static int link_renames_by(struct plan *plan, int64_t maker, struct link *links,
                           struct unturn_error *err)
{
	file_list deleted = {0}, added = {0};
	bool ok = true;
	for (size_t i = 0; ok && i < plan->verdicts.count; i++) {
		const struct verdict *verdict = plan->verdicts.items[i];
		bool created = creator_of(verdict) == maker, removed = deleter_of(verdict) == maker;
		if (created && !removed)
			ok = add_file(&added, verdict, &verdict->trail.moves.items[0].after, i);
		else if (removed && !created)
			ok = add_file(&deleted, verdict, &last_move(verdict)->before, i);
	}
	struct rename_request request = {deleted.items, added.items, deleted.count,
	                                 added.count,   load_file,   plan->blender};
	int rc = ok ? rename_detect(&request, err) : fail_memory(err);
	for (size_t i = 0; !rc && i < added.count; i++) {
		const struct rename_file *file = &added.items[i];
		if (file->partner) {
			links[file->tag].previous = file->partner->tag;
			links[file->partner->tag].next = file->tag;
		}
	}
	vec_release(&deleted);
	vec_release(&added);
	return rc;
}

/* One trail through all the names, in which each deletion and creation has become a single move. */
static bool join_trails(const struct plan *plan, const struct link *links, size_t head,
                        struct trail *out)
{
	out->start = plan->verdicts.items[head]->trail.start;
	for (size_t at = head; at != NO_LINK; at = links[at].next) {
		const struct trail *trail = &plan->verdicts.items[at]->trail;
		size_t from = out->moves.count ? 1 : 0;
		if (from)
			out->moves.items[out->moves.count - 1].after = trail->moves.items[0].after;
		for (size_t i = from; i < trail->moves.count; i++)
			if (!vec_push(&out->moves, trail->moves.items[i]))
				return false;
		out->end = trail->end;
	}
	return true;
}

static bool chain_conflicts(const struct plan *plan, const struct link *links, size_t head)
{
	for (size_t at = head; at != NO_LINK; at = links[at].next)
		if (plan->verdicts.items[at]->clash == CLASH_EDITED)
			return true;
	return false;
}

static int follow_chain(struct plan *plan, const struct link *links, size_t head,
                        struct unturn_error *err)
{
	struct trail joined = {0};
	struct replay replay = {0};
	int rc = join_trails(plan, links, head, &joined) ? plan_replay(plan, &joined, &replay, err)
	                                                 : fail_memory(err);
	struct move *kept =
		replay.kept ? arena_copy(plan->step->arena, replay.kept, sizeof *kept) : NULL;
	if (replay.kept && !kept)
		rc = fail_memory(err);
	bool merged = !rc && replay.clash <= CLASH_MARKERS && replay.result.type == ENTRY_FILE;
	for (size_t at = head; merged && at != NO_LINK; at = links[at].next) {
		struct verdict *verdict = plan->verdicts.items[at];
		verdict->wanted = at == head ? replay.result : (struct entry){0};
		verdict->clash = at == head ? replay.clash : CLASH_NONE;
		verdict->kept = at == head ? kept : NULL;
	}
	vec_release(&joined.moves);
	return rc;
}

int renames_follow(struct plan *plan, struct unturn_error *err)
{
	size_t count = plan->verdicts.count;
	id_list makers = {0};
	bool is_worthwhile = false;
	for (size_t i = 0; i < count; i++)
		is_worthwhile |= plan->verdicts.items[i]->clash == CLASH_EDITED &&
		                 creator_of(plan->verdicts.items[i]);
	if (!is_worthwhile)
		return 0;
	struct link *links = arena_array(plan->step->arena, count, sizeof *links);
	int rc = links ? 0 : fail_memory(err);
	for (size_t i = 0; !rc && i < count; i++) {
		int64_t maker = deleter_of(plan->verdicts.items[i]);
		links[i] = (struct link){NO_LINK, NO_LINK};
		if (maker && !id_list_add(&makers, maker))
			rc = fail_memory(err);
	}
	for (size_t i = 0; !rc && i < makers.count; i++)
		rc = link_renames_by(plan, makers.items[i], links, err);
	for (size_t i = 0; !rc && i < count; i++)
		if (links[i].previous == NO_LINK && links[i].next != NO_LINK &&
		    chain_conflicts(plan, links, i))
			rc = follow_chain(plan, links, i, err);
	vec_release(&makers);
	return rc;
}

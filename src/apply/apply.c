#include "apply/apply.h"

#include "apply/flush.h"
#include "apply/match.h"
#include "apply/modes.h"
#include "apply/stage.h"
#include "apply/swap.h"
#include "apply/tidy.h"
#include "catalog/operation.h"

struct restore {
	const struct apply_request *request;
	struct store *store;
	struct journal *journals; /* of the workspaces in which something changes */
	size_t count;
	bool swapping;
	struct journal_item *unsure; /* a swap that failed, and so may be half done */
	struct journal *unsure_in;   /* its journal */
	bool maybe_committed; /* the commit failed, which does not prove that it is not stored */
};

static int stage(struct restore *restore, struct unturn_error *err)
{
	int rc = 0;
	for (size_t i = 0; !rc && i < restore->count; i++) {
		rc = modes_make_writable(&restore->journals[i], err);
		if (!rc)
			rc = stage_journal(&restore->journals[i], restore->store, true,
			                   restore->request->observer, err);
		/* Contents are durable before their names, or a power cut could show empty files.
		 */
		if (!rc)
			rc = flush_staged(&restore->journals[i], err);
	}
	return rc;
}

static int swap(struct restore *restore, struct unturn_error *err)
{
	int rc = journal_mark(restore->journals, restore->count, JOURNAL_SWAPPING,
	                      store_db(restore->store), err);
	restore->swapping = !rc;
	for (size_t i = 0; !rc && i < restore->count; i++) {
		restore->unsure_in = &restore->journals[i];
		rc = swap_in(&restore->journals[i], &restore->unsure, err);
		/* Only now can no other program open the old files by name any more. */
		if (!rc)
			rc = match_displaced(&restore->journals[i], err);
	}
	for (size_t i = 0; !rc && i < restore->count; i++) {
		struct journal *journal = &restore->journals[i];
		rc = modes_apply(journal, err);
		/* The names are durable before the catalog says that the restore happened. */
		if (!rc)
			rc = flush_directories(journal, err);
	}
	return rc;
}

static int commit(struct restore *restore, struct unturn_error *err)
{
	const struct apply_request *request = restore->request;
	struct db *db = store_db(restore->store);
	int rc = request->prepare ? request->prepare(request->context, err) : 0;
	if (!rc)
		rc = db_begin(db, DB_DURABLE, err);
	if (rc)
		return rc;
	rc = journal_write(restore->journals, restore->count, JOURNAL_COMMITTED, db, err);
	if (!rc && request->record)
		rc = request->record(request->context, err);
	restore->maybe_committed = !rc;
	return db_end(db, rc, err);
}

/*
 * A commit whose sync failed stands, and the files must stay new to agree with it. One that failed
 * earlier can still turn up in the log after a crash, until a later commit overwrites it.
 */
static int rule_out_commit(struct restore *restore, struct unturn_error *err)
{
	struct db *db = store_db(restore->store);
	int64_t state = 0;
	int rc = journal_row_state(db, restore->journals[0].id, &state, err);
	if (!rc && state != JOURNAL_SWAPPING)
		return UNTURN_IO;
	return rc ? rc : journal_mark(restore->journals, restore->count, JOURNAL_SWAPPING, db, err);
}

static int put_back(struct restore *restore, struct unturn_error *err)
{
	int rc = restore->maybe_committed ? rule_out_commit(restore, err) : 0;
	if (!rc && restore->unsure)
		rc = swap_inspect(restore->unsure_in, restore->unsure, restore->request->observer,
		                  err);
	for (size_t i = restore->count; !rc && i--;) {
		rc = swap_back(&restore->journals[i], err);
		/* The old names are durable before the journal stops saying that they may not be.
		 */
		if (!rc)
			rc = flush_directories(&restore->journals[i], err);
	}
	return rc;
}

static int tidy(struct restore *restore, enum journal_state state, struct unturn_error *err)
{
	int rc = 0;
	for (size_t i = restore->count; i--;) {
		struct unturn_error failure = {0};
		restore->journals[i].state = state;
		if (tidy_journal(&restore->journals[i], restore->store, NULL,
		                 restore->request->observer, &failure))
			rc = error_adopt(err, &failure);
	}
	return rc;
}

static void append(struct unturn_error *err, const char *remark)
{
	size_t room = sizeof err->message - strlen(remark) - 1;
	size_t used = strnlen(err->message, room);
	memcpy(err->message + used, remark, strlen(remark) + 1);
}

/* `err` describes why. Failures on the way back only decide what is left for the next command. */
static void reverse(struct restore *restore, struct unturn_error *err)
{
	struct unturn_error later = {0};
	if (restore->swapping && put_back(restore, &later)) {
		append(err, ". The restore is unfinished; the next unturn command will make the "
		            "files wholly old or wholly new");
		return;
	}
	/* Even if this fails: on a full disk, removing the staged files is what makes room. */
	enum journal_state state = restore->swapping ? JOURNAL_REVERSED : JOURNAL_STAGING;
	if (restore->count && restore->journals[0].state != state)
		journal_mark(restore->journals, restore->count, state, store_db(restore->store),
		             &later);
	append(err, tidy(restore, state, &later)
	                    ? ". No file was changed; the next unturn command will remove the "
	                      "temporary ones"
	                    : ". No file was changed");
}

int apply_run(const struct apply_request *request, struct store *store, struct unturn_error *err)
{
	struct restore restore = {.request = request, .store = store};
	restore.journals = calloc(request->root_count + 1, sizeof *restore.journals);
	if (!restore.journals)
		return fail_memory(err);
	struct unturn_error later = {0};
	int rc = 0;
	for (size_t i = 0; !rc && i < request->root_count; i++) {
		struct journal *journal = &restore.journals[restore.count];
		rc = survey_actions(journal, request->roots, request->root_count, i, err);
		if (!rc && journal->items.count)
			restore.count++;
		else
			journal_release(journal);
	}
	if (!rc && restore.count)
		rc = journal_begin(restore.journals, restore.count, store_db(store), err);
	if (rc)
		goto out;

	rc = stage(&restore, err);
	if (!rc && restore.count)
		rc = swap(&restore, err);
	if (!rc)
		rc = commit(&restore, err);
	if (rc)
		reverse(&restore, err);
	else if (tidy(&restore, JOURNAL_COMMITTED, &later))
		observer_notice(request->observer,
		                "the restore is done, and the next unturn command will remove its "
		                "temporary files: %s",
		                later.message);
out:
	for (size_t i = 0; i < restore.count; i++)
		journal_release(&restore.journals[i]);
	free(restore.journals);
	return rc;
}

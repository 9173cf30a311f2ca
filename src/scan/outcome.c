#include "scan/trouble.h"
#include "scan/walk.h"

static bool same_subtree(const struct subtree *a, const struct subtree *b)
{
	return a->record.offset == b->record.offset && a->record.checksum == b->record.checksum &&
	       a->context == b->context;
}

void outcome_settle(struct directory *directory, struct item *slot, const struct item *item)
{
	if (directory && !entry_equal(&slot->entry, &item->entry))
		directory->tree_changed = true;
	else if (directory &&
	         (slot->stamp != item->stamp || slot->ruling != item->ruling ||
	          slot->flags != item->flags || !same_subtree(&slot->below, &item->below)))
		directory->record_changed = true;
	*slot = *item;
}

void outcome_gap(struct item *item, enum gap_reason reason, bool folder, uint64_t size)
{
	if (reason == GAP_UNREADABLE || reason == GAP_UNSTABLE || reason == GAP_NO_SPACE)
		item->flags |= ITEM_RETRY;
	/* A forced path that the rules would skip anyway is no cause for a warning. */
	if ((reason == GAP_TOO_LARGE || reason == GAP_UNREADABLE) &&
	    item->ruling == RULING_IGNORED) {
		reason = GAP_IGNORED;
		size = 0;
	}
	item->entry =
		(struct entry){.type = ENTRY_GAP, .reason = reason, .folder = folder, .size = size};
	item->stamp = 0;
	item->below = (struct subtree){0};
}

int outcome_failure(struct worker *worker, struct item *item, int negative_errno, bool folder)
{
	if (lacks_resources(negative_errno))
		return fail_os(&worker->err, negative_errno, "read", item->name);
	if (negative_errno == -ENOENT)
		*item = (struct item){.name = item->name};
	else if (negative_errno == -ENOTDIR || negative_errno == -ELOOP)
		outcome_gap(item, GAP_UNSTABLE, folder, 0); /* it has just changed its type */
	else
		outcome_gap(item, GAP_UNREADABLE, folder, 0);
	return 0;
}

static bool is_file(const struct file_identity *identity, const struct stat *info)
{
	return identity->inode == info->st_ino && identity->device == info->st_dev;
}

bool outcome_is_off_limits(const struct walk *walk, const struct stat *info, bool outside)
{
	return is_file(&walk->store, info) || (outside && is_file(&walk->workspace, info));
}

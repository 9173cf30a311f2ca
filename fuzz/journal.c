/* A restore's journal. Recovery acts on its paths, so each must be clean and outside any .git. */
#include "apply/journal.h"
#include "base/path.h"
#include "fuzz/entries.h"
#include "fuzz/fuzz.h"

static void check_items(struct journal *journal)
{
	for (size_t i = 0; i < journal->items.count; i++) {
		const struct journal_item *item = &journal->items.items[i];
		char *clean = arena_text(&journal->arena, item->path);
		require(clean && clean[0] == '/');
		path_clean(clean);
		require(strcmp(clean, item->path) == 0);
		require(!strstr(journal_relative(journal, item->path), "/.git/"));
		require(journal_find(journal, item->path));
		require(item->role != ITEM_SWAP ||
		        (item->temporary && item->end <= journal->items.count));
	}
}

static void decode(struct span input, const char *root)
{
	struct unturn_error err = {0};
	struct journal journal = {0};
	if (!journal_decode(&journal, input, root, &err))
		check_items(&journal);
	journal_release(&journal);
}

void fuzz_one(struct span input)
{
	decode(input, NULL);
	decode(input, "/elsewhere");
}

void fuzz_seeds(void)
{
	struct entry none = {0}, dir = SOME_DIR, file = SOME_FILE, link = SOME_LINK;
	struct journal_item items[] = {
		{"/home", {&none, &dir}, .role = ITEM_PARENT},
		{"/home/rc", {&none, &file}, .role = ITEM_SWAP},
		{"/project", {&dir, &dir}, .role = ITEM_MODE, .made_writable = true},
		{"/project/.gi", {&dir, &file}, .role = ITEM_SWAP},
		{"/project/.gi/a", {&link, &none}, .role = ITEM_INSIDE},
	};
	struct journal journal = {
		.token = 7, .root = "/project", .items = {items, COUNT_OF(items), 0}};
	struct buf encoded = {0};
	journal_encode(&encoded, &journal);
	fuzz_seed(buf_span(&encoded));
	buf_resize(&encoded, 0);
	journal.root = "/project/..";
	journal.items.items =
		&(struct journal_item){"/project/../rc", {&file, &none}, .role = ITEM_SWAP};
	journal.items.count = 1;
	journal_encode(&encoded, &journal);
	fuzz_seed(buf_span(&encoded));
	buf_release(&encoded);
}

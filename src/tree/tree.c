/*
 * A tree object is its items one after another: a name, a NUL, an entry. Nothing counts or points
 * across items, so a changed entry leaves the bytes around it alone and the store can share them.
 */
#include "tree/tree.h"

#include <string.h>

bool tree_name_is_component(const char *name)
{
	return name[0] && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && !strchr(name, '/');
}

bool tree_name_is_repository(const char *name)
{
	static const char *const names[] = {".git", ".hg", ".svn", ".jj"};
	if (name[0] != '.')
		return false;
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		/* Folded by hand, because strcasecmp follows the caller's locale. */
		const char *known = names[i] + 1, *at = name + 1;
		while (*known && (*at | 0x20) == *known)
			known++, at++;
		if (!*known && !*at)
			return true;
	}
	return false;
}

static uint32_t clamp(uint64_t count)
{
	return count > UINT32_MAX ? UINT32_MAX : (uint32_t)count;
}

void tree_encode(struct buf *out, const struct tree *tree, struct entry *dir)
{
	size_t start = out->size;
	uint64_t gaps = 0, warnings = 0;
	for (size_t i = 0; i < tree->count; i++) {
		const struct tree_item *item = &tree->items[i];
		buf_add(out, item->name, strlen(item->name) + 1);
		entry_encode(out, &item->entry);
		gaps += (uint64_t)item->entry.gaps + (item->entry.type == ENTRY_GAP);
		warnings += (uint64_t)item->entry.warnings + entry_warns(&item->entry);
	}
	dir->gaps = clamp(gaps);
	dir->warnings = clamp(warnings);
	dir->id = oid_of((struct span){buf_span(out).data + start, out->size - start});
}

int tree_put(struct writer *writer, unsigned worker, const struct tree *tree, struct entry *dir,
             struct unturn_error *err)
{
	struct buf data = {0};
	tree_encode(&data, tree, dir);
	int rc = data.failed
	                 ? fail_memory(err)
	                 : writer_put(writer, worker, OBJECT_TREE, buf_span(&data), &dir->id, err);
	buf_release(&data);
	return rc;
}

static bool item_is_valid(const struct tree_item *item, const char *previous)
{
	const char *name = item->name;
	return strcmp(previous, name) < 0 && tree_name_is_component(name) &&
	       (item->entry.type == ENTRY_GAP || !tree_name_is_repository(name));
}

static void take_item(struct cursor *in, struct tree_item *item)
{
	item->name = cursor_text(in);
	entry_decode(in, &item->entry);
}

int tree_decode(struct tree *out, struct arena *arena, struct span data, struct unturn_error *err)
{
	*out = (struct tree){0};
	size_t count = 0;
	struct cursor in = {.rest = data};
	for (const char *previous = ""; in.rest.size; count++) {
		struct tree_item item;
		take_item(&in, &item);
		if (in.failed || !item_is_valid(&item, previous))
			return fail(
				err, UNTURN_DAMAGED,
				"a stored directory listing is damaged; run `unturn store verify`");
		previous = item.name;
	}

	struct tree_item *items = arena_array(arena, count, sizeof *items);
	if (!items)
		return fail_memory(err);
	in = (struct cursor){.rest = data};
	for (size_t i = 0; i < count; i++)
		take_item(&in, &items[i]);
	*out = (struct tree){items, count};
	return 0;
}

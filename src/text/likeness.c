#include "text/likeness.h"

#include <string.h>

#include "base/map.h"

enum {
	MAX_FRAGMENT = 64,
	MAX_FRAGMENTS = 1 << 19, /* of one text */
	MAX_POSTINGS = 1 << 20,
	MAX_VISITS = 64,
	BYTES_PER_BUCKET = 16,
};

bool likeness_init(struct likeness *index, size_t texts, uint64_t total_size)
{
	size_t buckets = 256;
	while (buckets < MAX_POSTINGS && buckets < total_size / BYTES_PER_BUCKET)
		buckets *= 2;
	*index = (struct likeness){.buckets = calloc(buckets, sizeof *index->buckets),
	                           .mask = buckets - 1,
	                           .shared = calloc(texts, sizeof *index->shared)};
	return index->buckets && index->shared;
}

void likeness_release(struct likeness *index)
{
	free(index->buckets);
	free(index->shared);
	vec_release(&index->postings);
	vec_release(&index->fragments);
	vec_release(&index->found);
}

static int by_hash(const void *left, const void *right)
{
	const struct fragment *a = left, *b = right;
	return (a->hash > b->hash) - (a->hash < b->hash);
}

static void join_repeats(struct likeness *index)
{
	struct fragment *fragments = index->fragments.items;
	size_t kept = 0;
	vec_sort(&index->fragments, by_hash);
	for (size_t i = 0; i < index->fragments.count; i++) {
		if (kept && fragments[kept - 1].hash == fragments[i].hash)
			fragments[kept - 1].bytes += fragments[i].bytes;
		else
			fragments[kept++] = fragments[i];
	}
	index->fragments.count = kept;
}

static bool cut(struct likeness *index, struct span contents)
{
	index->fragments.count = 0;
	for (size_t at = 0; at < contents.size && index->fragments.count < MAX_FRAGMENTS;) {
		size_t left = contents.size - at;
		struct span part = {contents.data + at, left < MAX_FRAGMENT ? left : MAX_FRAGMENT};
		const uint8_t *newline = memchr(part.data, '\n', part.size);
		if (newline)
			part.size = (size_t)(newline - part.data) + 1;
		struct fragment fragment = {(uint32_t)hash_bytes(part), (uint32_t)part.size};
		if (!vec_push(&index->fragments, fragment))
			return false;
		at += part.size;
	}
	join_repeats(index);
	return true;
}

bool likeness_add(struct likeness *index, uint32_t text, struct span contents)
{
	if (!cut(index, contents))
		return false;
	for (size_t i = 0; i < index->fragments.count && index->postings.count < MAX_POSTINGS;
	     i++) {
		struct fragment fragment = index->fragments.items[i];
		uint32_t *bucket = &index->buckets[fragment.hash & index->mask];
		if (!vec_push(&index->postings, (struct posting){fragment, text, *bucket}))
			return false;
		*bucket = (uint32_t)index->postings.count;
	}
	return true;
}

static bool credit(struct likeness *index, struct fragment fragment)
{
	uint32_t next = index->buckets[fragment.hash & index->mask];
	for (int visits = 0; next && visits < MAX_VISITS; visits++) {
		const struct posting *posting = &index->postings.items[next - 1];
		next = posting->older;
		if (posting->fragment.hash != fragment.hash)
			continue;
		if (!index->shared[posting->text] && !vec_push(&index->found, posting->text))
			return false;
		uint32_t held = posting->fragment.bytes;
		index->shared[posting->text] += held < fragment.bytes ? held : fragment.bytes;
	}
	return true;
}

bool likeness_compare(struct likeness *index, struct span contents)
{
	while (index->found.count)
		index->shared[index->found.items[--index->found.count]] = 0;
	bool ok = cut(index, contents);
	for (size_t i = 0; ok && i < index->fragments.count; i++)
		ok = credit(index, index->fragments.items[i]);
	return ok;
}

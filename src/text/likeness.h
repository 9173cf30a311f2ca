/* Finds, among many texts, those that share most bytes with another, without trying each pair. */
#ifndef TEXT_LIKENESS_H
#define TEXT_LIKENESS_H

#include "base/buf.h"
#include "base/vec.h"

/* A distinct line, or part of a long one, and how many of a text's bytes it accounts for. */
struct fragment {
	uint32_t hash, bytes;
};

struct posting {
	struct fragment fragment;
	uint32_t text;
	uint32_t older; /* 1 + the index of the next posting in its bucket, or 0 */
};

struct likeness {
	uint32_t *buckets;
	size_t mask;
	VEC(struct posting) postings;
	VEC(struct fragment) fragments; /* of the text at hand */
	/* The answer of likeness_compare: */
	VEC(uint32_t) found; /* the texts that share anything */
	uint32_t *shared;    /* for each text, how many bytes */
};

/* All return false when out of memory. Texts are numbered below `texts`. */
bool likeness_init(struct likeness *index, size_t texts, uint64_t total_size);
void likeness_release(struct likeness *index);
/* Memory is bounded: once the index is full, this adds nothing. */
bool likeness_add(struct likeness *index, uint32_t text, struct span contents);
/* A line that very many texts hold says little, and is counted for some of them only. */
bool likeness_compare(struct likeness *index, struct span contents);

#endif

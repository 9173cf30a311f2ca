/* What a fuzz target defines, and what all of them share. See docs/fuzzing.md. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"

/* Aborts if the code under test breaks a promise. `input` is not followed by a NUL. */
void fuzz_one(struct span input);
/* Calls fuzz_seed for each input to start from. */
void fuzz_seeds(void);

/* The driver's. */
void fuzz_seed(struct span input);

/* A string literal, with any NULs inside it. */
#define fuzz_seed_literal(text) fuzz_seed((struct span){(const uint8_t *)(text), sizeof(text) - 1})

#define require(condition)                                                                      \
	((condition) ? (void)0                                                                  \
	             : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), \
	                abort()))

/* Cuts off what comes before the next NUL, and that NUL. */
static inline struct span fuzz_field(struct span *rest)
{
	struct span field = {rest->data, strnlen((const char *)rest->data, rest->size)};
	size_t taken = field.size + (field.size < rest->size);
	*rest = (struct span){rest->data + taken, rest->size - taken};
	return field;
}

/* The same as a string with no room to spare, so that reading past its end is caught. Free it. */
static inline char *fuzz_text(struct span *rest)
{
	struct span field = fuzz_field(rest);
	char *text = strndup((const char *)field.data, field.size);
	require(text);
	return text;
}

#endif

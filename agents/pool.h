/*
 * Memory with the lifetime of one request. Zero-initialise. Running out of it ends the process with
 * status 1, which is safe here: the library commits nothing by halves, and hooks work in a child.
 */
#ifndef AGENTS_POOL_H
#define AGENTS_POOL_H

#include <stddef.h>
#include <stdio.h>

#include "unturn.h"

struct json_object;

enum {
	POOL_EXIT_STATUS = 1
};

struct pool {
	struct pool_item *newest;
};

void pool_release(struct pool *pool);
/* For memory that ran out elsewhere. */
_Noreturn void pool_give_up(void);

/* For a process that has to exit 0: said in place of the usual message. It must not allocate. */
struct last_words {
	void (*say)(void *context);
	void *context;
};

void pool_set_last_words(struct last_words words);

/* Zeroed. */
void *pool_alloc(struct pool *pool, size_t size);
/* A copy with a NUL after it. */
char *pool_copy(struct pool *pool, const void *data, size_t size);
char *pool_format(struct pool *pool, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Takes over what malloc or json-c has just returned. */
void *pool_own(struct pool *pool, void *memory);
struct json_object *pool_own_json(struct pool *pool, struct json_object *value);

/* Text that is printed piece by piece to `out`, between these two calls. */
struct draft {
	FILE *out;
	char *text;
	size_t size;
};

void draft_begin(struct draft *draft);
char *draft_end(struct draft *draft, struct pool *pool);

/* Describes a failure and yields its code. */
#define problem(err, code, ...) (describe_problem(err, code, __VA_ARGS__), (int)(code))
void describe_problem(struct unturn_error *err, enum unturn_status code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif

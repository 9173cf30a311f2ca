#include "agents/pool.h"

#include <json-c/json.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "present/stream.h"

struct pool_item {
	struct pool_item *older;
	void *memory;
	struct json_object *value;
};

static struct last_words last_words;

void pool_set_last_words(struct last_words words)
{
	last_words = words;
}

void pool_give_up(void)
{
	if (last_words.say) {
		last_words.say(last_words.context);
		exit(0);
	}
	fputs("unturn: out of memory; close other programs and try again\n", stderr);
	exit(POOL_EXIT_STATUS);
}

static void *required(void *memory)
{
	if (!memory)
		pool_give_up();
	return memory;
}

static void keep(struct pool *pool, void *memory, struct json_object *value)
{
	struct pool_item *item = required(malloc(sizeof *item));
	*item = (struct pool_item){pool->newest, memory, value};
	pool->newest = item;
}

void pool_release(struct pool *pool)
{
	while (pool->newest) {
		struct pool_item *item = pool->newest;
		pool->newest = item->older;
		free(item->memory);
		json_object_put(item->value);
		free(item);
	}
}

void *pool_own(struct pool *pool, void *memory)
{
	keep(pool, required(memory), NULL);
	return memory;
}

struct json_object *pool_own_json(struct pool *pool, struct json_object *value)
{
	keep(pool, NULL, required(value));
	return value;
}

void *pool_alloc(struct pool *pool, size_t size)
{
	return pool_own(pool, calloc(1, size ? size : 1));
}

char *pool_copy(struct pool *pool, const void *data, size_t size)
{
	return memcpy(pool_alloc(pool, size + 1), data, size);
}

char *pool_format(struct pool *pool, const char *format, ...)
{
	char *text = NULL;
	va_list args;
	va_start(args, format);
	int size = vasprintf(&text, format, args);
	va_end(args);
	return pool_own(pool, size < 0 ? NULL : text);
}

void draft_begin(struct draft *draft)
{
	*draft = (struct draft){0};
	draft->out = required(memory_stream(&draft->text, &draft->size));
}

char *draft_end(struct draft *draft, struct pool *pool)
{
	return pool_own(pool, fclose(draft->out) ? NULL : draft->text);
}

void describe_problem(struct unturn_error *err, enum unturn_status code, const char *format, ...)
{
	char message[sizeof err->message]; /* an argument may be the old message */
	va_list args;
	va_start(args, format);
	vsnprintf(message, sizeof message, format, args);
	va_end(args);
	*err = (struct unturn_error){.code = code};
	memcpy(err->message, message, strlen(message));
}

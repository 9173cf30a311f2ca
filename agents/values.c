#include "agents/values.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* json-c frees values recursively, so their depth must stay well within the stack. */
enum {
	MAX_DEPTH = 1024,
	MAX_KEY_SIZE = 64
};

struct json_object *value_parse(struct pool *pool, const char *text, size_t size)
{
	if (size >= INT_MAX)
		return NULL;
	struct json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);
	if (!tokener)
		pool_give_up();
	errno = 0;
	struct json_object *value = json_tokener_parse_ex(tokener, text, (int)size);
	size_t end = json_tokener_get_parse_end(tokener);
	/* A number is not known to be whole until something follows it. */
	if (!value && json_tokener_get_error(tokener) == json_tokener_continue)
		value = json_tokener_parse_ex(tokener, " ", 1);
	/* Out of memory, json-c leaves parts out or blames the text, and says nothing itself. */
	if (errno == ENOMEM)
		pool_give_up();
	json_tokener_free(tokener);
	if (value)
		pool_own_json(pool, value);
	return end == size ? value : NULL;
}

static struct json_object *child_of(struct json_object *parent, const char *name, size_t size)
{
	char key[MAX_KEY_SIZE];
	snprintf(key, sizeof key, "%.*s", (int)size, name);
	if (json_object_is_type(parent, json_type_array) && isdigit((unsigned char)key[0]))
		return json_object_array_get_idx(parent, strtoul(key, NULL, 10));
	return json_object_is_type(parent, json_type_object) ? json_object_object_get(parent, key)
	                                                     : NULL;
}

struct json_object *value_at(struct json_object *root, const char *path)
{
	struct json_object *value = root;
	while (path) {
		size_t size = strcspn(path, ".|");
		value = child_of(value, path, size);
		if (!path[size] || (path[size] == '|' && value))
			return value;
		if (path[size] == '|')
			value = root;
		path += size + 1;
	}
	return NULL;
}

const char *text_at(struct json_object *root, const char *path)
{
	struct json_object *value = value_at(root, path);
	const char *text =
		json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
	return *text ? text : NULL;
}

bool flag_at(struct json_object *root, const char *path)
{
	struct json_object *value = value_at(root, path);
	return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

const char *value_print(struct json_object *value)
{
	const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
	return text ? text : "{}";
}

const char *quoted(struct pool *pool, const char *text)
{
	return value_print(pool_own_json(pool, json_object_new_string(text)));
}

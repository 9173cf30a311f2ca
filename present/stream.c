#include "present/stream.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct sink {
	char *bytes;
	size_t size, room;
	bool failed;
	char **bytes_out;
	size_t *size_out;
};

static bool make_room(struct sink *sink, size_t more)
{
	if (more <= sink->room - sink->size)
		return true;
	if (more > SIZE_MAX / 2 - sink->size)
		return false;
	size_t needed = sink->size + more, room = needed + needed / 2;
	char *bytes = realloc(sink->bytes, room);
	if (!bytes)
		return false;
	sink->bytes = bytes;
	sink->room = room;
	return true;
}

static ssize_t take(void *cookie, const char *data, size_t size)
{
	struct sink *sink = cookie;
	sink->failed = sink->failed || !make_room(sink, size + 1);
	if (sink->failed)
		return 0;
	memcpy(sink->bytes + sink->size, data, size);
	sink->size += size;
	sink->bytes[sink->size] = '\0';
	return (ssize_t)size;
}

static int hand_over(void *cookie)
{
	struct sink *sink = cookie;
	take(sink, "", 0);
	bool failed = sink->failed;
	*sink->bytes_out = failed ? NULL : sink->bytes;
	*sink->size_out = failed ? 0 : sink->size;
	if (failed)
		free(sink->bytes);
	free(sink);
	return failed ? EOF : 0;
}

FILE *memory_stream(char **bytes, size_t *size)
{
	struct sink *sink = malloc(sizeof *sink);
	if (!sink)
		return NULL;
	*sink = (struct sink){0};
	sink->bytes_out = bytes;
	sink->size_out = size;
	FILE *stream =
		fopencookie(sink, "w", (cookie_io_functions_t){.write = take, .close = hand_over});
	if (!stream)
		free(sink);
	return stream;
}

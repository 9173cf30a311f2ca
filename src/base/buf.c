#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct span span_of(const char *text)
{
	return (struct span){(const uint8_t *)text, strlen(text)};
}

bool span_equal(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

void buf_release(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){0};
}

static bool grow(struct buf *buf, size_t extra)
{
	if (extra > SIZE_MAX / 4 - buf->size)
		return false;
	size_t needed = buf->size + extra + 1;
	size_t capacity = buf->capacity ? buf->capacity * 2 : 64;
	if (capacity < needed)
		capacity = needed;
	uint8_t *data = realloc(buf->data, capacity);
	if (!data)
		return false;
	data[buf->size] = '\0';
	buf->data = data;
	buf->capacity = capacity;
	return true;
}

uint8_t *buf_reserve(struct buf *buf, size_t extra)
{
	if (!buf->failed && extra >= buf->capacity - buf->size && !grow(buf, extra))
		buf->failed = true;
	return buf->failed ? NULL : buf->data + buf->size;
}

void buf_resize(struct buf *buf, size_t size)
{
	if (size >= buf->capacity)
		return;
	buf->size = size;
	buf->data[size] = '\0';
}

void buf_add(struct buf *buf, const void *data, size_t size)
{
	uint8_t *room = buf_reserve(buf, size);
	if (!room || !size)
		return;
	memcpy(room, data, size);
	buf_resize(buf, buf->size + size);
}

void buf_add_byte(struct buf *buf, uint8_t byte)
{
	buf_add(buf, &byte, 1);
}

void buf_add_text(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_add_varint(struct buf *buf, uint64_t value)
{
	uint8_t bytes[10];
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (uint8_t)(value | 0x80);
	bytes[size++] = (uint8_t)value;
	buf_add(buf, bytes, size);
}

void buf_format(struct buf *buf, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int size = vsnprintf(NULL, 0, format, args);
	va_end(args);
	buf->failed |= size < 0;
	char *room = (char *)buf_reserve(buf, (size_t)size);
	if (!room)
		return;
	va_start(args, format);
	vsnprintf(room, (size_t)size + 1, format, args);
	va_end(args);
	buf->size += (size_t)size;
}

const char *buf_text(const struct buf *buf)
{
	return buf->data ? (const char *)buf->data : "";
}

struct span buf_span(const struct buf *buf)
{
	return (struct span){(const uint8_t *)buf_text(buf), buf->size};
}

const uint8_t *cursor_take(struct cursor *cursor, size_t size)
{
	cursor->failed |= size > cursor->rest.size || !cursor->rest.data;
	if (cursor->failed)
		return NULL;
	const uint8_t *taken = cursor->rest.data;
	cursor->rest.data += size;
	cursor->rest.size -= size;
	return taken;
}

uint8_t cursor_byte(struct cursor *cursor)
{
	const uint8_t *byte = cursor_take(cursor, 1);
	return byte ? *byte : 0;
}

uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_byte(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return cursor->failed ? 0 : value;
	}
	cursor->failed = true;
	return 0;
}

const char *cursor_text(struct cursor *cursor)
{
	size_t size =
		cursor->rest.size ? strnlen((const char *)cursor->rest.data, cursor->rest.size) : 0;
	const uint8_t *text = cursor_take(cursor, size + 1);
	return text ? (const char *)text : "";
}

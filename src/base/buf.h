/* Byte strings: borrowed (span), growing (buf), and read field by field (cursor). */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct span {
	const uint8_t *data;
	size_t size;
};

struct span span_of(const char *text);
bool span_equal(struct span a, struct span b);

/*
 * Zero-initialise. A failed allocation sets `failed` and turns later additions into no-ops, so a
 * run of additions needs one check at its end. The bytes are always followed by a NUL.
 */
struct buf {
	uint8_t *data;
	size_t size, capacity;
	bool failed;
};

void buf_release(struct buf *buf);
/* Returns room for `extra` bytes at the end, or NULL. Keep what was written with buf_resize. */
uint8_t *buf_reserve(struct buf *buf, size_t extra);
/* Sets the size: to less, or to more within what was reserved. */
void buf_resize(struct buf *buf, size_t size);
void buf_add(struct buf *buf, const void *data, size_t size);
void buf_add_byte(struct buf *buf, uint8_t byte);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_varint(struct buf *buf, uint64_t value);
void buf_format(struct buf *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The contents as a C string; "" while empty. */
const char *buf_text(const struct buf *buf);
struct span buf_span(const struct buf *buf);

/* Reads untrusted bytes. Running past the end sets `failed` and yields zeros from then on. */
struct cursor {
	struct span rest;
	bool failed;
};

/* NULL when fewer than `size` bytes are left. */
const uint8_t *cursor_take(struct cursor *cursor, size_t size);
uint8_t cursor_byte(struct cursor *cursor);
uint64_t cursor_varint(struct cursor *cursor);
/* A NUL-terminated string inside the input; "" on failure. */
const char *cursor_text(struct cursor *cursor);

#endif

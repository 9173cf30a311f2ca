/* Reading bytes that may or may not be UTF-8. */
#ifndef PRESENT_UTF8_H
#define PRESENT_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct character {
	uint32_t code; /* the stray byte itself, when not valid */
	size_t size;   /* 1 to 4 */
	bool valid;    /* not overlong, cut short, a surrogate or past U+10FFFF */
};

/* The first character of `size` bytes, which must be at least one. */
struct character character_at(const char *text, size_t size);
/* Whether a terminal would act on it: C0, DEL, C1, and what reorders or breaks a line. */
bool character_is_control(struct character character);
bool bytes_are_utf8(const char *text, size_t size);

#endif

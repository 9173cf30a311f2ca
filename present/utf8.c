#include "present/utf8.h"

static size_t sequence_size(unsigned char first)
{
	if (first < 0x80)
		return 1;
	if (first < 0xc2 || first > 0xf4)
		return 0;
	return first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
}

struct character character_at(const char *text, size_t size)
{
	static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
	const unsigned char *bytes = (const unsigned char *)text;
	const struct character stray = {bytes[0], 1, false};
	size_t wanted = sequence_size(bytes[0]);
	if (wanted == 1)
		return (struct character){bytes[0], 1, true};
	if (!wanted || wanted > size)
		return stray;

	uint32_t code = bytes[0] & (0x7fu >> wanted);
	for (size_t i = 1; i < wanted; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return stray;
		code = code << 6 | (bytes[i] & 0x3fu);
	}
	if (code < smallest[wanted] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return stray;
	return (struct character){code, wanted, true};
}

bool character_is_control(struct character character)
{
	uint32_t code = character.code;
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e ||
	       code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

bool bytes_are_utf8(const char *text, size_t size)
{
	for (size_t at = 0; at < size;) {
		struct character character = character_at(text + at, size - at);
		if (!character.valid)
			return false;
		at += character.size;
	}
	return true;
}

/* The stream uses deflate's stored blocks only (RFC 1950 and 1951), so zlib is not needed. */
#include "text/literal.h"

#include <inttypes.h>
#include <string.h>

enum {
	ADLER_MODULUS = 65521,
	MAX_BLOCK = 0xffff,
};

static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
			     "abcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

static void end_line(struct literal *literal)
{
	size_t size = literal->line_size, length = 0;
	char text[1 + LITERAL_LINE_BYTES / 4 * 5 + 1];
	memset(literal->line + size, 0, sizeof literal->line - size);
	text[length++] = digits[9 + size]; /* 'A' stands for one byte, 'z' for 52 */
	for (size_t at = 0; at < size; at += 4, length += 5) {
		uint32_t group = 0;
		for (size_t i = 0; i < 4; i++)
			group = group << 8 | literal->line[at + i];
		for (size_t i = 5; i--; group /= 85)
			text[length + i] = digits[group % 85];
	}
	text[length++] = '\n';
	buf_add(literal->out, text, length);
	literal->line_size = 0;
}

static void encode(struct literal *literal, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (literal->line_size == sizeof literal->line)
			end_line(literal);
		literal->line[literal->line_size++] = bytes[i];
	}
}

static void add_block(struct literal *literal, const uint8_t *bytes, size_t size, bool last)
{
	uint8_t header[] = {last, (uint8_t)size, (uint8_t)(size >> 8), (uint8_t)~size,
	                    (uint8_t)(~size >> 8)};
	encode(literal, header, sizeof header);
	encode(literal, bytes, size);
	uint64_t sum = literal->sum, sum_of_sums = literal->sum_of_sums;
	for (size_t i = 0; i < size; i++)
		sum_of_sums += sum += bytes[i];
	literal->sum = (uint32_t)(sum % ADLER_MODULUS);
	literal->sum_of_sums = (uint32_t)(sum_of_sums % ADLER_MODULUS);
}

void literal_begin(struct literal *literal, struct buf *out, uint64_t size)
{
	static const uint8_t zlib_header[] = {0x78, 0x01};
	*literal = (struct literal){.out = out, .sum = 1};
	buf_format(out, "literal %" PRIu64 "\n", size);
	encode(literal, zlib_header, sizeof zlib_header);
}

void literal_add(struct literal *literal, struct span piece)
{
	for (size_t at = 0; at < piece.size; at += MAX_BLOCK)
		add_block(literal, piece.data + at,
		          piece.size - at < MAX_BLOCK ? piece.size - at : MAX_BLOCK, false);
}

void literal_end(struct literal *literal)
{
	uint8_t checksum[] = {(uint8_t)(literal->sum_of_sums >> 8), (uint8_t)literal->sum_of_sums,
	                      (uint8_t)(literal->sum >> 8), (uint8_t)literal->sum};
	add_block(literal, NULL, 0, true);
	encode(literal, checksum, sizeof checksum);
	end_line(literal);
	buf_add_byte(literal->out, '\n');
}

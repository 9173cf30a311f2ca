/* Contents as a binary patch holds them: a zlib stream, in lines of base 85. */
#ifndef TEXT_LITERAL_H
#define TEXT_LITERAL_H

#include "base/buf.h"

enum {
	LITERAL_LINE_BYTES = 52
};

struct literal {
	struct buf *out; /* may be emptied between calls */
	uint8_t line[LITERAL_LINE_BYTES];
	size_t line_size;
	uint32_t sum, sum_of_sums; /* Adler-32 */
};

void literal_begin(struct literal *literal, struct buf *out, uint64_t size);
void literal_add(struct literal *literal, struct span piece);
void literal_end(struct literal *literal);

#endif

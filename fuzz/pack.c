/* A block of a pack. Whatever passes its checks must have every record inside its bytes. */
#include <errno.h>

#include "fuzz/fuzz.h"
#include "store/block.h"

/* The checksum is no obstacle to real damage, but a fuzzer could never guess it. */
static void mend_checksum(uint8_t *block, const struct block_head *head)
{
	size_t checksum_size = 8, from = BLOCK_MAGIC_SIZE + checksum_size;
	struct oid sum =
		oid_of((struct span){block + from, BLOCK_HEAD_SIZE - from + head->table_size});
	memcpy(block + BLOCK_MAGIC_SIZE, sum.bytes, checksum_size);
}

static void check_records(const struct block_head *head, const uint8_t *block)
{
	ZSTD_DCtx *zstd = NULL;
	struct buf plain = {0};
	struct cursor table = {.rest = {block + BLOCK_HEAD_SIZE, head->table_size}};
	int rc = block_unpack(head, table.rest.data + head->table_size, &zstd, &plain);
	require(!rc || rc == -EBADMSG);
	for (struct record record = {0}; !rc && block_next_record(&table, &record);) {
		require((uint64_t)record.start + record.size <= plain.size);
		record_is_sound(&record.id, record.is_list,
		                (struct span){plain.data + record.start, record.size});
	}
	buf_release(&plain);
	ZSTD_freeDCtx(zstd);
}

void fuzz_one(struct span input)
{
	struct block_head head;
	if (input.size < BLOCK_HEAD_SIZE || !block_read_head(&head, input.data) ||
	    block_size(&head) > input.size)
		return;
	uint8_t *block = malloc(block_size(&head));
	require(block);
	memcpy(block, input.data, block_size(&head));
	mend_checksum(block, &head);
	if (block_table_is_sound(&head, block))
		check_records(&head, block);
	free(block);
}

void fuzz_seeds(void)
{
	static const char text[] = "a line that repeats, a line that repeats, a line that repeats";
	struct unturn_error err = {0};
	struct block_draft draft = {0};
	struct buf block = {0};
	ZSTD_CCtx *zstd = NULL;
	struct oid id = oid_of(span_of(text));
	block_add(&draft, &id, false, span_of(text));
	block_add(&draft, &id, true, span_of(text));
	require(!block_encode(&draft, OBJECT_FILE, &zstd, &block, &err));
	fuzz_seed(buf_span(&block));
	ZSTD_freeCCtx(zstd);
	buf_release(&block);
	block_draft_release(&draft);
}

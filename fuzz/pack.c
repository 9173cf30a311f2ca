/*
 * A block of a pack: whatever passes its checks must have every record inside its bytes. Then the
 * same bytes as damage in a pack, behind which a sound block must still be found.
 */
#include <errno.h>

#include "fuzz/fuzz.h"
#include "store/pack.h"

/* The linker sends the calls without this prefix here. */
ssize_t fake_read(int fd, void *data, size_t size, uint64_t offset) __asm__("__wrap_os_read_at");

static struct buf sound_block, pack;

ssize_t fake_read(int fd, void *data, size_t size, uint64_t offset)
{
	(void)fd;
	if (offset >= pack.size)
		return 0;
	size = size < pack.size - offset ? size : pack.size - offset;
	memcpy(data, pack.data + offset, size);
	return (ssize_t)size;
}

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

static void read_as_block(struct span input)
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

static struct span make_sound_block(void)
{
	static const char text[] = "a line that repeats, a line that repeats, a line that repeats";
	if (sound_block.size)
		return buf_span(&sound_block);
	struct unturn_error err = {0};
	struct block_draft draft = {0};
	ZSTD_CCtx *zstd = NULL;
	struct oid id = oid_of(span_of(text));
	block_add(&draft, &id, false, span_of(text));
	block_add(&draft, &id, true, span_of(text));
	require(!block_encode(&draft, OBJECT_FILE, &zstd, &sound_block, &err));
	ZSTD_freeCCtx(zstd);
	block_draft_release(&draft);
	return buf_span(&sound_block);
}

/* Zeros put the sound block near the end of a search's window, where it is easiest to miss. */
static void read_as_damage(struct span input)
{
	struct span sound = make_sound_block();
	size_t zeros = input.size && input.data[0] < 16 ? PACK_SEARCH_WINDOW - input.data[0] : 0;
	buf_resize(&pack, 0);
	buf_add(&pack, input.data, input.size);
	require(buf_reserve(&pack, zeros));
	memset(pack.data + pack.size, 0, zeros);
	buf_resize(&pack, pack.size + zeros);
	size_t start = pack.size;
	buf_add(&pack, sound.data, sound.size);

	struct block_place place = {0};
	struct buf block = {0};
	/* Only a block with a true checksum may claim the bytes at which the sound one starts. */
	for (; place.offset <= start; place.offset += block.size) {
		require(pack_find_block(0, pack.size, &place, &block) == 1 &&
		        place.offset <= start);
		require(block.size == block_size(&place.head) &&
		        memcmp(block.data, pack.data + place.offset, block.size) == 0);
	}
	buf_release(&block);
}

void fuzz_one(struct span input)
{
	read_as_block(input);
	read_as_damage(input);
}

void fuzz_seeds(void)
{
	fuzz_seed(make_sound_block());
	fuzz_seed_literal("\3");
	fuzz_seed_literal("\0" BLOCK_MAGIC);
}

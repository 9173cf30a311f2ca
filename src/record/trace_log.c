#include "record/trace_log.h"

#include <limits.h>
#include <nettle/sha2.h>
#include <stdio.h>

#include "os/byte_order.h"
#include "os/disk.h"
#include "os/file.h"
#include "os/process.h"

enum {
	CHECK_SIZE = 8,
	PREFIX_SIZE = sizeof(uint32_t) + CHECK_SIZE,
	USUAL_HEAD = 512,
	LONGEST_HEAD = 2 * PATH_MAX + USUAL_HEAD,
	PIECE_SIZE = 256 * 1024,
	RELEASES = 0x80,
};

struct log_name {
	char text[64];
};

static struct log_name name_of(const struct trace_row *row)
{
	struct log_name name;
	snprintf(name.text, sizeof name.text, TRACE_FOLDER "/%lld-%lld", (long long)row->session,
	         (long long)row->workspace);
	return name;
}

int trace_log_create(struct trace_log *log, struct store *store, const struct trace_row *row,
                     struct unturn_error *err)
{
	int dir = store_dir(store);
	os_mkdir(dir, TRACE_FOLDER, 0700);
	*log = (struct trace_log){
		.fd = os_open(dir, name_of(row).text, O_RDWR | O_CREAT | O_TRUNC, 0600)};
	int rc = log->fd < 0 ? log->fd : os_lock_range(log->fd, OS_LOCK_EXCLUSIVE, 0, 1, true);
	/* Syncing the log later is of use only if its name is durable. */
	if (!rc)
		rc = os_sync(dir);
	return rc ? fail_os(err, rc, "make a trace log in", store_path(store))
	          : store_sync_folder(store, TRACE_FOLDER, err);
}

void trace_log_close(struct trace_log *log)
{
	os_close(&log->fd);
	buf_release(&log->buffer);
}

/* Replaces the buffer's contents with the prefix and the head. Its size does not depend on the id.
 */
static void encode(struct buf *out, const struct trace_record *record)
{
	static const uint8_t blank[PREFIX_SIZE];
	const char *paths[] = {record->path, record->destination};
	buf_resize(out, 0);
	buf_add(out, blank, sizeof blank);
	buf_add_byte(out, record->kind | (record->releases ? RELEASES : 0));
	buf_add_varint(out, (uint64_t)record->time);
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		buf_add_text(out, paths[i] ? paths[i] : "");
		buf_add_byte(out, 0);
	}
	entry_encode(out, &record->entry);
	if (out->failed)
		return;
	struct span head = {out->data + PREFIX_SIZE, out->size - PREFIX_SIZE};
	uint32_t size = os_little_endian((uint32_t)head.size);
	struct oid check = oid_of(head);
	memcpy(out->data, &size, sizeof size);
	memcpy(out->data + sizeof size, check.bytes, CHECK_SIZE);
}

/* Copies a large file to its place behind the head. */
static int copy_contents(struct trace_log *log, struct trace_record *record, int file,
                         uint8_t *piece)
{
	struct sha256_ctx hash;
	sha256_init(&hash);
	uint64_t start = log->size + log->buffer.size, size = record->entry.size;
	for (uint64_t at = 0; at < size; at += PIECE_SIZE) {
		size_t wanted = size - at < PIECE_SIZE ? (size_t)(size - at) : PIECE_SIZE;
		if (os_read_at(file, piece, wanted, at) != (ssize_t)wanted)
			return -ESTALE;
		sha256_update(&hash, wanted, piece);
		int rc = os_write_at(log->fd, piece, wanted, start + at);
		if (rc)
			return rc;
	}
	sha256_digest(&hash, OID_SIZE, record->entry.id.bytes);
	return 0;
}

int trace_log_append(struct trace_log *log, struct trace_record *record, int file,
                     struct span bytes)
{
	struct buf *out = &log->buffer;
	bool has_contents = entry_has_contents(&record->entry);
	uint64_t size = has_contents ? record->entry.size : 0;
	size_t along = size <= PIECE_SIZE ? (size_t)size : 0;
	record->time = os_monotonic();
	encode(out, record);
	/* One more byte, since the buffer puts a NUL behind the head. */
	uint8_t *piece = buf_reserve(out, PIECE_SIZE + 1);
	int rc = piece ? 0 : -ENOMEM;
	if (!rc && size > along) {
		rc = copy_contents(log, record, file, piece);
		encode(out, record);
	} else if (!rc && has_contents) {
		if (file >= 0 && os_read_at(file, piece + 1, along, 0) != (ssize_t)along)
			return -ESTALE;
		bytes = file >= 0 ? (struct span){piece + 1, along} : bytes;
		record->entry.id = oid_of(bytes);
		encode(out, record);
		memmove(piece, bytes.data, along);
	}
	/* The head of a large file goes last, so that a reader stops there until all is written. */
	if (!rc)
		rc = os_write_at(log->fd, out->data, out->size + along, log->size);
	if (rc)
		os_truncate(log->fd, log->size);
	else
		log->size += out->size + size;
	return rc;
}

int trace_log_refresh(struct trace_log *log, struct unturn_error *err)
{
	struct stat info = {0};
	int rc = log->fd < 0 ? 0 : os_fstat(log->fd, &info);
	log->size = (uint64_t)info.st_size;
	return rc ? fail_os(err, rc, "look at", "a trace log") : 0;
}

int trace_log_open(struct trace_log *log, bool *live, struct store *store,
                   const struct trace_row *row, struct unturn_error *err)
{
	*log = (struct trace_log){.fd = os_open(store_dir(store), name_of(row).text, O_RDWR, 0)};
	if (log->fd < 0 && log->fd != -ENOENT)
		return fail_os(err, log->fd, "open a trace log in", store_path(store));
	*live = log->fd >= 0 && os_lock_range(log->fd, OS_LOCK_SHARED, 0, 1, false);
	return trace_log_refresh(log, err);
}

static bool decode(struct span head, struct trace_record *out)
{
	struct cursor in = {.rest = head};
	uint8_t kind = cursor_byte(&in);
	out->kind = kind & ~RELEASES;
	out->releases = kind & RELEASES;
	out->time = (int64_t)cursor_varint(&in);
	out->path = cursor_text(&in);
	out->destination = cursor_text(&in);
	entry_decode(&in, &out->entry);
	return !in.failed && out->kind <= TRACE_REFS;
}

int trace_log_read(struct trace_log *log, uint64_t *offset, struct arena *arena,
                   struct trace_record *out, bool *found, struct unturn_error *err)
{
	uint8_t bytes[PREFIX_SIZE + LONGEST_HEAD];
	uint32_t size = 0;
	*found = false;
	ssize_t got = *offset < log->size ? os_read_at(log->fd, bytes, USUAL_HEAD, *offset) : 0;
	if (got >= PREFIX_SIZE)
		memcpy(&size, bytes, sizeof size);
	size = os_little_endian(size);
	if (size <= LONGEST_HEAD && PREFIX_SIZE + size > USUAL_HEAD)
		got = os_read_at(log->fd, bytes, PREFIX_SIZE + size, *offset);
	if (got < 0)
		return fail_os(err, (int)got, "read", "a trace log");
	if (!size || (size_t)got < (size_t)PREFIX_SIZE + size)
		return 0;
	struct span head = {arena_copy(arena, bytes + PREFIX_SIZE, size), size};
	if (!head.data)
		return fail_memory(err);
	struct oid check = oid_of(head);
	*out = (struct trace_record){.offset = *offset, .contents = *offset + PREFIX_SIZE + size};
	if (memcmp(check.bytes, bytes + sizeof size, CHECK_SIZE) != 0 || !decode(head, out))
		return 0;
	bool has_contents = entry_has_contents(&out->entry);
	uint64_t end = out->contents + (has_contents ? out->entry.size : 0);
	*found = end >= out->contents && end <= log->size;
	*offset = *found ? end : *offset;
	return 0;
}

void trace_log_wipe(const struct trace_log *log, uint64_t start, uint64_t end)
{
	static const uint8_t zeros[1 << 14];
	if (os_disk_punch(log->fd, 0, end))
		return;
	for (size_t size; start < end; start += size) {
		size = end - start < sizeof zeros ? (size_t)(end - start) : sizeof zeros;
		if (os_write_at(log->fd, zeros, size, start))
			return;
	}
}

void trace_log_delete(struct store *store, const struct trace_row *row)
{
	os_unlink(store_dir(store), name_of(row).text);
}

struct sweeping {
	const struct history *history;
	struct unturn_error *err;
};

static int sweep_one(void *context, const char *name, unsigned char type)
{
	const struct sweeping *sweeping = context;
	struct store *store = sweeping->history->store;
	struct trace_log log;
	char *rest;
	bool live = false, named = false;
	(void)type;
	struct trace_row row = {.session = strtoll(name, &rest, 10)};
	row.workspace = *rest ? strtoll(rest + 1, NULL, 10) : 0;
	/* A tracer locks its log before it adds the row, so this order misses neither. */
	int rc = trace_log_open(&log, &live, store, &row, sweeping->err);
	if (!rc)
		rc = trace_exists(sweeping->history, row.session, row.workspace, &named,
		                  sweeping->err);
	if (!rc && !live && !named && log.size)
		trace_log_delete(store, &row);
	trace_log_close(&log);
	return rc;
}

int trace_logs_sweep(const struct history *history, struct unturn_error *err)
{
	int dir = os_open_dir(store_dir(history->store), TRACE_FOLDER);
	int rc = dir < 0 ? 0 : os_list(dir, sweep_one, &(struct sweeping){history, err});
	os_close(&dir);
	return rc > 0 ? rc : 0;
}

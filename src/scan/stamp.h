/* Stamps stand for a file's metadata, so that an equal stamp saves reading it again. */
#ifndef SCAN_STAMP_H
#define SCAN_STAMP_H

#include <sys/stat.h>

#include "base/buf.h"

/* Folds a value, or bytes, into a running digest. Fast, and not cryptographic. */
uint64_t digest_add(uint64_t digest, uint64_t value);
uint64_t digest_add_bytes(uint64_t digest, struct span bytes);

/* Covers inode, type, mode, owner, size, mtime and ctime. Never 0, which means "no stamp". */
uint64_t stamp_of(const struct stat *info);

/*
 * The racy-clock rule: whether every write from `now` on is sure to change the stamp. `now` must be
 * taken before the contents are read. `local` is what os_is_local says of the file.
 */
bool stamp_is_settled(const struct stat *info, int64_t now, bool local);

#endif

/* Pairs deleted files with added ones that hold the same or similar contents. Cost is bounded. */
#ifndef TEXT_RENAME_H
#define TEXT_RENAME_H

#include "base/error.h"
#include "base/oid.h"

struct rename_file {
	const char *path;
	struct oid id;
	uint64_t size;
	bool symlink; /* pairs only with an identical symlink */
	size_t tag;   /* the caller's own */
	/* Set by rename_detect, on both sides of a pair: */
	struct rename_file *partner;
	unsigned similarity; /* 50 to 100; 100 only when identical */
};

struct rename_request {
	struct rename_file *deleted, *added;
	size_t deleted_count, added_count;
	/* Replaces the contents of `out`. Asked only for files of at most TEXT_MAX_SIZE. */
	int (*load)(void *context, const struct rename_file *file, struct buf *out,
	            struct unturn_error *err);
	void *context;
};

/* Empty files are never paired. Among equals, the same file name is preferred. */
int rename_detect(const struct rename_request *request, struct unturn_error *err);

#endif

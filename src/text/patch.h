/* One file's part of a patch that `git apply` accepts. */
#ifndef TEXT_PATCH_H
#define TEXT_PATCH_H

#include "base/buf.h"
#include "base/error.h"

typedef int (*patch_sink_fn)(void *context, struct span piece, struct unturn_error *err);

struct patch_side {
	const char *path; /* NULL when the file is absent on this side */
	bool symlink;
	uint32_t mode; /* permission bits */
	uint64_t size;
	/* Passes the contents to `sink`. May be called again, so that memory is independent of
	 * size. */
	int (*read)(const struct patch_side *side, patch_sink_fn sink, void *sink_context,
	            struct unturn_error *err);
	const void *source; /* for `read` */
};

struct patch_request {
	struct patch_side before, after; /* different paths make a rename */
	bool same_contents;
	unsigned similarity; /* of a rename */
	size_t context_lines;
	bool binary; /* write binary contents, not only that they differ */
	patch_sink_fn sink;
	void *context;
};

/* Writes nothing for a change that git cannot express, such as 0644 to 0600. */
int patch_write(const struct patch_request *request, struct unturn_error *err);

#endif

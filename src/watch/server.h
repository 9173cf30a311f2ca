/* The watcher: follows a workspace's changes, and tells scans of them. */
#ifndef WATCH_SERVER_H
#define WATCH_SERVER_H

#include "base/error.h"

struct watch_server_options {
	const char *store_path, *root; /* real paths */
	int64_t workspace;
	int64_t idle_ns;    /* how long to go on without being of use */
	size_t max_folders; /* 0: most of what the system allows */
};

/*
 * Returns when it is told to stop, is idle or outdated, or its socket or workspace is gone; and at
 * once when the workspace has a watcher already.
 */
int watch_serve(const struct watch_server_options *options, struct unturn_error *err);

#endif

/* What a watcher knows, and how it answers a request. */
#ifndef WATCH_WATCHER_H
#define WATCH_WATCHER_H

#include <sys/stat.h>

#include "watch/folders.h"

struct watcher {
	struct folders folders;
	struct stat root;
	uint64_t id, mount_space;
	int64_t last_use; /* a time of os_monotonic */
	bool leaving;
	/* For the status. */
	enum watch_trouble last_trouble;
	int64_t last_trouble_time;
	uint64_t fallbacks;
};

/* Reads one request from a connection, acts on it, and sends the reply if it has one. */
void watcher_answer(struct watcher *watcher, int fd);

#endif

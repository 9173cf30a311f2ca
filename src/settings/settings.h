/* The settings file, read into plain values. */
#ifndef SETTINGS_SETTINGS_H
#define SETTINGS_SETTINGS_H

#include "base/arena.h"
#include "base/observer.h"
#include "base/vec.h"

struct settings {
	bool enabled, auto_prune, watch;
	int64_t max_snapshots, max_total_size_mb, max_file_size_mb, retention_days;
	text_list exclude;  /* lines in gitignore syntax */
	text_list precious; /* likewise; holds the default list unless the file gives one */
	struct arena arena;
};

/*
 * A missing file gives the defaults. A wrong one gives UNTURN_BAD_SETTINGS, naming file, line and
 * key; `out` is then still usable, with the default for each value that could not be read. Unknown
 * keys become notices. Release `out` in either case.
 */
int settings_load(struct settings *out, const char *path, const struct observer *observer,
                  struct unturn_error *err);
void settings_release(struct settings *settings);

#endif

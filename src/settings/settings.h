/* The settings file, read into plain values. */
#ifndef SETTINGS_SETTINGS_H
#define SETTINGS_SETTINGS_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/observer.h"
#include "base/vec.h"

enum setting {
	SETTING_ENABLED,
	SETTING_MAX_SNAPSHOTS,
	SETTING_MAX_TOTAL_SIZE_MB,
	SETTING_MAX_FILE_SIZE_MB,
	SETTING_AUTO_PRUNE,
	SETTING_RETENTION_DAYS,
	SETTING_EXCLUDE,
	SETTING_PRECIOUS,
	SETTING_WATCH,
	SETTING_COUNT,
};

struct settings {
	bool enabled, auto_prune, watch;
	/* Never 0: "no limit" is a value too large to reach that still fits as bytes or
	 * nanoseconds. */
	int64_t max_snapshots, max_total_size_mb, max_file_size_mb, retention_days;
	text_list exclude;  /* lines in gitignore syntax */
	text_list precious; /* likewise; holds the default list unless the file gives one */
	size_t lines[SETTING_COUNT]; /* where the file gives each; 0 for a default */
	struct arena arena;
};

/*
 * A missing file gives the defaults. A wrong one gives UNTURN_BAD_SETTINGS, naming file, line and
 * key; `out` is then still usable, with the default for each value that could not be read, but
 * with `auto_prune` off, so that a typo never costs history. Unknown keys become notices. Release
 * `out` in either case.
 */
int settings_load(struct settings *out, const char *path, const struct observer *observer,
                  struct unturn_error *err);
/* The same for bytes already read, with `auto_prune` as they give it. `path` is for messages. */
int settings_parse(struct settings *out, struct span text, const char *path,
                   const struct observer *observer, struct unturn_error *err);
void settings_release(struct settings *settings);

#endif

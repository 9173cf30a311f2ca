/* The agents' own files: settings, plugins and transcripts. */
#ifndef AGENTS_FILES_H
#define AGENTS_FILES_H

#include <sys/types.h>

#include "agents/pool.h"

struct contents {
	const char *text; /* followed by a NUL; NULL when there is no file */
	size_t size;
};

/* Reads to the end. Returns an errno value: EFBIG past `limit`. */
int read_all(struct pool *pool, int fd, size_t limit, struct contents *out);
/* Reads a regular file. One that is missing is no failure. */
int file_read(struct pool *pool, const char *path, struct contents *out, struct unturn_error *err);

/*
 * Replaces a file whole and durably, keeping its owner and permissions; a new one gets `mode` less
 * the umask, and any folders that it needs. A symlink stays, and its target is replaced.
 */
int file_replace(struct pool *pool, const char *path, const char *text, mode_t mode,
                 struct unturn_error *err);

/* Makes a folder and those above it. A failure shows when it is used. */
void make_folders(char *path, mode_t mode);
/* All before the last slash. */
char *parent_of(struct pool *pool, const char *path);
/* An environment variable; NULL when it is unset or empty. */
const char *variable(const char *name);
/* A program in one of the absolute folders on PATH, or NULL. */
const char *find_on_path(struct pool *pool, const char *name);
/* $HOME, else the account's. */
const char *home_folder(void);

#endif

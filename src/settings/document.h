/* The settings file as YAML, and the place in it of each setting. */
#ifndef SETTINGS_DOCUMENT_H
#define SETTINGS_DOCUMENT_H

#include <yaml.h>

#include "settings/keys.h"

/* Both are NULL where the file has no such entry. */
struct place {
	const yaml_node_t *key, *value;
};

struct document {
	const char *path;
	yaml_document_t yaml;
	const yaml_node_t *root; /* NULL in an empty file */
	struct place block;      /* the first `checkpoints` */
	struct place places[SETTING_COUNT];
	struct place alias; /* experimental.enableCheckpoint */
};

/* Appends the file's bytes to `out`; none if it is missing. */
int document_read(struct buf *out, const char *path, struct unturn_error *err);

/* Looks at the structure and the keys, but not at the values. Release `out` in either case. */
int document_parse(struct document *out, struct span text, const char *path,
                   const struct observer *observer, struct unturn_error *err);
void document_release(struct document *document);

/* The entry that decides a setting: `enabled` goes before its other spelling. */
struct place document_place(const struct document *document, const struct setting_key *key);
const yaml_node_t *document_node(const struct document *document, int id);
/* NULL unless the node is a scalar without a NUL. */
const char *node_text(const yaml_node_t *node);
/* Nothing at all, `~` or `null`. */
bool node_is_null(const yaml_node_t *node);
size_t node_line(const yaml_node_t *node);

#endif

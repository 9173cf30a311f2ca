#include "settings/edit.h"

#include <string.h>

#include "settings/document.h"

/* The new text is the old one up to some point, an insertion, and the old one from `resume`. */
struct editor {
	struct buf *out;
	struct span text;
	size_t resume;
	const struct document *document;
	const char *name, *value, *newline;
};

/* libyaml counts characters, and leaves out a byte-order mark. */
static size_t offset_of(const struct editor *editor, yaml_mark_t mark)
{
	struct span text = editor->text;
	size_t at = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	for (size_t left = mark.index; left && at < text.size; left--)
		while (++at < text.size && (text.data[at] & 0xc0) == 0x80)
			;
	return at;
}

static size_t line_end(const struct editor *editor, size_t at)
{
	while (at < editor->text.size && !strchr("\r\n", editor->text.data[at]))
		at++;
	return at;
}

static void cut(struct editor *editor, size_t from, size_t to)
{
	buf_add(editor->out, editor->text.data, from);
	editor->resume = to;
}

static void start_line(struct editor *editor, size_t indent)
{
	buf_format(editor->out, "%s%*s", editor->newline, (int)indent, "");
}

static void add_line(struct editor *editor, size_t indent)
{
	start_line(editor, indent);
	buf_format(editor->out, "%s: %s", editor->name, editor->value);
}

/* Keeps the comments that stand between two nodes of a list that is being replaced. */
static void keep_comments(struct editor *editor, yaml_mark_t from, yaml_mark_t to, size_t indent)
{
	for (size_t at = offset_of(editor, from), end = offset_of(editor, to); at < end; at++) {
		if (editor->text.data[at] != '#')
			continue;
		size_t stop = line_end(editor, at);
		start_line(editor, indent);
		buf_add(editor->out, editor->text.data + at, stop - at);
		at = stop;
	}
}

static void replace_list(struct editor *editor, struct place place)
{
	size_t indent = place.key->start_mark.column;
	yaml_mark_t passed = place.key->end_mark;
	cut(editor, offset_of(editor, passed), 0);
	buf_format(editor->out, ": %s", editor->value);
	for (const yaml_node_item_t *id = place.value->data.sequence.items.start;
	     id < place.value->data.sequence.items.top; id++) {
		const yaml_node_t *item = document_node(editor->document, *id);
		keep_comments(editor, passed, item->start_mark, indent);
		passed = item->end_mark;
	}
	/* A list without brackets reaches up to the next key, past comments that are not its own.
	 */
	if (place.value->data.sequence.style == YAML_FLOW_SEQUENCE_STYLE) {
		keep_comments(editor, passed, place.value->end_mark, indent);
		passed = place.value->end_mark;
	}
	editor->resume = offset_of(editor, passed);
}

static void replace_scalar(struct editor *editor, const yaml_node_t *node)
{
	size_t from = offset_of(editor, node->start_mark), to = offset_of(editor, node->end_mark);
	while (to > from && strchr(" \r\n", editor->text.data[to - 1]))
		to--;
	cut(editor, from, to);
	buf_format(editor->out, "%s%s", from == to ? " " : "", editor->value);
}

static bool has_braces(const yaml_node_t *node)
{
	return node && node->type == YAML_MAPPING_NODE &&
	       node->data.mapping.style == YAML_FLOW_MAPPING_STYLE;
}

/* In quotes, so that a file that is JSON stays JSON. */
static void add_in_braces(struct editor *editor, const yaml_node_t *node, bool with_block)
{
	size_t at = offset_of(editor, node->start_mark) + 1;
	bool empty = node->data.mapping.pairs.start == node->data.mapping.pairs.top;
	cut(editor, at, at);
	buf_format(editor->out, "%s\"%s\": %s%s%s", with_block ? "\"" SETTINGS_BLOCK "\": {" : "",
	           editor->name, editor->value, with_block ? "}" : "", empty ? "" : ", ");
}

static void add_block(struct editor *editor)
{
	struct span text = editor->text;
	cut(editor, text.size, text.size);
	if (text.size && text.data[text.size - 1] != '\n')
		start_line(editor, 0);
	buf_add_text(editor->out, SETTINGS_BLOCK ":");
	add_line(editor, 2);
	start_line(editor, 0);
}

/* Turns `checkpoints: true` or `checkpoints: null` into a block. */
static void expand_block(struct editor *editor, struct place block)
{
	size_t indent = block.key->start_mark.column + 2;
	cut(editor, offset_of(editor, block.key->end_mark),
	    offset_of(editor, block.value->end_mark));
	buf_add_byte(editor->out, ':');
	add_line(editor, indent);
	if (!node_is_null(block.value)) {
		start_line(editor, indent);
		buf_format(editor->out, "enabled: %s", node_text(block.value));
	}
}

/* Right below the heading, where it parts no key from its comment. */
static void add_to_block(struct editor *editor, struct place block)
{
	size_t at = line_end(editor, offset_of(editor, block.key->end_mark));
	size_t indent = block.key->start_mark.column + 2;
	if (block.value->type == YAML_MAPPING_NODE)
		indent = document_node(editor->document, block.value->data.mapping.pairs.start->key)
		                 ->start_mark.column;
	cut(editor, at, at);
	add_line(editor, indent);
}

static void add_setting(struct editor *editor)
{
	struct place block = editor->document->block;
	const char *word = block.key ? node_text(block.value) : NULL;
	if (!block.key && has_braces(editor->document->root))
		add_in_braces(editor, editor->document->root, true);
	else if (!block.key)
		add_block(editor);
	else if (has_braces(block.value))
		add_in_braces(editor, block.value, false);
	else if (word && word[0])
		expand_block(editor, block);
	else
		add_to_block(editor, block);
}

static void rewrite(struct editor *editor, const struct setting_key *key)
{
	struct place place = document_place(editor->document, key);
	/* An alias's marks lead to its anchor, whose value belongs to another key too. */
	if (place.key && place.value->start_mark.index < place.key->start_mark.index)
		return;
	if (!place.key)
		add_setting(editor);
	else if (place.value->type == YAML_SEQUENCE_NODE)
		replace_list(editor, place);
	else
		replace_scalar(editor, place.value);
	buf_add(editor->out, editor->text.data + editor->resume,
	        editor->text.size - editor->resume);
}

/* Lists the values that a text gives; with `key`, as if that were `value`. */
static void describe(struct buf *out, struct span text, const struct setting_key *key,
                     const char *value)
{
	struct unturn_error err = {0};
	struct settings settings;
	out->failed |= settings_parse(&settings, text, "", NULL, &err) == UNTURN_NO_MEMORY;
	for (const struct setting_key *each = setting_keys; each < setting_keys + SETTING_COUNT;
	     each++) {
		if (each == key)
			buf_add_text(out, value);
		else if (settings.lines[each - setting_keys])
			setting_format(out, &settings, each);
		buf_add_byte(out, '\n');
	}
	settings_release(&settings);
}

static int check_edit(const struct buf *edited, struct span text, const char *path,
                      const struct setting_key *key, const char *value, struct unturn_error *err)
{
	struct buf wanted = {0}, found = {0};
	describe(&wanted, text, key, value);
	describe(&found, buf_span(edited), NULL, NULL);
	int rc = 0;
	if (edited->failed || wanted.failed || found.failed)
		rc = fail_memory(err);
	else if (!span_equal(buf_span(&wanted), buf_span(&found)))
		rc = fail(err, UNTURN_REFUSED,
		          "cannot set %s in %s without disturbing the rest; use an editor",
		          key->name, path);
	buf_release(&wanted);
	buf_release(&found);
	return rc;
}

int settings_rewrite(struct buf *out, struct span text, const char *path,
                     const struct setting_key *key, const char *value, struct unturn_error *err)
{
	if (!text.size)
		text = span_of("");
	struct document document;
	int rc = document_parse(&document, text, path, NULL, err);
	if (!rc) {
		struct editor editor = {.out = out,
		                        .text = text,
		                        .document = &document,
		                        .name = key->name,
		                        .value = value,
		                        .newline =
		                                memchr(text.data, '\r', text.size) ? "\r\n" : "\n"};
		rewrite(&editor, key);
		rc = check_edit(out, text, path, key, value, err);
	}
	document_release(&document);
	return rc;
}

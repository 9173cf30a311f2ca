#include "text/quote.h"

static bool is_unusual(uint8_t byte)
{
	return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
}

static void add_escaped(struct buf *out, uint8_t byte)
{
	if (!is_unusual(byte))
		buf_add_byte(out, byte);
	else if (byte == '"' || byte == '\\')
		buf_format(out, "\\%c", byte);
	else if (byte >= '\a' && byte <= '\r')
		buf_format(out, "\\%c", "abtnvfr"[byte - '\a']);
	else
		buf_format(out, "\\%03o", byte);
}

void quote_path(struct buf *out, const char *prefix, const char *path)
{
	const char *unusual = path;
	while (*unusual && !is_unusual((uint8_t)*unusual))
		unusual++;
	if (!*unusual) {
		buf_add_text(out, prefix);
		buf_add_text(out, path);
		return;
	}
	buf_format(out, "\"%s", prefix);
	for (; *path; path++)
		add_escaped(out, (uint8_t)*path);
	buf_add_byte(out, '"');
}

const char *quote_mode(bool symlink, uint32_t permissions)
{
	if (symlink)
		return "120000";
	return permissions & 0100 ? "100755" : "100644";
}

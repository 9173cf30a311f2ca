#include "shell/heredoc.h"

#include <string.h>

#include "shell/script.h"

void heredocs_expect(struct heredocs *heredocs, const char *delimiter, bool indented)
{
	if (delimiter && heredocs->count < MAX_HEREDOCS)
		heredocs->items[heredocs->count++] =
			(struct heredoc){.delimiter = delimiter, .indented = indented};
}

void heredocs_mark_scripts(struct heredocs *heredocs, size_t first, struct scope scope)
{
	for (size_t i = first; i < heredocs->count; i++) {
		heredocs->items[i].script = true;
		heredocs->items[i].scope = scope;
	}
}

/* The start of the delimiter's line, or the end of the text. */
static const char *find_end(const struct heredoc *heredoc, const char *line)
{
	struct span delimiter = span_of(heredoc->delimiter);
	while (*line) {
		const char *text = line + (heredoc->indented ? strspn(line, "\t") : 0);
		size_t size = strcspn(text, "\n");
		if (span_equal((struct span){(const uint8_t *)text, size}, delimiter))
			break;
		line = text + size + (text[size] == '\n');
	}
	return line;
}

const char *heredocs_read(struct shell *shell, struct heredocs *heredocs, const char *at)
{
	for (size_t i = 0; i < heredocs->count; i++) {
		const struct heredoc *heredoc = &heredocs->items[i];
		const char *end = find_end(heredoc, at);
		if (heredoc->script) {
			struct scope outer = shell->scope;
			shell->scope = heredoc->scope;
			script_follow(shell, shell_copy(shell, at, (size_t)(end - at)));
			shell->scope = outer;
		}
		at = end + strcspn(end, "\n");
		at += *at == '\n';
	}
	heredocs->count = 0;
	return at;
}

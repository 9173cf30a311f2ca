#include "agents/words.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <string.h>

#include "present/escape.h"

bool same(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

const char *after_prefix(const char *text, const char *prefix)
{
	size_t size = strlen(prefix);
	return text && strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t size = strlen(text), suffix_size = strlen(suffix);
	return size >= suffix_size && same(text + size - suffix_size, suffix);
}

bool is_one_of(const char *word, const char *choices)
{
	while (word && choices && *choices) {
		size_t size = strcspn(choices, "|");
		if (strncmp(word, choices, size) == 0 && !word[size])
			return true;
		choices += size + (choices[size] != '\0');
	}
	return false;
}

const char **split_words(struct pool *pool, const char *line)
{
	const char **words = pool_alloc(pool, (strlen(line) / 2 + 2) * sizeof *words);
	for (size_t count = 0; *(line += strspn(line, BLANKS)); count++) {
		const char *closing = strchr("'\"", *line) ? strchr(line + 1, *line) : NULL;
		size_t size = closing ? (size_t)(closing - line - 1) : strcspn(line, BLANKS);
		words[count] = pool_copy(pool, closing ? line + 1 : line, size);
		line = closing ? closing + 1 : line + size;
	}
	return words;
}

char *splice_text(struct pool *pool, const char *text, size_t start, size_t end, const char *with)
{
	struct draft draft;
	draft_begin(&draft);
	fwrite(text, 1, start, draft.out);
	fputs(with, draft.out);
	fputs(text + end, draft.out);
	return draft_end(&draft, pool);
}

char *replace_all(struct pool *pool, const char *text, const char *old, const char *with)
{
	struct draft draft;
	draft_begin(&draft);
	for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
		fwrite(text, 1, (size_t)(found - text), draft.out);
		fputs(with, draft.out);
	}
	fputs(text, draft.out);
	return draft_end(&draft, pool);
}

const char *line_start(const char *text, const char *at)
{
	while (at > text && at[-1] != '\n')
		at--;
	return at;
}

const char *line_after(const char *at)
{
	at += strcspn(at, "\n");
	return at + (*at != '\0');
}

const char *newline_of(const char *text)
{
	return strstr(text, "\r\n") ? "\r\n" : "\n";
}

const char *sha256_of(struct pool *pool, const char *text)
{
	struct sha256_ctx hash;
	uint8_t digest[SHA256_DIGEST_SIZE];
	char *hex = pool_alloc(pool, 2 * sizeof digest + 1);
	sha256_init(&hash);
	sha256_update(&hash, strlen(text), (const uint8_t *)text);
	sha256_digest(&hash, sizeof digest, digest);
	base16_encode_update(hex, sizeof digest, digest);
	return hex;
}

const char *shell_word(struct pool *pool, const char *text)
{
	struct draft draft;
	draft_begin(&draft);
	present_word(draft.out, text);
	return draft_end(&draft, pool);
}

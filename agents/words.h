/* Small operations on C strings. */
#ifndef AGENTS_WORDS_H
#define AGENTS_WORDS_H

#include "agents/pool.h"

#define BLANKS " \t\r\n"

/* False when either is NULL. */
bool same(const char *a, const char *b);
/* What follows `prefix`; NULL when `text` is NULL or starts otherwise. */
const char *after_prefix(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
/* Whether `word` is among the choices in "a|b|c". */
bool is_one_of(const char *word, const char *choices);
/* Ends with NULL. Quotes count only around a whole word, so that a label may say "it's". */
const char **split_words(struct pool *pool, const char *line);

/* `text` with the bytes from `start` to `end` replaced. */
char *splice_text(struct pool *pool, const char *text, size_t start, size_t end, const char *with);
char *replace_all(struct pool *pool, const char *text, const char *old, const char *with);
/* The start of the line that holds `at`; and of the next one, or else the text's end. */
const char *line_start(const char *text, const char *at);
const char *line_after(const char *at);
/* "\r\n" where `text` uses that, else "\n". */
const char *newline_of(const char *text);

/* As 64 hex digits. */
const char *sha256_of(struct pool *pool, const char *text);
/* Quoted for a shell, if it needs that. */
const char *shell_word(struct pool *pool, const char *text);

#endif

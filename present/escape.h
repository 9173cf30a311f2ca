/*
 * Users' text on a terminal. Control characters and stray bytes are written as \n, \x1b or \u202e,
 * so that no name, prompt or file can move the cursor, recolour or reorder what is shown.
 * Write errors stay in the stream, for its owner to check.
 */
#ifndef PRESENT_ESCAPE_H
#define PRESENT_ESCAPE_H

#include <stddef.h>
#include <stdio.h>

/* A path, label or message, on one line. */
void present_text(FILE *out, const char *text);
/* Contents: as present_text, but newlines and tabs stay. */
void present_lines(FILE *out, const char *text, size_t size);
/*
 * At most `columns` of one line, ending in an ellipsis if cut. Tabs become spaces. Returns the
 * columns used. Wide characters count double only once the program has set a UTF-8 LC_CTYPE.
 */
size_t present_fit(FILE *out, const char *text, size_t size, size_t columns);
/* One word, quoted where needed so that a shell reads back the same bytes. */
void present_word(FILE *out, const char *word);

#endif

#include "cli/words.h"

#include <stdlib.h>

#include "present/escape.h"

char *words_join(struct words words, bool quoted)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	if (!out)
		return NULL;
	for (size_t i = 0; i < words.count; i++) {
		if (i)
			fputc(' ', out);
		if (quoted)
			present_word(out, words.items[i]);
		else
			fputs(words.items[i], out);
	}
	bool failed = ferror(out);
	if (fclose(out) == 0 && !failed)
		return text;
	free(text);
	return NULL;
}

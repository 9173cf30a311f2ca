#include "cli/words.h"

#include "present/escape.h"
#include "present/stream.h"

char *words_join(struct words words, bool quoted)
{
	char *text = NULL;
	size_t size;
	FILE *out = memory_stream(&text, &size);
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
	return fclose(out) ? NULL : text;
}

/* A path, then the text of an ignore file. */
#include "git/ignore.h"
#include "fuzz/fuzz.h"

static enum ignore_verdict verdict(struct span text, const char *path, bool fold_case)
{
	struct arena arena = {0};
	const struct ignore_list *list = ignore_parse(&arena, text, fold_case);
	require(list);
	ignore_includes_below(list, path);
	ignore_match(list, path, true);
	enum ignore_verdict result = ignore_match(list, path, false);
	arena_release(&arena);
	return result;
}

void fuzz_one(struct span input)
{
	char *path = fuzz_text(&input);
	enum ignore_verdict alone = verdict(input, path, false);
	verdict(input, path, true);
	/* The last match wins, so saying everything twice changes nothing. */
	struct buf twice = {0};
	buf_add(&twice, input.data, input.size);
	buf_add_byte(&twice, '\n');
	buf_add(&twice, input.data, input.size);
	if (input.size && input.data[0] < 0x80 && input.data[input.size - 1] == '\n')
		require(verdict(buf_span(&twice), path, false) == alone);
	buf_release(&twice);
	free(path);
}

void fuzz_seeds(void)
{
	fuzz_seed_literal("src/a/b.o\0*.o\n!/src/**/b.?\nbuild/\n# note\n\\#x\\ \n");
	fuzz_seed_literal("A/b-1\0\xef\xbb\xbf**/[!c-e][[:punct:]]*\r\n![a]/[]b]*  \na/**\n");
}

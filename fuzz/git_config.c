/* A file in git's configuration syntax. */
#include "fuzz/fuzz.h"
#include "git/config_syntax.h"

static int check_entry(void *context, const char *key, const char *value, struct unturn_error *err)
{
	(void)err;
	const size_t *size = context;
	require(key[0] && strlen(key) + (value ? strlen(value) : 0) <= *size);
	return 0;
}

void fuzz_one(struct span input)
{
	struct unturn_error err = {0};
	size_t size = input.size;
	char *text = fuzz_text(&input);
	require(!config_each_entry(text, check_entry, &size, &err));
	free(text);
}

void fuzz_seeds(void)
{
	fuzz_seed_literal("[core]\n\tignoreCase\n\texcludesFile = \"~/a b\\t\" c\\\nd ; note\r\n");
	fuzz_seed_literal("\xef\xbb\xbf# note\n[includeIf \"gitdir:\\\"a/\"] path = x\n[a.b]c=1");
}

/* Two texts. The hunks must spell out both, and agree with the counts. */
#include "text/diff.h"
#include "fuzz/fuzz.h"

struct sides {
	struct buf before, after;
	uint64_t added, deleted;
};

static int note_hunk(void *context, const struct hunk_range *range, struct unturn_error *err)
{
	(void)context, (void)err;
	require(range->old_count || range->new_count);
	return 0;
}

static int note_line(void *context, char origin, struct span line, struct unturn_error *err)
{
	(void)err;
	struct sides *sides = context;
	if (origin != '+')
		buf_add(&sides->before, line.data, line.size);
	if (origin != '-')
		buf_add(&sides->after, line.data, line.size);
	sides->added += origin == '+';
	sides->deleted += origin == '-';
	return 0;
}

static void check_hunks(struct span before, struct span after, size_t context_lines)
{
	struct unturn_error err = {0};
	struct sides sides = {0};
	struct hunk_sink sink = {note_hunk, note_line, &sides};
	uint64_t added, deleted;
	require(!diff_hunks(before, after, context_lines, &sink, &err));
	require(!diff_count(before, after, &added, &deleted, &err));
	require(added == sides.added && deleted == sides.deleted);
	require(span_equal(before, after) == (!added && !deleted));
	if (context_lines == SIZE_MAX && (added || deleted))
		require(span_equal(buf_span(&sides.before), before) &&
		        span_equal(buf_span(&sides.after), after));
	buf_release(&sides.before);
	buf_release(&sides.after);
}

void fuzz_one(struct span input)
{
	struct span before = fuzz_field(&input);
	check_hunks(before, input, SIZE_MAX);
	check_hunks(input, before, input.size % 4);
}

void fuzz_seeds(void)
{
	fuzz_seed_literal("a\nb\nc\na\nb\nb\na\n\0c\nb\na\nb\na\nc");
	fuzz_seed_literal("if\n\tx\n}\n\nif\n\ty\n}\n\0if\n\tx\n}\n\nif\n\tz\r\n}\n\nif\n\ty\n}\n");
	fuzz_seed_literal("\n\n\n \n\n\0\n \n\n \n");
}

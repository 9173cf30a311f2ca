#include <string.h>

#include "base/arena.h"
#include "support/texts.h"
#include "text/rename.h"

struct files {
	struct arena arena;
	VEC(struct rename_file) deleted, added;
	text_list contents; /* by tag */
	size_t loads;
};

static int load(void *context, const struct rename_file *file, struct buf *out,
                struct unturn_error *err)
{
	(void)err;
	struct files *files = context;
	files->loads++;
	buf_resize(out, 0);
	buf_add_text(out, files->contents.items[file->tag]);
	return 0;
}

/* `path` starts with '-' for a deleted file and '+' for an added one; '@' after that makes a link.
 */
static void add(struct files *files, const char *path, const char *text)
{
	struct rename_file file = {.path = arena_text(&files->arena, path + 1),
	                           .id = oid_of(span_of(text)),
	                           .size = strlen(text),
	                           .symlink = path[1] == '@',
	                           .tag = files->contents.count};
	assert_true(vec_push(&files->contents, arena_text(&files->arena, text)));
	assert_true(path[0] == '-' ? vec_push(&files->deleted, file)
	                           : vec_push(&files->added, file));
}

static void detect(struct files *files)
{
	struct unturn_error err = {0};
	struct rename_request request = {files->deleted.items,
	                                 files->added.items,
	                                 files->deleted.count,
	                                 files->added.count,
	                                 load,
	                                 files};
	assert_ok(rename_detect(&request, &err), &err);
}

static void release(struct files *files)
{
	vec_release(&files->deleted);
	vec_release(&files->added);
	vec_release(&files->contents);
	arena_release(&files->arena);
}

static void check(struct files *files, const char *expected, size_t loads)
{
	struct buf found = {0};
	detect(files);
	for (size_t i = 0; i < files->deleted.count; i++) {
		const struct rename_file *file = &files->deleted.items[i];
		if (!file->partner)
			continue;
		assert_ptr_equal(file->partner->partner, file);
		buf_format(&found, "%s>%s %u;", file->path, file->partner->path, file->similarity);
	}
	assert_string_equal(buf_text(&found), expected);
	assert_int_equal(files->loads, loads);
	buf_release(&found);
	release(files);
}

static void identical_files_pair_unread_and_by_name(void **state)
{
	(void)state;
	struct files files = {0};
	add(&files, "-old/a", "same\n");
	add(&files, "-old/b", "same\n");
	add(&files, "+new/b", "same\n");
	add(&files, "+new/c", "same\n");
	add(&files, "-empty", "");
	add(&files, "+void", "");
	add(&files, "-@link", "target");
	add(&files, "+file", "target");
	add(&files, "+@moved", "target");
	check(&files, "old/a>new/c 100;old/b>new/b 100;@link>@moved 100;", 0);
}

static void the_most_similar_files_pair(void **state)
{
	(void)state;
	struct files files = {0};
	add(&files, "-a", "1\n2\n3\n4\n");
	add(&files, "+half", "1\n2\nx\ny\n");
	add(&files, "+most", "1\n2\n3\nz\n");
	add(&files, "-b", "p\nq\n");
	add(&files, "+reordered", "q\np\n");
	add(&files, "-c", "5\n6\n7\n8\n");
	add(&files, "+little", "5\nu\nv\nw\n");
	add(&files, "+too long to be read", "5\n6\n7\n8\n and so very much more\n");
	check(&files, "a>most 75;b>reordered 99;", 7);
}

static void thousands_of_edited_files_find_their_partners(void **state)
{
	(void)state;
	struct files files = {0};
	struct text_style style = {1u << 30, "\n", ""};
	for (uint64_t i = 0, seed = 6; i < 3000; i++) {
		struct buf text = random_text(&seed, 30, style);
		add(&files, arena_format(&files.arena, "-old%d", (int)i),
		    arena_format(&files.arena, "/* licence */\n%s", buf_text(&text)));
		add(&files, arena_format(&files.arena, "+new%d", (int)i),
		    arena_format(&files.arena, "/* licence */\nedited\n%s", buf_text(&text)));
		buf_release(&text);
	}
	detect(&files);
	for (size_t i = 0; i < files.added.count; i++)
		assert_ptr_equal(files.added.items[i].partner, &files.deleted.items[i]);
	assert_int_equal(files.loads, 6000);
	release(&files);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(identical_files_pair_unread_and_by_name),
		cmocka_unit_test(the_most_similar_files_pair),
		cmocka_unit_test(thousands_of_edited_files_find_their_partners),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

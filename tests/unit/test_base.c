#include "support/unit.h"

#include <string.h>

#include "base/map.h"
#include "base/oid.h"
#include "base/path.h"
#include "os/process.h"

static void varints_round_trip_and_truncation_fails(void **state)
{
	(void)state;
	const uint64_t values[] = {0, 127, 128, 1u << 31, UINT64_MAX};
	struct buf buf = {0};
	for (size_t i = 0; i < COUNT_OF(values); i++)
		buf_add_varint(&buf, values[i]);
	struct cursor cursor = {buf_span(&buf), false};
	for (size_t i = 0; i < COUNT_OF(values); i++)
		assert_int_equal(cursor_varint(&cursor), values[i]);
	assert_false(cursor.failed);
	assert_int_equal(cursor_varint(&cursor), 0);
	assert_true(cursor.failed);
	buf_release(&buf);
}

static void paths_are_cleaned_and_ordered(void **state)
{
	(void)state;
	const char *cases[][2] = {
		{"/a//b/./c/", "/a/b/c"}, {"/a/../../b", "/b"}, {"/a/..", "/"}, {"/", "/"}};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *path = strdup(cases[i][0]);
		path_clean(path);
		assert_string_equal(path, cases[i][1]);
		free(path);
	}
	assert_true(path_compare("a/z", "a.c") < 0);
	assert_string_equal(path_below("/a", "/a/b"), "b");
	assert_string_equal(path_below("/", "/a"), "a");
	assert_null(path_below("/a", "/ab"));
	assert_null(path_below("", "/a"));
}

static void a_map_keeps_its_keys_as_it_grows(void **state)
{
	(void)state;
	struct arena arena = {0};
	struct map map = {0};
	for (int i = 0; i < 1000; i++) {
		char *key = arena_format(&arena, "key %d", i);
		assert_true(map_put(&map, span_of(key), key));
	}
	assert_int_equal(map.count, 1000);
	assert_string_equal(map_get(&map, span_of("key 7")), "key 7");
	assert_null(map_get(&map, span_of("key 1000")));
	map_release(&map);
	arena_release(&arena);
}

static void an_id_is_the_sha256(void **state)
{
	(void)state;
	char hex[OID_HEX_SIZE];
	struct oid id = oid_of(span_of("abc")), parsed;
	assert_string_equal(oid_to_hex(&id, hex),
	                    "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
	assert_true(oid_from_hex(&parsed, hex) && oid_equal(&id, &parsed));
}

static void a_process_is_told_from_one_that_is_gone(void **state)
{
	(void)state;
	assert_true(os_process_birth(os_process_id()) > 0);
	assert_int_equal(os_process_birth(INT32_MAX), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(varints_round_trip_and_truncation_fails),
		cmocka_unit_test(paths_are_cleaned_and_ordered),
		cmocka_unit_test(a_map_keeps_its_keys_as_it_grows),
		cmocka_unit_test(an_id_is_the_sha256),
		cmocka_unit_test(a_process_is_told_from_one_that_is_gone),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

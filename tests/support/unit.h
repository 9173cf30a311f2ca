/* What every unit test needs: cmocka, a throwaway folder, and seeded randomness. */
#ifndef SUPPORT_UNIT_H
#define SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The library has a `fail` of its own; tests use fail_msg. */
#undef fail
#undef fail_msg
#define fail_msg(...) \
	(print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

/* Fails the test, with the error's message, unless the call succeeds. */
#define assert_ok(call, err) ((call) ? fail_msg("%s: %s", #call, (err)->message) : (void)0)

/* Fixtures: an empty folder becomes the current directory and HOME; `*state` is its path. */
int scratch_enter(void **state);
int scratch_leave(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

/* Runs a shell command and returns its exit status. */
int shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
void write_file(const char *path, struct span data);
/* Release the result. */
struct buf read_file(const char *path);

/* A number below `bound`, from a sequence that the first value of `*seed` fixes. */
uint64_t random_below(uint64_t *seed, uint64_t bound);

#endif

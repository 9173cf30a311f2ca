/* The allocator. A sanitizer keeps its own underneath, and then finds the leaks itself. */
#include <errno.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stddef.h>

#include "plan.h"

#ifdef SANITIZER_ALLOCATES
#define REAL(name) __asm__("__interceptor_" #name)
#else
#define REAL(name) __asm__("__libc_" #name)
#endif
#define EXPORTED __attribute__((visibility("default")))

void *real_malloc(size_t size) REAL(malloc);
void *real_calloc(size_t count, size_t size) REAL(calloc);
void *real_realloc(void *old, size_t size) REAL(realloc);
void real_free(void *memory) REAL(free);
void free_c_library(void) __asm__("__libc_freeres");

EXPORTED void *stand_in_malloc(size_t size) __asm__("malloc");
EXPORTED void *stand_in_calloc(size_t count, size_t size) __asm__("calloc");
EXPORTED void *stand_in_realloc(void *old, size_t size) __asm__("realloc");
EXPORTED void stand_in_free(void *memory) __asm__("free");

static atomic_long live;
static _Thread_local bool in_sqlite;
static sqlite3_mem_methods sqlite_own;

static bool fails(const char *name)
{
	struct call call = {name, in_sqlite ? IS_SQLITE_ALLOCATION : IS_ALLOCATION, -1, NULL};
	if (!plan_judge(&call))
		return false;
	errno = ENOMEM;
	return true;
}

static void *counted(void *memory)
{
	live += memory != NULL;
	return memory;
}

void *stand_in_malloc(size_t size)
{
	return fails("malloc") ? NULL : counted(real_malloc(size));
}

void *stand_in_calloc(size_t count, size_t size)
{
	return fails("calloc") ? NULL : counted(real_calloc(count, size));
}

void *stand_in_realloc(void *old, size_t size)
{
	if (fails("realloc"))
		return NULL;
	return old ? real_realloc(old, size) : counted(real_realloc(old, size));
}

void stand_in_free(void *memory)
{
	live -= memory != NULL;
	real_free(memory);
}

static void *sqlite_malloc(int size)
{
	in_sqlite = true;
	void *memory = sqlite_own.xMalloc(size);
	in_sqlite = false;
	return memory;
}

static void *sqlite_realloc(void *old, int size)
{
	in_sqlite = true;
	void *memory = sqlite_own.xRealloc(old, size);
	in_sqlite = false;
	return memory;
}

void memory_watch_sqlite(void)
{
	sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_own);
	sqlite3_mem_methods watched = sqlite_own;
	watched.xMalloc = sqlite_malloc;
	watched.xRealloc = sqlite_realloc;
	sqlite3_config(SQLITE_CONFIG_MALLOC, &watched);
}

long memory_leaked(void)
{
#ifdef SANITIZER_ALLOCATES
	return 0;
#else
	free_c_library();
	return live;
#endif
}

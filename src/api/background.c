#include "api/background.h"

#include <errno.h>

#include "os/spawn.h"

int background_start(const struct unturn *unturn, const char *const *argv)
{
	struct arena arena = {0};
	const char *overrides[] = {arena_format(&arena, "UNTURN_HOME=%s", unturn->home),
	                           arena_format(&arena, "UNTURN_CONFIG=%s", unturn->config),
	                           "UNTURN_SESSION=", NULL};
	int rc = overrides[0] && overrides[1] ? os_spawn_detached(argv, overrides) : -ENOMEM;
	arena_release(&arena);
	return rc;
}

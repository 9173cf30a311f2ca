/* The fixed words for the public enums, which JSON and scripts rely on. */
#include "base/buf.h"
#include "unturn.h"

static const char *name_in(const char *const *names, size_t count, int value)
{
	return value >= 0 && (size_t)value < count ? names[value] : "unknown";
}

const char *unturn_version(void)
{
	return UNTURN_VERSION;
}

const char *unturn_status_name(int status)
{
	static const char *const names[] = {"ok",        "invalid",     "not-found",    "refused",
	                                    "stale",     "io",          "no-space",     "no-memory",
	                                    "damaged",   "newer-store", "bad-settings", "busy",
	                                    "cancelled", "limit"};
	return name_in(names, COUNT_OF(names), status);
}

const char *unturn_kind_name(enum unturn_kind kind)
{
	static const char *const names[] = {"session-start",  "session-end",  "turn-start",
	                                    "turn-end",       "tool",         "manual",
	                                    "before-restore", "after-restore"};
	return name_in(names, COUNT_OF(names), kind);
}

const char *unturn_change_kind_name(enum unturn_change_kind kind)
{
	static const char *const names[] = {"added", "modified", "deleted", "renamed"};
	return name_in(names, COUNT_OF(names), kind);
}

const char *unturn_author_name(enum unturn_author author)
{
	static const char *const names[] = {"user", "turn", "uncertain", "restore", "mixed"};
	return name_in(names, COUNT_OF(names), author);
}

/* What every part of history works with. Nothing here is owned. */
#ifndef HISTORY_HISTORY_H
#define HISTORY_HISTORY_H

#include "settings/settings.h"
#include "tree/forest.h"

struct history {
	struct store *store;
	struct db *db;
	struct forest *forest;
	const struct settings *settings;
	const struct observer *observer;
};

#endif

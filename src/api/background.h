/* Work that no caller should wait for. */
#ifndef API_BACKGROUND_H
#define API_BACKGROUND_H

#include "api/handle.h"

/*
 * Starts the command line `argv`, which begins with the handle's executable, detached and with the
 * handle's store and settings. Returns a negative errno.
 */
int background_start(const struct unturn *unturn, const char *const *argv);

#endif

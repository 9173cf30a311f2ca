/* Starts the watcher and its reconciling scans in the background. */
#ifndef API_WATCHING_H
#define API_WATCHING_H

#include "api/handle.h"

/*
 * Call it after a session's event, once the workspace is unlocked and no transaction is open.
 * `wants_watcher` is the scan's. Never fails: without a watcher, captures only take longer.
 */
void watching_after_capture(struct unturn *unturn, int64_t workspace, const char *root,
                            bool wants_watcher, bool turn_ended);

#endif

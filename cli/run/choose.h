/* Picking some of a session's changes by number. */
#ifndef CLI_RUN_CHOOSE_H
#define CLI_RUN_CHOOSE_H

#include "cli/cli.h"
#include "cli/paths.h"

/* Lists them, asks, and adds the absolute paths of those chosen. False if none was. */
bool choose_files(struct cli *cli, const struct unturn_changes *changes, struct path_list *paths);

#endif

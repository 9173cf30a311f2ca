/* Picking some of a session's changes by number. */
#ifndef CLI_RUN_CHOOSE_H
#define CLI_RUN_CHOOSE_H

#include "cli/cli.h"
#include "cli/paths.h"

/* Lists them, asks, and adds the absolute paths of those chosen. False if none was. */
bool choose_files(struct cli *cli, const struct unturn_changes *changes, struct path_list *paths);
/* Reads "1 3, 5-8" into `count` flags. False if it is anything else, or out of range. */
bool choose_by_numbers(const char *text, bool *chosen, size_t count);

#endif

/* From the words that were typed to a command and its values. */
#ifndef CLI_PARSE_H
#define CLI_PARSE_H

#include "cli/cli.h"

/* All the values of one parameter. */
struct given {
	const struct parameter *parameter;
	struct words values;
};

/*
 * Sets `command`, `spelling` and `given` from `line`. The first mistake goes to `error`, and the
 * rest is still read, so that --json and --help count wherever they stand. `command` stays NULL if
 * the name is unknown, or if none was typed.
 */
void parse_line(struct cli *cli);
void parse_release(struct cli *cli);

#endif

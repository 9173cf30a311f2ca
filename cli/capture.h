/* What the commands that take a checkpoint have in common. */
#ifndef CLI_CAPTURE_H
#define CLI_CAPTURE_H

#include "cli/cli.h"

/* Counts and the full list of gaps cost time, and only JSON shows them. */
enum unturn_detail capture_detail(const struct cli *cli);
/* Names, on `err`, what the user would expect to be saved and is not. */
void capture_warn(struct cli *cli, const struct unturn_capture *capture);
/* The JSON answer, or else the warnings. Returns the exit code. */
int capture_report(struct cli *cli, const struct unturn_capture *capture);

#endif

/* The course of `run`: confine, checkpoint, run the command, checkpoint, review. */
#ifndef CLI_RUN_SESSION_H
#define CLI_RUN_SESSION_H

#include "cli/cli.h"

/* Takes COMMAND and the flags of `run` from `cli`. Returns the command's exit code. */
int session_run(struct cli *cli);

#endif

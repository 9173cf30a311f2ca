/* "Did you mean": the known word that is nearest to a mistyped one, or NULL if none is near. */
#ifndef CLI_SUGGEST_H
#define CLI_SUGGEST_H

#include "cli/command.h"

const char *suggest_command(const char *typed);
/* Among the global flags and those of `command`, which may be NULL. */
const char *suggest_flag(const struct command *command, const char *typed);

#endif

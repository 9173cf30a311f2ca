/* Hands a hook's event to the library, and turns the outcome into warnings and notes. */
#ifndef AGENTS_HOOK_RECORD_H
#define AGENTS_HOOK_RECORD_H

#include "agents/hook/call.h"

void record_event(struct call *call);
/* Warns that the event was not recorded. */
void record_failure(struct call *call, const struct unturn_error *err);

#endif

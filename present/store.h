/* What the library says of the store, as JSON and as text. */
#ifndef PRESENT_STORE_H
#define PRESENT_STORE_H

#include "present/json.h"
#include "present/view.h"

json_object *json_of_usage_answer(const struct unturn_usage *usage);
json_object *json_of_findings(const struct unturn_finding *const *findings, size_t count);

/* "live" or "orphan". */
const char *present_workspace_state(bool orphan);
/* Each path with its checkpoints, under its workspace. */
void present_findings(const struct view *view, const struct unturn_finding *const *findings,
                      size_t count);

#endif

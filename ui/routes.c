#include "ui/routes.h"

#include "present/objects.h"
#include "present/store.h"

#include <inttypes.h>
#include <string.h>

static int route_workspace(struct request *request)
{
	const struct unturn_workspace *workspace;
	int rc = unturn_workspace(request->unturn, &workspace, &request->err);
	if (rc)
		return rc;
	/* As text, since JavaScript's numbers lose the low bits of a large one. */
	char revision[24];
	snprintf(revision, sizeof revision, "%" PRIu64, workspace->revision);
	request->answer = json_answer();
	json_put_path(&request->answer, "path", workspace->path);
	json_put_bool(&request->answer, "known", workspace->known);
	json_put_text(&request->answer, "revision", revision);
	unturn_free(workspace);
	return UNTURN_OK;
}

static int route_usage(struct request *request)
{
	const struct unturn_usage *usage;
	int rc = unturn_store_usage(request->unturn, &usage, &request->err);
	if (rc)
		return rc;
	request->answer = json_of_usage_answer(usage);
	unturn_free(usage);
	return UNTURN_OK;
}

static int route_save(struct request *request)
{
	const struct unturn_save_options options = {
		.size = sizeof options,
		.label = request_text(request, "label"),
		.detail = UNTURN_DETAIL_BRIEF,
	};
	const struct unturn_capture *capture;
	int rc = unturn_save(request->unturn, &options, &capture, &request->err);
	if (rc)
		return rc;
	request->answer = json_of_capture_answer(capture);
	unturn_free(capture);
	return UNTURN_OK;
}

static const struct route routes[] = {
	{"GET", "/api/workspace", route_workspace},
	{"GET", "/api/usage", route_usage},
	{"GET", "/api/timeline", route_timeline},
	{"GET", "/api/changes", route_changes},
	{"GET", "/api/difference", route_difference},
	{"GET", "/api/image", route_image},
	{"GET", "/api/plan", route_plan},
	{"POST", "/api/apply", route_apply},
	{"POST", "/api/save", route_save},
	{0},
};

const struct route *route_find(const char *path)
{
	for (const struct route *route = routes; route->path; route++)
		if (!strcmp(route->path, path))
			return route;
	return NULL;
}

enum MHD_Result route_serve(const struct route *route, struct MHD_Connection *connection,
                            const char *directory)
{
	struct request request = {.connection = connection};
	int rc = request_open(&request, directory);
	return request_finish(&request, rc ? rc : route->run(&request));
}

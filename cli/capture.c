#include "cli/capture.h"

#include "present/history.h"
#include "present/objects.h"

enum {
	WARNING_ROWS = 10
};

enum unturn_detail capture_detail(const struct cli *cli)
{
	return cli->json ? UNTURN_DETAIL_FULL : UNTURN_DETAIL_BRIEF;
}

void capture_warn(struct cli *cli, const struct unturn_capture *capture)
{
	struct view view = cli->err;
	view.rows = WARNING_ROWS;
	cli_clear_progress(cli);
	present_gaps(&view, "Not saved, so not protected:", capture->gaps, capture->gap_count,
	             true);
}

int capture_report(struct cli *cli, const struct unturn_capture *capture)
{
	if (cli->json)
		return cli_print_json(cli, json_of_capture_answer(capture));
	capture_warn(cli, capture);
	return EXIT_DONE;
}

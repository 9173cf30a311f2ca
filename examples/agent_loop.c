/*
 * A tiny agent that reports its work to libunturn, and then has its last turn undone.
 * It writes notes.txt in the current directory.
 *
 *   cc agent_loop.c $(pkg-config --cflags --libs unturn) -o agent_loop
 */
#include <stdio.h>
#include <stdlib.h>

#include <unturn.h>

static const char *const notes = "notes.txt";

static void check(int status, const struct unturn_error *err)
{
	if (status == UNTURN_OK)
		return;
	fprintf(stderr, "agent_loop: %s\n", err->message);
	exit(EXIT_FAILURE);
}

/* Returns once the checkpoint is on disk, so the work may then begin. */
static void report(struct unturn *unturn, struct unturn_event event)
{
	struct unturn_error err;
	const struct unturn_capture *capture;
	event.size = sizeof event;
	event.session = "example";
	event.agent = "agent_loop";
	check(unturn_event(unturn, &event, &capture, &err), &err);
	for (size_t i = 0; i < capture->gap_count; i++)
		if (capture->gaps[i]->warning)
			fprintf(stderr, "not protected: %s\n", capture->gaps[i]->path);
	unturn_free(capture);
}

static void append_tool(struct unturn *unturn, const char *line)
{
	struct unturn_event event = {.kind = UNTURN_EVENT_TOOL_START,
	                             .tool = "append",
	                             .paths = &notes,
	                             .path_count = 1};
	report(unturn, event);
	FILE *file = fopen(notes, "a");
	if (!file || fprintf(file, "%s\n", line) < 0 || fclose(file) != 0) {
		perror(notes);
		exit(EXIT_FAILURE);
	}
	event.kind = UNTURN_EVENT_TOOL_END;
	report(unturn, event);
}

static void take_turn(struct unturn *unturn, const char *prompt)
{
	struct unturn_event start = {
		.kind = UNTURN_EVENT_TURN_START, .prompt = prompt, .reports_tools = true};
	report(unturn, start);
	append_tool(unturn, prompt);
	report(unturn, (struct unturn_event){.kind = UNTURN_EVENT_TURN_END});
}

static void undo_last_turn(struct unturn *unturn)
{
	struct unturn_error err;
	const struct unturn_report *undone;
	check(unturn_undo(unturn, NULL, &undone, &err), &err);
	for (size_t i = 0; i < undone->change_count; i++)
		printf("%s %s\n", unturn_change_kind_name(undone->changes[i]->kind),
		       undone->changes[i]->path);
	unturn_free(undone);
}

int main(void)
{
	struct unturn *unturn;
	struct unturn_error err;
	check(unturn_open(&unturn, NULL, &err), &err);
	report(unturn, (struct unturn_event){.kind = UNTURN_EVENT_SESSION_START});
	take_turn(unturn, "a good idea");
	take_turn(unturn, "a bad idea");
	undo_last_turn(unturn);
	report(unturn, (struct unturn_event){.kind = UNTURN_EVENT_SESSION_END});
	unturn_close(unturn);
	return EXIT_SUCCESS;
}

/* Any text as each file of settings that `install` edits: JSON, YAML and Codex's TOML. */
#include "agents/install/mcp.h"
#include "base/text.h"
#include "fuzz/fuzz.h"

/* The linker sends the calls without this prefix here. */
const char *fake_text(struct arena *arena, const char *path) __asm__("__wrap_text_of_file");

const char *fake_text(struct arena *arena, const char *path)
{
	(void)arena, (void)path;
	return NULL;
}

/* Each edit leaves a file that can be read, and that the same edit then leaves alone. */
static const char *edit(const struct site *site, const struct layout *layout, const char *text,
                        bool present)
{
	const char *edited = layout->set(site, text, present);
	if (edited && *edited) {
		require(!layout->fault_line(site, edited));
		require(text_equal(layout->set(site, edited, present), edited));
	}
	return edited;
}

static void check_layout(const struct site *site, const struct layout *layout, const char *text)
{
	if (layout->fault_line(site, text))
		return;
	const char *without = edit(site, layout, text, false),
		   *with = edit(site, layout, text, true);
	const char *again = with ? edit(site, layout, with, false) : NULL;
	if (layout == &mcp_table && with && !strstr(text, "mcp_servers") &&
	    text_equal(without, text))
		require(text_equal(again, text));
}

/* The first byte chooses the agent. It keeps two of its events, since each is a pass over the text.
 */
void fuzz_one(struct span input)
{
	struct arena arena = ARENA_OR_EXIT;
	char *text = fuzz_text(&input);
	size_t count = 1;
	while (all_agents[count])
		count++;
	struct agent agent = *all_agents[(uint8_t)text[0] % count];
	struct agent_event events[3] = {0};
	size_t kept = 0;
	for (const struct agent_event *event = agent.events; event->name && kept < 2; event++)
		if (event->kind == UNTURN_EVENT_TOOL_START || event->kind == UNTURN_EVENT_TURN_END)
			events[kept++] = *event;
	agent.events = events;
	struct site site = {&arena, &agent, .executable = "/opt/it's/unturn"};
	for (const struct piece *piece = agent.pieces; *text && piece->path; piece++)
		if (piece->layout)
			check_layout(&site, piece->layout, text + 1);
	if (*text && agent.mcp.layout)
		check_layout(&site, agent.mcp.layout, text + 1);
	arena_release(&arena);
	free(text);
}

static void seed(const struct agent *agent, const char *text)
{
	struct buf input = {0};
	size_t at = 0, count = 0;
	for (; all_agents[count]; count++)
		at = all_agents[count] == agent ? count : at;
	buf_format(&input, "%c%s", (int)(count + at), text);
	fuzz_seed(buf_span(&input));
	buf_release(&input);
}

void fuzz_seeds(void)
{
	seed(&agent_codex, "# note\r\nmodel = \"a\"\r\n[tools]\r\nweb = true");
	seed(&agent_codex, "[mcp_servers.\"unturn\"]\ncommand = '/old/unturn' # ours\n\n"
	                   "[mcp_servers.unturn.tools.undo]\nmode = \"ask\"\n# theirs\n[b]\n");
	seed(&agent_codex, "[tools]\nweb = true\r");
	seed(&agent_codex, "[mcp_s\"ervers.unturn.\n[mcp_ servers.unturn.a]\n");
	seed(&agent_codex, "[mcp_servers.unturn]\ncommand = 'unturn'\n"
	                   "[mcp_servers.unturn]\ncommand = 'unturn'\n");
	seed(&agent_claude, "{\"mcpServers\":{\"unturn\":{\"command\":\"/old/unturn\"}},\"hooks\":{"
	                    "\"Stop\":[{\"hooks\":[{\"command\":\"/old/unturn hook claude\"}]}]}}");
	seed(&agent_opencode, "{ // note\n\"mcp\": {\"unturn\": {\"command\": [\"unturn\"]},}}");
	seed(&agent_cursor, "{\"version\":1,\"hooks\":{\"stop\":[{\"command\":\"theirs\"}]}}");
	seed(&agent_hermes, "# note\nhooks:\n  pre_tool_call:\n  - command: a\n");
}

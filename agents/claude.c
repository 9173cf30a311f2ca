/* Claude Code. Its command hooks are the model for those of several other agents. */
#include "agents/branch.h"
#include "agents/install/hooks.h"
#include "agents/install/mcp.h"
#include "base/text.h"
#include "os/process.h"

/* A command that passes its time-out goes on in the background, as each of Monitor's does. */
static bool goes_on(json_object *payload, const struct unturn_event *event)
{
	return event->kind == UNTURN_EVENT_TOOL_END &&
	       (text_at(payload, "tool_response.backgroundTaskId") ||
	        (text_equal(event->tool, "Monitor") && text_at(payload, "tool_response.taskId")));
}

/*
 * A compaction "starts" the session again, perhaps in the middle of a turn. The notice that a
 * background task has ended comes as a prompt, although nobody typed it.
 */
static bool adjust_event(struct arena *arena, json_object *payload, struct unturn_event *event)
{
	if (event->kind == UNTURN_EVENT_SESSION_START)
		return !text_equal(text_at(payload, "source"), "compact");
	/* A sub-agent's calls are in a transcript of its own. */
	if (event->subagent && event->transcript && ends_with(event->transcript, ".jsonl"))
		event->transcript =
			arena_format(arena, "%.*s/subagents/agent-%s.jsonl",
		                     (int)(strlen(event->transcript) - strlen(".jsonl")),
		                     event->transcript, event->subagent);
	return !goes_on(payload, event) && !after_prefix(event->prompt, "<task-notification>");
}

/* Neither Esc nor a refusal raises an event. Each leaves an error as the call's result. */
static void look_up_call(const char *transcript, struct unturn_call *call)
{
	const char *line =
		call->call ? line_where(transcript, "message.content.0.tool_use_id", call->call)
			   : NULL;
	if (!line)
		return;
	struct arena arena = ARENA_OR_EXIT;
	json_object *result = line_value(&arena, line);
	/* Both are worded as a rejection. Where no field tells them apart, the doubt stays. */
	bool rejected = text_at(result, "toolDenialKind") ||
	                text_equal(text_at(result, "toolUseResult"), "User rejected tool use");
	bool ran = !rejected || text_equal(text_at(result, "toolCallEnded"), "stopped_during_run");
	call->refused = flag_at(result, "toolDenialBeforeRun");
	if (!call->refused && ran && flag_at(result, "message.content.0.is_error"))
		call->stopped = time_at(result, "timestamp");
	arena_release(&arena);
}

/* ---- The user's own slash commands ---- */

static const char *users_command_in(struct arena *arena, const char *folder, const char *name)
{
	const char *text =
		text_of_file(arena, arena_format(arena, "%s/skills/%s/SKILL.md", folder, name));
	if (!text)
		text = text_of_file(arena, arena_format(arena, "%s/commands/%s.md", folder,
		                                        replace_all(arena, name, ":", "/")));
	return text && !strstr(text, INSTALLED_MARK) ? text : NULL;
}

/* Its text; NULL when there is none. */
static const char *users_command(struct arena *arena, const char *directory, const char *name)
{
	const char *project = os_env("CLAUDE_PROJECT_DIR");
	project = project ? project : directory ? directory : ".";
	const char *text = users_command_in(arena, agent_home(arena, &agent_claude), name);
	return text ? text
	            : users_command_in(arena, arena_format(arena, "%s/.claude", project), name);
}

static bool user_defines(struct arena *arena, const char *directory, const char *name)
{
	return users_command(arena, directory, name);
}

/* The text of `/PLUGIN:NAME`; NULL when no installed plugin has it. */
static const char *plugins_command(struct arena *arena, const char *name)
{
	const char *colon = strchr(name, ':'), *text = NULL;
	if (!colon)
		return NULL;
	size_t line;
	const char *list = agent_file(arena, &agent_claude, "plugins/installed_plugins.json");
	const struct jsonc *plugins = jsonc_member(jsonc_parse(arena, list, &line), "plugins");
	for (const struct jsonc *plugin = plugins ? plugins->first : NULL; plugin;
	     plugin = plugin->next) {
		/* The keys read PLUGIN@MARKETPLACE, and list a copy for each scope. */
		if (!after_prefix(plugin->key,
		                  arena_format(arena, "%.*s@", (int)(colon - name), name)))
			continue;
		for (const struct jsonc *copy = plugin->first; copy && !text; copy = copy->next) {
			const struct jsonc *folder = jsonc_member(copy, "installPath");
			if (folder && folder->string)
				text = users_command_in(arena, folder->string, colon + 1);
		}
	}
	return text;
}

/* What a command's text has Claude run: each !`COMMAND`, and each block that opens with ```!. */
static const char *shell_in(struct arena *arena, const char *text)
{
	struct draft draft;
	draft_begin(&draft);
	for (const char *at = text, *end; (at = strchr(at, '!'));) {
		bool is_block = at - text >= 3 && strncmp(at - 3, "```", 3) == 0;
		const char *start = is_block ? at + 1 : after_prefix(at, "!`");
		end = start ? strstr(start, is_block ? "```" : "`") : NULL;
		if (end)
			fprintf(draft.out, "%.*s\n", (int)(end - start), start);
		at = end ? end : at + 1;
	}
	return draft_end(&draft, arena);
}

/* That shell runs right after the prompt's hook. No event tells of its start or its end. */
static bool implied_event(struct arena *arena, json_object *payload, struct unturn_event *event)
{
	const char *typed = after_prefix(event->prompt, "/");
	if (!typed)
		return false;
	size_t size = strcspn(typed, BLANKS);
	const char *name = arena_copy(arena, typed, size);
	const char *text = users_command(arena, text_at(payload, "cwd"), name);
	text = text ? text : plugins_command(arena, name);
	const char *shell = text ? shell_in(arena, text) : "";
	event->kind = UNTURN_EVENT_TOOL_START;
	event->tool = arena_format(arena, "/%s", name);
	event->command =
		replace_all(arena, shell, "$ARGUMENTS", typed + size + (typed[size] != '\0'));
	event->transcript = NULL;
	return *shell;
}

static struct health check(const struct site *site, const struct edit *settings)
{
	(void)settings;
	const char *managed = system_file(site, "/etc/claude-code/managed-settings.json",
	                                  "ClaudeCode/managed-settings.json");
	const char *key = "disableAllHooks";
	const char *files[] = {
		managed,
		in_workspace(site, ".claude/settings.local.json"),
		in_workspace(site, ".claude/settings.json"),
		arena_format(site->arena, "%s/settings.json", agent_home(site->arena, site->agent)),
	};
	struct health health = unless_switched_off(site, managed, "allowManagedHooksOnly");
	if (!health.problem)
		health = unless_set(site, "CLAUDE_CODE_SIMPLE");
	if (!health.problem)
		health = unless_set(site, "CLAUDE_CODE_SAFE_MODE");
	return health.problem
	               ? health
	               : unless_switched_off(site, deciding_file(site, files, COUNT_OF(files), key),
	                                     key);
}

/* Its list of servers lies beside its folder, unless that was moved. */
static const char *mcp_folder(const struct site *site)
{
	if (site->project)
		return site->project;
	return os_env(site->agent->home_variable) ? agent_home(site->arena, site->agent)
	                                          : os_home();
}

/* ---- Branching ---- */

/*
 * Claude Code: messages form a tree through `uuid` and `parentUuid`, among lines of bookkeeping. A
 * cut by size would bring back a turn that the built-in /rewind abandoned, so ids decide.
 */

/* Where the lines before a prompt end. NULL when its parent is missing. */
static const char *end_before(struct arena *arena, const char *text, const char *prompt_line)
{
	struct json_object *prompt = line_value(arena, prompt_line);
	const char *parent = text_at(prompt, "parentUuid");
	if (!parent)
		return json_object_object_get_ex(prompt, "parentUuid", NULL) ? text : NULL;
	const char *line = line_where(text, "uuid", parent);
	return line ? line_after(line) : NULL;
}

/* Where a turn's last message ends. */
static const char *end_after(const char *prompt_line, const char *turn)
{
	const char *end = NULL;
	bool next_turn = false;
	for (const char *line = prompt_line; *line && !next_turn; line = line_after(line)) {
		struct arena arena = ARENA_OR_EXIT;
		struct json_object *value = line_value(&arena, line);
		const char *prompt = text_at(value, "promptId");
		next_turn = prompt && !text_equal(prompt, turn);
		if (!next_turn && text_at(value, "uuid"))
			end = line_after(line);
		arena_release(&arena);
	}
	return end;
}

static const char *find_end(struct arena *arena, const struct branch_source *source)
{
	const char *ended = after_prefix(source->anchor, ANCHOR_AFTER);
	const char *turn = ended ? ended : source->anchor;
	const char *line = turn ? line_where(source->text, "promptId", turn) : NULL;
	if (line)
		return ended ? end_after(line, turn) : end_before(arena, source->text, line);
	/* The prompt was never written, as when it was a command that a hook answered. */
	return source->size_then || source->first_turn ? end_then(source) : NULL;
}

static int branch(struct arena *arena, const struct branch_source *source, struct branch *out,
                  struct unturn_error *err)
{
	bool known = !*source->text || text_at(line_value(arena, source->text), "type");
	const char *end = known ? find_end(arena, source) : NULL;
	const char *first_prompt = line_where(source->text, "type", "user");
	if (!end || (!first_prompt && !source->first_turn) ||
	    (first_prompt && !text_at(line_value(arena, first_prompt), "uuid")))
		return unknown_format(source, err);
	out->session = random_uuid(arena);
	if (!first_prompt || first_prompt >= end) {
		out->resume = arena_format(arena, "claude --session-id %s", out->session);
		return 0;
	}
	out->text = arena_copy(arena, source->text, (size_t)(end - source->text));
	out->path = beside(arena, source, arena_format(arena, "%s.jsonl", out->session));
	return 0;
}

/* The file only makes the name known. The prompt hook does the work, and no model reads it. */
#define CLAUDE_COMMAND(name, help)                                                                  \
	{                                                                                           \
		"commands/" name ".md",                                                             \
			.optional = true,                                                           \
			.text = "---\n# " INSTALLED_MARK "\ndescription: \"" help "\"\n"            \
				"disable-model-invocation: true\n---\n"                             \
				"Change nothing. Say only that unturn's hook did not answer /" name \
				", and that `unturn doctor` tells why.\n"                           \
	}

const struct agent agent_claude = {
	.name = "claude",
	.title = "Claude Code",
	.fields = {HOOK_FIELDS, .background = "tool_input.run_in_background",
                   .duration = "duration_ms"},
	.events =
		(const struct agent_event[]){
			{"SessionStart", .kind = UNTURN_EVENT_SESSION_START},
			{"UserPromptSubmit", .kind = UNTURN_EVENT_TURN_START},
			{"SubagentStart", .kind = UNTURN_EVENT_TURN_START},
			{"PreToolUse", .kind = UNTURN_EVENT_TOOL_START},
			{"PermissionRequest", .kind = UNTURN_EVENT_TOOL_ASKED,
                         .reply_ignored = true},
			{"PostToolUse", .kind = UNTURN_EVENT_TOOL_END},
			{"PostToolUseFailure", .kind = UNTURN_EVENT_TOOL_END},
			{"Stop", .kind = UNTURN_EVENT_TURN_END},
			{"StopFailure", .kind = UNTURN_EVENT_TURN_END, .reply_ignored = true},
			{"SessionEnd", .kind = UNTURN_EVENT_SESSION_END, .hurried = true},
			{0},
		},
	.other_events = "UserPromptExpansion|PermissionDenied",
	.tools =
		(const struct agent_tool[]){
			{"Write|Edit|MultiEdit", .file = "file_path"},
			{"NotebookEdit", .file = "notebook_path"},
			{"Bash|Monitor", .command = "command"},
			{0},
		},
	.read_only = "Read|Glob|Grep|LSP|WebFetch|WebSearch|ToolSearch|Agent|Task|TodoWrite|"
		     "TaskCreate|TaskGet|TaskList|TaskUpdate|AskUserQuestion|EnterPlanMode|"
		     "ExitPlanMode",
	.editors = "Edit|MultiEdit|NotebookEdit",
	.reply = {HOOK_REPLY("block"), .question = PERMISSION_REPLY("ask")},
	.home_variable = "CLAUDE_CONFIG_DIR",
	.home_default = ".claude",
	.project_folder = ".claude",
	.pieces =
		(const struct piece[]){
			{"settings.json", "settings.local.json", .layout = &json_hooks},
			CLAUDE_COMMAND("rollback", ROLLBACK_HELP),
			CLAUDE_COMMAND("checkpoint", CHECKPOINT_HELP),
			CLAUDE_COMMAND("restore", RESTORE_HELP),
			CLAUDE_COMMAND("unturn", UNTURN_HELP),
			{0},
		},
	.mcp = {".claude.json", ".mcp.json", .text = MCP_STDIO, .layout = &mcp_servers},
	.mcp_folder = mcp_folder,
	.timeout_unit = 1,
	.strict_json = true,
	.filters_tools = true,
	.after_install = "Restart Claude Code; hooks run in the folders that you trust. "
			 "Then /rollback lists the checkpoints.",
	.command_prefix = "/",
	.resume = "claude --resume",
	.switch_hint = "/resume",
	.branch = branch,
	.adjust_event = adjust_event,
	.implied_event = implied_event,
	.look_up_call = look_up_call,
	.hook_variable = "CLAUDE_PROJECT_DIR",
	.env_file_variable = "CLAUDE_ENV_FILE",
	.user_defines = user_defines,
	.check = check,
	.daemon = {.variable = "CLAUDE_CODE_DISABLE_AGENT_VIEW",
                   .asking_options = "--bg|--background|--tmux|--desktop",
                   .asking_commands = "agents|attach|respawn"},
	.state =
		(const struct state_folder[]){
			{"CLAUDE_CONFIG_DIR", .fallback = ".claude"},
			{.fallback = ".claude.json", .optional = true},
			{"XDG_STATE_HOME", ".local/state", .below = "claude"},
			{0},
		},
};

#include "agents/agent.h"
#include "cli/run/session.h"

static int run(struct cli *cli)
{
	bool allows = cli_flag(cli, "--allow");
	if (!allows && (cli_flag(cli, "--scratch") || cli_flag(cli, "--agent")))
		return cli_usage(cli, "--scratch and --agent need --allow; without it, the command "
		                      "can write anywhere");
	if (cli->host.out)
		return cli_fail_with(cli, UNTURN_REFUSED,
		                     "'run' needs a terminal of its own, outside the agent");
	return session_run(cli);
}

static const struct parameter arguments[] = {
	{"COMMAND", "The program and its arguments", .kind = VALUE_PROGRAM, .required = true,
         .repeats = true},
	{0},
};

static const struct parameter flags[] = {
	{"--allow",
         "Protect DIR, and let the command write nowhere else but scratch space; may be repeated",
         .kind = VALUE_DIRECTORY, .value = "DIR", .repeats = true},
	{"--scratch", "Let it write here too, unprotected; may be repeated",
         .kind = VALUE_DIRECTORY, .value = "DIR", .repeats = true},
	{"--agent",
         "Let it write this agent's own state, where the command does not name the agent",
         .kind = VALUE_CHOICE, .value = "NAME", .choices = AGENT_NAMES},
	{"--no-sandbox", .help = "Protect the --allow folders, but do not confine the command"},
	{"--no-prompt", "Do not offer to review the changes at the end",
         .alias = "--no-rollback-prompt"},
	{"--rollback-all", .help = "Save ignored files too"},
	{"--rollback", .alias = "--checkpoints"},
	{0},
};

static const struct example examples[] = {
	{"run -- claude", "Record a session in this workspace."},
	{"run --allow . --allow ../api -- codex",
         "Protect two folders, and stop writes anywhere else."},
	{0},
};

const struct command command_run = {
	.name = "run",
	.group = GROUP_RECORD,
	.summary = "Run an agent or any command between two checkpoints",
	.description = "The terminal, the standard streams and signals are the command's own, and "
		       "unturn exits as it did. A summary follows on stderr; on a terminal you can "
		       "then keep the changes, view them, or undo all or some.",
	.arguments = arguments,
	.flags = flags,
	.examples = examples,
	.run = run,
};

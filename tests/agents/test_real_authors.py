"""Whose a change is around Esc, permission prompts and worktrees, in the real agents."""

import contextlib
import re
import time
from collections.abc import Iterator

import pytest

from support.project import Project, paths
from support.real_agents import Agent, Terminal, wait_for
from support.scripted_model import Call

QUESTION = "Do you want to|Would you like to|Allow execution|Apply this change|Permission required|Approve "
# Pi never asks, and Droid's terminal interface cannot be run.
asking = pytest.mark.parametrize(
    "agent", ["claude", "codex", "gemini", "opencode", "copilot", "qwen", "kilo", "cline"], indirect=True)
claude = pytest.mark.parametrize("agent", ["claude"], indirect=True)


@contextlib.contextmanager
def at_the_question(p: Project, agent: Agent, command: str | None) -> Iterator[Terminal]:
    """The agent waits for permission to run `command`, or without one to write the file b."""
    p.write("a", "old\n")
    p.write("change.sh", "echo new > a\n")
    agent.ask_for_permission()
    with contextlib.closing(Terminal(agent)) as terminal:
        agent.model.script["ASK_ONE"] = [agent.shell(command) if command else agent.write("b", "1\n")]
        terminal.type("ASK_ONE")
        terminal.expect(QUESTION)
        time.sleep(1)
        yield terminal


def test_esc_and_then_undo_is_one_step(p: Project, agent: Agent, terminal: Terminal) -> None:
    p.write("a", "old\n")
    p.write("wreck.sh", "echo new > a; echo made > b; tail -f /dev/null\n")
    agent.model.script["ASK_ONE"] = [agent.shell("sh wreck.sh")]
    terminal.type("ASK_ONE")
    wait_for(lambda: p.read("b"), terminal.screen)
    terminal.interrupt()
    time.sleep(1.5)
    p.write("mine", "typed after Esc\n")
    p.run("undo")
    assert (p.read("a"), p.read("b"), p.read("mine")) == ("old\n", None, "typed after Esc\n")


def assert_refusal_leaves_all_to_the_user(p: Project, agent: Agent, command: str | None) -> None:
    with at_the_question(p, agent, command) as terminal:
        p.write("mine", "typed at the question\n")
        terminal.press("Escape")
        if agent.name == "kilo":  # which first asks for a reason
            terminal.expect("Reject permission")
            terminal.press("Enter")
        wait_for(lambda: not re.search(QUESTION, terminal.screen()), terminal.screen)
        time.sleep(2)
        p.write("b", "done by hand instead\n")
        before = p.state()
        report = p.json("undo")
    assert p.state() == before and not report["conflicts"]
    p.save()
    assert {c["author"] for path in ("mine", "b") for c in p.json("log", path)["changes"]} == {"user"}


@asking
def test_a_refused_command_owns_nothing(p: Project, agent: Agent) -> None:
    assert_refusal_leaves_all_to_the_user(p, agent, "sh change.sh > b")


@asking
def test_a_refused_edit_owns_nothing(p: Project, agent: Agent) -> None:
    assert_refusal_leaves_all_to_the_user(p, agent, None)


@asking
def test_a_save_during_a_permission_prompt(p: Project, agent: Agent) -> None:
    with at_the_question(p, agent, "sh change.sh") as terminal:
        p.write("mine", "typed at the question\n")
        time.sleep(4 if agent.name == "cline" else 2)  # which does not tell that it asked
        terminal.press("Enter")
        terminal.expect("SAID_ONE")
        wait_for(lambda: p.json("list")["checkpoints"][0]["kind"] == "turn-end", terminal.screen)
    if agent.name == "gemini":  # which does not tell when it was allowed
        assert paths(p.json("undo", "--dry-run")["by_timing"]) == ["a", "mine"]
        p.run("undo", "--except", "mine")
    else:
        p.run("undo")
    assert (p.read("a"), p.read("mine")) == ("old\n", "typed at the question\n")


@claude
def test_a_command_past_its_time_out_is_background_work(p: Project, agent: Agent) -> None:
    p.write("slow.sh", "sleep 3; echo late > a\n")
    agent.ask("ASK_ONE", Call("Bash", {"command": "sh slow.sh", "timeout": 1000}),
              agent.shell("true && sleep 5"))
    assert [change["author"] for change in p.json("log", "a")["changes"]] == ["uncertain"]
    p.run("undo", "--uncertain")
    assert p.read("a") is None


@claude
def test_a_session_in_a_nested_worktree_is_undone_apart(p: Project, agent: Agent) -> None:
    p.write("a", "old\n")
    p.sh("git add a; git commit -qm start")
    side = p.root / ".claude/worktrees/side"
    with p.turn("main") as main, main.tool("--tool", "terminal", "--command", "npm test"):
        agent.ask("ASK_ONE", agent.shell("echo theirs > feature"), session=["-w", "side"])
        p.write("a", "main\n")
    p.run("undo", main.number)
    assert p.read("a") == "old\n" and p.read(side / "feature") == "theirs\n"
    p.run("undo", cwd=side)
    assert p.read(side / "feature") is None and p.read(side / "a") == "old\n"


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_the_shell_in_a_slash_command_is_undone(p, agent):
    p.write("a", "old\n")
    agent.put(".claude/commands/gen.md", "---\nallowed-tools: Bash\n---\nASK_ONE !`echo new > $ARGUMENTS`\n")
    agent.run(agent.headless("/gen a", []))
    assert p.read("a") == "new\n"
    p.run("undo")
    assert p.read("a") == "old\n"


@claude
def test_the_shell_in_a_plugins_command_is_undone(p, agent):
    p.write("a", "old\n")
    agent.put("market/.claude-plugin/marketplace.json",
              {"name": "mine", "owner": {"name": "test"}, "plugins": [{"name": "kit", "source": "./kit"}]})
    agent.put("market/kit/.claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
    agent.put("market/kit/commands/gen.md", "---\nallowed-tools: Bash\n---\nASK_ONE !`echo new > a`\n")
    agent.run(["claude", "plugin", "marketplace", "add", str(p.home / "market")])
    agent.run(["claude", "plugin", "install", "kit@mine"])
    agent.run(agent.headless("/kit:gen", []))
    assert p.read("a") == "new\n"
    p.run("undo")
    assert p.read("a") == "old\n"

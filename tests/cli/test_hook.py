"""`unturn hook`: each adapter against captured payloads, the agents' traps, and bad input."""

import json
import sqlite3
import time

import pytest

from support.hooks import PAYLOADS, Claude, Replay, changed, hook, turns

AGENTS = ["pi", "claude", "codex", "gemini", "opencode", "hermes"]

# The payloads of: the session's start, the prompt, a file tool, a shell command, the turn's end.
TURNS = {
    "pi": ("01", "03", ("04", "05"), ("11", "12"), "06"),
    "claude": ("01", "02", ("03", "04"), ("10", "11"), "05"),
    "codex": ("01", "02", ("03", "04"), ("10", "11"), "05"),
    "gemini": ("01", "02", ("03", "04"), ("10", "11"), "05"),
    "opencode": ("01", "02", ("03", "05"), ("09", "10"), "06"),
}


def log_of(p):
    return (p.store / "logs/unturn.log").read_text()


@pytest.mark.parametrize("agent", TURNS)
def test_a_captured_turn_is_told_from_hand_edits(p, agent):
    start, prompt, file_tool, shell, end = TURNS[agent]
    send = Replay(p, agent)
    assert send(start) == send(prompt) == send(file_tool[0]) == {}
    p.write("a.txt", "one\n")
    p.write("mine.txt", "typed while the tool ran\n")
    assert send(file_tool[1]) == send(shell[0]) == {}
    p.write("made.txt", "by the command\n")
    assert send(shell[1]) == send(end) == {}

    assert [row["id"] for row in p.json("list", "--sessions")["sessions"]] == [send.session]
    assert changed(p, turns(p)["PROMPT_ONE"]) == ["a.txt", "made.txt"]
    p.run("undo")
    assert list(p.state()) == ["mine.txt"]


@pytest.mark.parametrize("agent", TURNS)
def test_every_captured_payload_is_taken_in_silence(p, agent):
    (p.root / "sub").mkdir()
    send = Replay(p, agent)
    for file in sorted((PAYLOADS / agent).glob("[0-9]*")):
        reply = send(file.name)
        assert reply == {} or file.name == "27-UserPromptSubmit-slash-command.json", (file, reply)
    assert [label for label in turns(p) if not label.startswith("before ")] == ["PROMPT_ONE"]


def test_read_only_tools_do_not_open_the_store(p):
    assert Replay(p, "claude")("14", "15", "18", "19") == {}
    assert Replay(p, "gemini")("12", "13", "14", "15") == {}
    assert not p.store.exists()


def test_a_drifting_directory_keeps_the_workspace(p):
    chat = Claude(p)
    p.sh("mkdir sub; git init -q sub")
    chat.prompt("first", cwd=str(p.root / "sub"))
    chat.shell("echo x > top.txt")
    chat.send("Stop", cwd=str(p.root / "sub"))
    assert changed(p, turns(p)["first"]) == ["top.txt"]
    chat.command(f"/rollback {turns(p)['first']} top.txt", cwd=str(p.home))
    assert p.read("top.txt") is None


def test_a_failed_command_still_ends(p):
    send = Replay(p, "claude")
    send("02")
    send("13", hook_event_name="PreToolUse")
    p.write("f.txt", "")
    send("13")
    p.write("mine.txt", "")
    send("05")
    assert p.json("undo")["conflicts"] == []
    assert list(p.state()) == ["mine.txt"]


def test_a_background_subagent_writes_for_the_turn_that_started_it(p):
    (p.root / "sub").mkdir()
    send = Replay(p, "claude")
    send("02", "18", "19", "20", "21")
    send("02", prompt="second", prompt_id="second")
    send("22")
    p.write("child.txt", "c")
    send("23", "24", "05", "25", "05")
    assert list(turns(p)) == ["second", "PROMPT_ONE"]
    assert changed(p, turns(p)["PROMPT_ONE"]) == ["child.txt"]


def test_work_after_a_notification_joins_the_last_turn(p):
    chat = Claude(p)
    first = chat.turn("first", "touch one")
    chat.prompt("<task-notification>done</task-notification>")
    chat.shell("touch two")
    chat.send("Stop")
    assert changed(p, first) == ["one", "two"]


def test_a_command_in_the_background_never_counts_as_finished(p):
    chat = Claude(p)
    chat.prompt("build")
    call = {"tool_name": "Bash", "tool_input": {"command": "make", "run_in_background": True}}
    chat.send("PreToolUse", **call)
    chat.send("PostToolUse", **call)
    p.write("late", "")
    chat.send("Stop")
    assert p.json("undo", status=3)["conflicts"][0]["reason"] == "uncertain"


def test_a_command_that_codex_runs_acts_in_its_session(p):
    Claude(p, "thread").turn("mine", "touch a")
    Claude(p, "other").turn("theirs", "touch b")
    p.env["CODEX_THREAD_ID"] = "thread"
    p.run("undo")
    assert list(p.state()) == ["b"]


def test_a_patch_names_its_files_even_ignored_ones(p):
    p.sh("echo '*.txt' > .gitignore; echo one > a.txt; echo old > old.txt")
    before = p.state()
    send = Replay(p, "codex")
    send("02", "08")
    p.sh("rm a.txt old.txt; echo two > c.txt")
    send("09", "05")
    p.run("undo")
    assert p.state() == before


def test_a_patch_sent_through_the_shell_ends_its_command(p):
    send = Replay(p, "codex")
    send("02")
    send("10", tool_use_id="call_012_0")
    send("12")
    p.write("h.txt", "h\n")
    send("13")
    p.write("mine.txt", "")
    send("21")
    assert p.json("undo")["conflicts"] == []
    assert list(p.state()) == ["mine.txt"]


def test_pi_paths_may_start_with_an_at_sign_or_a_tilde(p):
    (p.home / "project").mkdir()
    send = Replay(p, "pi")
    send("03", "18", "19")
    p.write("p1.txt", "1")
    (p.home / "project/p2.txt").write_text("2")
    send("20", "21", "06")
    p.run("undo")
    assert p.state() == {} and not (p.home / "project/p2.txt").exists()


def hermes(p, event, **fields):
    """What the shell hooks of 0.1.0 send, by Hermes' source; nothing was captured from it."""
    empty = {"tool_name": None, "tool_input": None, "profile": "default", "extra": {},
             "session_id": "h", "cwd": str(p.root)}
    return hook(p, "hermes", empty | {"hook_event_name": event} | fields)


def hermes_turn(p, prompt, tool, arguments, script):
    reply = hermes(p, "pre_llm_call", extra={"user_message": prompt, "turn_id": prompt})
    call = {"tool_name": tool, "tool_input": arguments, "extra": {"tool_call_id": prompt}}
    assert hermes(p, "pre_tool_call", **call) == {}
    p.sh(script)
    assert hermes(p, "post_tool_call", **call) == hermes(p, "on_session_end") == {}
    return reply


def test_hermes_restores_the_code_and_says_what_to_type(p):
    hermes(p, "on_session_start")
    hermes_turn(p, "one", "write_file", {"path": "a"}, "echo 1 > a")
    hermes_turn(p, "two", "patch", {"patch": "*** Begin Patch\n*** Update File: a\n"}, "echo 2 > a")
    hermes_turn(p, "three", "terminal", {"command": "rm a", "workdir": "."}, "rm a")
    two = turns(p)["two"]
    assert "/undo 2 times" in p.text("restore", two, "--scope", "conversation", status=1)
    assert p.read("a") is None
    said = hermes(p, None, chat={"line": f"/unturn rollback {two}"})
    assert "/branch and then /undo 2 times" in said["message"]
    assert p.read("a") == "1\n"


def test_hermes_hears_warnings_at_its_next_prompt(p):
    p.sh("touch f{1..12}")
    hermes_turn(p, "one", "terminal", {"command": "rm f*"}, "rm f*")
    assert "deleted 12 files" in hermes_turn(p, "two", "terminal", {}, "true")["context"]
    assert hermes_turn(p, "three", "terminal", {}, "true") == {}


def test_hermes_in_a_container_records_nothing_and_refuses_restores(p):
    p.write("a", "host\n")
    saved = p.save()
    (p.home / ".hermes").mkdir()
    (p.home / ".hermes/config.yaml").write_text("terminal:\n  backend: docker # not here\n")
    hermes_turn(p, "one", "terminal", {"command": "true"}, "echo changed > a")
    assert turns(p) == {}
    for line in (f"/unturn rollback {saved} --yes", f"/unturn diff {saved}"):
        said = hermes(p, None, chat={"line": line})
        assert "docker" in said["message"]
    assert p.read("a") == "changed\n"


def test_many_deletions_are_told_at_the_end_of_the_turn(p):
    p.sh("touch f{1..12}")
    chat = Claude(p)
    chat.prompt("tidy")
    chat.shell("rm f*")
    assert "turn 2 deleted 12 files; `/rollback undo 2`" in chat.send("Stop")["systemMessage"]
    assert chat.send("Stop") == {}
    assert "deleted 12 files" in log_of(p)
    chat.command("/rollback undo")
    assert len(p.state()) == 12


def test_the_remedy_for_deletions_still_fits_after_the_next_turn(p):
    p.sh("touch f{1..12}")
    chat = Claude(p)
    chat.prompt("interrupted")
    chat.shell("rm f*")
    remedy = chat.prompt("next")["systemMessage"].split("`")[1]
    chat.shell("touch new")
    chat.send("Stop")
    chat.command(remedy)
    assert len(p.state()) == 13


def test_an_agent_in_the_home_directory_protects_the_first_project_that_it_writes(p):
    p.sh("git init -q; echo old >a")

    def send(event, **fields):
        return hook(p, "claude", {"hook_event_name": event, "session_id": "s", "cwd": str(p.home)} | fields)

    assert "home directory" in send("UserPromptSubmit", prompt="one")["systemMessage"]
    call = {"tool_name": "Write", "tool_input": {"file_path": str(p.root / "a")}}
    send("PreToolUse", **call)
    p.write("a", "new\n")
    send("PostToolUse", **call)
    send("Stop")
    assert "before Write" in send("UserPromptSubmit", prompt="/rollback")["reason"]
    send("UserPromptSubmit", prompt="/rollback undo")
    assert p.read("a") == "old\n"


@pytest.mark.parametrize("prompts_again", [False, True])
def test_a_hand_edit_after_a_refused_edit_of_that_file_survives(p, prompts_again):
    p.write("a", "old\n")
    chat = Claude(p)
    chat.prompt("one")
    chat.shell("touch theirs")
    chat.send("PreToolUse", tool_name="Edit", tool_use_id="refused",
              tool_input={"file_path": str(p.root / "a")})
    p.write("a", "mine\n")
    if prompts_again:
        chat.prompt("two")
    assert [row["path"] for row in p.json("undo", turns(p)["one"], status=3)["conflicts"]] == ["a"]
    assert (p.read("a"), p.read("theirs")) == ("mine\n", None)


def test_a_gap_is_told_once(p):
    p.configure(max_file_size_mb=1)
    chat = Claude(p)
    p.write("big\x1b.bin", bytes(2 << 20))
    assert "big\\x1b.bin (too-large)" in chat.prompt("one")["systemMessage"]
    assert chat.shell("touch a") == chat.send("Stop") == chat.prompt("two") == {}


def test_a_failure_is_told_once_and_always_logged(p):
    chat = Claude(p)
    (p.store / "unturn.db").write_bytes(b"no database" * 1000)
    for leftover in p.store.glob("unturn.db-*"):
        leftover.unlink()
    reply = chat.prompt("one")
    assert "not protected" in reply["systemMessage"] and "decision" not in reply
    assert chat.shell("true") == {}
    assert len(log_of(p).splitlines()) == 3


def test_a_slow_checkpoint_goes_on_in_the_background(p):
    chat = Claude(p)
    p.env["UNTURN_HOOK_WAIT_MS"] = "50"
    holder = sqlite3.connect(p.store / "unturn.db")
    holder.execute("BEGIN IMMEDIATE")
    assert "not yet protected" in chat.prompt("slow")["systemMessage"]
    holder.close()
    deadline = time.monotonic() + 60
    while "slow" not in turns(p):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_nothing_is_recorded_or_said_when_switched_off(p):
    p.configure(enabled=False)
    assert Replay(p, "claude")("01", "02", "03", "04", "05") == {}
    assert p.json("list")["checkpoints"] == []


def test_claude_codes_shell_learns_the_session(p):
    p.env["CLAUDE_ENV_FILE"] = str(p.base / "env")
    Claude(p, "it's")
    assert p.sh('. "$CLAUDE_ENV_FILE"; echo "$UNTURN_SESSION"') == "it's\n"


@pytest.mark.parametrize("agent", AGENTS)
def test_payloads_that_make_no_sense_are_logged(p, agent):
    for data in (b"", b'{"session_id": "x", "cwd', b"[]", b"\0", b'{"a":' * 100_000 + b"1" + b"}" * 100_000):
        assert "decision" not in hook(p, agent, data)
    assert len(log_of(p).splitlines()) == 5


@pytest.mark.parametrize("value", [None, 7, [], {}, "", "\0", "\ud800"])
def test_fields_of_the_wrong_type_break_nothing(p, value):
    send = Replay(p, "claude")
    send("02")
    for field in ("session_id", "cwd", "tool_name", "tool_input", "hook_event_name"):
        assert "decision" not in send("03", **{field: value})
    assert "decision" not in send("02", prompt=value, prompt_id=value, transcript_path=value)
    assert "ended early" not in (log_of(p) if (p.store / "logs/unturn.log").exists() else "")


def test_odd_text_still_gets_its_checkpoint(p):
    chat = Claude(p)
    assert chat.prompt("lone \ud83d and\0 more") == {}
    nested = json.loads("[" * 200 + "]" * 200)
    call = {"tool_name": "Write", "tool_input": {"file_path": "a\0b", "content": nested}}
    assert chat.send("PreToolUse", **call) == {}
    p.write("other", "x")
    assert chat.send("PostToolUse", **call) == chat.send("Stop") == {}
    assert changed(p, turns(p)["lone \ufffd and"]) == ["other"]


def test_a_60_mib_payload_is_served_and_a_larger_one_is_named(p):
    send = Replay(p, "claude")
    payload = json.dumps(send.payload("02") | {"prompt": "@"}).encode()
    assert hook(p, "claude", payload.replace(b"@", b"x" * (60 << 20))) == {}
    assert len(turns(p)) == 1
    assert "over 64 MiB" in hook(p, "claude", payload.replace(b"@", b"x" * (65 << 20)))["systemMessage"]


@pytest.mark.parametrize("words", [[], ["nobody"], ["claude", "--what"]])
def test_wrong_usage_is_no_veto(p, words):
    assert p.run("hook", *words).stdout == b""


@pytest.mark.parametrize("file, prompt, text", [
    ("commands/gen.md", "/gen a", "Go! Now !`echo new > $ARGUMENTS` and !`make`."),
    ("commands/my/gen.md", "/my:gen", "```!\necho new > a\nmake\n```\n"),
    ("skills/gen/SKILL.md", "/gen", "!`echo new > a; make`")])
def test_the_shell_in_a_slash_command_is_not_taken_for_the_user(p, file, prompt, text):
    p.write(f".claude/{file}", text)
    p.sh("echo old | tee a built")
    chat = Claude(p)
    assert chat.prompt(prompt) == {}
    p.sh("echo new | tee a built")
    chat.shell("echo new > later")
    chat.send("Stop")
    conflict, = p.json("undo", status=3)["conflicts"]
    assert (conflict["path"], conflict["reason"]) == ("built", "uncertain")
    assert p.read("a") == "old\n" and p.read("later") is None


def test_the_shell_in_a_plugins_command_is_not_taken_for_the_user(p):
    copies = {name: [{"scope": "user", "installPath": str(p.home / name)}]
              for name in ("kitchen@one", "kit@two")}
    p.write(p.home / ".claude/plugins/installed_plugins.json", json.dumps({"version": 2, "plugins": copies}))
    p.write(p.home / "kitchen@one/commands/gen.md", "Nothing runs.")
    p.write(p.home / "kit@two/commands/gen.md", "!`echo new > $ARGUMENTS`")
    p.write("a", "old\n")
    chat = Claude(p)
    chat.prompt("/kit:gen a")
    p.write("a", "new\n")
    chat.send("Stop")
    p.run("undo")
    assert p.read("a") == "old\n"


def test_a_slash_command_that_only_reads_claims_nothing(p):
    p.write(".claude/commands/review.md", "Review !`git status` and !`git diff`")
    chat = Claude(p)
    chat.prompt("/review")
    p.write("mine", "1")
    chat.send("Stop")
    assert "Nothing to undo" in p.text("undo") and p.read("mine") == "1"

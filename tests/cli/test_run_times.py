"""Authors by what a command names, by when a tool really ran, and among parallel sessions."""

import concurrent.futures
import datetime
import json
import subprocess
import time
from pathlib import Path

import pytest

from support.hooks import Claude, hook, turns
from support.project import Project, Turn, paths

# Longer than the margins that are allowed around a tool's beginning and its stop.
WAIT, MOMENT = 1.3, 0.4


def author(p: Project, path: str) -> str:
    p.save()
    return str(p.json("log", path)["changes"][0]["author"])


def start(agent: Turn, command: str, call: str = "c1") -> None:
    agent.send("tool-start", "--tool", "terminal", "--call", call, "--command", command)


def append(transcript: Path, **record: object) -> None:
    stamp = datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="milliseconds")
    with transcript.open("a") as file:
        print(json.dumps(record).replace("NOW", stamp.replace("+00:00", "Z")), file=file)


@pytest.mark.parametrize("way", ["file tool", "echo new > {}", "sed -i s/old/new/ {} && sh -c :"])
def test_sixteen_parallel_sessions_are_undone_apart(p: Project, way: str) -> None:
    names = [f"f{n}" for n in range(16)]
    p.sh(f"echo old | tee {' '.join(names)}")

    def work(name: str) -> int:
        with p.turn(name) as agent:
            if way == "file tool":
                with agent.tool("--tool", "edit", "--call", "c1", "--path", name):
                    p.write(name, "new\n")
            else:
                agent.shell(way.format(name))
        return int(agent.number)

    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        numbers = list(pool.map(work, names))
    for done, number in enumerate(numbers, 1):
        p.run("undo", number)
        assert [p.read(name) for name in names] == ["old\n"] * done + ["new\n"] * (16 - done)


def test_a_temporary_file_that_another_session_saw_is_no_conflict(p: Project) -> None:
    p.write("a", "old")
    with p.turn("one") as one, p.turn("two") as two:
        start(two, "npm test")
        start(one, "sed -i s/old/new/ a")
        p.write("sedXYZ", "new")
        three = p.start_turn("three")
        start(three, "make")
        p.sh("mv sedXYZ a")
        for agent in (one, two, three):
            agent.send("tool-end", "--call", "c1")
    for agent in (three, two, one):
        p.run("undo", agent.number)
    assert list(p.state()) == ["a"] and p.read("a") == "old"


def test_a_file_tools_temporary_file_is_its_own(p: Project) -> None:
    with p.turn("one") as one, one.tool("--path", "a"):
        p.write("a.tmp.17.42", "new")
        with p.turn("two") as two, two.tool("--command", "make"):
            p.sh("mv a.tmp.17.42 a")
    p.run("undo", two.number)
    assert list(p.state()) == ["a"]


@pytest.mark.parametrize("taker", [["save"], ["event", "turn-start", "--session", "other", "--tools"],
                                   ["event", "tool-start", "--session", "other", "--path", "g"]])
@pytest.mark.parametrize("then, expected", [("tool-end", "turn"), ("turn-end", "turn"),
                                            ("turn-start", "uncertain")])
def test_who_took_the_capture_does_not_matter(p: Project, taker: list[str], then: str, expected: str) -> None:
    agent = p.start_turn()
    agent.send("tool-start", "--tool", "edit", "--call", "c1", "--path", "f")
    p.write("f", "x")
    p.run(*taker)
    agent.send(then, "--call", "c1")
    assert author(p, "f") == expected


def test_a_file_tools_late_end_removes_the_doubt_and_the_conflict(p: Project) -> None:
    agent = p.start_turn()
    agent.send("tool-start", "--tool", "edit", "--call", "c1", "--path", "f")
    p.write("f", "x")
    p.run("undo", status=3)
    agent.send("tool-end", "--call", "c1")
    p.run("undo", agent.number)
    assert p.read("f") is None


def test_after_esc_a_command_keeps_what_it_names(p: Project) -> None:
    p.sh("mkdir old kept; echo old > a; for f in old/x kept/y kept/z; do echo $f > $f; done")
    script = "echo new > a; mv old new; mkdir d; echo x > d/f; rm -r kept/y"
    start(p.start_turn(), f"{script}; git clean -xn kept; rm -r kept")
    p.sh(script)
    p.write("kept/z", "mine")
    p.write("kept/new", "mine")
    assert paths(p.json("undo", status=3)["conflicts"]) == ["kept/new", "kept/z"]
    assert sorted(p.state()) == ["a", "kept", "kept/new", "kept/y", "kept/z", "old", "old/x"]
    assert (p.read("a"), p.read("kept/z")) == ("old\n", "mine")


def test_a_named_path_is_in_doubt_after_a_minute_or_while_permission_is_awaited(p: Project) -> None:
    start(p.start_turn("old"), "make > log")
    p.sql("UPDATE tools SET started = started - 61000000000")
    p.write("log", "whose")
    agent = p.start_turn("old")
    start(agent, "echo x > a", "c2")
    agent.send("tool-asked", "--call", "c2")
    time.sleep(MOMENT)
    p.write("a", "whose")
    agent.send("turn-end")
    assert author(p, "log") == author(p, "a") == "uncertain"


def test_two_commands_that_name_one_path_stay_uncertain(p: Project) -> None:
    with p.turn("one") as one, p.turn("two") as two:
        with one.tool("--command", "echo 1 >> a"):
            two.shell("echo 2 >> a")
    assert author(p, "a") == "uncertain"


READ_ONLY = [
    "until grep -q ready log; do sleep 1; done", "for f in *.c; do wc -l $f; done", "timeout 5 tail -f log",
    "if ! test -e a; then /bin/ls; else LC_ALL=C sort a; fi",
    "cat a; sleep 30", "ls -la | grep -n 'a > b' | wc -l", "cd src && rg -n \"x$\" . 2>/dev/null || true",
    "grep -r x $HOME *.c 2>&1 &>/dev/null", "sed -n '1,20p' a | sort -rn | uniq -c", "[ -f a ] && tail -f a",
    "find . -name '*.c' -type f", "git -C x --no-pager log --oneline; git status", "wc -l < a # > b",
    "sleep 1 &\nwait", "echo '$(rm a)' \\> b",
]
MAY_WRITE = [
    "for f in *.c; do rm $f; done", "while true; do cat a; done >b", "timeout 5 make",
    "for PATH in .; do ls; done",
    "if true; then sort -o a a; fi", "/bin/../tmp/cat a", "for o in -delete; do find . $o; done",
    "", "make", "./cat a", "cat a > b", "cat a >> b", "cat a >| b", "cat a &> b", "cat a >& b", "cat <> b",
    "cat a 2>b", "cat a | tee b", "cat $(make)", 'cat "$(make)"', "cat `make`", "cat <(make)", "(make)",
    "cat ${x:=$(make)}", "cat <<E\n$(make)\nE", "ls; make", "ls\nmake", "ls & make", "ls # x\nmake",
    "sort -o b a", "sort -rob a", "sort --out=b a", "sort $FLAGS a", "sort *", "sort '-o' b a", "uniq a b",
    "find . -delete", "find . -exec rm '{}' ';'", "find . -fprint b", "sed -i s/a/b/ a", "sed -n 'w b' a",
    "sed -n 1p -i a", "awk 1 a", "git checkout .", "git diff --output=b", "git -c core.pager=make log",
    "git grep -Omake x", "git stash", "rg --pre make x", "tree -o b", "PAGER=make git log", "$cat a",
    "env make", "xargs rm", "echo 'open", "cat a >/dev/null/../../b", "ls() { make; }", "echo a#b; make",
    "sort " + "a " * 100 + "-o b c",
]


def test_only_a_command_that_cannot_write_claims_nothing(p: Project) -> None:
    with p.turn() as agent:
        for n, command in enumerate(READ_ONLY + MAY_WRITE):
            with agent.tool("--tool", "terminal", "--call", n, f"--command={command}"):
                p.write(f"saved/{n}", "x")
    claimed = sorted(int(path[6:]) for path in paths(p.json("show", agent.number)["changes"]))
    assert [(READ_ONLY + MAY_WRITE)[n] for n in claimed] == MAY_WRITE


@pytest.mark.parametrize("captured", [False, True])
@pytest.mark.parametrize("told_by", ["duration", "permission"])
def test_what_was_saved_before_a_tool_began_is_the_users(p: Project, captured: bool, told_by: str) -> None:
    p.sh("mkdir d; touch d/gone")
    with p.turn() as agent:
        start(agent, "npm test")
        agent.send("tool-asked", "--call", "c1")
        p.sh("rm d/gone; echo x > mine")
        if captured:
            p.save()
            assert p.json("list")["checkpoints"][-1]["files_changed"] == 2
        time.sleep(WAIT)
        began = time.monotonic()
        if told_by == "permission":
            agent.send("tool-allowed", "--call", "c1")
        p.write("agents", "x")
        duration = ["--duration-ms", int((time.monotonic() - began) * 1000) + 1]
        agent.send("tool-end", "--call", "c1", *duration * (told_by == "duration"))
    assert p.json("list")["checkpoints"][-1]["files_changed"] == 1
    p.run("undo")
    assert sorted(p.state()) == ["d", "mine"]
    assert p.json("list")["checkpoints"][-1]["undone"]


def test_a_folder_that_a_command_moves_in_is_not_dated_by_its_files(p: Project) -> None:
    p.sh("mkdir ../elsewhere; echo x > ../elsewhere/f")
    time.sleep(WAIT)
    with p.turn() as agent:
        start(agent, "./fetch")
        p.sh("mv ../elsewhere here")
        agent.send("tool-end", "--call", "c1", "--duration-ms", 500)
    assert author(p, "here/f") == "turn"


def test_what_was_saved_after_a_tool_stopped_is_the_users(p: Project) -> None:
    agent = p.start_turn()
    start(agent, "./migrate > log")
    p.write("agents", "x")
    stopped = int(time.time() * 1000)
    time.sleep(MOMENT)
    p.sh("echo x | tee mine log")
    agent = p.start_turn()
    agent.send("tool-end", "--call", "c1", "--stopped-ms", stopped)
    assert [author(p, path) for path in ("agents", "mine", "log")] == ["turn", "user", "uncertain"]


@pytest.mark.parametrize("tool", [["--command", "echo x > a; make"], ["--path", "a"]])
def test_a_refused_tool_owns_nothing(p: Project, tool: list[str]) -> None:
    p.write("gone", "x")
    with p.turn() as agent:
        agent.send("tool-start", "--call", "c1", *tool)
        p.sh("echo x > a; rm gone")
        p.save()
        p.write("b", "x")
        agent.send("tool-end", "--call", "c1", "--refused")
    assert {author(p, path) for path in ("a", "b", "gone")} == {"user"}


def test_an_interrupt_ends_the_command_under_way_but_not_a_server(p: Project) -> None:
    agent = p.start_turn()
    start(agent, "npm run dev", "server")
    agent.write("edited", "x")
    p.write("whose", "x")
    start(agent, "./migrate")
    p.write("agents", "x")
    p.save()
    agent.send("turn-end", "--interrupted")
    assert (author(p, "agents"), author(p, "whose")) == ("turn", "uncertain")


@pytest.mark.parametrize("flag", ["--duration-ms=-1", "--stopped-ms=99999999999999"])
def test_an_impossible_time_is_refused(p: Project, flag: str) -> None:
    assert p.run("event", "tool-end", "--session", "s", flag, status=None).returncode in (1, 2)
    assert not p.store.exists()


REJECTED = {"toolUseResult": "User rejected tool use", "toolDenialKind": "user-rejected"}


@pytest.mark.parametrize("then", ["undo", "status", "prompt", "quit"])
@pytest.mark.parametrize("marks, before, after", [({"toolCallEnded": "stopped_during_run"}, "turn", "user"),
                                                  ({"toolDenialBeforeRun": True}, "user", "user"),
                                                  ({}, "uncertain", "uncertain")])
def test_claudes_transcript_tells_of_esc(p: Project, then: str, marks: dict[str, object], before: str,
                                         after: str) -> None:
    chat = Claude(p)
    chat.prompt("work")
    chat.send("PreToolUse", tool_name="Bash", tool_input={"command": "./migrate"}, tool_use_id="t1")
    p.write("before", "x")
    result = {"type": "tool_result", "tool_use_id": "t1", "is_error": True}
    append(chat.transcript, message={"content": [result]}, timestamp="NOW", **REJECTED, **marks)
    time.sleep(MOMENT)
    p.write("after", "x")
    if then == "undo":
        checkpoints = len(p.json("list", "--steps")["checkpoints"])
        assert paths(p.json("undo", "--dry-run")["changes"]) == ["before"] * (before == "turn")
        assert len(p.json("list", "--steps")["checkpoints"]) == checkpoints
    elif then == "status" and marks:
        assert {c["path"]: c["author"] for c in p.json("status")["changes"]} == {"before": before,
                                                                                 "after": after}
    elif then == "quit":
        chat.send("SessionEnd")
    chat.prompt("last")
    assert (author(p, "before"), author(p, "after")) == (before, after)


def test_a_missing_or_odd_transcript_leaves_the_doubt(p: Project) -> None:
    chat = Claude(p)
    chat.prompt("work")
    chat.send("PreToolUse", tool_name="Bash", tool_input={"command": "./migrate"}, tool_use_id="t1")
    p.write("f", "x")
    for script in ("true", "mkfifo {}", "rm {0}; echo '{{\"message\": \"t1\"' > {0}"):
        p.sh(script.format(chat.transcript))
        assert paths(p.json("undo", "--dry-run")["conflicts"]) == ["f"]


@pytest.mark.parametrize("tool, response", [("Bash", {"backgroundTaskId": "b1"}),
                                            ("Monitor", {"taskId": "m1"})])
def test_claudes_timed_out_commands_and_monitors_go_on(p: Project, tool: str, response: object) -> None:
    chat = Claude(p)
    chat.prompt("work")
    call = {"tool_name": tool, "tool_input": {"command": "./build > log"}, "tool_use_id": "t1"}
    chat.send("PreToolUse", **call)
    chat.send("PostToolUse", **call, tool_response=response, duration_ms=5)
    append(chat.transcript, timestamp="NOW", message={"content": [{"tool_use_id": "t1", "is_error": False}]})
    time.sleep(MOMENT)
    p.sh("echo x | tee late log")
    chat.send("Stop")
    assert (author(p, "late"), author(p, "log")) == ("uncertain", "turn")


@pytest.mark.parametrize("item, expected", [({"status": "declined"}, ["user", "user"]),
                                            ({"duration": {"secs": 0, "nanos": 10**8}}, ["user", "turn"])])
def test_codexs_transcript_tells_of_the_answer(p: Project, item: dict[str, object],
                                               expected: list[str]) -> None:
    transcript = p.home / "rollout.jsonl"
    common = {"session_id": "s", "cwd": str(p.root), "transcript_path": str(transcript), "tool_name": "Bash",
              "tool_input": {"command": "make"}}
    hook(p, "codex", common | {"hook_event_name": "PreToolUse", "tool_use_id": "c1"})
    hook(p, "codex", common | {"hook_event_name": "PermissionRequest"})
    p.write("early", "x")
    time.sleep(WAIT)
    p.write("late", "x")
    append(transcript, timestamp="NOW", payload={"item": item | {"id": "c1"}})
    for event in ["PostToolUse", "Stop"] if "duration" in item else ["Interrupt"]:
        hook(p, "codex", common | {"hook_event_name": event, "tool_use_id": "c1"})
    assert [author(p, "early"), author(p, "late")] == expected


def test_geminis_transcript_tells_of_a_refusal(p: Project) -> None:
    transcript = p.home / "chat.jsonl"
    common = {"session_id": "s", "cwd": str(p.root), "transcript_path": str(transcript)}

    def ask(command: str, response: dict[str, str], **options: object) -> None:
        hook(p, "gemini", common | {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command",
                                    "tool_input": {"command": command} | options})
        hook(p, "gemini", common | {"hook_event_name": "Notification", "notification_type": "ToolPermission",
                                    "details": {"type": "exec", "command": command}})
        p.write(command, "x")
        append(transcript, toolCalls=[{"name": "run_shell_command", "timestamp": "NOW",
                                       "result": [{"functionResponse": {"response": response}}]}])

    ask("refused", {"error": "[Operation Cancelled] Reason: User denied execution."})
    ask("server", {"output": ""}, is_background=True)
    hook(p, "gemini", common | {"hook_event_name": "BeforeAgent", "prompt": "next"})
    assert (author(p, "refused"), author(p, "server")) == ("user", "uncertain")
    assert "next" in turns(p)


def test_the_report_names_what_only_timing_gives_to_a_long_command(p: Project) -> None:
    p.write("gone", "x")
    with p.turn() as agent:
        agent.send("tool-start", "--call", "quick")
        p.write("quick", "x")
        agent.send("tool-end", "--call", "quick", "--duration-ms", 900)
        start(agent, "npm test > log")
        p.sh("rm gone; echo x | tee log notes.md")
        p.save()
        agent.send("tool-end", "--call", "c1", "--duration-ms", 60000)
    plan = p.json("undo", "--dry-run")
    assert [(row["path"], row["reason"]) for row in plan["by_timing"]] == [("notes.md", "long-command")]
    assert not p.json("undo", "--dry-run", "--except", "notes.md")["by_timing"]
    for said in (p.text("undo", "--dry-run"), p.text("undo")):
        note, = [line for line in said.splitlines() if "timing" in line]
        assert "notes.md" in note and "--except" in note and "redo -- " in note and "log" not in note
    p.run("redo", "--", "notes.md")
    assert sorted(p.state()) == ["gone", "notes.md"]


@pytest.mark.parametrize("seconds, listed", [(0, []), (10, ["a"])])
def test_a_named_file_is_listed_only_if_it_changed_late(p: Project, seconds: int, listed: list[str]) -> None:
    p.write("a", "old")
    with p.turn() as agent:
        start(agent, "sed -i s/old/new/ a; npm test")
        p.write("a", "new")
        time.sleep(MOMENT)
        agent.send("tool-end", "--call", "c1", "--duration-ms", seconds * 1000 + 1000)
    assert paths(p.json("undo")["by_timing"]) == listed


def test_files_are_listed_after_a_wait_for_permission_and_without_tools(p: Project) -> None:
    with p.turn() as agent:
        start(agent, "make")
        agent.send("tool-asked", "--call", "c1")
        p.write("a", "x")
        agent.send("tool-end", "--call", "c1")
    with p.turn(tools=False):
        p.sql("UPDATE captures SET time = time - 5000000000")
        p.write("b", "x")
    reasons = [(row["path"], row["reason"]) for row in p.json("undo", "chat")["by_timing"]]
    assert reasons == [("a", "permission"), ("b", "no-tools")]


def test_an_endless_payload_is_refused(p: Project) -> None:
    with open("/dev/zero", "rb") as endless:
        done = subprocess.run(p.command("hook", "claude"), stdin=endless, env=p.env, cwd=p.root,
                              capture_output=True, timeout=100)
    assert done.returncode == 0 and b"over 64 MiB" in done.stdout

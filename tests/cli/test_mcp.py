"""`unturn mcp`, and `install --mcp`. The official client is in tests/mcp."""

import contextlib
import json
import re
import shutil
import subprocess
import tomllib
from collections.abc import Iterator
from typing import Any

import pytest

from support.hooks import Claude, changed, turns
from support.project import UNTURN, Project, numbered, tree_state


class Server:
    def __init__(self, p: Project, *wrapper: str) -> None:
        self.process = subprocess.Popen([*wrapper, *p.command("mcp")], cwd=p.root, env=p.env,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def request(self, method: str, **params: Any) -> Any:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline().decode())["result"]

    def call(self, tool: str, fails: bool = False, **arguments: Any) -> str:
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert result["isError"] == fails, result
        return result["content"][0]["text"]

    def plan(self, tool: str, **arguments: Any) -> str:
        return re.search(r'"plan": "(\w+)"', self.call(tool, **arguments))[1]

    def carry_out(self, tool: str, **arguments: Any) -> str:
        return self.call(tool, plan=self.plan(tool, **arguments), **arguments)

    def close(self) -> None:
        assert self.process.communicate() == (b"", None) and self.process.returncode == 0


@pytest.fixture
def server(p: Project) -> Iterator[Server]:
    with contextlib.closing(Server(p)) as server:
        yield server


def test_an_undo_inside_a_turn_is_an_undo_and_not_that_turns_work(p: Project, server: Server) -> None:
    p.write("code", numbered())
    p.write("notes", "notes")
    chat = Claude(p)
    bad = chat.turn("break it", "sed -i '2s/.*/bad/' code; rm notes")
    p.write("code", numbered(n2="bad", n20="mine"))
    chat.prompt("undo that")
    listed = server.call("list_turns")
    assert re.search(r'(?s)"undo that".*\[running\].*the user edited 1 file\): code.*"break it"', listed)
    call = {"tool_name": "mcp__unturn__undo", "tool_input": {"turn": str(bad)}}
    chat.send("PreToolUse", **call)
    assert "can run: unturn redo" in server.carry_out("undo", turn=bad)
    p.write("meanwhile", "mine")
    chat.send("PostToolUse", **call)
    chat.shell("echo 1 > later")
    chat.send("Stop")
    assert (p.read("code"), p.read("notes")) == (numbered(n20="mine"), "notes")
    assert "[undone]" in server.call("list_turns")

    p.run("undo")
    assert (p.read("later"), p.read("notes"), p.read("meanwhile")) == (None, "notes", "mine")
    p.run("redo")
    p.run("redo")
    assert (p.read("code"), p.read("notes")) == (numbered(n2="bad", n20="mine"), None)


def test_going_back_to_before_the_turn_takes_its_undo_back(p: Project, server: Server) -> None:
    chat = Claude(p)
    first = chat.turn("write", "echo 1 > a")
    chat.prompt("undo that")
    server.carry_out("undo", turn=first)
    chat.send("Stop")
    p.run("restore", turns(p)["undo that"])
    assert p.read("a") == "1\n"


def test_a_model_takes_back_its_own_turn_and_goes_on_in_it(p: Project, server: Server) -> None:
    with p.turn() as turn:
        turn.shell("echo 1 > mistake")
        server.carry_out("undo", turn=turn.number)
        assert p.state() == {} and "[running]" in server.call("list_turns")
        turn.shell("echo 1 > better")
    assert p.json("list")["checkpoints"][0]["kind"] == "turn-end" and "better" in changed(p, turn.number)
    p.run("undo")
    assert p.state() == {}


def test_only_the_plan_that_was_shown_is_carried_out(p: Project, server: Server) -> None:
    p.write("a", numbered())
    with p.turn() as turn:
        turn.write("a", numbered(n1="bad"))
        turn.write("b", "new")
    narrow, whole = server.plan("undo", turn=turn.number, paths=["b"]), server.plan("undo", turn=turn.number)
    p.write("a", numbered(n1="bad", n20="mine"))
    before = p.state()
    for plan in (narrow, whole, "yes"):
        assert "nothing was changed" in server.call("undo", fails=True, turn=turn.number, plan=plan)
    assert p.state() == before
    server.call("undo", turn=turn.number, paths=["b"], plan=narrow)
    assert p.state() == {"a": before["a"]}


def test_an_overlap_with_the_users_edit_stays_and_is_named(p: Project, server: Server) -> None:
    p.write("a", "old\n")
    with p.turn() as turn:
        turn.shell("echo bad | tee a b")
    p.write("a", "mine\n")
    said = server.carry_out("undo", turn=turn.number)
    assert "Done only in part" in said and "Conflicts:\n  a" in said and "--all" not in said
    assert (p.read("a"), p.read("b")) == ("mine\n", None)


def test_recover_fetches_each_path_from_its_own_time(p: Project, server: Server) -> None:
    for name in "ab":
        p.write(name, name)
        with p.turn() as turn:
            turn.shell(f"rm {name}")
    said = server.carry_out("recover", paths=["a", "b"])
    assert (p.read("a"), p.read("b")) == ("a", "b") and said.count("unturn redo") == 2
    server.call("recover", fails=True, paths=["a"])
    server.call("recover", fails=True, paths=["never"])


@pytest.mark.parametrize("arguments", [
    {}, {"turn": ""}, {"turn": 0}, {"turn": "1\0"}, {"turn": "1", "paths": []}, {"turn": "1", "paths": "a"},
    {"turn": "1", "paths": [1]}, {"turn": "1", "path": "a"}, {"turn": "1", "all": True}, {"turn": "99"}])
def test_a_doubtful_argument_is_refused(p: Project, server: Server, arguments: dict[str, Any]) -> None:
    with p.turn() as turn:
        turn.write("a", "1")
    assert server.call("undo", fails=True, **arguments).startswith("unturn: ")


def test_texts_are_never_options_and_answers_are_short_utf8(p: Project, server: Server) -> None:
    with p.turn() as turn:
        turn.write("--help", b"caf\xe9 \x1b[2J\n")
        turn.write("long", numbered(20000))
    assert "+caf" in server.call("show", turn=turn.number, paths=["--help"])
    assert "caf" in server.call("blame", path="--help")
    long = server.call("show", turn=turn.number, paths=["long"])
    assert len(long) < 33000 and long.endswith("Ask for fewer paths or lines.\n")
    lines = server.call("blame", path="long", first_line=7, last_line=8)
    assert re.findall(r"text \d+", lines) == ["text 7", "text 8"]
    server.call("save", label="--json")
    assert p.json("list")["checkpoints"][0]["label"] == "--json"


def test_directory_names_the_project_when_the_agent_started_elsewhere(p: Project) -> None:
    with p.turn() as turn:
        turn.write("a", "1")
    with contextlib.closing(Server(p, "env", "-C", str(p.home))) as server:
        server.carry_out("undo", turn=turn.number, paths=["a"], directory=str(p.root))
    assert p.state() == {}


@pytest.mark.confines
def test_inside_the_sandbox_it_serves_the_allowed_folder_only(p: Project) -> None:
    with p.turn() as turn:
        turn.write("a", "1")
    (p.base / "other").mkdir()
    p.run("save", cwd=p.base / "other")
    with contextlib.closing(Server(p, *p.command("run", "--allow", ".", "--"))) as server:
        server.carry_out("undo", turn=turn.number)
        assert "allowed folders" in server.call("list_turns", fails=True, directory="../other")
    assert p.state() == {}


def test_bad_messages_are_answered_and_the_server_goes_on(p: Project) -> None:
    ping = '{"jsonrpc":"2.0","id":"x","method":"ping"}'
    unheard = '{"jsonrpc":"2.0","method":"tools/call","params":{"name":"save","arguments":{"label":"x"}}}'
    future = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}
    lines = ["{", " " * (1 << 20) + ping, "[]", "7", ping.replace("ping", "pong"), "", unheard,
             json.dumps(json.loads(ping) | {"params": future}), f"[{ping},{unheard}]", ping + "\r"]
    *errors, batch, last = map(json.loads, p.run("mcp", stdin="\n".join(lines).encode()).stdout.splitlines())
    assert [each["error"]["code"] for each in errors] == [-32700, -32700, -32600, -32600, -32601, -32022]
    assert batch == [last] == [{"jsonrpc": "2.0", "id": "x", "result": {}}] and not p.store.exists()


def test_hooks_pass_over_our_tools_and_no_others(p: Project, server: Server) -> None:
    chat = Claude(p)
    chat.prompt("work")
    names = [f"mcp__unturn__{tool['name']}" for tool in server.request("tools/list")["tools"]]
    for name in [*names, "mcp_unturn_undo", "unturn_undo", "unturn-undo", "mcp__unturn_extras__undo"]:
        chat.send("PreToolUse", tool_name=name)
        p.write(name, "written meanwhile")
        chat.send("PostToolUse", tool_name=name)
    p.run("undo")
    assert len(p.state()) == len(names) + 3 and not p.read("mcp__unturn_extras__undo")


# ---- Registering it ----

JSON = '{\n  "mcpServers": {\n    "other": {"command": "x"}\n  },\n  "z": 1\n}\n'
TOML = 'model = "m"\n\n[mcp_servers.other]\ncommand = "x" # mine\n'
FILES = {"claude": ".claude.json", "codex": ".codex/config.toml", "gemini": ".gemini/settings.json",
         "opencode": ".config/opencode/opencode.json", "kilo": ".config/kilo/kilo.json",
         "copilot": ".copilot/mcp-config.json", "qwen": ".qwen/settings.json", "droid": ".factory/mcp.json",
         "cursor": ".cursor/mcp.json", "pi": ".pi/agent/mcp.json"}


def put(p: Project, agent: str, text: str | None) -> None:
    (p.home / FILES[agent]).parent.mkdir(parents=True, exist_ok=True)
    if text is not None:
        (p.home / FILES[agent]).write_bytes(text.encode())


def registered(p: Project, agent: str) -> list[str]:
    """The command that the agent would start."""
    settings = (tomllib if agent == "codex" else json).loads((p.home / FILES[agent]).read_text())
    entry = (settings.get("mcp_servers") or settings.get("mcp") or settings["mcpServers"])["unturn"]
    return [entry["command"], *entry["args"]] if "args" in entry else entry["command"]


@pytest.mark.parametrize("agent, text", [
    *((agent, None) for agent in FILES), ("claude", JSON), ("gemini", JSON), ("gemini", '{"mcpServers":{}}'),
    ("codex", TOML), ("codex", TOML.rstrip()), ("codex", TOML.replace("\n", "\r\n"))])
def test_the_server_is_registered_on_request_and_leaves_no_trace(p: Project, agent: str, text: str) -> None:
    (p.home / ".claude").mkdir()
    put(p, agent, text)
    before = tree_state(p.home)
    p.run("install", agent)
    hooks_only = tree_state(p.home)
    assert p.json("install", agent, "--mcp")["agents"][0]["mcp"]
    assert registered(p, agent) == [str(UNTURN), "mcp"]
    assert not p.json("install", agent)["agents"][0]["changed"]
    p.run("uninstall", agent, "--mcp")
    assert tree_state(p.home) == hooks_only
    p.run("uninstall", agent)
    p.run("install", agent, "--mcp")
    p.run("uninstall", agent)
    assert tree_state(p.home) == before


@pytest.mark.parametrize("agent", FILES)
def test_a_moved_program_is_found_and_mended(p: Project, agent: str) -> None:
    p.run("install", agent, "--mcp")
    file = p.home / FILES[agent]
    file.write_text(file.read_text().replace(f'"{UNTURN}"', '"/moved/unturn"'))
    assert file.name in p.text("doctor", status=1)
    p.run("install", agent)
    assert registered(p, agent) == [str(UNTURN), "mcp"]


@pytest.mark.parametrize("agent, text", [
    ("claude", "{"), ("claude", '{"mcpServers": []}'), ("claude", JSON.replace("other", "unturn")),
    ("codex", TOML.replace("other", '"unturn"')), ("codex", 'mcp_servers = {other = {command = "x"}}\n')])
def test_what_cannot_take_the_server_can_still_get_hooks(p: Project, agent: str, text: str) -> None:
    put(p, agent, text)
    before = tree_state(p.home)
    assert "left as it is" in p.text("install", agent, "--mcp", status=None) and tree_state(p.home) == before
    p.run("install", agent)
    p.run("uninstall", agent)
    assert (p.home / FILES[agent]).read_text() == text


@pytest.mark.parametrize("table", [
    '\ufeff[mcp_servers.unturn]\ncommand = "/old/unturn"\n',
    "  [ mcp_servers.'unturn' ] # undo\n  command='/old/unturn' # it's \"mine\"\n"])
def test_a_table_that_was_typed_by_hand_is_recognised(p: Project, table: str) -> None:
    put(p, "codex", table)
    p.run("install", "codex", "--mcp")
    assert (p.home / FILES["codex"]).read_text() == re.sub("./old/unturn.", f'"{UNTURN}"', table)
    p.run("uninstall", "codex")
    assert not (p.home / FILES["codex"]).exists()


def test_codex_own_notes_go_with_the_table(p: Project) -> None:
    p.run("install", "codex", "--mcp")
    with (p.home / FILES["codex"]).open("a") as file:
        file.write('[mcp_servers.unturn.tools.undo]\napproval_mode = "approve"\n# mine\n[other]\n')
    p.run("uninstall", "codex")
    assert (p.home / FILES["codex"]).read_text() == "# mine\n[other]\n"


@pytest.mark.parametrize("text", [
    '[mcp_servers."unturn.old"]\ncommand = "x"\n', "[mcp_servers.'un turn'.env]\nA = 'b'\n",
    '["mcp_servers.unturn"]\ncommand = "unturn"\n', 'notify = [\n  "unturn.sh",\n]\n'])
def test_what_only_looks_like_the_table_stays(p: Project, text: str) -> None:
    put(p, "codex", text)
    p.run("install", "codex", "--mcp")
    assert registered(p, "codex") == [str(UNTURN), "mcp"]
    p.run("uninstall", "codex")
    assert (p.home / FILES["codex"]).read_text() == text


@pytest.mark.parametrize("value", ['[\n  "[a]",\n]', '"""\na\n"""'])
def test_a_value_of_several_lines_goes_with_the_table(p: Project, value: str) -> None:
    put(p, "codex", f'[mcp_servers.unturn]\ncommand = "unturn"\nmore = {value}\n[other]\n')
    p.run("uninstall", "codex")
    assert (p.home / FILES["codex"]).read_text() == "[other]\n"


@pytest.mark.parametrize("words", ["install codex --mcp", "uninstall codex --mcp", "uninstall codex"])
def test_a_table_that_was_pasted_twice_is_pointed_out(p: Project, words: str) -> None:
    text = f'[mcp_servers.unturn]\ncommand = "{UNTURN}"\n' * 2
    put(p, "codex", text)
    assert "config.toml at line 3" in p.text(*words.split(), status=1)
    assert (p.home / FILES["codex"]).read_text() == text


def test_a_projects_entry_and_a_moved_folder(p: Project) -> None:
    p.run("install", "claude", "--project", "--mcp")
    assert "unturn" in json.loads(p.read(".mcp.json"))["mcpServers"] and not tree_state(p.home)
    shutil.rmtree(p.root / ".claude")
    p.env["CLAUDE_CONFIG_DIR"] = str(p.home / "moved")
    p.run("install", "claude", "--mcp")
    assert (p.home / "moved/.claude.json").stat().st_mode & 0o077 == 0
    p.run("doctor")


def test_an_agent_without_servers_gets_its_hooks_and_says_so(p: Project) -> None:
    assert "hooks only" in p.text("install", "hermes", "--mcp")


def test_a_server_that_cannot_be_removed_is_not_said_to_be_gone(p: Project) -> None:
    p.run("install", "claude", "--mcp")
    file = p.home / ".claude.json"
    file.write_text(file.read_text() + "}")
    for flags in ([], ["--mcp"]):
        assert f"cannot parse {file}".encode() in p.run("uninstall", "claude", *flags, status=1).stderr


def test_a_mistyped_directory_does_not_stand_for_this_project(p: Project, server: Server) -> None:
    turn = Claude(p).turn("here", "echo 1 > file")
    for directory in ("other-project", "~/other-project", "file"):
        assert "cannot work in" in server.call("undo", fails=True, turn=turn, directory=directory)
    assert '"here"' in server.call("list_turns", directory="~/../work")


def test_the_start_of_a_very_long_line_is_shown(p: Project, server: Server) -> None:
    p.write("minified", "x" + "\u20ac" * 20000)
    p.save()
    answer = server.call("blame", path="minified")
    assert "\u20ac" * 10000 + "\n... " in answer and len(answer.encode()) < 33 << 10

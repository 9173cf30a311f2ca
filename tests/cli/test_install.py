"""`install`, `uninstall` and `doctor`."""

import hashlib
import json
import os
import re
import shutil
import subprocess
from itertools import product
from pathlib import Path

import pytest

from support.hook_switches import SWITCHES, Switch, assert_doctor_knows
from support.hooks import Replay, turns
from support.project import ODD_BYTE, UNTURN, Project, tree_state

SETTINGS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json",
            "gemini": ".gemini/settings.json", "opencode": ".config/opencode/tui.json",
            "hermes": ".hermes/config.yaml"}

THEIRS = '{"hooks": [{"type": "command", "command": "say done"}]}'
JSON_TEXTS = [
    "{}", "{\n}\n", '{"z":1,"a":2}', '{\n\t"z": 1 // why\n}\n', '{\r\n  "z": [1.5e3, null],\r\n}\r\n',
    '\ufeff// top\n{ /* nothing yet */ }', '{\n  "hooks": {},\n  "plugin": []\n}\n',
    '{"hooks": {"Stop": [], "AfterAgent": [\n]}, "s": "// \\" \\ud800"}',
    f'{{\n    "hooks": {{\n        "Stop": [{THEIRS}],\n        "SessionStart": [\n            {THEIRS}\n'
    '        ]\n    },\n    "plugin": ["other"]\n}',
]


def put(p, agent, text):
    file = p.home / SETTINGS[agent]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def is_subsequence(short, long):
    rest = iter(long)
    return all(byte in rest for byte in short)


def findings(p, check, status=None):
    return [row for row in p.json("doctor", status=status)["checks"] if row["check"] == check]


@pytest.mark.parametrize("agent, text", [*product(["claude", "opencode"], JSON_TEXTS)])
def test_settings_keep_every_byte(p, agent, text):
    file = put(p, agent, text)
    file.chmod(0o640)
    before = tree_state(p.home)
    p.run("install", agent)
    installed = file.read_bytes()
    assert b"unturn" in installed and is_subsequence(text.encode(), installed)
    assert not p.json("install", agent)["agents"][0]["changed"]
    if not re.search(r"// \w|,\r", text):
        assert json.loads(installed)
    p.run("uninstall", agent)
    assert tree_state(p.home) == before


def test_each_agent_that_is_found_is_connected_and_leaves_no_trace(p):
    for folder in (".pi/agent", ".claude", ".codex", ".gemini", ".config/opencode", ".hermes", ".copilot",
                   ".qwen", ".factory", ".config/kilo", ".cline", ".cursor", ".vscode"):
        (p.home / folder).mkdir(parents=True)
    (p.home / ".copilot/config.json").write_text("{}")
    before = tree_state(p.home)
    assert len(p.json("install", "--dry-run")["agents"]) == 13 and tree_state(p.home) == before
    assert "Hooks need review" in p.text("install")
    assert not any(b"@EXECUTABLE@" in (data or b"") for _, data in tree_state(p.home).values())
    assert len(p.json("uninstall")["agents"]) == 13
    assert tree_state(p.home) == before


def test_with_no_agent_it_says_what_to_do(p):
    p.env["PATH"] = str(p.base)
    assert "name one" in p.text("install", status=1)
    assert "No agent is connected" in p.text("uninstall")


def test_entries_are_removed_after_the_agent_rewrote_its_settings(p):
    file = put(p, "claude", "{}")
    p.run("install", "claude")
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "theirs"})
    file.write_text(json.dumps(settings | {"model": "x"}, indent=2))
    p.run("uninstall", "claude")
    theirs = {"Stop": [{"hooks": [{"command": "theirs"}]}]}
    assert json.loads(file.read_text()) == {"hooks": theirs, "model": "x"}

    file = put(p, "hermes", "hooks:\n  pre_tool_call:\n  - command: /old/unturn hook hermes\n"
                            "    timeout: 30\n  # theirs\n  - command: audit\nz: 1\n")
    p.run("uninstall", "hermes")
    assert file.read_text() == "hooks:\n  pre_tool_call:\n  # theirs\n  - command: audit\nz: 1\n"


@pytest.mark.parametrize("agent, text", [
    ("claude", '{"a": 1'), ("claude", '{"a": 1 "b": 2}'), ("claude", "[]"), ("claude", '{"hooks": []}'),
    ("claude", '{"a": yes}'), ("claude", "{}\0"), ("gemini", '{"hooks": {"AfterAgent": {}}}'),
    ("gemini", "[" * 1000), ("opencode", '{"plugin": "x"}'), ("hermes", "a: [1"), ("hermes", "- a\n"),
    ("hermes", "hooks: {pre_tool_call: [{command: unturn hook hermes}]}\n"),
    ("hermes", "a: 1\n---\nb: 2\n")])
def test_a_file_that_cannot_be_understood_is_left_alone(p, agent, text):
    file = put(p, agent, text)
    before = tree_state(p.home)
    assert str(file) in p.text("install", agent, status=1)
    assert tree_state(p.home) == before


def test_one_bad_file_does_not_stop_the_other_agents(p):
    put(p, "claude", "{")
    p.run("install", "claude", "codex", status=1)
    assert (p.home / SETTINGS["codex"]).exists()


def test_a_symlinked_file_stays_a_link(p):
    target = p.base / "dotfiles.json"
    target.write_text('{"z": 1}')
    (p.home / ".claude").mkdir()
    (p.home / SETTINGS["claude"]).symlink_to("../../dotfiles.json")
    p.run("install", "claude")
    assert "hooks" in json.loads(target.read_text())
    p.run("uninstall", "claude")
    assert (p.home / SETTINGS["claude"]).is_symlink() and target.read_text() == '{"z": 1}'


@pytest.mark.parametrize("agent, variable, file", [
    ("pi", "PI_CODING_AGENT_DIR", "extensions/unturn/index.ts"),
    ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
    ("codex", "CODEX_HOME", "hooks.json"), ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/unturn.ts"),
    ("copilot", "COPILOT_HOME", "hooks/unturn.json"), ("qwen", "QWEN_HOME", "settings.json"),
    ("droid", "FACTORY_HOME_OVERRIDE", ".factory/settings.json"),
    ("kilo", "XDG_CONFIG_HOME", "kilo/plugins/unturn.ts"),
    ("hermes", "HERMES_HOME", "plugins/unturn/plugin.yaml")])
def test_home_variables_are_respected(p, agent, variable, file):
    p.env[variable] = str(p.base / "moved")
    p.run("install", agent)
    assert (p.base / "moved" / file).exists() and tree_state(p.home) == {}


def test_a_project_has_settings_of_its_own(p):
    p.run("install", "claude", "pi", "--project")
    assert p.read(".claude/settings.local.json") and tree_state(p.home) == {}
    assert findings(p, "claude")[0]["message"] == "connected in this project"
    assert "no settings per project" in p.text("install", "hermes", "--project", status=1)
    p.run("uninstall", "--project")
    assert p.state() == {}


def test_codex_is_said_to_miss_a_projects_hooks_in_its_worktrees(p):
    assert "--worktree" in p.text("install", "codex", "--project")
    assert "--worktree" not in p.text("install", "codex")


def test_doctor_notices_an_agent_that_is_connected_twice(p):
    p.run("install", "pi")
    p.run("install", "pi", "--project")
    assert findings(p, "pi")[-1]["remedy"] == "run `unturn uninstall pi --project`"


def test_a_command_of_the_users_own_stays(p):
    own = p.home / ".claude/commands/checkpoint.md"
    own.parent.mkdir(parents=True)
    own.write_text("Commit everything.")
    assert "is your own" in p.text("install", "claude")
    p.run("uninstall", "claude")
    assert own.read_text() == "Commit everything."


def test_the_installed_command_works_and_a_moved_program_is_noticed(p):
    copy = p.base / "it's a folder" / "unturn"
    copy.parent.mkdir()
    shutil.copy(UNTURN, copy)
    subprocess.run([copy, "install", "gemini"], env=p.env, check=True, capture_output=True)
    group, = json.loads((p.home / SETTINGS["gemini"]).read_text())["hooks"]["BeforeTool"]
    assert group["hooks"][0]["timeout"] == 30_000
    assert re.search(group["matcher"], "mcp_write") and not re.search(group["matcher"], "read_file")

    def call():
        return subprocess.run(["sh", "-c", group["hooks"][0]["command"]], env=p.env, capture_output=True,
                              input=json.dumps(Replay(p, "gemini").payload("02")).encode()).returncode

    assert call() == 0 and list(turns(p)) == ["PROMPT_ONE"]
    copy.unlink()
    assert call() == 0
    finding, = findings(p, "gemini", status=1)
    assert "moved" in finding["message"] and "unturn install gemini" in finding["remedy"]
    p.run("install", "gemini")
    assert len(json.loads((p.home / SETTINGS["gemini"]).read_text())["hooks"]["BeforeTool"]) == 1
    assert findings(p, "gemini", status=0)[0]["status"] == "ok"


@pytest.mark.parametrize("agent, off, harmless, switch", [
    ("gemini", {"hooksConfig": {"enabled": False}}, {"disableAllHooks": False}, "hooksConfig.enabled"),
    ("claude", {"disableAllHooks": True}, {"hooksConfig": {"enabled": False}}, "disableAllHooks"),
])
def test_doctor_names_the_switch_that_this_agent_obeys(p, agent, off, harmless, switch):
    file = put(p, agent, json.dumps(harmless))
    p.run("install", agent)
    assert findings(p, agent, status=0)[0]["status"] == "ok"
    file.write_text(json.dumps(json.loads(file.read_text()) | off))
    assert findings(p, agent, status=1)[0]["remedy"] == f"remove `{switch}` from {file}"


def test_doctor_notices_hooks_that_are_missing_or_switched_off(p):
    file = put(p, "claude", "{}")
    assert findings(p, "claude", status=0)[0]["remedy"] == "run `unturn install claude`"
    p.run("install", "claude")
    settings = json.loads(file.read_text())
    file.write_text(json.dumps(settings | {"disableAllHooks": True}))
    assert "switched off" in findings(p, "claude", status=1)[0]["message"]
    del settings["hooks"]["Stop"]
    file.write_text(json.dumps(settings))
    assert "lacks hooks" in findings(p, "claude", status=1)[0]["message"]


def test_approvals_are_left_to_the_user(p):
    p.run("install", "codex", "hermes")
    assert "not enabled" in findings(p, "hermes", status=1)[0]["message"]
    assert "not trusted" in findings(p, "codex")[0]["message"]
    file = p.home / SETTINGS["codex"]
    with (p.home / ".codex/config.toml").open("x") as config:
        for event, (group,) in json.loads(file.read_text())["hooks"].items():
            name = re.sub("(?<=.)([A-Z])", r"_\1", event).lower()
            identity = json.dumps({"event_name": name, "hooks": [group["hooks"][0] | {"async": False}]},
                                  sort_keys=True, separators=(",", ":"))
            digest = hashlib.sha256(identity.encode()).hexdigest()
            print(f'[hooks.state."{file}:{name}:0:0"]\ntrusted_hash = "sha256:{digest}"', file=config)
    assert findings(p, "codex")[0]["status"] == "ok"


def test_doctor_checks_the_settings_and_the_store(p):
    checks = [row["check"] for row in p.json("doctor")["checks"]]
    assert checks[:5] == ["settings", "store", "workspace", "watcher", "sandbox"]
    p.configure(enabled=False)
    assert findings(p, "settings", status=0)[0]["remedy"] == "run `unturn enable`"
    p.config.write_text("checkpoints: [")
    assert str(p.config) in findings(p, "settings", status=1)[0]["message"]


@pytest.mark.parametrize("folder", [b"it's\ta folder", b"caf" + ODD_BYTE])
def test_a_hook_runs_in_dash_and_an_older_one_is_mended(p, folder):
    copy = p.base / os.fsdecode(folder) / "unturn"
    copy.parent.mkdir()
    shutil.copy(UNTURN, copy)
    settings = p.home / SETTINGS["gemini"]
    settings.parent.mkdir()
    old = {"type": "command", "command": r"$'/a\011b/unturn' hook gemini || true"}
    settings.write_text(json.dumps({"hooks": {"BeforeAgent": [{"hooks": [old]}]}}))
    subprocess.run([copy, "install", "gemini"], env=p.env, check=True, capture_output=True)
    group, = json.loads(settings.read_text())["hooks"]["BeforeAgent"]
    subprocess.run(["dash", "-c", group["hooks"][0]["command"]], env=p.env, check=True,
                   input=json.dumps(Replay(p, "gemini").payload("02")).encode())
    assert list(turns(p)) == ["PROMPT_ONE"]


@pytest.mark.parametrize("switch", SWITCHES, ids=lambda switch: f"{switch.agent}-{switch.name}")
def test_doctor_knows_what_keeps_hooks_from_running(p: Project, switch: Switch) -> None:
    p.run("install", switch.agent, *["--project"] * switch.project)
    switch.change(p)
    assert_doctor_knows(p, switch)


@pytest.mark.parametrize("config, is_off", [
    ("features.hooks=false", True), ('features = {apps = true, "hooks" = false}', True),
    ("[features]\ncodex_hooks = false", True), ("[features]\n# hooks = false", False),
    ("[other]\nhooks = false", False), ("features = {plugin_hooks = false}", False)])
def test_doctor_reads_each_spelling_of_codexs_feature(p: Project, config: str, is_off: bool) -> None:
    p.run("install", "codex")
    (p.home / ".codex/config.toml").write_text(config)
    assert ("switched off" in findings(p, "codex")[0]["message"]) == is_off


@pytest.mark.parametrize("agent, old, new, member", [
    ("qwen", '{"hooks": [', '{"matcher": "edit", "hooks": [', "matcher"),
    ("claude", '"timeout"', '"async": true, "timeout"', "async"),
    ("cursor", '"timeout"', '"matcher": "Shell", "timeout"', "matcher")])
def test_doctor_notices_a_restricted_hook(p: Project, agent: str, old: str, new: str, member: str) -> None:
    file = Path(p.json("install", agent)["agents"][0]["files"][0]["path"])
    file.write_text(file.read_text().replace(old, new))
    assert f"remove `{member}`" in findings(p, agent, status=1)[0]["remedy"]


@pytest.mark.parametrize("new", ['"type": "prompt", ', '"type": 1, ', ""])
@pytest.mark.parametrize(
    "agent", ["claude", "codex", "gemini", "qwen", "droid", "copilot", "cursor", "vscode"])
def test_doctor_notices_a_hook_of_another_type(p: Project, agent: str, new: str) -> None:
    file = Path(p.json("install", agent)["agents"][0]["files"][0]["path"])
    file.write_text(file.read_text().replace('"type": "command", ', new, 1))
    assert '"type": "command"' in findings(p, agent, status=1)[0]["remedy"]


def test_a_setting_in_the_project_outranks_the_users(p: Project) -> None:
    put(p, "claude", '{"disableAllHooks": true}')
    p.write(".claude/settings.local.json", '{"disableAllHooks": false}')
    p.run("install", "claude")
    assert findings(p, "claude", status=0)[0]["message"] == "connected"


@pytest.mark.parametrize("agent", ["cursor", "vscode"])
def test_an_agent_that_was_never_run_is_not_called_connected(p: Project, agent: str) -> None:
    assert "connected" not in p.text("install", agent)
    assert findings(p, agent, status=0)[0]["message"].startswith("installed, but never tried")


@pytest.mark.parametrize("text", ['{"disabledHooks": ["5c1f0f4e"]}', '{"disableAllHooks": true}'])
def test_doctor_doubts_where_copilots_settings_may_stop_the_hooks(p: Project, text: str) -> None:
    p.run("install", "copilot")
    p.write(p.home / ".copilot/settings.json", text)
    finding, = findings(p, "copilot", status=0)
    assert finding["status"] == "warning" and "connected" not in finding["message"]


def test_droids_other_file_of_hooks_gets_the_events_that_it_would_hide(p: Project) -> None:
    file = p.home / ".factory/hooks.json"
    p.write(file, f'{{"Stop": [{THEIRS}]}}')
    before = tree_state(p.home)
    p.run("install", "droid")
    assert list(json.loads(file.read_text())) == ["Stop"] and "hook droid" in file.read_text()
    p.run("uninstall", "droid")
    assert tree_state(p.home) == before


@pytest.mark.parametrize("text", [
    '{"version": 1}', '{\n  "version": 1,\n  "hooks": {"stop": [{"command": "x"}]}\n}'])
def test_cursors_hooks_keep_every_byte(p: Project, text: str) -> None:
    file = p.home / ".cursor/hooks.json"
    p.write(file, text)
    p.run("install", "cursor")
    assert json.loads(file.read_text())["hooks"]["stop"][-1]["command"].endswith("hook cursor || true")
    p.run("uninstall", "cursor")
    assert file.read_text() == text


def test_install_does_not_call_hooks_connected_that_will_not_run(p: Project) -> None:
    file = put(p, "claude", '{"disableAllHooks": true}')
    said = p.text("install", "claude", "gemini")
    assert "Claude Code: installed" in said and f"remove `disableAllHooks` from {file}" in said
    assert "Gemini CLI: connected" in said and said.count("Not protected yet") == 1
    rows = p.json("install", "claude", "gemini")["agents"]
    assert [row["problem"] for row in rows] == ["all hooks are switched off", None]


def test_doctor_notices_seconds_where_milliseconds_are_wanted(p: Project) -> None:
    p.run("install", "gemini")
    file = p.home / SETTINGS["gemini"]
    file.write_text(file.read_text().replace('"timeout": 30000', '"timeout": 60'))
    finding, = findings(p, "gemini", status=1)
    assert "remove `timeout`" in finding["remedy"]


@pytest.mark.parametrize("agent", ["gemini", "qwen"])
def test_a_projects_hooks_are_not_connected_in_a_folder_below_it(p: Project, agent: str) -> None:
    p.sh("git init -q; mkdir below")
    p.run("install", agent, "--project")
    assert findings(p, agent)[0]["message"] == "connected in this project"
    finding, = [row for row in p.json("doctor", cwd=p.root / "below")["checks"] if row["check"] == agent]
    assert finding["status"] == "warning" and f"start it in {p.root}," in finding["remedy"]

"""`store forget`, `clear`, `clear-legacy` and `move`."""

import hashlib
import shutil

import pytest

from support import store
from support.console import on_console
from support.project import paths

SECRET = "hunter2-" * 4


def test_forget_leaves_no_trace_in_packs_catalog_or_cache(p):
    p.write("a", "old")
    p.write("conf/.env", SECRET + "1")
    p.save()
    with p.turn() as turn:
        turn.write("conf/.env", SECRET + "2")
        turn.write("a", "new")
    p.run("store", "forget", "conf/.env", status=2)
    assert store.holds(p, SECRET.encode())
    assert p.json("store", "forget", "conf/.env", "--yes")["checkpoints"] == 3
    for trace in (SECRET.encode(), *(hashlib.sha256(f"{SECRET}{n}".encode()).digest() for n in "12")):
        assert not store.holds(p, trace)
    assert [(g["path"], g["reason"]) for g in p.json("ls", 1)["gaps"]] == [("conf/.env", "forgotten")]
    p.run("store", "verify")
    assert paths(p.json("undo")["changes"]) == ["a"]
    assert p.read("conf/.env") == SECRET + "2"
    p.run("store", "forget", "conf/.env", "--yes")


@pytest.mark.parametrize("options", [[], ["--all"]])
@pytest.mark.parametrize("forgotten", ["keys/deep/id", "keys"])
def test_no_restore_deletes_a_forgotten_file(p, forgotten, options):
    p.save()
    p.write("keys/deep/id", SECRET)
    p.sh("chmod 700 keys")
    p.session("echo new >a")
    p.run("store", "forget", forgotten, "--yes")
    assert not store.holds(p, SECRET.encode())
    assert p.run("restore", 1, *options, status=None).returncode in (0, 3)
    assert (p.read("keys/deep/id"), p.read("a")) == (SECRET, None)
    assert (p.root / "keys").stat().st_mode & 0o777 == 0o700


def test_forget_reaches_other_workspaces_and_names_copies(p):
    outside = p.home / ".netrc"
    outside.write_text(SECRET)
    with p.turn() as turn:
        turn.write(outside, SECRET + " again")
    p.write("../other/copy", SECRET)
    p.run("-C", "../other", "save")
    copies = p.json("store", "forget", outside, "--yes")["copies"]
    assert [(c["workspace"], c["path"]) for c in copies] == [(str(p.base / "other"), "copy")]
    assert not store.holds(p, b" again")
    p.run("store", "forget", "../other", "--yes")
    assert not store.holds(p, SECRET.encode())
    p.run("-C", "../other", "restore", 1, status=None)
    assert p.read("../other/copy") == SECRET
    p.run("-C", "../other", "save")
    assert p.text("-C", "../other", "cat", "2", "copy") == SECRET
    p.run("store", "verify")


@pytest.mark.parametrize("back", [["undo"], ["restore", 1], ["restore", 1, "--all"]])
@pytest.mark.parametrize("made_again", [False, True])
def test_going_back_names_a_forgotten_file_that_a_turn_deleted(p, back, made_again):
    p.write("key", SECRET)
    p.session("rm key; echo new >a")
    p.run("store", "forget", "key", "--yes")
    assert not store.holds(p, SECRET.encode())
    if made_again:
        p.write("key", "another")
    assert paths(p.json(*back, status=3)["unprotected"]) == ["key"]
    assert (p.read("key"), p.read("a")) == ("another" if made_again else None, None)


def test_forget_finds_a_workspace_that_has_moved(p):
    p.write("../first/.env", SECRET)
    p.run("-C", "../first", "save")
    p.sh("mkdir ../deep; mv ../first ../deep/down")
    p.run("store", "forget", "../deep/down/.env", "--yes")
    assert not store.holds(p, SECRET.encode())


def test_forget_offers_to_drop_transcripts(p):
    p.write(".env", SECRET)
    (p.base / "chat.jsonl").write_text(f"the file says {SECRET}\n")
    p.run("event", "turn-start", "--session", "chat", "--transcript", p.base / "chat.jsonl")
    assert "--transcripts" in p.text("store", "forget", ".env", "--yes")
    assert store.holds(p, SECRET.encode())
    with on_console(p, "store", "forget", ".env") as console:
        for question in ("Erase .env", "Drop them now"):
            console.expect(question)
            console.type("y\n")
        assert "Dropped the stored transcripts of 1 conversation" in console.finish()
    assert not store.holds(p, SECRET.encode())


def test_forgetting_an_unknown_path_is_refused(p):
    p.save()
    assert "no checkpoint holds" in p.text("store", "forget", "typo", "--yes", status=1)
    assert p.json("ls", 1)["gaps"] == []


@pytest.mark.parametrize("damaged", [False, True])
def test_clear_deletes_only_what_unturn_made(p, damaged):
    foreign = ["notes.txt", "packs/1.pack", "logs/other.log", "legacy-file", "../kept/file"]
    for name in foreign:
        (p.store / name).parent.mkdir(parents=True, exist_ok=True)
        (p.store / name).write_text("mine")
    (p.store / "legacy-link").symlink_to("../kept")
    (p.store / "legacy-1/locked").mkdir(parents=True)
    (p.store / "legacy-1/locked/link").symlink_to(p.base / "kept")
    (p.store / "legacy-1/locked").chmod(0o500)
    p.obey_permissions()
    p.write("a", SECRET)
    p.save()
    if damaged:
        (p.store / "unturn.db").unlink()
    p.run("store", "clear", "--yes")
    assert [(p.store / name).read_text() for name in foreign] == ["mine"] * len(foreign)
    assert sorted(f.name for f in p.store.glob("legacy-*")) == ["legacy-file", "legacy-link"]
    assert store.packs(p) == [] and not store.holds(p, str(p.root).encode())
    assert p.run("cat", p.save(), "a").stdout == SECRET.encode()


def test_a_session_goes_on_after_the_store_is_cleared(p):
    with p.turn() as turn:
        turn.write("a", "one")
        p.run("store", "clear", "--yes")
    with p.turn() as turn:
        turn.write("a", "two")
    p.run("undo")
    assert p.read("a") == "one"


def test_a_run_does_not_call_its_start_safe_once_the_store_is_cleared(p):
    said = p.text("run", "--", "unturn", "store", "clear", "--yes")
    assert "was the store cleared" in said and "safe" not in said


def test_move_attaches_history_to_a_copy(p):
    p.write("a", "old")
    session = p.session("echo new >a")
    shutil.copytree(p.root, p.base / "copy")
    assert "no history" in p.text("store", "move", "../typo", "../copy", status=1)
    assert "No such file" in p.text("store", "move", ".", "../typo", status=1)
    p.run("-C", "../copy", "save")
    assert "--force" in p.text("store", "move", ".", "../copy", status=1)
    p.run("store", "move", ".", "../copy", "--force")
    assert p.json("list")["checkpoints"] == []
    p.run("-C", "../copy", "restore", session)
    assert (p.read("../copy/a"), p.read("a")) == ("old", "new\n")
    assert sorted(w["state"] for w in p.json("store")["workspaces"]) == ["live", "orphan"]

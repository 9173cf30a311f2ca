"""Going back plans from the watcher, and scans where a write that the watcher missed could matter."""

import contextlib
import mmap
import os

import pytest

from support.project import numbered, paths

pytestmark = pytest.mark.linux_only


@pytest.fixture(autouse=True)
def files(p):
    p.env.pop("UNTURN_WATCH", None)
    p.write("d/edited", numbered())
    p.write("e/other", numbered())
    yield
    p.run("watch", "stop", status=None)


@pytest.fixture
def turn(p):
    """A finished turn. The watcher starts after it, so that nothing scans in the background."""
    p.env["UNTURN_WATCH"] = "never"
    with p.turn(tools=False) as turn:
        p.write("d/edited", numbered(n3="agent"))
    del p.env["UNTURN_WATCH"]
    p.run("watch", "start")
    return turn.number


def write_unseen(p, path, text):
    os.link(p.root / path, p.base / "link")
    (p.base / "link").write_text(text)
    (p.base / "link").unlink()


@pytest.mark.parametrize("command", [["undo"], ["undo", 1], ["undo", "--all"], ["restore", 1]])
def test_a_path_outside_the_plan_is_neither_looked_at_nor_touched(p, turn, command):
    write_unseen(p, "e/other", "mine")
    safety = p.json(*command)["safety"]
    assert (p.read("d/edited"), p.read("e/other")) == (numbered(), "mine")
    assert p.text("cat", safety, "e/other") == numbered()


@pytest.mark.parametrize("command", [["undo"], ["restore", 1]])
@pytest.mark.parametrize("mine", ["mine 20", "a longer line of mine"])
def test_a_missed_edit_to_a_planned_path_is_merged_as_the_dry_run_says(p, turn, command, mine):
    write_unseen(p, "d/edited", numbered(n3="agent", n20=mine))
    plan = p.json(*command, "--dry-run")
    assert paths(plan["kept"]) == ["d/edited"]
    p.run(*command, "--plan", plan["plan"])
    assert p.read("d/edited") == numbered(n20=mine)


def test_a_missed_edit_that_ends_a_conflict_is_found(p, turn):
    p.write("d/edited", numbered(n3="mine"))
    p.save()
    write_unseen(p, "d/edited", numbered(n3="agent"))
    p.run("undo")
    assert p.read("d/edited") == numbered()


def test_a_missed_edit_that_ends_a_conflict_keeps_undo_from_passing_over_its_turn(p):
    p.env["UNTURN_WATCH"] = "never"
    for path in ("d/edited", "e/other"):
        with p.turn(tools=False):
            p.write(path, numbered(n3="agent"))
    p.write("e/other", numbered(n3="mine"))
    assert paths(p.json("undo", status=None)["conflicts"]) == ["e/other"]
    del p.env["UNTURN_WATCH"]
    p.run("watch", "start")
    p.save()
    write_unseen(p, "e/other", numbered(n3="agent"))
    p.run("undo")
    assert (p.read("d/edited"), p.read("e/other")) == (numbered(n3="agent"), numbered())


def test_a_missed_edit_outlasts_a_redo(p, turn):
    p.run("undo")
    p.save()
    write_unseen(p, "d/edited", numbered(n20="mine"))
    p.run("redo")
    assert p.read("d/edited") == numbered(n3="agent", n20="mine")


def test_a_write_to_a_page_that_is_already_dirty_is_found(p, turn):
    """That changes no time either, so even a scan must be told to read the file."""
    with open(p.root / "d/edited", "r+b") as file, contextlib.closing(mmap.mmap(file.fileno(), 0)) as page:
        page[-3:-1] = b"30"
        p.run("watch", "start")
        p.save()
        page[-3:-1] = b"me"
        p.run("undo", "--force")
    assert p.read("d/edited") == numbered(n30="text me")


@pytest.mark.parametrize("options", [["--all"], ["e"], ["e/other"], ["."]])
def test_an_exact_restore_finds_a_missed_write_to_any_path(p, turn, options):
    write_unseen(p, "e/other", "mine")
    safety = p.json("restore", turn, *options)["safety"]
    assert (p.read("e/other"), p.text("cat", safety, "e/other")) == (numbered(), "mine")


def test_so_does_the_restore_of_a_save(p, turn):
    number = p.save()
    write_unseen(p, "e/other", "mine")
    p.run("restore", number)
    assert p.read("e/other") == numbered()


@pytest.mark.parametrize("command", [["undo"], ["undo", "TURN"], ["restore", "TURN"]])
def test_a_missed_write_of_an_open_turn_goes_with_it(p, turn, command):
    number = p.start_turn(tools=False).number
    write_unseen(p, "e/other", "agent")
    p.run(*[number if word == "TURN" else word for word in command])
    assert (p.read("d/edited"), p.read("e/other")) == (numbered(n3="agent"), numbered())

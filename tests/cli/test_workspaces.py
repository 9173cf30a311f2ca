"""Which workspace a directory belongs to, through renames, deletion and nesting."""

import pytest

from support.project import paths


def labels(p, place):
    return [c["label"] for c in p.json("list", cwd=p.base / place)["checkpoints"]]


def test_a_repository_is_one_workspace_and_each_worktree_another(p):
    p.sh("git init -q; mkdir sub; git commit -qm x --allow-empty; git worktree add -q ../linked")
    p.run("save", "from below", cwd=p.root / "sub")
    p.run("save", "linked", cwd=p.base / "linked")
    assert (labels(p, "work"), labels(p, "linked")) == (["from below"], ["linked"])


def test_looking_passes_a_nested_repository_that_has_no_history(p):
    p.sh("git init -q nested")
    p.save("outer")
    assert labels(p, "work/nested") == ["outer"]


def test_with_nothing_to_undo_a_nested_workspace_is_named(p):
    p.sh("git init -q nested")
    p.save()
    p.run("run", "--", "touch", "a", cwd=p.root / "nested")
    assert str(p.root / "nested") in p.text("undo")


def test_a_repository_in_the_home_directory_is_not_chosen(p):
    p.sh("git init -q ~; mkdir ~/project")
    assert p.json("save", cwd=p.home / "project")["checkpoint"]["workspace"] == str(p.home / "project")


def test_a_directory_made_again_keeps_its_history(p):
    p.write("a", "old")
    p.save("mark")
    p.sh("cd ..; rm -r work; mkdir work")
    p.run("restore", "mark")
    assert p.read("a") == "old"


def test_a_newcomer_beside_the_renamed_workspace_starts_afresh(p):
    p.save("original")
    p.sh("cd ..; mv work renamed; mkdir work")
    p.save("newcomer")
    assert (labels(p, "renamed"), labels(p, "work")) == (["original"], ["newcomer"])


def test_a_workspace_that_turns_up_later_takes_its_history_back(p):
    p.write("a", "old")
    session = p.session("echo new >a")
    p.sh("cd ..; mkdir archive; mv work archive/moved; mkdir work")
    p.save("newcomer")
    assert paths(p.json("undo", session, cwd=p.base / "archive/moved")["changes"]) == ["a"]
    assert p.read("../archive/moved/a") == "old"
    assert "newcomer" not in labels(p, "archive/moved") and labels(p, "work") == ["newcomer"]


def test_a_session_follows_its_renamed_workspace(p):
    with p.turn() as agent:
        agent.write("a", "x")
    p.root = p.root.rename(p.base / "renamed")
    with p.turn() as agent:
        agent.write("b", "x")
    p.run("undo")
    assert list(p.state()) == ["a"]


def test_undo_works_from_inside_the_deleted_workspace(p):
    p.write("a", "old")
    p.sh("unturn run -- rm -r ../work; unturn undo | grep 'must cd there again'")
    assert p.read("a") == "old"
    p.sh("unturn run -- rm a")
    assert p.json("undo")["notes"] == []


def test_a_folder_that_returns_to_its_path_takes_its_history_back(p):
    p.save("original")
    p.sh("cd ..; mkdir away; mv work away/original; mkdir work")
    p.save("stand-in")
    p.sh("cd ..; mv work away/stand-in; mv away/original work")
    assert (labels(p, "work"), labels(p, "away/stand-in")) == (["original"], ["stand-in"])


@pytest.mark.newer_calls
def test_a_session_follows_when_its_symlink_became_a_folder(p):
    p.write("a", "old")
    p.sh("ln -s work ../link")
    p.root = p.base / "link"
    with p.turn() as agent:
        agent.write("b", "x")
    p.sh("sleep .02; cd ..; rm link; cp -r work link")
    for content in ("good", "bad"):
        with p.turn() as agent, agent.tool("--tool", "terminal", "--command", "./script"):
            p.write("a", content)
    p.run("undo")
    assert (p.read("a"), p.read("../work/a")) == ("good", "old")

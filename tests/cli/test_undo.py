"""undo, redo and restore: the agent's changes go and everyone else's stay."""

import os

import pytest

from support.project import numbered, paths


def reasons(items):
    return {item["path"]: item["reason"] for item in items}


@pytest.fixture(params=["undo", "restore"])
def way_back(request):
    """For a last turn the two must agree, though one merges backwards and the other forwards."""
    return request.param


def test_a_hand_edit_in_the_same_file_stays(p, way_back):
    p.write("f", numbered())
    with p.turn() as agent:
        agent.write("f", numbered(n3="agent"))
    p.write("f", numbered(n3="agent", n20="mine"))
    report = p.json(way_back, agent.number)
    assert p.read("f") == numbered(n20="mine")
    assert reasons(report["kept"]) == {"f": "hand-edit"}
    assert p.json(way_back, agent.number)["changes"] == []
    p.run(way_back, agent.number, "--all")
    assert p.read("f") == numbered()
    p.run("redo")
    assert p.read("f") == numbered(n20="mine")


@pytest.mark.parametrize("old, agents, mine, reason", [
    (numbered(), numbered(n3="agent"), numbered(n3="mine"), "overlap"),
    ("\0old", "\0agent", "\0mine", "binary"),
    (None, numbered(), numbered(n3="mine"), "edited"),
    (numbered(), numbered(n3="agent"), None, "deleted"),
])
def test_a_conflict_leaves_its_file_and_the_rest_goes_ahead(p, way_back, old, agents, mine, reason):
    if old:
        p.write("f", old)
    with p.turn() as agent:
        agent.write("f", agents)
        agent.write("other", "new")
    p.write("f", mine) if mine else p.sh("rm f")
    assert reasons(p.json(way_back, agent.number, status=3)["conflicts"]) == {"f": reason}
    assert (p.read("f"), p.read("other")) == (mine, None)


def test_markers_show_both_sides_and_a_bare_undo_returns_to_the_conflict(p):
    p.write("f", numbered())
    with p.turn() as agent:
        agent.write("earlier", "stays")
    with p.turn() as agent:
        agent.write("f", numbered(n3="agent", n20="agent"))
    p.write("f", numbered(n3="mine", n20="agent"))
    p.run("undo", status=3)
    assert reasons(p.json("undo", "--markers", status=3)["conflicts"]) == {"f": "markers"}
    assert p.read("f") == numbered(n3="<<<<<<< kept\nmine\n=======\ntext 3\n>>>>>>> restored")
    assert p.read("earlier") == "stays"


def test_line_endings_and_other_encodings_keep_their_bytes(p, way_back):
    def text(first, last):
        return first + b"\r\n" + b"caf\xe9\r\n" * 5 + last

    p.write("f", text(b"a", b"z"))
    with p.turn() as agent:
        agent.write("f", text(b"agent", b"z"))
    p.write("f", text(b"agent", b"mine\xff"))
    p.run(way_back, agent.number)
    assert (p.root / "f").read_bytes() == text(b"a", b"mine\xff")


def test_mode_and_contents_are_merged_apart(p, way_back):
    p.sh("echo old | tee a b; chmod 644 a b")
    with p.turn() as agent:
        agent.shell("echo new >a; chmod 755 b")
    p.sh("chmod 600 a; echo mine >b")
    p.run(way_back, agent.number)
    assert p.state() == {"a": ("-rw-------", b"old\n"), "b": ("-rw-r--r--", b"mine\n")}


def test_a_hand_edit_follows_its_file_through_renames(p, way_back):
    p.write("a", numbered())
    with p.turn() as first:
        first.shell("mkdir d; mv a d/b; sed -i 's/text 1$/agent/' d/b")
    p.sh("sed -i 's/text 10$/mine/' d/b")
    with p.turn() as second:
        second.shell("mv d/b c")
    p.sh("sed -i 's/text 20$/also mine/' c")
    p.run(way_back, "chat")
    assert os.listdir(p.root) == ["a"]
    assert p.read("a") == numbered(n10="mine", n20="also mine")
    assert p.json("restore", "chat")["changes"] == []
    p.run("redo")
    assert p.read("c") == numbered(n1="agent", n10="mine", n20="also mine")
    p.run("restore", "chat")
    assert p.state().keys() == {"a"} and p.read("a") == numbered(n10="mine", n20="also mine")


def test_an_edit_that_cannot_follow_a_rename_stays_where_it_is(p, way_back):
    p.write("a", numbered())
    with p.turn() as agent:
        agent.shell("mv a b; sed -i 's/text 1$/agent/' b")
    p.write("b", numbered(n1="mine"))
    assert reasons(p.json(way_back, agent.number, status=3)["conflicts"]) == {"b": "edited"}
    assert (p.read("a"), p.read("b")) == (numbered(), numbered(n1="mine"))


def test_a_folder_stays_for_what_is_in_it(p, way_back):
    p.write(".gitignore", "*.o\n")
    with p.turn(tools=False) as agent:
        p.sh("mkdir mine built cloned; touch mine/a built/a built/a.o cloned/a; git init -q cloned")
    p.write("mine/notes", "mine")
    report = p.json(way_back, agent.number)
    assert sorted(p.state()) == [".gitignore", "built", "built/a.o", "cloned", "mine", "mine/notes"]
    assert reasons(report["left"]) == {"built/a.o": "ignored", "cloned/.git": "repository"}


def test_a_file_comes_back_over_a_folder_only_when_all_in_it_can_go(p, way_back):
    p.sh("echo '*.o' >.gitignore; echo old >f")
    with p.turn(tools=False) as agent:
        p.sh("rm f; mkdir f; echo x >f/x; echo built >f/x.o")
    assert reasons(p.json(way_back, agent.number, status=3)["conflicts"]) == {"f": "in-the-way"}
    safety = p.json(way_back, agent.number, "--all")["safety"]
    assert p.read("f") == "old\n"
    assert p.text("cat", safety, "f/x.o") == "built\n"


def test_a_deleted_file_gets_its_folder_back(p):
    p.sh("mkdir -m 750 d; echo a >d/a; echo b >d/b")
    with p.turn() as agent:
        agent.shell("rm d/a")
    p.sh("rm -r d")
    p.run("undo")
    assert {path: data for path, (_, data) in p.state().items()} == {"d": None, "d/a": b"a\n"}
    assert p.state()["d"][0] == "drwxr-x---"


def test_a_file_that_outgrew_the_limit_is_saved_before_it_is_replaced(p, way_back):
    p.configure(max_file_size_mb=1)
    p.write("log", "short")
    with p.turn() as agent:
        agent.write("log", "x" * (2 << 20))
    p.run(way_back, agent.number)
    assert p.read("log") == "short"
    p.run("redo")
    assert p.read("log") == "x" * (2 << 20)


def test_a_new_file_too_large_to_save_stays_and_is_named(p, way_back):
    p.configure(max_file_size_mb=1)
    with p.turn() as agent:
        agent.shell("truncate -s 2M dump; touch small")
    assert reasons(p.json(way_back, agent.number, "--all")["left"]) == {"dump": "too-large"}
    assert os.listdir(p.root) == ["dump"]


def test_restore_works_forwards_and_undo_then_knows_what_is_back(p):
    p.write("f", numbered())
    with p.turn() as first:
        first.write("f", numbered(n3="first"))
    with p.turn() as second:
        second.write("f", numbered(n3="first", n10="second"))
    end = p.json("list")["checkpoints"][0]["number"]
    p.run("restore", first.number)
    p.write("f", numbered(n20="mine"))
    p.run("restore", end)
    assert p.read("f") == numbered(n3="first", n10="second", n20="mine")
    p.run("undo")
    assert p.read("f") == numbered(n3="first", n20="mine")


def test_a_hand_edit_that_a_path_restore_discarded_stays_discarded(p):
    p.sh("echo old | tee a b")
    with p.turn() as agent:
        agent.write("c", "new")
    p.sh("echo mine | tee a b")
    p.run("restore", agent.number, "a")
    p.run("restore", agent.number)
    assert (p.read("a"), p.read("b"), p.read("c")) == ("old\n", "mine\n", None)


def test_a_save_is_restored_exactly_only_while_no_turn_followed(p):
    p.write("a", "old")
    p.save("mark")
    p.write("a", "mine")
    assert "exactly" in p.text("restore", "mark")
    assert p.read("a") == "old"
    p.write("a", "mine again")
    with p.turn() as agent:
        agent.write("b", "new")
    p.run("restore", "mark")
    assert (p.read("a"), p.read("b")) == ("mine again", None)


def test_a_later_session_goes_but_one_alongside_stays(p):
    with p.turn("first") as first:
        first.write("a", "first")
    with p.turn("alongside") as alongside:
        alongside.write("b", "alongside")
    first.send("session-end")
    with p.turn("later") as later:
        later.write("c", "later")
    assert reasons(p.json("restore", "first")["kept"]) == {"b": "other-session"}
    assert os.listdir(p.root) == ["b"]


def test_inside_a_session_undo_means_that_sessions_turn(p):
    for session in ("one", "two"):
        with p.turn(session) as agent:
            agent.write(session, "x")
    p.env["UNTURN_SESSION"] = "one"
    p.run("undo")
    assert os.listdir(p.root) == ["two"]


def test_a_restore_leaves_another_turn_open_and_is_not_its_work(p):
    with p.turn("one") as one:
        one.write("a", "one")
    with p.turn("two", tools=False) as two:
        p.run("undo", one.number)
        p.write("b", "two")
    assert paths(p.json("show", two.number)["changes"]) == ["b"]


def test_one_step_is_undone_alone(p):
    with p.turn() as agent:
        agent.write("a", "x")
        agent.write("b", "x")
    p.run("undo", f"{agent.number}.2")
    assert os.listdir(p.root) == ["b"]


def test_a_dry_run_records_nothing_and_leaves_the_turn_open(p):
    with p.turn(tools=False) as agent:
        p.write("a", "x")
        assert paths(p.json("undo", "--dry-run")["changes"]) == ["a"]
        assert len(p.json("list", "--steps")["checkpoints"]) == 1
        p.write("b", "x")
    assert paths(p.json("show", agent.number)["changes"]) == ["a", "b"]


def test_the_reverse_of_a_redo_works(p):
    with p.turn() as agent:
        agent.write("a", "x")
    p.run("undo")
    p.sh(p.json("redo")["reverse"])
    assert p.state() == {}
    assert p.json("undo")["changes"] == []


def test_a_lockfile_brings_advice_to_reinstall(p):
    p.sh("mkdir node_modules; touch node_modules/x; echo 1 >package-lock.json")
    assert "reinstall" in p.text("restore", p.session("echo 2 >package-lock.json"))


def test_a_save_cannot_be_undone_and_a_wrong_path_is_named(p):
    number = p.save()
    assert f"unturn restore {number}" in p.text("undo", number, status=1)
    assert "neither now" in p.text("restore", number, "typo", status=1)
    assert "outside the workspace" in p.text("restore", number, "../elsewhere", status=1)


def test_a_branch_of_a_chat_counts_as_the_same_session(p):
    for session in ("origin", "branch"):
        with p.turn(session) as agent:
            agent.write(session, "x")
    p.sql("UPDATE sessions SET branched_from = 1 WHERE name = 'branch'")
    assert len(p.json("list", "--session", "branch")["checkpoints"]) == 4
    assert paths(p.json("restore", "origin", "--dry-run")["changes"]) == ["branch", "origin"]
    p.env["UNTURN_SESSION"] = "branch"
    for _ in range(2):
        p.run("undo")
    assert p.state() == {}

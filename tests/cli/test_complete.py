"""What the shells' completion scripts are told."""

import pytest


def complete(p, line):
    own, *candidates = p.run("complete", "--", *line.split(" ")).stdout.decode().splitlines()
    return own, [candidate.split("\t")[0] for candidate in candidates]


@pytest.mark.parametrize("line, own, words", [
    ("und", "nothing", ["undo"]),
    ("--json -C . sto", "nothing", ["store"]),
    ("store pr", "nothing", ["prune"]),
    ("checkpoints pr", "nothing", ["prune"]),
    ("rollback cle", "nothing", ["cleanup"]),
    ("help und", "nothing", ["undo"]),
    ("undo --dr", "nothing", ["--dry-run"]),
    ("undo --scope co", "nothing", ["code", "conversation"]),
    ("config max_s", "nothing", ["max_snapshots"]),
    ("-C ", "directories", []),
    ("restore 1 ", "files", []),
    ("undo -- ", "files", []),
    ("run -- ", "programs", []),
    ("run -- make -", "files", []),
    ("nonsense ", "nothing", []),
])
def test_each_place_offers_what_may_stand_there(p, line, own, words):
    assert complete(p, line) == (own, words)


def test_refs_are_offered_newest_first_unless_they_need_quoting(p):
    p.save("plain")
    p.save("$(touch oops) \x1b[2J")
    session = p.session("echo x >f")
    assert complete(p, "restore ")[1] == ["4", "3", session, "2", "1", "plain"]
    assert "\x1b" not in p.text("complete", "--", "show", "")

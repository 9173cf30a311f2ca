"""`run --trace`: a copy before any write, and authors by process."""

import os
import re
import sys
from pathlib import Path

import pytest

from support.project import Project, numbered, tree_state
from support.traced import traced, wait_until

pytestmark = pytest.mark.confines
TWO_MEGABYTES = b"x" * (2 << 20)


def fill_home(p: Project) -> dict:
    for name in ("photos/2019/a.jpg", "photos/b.jpg", ".profile", "notes/build/plan.txt"):
        p.write(p.home / name, numbered(n1=name))
    (p.home / "photos/2019").chmod(0o700)
    (p.home / "photos/latest").symlink_to("2019")
    return tree_state(p.home)


def authors(p: Project, path: str) -> list[str]:
    return [change["author"] for change in reversed(p.json("log", path)["changes"])]


def store_bytes(p: Project) -> int:
    return sum(file.stat().st_blocks * 512 for file in p.store.rglob("*") if file.is_file())


@pytest.mark.parametrize("script", [
    "rm -r ~/photos ~/.profile ~/notes",
    "cd ~; : >.profile; echo more >>photos/b.jpg; truncate -s1 photos/latest/a.jpg",
    "chmod -R go-rx ~/photos; chmod 400 ~/.profile",
    "ln -s ~/.profile link; echo through >link; rm link",
    "exec 7<~/.profile; echo through >/dev/fd/7",
    "cd ~/photos/latest; rm /proc/self/cwd/../b.jpg",
    "mv ~/.profile ~/photos/b.jpg",
    "mv ~/photos ~/pictures; rm ~/pictures/b.jpg; echo new >~/pictures/2019/a.jpg; mv ~/pictures/2019 ~/old",
    "mv ~/photos .",
    "mkdir -p ~/.cache; mv ~/photos ~/.cache/p; rm -r ~/.cache",
    "mkdir ~/source; cp -a ~/source/. ~/photos/2019",
    "mkdir -p ~/a/b; cp -a ~/photos ~/a/b",
    "rm -r ~/photos; echo file >~/photos; rm ~/.profile; mkdir ~/.profile",
])
def test_whatever_a_script_does_outside_the_project_is_undone(p, script):
    before = fill_home(p)
    p.obey_permissions()
    p.session(script, "--trace")
    after = tree_state(p.home), p.state()
    assert after != (before, {})
    p.run("undo")
    assert (tree_state(p.home), p.state()) == (before, {})
    p.run("redo")
    assert (tree_state(p.home), p.state()) == after
    assert not list((p.store / "traces").iterdir())


def test_a_file_that_was_made_unreadable_comes_back(p):
    before = fill_home(p)
    p.obey_permissions()
    p.session("echo new >~/.profile; chmod 000 ~/.profile", "--trace")
    p.run("undo")
    assert tree_state(p.home) == before


@pytest.mark.parametrize("mode, ending", [
    ("delete", "db.close()"), ("wal", "db.close()"), ("wal", "os._exit(0)"),
    ("wal", "os.system('unturn save'); os._exit(0)"), ("wal", "db.close(); os.remove(path)"),
])
def test_a_database_outside_the_project_goes_back_whole(p, mode, ending):
    start = "import os, sqlite3; path = os.environ['HOME'] + '/notes.db'; db = sqlite3.connect(path)\n"
    p.write("../make.py", start +
            f"db.executescript('pragma journal_mode={mode}; create table t as select 7')")
    p.write("../wipe.py", start + f"db.executescript('delete from t'); {ending}")
    p.write("../read.py", start + "print(*db.execute('select * from t'))")
    p.sh(f"{sys.executable} ../make.py")
    p.session(f"{sys.executable} ../wipe.py", "--trace")
    p.run("undo")
    assert p.sh(f"{sys.executable} ../read.py") == "(7,)\n"


def test_my_edits_between_the_agents_stay_line_by_line(p):
    p.write("a", numbered())
    with traced(p) as shell:
        shell.do("sed -i '2s/.*/agent/' a")
        p.write("a", numbered(n2="agent", n15="mine"))
        p.write("notes", "mine")
        shell.do("sed -i '28s/.*/agent/' a")
    assert authors(p, "a") == ["turn", "user", "turn"] and authors(p, "notes") == ["user"]
    assert "cannot be told apart" not in shell.summary and "notes" not in shell.summary
    p.run("undo")
    assert (p.read("a"), p.read("notes")) == (numbered(n15="mine"), "mine")


def test_ignored_files_come_back_and_what_can_be_rebuilt_is_left_out(p):
    p.configure(exclude=["secret*"], ignored=False)
    p.write(".gitignore", "data/\n")
    left_out = ["node_modules/m", p.home / ".cache/c", p.home / ".claude/s", p.home / "secret.txt",
                p.home / "x.o",
                p.home / "other/private", p.home / "other/dist/bundle"]
    for number, path in enumerate(["data/rows", *left_out]):
        p.write(path, f"old {number}")
    p.write(p.home / "other/.unturnignore", "private\n")
    p.write("wipe", "".join(f"echo new >{path}\n" for path in ["data/rows", *left_out]))
    p.session("sh wipe", "--trace")
    p.run("undo")
    assert p.read("data/rows") == "old 0" and {p.read(path) for path in left_out} == {"new\n"}


def test_ignored_files_go_back_exactly_but_for_logs_that_only_grew(p):
    p.write(".gitignore", "*.log\n.env*\n")
    for name in (".env", "grown.log", "emptied.log"):
        p.write(name, "old\n")
    p.session("echo new | tee -a .env .env.local grown.log new.log; : >emptied.log", "--trace")
    p.session("echo more >>grown.log", "--trace")
    p.run("undo")
    assert {name: p.read(name) for name in p.state() if name != ".gitignore"} == {
        ".env": "old\n", "grown.log": "old\nnew\nmore\n", "emptied.log": "old\n", "new.log": "new\n"}


def test_a_tracked_file_in_a_build_folder_is_the_agents(p):
    p.write("dist/app.js", "old")
    p.sh("git init -q; git add .")
    p.session("echo new >dist/app.js", "--trace")
    p.run("undo")
    assert p.read("dist/app.js") == "old"


def test_a_renamed_folder_is_followed_and_not_copied(p):
    p.configure(max_file_size_mb=1)
    p.write(p.home / "films/long", os.urandom(3 << 20))
    p.write(p.home / "films/short", os.urandom(1 << 20))
    p.write(p.home / "weights", os.urandom(2 << 20))
    before = tree_state(p.home)
    summary = p.text("run", "--trace", "--", "sh", "-c", "cd; mv films videos; mv weights model")
    assert store_bytes(p) < 1 << 20
    assert re.search(r"renamed .*films.*videos", summary) and "unturn undo" in summary
    p.run("undo")
    assert tree_state(p.home) == before


def test_a_followed_folder_that_has_gone_is_named_as_lost(p):
    fill_home(p)
    p.session("mv ~/photos ~/pictures", "--trace")
    p.sh("mv ~/pictures ~/mine")
    assert "pictures and not copied" in p.text("undo", status=3)
    assert not (p.home / "photos").exists() and (p.home / "mine/b.jpg").exists()


def test_a_file_that_stays_open_is_the_agents_until_i_write_it_too(p):
    p.write("kept", "old\n")
    p.write("shared", "old\n")
    p.write("replaced", numbered())
    with traced(p) as shell:
        shell.sh("exec 3>>kept 4>>shared 5>>replaced; echo one >&3; echo two >&4; echo three >&5")
        for word in ("one", "two", "three"):
            shell.await_version(word)
        p.save()
        p.sh("echo mine >>shared; cp replaced ../new; sed -i '2s/.*/mine/' ../new; mv ../new replaced")
        shell.sh("echo later >&3; echo later >&4")
    assert set(authors(p, "kept")) == {"turn"} and authors(p, "replaced") == ["turn", "user"]
    assert authors(p, "shared")[0] == "turn" and set(authors(p, "shared")[1:]) == {"uncertain"}
    p.run("undo", status=3)
    assert (p.read("kept"), p.read("replaced")) == ("old\n", numbered(n2="mine"))
    assert "mine" in p.read("shared")


def test_with_hooks_the_background_is_the_turns_and_an_outside_process_is_uncertain(p):
    event = "unturn -q event {} --session s"
    tool = " --tool terminal --command ./deploy"
    with traced(p) as shell:
        shell.do(event.format("turn-start") + " --tools; echo 1 >between")
        p.write("mine", "mine")
        shell.do(event.format("tool-start") + tool + "; echo 2 >during")
        p.write("by-daemon", "who knows")
        shell.do(event.format("tool-end") + tool + ";" + event.format("turn-end") + "; echo 3 >after")
        p.write("mine-too", "mine")
        shell.do(event.format("turn-start") + " --tools; echo 4 >second")
    found = {name: authors(p, name) for name in p.state()}
    assert found == {"between": ["turn"], "during": ["turn"], "after": ["turn"], "second": ["turn"],
                     "mine": ["user"], "mine-too": ["user"], "by-daemon": ["uncertain"]}
    p.run("undo")
    assert "second" not in p.state() and "after" in p.state()
    p.run("undo", status=3)
    assert sorted(p.state()) == ["by-daemon", "mine", "mine-too"]


@pytest.mark.parametrize("options", [(), ("--allow", ".")])
def test_an_undo_from_inside_is_not_taken_for_the_agents_work(p, options):
    p.write("a", "old")
    with traced(p, *options) as shell:
        shell.sh("unturn event turn-start --session s; echo new >a; unturn event turn-end --session s;"
                 "unturn undo")
        assert p.read("a") == "old"
    assert authors(p, "a") == ["turn", "restore"]


def test_a_tool_that_names_a_file_in_another_project_has_it_undone_once(p):
    p.write(p.base / "other/f", "old")
    p.sh("git init -q ../other")
    tool = "--session s --tool write --path ../other/f"
    p.session(f"unturn event tool-start {tool}; echo new >../other/f; unturn event tool-end {tool}",
              "--trace")
    p.run("undo")
    assert p.read("../other/f") == "old"


def test_a_worktree_in_the_project_is_traced_as_a_workspace_of_its_own(p):
    p.write("a", numbered())
    p.sh("git init -q; git add .; git commit -qm first; git worktree add -q old-tree")
    with traced(p) as shell:
        shell.do("git worktree add -q new-tree; sed -i '2s/.*/agent/' old-tree/a new-tree/a")
        p.write("old-tree/a", numbered(n2="agent", n15="mine"))
    p.run("undo", "--force")
    assert (p.read("old-tree/a"), p.read("new-tree/a")) == (numbered(n15="mine"), numbered())


def test_two_traced_sessions_in_one_file_keep_their_lines(p):
    p.write("a", numbered())
    with traced(p) as first, traced(p) as second:
        second.do("sed -i '2s/.*/second/' a")
        first.do("sed -i '10s/.*/first/' a")
        second.do("sed -i '20s/.*/second/' a")
        session = second.sh("echo $UNTURN_SESSION").strip()
    p.run("undo", session)
    assert p.read("a") == numbered(n10="first")


@pytest.mark.parametrize("touch", ["echo x >>brief", ": >>brief"])
def test_a_file_that_only_a_capture_saw_is_deleted_by_the_turn_too(p, touch):
    """It is touched without a pause until it goes, so the tracer takes no version of it."""
    with traced(p) as shell:
        shell.sh(f"(while [ ! -e ../stop ]; do {touch}; done; rm brief) &")
        shell.sh("until [ -e brief ]; do :; done")
        p.save()
        (p.base / "stop").touch()
        shell.sh("wait")
    assert p.json("log", ".")["changes"] == []  # The turn's two changes cancel out.


def test_captures_beside_a_busy_writer_leave_all_its_changes_its_own(p):
    for number in range(20):
        p.write(f"f{number}", "old\n")
    before = p.state()
    with traced(p) as shell:
        shell.sh("(while [ ! -e ../stop ]; do n=$((RANDOM % 40)); echo $RANDOM >>f$n; sleep 0.002;"
                 " rm -f f$((RANDOM % 200)); done) &")
        for _ in range(15):
            p.save()
        (p.base / "stop").touch()
        shell.sh("wait")
    assert {change["author"] for change in p.json("log", ".")["changes"]} == {"turn"}
    p.run("undo")
    assert p.state() == before


@pytest.mark.parametrize("script", ["rm ~/big", "echo new >~/big", "mv small ~/big", "truncate -s0 ~/big"])
def test_destroying_what_cannot_be_saved_fails_with_the_reason(p, script):
    p.configure(max_file_size_mb=1)
    p.write(p.home / "big", TWO_MEGABYTES)
    p.write("small", "small")
    said = p.text("run", "--trace", "--", "bash", "-c", f"({script}) 2>&1 | sed 's/^/> /'")
    assert re.search("> unturn: refused.*big is larger than max_file_size_mb.*guard warn", said)
    assert "Permission denied" in said and (p.home / "big").read_bytes() == TWO_MEGABYTES


@pytest.mark.parametrize("guard", ["warn", "off"])
@pytest.mark.parametrize("script", ["rm ~/big", "echo x | dd of=~/big conv=notrunc"])
def test_otherwise_it_goes_ahead_as_a_named_gap(p, guard, script):
    p.configure(max_file_size_mb=1, guard=guard)
    p.write(p.home / "big", b"y" * (2 << 20))
    said = p.text("run", "--trace", "--", "bash", "-ec", script)
    assert ("this cannot be undone" in said) == (guard == "warn") and "home/big" in said
    assert "home/big" in p.text("undo", status=3)


def test_the_guard_lets_pass_what_loses_nothing_and_follows_the_settings(p):
    p.configure(max_file_size_mb=1)
    p.write(p.home / "big", TWO_MEGABYTES)
    with traced(p) as shell:
        shell.do("echo more >>~/big; chmod 600 ~/big; head -c2M /dev/zero >~/own")
        shell.do("rm ~/own")
        remedy = re.search("`unturn (.*)`", shell.sh("rm ~/big", status=1))[1]
        p.run(*remedy.split())
        wait_until(lambda: "cannot be undone" in shell.sh("rm ~/big || true"))


def test_moving_a_folder_into_scratch_space_counts_as_destroying_it(p):
    p.configure(max_file_size_mb=1)
    p.write(p.home / "films/big", TWO_MEGABYTES)
    (p.home / ".cache").mkdir()
    assert "films/big" in p.text("run", "--trace", "mv", p.home / "films", p.home / ".cache", status=1)


def test_a_full_store_refuses_too(p):
    p.configure(max_total_size_mb=1)
    p.write(p.home / "big", os.urandom(2 << 20))
    assert "does not fit in the store" in p.text("run", "--trace", "rm", p.home / "big", status=1)


def test_removing_the_home_spares_the_store_and_other_repositories(p):
    p.store = p.home / ".local/state/unturn"
    p.env["UNTURN_HOME"] = str(p.store)
    fill_home(p)
    p.sh("cd ~/photos; git init -q; git add .; git commit -qm first")
    before = tree_state(p.home / "photos")
    said = p.text("run", "--trace", "--", "sh", "-c", f"mv {p.home} {p.home}2; rm -rf {p.home}", status=1)
    assert "holds unturn's store" in said and "refused" in said
    p.run("undo")
    assert tree_state(p.home / "photos") == before and not p.sh("cd ~/photos; git fsck; git status -s")


def test_git_works_on_any_repository_and_the_agent_may_remove_its_own_clone(p):
    p.write(p.home / "other/a", "a")
    p.sh("cd ~/other; git init -q; git add .; git commit -qm first")
    p.session("cd ~/other; git checkout -qb x; git gc -q; git checkout -q -; git branch -qd x;"
              "git clone -q . ../clone; sleep 0.2; rm -rf ../clone", "--trace")


def test_forgetting_during_the_session_empties_the_log_too(p):
    p.write(p.home / "token", "hunter2-and-more")
    with traced(p) as shell:
        shell.do("rm ~/token")
        p.run("store", "forget", "--yes", p.home / "token")
        assert not any(b"hunter2" in log.read_bytes() for log in (p.store / "traces").iterdir())
    p.run("undo", status=None)
    assert not (p.home / "token").exists()


def test_pruning_during_the_session_frees_nothing_that_it_needs(p):
    before = fill_home(p)
    with traced(p) as shell:
        shell.do("rm -r ~/photos")
        p.run("store", "prune", "--yes")
        p.save()
        shell.do("rm ~/.profile")
        p.run("store", "prune", "--yes")
    p.run("undo")
    assert tree_state(p.home) == before


def test_a_log_that_a_power_cut_has_torn_gives_what_is_whole(p):
    fill_home(p)
    with traced(p) as shell:
        shell.do("rm ~/.profile")
        shell.do("rm ~/photos/b.jpg")
        os.kill(shell.tracer, 9)
        log = next((p.store / "traces").iterdir())
        log.write_bytes(log.read_bytes().replace(b"photos/b.jpg\ntext 2", bytes(19)) + b"\x20\0\0\0torn")
    assert "b.jpg" in p.text("undo", status=3) and p.read(p.home / ".profile") == numbered(n1=".profile")


def test_a_process_that_hides_its_memory_makes_changes_uncertain(p):
    p.obey_permissions()
    code = "import ctypes; ctypes.CDLL(None).prctl(4, 0); open('made', 'w').write('x')"
    assert "cannot see what process" in p.text("run", "--trace", "--", sys.executable, "-Bc", code)
    assert authors(p, "made") == ["uncertain"]


def test_tracing_inside_a_trace_is_refused_and_doctor_says_why(p):
    assert re.search("trace .*seccomp", p.text("doctor", status=None))
    said = p.text("run", "--trace", "--", "sh", "-c", "unturn doctor; unturn run --trace touch ran", status=1)
    assert said.count("traced already") == 2 and not Path(p.root / "ran").exists()

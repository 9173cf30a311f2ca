"""The watcher as users meet it. tests/unit/test_watch.c checks what it reports."""

import os
import re
import shutil
import stat
import subprocess
import time

import pytest

from support.project import UNTURN


@pytest.fixture(autouse=True)
def stop_the_watcher(p):
    yield
    p.run("watch", "stop", status=None)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def status(p):
    return p.json("watch", "status")


def make_large(p):
    p.sh("mkdir many; cd many; seq 2000 | xargs touch")


def test_start_status_and_stop(p):
    p.write("d/a", "old")
    assert status(p)["reason"] == "not-running"
    started = p.json("watch", "start")
    assert (started["running"], started["reason"], started["folders"]) == (True, None, 2)
    assert p.json("watch", "start")["pid"] == started["pid"]
    before, number = p.state(), p.save()
    assert "Watching 2 folders" in p.text("watch", "status", cwd=p.root / "d")
    p.write("d/a", "new")
    assert p.run("cat", p.save(), "d/a").stdout == b"new"
    p.run("restore", number)
    assert p.state() == before
    assert p.json("watch", "stop")["stopped"]
    assert not p.json("watch", "stop")["stopped"]


def test_the_socket_is_private_and_takes_a_long_store_path(p):
    store = p.base / ("long" * 50) / "store"
    store.parent.mkdir()
    p.env["UNTURN_HOME"] = str(store)
    assert p.json("watch", "start")["running"]
    modes = [stat.filemode(path.stat().st_mode) for path in (store / "unturn.watch").iterdir()]
    assert sorted(modes) == ["-rw-------", "srw-------"]


def test_a_session_starts_it_in_a_large_workspace_only(p):
    with p.turn():
        pass
    assert not status(p)["running"]
    make_large(p)
    p.start_turn()
    wait_until(lambda: status(p)["folders"] == 2)


def test_the_setting_keeps_sessions_from_starting_it(p):
    make_large(p)
    p.configure(watch=False)
    with p.turn():
        pass
    assert not (p.store / "unturn.watch").exists()


def test_the_environment_forces_it_on_or_off(p):
    p.env["UNTURN_WATCH"] = "never"
    assert "UNTURN_WATCH" in p.text("watch", "start", status=1)
    assert not status(p)["running"]
    p.env["UNTURN_WATCH"] = "always"
    p.start_turn()
    assert status(p)["reason"] is None


def test_a_write_that_it_cannot_see_is_found_after_the_turn(p):
    p.write("a", "old")
    p.run("watch", "start")
    with p.turn():
        os.link(p.root / "a", p.base / "link")
        (p.base / "link").write_text("new")
    wait_until(lambda: p.run("cat", p.save(), "a").stdout == b"new")


def test_a_fallback_is_explained(p):
    p.write("a", "old")
    p.run("watch", "start")
    os.link(p.root / "a", p.root / "b")
    p.save()
    assert status(p)["last_fallback"]["reason"] == "hard-link"
    for command in (["watch", "status"], ["doctor"]):
        assert re.search("1 capture fell back to scanning, last .*: a hard link",
                         p.text(*command, status=None))


@pytest.mark.skipif(subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0,
                    reason="needs a mount namespace")
def test_a_mount_is_scanned_wherever_its_folder_moves(p):
    p.sh("mkdir d; echo under >d/f; echo 0 >../source")
    script = """
        "$0" watch start >&2
        mount --bind ../source d/f
        n=0
        for folder in d d e e e; do
            [ -d $folder ] || mv d e
            echo $((n += 1)) >../source
            "$0" save >&2
            "$0" cat $n $folder/f
        done
        "$0" watch status"""
    done = subprocess.run(["unshare", "-rm", "sh", "-ec", script, UNTURN], cwd=p.root, env=p.env,
                          capture_output=True, text=True)
    assert done.stdout.startswith("1\n2\n3\n4\n5\nWatching"), done.stderr


def test_it_leaves_when_its_program_is_replaced(p):
    old = shutil.copy(UNTURN, p.base)
    subprocess.run([old, "watch", "start"], cwd=p.root, env=p.env, check=True, capture_output=True)
    assert status(p)["running"]
    os.unlink(old)
    assert not status(p)["running"]
    assert p.json("watch", "start")["running"]


def test_an_unreadable_path_is_a_gap_until_it_can_be_read(p):
    p.sh("mkdir -p d/closed; echo 1 >d/secret; echo 1 >d/closed/a; chmod 0 d/secret d/closed")
    p.obey_permissions()
    p.run("watch", "start")
    gaps = {gap["path"]: gap["reason"] for gap in p.json("save")["gaps"]}
    assert gaps == {"d/secret": "unreadable", "d/closed": "unreadable"}
    p.sh("chmod 700 d/secret d/closed")
    assert p.json("save")["gaps"] == []
    p.write("d/closed/a", "2")
    assert p.run("cat", p.save(), "d/closed/a").stdout == b"2"

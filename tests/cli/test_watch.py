"""The watcher as users meet it. tests/unit/test_watch.c checks what it reports."""

import json
import os
import re
import shutil
import signal
import stat
import subprocess
import time

import pytest

from support.project import IS_EMULATED, UNTURN

pytestmark = pytest.mark.linux_only
needs_namespace = pytest.mark.skipif(
    subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0,
    reason="needs a mount namespace")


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


def write_unseen(p, path):
    os.link(p.root / path, p.base / "link")
    (p.base / "link").write_text("mine")


@pytest.mark.parametrize("target", [("--path", "d/a"), ("--command", "rm -r d"), ("--path", ".")])
def test_a_named_target_is_looked_at_whatever_it_says(p, target):
    p.write("d/a", "old")
    p.run("watch", "start")
    turn = p.start_turn(tools=False)  # or a scan in the background might find it
    write_unseen(p, "d/a")
    started = turn.send("tool-start", "--tool", "any", *target)["checkpoint"]
    assert p.run("cat", started["id"], "d/a").stdout == b"mine"


@pytest.mark.parametrize("begin", [lambda p: p.session("find d -delete"),
                                   lambda p: p.start_turn(tools=False) and p.sh("rm -r d")])
def test_a_session_begins_with_a_full_scan(p, begin):
    p.write("d/a", "old")
    p.run("watch", "start")
    write_unseen(p, "d/a")
    begin(p)
    p.run("undo")
    assert p.read("d/a") == "mine"


def test_a_write_that_it_cannot_see_is_found_while_the_model_thinks(p):
    p.write("a", "old")
    p.run("watch", "start")
    p.start_turn(tools=False)
    write_unseen(p, "a")
    p.start_turn(tools=True)
    wait_until(lambda: p.run("cat", p.save(), "a").stdout == b"mine")


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def test_a_grown_stat_cache_is_rewritten_in_the_background(p):
    p.sh("seq -f %0200.0f 500 | xargs touch")
    p.run("watch", "start")
    cache = p.store / "unturn.cache" / "1"
    live = cache.stat().st_size
    for number in range(7):  # each adds as much again
        p.write("a", str(number))
        p.save()
    wait_until(lambda: size_of(cache) in range(1, 6 * live))


def check_fallback(p, reason, words):
    assert status(p)["last_fallback"]["reason"] == reason
    for command in (["watch", "status"], ["doctor"]):
        assert re.search(f"1 capture fell back to scanning, last .*: {words}", p.text(*command, status=None))


def test_a_fallback_is_explained(p):
    p.write("a", "old")
    p.run("watch", "start")
    os.link(p.root / "a", p.root / "b")
    p.save()
    check_fallback(p, "hard-link", "a hard link")


def test_a_stopped_watcher_is_passed_over_and_says_so_afterwards(p):
    pid = p.json("watch", "start")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        p.write("a", "new")
        assert p.run("cat", p.save(), "a").stdout == b"new"
        assert "captures scan everything: the watcher does not answer" in p.text("doctor", status=None)
    finally:
        os.kill(pid, signal.SIGCONT)
    check_fallback(p, "late", "the watcher was too slow")


def test_an_overflow_is_scanned_and_explained(p):
    p.sh("touch x y; mkdir d; echo old >d/f")
    pid = p.json("watch", "start")["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        with open("/proc/sys/fs/inotify/max_queued_events") as limit:
            for number in range(2 * int(limit.read())):
                os.utime(p.root / "xy"[number % 2])
        p.write("d/f", "new")
    finally:
        os.kill(pid, signal.SIGCONT)
    wait_until(lambda: status(p)["reason"] is None)
    assert p.run("cat", p.save(), "d/f").stdout == b"new"
    check_fallback(p, "overflow", "the kernel dropped events")


def test_a_killed_watcher_is_passed_over(p):
    os.kill(p.json("watch", "start")["pid"], signal.SIGKILL)
    p.write("a", "new")
    assert p.run("cat", p.save(), "a").stdout == b"new"
    assert "captures scan everything: no watcher is running" in p.text("doctor", status=None)


def in_namespace(p, script):
    """Runs a script, in which $0 is unturn, with mounts and inotify limits of its own."""
    script = f"""trap '"$0" watch stop >&2' EXIT\n{script}"""
    done = subprocess.run(["unshare", "-rm", "sh", "-ec", script, UNTURN], cwd=p.root, env=p.env,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_namespace
def test_a_mount_and_its_end_are_scanned_and_explained(p):
    p.write("d/f", "under\n")
    output = in_namespace(p, """
        "$0" watch start >&2
        mount -t tmpfs tmpfs d; echo over >d/f; "$0" save >&2
        echo again >d/f; "$0" save >&2
        umount d; "$0" save >&2
        for n in 1 2 3; do "$0" cat $n d/f; done
        "$0" doctor""")
    assert output.startswith("over\nagain\nunder\n")
    assert "2 captures fell back to scanning, last just now: something was mounted" in output


@needs_namespace
def test_a_capture_that_sees_other_mounts_scans(p):
    p.write("d/f", "under")
    p.run("watch", "start")
    p.sh("unshare -rm sh -ec 'mount -t tmpfs tmpfs d; printf over >d/f; unturn save'")
    assert (p.run("cat", 1, "d/f").stdout, p.run("cat", p.save(), "d/f").stdout) == (b"over", b"under")
    assert status(p)["last_fallback"]["reason"] == "other-mounts"


@needs_namespace
@pytest.mark.parametrize("limit, count, words", [
    ("watches", 2, "the workspace has more folders than may be watched"),
    ("instances", 0, "inotify or /proc cannot be used")])
def test_the_kernels_limits_mean_scanning(p, limit, count, words):
    p.sh("mkdir a b c; echo old >c/f")
    output = in_namespace(p, f"""
        echo {count} >/proc/sys/user/max_inotify_{limit}
        "$0" watch start 2>&1 && exit 1
        echo new >c/f; "$0" save >&2; "$0" cat 1 c/f; "$0" doctor""")
    assert f"captures will scan it: {words}" in output and "\nnew\n" in output
    assert re.search(f"warning +watcher +captures scan everything: {words}.*, last just now\n", output)


@needs_namespace
@pytest.mark.parametrize("folders, reason", [(75, None), (76, "too-few-watches")])
def test_a_quarter_of_the_watches_is_left_to_others(p, folders, reason):
    p.sh(f"seq 2 {folders} | xargs mkdir; echo 100 >../limit")
    output = in_namespace(p, """
        mount --bind ../limit /proc/sys/fs/inotify/max_user_watches
        "$0" watch start >&2 || :
        "$0" --json watch status""")
    assert json.loads(output)["reason"] == reason


@needs_namespace
def test_a_mount_is_scanned_wherever_its_folder_moves(p):
    p.sh("mkdir d; echo under >d/f; echo 0 >../source")
    output = in_namespace(p, """
        "$0" watch start >&2
        mount --bind ../source d/f
        n=0
        for folder in d d e e e; do
            [ -d $folder ] || mv d e
            echo $((n += 1)) >../source
            "$0" save >&2
            "$0" cat $n $folder/f
        done
        "$0" watch status""")
    assert output.startswith("1\n2\n3\n4\n5\nWatching")


@pytest.mark.skipif(IS_EMULATED, reason="under qemu, /proc/self/exe leads to qemu")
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

"""A traced command works as it would without the trace, whatever becomes of unturn."""

import errno
import os
import platform
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.kernel import failing_call
from support.project import Project
from support.traced import traced, wait_until

pytestmark = pytest.mark.confines


def state_of(pid: int) -> str:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def python(p: Project, code: str) -> str:
    return p.run("run", "--trace", "--", sys.executable, "-Bc", code).stdout.decode()


def test_streams_status_and_signal_state_pass_through(p):
    probe = "cat; ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; exit 9"
    plain = subprocess.run(["bash", "-c", probe], env=p.env, input=b"in", capture_output=True).stdout
    assert p.run("run", "--trace", "--", "bash", "-c", probe, stdin=b"in", status=9).stdout == plain
    assert "cannot run missing" in p.text("run", "--trace", "missing", status=127)
    p.run("run", "--trace", "--", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)
    p.wrapper = ["env", "--ignore-signal=CHLD"]
    p.run("run", "--trace", "--", "sh", "-c", "exit 6", status=6)


def test_a_signal_to_run_reaches_the_command(p):
    with traced(p) as shell:
        shell.sh("echo x >made")
        shell.run.terminate()
        assert shell.run.wait(60) == 128 + signal.SIGTERM
    p.run("undo")
    assert not p.state()


def test_while_the_job_is_stopped_its_detached_processes_go_on(p):
    os.mkfifo(p.base / "go")
    with traced(p, process_group=0) as shell:
        shell.sh("setsid sh -c 'read x <../go; echo x >made' &")
        shell.run.send_signal(signal.SIGTSTP)
        wait_until(lambda: state_of(shell.run.pid) == state_of(shell.pid) == "T")
        (p.base / "go").write_text("\n")
        wait_until(lambda: p.read("made"))
        shell.run.send_signal(signal.SIGCONT)
        shell.sh("echo x >more")
    p.run("undo")
    assert not p.state()


@pytest.mark.parametrize("options", [(), ("--allow", ".")])
def test_when_run_is_killed_the_command_is_still_traced(p, options):
    p.write("a", "old")
    with traced(p, *options) as shell:
        shell.run.kill()
        shell.run.wait()
        shell.do("echo new >a; unturn event turn-end --session s || true")
        p.write("mine", "mine")
    wait_until(lambda: state_of(shell.tracer) == "Z")
    p.run("undo")
    assert (p.read("a"), p.read("mine")) == ("old", "mine")


def test_when_the_tracer_is_killed_the_command_goes_on_and_no_copy_is_lost(p):
    p.write(p.home / "precious", "precious")
    with traced(p) as shell:
        shell.sh("rm ~/precious; (for i in $(seq 2000); do echo x >../busy || exit; done) &")
        os.kill(shell.tracer, signal.SIGKILL)
        shell.sh("wait $! && echo x >unseen")
    assert shell.run.returncode == 0 and "the tracer was killed" in shell.summary
    assert "--uncertain -- unseen" in p.text("undo", status=3)
    assert p.read(p.home / "precious") == "precious"


def test_a_process_that_outlives_run_goes_on_and_nothing_of_ours_outlives_it(p):
    os.mkfifo(p.base / "go")
    with traced(p) as shell:
        shell.sh("(read x <../go; echo x >late; mv late later) >/dev/null 2>&1 &")
        children = Path(f"/proc/{shell.tracer}/task/{shell.tracer}/children").read_text().split()
    keeper, = {int(child) for child in children} - {shell.pid}
    (p.base / "go").write_text("\n")
    wait_until(lambda: p.read("later") and state_of(keeper) == "Z")


def test_threads_write_at_once(p):
    for number in range(200):
        p.write(p.home / f"f{number}", f"old {number}")
    python(p, "import concurrent.futures as f, pathlib\n"
              "list(f.ThreadPoolExecutor(80).map(lambda x: x.write_text('new'),"
              " pathlib.Path.home().iterdir()))")
    p.run("undo")
    assert all(p.read(p.home / f"f{number}") == f"old {number}" for number in range(200))


@pytest.mark.newer_calls
def test_openat2_and_exchanges_are_seen_and_io_uring_is_absent(p):
    for name in ("rooted", "one/x", "two/y"):
        p.write(p.home / name, name)
    printed = python(p, """
import ctypes, errno, os, struct
libc = ctypes.CDLL(None, use_errno=True)
home = os.open(os.environ["HOME"], os.O_PATH)
how = struct.pack("QQQ", os.O_WRONLY | os.O_TRUNC, 0, 0x10)  # RESOLVE_IN_ROOT
assert libc.syscall(437, home, b"/rooted", how, ctypes.c_size_t(len(how))) >= 0
assert libc.renameat2(home, b"one", home, b"two", 2) == 0
assert libc.unlink(None) == libc.unlink(ctypes.c_void_p(8)) == -1
print(libc.syscall(425, 1, bytes(120)), errno.errorcode[ctypes.get_errno()])
""")
    assert printed == "-1 ENOSYS\n" and p.read(p.home / "rooted") == ""
    p.run("undo")
    assert [p.read(p.home / name) for name in ("rooted", "one/x", "two/y")] == ["rooted", "one/x", "two/y"]
    assert not (p.home / "one/y").exists()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is written for x86")
def test_a_static_32_bit_program_is_traced(p):
    p.write(p.home / "victim", "old")
    p.write("../remove.s", f""".globl _start
_start: mov $10, %eax; mov $path, %ebx; int $0x80; mov %eax, %ebx; mov $1, %eax; int $0x80
path: .asciz "{p.home}/victim"
""")
    p.sh("cc -m32 -nostdlib -static -o ../remove ../remove.s")
    p.run("run", "--trace", "../remove")
    assert p.read(p.home / "victim") is None
    p.run("undo")
    assert p.read(p.home / "victim") == "old"


def test_hooks_and_folder_renames_at_once_do_not_deadlock(p):
    p.write("d0/f", "f")
    before = p.state()
    p.session("unturn event turn-start --session s --tools;"
              "for w in 1 2 3; do (for i in 1 2 3 4 5; do t=\"--session s --tool t --path x$w --call $w$i\";"
              " unturn event tool-start $t; echo $i >x$w; unturn event tool-end $t; done) & done;"
              "for i in $(seq 10); do mv d$((i - 1)) d$i; done; wait", "--trace")
    p.run("undo")
    assert p.state() == before


def test_where_a_container_forbids_filters_it_is_refused_with_the_reason(p):
    number = {"x86_64": 317, "aarch64": 277}[platform.machine()]
    p.wrapper = failing_call(number, errno.EPERM)
    assert "forbids seccomp" in p.text("run", "--trace", "touch", "ran", status=1) and not p.state()
    assert "forbids seccomp" in p.text("doctor", status=None)


def test_privileges_cannot_be_gained(p):
    assert p.run("run", "--trace", "grep", "NoNewPrivs", "/proc/self/status").stdout.split()[1] == b"1"

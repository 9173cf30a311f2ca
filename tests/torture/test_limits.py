"""Each stated limit, just under and just over, with memory and time capped."""

import json
import os
import resource
import subprocess
import tempfile

import pytest

from support.project import UNTURN
from torture.disks import tool
from torture.scenarios import event, take_turn

MIB = 1 << 20


def capped(rig, *args, mib=100, seconds=60, status=0, stdin=subprocess.DEVNULL):
    """Runs the real command, and returns its standard output and error."""
    def set_limits():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    with tempfile.NamedTemporaryFile("r") as peak:
        done = subprocess.run(["/usr/bin/time", "-q", "-f", "%M", "-o", peak.name, UNTURN, *map(str, args)],
                              cwd=rig.root, env=rig.env, stdin=stdin, capture_output=True, text=True,
                              errors="replace", preexec_fn=set_limits)
        used = int(peak.read()) // 1024
    print(f"{args}: {used} MiB")
    assert done.returncode == status, done.stderr
    assert used <= mib
    return done


def answer(rig, *args, **caps):
    return json.loads(capped(rig, "--json", *args, **caps).stdout)


def reasons(capture):
    return [gap["reason"] for gap in capture["gaps"]]


@pytest.mark.parametrize("depth, gaps", [(512, []), (513, ["too-deep"])])
def test_depth(rig, depth, gaps):
    rig.sh(f"mkdir -p {'long-name/' * depth}; find . -empty -execdir touch {{}}/leaf ';'")
    assert reasons(answer(rig, "save")) == gaps
    listing = "find . -maxdepth 512 -printf '%d %y %m\\n'; find . -type f -printf '%d\\n'"
    before = rig.sh(listing)
    rig.sh("rm -r long-name")
    capped(rig, "restore", 1, status=3 if gaps else 0)
    assert rig.sh(listing) == (before.removesuffix("514\n") if gaps else before)
    capped(rig, "redo")
    assert not os.listdir(rig.root)


@pytest.fixture
def roomy(rig):
    """A workspace in a tmpfs of its own, since /dev/shm allows too few names."""
    try:
        tool("mount", "-t", "tmpfs", "-o", "nr_inodes=0,size=16m", "tmpfs", rig.root)
    except OSError as error:
        pytest.skip(f"NOT TESTED: cannot mount a tmpfs ({error})")
    yield rig
    tool("umount", rig.root)


def test_entries(roomy):
    """Hard links, since five million files of their own would not fit in memory."""
    rig = roomy
    for folder in range(1000):
        rig.write(f"{folder}/0", "")
        where = os.open(rig.root / str(folder), os.O_RDONLY)
        for name in range(1, 4999):
            os.link("0", str(name), src_dir_fd=where, dst_dir_fd=where)
        os.close(where)
    assert not answer(rig, "save", seconds=300)["gaps"]
    rig.write("one-more", "")
    assert "5000000" in capped(rig, "save", status=1, seconds=300).stderr.replace(",", "")


@pytest.mark.parametrize("extra, gaps", [(0, []), (1, ["too-large"])])
def test_file_size(rig, extra, gaps):
    rig.sh(f"head -c {512 * MIB + extra} /dev/urandom >big")
    digest = rig.sh("cksum big")
    assert reasons(answer(rig, "save")) == gaps
    rig.sh("rm big")
    capped(rig, "restore", 1, status=3 if gaps else 0)
    assert gaps or rig.sh("cksum big") == digest


@pytest.mark.parametrize("extra", [0, 1])
def test_text_size(rig, extra):
    lines = b"".join(b"%015d\n" % number for number in range(MIB)) + b"\n" * extra
    rig.write("text", lines)
    take_turn(rig, "sed -i '1s/0/a/' text")
    assert answer(rig, "show", 1, mib=250)["changes"][0]["binary"] == bool(extra)
    rig.sh("sed -i '9s/0/b/' text")
    capped(rig, "undo", status=3 if extra else 0, mib=350)
    assert rig.read("text")[0] == ("a" if extra else "0") and "b" in rig.read("text")


@pytest.mark.parametrize("extra", [0, 1])
def test_hook_payload(rig, extra):
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": str(rig.root),
                          "prompt": "work", "padding": ""})
    with tempfile.TemporaryFile() as stdin:
        stdin.write((payload[:-2] + "x" * (64 * MIB + extra - len(payload)) + payload[-2:]).encode())
        stdin.seek(0)
        done = capped(rig, "hook", "claude", stdin=stdin, mib=300)
    assert bool(answer(rig, "list")["checkpoints"]) == (not extra)
    assert ("64 MiB" in done.stdout + done.stderr) == bool(extra)


@pytest.mark.parametrize("extra", [0, 1])
@pytest.mark.parametrize("fill", ["seq $((10000 + {})) | xargs touch",
                                  "truncate -s $((256 * 1024 * 1024 - 4096 + {})) a"])
def test_named_target_budget(rig, fill, extra):
    rig.sh(f"mkdir build; cd build; {fill.format(extra)}")
    rig.succeed(*event("turn-start", "--tools"))
    capped(rig, *event("tool-start", "--tool", "terminal", "--command", "rm -r build"))
    rig.sh("rm -r build")
    rig.succeed(*event("turn-end"))
    capped(rig, "undo", status=3 if extra else 0)
    assert (rig.root / "build").exists() == (not extra)

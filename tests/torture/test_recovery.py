"""What a person reads, and can do, after a restore was killed."""

import json
import re

from torture.promises import is_staged
from torture.scenarios import take_turn


def crash_while_swapping(rig):
    rig.sh("mkdir d; echo old | tee d/a d/b d/c $(seq -f d/z%g 10) e >/dev/null")
    rig.prepare("save")
    take_turn(rig, "echo agent | tee d/* e >/dev/null")
    rig.crash(["restore", 1], call="renameat2", at=3)


def test_an_edit_after_the_crash_comes_back_as_the_notice_says(rig):
    crash_while_swapping(rig)
    rig.sh("echo mine | tee d/a d/b >/dev/null")
    _, said = rig.checkpoints()
    assert "d/a changed" in said and "d/b changed" in said
    number = re.search(r"`unturn restore (\d+) PATH`", said)[1]
    rig.succeed("restore", number, "d/a")
    assert [rig.read(f"d/{name}") for name in "abc"] == ["mine\n", "agent\n", "agent\n"]
    rig.succeed("restore", number)
    assert rig.read("d/b") == "mine\n" and not any(map(is_staged, rig.files()))


def test_a_recovery_that_is_stuck_says_so_once_and_in_doctor(rig):
    crash_while_swapping(rig)
    stuck = {"kind": "eio", "call": "renameat2", "at": 1, "onwards": 1}
    saved = rig.attempt(["save"], **stuck)
    assert saved.status == 1 and saved.output.count("cannot be recovered yet") == 1
    examined = rig.attempt(["doctor"], **stuck)
    assert examined.status == 1 and re.search("problem +workspace .* is unfinished", examined.output)
    checks = json.loads(rig.run("--json", "doctor", status=None).stdout)["checks"]
    assert [check["status"] for check in checks if check["check"] == "workspace"] == ["ok"]

"""Checkpoints, restores and prunes at once, all killed at random. SOAK_SECONDS makes it longer."""

import collections
import json
import os
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support.project import tree_state

SECONDS = float(os.environ.get("SOAK_SECONDS", 3))
# Few, so that a checkpoint often reuses what a prune is just about to free.
CONTENTS = [random.Random(n).randbytes(size) for n, size in enumerate([10, 300, 9000, 300_000] * 6)]


class Workspace:
    def __init__(self, root):
        root.mkdir()
        self.root, self.states = root, {}
        self.turn = threading.Lock()


class Soak:
    def __init__(self, p):
        self.project, self.deadline = p, None
        self.workspaces = [Workspace(p.base / name) for name in ("one", "two", "three")]
        self.finished, self.usual_time = collections.Counter(), collections.defaultdict(lambda: 0.02)

    def is_running(self):
        overtime = time.monotonic() - self.deadline
        fewest = min(self.finished[command] for command in ("save", "restore", "store"))
        return overtime < (60 if fewest < 3 else 0)

    def attempt(self, chance, *args, cwd=None):
        """The command's answer; or None, as a third of them are killed somewhere on the way."""
        p, started = self.project, time.monotonic()
        with subprocess.Popen(p.command("--json", *args), cwd=cwd or p.root, env=p.env,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            if chance.random() < 1 / 3:
                time.sleep(chance.random() * self.usual_time[args[0]])
                process.kill()
            out, err = process.communicate(timeout=120)
        if process.returncode == -9:
            return None
        answer = json.loads(out)
        assert process.returncode == 0 or answer["error"]["code"] == "not-found", (args, out, err)
        self.usual_time[args[0]] = time.monotonic() - started
        self.finished[args[0]] += 1
        return None if process.returncode else answer

    def edit_and_save(self, chance, workspace):
        for _ in range(3):
            file = workspace.root / chance.choice(["", "d/", "d/e/"]) / chance.choice("xyz")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(chance.choice(CONTENTS))
        if saved := self.attempt(chance, "save", cwd=workspace.root):
            workspace.states[saved["checkpoint"]["number"]] = tree_state(workspace.root)

    def restore(self, chance, workspace):
        number, before = chance.choice(sorted(workspace.states)[-3:]), tree_state(workspace.root)
        done = self.attempt(chance, "restore", number, "--all", cwd=workspace.root)
        self.project.run("status", cwd=workspace.root)
        assert tree_state(workspace.root) in [workspace.states[number]] + [before] * (not done)

    def work(self, seed):
        chance = random.Random(seed)
        while self.is_running():
            workspace = chance.choice(self.workspaces)
            if not workspace.turn.acquire(blocking=False):
                self.attempt(chance, "list", "--recent", 1, cwd=workspace.root)
                continue
            try:
                act = self.restore if workspace.states and chance.random() < 0.3 else self.edit_and_save
                act(chance, workspace)
            finally:
                workspace.turn.release()

    def prune(self):
        chance = random.Random(0)
        while self.is_running():
            self.attempt(chance, "store", "prune", "--keep", chance.randint(2, 5))


def count_survivors(p, soak):
    soak.deadline = time.monotonic() + SECONDS
    with ThreadPoolExecutor(5) as pool:
        jobs = [pool.submit(soak.work, seed) for seed in range(1, 5)] + [pool.submit(soak.prune)]
    for job in jobs:
        job.result()
    p.run("store", "verify")
    checked = 0
    for workspace in soak.workspaces:
        for checkpoint in p.json("list", cwd=workspace.root)["checkpoints"]:
            p.run("restore", checkpoint["number"], "--all", cwd=workspace.root)
            if checkpoint["number"] in workspace.states:
                assert tree_state(workspace.root) == workspace.states[checkpoint["number"]]
                checked += 1
    return checked


def test_every_retained_checkpoint_survives(p):
    soak = Soak(p)
    # By chance, all that a round leaves may come from restores and from saves that were killed.
    assert any(count_survivors(p, soak) for _ in range(5))

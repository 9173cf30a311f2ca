"""Random histories of two agents, hand edits, undo, redo and restore, against an in-memory model."""

import itertools
import os
import random

import pytest

from support.model import USER, Model
from support.project import paths

SEEDS = range(int(os.environ.get("UNTURN_MODEL_SEEDS", 6)))
LINES = 4


def render(path, lines):
    return "".join(f"{line}\n" + "".join(f"{path} {n} filler {k}\n" for k in range(3))
                   for n, line in enumerate(lines))


class History:
    def __init__(self, p, seed):
        self.p, self.random, self.serial = p, random.Random(seed), itertools.count()
        self.model = Model({f"f{n}": self.fresh_lines() for n in range(3)})
        self.open = {}
        for path, lines in self.model.files.items():
            p.write(path, render(path, lines))
        for session in ("one", "two"):
            p.run("event", "session-start", "--session", session)

    def fresh_lines(self):
        return tuple(f"value {next(self.serial)}" for _ in range(LINES))

    def invent(self):
        luck = self.random.random()
        if luck < 0.1 or not self.model.files:
            return f"new{next(self.serial)}", self.fresh_lines()
        path = self.random.choice(sorted(self.model.files))
        if luck < 0.17:
            return path, None
        lines = list(self.model.files[path])
        lines[self.random.randrange(LINES)] = f"value {next(self.serial)}"
        return path, tuple(lines)

    def put(self, path, lines, author):
        if lines:
            self.p.write(path, render(path, lines))
        else:
            (self.p.root / path).unlink()
        self.model.write(path, lines, author)

    def agent_edit(self):
        session = self.random.choice(["one", "two"])
        if session not in self.open:
            agent = self.p.start_turn(session)
            self.open[session] = agent, self.model.start_turn(agent.number, session)
        agent, turn = self.open[session]
        path, lines = self.invent()
        with agent.tool(*self.random.choice([("--tool", "edit", "--path", path), ("--tool", "terminal")])):
            self.put(path, lines, turn)
        if self.random.random() < 0.6:
            self.open.pop(session)[0].send("turn-end")

    def end_turns(self):
        while self.open:
            self.open.popitem()[1][0].send("turn-end")

    def hand_edit(self):
        self.end_turns()
        self.put(*self.invent(), USER)
        self.p.run("save")

    def choose_way_back(self):
        turn, way = self.random.choice(self.model.turns), self.random.randrange(7)
        if way < 2:
            return ["undo"], self.model.undo(self.model.newest_turn())
        if way < 3:
            return ["undo", turn.number], self.model.undo(turn)
        if way < 5:
            return ["redo"], self.model.redo()
        return ["restore", turn.number] + ["--all"] * (way == 6), self.model.restore(turn, way == 6)

    def go_back(self):
        self.end_turns()
        before = {path: (self.p.read(path), (self.p.root / path).stat()) for path in self.model.files}
        command, conflicts = self.choose_way_back()
        report = self.p.json(*command, status=3 if conflicts else 0)
        assert paths(report["conflicts"]) == conflicts, command
        on_disk = {path: self.p.read(path) for path in os.listdir(self.p.root)}
        assert on_disk == {path: render(path, lines) for path, lines in self.model.files.items()}, command
        for path, (text, was) in before.items():
            if on_disk.get(path) == text:
                now = (self.p.root / path).stat()
                assert (now.st_ino, now.st_mtime_ns) == (was.st_ino, was.st_mtime_ns)
            else:
                assert self.p.text("cat", report["safety"], path) == text


@pytest.mark.parametrize("seed", SEEDS)
def test_histories_agree_with_the_model(p, seed):
    history = History(p, seed)
    history.agent_edit()
    for _ in range(40):
        history.random.choices([history.agent_edit, history.hand_edit, history.go_back], [4, 2, 4])[0]()

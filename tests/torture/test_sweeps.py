"""Fails the Nth call of an operation, or kills it there, for every N."""

import random
import re
import signal

import pytest

from torture.promises import DONE, FAILED, KILLED, Witness
from torture.rig import FULL, SEED
from torture.scenarios import SCENARIOS

FAILURES = ["eio", "enospc", "eacces", "emfile", "memory", "sqlite-memory"]
# SQLite makes thousands of allocations, most of them the same in every command.
SAMPLE = 50
SLICE = 1
WITH_A_LOG = ["save", "recover_committed"]


def signature(outcome, frozen):
    """
    Most faults end like many others. Two runs count as alike when they agree in what they said, in
    every byte of the workspaces and the packs, and in the size of the store's other files, which
    hold times and so never agree in more.
    """
    def blur(text):
        return re.sub(r"[0-9a-f-]{12,}", "", text)

    files = [(blur(path), mode, len(data) if data and "/store/" in path and "/packs/" not in path else data)
             for path, (mode, data) in frozen.items() if "/store/logs" not in path]
    said = blur(outcome.output) if outcome.status != FAILED else (
        bool(outcome.output.strip()), "unfinished" in outcome.output)
    return outcome.status, said, hash(frozenset(files))


class Sweep:
    def __init__(self, rig, name):
        self.rig, self.name, self.operation = rig, name, SCENARIOS[name](rig)
        self.witness = Witness(rig, self.operation)
        if name not in WITH_A_LOG:
            rig.fold_log()
        self.start, self.present = rig.freeze(), None
        self.clean = self.run(kind="kill")
        self.witness.watch_clean_run(self.clean)
        self.judged, self.failures = set(), []

    def run(self, **fault):
        self.rig.thaw(self.start, self.present)
        self.present = None
        return self.rig.attempt(self.operation.args, **fault)

    def points(self, kind):
        everything = range(1, self.run(kind=kind).calls + 1)
        sampled = kind == "sqlite-memory" or self.operation.large
        size = SLICE if not FULL else SAMPLE if sampled else len(everything)
        assert everything
        return random.Random(f"{SEED} {self.name} {kind}").sample(everything, min(size, len(everything)))

    def check(self, must_succeed=False, **fault):
        """Returns whether the fault was met."""
        tidy = not (self.operation.exits_without_memory and fault["kind"] == "memory")
        self.rig.env["LSAN_OPTIONS"] = f"detect_leaks={tidy:d}"
        outcome = self.run(**fault)
        # json-c 0.16 does not check the copy that it makes of each key. 99 is a sanitizer's report.
        if not tidy and outcome.status in (-signal.SIGSEGV, 99) and self.rig.files() == self.witness.old:
            outcome.status = KILLED
        try:
            assert outcome.status == DONE or not must_succeed
            assert not tidy or (outcome.leaked, outcome.left_open) == (0, 0)
            self.present = self.rig.freeze()
            ending = signature(outcome, self.present)
            if ending not in self.judged:
                self.judged.add(ending)
                self.present = None
                self.witness.judge(outcome)
        except AssertionError as error:
            self.failures.append(f"{fault}\n  {outcome}\n  {str(error)[:1500]}")
        return outcome.first != "none" or outcome.status == KILLED

    def conclude(self):
        if self.failures:
            pytest.fail(f"{len(self.failures)} faults broke a promise:\n" + "\n".join(self.failures[:8]),
                        pytrace=False)


@pytest.mark.parametrize("name", SCENARIOS)
def test_sweep(rig, name, record_property):
    sweep = Sweep(rig, name)
    record_property("kills", sum(sweep.check(kind="kill", at=at) for at in sweep.points("kill")))
    for kind in FAILURES:
        ways = [0, 1] if FULL else [random.Random(f"{SEED} {name} {kind}").randrange(2)]
        met = [sweep.check(kind=kind, at=at, onwards=onwards)
               for at in sweep.points(kind) for onwards in ways]
        record_property(f"faults: {kind}", sum(met))
    # Neither is a failure, so one run can meet every one of them.
    for kind in ("short", "eintr"):
        assert sweep.check(must_succeed=True, kind=kind, at=1, onwards=1)
        record_property(f"runs with every call: {kind}", 1)
    record_property("distinct endings", len(sweep.judged))
    sweep.conclude()

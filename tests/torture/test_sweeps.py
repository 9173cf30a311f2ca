"""Fails the Nth call of an operation, or kills it there, for every N."""

import random
import re

import pytest

from support.project import IS_POSIX_BUILD
from torture.promises import DONE, FAILED, KILLED, Witness
from torture.rig import FULL, SEED
from torture.scenarios import SCENARIOS, WATCHED_EDITS

FAILURES = {
    "eio": "failed calls: EIO",
    "enospc": "failed calls: ENOSPC",
    "eacces": "failed calls: EACCES",
    "emfile": "failed calls: EMFILE",
    "memory": "failed allocations: all but SQLite's",
    "sqlite-memory": "failed allocations: SQLite's",
}
# SQLite makes thousands of allocations. Each fails once everywhere, but from then on only in these.
EVERY_SQLITE_ALLOCATION_ONWARDS = ["save", "restore", "recover_swapping"]
SAMPLE = 50
# A repair makes over 150,000 in SQLite, and failing each would take hours. Most of them make and compare
# a model catalog, by the scripts whose every allocation fails in first_save and migrate.
REPAIRS_SAMPLE = 10_000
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
        if name not in WITH_A_LOG:
            rig.fold_log()
        self.start, self.present = rig.freeze(), None
        self.operation.lead_in()
        self.witness = Witness(rig, self.operation)
        self.witness.watch_clean_run(rig.attempt(self.operation.args))
        self.judged, self.failures = set(), []

    def run(self, **fault):
        self.rig.thaw(self.start, self.present)
        self.present = None
        self.operation.lead_in()
        return self.rig.attempt(self.operation.args, **fault)

    def most_points(self, kind, onwards):
        """None where every one is tried."""
        if not FULL:
            return SLICE
        if self.operation.large:
            return SAMPLE
        if kind != "sqlite-memory":
            return None
        # A watcher takes long to start, and changes nothing that SQLite does.
        if self.name.startswith("watched") or (onwards and self.name not in EVERY_SQLITE_ALLOCATION_ONWARDS):
            return SAMPLE
        return REPAIRS_SAMPLE if self.name.startswith("repair") else None

    def try_all(self, kind, ways=(0, 1)):
        """Returns how many faults were met."""
        chance = random.Random(f"{SEED} {self.name} {kind}")
        everything = range(1, self.run(kind=kind).calls + 1)
        assert everything
        met = 0
        for onwards in ways if FULL else [chance.choice(ways)]:
            size = self.most_points(kind, onwards) or len(everything)
            for at in chance.sample(everything, min(size, len(everything))):
                met += self.check(kind=kind, at=at, onwards=onwards)
        return met

    def judge(self, outcome):
        self.present = self.rig.freeze()
        ending = signature(outcome, self.present)
        if ending not in self.judged:
            self.judged.add(ending)
            self.present = None
            self.witness.judge(outcome)
        # What the watcher now believes is in no file, so runs that look alike may still differ in it.
        if self.rig.watcher:
            self.present = None
            WATCHED_EDITS[1](self.rig)
            self.witness.fresh.take()

    def check(self, must_succeed=False, **fault):
        """Returns whether the fault was met."""
        outcome = self.run(**fault)
        gave_up = (self.operation.exits_without_memory and fault["kind"] == "memory"
                   and outcome.status == FAILED and "out of memory" in outcome.output)
        try:
            assert outcome.status == DONE or not must_succeed
            assert gave_up or (outcome.leaked, outcome.left_open) == (0, 0)
            self.judge(outcome)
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
    record_property("kills", sweep.try_all("kill", ways=[0]))
    for kind, label in FAILURES.items():
        record_property(label, sweep.try_all(kind))
    # Neither is a failure, so one run can meet every one of them.
    for kind in ("short", "eintr"):
        assert sweep.check(must_succeed=True, kind=kind, at=1, onwards=1)
        record_property(f"runs with every call: {kind}", 1)
    record_property("distinct endings", len(sweep.judged))
    record_property("checkpoints read back after them", rig.checkpoints_read)
    record_property("operations swept", 1)
    sweep.conclude()


def test_an_edit_whose_rescue_has_a_gap_is_kept(rig):
    """A file can be stored whole and then fail its last check, so that no checkpoint leads to it."""
    sweep, where = Sweep(rig, "recover_edited"), {"kind": "eio", "call": "fstat64", "path": "*/edited"}
    kept = 0
    for at in range(1, sweep.run(**where).calls + 1):
        sweep.check(at=at, **where)
        kept += rig.read("edited.unturn-kept-1") == "1\nmine\n"
    sweep.conclude()
    assert kept


@pytest.mark.skipif(IS_POSIX_BUILD, reason="the POSIX build syncs each file")
def test_ten_files_take_few_syncs_unless_that_would_wait_for_other_programs(rig):
    sweep = Sweep(rig, "undo_ten")
    assert sweep.run(kind="eio", call="*sync?(fs)", path="!(*/store)").calls < 10
    assert sweep.run(kind="eio", call="syncfs", quiet_disk=0).calls == 0


@pytest.mark.parametrize("name", ["save", "turn_end", "undo", "undo_ten", "restore", "restore_many",
                                  "recover_swapping"])
def test_a_failed_sync_is_reported(rig, name):
    """The data is there all the same, so nothing but the report shows that the failure was heeded."""
    sweep = Sweep(rig, name)
    # SQLite's sync of the store's folder is left out, since SQLite ignores its result.
    where = {"kind": "eio", "call": "@(fsync|fdatasync|syncfs)", "path": "!(*/store)"}
    points = range(1, sweep.run(**where).calls + 1)
    unheeded = {at: outcome for at in points
                if "Input/output error" not in (outcome := sweep.run(at=at, **where)).output}
    assert points and not unheeded

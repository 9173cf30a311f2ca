"""How costs grow with the files, the history and the store."""

import shutil
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from report import Report, size
from setting import Setting, medians, time_save
from tools import ShadowGit, Unturn, timed
from trees import Tree, generate

TURNS = 1000
GIT_TURNS = 20


@dataclass
class Subject:
    tree: Tree
    unturn: Unturn

    def edit_and_save(self) -> float:
        self.tree.edit()
        return time_save(self.unturn)


@contextmanager
def generated(setting: Setting, files: int) -> Iterator[Tree]:
    path = setting.new_path()
    generate(path, files)
    yield Tree(path)
    shutil.rmtree(path)


def per_file(report: Report, what: str, unit: str, subjects: list[Subject], totals: list[float]) -> None:
    large, linux, alike = (total / len(subject.tree.files) for subject, total in zip(subjects, totals))
    report.at_most(what, f"{large:.1f} {unit}", f"{linux:.1f} {unit}", large / linux, 1.3)
    report.row("  against 80,000 generated files", "", f"{alike:.1f} {unit}", large / alike)


def large(setting: Setting) -> None:
    """A generated tree of 800,000 files against the Linux tree."""
    report = setting.report
    report.heading("Ten times the files", "800,000", "Linux tree")
    with ExitStack() as stack:
        trees = [stack.enter_context(generated(setting, 800_000)), setting.linux,
                 stack.enter_context(generated(setting, 80_000))]
        subjects = [Subject(tree, stack.enter_context(setting.unturn(tree))) for tree in trees]
        times: list[float] = []
        peaks: list[float] = []
        for subject in subjects:
            subject.tree.warm()
            times.append(1e6 * timed(lambda: peaks.append(subject.unturn.peak_bytes("save"))))
        per_file(report, "first checkpoint, time per file", "us", subjects, times)
        per_file(report, "first checkpoint, memory per file", "B", subjects, peaks)
        times = medians(subjects, min(5, setting.rounds), lambda subject: 1e6 * time_save(subject.unturn))
        per_file(report, "scan, time per file", "us", subjects, times)
        per_file(report, "scan, memory per file", "B", subjects,
                 [subject.unturn.peak_bytes("save") for subject in subjects])
        for subject in subjects[:2]:
            stack.enter_context(subject.unturn.watching())
        ours, linux = medians(subjects[:2], setting.rounds, Subject.edit_and_save)
        report.no_slower("ten files edited, watched", ours, linux, 2)
        ours, linux = (subject.unturn.watcher_bytes() for subject in subjects[:2])
        report.row("the watcher's memory", size(ours), size(linux))


def take_turn(subject: Subject) -> float:
    """Returns the time of the event that ends it."""
    subject.unturn.event("turn-start")
    subject.tree.edit(2)
    return timed(lambda: subject.unturn.event("turn-end"))


def undo_turn(subject: Subject) -> float:
    take_turn(subject)
    return timed(lambda: subject.unturn.run("undo"))


def list_recent(subject: Subject) -> float:
    return timed(lambda: subject.unturn.run("list", "--recent", 20))


def history(setting: Setting) -> None:
    """5,000 turns of history against 50, in a project of 400 files."""
    setting.report.heading("Long history", "5,000 turns", "50 turns")
    with ExitStack() as stack:
        subjects = []
        for turns in (5000, 50):
            tree = stack.enter_context(generated(setting, 400))
            subjects.append(Subject(tree, stack.enter_context(setting.unturn(tree))))
            for _ in range(turns):
                take_turn(subjects[-1])
        for what, trial in (("list --recent 20", list_recent), ("an event", take_turn), ("undo", undo_turn)):
            long, short = medians(subjects, setting.rounds, trial)
            setting.report.no_slower(what, long, short, 1.5)


def git_growth(setting: Setting) -> float:
    with closing(ShadowGit(setting.linux.path, setting.new_path())) as git:
        git.save()
        before = git.store_bytes()
        for _ in range(GIT_TURNS):
            setting.linux.edit()
            git.save()
        return (git.store_bytes() - before) / GIT_TURNS


def while_pruning(setting: Setting, subject: Subject, how: str, keeps: range) -> None:
    """Each prune keeps fewer checkpoints than the last, so each has work to do."""
    unturn, quiet, busy = subject.unturn, [], []
    for keep in keeps:
        quiet += [subject.edit_and_save() for _ in range(5)]
        with subprocess.Popen([unturn.program, "store", "prune", "--keep", str(keep)], cwd=unturn.tree,
                              env=unturn.env, stdout=subprocess.DEVNULL) as prune:
            while prune.poll() is None:
                busy.append(subject.edit_and_save())
        assert prune.returncode == 0
    setting.report.no_slower(f"ten files edited, {how}", statistics.median(busy), statistics.median(quiet), 2)


def store(setting: Setting) -> None:
    """The store after 1,000 turns on the Linux tree, and checkpoints during a prune."""
    report, tree = setting.report, setting.linux
    report.heading(f"{TURNS:,} turns of ten edits on the Linux tree")
    with setting.unturn(tree) as unturn:
        with unturn.watching():
            unturn.event("turn-start")
            before = unturn.store_bytes()
            for _ in range(TURNS):
                tree.edit()
                unturn.event("turn-start")  # which also ends the turn before
            unturn.event("session-end")
            ours, theirs = (unturn.store_bytes() - before) / TURNS, git_growth(setting)
            report.row("growth for each turn", size(ours), size(theirs), theirs / ours, "at most 140 KB",
                       ours <= 140_000)
            files = len(unturn.store_files())
            report.row("files in the store", str(files), target="a few dozen", met=files <= 48)
            report.heading("During a prune", "during", "otherwise")
            while_pruning(setting, Subject(tree, unturn), "watched", range(900, 500, -100))
        while_pruning(setting, Subject(tree, unturn), "scanning", range(500, 100, -100))

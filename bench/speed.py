"""Checkpoints and restores, side by side with other tools."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack

from report import MIB, size
from setting import Setting, race, time_save
from tools import Tool, Unturn, timed
from trees import Tree, write_noise

FIRST_CHECKPOINTS = 3


def first_checkpoints(setting: Setting, stack: ExitStack) -> tuple[Unturn, list[Tool]]:
    """Returns the last round's tools, which live until `stack` closes."""
    tree, rounds = setting.linux, []
    for _ in range(min(FIRST_CHECKPOINTS, setting.rounds)):
        stack.close()
        unturn = stack.enter_context(setting.unturn(tree))
        tools = [unturn, *stack.enter_context(setting.rivals(tree))]
        times = {}
        for tool in tools:
            tree.warm()
            times[tool.name] = time_save(tool)
        rounds.append(times)
    middle = {name: statistics.median(times[name] for times in rounds) for name in rounds[0]}
    setting.report.faster("first checkpoint", middle, 9)
    ours, theirs = unturn.store_bytes(), tools[1].store_bytes()
    setting.report.row("store on disk", size(ours), size(theirs), theirs / ours, "at least 2.2x smaller",
                       theirs / ours >= 2.2)
    return unturn, tools


def settle(tools: Sequence[Tool]) -> None:
    """Git rereads the files that changed in the second in which it wrote its index."""
    time.sleep(1.1)
    for tool in tools:
        tool.save()


def saves(setting: Setting, tree: Tree, tools: Sequence[Tool], how: str,
          targets: tuple[float, float]) -> None:
    settle(tools)
    setting.report.faster(f"no change, {how}", race(tools, setting.rounds, time_save), targets[0])
    setting.report.faster(f"ten files edited, {how}", race(tools, setting.rounds, time_save, tree.edit),
                          targets[1])


def restores(setting: Setting, tools: Sequence[Tool]) -> None:
    tree, folder = setting.linux, setting.linux.path / "drivers" / "net"
    count = sum(1 for _ in folder.rglob("*.c"))

    def restore_ten(tool: Tool) -> float:
        mark, before = tool.mark(), tree.edit()
        seconds = timed(lambda: tool.restore(mark))
        assert all(path.read_bytes() == data for path, data in before.items()), tool.name
        return seconds

    def restore_folder(tool: Tool) -> float:
        settle([tool])
        mark = tool.mark()
        shutil.rmtree(folder)
        subprocess.run(["sync"], check=True)
        seconds = timed(lambda: tool.restore(mark))
        assert sum(1 for _ in folder.rglob("*.c")) == count, tool.name
        return seconds

    setting.report.faster("restore ten files", race(tools, setting.rounds, restore_ten), 4)
    times = race(tools, min(5, setting.rounds), restore_folder)
    setting.report.faster("restore a deleted drivers/net", times, 2)


def linux(setting: Setting) -> None:
    """The Linux tree against shadow git: checkpoints, restores, size, syncs."""
    report, tree = setting.report, setting.linux
    report.heading(f"Linux tree, {len(tree.files):,} files")
    with ExitStack() as stack:
        unturn, tools = first_checkpoints(setting, stack)
        saves(setting, tree, tools, "scanning", (2.5, 3))
        with unturn.watching():
            saves(setting, tree, tools, "watched", (60, 40))
            report.row("the watcher's memory", f"{unturn.watcher_bytes() / MIB:.1f} MiB")
        restores(setting, tools)
        mark = unturn.mark()
        report.row("syncs, no change", str(unturn.syncs("save")), "0")
        tree.edit()
        report.row("syncs, ten files edited", str(unturn.syncs("save")), "0")
        report.row("syncs, restore ten files", str(unturn.syncs("restore", mark)), "0")


def small(setting: Setting) -> None:
    """Linux's fs/ folder alone, where fixed costs decide."""
    path = setting.new_path()
    shutil.copytree(setting.linux.path / "fs", path, symlinks=True)
    tree = Tree(path)
    tree.warm()
    setting.report.heading(f"fs/ alone, {len(tree.files):,} files")
    with setting.unturn(tree) as unturn, setting.rivals(tree) as rivals:
        saves(setting, tree, [unturn, *rivals], "scanning", (2.5, 2.5))
        with unturn.watching():
            saves(setting, tree, [unturn, *rivals], "watched", (4, 4))


def memory(setting: Setting) -> None:
    """Peak memory on the Linux tree, also with a 500 MB file."""
    report, tree = setting.report, setting.linux
    large = tree.path / "noise"
    report.heading("Peak memory on the Linux tree", against="")
    with setting.unturn(tree) as unturn:
        report.memory("first checkpoint", unturn.peak_bytes("save"))
        report.memory("no change", unturn.peak_bytes("save"))
        write_noise(large, 500)
        report.memory("checkpoint with a new 500 MB file", unturn.peak_bytes("save", "large"))
        large.unlink()
        shutil.rmtree(tree.path / "drivers" / "net")
        report.memory("restore that file and drivers/net", unturn.peak_bytes("restore", "large"))
        large.unlink()

"""Prints each figure beside its target, as soon as it is known."""

MIB = 1024 * 1024


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def size(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 1e6 else f"{count / 1e3:.1f} KB"


class Report:
    def __init__(self) -> None:
        self.missed = 0

    def heading(self, title: str, measured: str = "unturn", against: str = "shadow git") -> None:
        print(f"\n{title:<46}{measured:>12}{against:>14}{'ratio':>9}   target", flush=True)

    def row(self, what: str, measured: str, against: str = "", ratio: float | None = None, target: str = "",
            met: bool = True) -> None:
        self.missed += not met
        shown = "" if ratio is None else f"{ratio:.2f}x"
        verdict = "" if met else "   MISSED"
        print(f"  {what:<44}{measured:>12}{against:>14}{shown:>9}   {target}{verdict}".rstrip(), flush=True)

    def faster(self, what: str, times: dict[str, float], target: float) -> None:
        """`times` has unturn's first, then shadow git's, then any others'."""
        (_, ours), (_, theirs), *others = times.items()
        self.row(what, duration(ours), duration(theirs), theirs / ours, f"at least {target:g}x faster",
                 theirs / ours >= target)
        for name, seconds in others:
            self.row(f"  against {name}", "", duration(seconds), seconds / ours)

    def at_most(self, what: str, measured: str, against: str, ratio: float, target: float) -> None:
        self.row(what, measured, against, ratio, f"at most {target:g}x", ratio <= target)

    def no_slower(self, what: str, seconds: float, baseline: float, target: float) -> None:
        self.at_most(what, duration(seconds), duration(baseline), seconds / baseline, target)

    def memory(self, what: str, peak: int) -> None:
        self.row(what, f"{peak / MIB:.1f} MiB", target="under 100 MiB", met=peak < 100 * MIB)

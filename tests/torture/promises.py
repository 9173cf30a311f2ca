"""What must hold after an operation, however it ended."""

import json
import signal

from torture.rig import as_listed, differences

DONE, FAILED, PARTLY_DONE, KILLED = 0, 1, 3, -signal.SIGKILL


def is_staged(path):
    return "/.unturn-" in path


def key(checkpoint):
    return checkpoint["workspace"], checkpoint["ref"]


class Witness:
    """Sees an operation run without any fault, and then judges other runs from the same start."""

    def __init__(self, rig, operation):
        self.rig, self.operation = rig, operation
        self.old = rig.files()
        self.new, self.after, self.trees = self.old, {}, set()
        # Looking would be what recovers, so a crashed restore has no history "before".
        self.recovers = any(map(is_staged, self.old))
        self.before = {} if self.recovers or operation.starts_damaged else self.checkpoints()[0]

    def watch_clean_run(self, outcome):
        assert outcome.status == DONE, outcome
        self.new = self.rig.files()
        self.after, _ = self.checkpoints()
        self.trees = {checkpoint["tree"] for checkpoint in (*self.before.values(), *self.after.values())}
        assert (self.new != self.old) == (self.recovers or self.operation.reverse is not None)
        assert not any(map(is_staged, self.new))

    def checkpoints(self):
        """Is "the next command": returns all checkpoints, and what it said on the side."""
        output = self.rig.succeed("--json", "list", "--steps", "--everywhere")
        start = output.index("{\n") if "{\n" in output else output.index('{"')
        answer, end = json.JSONDecoder().raw_decode(output, start)
        return {key(item): item for item in answer["checkpoints"]}, output[:start] + output[end:]

    def judge(self, outcome):
        """Returns which way it went."""
        assert outcome.status in (DONE, FAILED, PARTLY_DONE, KILLED)
        assert outcome.status != FAILED or outcome.output.strip(), "it failed without a word"
        self.operation.check(outcome)
        found = self.rig.files()
        if self.operation.starts_damaged and outcome.status != DONE:
            self.rig.succeed(*self.operation.args)
        checkpoints, said = self.checkpoints()
        files = self.rig.files()
        assert files == found or "interrupted" in said, "the next command changed files silently"
        way = self.judge_files(outcome, files, said)
        self.rig.succeed("store", "verify")
        self.judge_history(outcome, checkpoints)
        self.carry_on(outcome, way)
        return way

    def judge_files(self, outcome, files, said):
        if outcome.status == PARTLY_DONE:
            self.judge_partial(outcome, files)
            return "partly"
        # What could not be saved is kept beside its place instead, and named.
        files = {path: entry for path, entry in files.items()
                 if ".unturn-kept-" not in path or path.rpartition("/")[2] not in outcome.output + said}
        way = "new" if files == self.new else "old"
        assert files == self.new or (files == self.old and not self.recovers), (
            "neither old nor new", differences(files, self.old), differences(files, self.new), said)
        if self.operation.reverse is None:
            return way
        assert outcome.status != DONE or way == "new", "it claimed success"
        assert outcome.status != FAILED or way == "old" or "unfinished" in outcome.output, (
            "it claimed failure")
        assert ("reversed" if way == "new" else "finished") not in said
        return way

    def judge_partial(self, outcome, files):
        """A path that could not be read costs that path, and is named."""
        for path in differences(files, self.new):
            assert files.get(path) == self.old.get(path), path
            parts = path.removeprefix(f"{self.rig.base}/").split("/")[1:]
            assert any(part in outcome.output for part in parts), f"{path} is not named"

    def judge_history(self, outcome, checkpoints):
        for name, checkpoint in self.before.items():
            allowed = [checkpoint, *[self.after.get(name)] * self.operation.rewrites_history]
            assert checkpoints.get(name, {}).get("tree") in [item and item["tree"] for item in allowed], name
        if outcome.status == DONE and not self.recovers:
            numbered = {name for name in self.after if "." not in name[1]}
            assert numbered <= checkpoints.keys(), "an acknowledged checkpoint is missing"
        for checkpoint in checkpoints.values():
            if checkpoint["tree"] not in self.trees and not self.recovers:
                self.judge_checkpoint(checkpoint)

    def judge_fresh_checkpoint(self):
        saved = json.loads(self.rig.succeed("--json", "save"))
        assert not [gap for gap in saved["gaps"] if gap["warning"]]
        if saved["checkpoint"]["tree"] not in self.trees:
            self.judge_checkpoint(saved["checkpoint"], [self.new])

    def judge_checkpoint(self, checkpoint, states=None):
        """It may have gaps. All else in it, and all that it lacks, has to be true."""
        root = checkpoint["workspace"]
        listing = json.loads(self.rig.succeed("--json", "-C", root, "ls", checkpoint["ref"]))
        listed = {item["path"]: item for item in listing["entries"] if not item["path"].startswith("/")}
        gaps = [gap["path"] + "/" for gap in listing["gaps"]] + [".git/"]
        moments = [{path.removeprefix(f"{root}/"): as_listed(*entry) for path, entry in files.items()
                    if path.startswith(f"{root}/")} for files in states or (self.old, self.new)]
        for path in set(listed).union(*moments):
            item = listed.get(path)
            if item or not f"{path}/".startswith(tuple(gaps)):
                entry = item and (int(str(item["mode"]), 8) * (item["type"] != "symlink"), item["sha256"])
                assert entry in [moment.get(path) for moment in moments], (checkpoint["ref"], path, entry)

    def carry_on(self, outcome, way):
        """Nothing is stuck, no cache was poisoned, and the history agrees with the files."""
        if way == "partly" or self.recovers:
            return
        if self.operation.reverse is None:
            self.rig.succeed(*self.operation.args)
            self.judge_fresh_checkpoint()
        elif way == "old":
            self.rig.succeed(*self.operation.args)
            assert not differences(self.rig.files(), self.new)
        elif self.operation.reverse:
            self.rig.succeed(*self.operation.reverse)
            assert not differences(self.rig.files(), self.old)

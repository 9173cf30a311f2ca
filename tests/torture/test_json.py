"""json-c hides some of its failed allocations. An answer has to be whole, or an error that says why."""

import json
import random

import pytest

from torture.promises import DONE, FAILED
from torture.rig import FULL, SEED
from torture.scenarios import SCENARIOS

SLICE = 10
QUESTIONS = {
    "list": ["list", "--steps"],
    "config": ["config"],
    "plan": ["undo", "--scope", "both", "--dry-run"],
}


def without_new_ids(output):
    answer = json.loads(output)
    answer.pop("conversation", None)
    return answer


@pytest.mark.parametrize("name", QUESTIONS)
def test_an_answer_without_memory(rig, name, record_property):
    SCENARIOS["restore_conversation"](rig)
    rig.configure(watch=False, exclude=["a pattern that outgrows the parser's first buffer"])
    args = ["--json", *QUESTIONS[name]]
    whole = rig.attempt(args, kind="memory")
    assert whole.status == DONE
    points = range(1, whole.calls + 1)
    for at in points if FULL else random.Random(f"{SEED} {name}").sample(points, SLICE):
        outcome = rig.attempt(args, kind="memory", at=at)
        if outcome.status == DONE:
            assert without_new_ids(outcome.output) == without_new_ids(whole.output), at
        else:
            assert outcome.status == FAILED and "memory" in outcome.output, (at, outcome)
        record_property("failed allocations: all but SQLite's", 1)

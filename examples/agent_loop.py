"""A tiny agent that reports its work through the JSON command line, and then has its last turn undone.

It writes notes.txt in the current directory, and needs `unturn` on the PATH.
"""

import json
import subprocess
import sys
from typing import Any

NOTES = "notes.txt"


def unturn(*arguments: str) -> Any:
    answer = json.loads(subprocess.run(["unturn", "--json", *arguments], stdout=subprocess.PIPE).stdout)
    if "error" in answer:
        sys.exit(f"agent_loop: {answer['error']['message']}")
    return answer


def report(kind: str, *details: str) -> None:
    """Returns once the checkpoint is on disk, so the work may then begin."""
    unturn("event", kind, "--session", "example", "--agent", "agent_loop", *details)


def append_tool(line: str) -> None:
    call = ("--tool", "append", "--path", NOTES)
    report("tool-start", *call)
    with open(NOTES, "a") as file:
        print(line, file=file)
    report("tool-end", *call)


def take_turn(prompt: str) -> None:
    report("turn-start", "--prompt", prompt, "--tools")
    append_tool(prompt)
    report("turn-end")


def main() -> None:
    report("session-start")
    take_turn("a good idea")
    take_turn("a bad idea")
    for change in unturn("undo")["changes"]:
        print(change["change"], change["path"])
    report("session-end")


if __name__ == "__main__":
    main()

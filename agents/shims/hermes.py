# Written by `unturn install`, which replaces any edits.
"""Adds /unturn to Hermes, whose /rollback is its own. The checkpoints come from command hooks."""

import json
import os
import subprocess
from typing import Callable, Protocol

EXECUTABLE = "@EXECUTABLE@"


class Plugins(Protocol):
    def register_hook(self, name: str, callback: Callable[..., None]) -> None: ...

    def register_command(self, name: str, handler: Callable[[str], str], description: str) -> None: ...


class Chat:
    """Hermes tells a command nothing of its session, so this notes the last one that was prompted."""

    def __init__(self) -> None:
        self.session = ""

    def note_session(self, session_id: str = "", **_: object) -> None:
        self.session = session_id

    def command(self, arguments: str) -> str:
        payload = {"chat": {"line": f"/unturn {arguments}"}, "session_id": self.session, "cwd": os.getcwd()}
        try:
            done = subprocess.run([EXECUTABLE, "hook", "hermes"], input=json.dumps(payload).encode(),
                                  capture_output=True, check=False)
            reply = json.loads(done.stdout)
        except (OSError, ValueError) as cause:
            return f"unturn did not answer ({cause}); run `unturn doctor`"
        return "\n".join(reply[key] for key in ("warning", "message") if key in reply)


def register(ctx: Plugins) -> None:
    chat = Chat()
    ctx.register_hook("pre_llm_call", chat.note_session)
    ctx.register_command("unturn", chat.command, "Checkpoints: rollback, checkpoint or restore")

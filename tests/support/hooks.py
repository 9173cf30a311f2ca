"""Plays an agent's side of `unturn hook`, with payloads that were captured from the real ones."""

import json
import re

from support.project import SOURCE

PAYLOADS = SOURCE / "tests/cli/payloads"


def captured(p, agent, name):
    """A captured file's text, moved into the project. `name` is its start, such as "03"."""
    file, = (PAYLOADS / agent).glob(f"{name}*")
    return file.read_text().replace("/home/user/project", str(p.root)).replace("/home/user", str(p.home))


def hook(p, agent, payload):
    """Sends a payload, as bytes or a value. Returns the reply, which is {} for silence."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    done = p.run("hook", agent, stdin=data, cwd=p.base)
    assert done.stderr == b""
    return json.loads(done.stdout) if done.stdout else {}


class Replay:
    """Sends captured payloads as if they had all come from the session of the first."""

    def __init__(self, p, agent):
        self.p, self.agent, self.session = p, agent, None

    def payload(self, name):
        text = captured(self.p, self.agent, name)
        session = re.search(r'"(?:session_id|sessionId|sessionID)": *"([^"]+)"', text)
        if session:
            self.session = self.session or session[1]
            text = text.replace(session[1], self.session)
        payload = json.loads(text)
        file, = (PAYLOADS / self.agent).glob(f"{name}*")
        if self.agent == "opencode" and "-event." not in file.name:
            payload["hook"] = file.stem.split("-")[1]
        return payload

    def __call__(self, *names, **changes):
        return [hook(self.p, self.agent, self.payload(name) | changes) for name in names][-1]


class Claude:
    """Claude Code's hooks and transcript, for sessions that were never captured."""

    def __init__(self, p, session="chat"):
        self.p, self.session, self.prompts, self.leaf = p, session, 0, None
        self.transcript = p.home / f".claude/projects/work/{session}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        self.send("SessionStart")

    def send(self, event, **fields):
        common = {"session_id": self.session, "transcript_path": str(self.transcript),
                  "cwd": str(self.p.root), "prompt_id": f"{self.session}-{self.prompts}"}
        return hook(self.p, "claude", common | {"hook_event_name": event} | fields)

    def log(self, role, text):
        line = {"type": role, "uuid": f"{self.session}-{self.prompts}-{role}", "parentUuid": self.leaf,
                "message": text}
        if role == "user":
            line["promptId"] = f"{self.session}-{self.prompts}"
        self.leaf = line["uuid"]
        with self.transcript.open("a") as file:
            print(json.dumps(line), file=file)

    def prompt(self, text, **fields):
        self.prompts += 1
        return self.send("UserPromptSubmit", prompt=text, **fields)

    def shell(self, script):
        call = {"tool_name": "Bash", "tool_input": {"command": script}}
        self.send("PreToolUse", **call)
        self.p.sh(script)
        return self.send("PostToolUse", **call)

    def turn(self, text, script):
        """Returns the turn's number."""
        self.prompt(text)
        self.log("user", text)
        self.shell(script)
        self.log("assistant", f"reply to {text}")
        self.send("Stop")
        return turns(self.p)[text]

    def command(self, line, **fields):
        reply = self.prompt(line, **fields)
        assert reply["decision"] == "block"
        return reply["reason"]


def turns(p):
    """Maps each prompt to its turn's number."""
    rows = p.json("list")["checkpoints"]
    return {row["label"]: row["number"] for row in rows if row["kind"] == "turn-start"}


def changed(p, ref):
    return sorted(change["path"] for change in p.json("show", ref)["changes"])

"""Drives the built command from outside. UNTURN_BUILD names the build folder."""

import contextlib
import ctypes
import errno
import json
import os
import re
import sqlite3
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("UNTURN_BUILD", SOURCE / "build")).resolve()
UNTURN = BUILD / "unturn"
TOOLS = os.environ.get("UNTURN_TEST_PATH", "/usr/local/bin")
CONFIGURATION = (BUILD / "CMakeCache.txt").read_text()
IS_POSIX_BUILD = bool(re.search("^UNTURN_POSIX:BOOL=(ON|1)$", CONFIGURATION, re.M))
IS_EMULATED = bool(re.search("^ARM_ROOT:", CONFIGURATION, re.M))
IS_MAC = sys.platform == "darwin"
# Under `make test-portable`, whose kernel seems to lack syncfs, statx, renameat2 and others.
LACKS_NEWER_CALLS = (not IS_MAC and ctypes.CDLL(None, use_errno=True).syncfs(-1) < 0
                     and ctypes.get_errno() == errno.ENOSYS)
# The byte that tests put in file names to make them odd. APFS takes only UTF-8.
ODD_BYTE = b"\x7f" if IS_MAC else b"\xff"
CAN_CONFINE = not IS_POSIX_BUILD and not IS_EMULATED


def numbered(count=30, **replaced):
    """A text of numbered lines. numbered(n3="x") has x as its third."""
    return "".join(f"{replaced.get(f'n{n}', f'text {n}')}\n" for n in range(1, count + 1))


def tree_state(root):
    """Maps each path below root, outside .git, to its mode and its bytes or link target."""
    state, pending = {}, [Path(root)]
    while pending:
        for path in pending.pop().iterdir():
            if path.name == ".git":
                continue
            mode, data = path.lstat().st_mode, None
            if stat.S_ISDIR(mode):
                pending.append(path)
            elif stat.S_ISLNK(mode):
                data = os.readlink(path)
            elif stat.S_ISREG(mode):
                data = path.read_bytes()
            state[str(path.relative_to(root))] = (stat.filemode(mode), data)
    return state


def paths(items):
    return sorted(item["path"] for item in items)


class Project:
    def __init__(self, under="/var/tmp", base=None):
        # A confined command may write /tmp, so the home that it must not write lies elsewhere.
        self.base = base or Path(tempfile.mkdtemp(prefix="unturn-test-", dir=under)).resolve()
        self.root, self.home, self.store = (self.base / name for name in ("work", "home", "store"))
        self.config = self.base / "config.yaml"
        self.root.mkdir()
        self.home.mkdir()
        self.wrapper = []
        # Reports go to files, so that those of background processes and of expected failures are seen too.
        sanitizer = f"exitcode=99:log_path=/tmp/{self.base.name}-sanitizer"
        self.env = {"PATH": f"{BUILD}:{TOOLS}:/usr/bin:/bin", "LANG": "en_US.UTF-8" if IS_MAC else "C.UTF-8",
                    "HOME": str(self.home), "UNTURN_HOME": str(self.store), "UNTURN_CONFIG": str(self.config),
                    "GIT_CONFIG_NOSYSTEM": "1", "ASAN_OPTIONS": sanitizer, "UBSAN_OPTIONS": sanitizer}
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.org"}
        self.configure()

    def close(self):
        subprocess.run(["sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', self.base], capture_output=True)
        reports = [file.read_text() for file in Path("/tmp").glob(f"{self.base.name}-sanitizer.*")]
        assert not reports, "".join(reports)

    def configure(self, **settings):
        self.config.write_text(json.dumps({"checkpoints": {"auto_prune": False} | settings}))

    def obey_permissions(self):
        """Makes later commands subject to permission bits, which root otherwise passes."""
        if os.geteuid() == 0:
            self.wrapper = ["setpriv", "--inh-caps=-all", "--bounding-set=-all"]

    def write(self, path, data):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data.encode() if isinstance(data, str) else data)

    def read(self, path):
        """The file's text, or None when there is none."""
        file = self.root / path
        return file.read_bytes().decode(errors="surrogateescape") if file.exists() else None

    def state(self):
        return tree_state(self.root)

    def sh(self, script):
        done = subprocess.run(["bash", "-ec", script], cwd=self.root, env=self.env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="surrogateescape")

    def sql(self, statement, *values):
        """Changes the catalog behind unturn's back."""
        with contextlib.closing(sqlite3.connect(self.store / "unturn.db")) as db, db:
            db.execute(statement, values)

    def command(self, *args):
        return [*self.wrapper, str(UNTURN), *map(str, args)]

    def run(self, *args, status=0, cwd=None, stdin=b""):
        """Runs unturn and checks its exit status, unless that is None."""
        done = subprocess.run(self.command(*args), cwd=cwd or self.root, env=self.env, input=stdin,
                              capture_output=True, timeout=120)
        assert status in (None, done.returncode), (args, done.returncode, done.stdout, done.stderr)
        return done

    def text(self, *args, **options):
        """All that the command printed, on either stream."""
        done = self.run(*args, **options)
        return (done.stdout + done.stderr).decode(errors="surrogateescape")

    def json(self, *args, **options):
        return json.loads(self.run("--json", *args, **options).stdout)

    def save(self, *label):
        return self.json("save", *label)["checkpoint"]["number"]

    def session(self, script, *options):
        """Runs a script under `unturn run` and returns the session's id."""
        self.run("run", *options, "--", "bash", "-ec", script)
        return self.json("list", "--sessions", "--recent", 1)["sessions"][0]["id"]

    def start_turn(self, session="chat", tools=True, prompt="work"):
        return Turn(self, session, tools, prompt)

    @contextlib.contextmanager
    def turn(self, *args, **options):
        turn = self.start_turn(*args, **options)
        yield turn
        turn.send("turn-end")


class Turn:
    """A scripted agent's turn."""

    def __init__(self, project, session, tools, prompt):
        self.project, self.session = project, session
        started = self.send("turn-start", "--prompt", prompt, *["--tools"] * tools)
        self.number = started["checkpoint"]["number"]

    def send(self, kind, *args):
        return self.project.json("event", kind, "--session", self.session, *args)

    @contextlib.contextmanager
    def tool(self, *args):
        self.send("tool-start", *args)
        yield
        self.send("tool-end", *args)

    def write(self, path, data):
        with self.tool("--tool", "write_file", "--path", path):
            self.project.write(path, data)

    def shell(self, script):
        with self.tool("--tool", "terminal", "--command", script):
            self.project.sh(script)

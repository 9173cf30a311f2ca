"""A shell in a tmux server of its own, to press keys in and to read the screen of."""

import subprocess
import time

PATIENCE = 60


class Tmux:
    def __init__(self, project, columns=80, rows=24):
        self.project = project
        self.call("new-session", "-d", "-x", columns, "-y", rows, "env", "PS1=$ ", "bash", "--norc")
        self.wait_for("$")

    def call(self, *args):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.project.base / "tmux", *args]
        return subprocess.run(list(map(str, command)), cwd=self.project.root, env=self.project.env,
                              capture_output=True, check=True).stdout.decode()

    def close(self):
        self.call("kill-server")

    def screen(self, *options):
        return self.call("capture-pane", "-p", *options)

    def ask(self, variable):
        return self.call("display-message", "-p", f"#{{{variable}}}").strip()

    def press(self, *keys):
        """Keys by tmux's names; any other word is typed."""
        self.call("send-keys", *keys)

    def enter(self, line):
        self.call("send-keys", "-l", line + "\n")

    def resize(self, columns, rows):
        self.call("resize-window", "-x", columns, "-y", rows)

    def wait_for(self, *texts, without=()):
        """Returns the screen once it shows all of `texts`, and none of `without`."""
        deadline = time.monotonic() + PATIENCE
        while True:
            screen = self.screen()
            if all(text in screen for text in texts) and not any(text in screen for text in without):
                return screen
            assert time.monotonic() < deadline, f"expected {texts} without {without} in:\n{screen}"
            time.sleep(0.02)

"""A terminal, as tmux plays it."""

import re
import subprocess
import time

import pytest


class Terminal:
    def __init__(self, hotloupe):
        self.hotloupe = hotloupe

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.hotloupe.folder / "tmux", *map(str, words)]
        return subprocess.run(
            command, capture_output=True, text=True, **self.hotloupe.options(env={"SHELL": "/bin/sh"})
        ).stdout

    def press(self, *keys, sees, misses="\0"):
        for key in keys:
            self.tmux("send-keys", key)
            # Or Escape and the next key would be read as one.
            time.sleep(0.15 if key == "Escape" else 0)
        for _ in range(200):
            screen = self.tmux("capture-pane", "-p")
            if sees in screen and misses not in screen:
                return screen
            time.sleep(0.05)
        pytest.fail(f"no {sees!r} on the screen:\n{screen}")

    def last_row_starts_with(self, text, height):
        for _ in range(200):
            rows = self.tmux("capture-pane", "-p").splitlines()
            if len(rows) == height and rows[-1].startswith(text):
                return
            time.sleep(0.05)
        pytest.fail(f"row {height} does not start with {text!r}: {rows}")

    def cursor_line(self):
        lines = self.tmux("capture-pane", "-p", "-e").splitlines()
        return next((line for line in lines if re.search(r"\x1b\[([0-9]+;)*7m", line)), "")

    def cursor_reaches(self, text):
        for _ in range(200):
            if text in self.cursor_line():
                return
            time.sleep(0.05)
        pytest.fail(f"the cursor is on {self.cursor_line()!r}")

"""A terminal, as tmux plays it."""

import re
import subprocess
import time

import pytest


def wait_for(look, is_ready, complaint):
    for _ in range(200):
        seen = look()
        if is_ready(seen):
            return seen
        time.sleep(0.05)
    pytest.fail(f"{complaint}:\n{seen}")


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
        return wait_for(
            lambda: self.tmux("capture-pane", "-p"),
            lambda screen: sees in screen and misses not in screen,
            f"no {sees!r} on the screen",
        )

    def last_row_starts_with(self, text, height):
        wait_for(
            lambda: self.tmux("capture-pane", "-p").splitlines(),
            lambda rows: len(rows) == height and rows[-1].startswith(text),
            f"row {height} does not start with {text!r}",
        )

    def cursor_line(self):
        lines = self.tmux("capture-pane", "-p", "-e").splitlines()
        return next((line for line in lines if re.search(r"\x1b\[([0-9]+;)*7m", line)), "")

    def cursor_reaches(self, text):
        wait_for(self.cursor_line, lambda line: text in line, f"the cursor is not on {text!r}")

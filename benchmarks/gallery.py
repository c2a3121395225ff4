"""The slow loops of examples/slow-loops, as the table in its README lists them."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).resolve().parents[1] / "examples/slow-loops"


class SlowLoop(NamedTuple):
    path: Path
    kinds: list[str]
    before: list[str]  # options of hotloupe's that build the slow version
    after: list[str]


def slow_loops() -> list[SlowLoop]:
    rows = re.findall(r"(?m)^\| `(\S+)` \|(.*)\|(.*)\|(.*)\|$", (FOLDER / "README.md").read_text())
    return [
        SlowLoop(
            FOLDER / name,
            re.findall(r"[\w-]+", kinds),
            shlex.split(before.strip(" `")),
            shlex.split(after.strip(" `")),
        )
        for name, kinds, before, after in rows
    ]

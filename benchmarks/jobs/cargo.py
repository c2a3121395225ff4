"""A function of a Cargo project that is already built, beside cargo-show-asm.

The peer is spared showing source, for which it would need the rust-src component."""

import os
import shutil
from pathlib import Path

from benchmarks.measure import DEV_CACHE, HOTLOUPE, ROOT, Command, race, ratio, run_once

FUNCTION = "reserved"


def run(folder: Path) -> None:
    project = folder / "brackets"
    shutil.copytree(ROOT / "examples/brackets", project, ignore=shutil.ignore_patterns("target"))
    env = {"PATH": f"{DEV_CACHE / 'bin'}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(folder / "cache")}
    candidates: dict[str, list[Command]] = {
        "hotloupe asm": [[HOTLOUPE, "asm", FUNCTION]],
        "cargo asm": [["cargo", "asm", "--lib", FUNCTION]],
    }
    for commands in candidates.values():
        run_once(commands, project, env)
    ours, theirs = race("A function in a built Cargo project", candidates, project, 15, env).values()
    # The peer does not wait for its last Cargo, whose CPU time is therefore missing from its row.
    ratio("time", ours.wall, theirs.wall, "s")

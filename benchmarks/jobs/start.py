"""What it costs just to start, beside a program that does nothing."""

from pathlib import Path

from benchmarks.measure import HOTLOUPE, Command, race, ratio


def run(folder: Path) -> None:
    candidates: dict[str, list[Command]] = {
        "hotloupe --version": [[HOTLOUPE, "--version"]],
        "perf --version": [["perf", "--version"]],
        "true": [["true"]],
    }
    ours, theirs, nothing = race("Starting", candidates, folder, rounds=101).values()
    ratio("time beyond true's", 1e3 * (ours.wall - nothing.wall), 1e3 * (theirs.wall - nothing.wall), "ms")

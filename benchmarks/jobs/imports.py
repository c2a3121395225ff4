"""Other tools' files: folded stacks to a flame graph beside inferno, and perf.data to a table beside perf."""

from pathlib import Path

from benchmarks.measure import (
    DEV_CACHE,
    HOTLOUPE,
    PERF_RECORD,
    PROGRAMS,
    Command,
    race,
    ratio,
    run_once,
    size_of,
)
from benchmarks.stacks import folded


def flame_graph(folder: Path) -> None:
    (folder / "big.folded").write_text(folded(116_000))
    candidates: dict[str, list[Command]] = {
        "hotloupe flame": [[HOTLOUPE, "flame", "big.folded", "-o", "-"]],
        "inferno-flamegraph": [[DEV_CACHE / "bin/inferno-flamegraph", "big.folded"]],
    }
    title = f"{size_of(folder / 'big.folded'):.0f} MB of folded stacks to SVG"
    ours, theirs = race(title, candidates, folder).values()
    ratio("time", ours.wall, theirs.wall, "s")
    ratio("memory", ours.memory / 1e6, theirs.memory / 1e6, "MB")


def table(how: list[str], folder: Path) -> None:
    program: Command = ["/usr/bin/python3", PROGRAMS / "workload.py", "10"]
    run_once([[*PERF_RECORD, *how, "-o", "perf.data", "--", *program]], folder)
    candidates: dict[str, list[Command]] = {
        "hotloupe report": [[HOTLOUPE, "report", "perf.data"]],
        "perf report --stdio": [["perf", "report", "--stdio"]],
    }
    title = f"{size_of(folder / 'perf.data'):.0f} MB of perf.data to a table: CPython, {' '.join(how)}"
    ours, theirs = race(title, candidates, folder, rounds=3).values()
    ratio("time", ours.wall, theirs.wall, "s")


def run(folder: Path) -> None:
    flame_graph(folder)
    table(["-F", "4000", "--call-graph", "dwarf"], folder)
    table(["-F", "50000"], folder)

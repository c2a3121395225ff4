"""From launch to a table of functions: `hotloupe cpu` beside perf."""

import subprocess
from pathlib import Path

from benchmarks.measure import HOTLOUPE, PROGRAMS, Command, race, ratio


def compare(title: str, program: Command, folder: Path) -> None:
    record: Command = [
        "perf",
        "record",
        "-q",
        "-F",
        "997",
        "--call-graph",
        "dwarf",
        "-o",
        "perf.data",
        "--",
        *program,
    ]
    contenders: dict[str, list[Command]] = {
        "alone": [program],
        "hotloupe cpu": [[HOTLOUPE, "cpu", "-o", "run.loupe", *program]],
        "perf record, perf report": [record, ["perf", "report", "--stdio", "--inline"]],
    }
    alone, ours, theirs = race(f"Launch to function table: {title}", contenders, folder, rounds=3).values()
    ratio("time added", ours.wall - alone.wall, theirs.wall - alone.wall, "s")
    ratio(
        "file", (folder / "run.loupe").stat().st_size / 1e6, (folder / "perf.data").stat().st_size / 1e6, "MB"
    )


def run(folder: Path) -> None:
    subprocess.run(["rustc", "-O", "-g", PROGRAMS / "split.rs", "-o", folder / "split"], check=True)
    compare("Rust", [folder / "split", "10000"], folder)
    compare("CPython", ["/usr/bin/python3", PROGRAMS / "workload.py", "2"], folder)

"""What recording CPU time costs: `hotloupe cpu` beside perf."""

import statistics
import subprocess
from pathlib import Path

from benchmarks.measure import HOTLOUPE, PERF_RECORD, PROGRAMS, Command, race, ratio, run_once, size_of

OURS: Command = [HOTLOUPE, "cpu", "-o", "run.loupe"]
PERF: Command = [*PERF_RECORD, "-F", "997", "--call-graph", "dwarf", "-o", "perf.data", "--"]
ROUNDS = 5


def timed(program: Command, log: str) -> Command:
    """Appends the program's own wall time to `log`."""
    return ["bash", "-c", f'TIMEFORMAT=%R; {{ time "$@"; }} 2>>{log}', "bash", *program]


def take_median(log: Path) -> float:
    times = [float(word) for word in log.read_text().split()]
    log.unlink()
    return statistics.median(times)


def compare(title: str, program: Command, folder: Path) -> None:
    candidates: dict[str, list[Command]] = {
        "alone": [timed(program, "alone")],
        "hotloupe cpu": [[*OURS, *timed(program, "ours")]],
        "perf record, perf report": [
            [*PERF, *timed(program, "perf")],
            ["perf", "report", "--stdio", "--inline"],
        ],
    }
    _, ours, theirs = race(f"Launch to function table: {title}", candidates, folder, ROUNDS).values()
    alone, under_ours, under_perf = (take_median(folder / log) for log in ("alone", "ours", "perf"))
    ratio("time beyond the program's own", ours.wall - under_ours, theirs.wall - under_perf, "s")
    ratio(f"the program's own time ({alone:.2f} s alone)", under_ours, under_perf, "s")


def units_in(seconds: float, program: Command, units: int, folder: Path) -> str:
    return str(round(units * seconds / run_once([[*program, str(units)]], folder).cpu))


def run(folder: Path) -> None:
    subprocess.run(["rustc", "-O", "-g", PROGRAMS / "split.rs", "-o", folder / "split"], check=True)
    rust: Command = [folder / "split"]
    python: Command = ["/usr/bin/python3", PROGRAMS / "workload.py"]
    compare("Rust", [*rust, units_in(2, rust, 10000, folder)], folder)
    compare("CPython", [*python, units_in(2, python, 3, folder)], folder)

    long: Command = [*python, units_in(30, python, 3, folder)]
    race("30 s of CPython", {"hotloupe cpu": [[*OURS, *long]], "perf record": [[*PERF, *long]]}, folder, 1)
    ratio("file", size_of(folder / "run.loupe"), size_of(folder / "perf.data"), "MB")

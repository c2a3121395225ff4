"""What `hotloupe wall` costs the program and the machine, with perf events and without."""

import os
import random
import statistics
import subprocess
import time
from pathlib import Path

from benchmarks.measure import HOTLOUPE, PROGRAMS, Command, ratio, run_once, size_of

RECORDERS: dict[str, Command] = {
    sampler: [HOTLOUPE, "wall", "--sampler", sampler, "-o", "run.loupe"] for sampler in ("perf", "timer")
}
ROUNDS = 21
SWITCHES_PER_SECOND = 50_000


def own_time(command: Command, folder: Path) -> float:
    """In seconds, by the program's own clock."""
    printed = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    return int(printed.split("main elapsed ")[1].split()[0]) / 1e9


def slowdown(title: str, load: Command, folder: Path) -> float:
    """Gives the program's time alone."""
    prefixes: dict[str, Command] = {"alone": [], **RECORDERS}
    times: dict[str, list[float]] = {name: [] for name in prefixes}
    for _ in range(ROUNDS):
        for name in random.sample(list(prefixes), len(prefixes)):
            times[name].append(own_time([*prefixes[name], *load], folder))
    print(f"\nThe program's own time: {title} (median of {ROUNDS})")
    alone = statistics.median(times["alone"])
    for name in RECORDERS:
        ratio(f"--sampler {name}", statistics.median(times[name]), alone, "s")
    return alone


def switching(seconds: float, folder: Path) -> Command:
    """Sets the work between two switches so that they come at the wanted rate."""

    def time_of_turn(steps: int) -> float:
        return min(own_time(["./loads", "switch", "5000", str(steps)], folder) for _ in range(5)) / 10_000

    bare, with_work = time_of_turn(0), time_of_turn(20_000)
    steps = max(0, round(20_000 * (1 / SWITCHES_PER_SECOND - bare) / (with_work - bare)))
    return ["./loads", "switch", str(round(seconds * SWITCHES_PER_SECOND / 2)), str(steps)]


def cpu_seconds(pid: int) -> float:
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def idle_threads(folder: Path) -> None:
    print("\nThe recorder's share of one core, over 8 s in which 1,000 threads sleep")
    for name, recorder in RECORDERS.items():
        command: Command = [*recorder, "./loads", "idle", "11000"]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as run:
            time.sleep(2)
            before = cpu_seconds(run.pid)
            time.sleep(8)
            print(f"  --sampler {name}: {(cpu_seconds(run.pid) - before) / 8:.1%}", flush=True)


def growth(folder: Path) -> None:
    print("\nThe recorder's memory after 5 s and after 30 s of switching")
    load = switching(120, folder)
    for name, recorder in RECORDERS.items():
        command: Command = [*recorder, "--duration", "31", *load]
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as run:
            sizes = []
            for seconds in (5, 25):
                time.sleep(seconds)
                pages = int(Path(f"/proc/{run.pid}/statm").read_text().split()[1])
                sizes.append(pages * os.sysconf("SC_PAGESIZE") / 1e6)
        ratio(f"--sampler {name}", sizes[1], sizes[0], "MB")
        print(f"    the file: {size_of(folder / 'run.loupe'):.2f} MB")


def run(folder: Path) -> None:
    run_once([["cc", "-O2", "-g", "-pthread", PROGRAMS / "wait_loads.c", "-o", "loads"]], folder)
    steps = round(1e8 / own_time(["./loads", "spin", "100000000"], folder))
    slowdown("one thread computes", ["./loads", "spin", str(steps)], folder)
    # With no core to spare, the program also pays once for the reading of its debug info.
    for seconds in (1, 4):
        load = ["./loads", "spin-all", str(seconds * steps)]
        slowdown(f"a thread on each core computes for {seconds} s", load, folder)
    alone = slowdown("two threads take turns on one core", switching(1, folder), folder)
    print(f"  alone, they switch {SWITCHES_PER_SECOND / alone:,.0f} times a second")
    idle_threads(folder)
    growth(folder)

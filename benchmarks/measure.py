"""Runs candidates interleaved on the same work, and prints their medians and ratios."""

import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HOTLOUPE = ROOT / "build/hotloupe"
PROGRAMS = ROOT / "tests/programs"
DEV_CACHE = Path(os.environ.get("HOTLOUPE_DEV_CACHE", Path.home() / ".cache/hotloupe-dev"))

Command = Sequence[str | Path]

# Newer kernels refuse call chains to a plain user unless the kernel's are left out.
PERF_RECORD: Command = ["perf", "record", "-q", "--user-callchains"]


@dataclass
class Cost:
    """Seconds, seconds of the whole process tree, and bytes of its largest process."""

    wall: float = 0
    cpu: float = 0
    memory: float = 0


def run_once(commands: Sequence[Command], folder: Path, env: Mapping[str, str] | None = None) -> Cost:
    """The commands in turn. GNU time is in between because a child's peak memory starts at its parent's."""
    cost = Cost()
    for command in commands:
        start = time.perf_counter()
        with open(folder / "output.txt", "w") as output:
            words: Command = ["/usr/bin/time", "-o", "peak.txt", "-f", "%M", *command]
            process = subprocess.Popen(
                words, cwd=folder, stdout=output, stderr=output, env={**os.environ, **(env or {})}
            )
            _, process.returncode, usage = os.wait4(process.pid, 0)
        cost.wall += time.perf_counter() - start
        if process.returncode:
            raise SystemExit(
                f"{command} failed:\n{(folder / 'output.txt').read_text(errors='replace')[-2000:]}"
            )
        cost.cpu += usage.ru_utime + usage.ru_stime
        cost.memory = max(cost.memory, 1024 * int((folder / "peak.txt").read_text()))
    return cost


def race(
    title: str,
    candidates: Mapping[str, Sequence[Command]],
    folder: Path,
    rounds: int = 5,
    env: Mapping[str, str] | None = None,
    prepare: Callable[[], None] = lambda: None,
) -> dict[str, Cost]:
    """Each round runs every candidate after `prepare`, in a random order. Prints and gives the medians."""
    runs: dict[str, list[Cost]] = {name: [] for name in candidates}
    for _ in range(rounds):
        for name in random.sample(list(candidates), len(candidates)):
            prepare()
            runs[name].append(run_once(candidates[name], folder, env))
    print(f"\n{title} (median of {rounds})\n  {'':44}{'wall':>9}{'CPU':>10}{'memory':>10}")
    medians = {}
    for name, costs in runs.items():
        cost = medians[name] = Cost(
            *(statistics.median(getattr(one, field) for one in costs) for field in ("wall", "cpu", "memory"))
        )
        print(f"  {name:44}{cost.wall:7.3f} s{cost.cpu:8.3f} s{cost.memory / 1e6:7.0f} MB")
    return medians


def ratio(what: str, ours: float, theirs: float, unit: str) -> None:
    quotient = f"{ours / theirs:.3f}" if theirs > 0 else "none"
    print(f"  {what}: {ours:.3g} {unit} against {theirs:.3g} {unit}, ratio {quotient}", flush=True)


def size_of(path: Path) -> float:
    """In MB."""
    return path.stat().st_size / 1e6

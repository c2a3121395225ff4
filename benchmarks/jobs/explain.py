"""Whether each fix of the gallery of slow loops is really faster, and how long `explain` takes."""

import json
import shutil
from pathlib import Path

from benchmarks.gallery import FOLDER, SlowLoop, slow_loops
from benchmarks.measure import HOTLOUPE, PROGRAMS, Command, race
from benchmarks.trials import printed

# On a noisy machine, a small gain needs the larger number.
RUNS = (20, 200)


def is_faster(loop: SlowLoop, folder: Path) -> bool:
    printed([HOTLOUPE, "bench", "--runs=1", "--save=slow", *loop.before, loop.path], folder)
    for runs in RUNS:
        options = ["--json", "--baseline=slow", "--clock=cpu", f"--min-runs={runs}"]
        result = json.loads(printed([HOTLOUPE, "bench", *options, *loop.after, loop.path], folder))
        [comparison] = result["comparisons"]
        if comparison["verdict"] != "unclear":
            break
    low, high = comparison["ci"]
    gain = f"{1 / comparison['ratio']:.1f} times as fast ({1 / high:.1f} to {1 / low:.1f})"
    print(f"  {loop.path.name:14}{loop.kinds[0]:18}{comparison['verdict']:9}{gain}", flush=True)
    return bool(comparison["verdict"] == "faster")


def run(folder: Path) -> None:
    print("\nEach fix against its slow loop, by CPU time")
    not_faster = [loop.path.name for loop in slow_loops() if not is_faster(loop, folder)]

    shutil.copy(PROGRAMS / "workload.py", folder)
    printed([HOTLOUPE, "cpu", "-o", "sum.loupe", FOLDER / "sum.rs"], folder)
    printed([HOTLOUPE, "cpu", "-o", "python.loupe", "/usr/bin/python3.11", "workload.py", "2"], folder)
    printed([HOTLOUPE, "explain", "sum.loupe"], folder)
    candidates: dict[str, list[Command]] = {
        "sum.rs, with remarks and the model": [[HOTLOUPE, "explain", "sum.loupe"]],
        "CPython's interpreter loop": [[HOTLOUPE, "explain", "python.loupe"]],
        "all of CPython's hot functions": [[HOTLOUPE, "explain", "python.loupe", "--all"]],
    }
    race("`explain`, once the rebuild is up to date", candidates, folder)
    if not_faster:
        raise SystemExit(f"not shown to be faster: {', '.join(not_faster)}")

"""Whether each fix of the gallery of slow loops is really faster, and how long `explain` takes."""

import json
from pathlib import Path

from benchmarks.gallery import slow_loops
from benchmarks.measure import DEV_CACHE, HOTLOUPE, PROGRAMS, race
from benchmarks.trials import printed


def run(folder: Path) -> None:
    print("\nEach fix against its slow loop, by `hotloupe bench`")
    failures = []
    for loop in slow_loops():
        printed([HOTLOUPE, "bench", "--runs=1", "--save=slow", *loop.before, loop.path], folder)
        result = printed([HOTLOUPE, "bench", "--json", "--baseline=slow", "--min-runs=15", *loop.after, loop.path], folder)
        [comparison] = json.loads(result)["comparisons"]
        print(comparison)

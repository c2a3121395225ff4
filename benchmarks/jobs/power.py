"""How often `hotloupe bench` finds a change that is really there."""

from functools import partial
from pathlib import Path

from benchmarks.trials import CLOCKS, busy_core, count, counted_pair, function_with, steps_in_20_ms, verdict


def is_slower(folder: Path, *words: str) -> bool:
    return verdict(folder, *words) == "slower"


def by_time(folder: Path, steps: int) -> None:
    print("\nFound to be slower")
    count(
        "a 20 ms command with 5% more work",
        partial(is_slower, folder, f"./spin {steps}", f"./spin {steps * 105 // 100}"),
    )
    usual = function_with(100, folder)
    for more in (5, 3, 2, 1):
        words = ["--time=1", "--margin=1", "--filter=churn/100", usual, function_with(100 + more, folder)]
        count(f"a function with {more}% more work, in 1 s", partial(is_slower, folder, *words))


def by_instructions(folder: Path) -> None:
    print("\nFound to be slower by --clock instructions, with a core kept busy")
    with busy_core(folder):
        for what, words in counted_pair(100.5, folder).items():
            count(f"{what} with 0.5% more work", partial(is_slower, folder, *words))


def run(folder: Path) -> None:
    steps = steps_in_20_ms(folder)
    if "time" in CLOCKS:
        by_time(folder, steps)
    if "instructions" in CLOCKS:
        by_instructions(folder)

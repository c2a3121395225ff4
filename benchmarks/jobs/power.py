"""How often `hotloupe bench` finds a change that is really there."""

from functools import partial
from pathlib import Path

from benchmarks.trials import count, function_with, steps_in_20_ms, verdict


def is_slower(folder: Path, *words: str) -> bool:
    return verdict(folder, *words) == "slower"


def run(folder: Path) -> None:
    steps = steps_in_20_ms(folder)
    print("\nFound to be slower")
    count(
        "a 20 ms command with 5% more work",
        partial(is_slower, folder, f"./spin {steps}", f"./spin {steps * 105 // 100}"),
    )
    usual = function_with(100, folder)
    for more in (5, 3, 2, 1):
        words = ["--time=1", "--margin=1", "--filter=churn/100", usual, function_with(100 + more, folder)]
        count(f"a function with {more}% more work, in 1 s", partial(is_slower, folder, *words))

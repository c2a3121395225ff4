"""How often a command or a function is called different from itself, by us, hyperfine and criterion."""

import json
import math
import shutil
from functools import partial
from pathlib import Path

from benchmarks.measure import HOTLOUPE, ROOT
from benchmarks.trials import (
    CLOCKS,
    busy_core,
    count,
    counted_pair,
    function_with,
    printed,
    steps_in_20_ms,
    verdict,
)

DIFFERENT = ("faster", "slower")


def hyperfine_differs(command: str, folder: Path) -> bool:
    """It gives no verdict, so we hold it to ours: a 99% interval of the ratio of its means, beyond 1%."""
    printed(["hyperfine", "-N", "-w", "1", "-r", "30", "--export-json", "h.json", command, command], folder)
    old, new = json.loads((folder / "h.json").read_text())["results"]
    error = math.sqrt(sum((one["stddev"] / one["mean"]) ** 2 / len(one["times"]) for one in (old, new)))
    return bool(abs(new["mean"] / old["mean"] - 1) > 0.01 + 2.58 * error)


def criterion_differs(program: Path, folder: Path) -> bool:
    """By its own words, against its run before."""
    times = ["--warm-up-time=0.3", "--measurement-time=1", "--nresamples=10000"]
    said = printed(["env", f"CRITERION_HOME={folder}/c", program, "--bench", "generate/6", *times], folder)
    return "Performance has" in said


def build_criterion(folder: Path) -> Path:
    project = shutil.copytree(
        ROOT / "examples/brackets", folder / "brackets", ignore=shutil.ignore_patterns("target")
    )
    printed([HOTLOUPE, "bench", "--list"], project)
    return next(path for path in project.glob("target/*/deps/generate-*") if not path.suffix)


def compare(title: str, command: str, function: str, criterion: Path, folder: Path) -> None:
    print(f"\nCalled different from itself, {title}")
    count("a 20 ms command, hotloupe", lambda: verdict(folder, command, command) in DIFFERENT)
    count("a 20 ms command, hyperfine", lambda: hyperfine_differs(command, folder))
    count(
        "a C function, hotloupe",
        lambda: verdict(folder, "--filter=churn/100", function, function) in DIFFERENT,
    )
    twice = ["--filter=generate/6", str(criterion), str(criterion)]
    count("a criterion benchmark, hotloupe", lambda: verdict(folder, *twice) in DIFFERENT)
    criterion_differs(criterion, folder)
    count("a criterion benchmark, criterion", lambda: criterion_differs(criterion, folder))


def is_not_same(folder: Path, *words: str) -> bool:
    return verdict(folder, *words) != "same"


def run(folder: Path) -> None:
    command = f"./spin {steps_in_20_ms(folder)}"
    if "time" in CLOCKS:
        subjects = (command, function_with(100, folder), build_criterion(folder), folder)
        compare("as the machine is", *subjects)
        with busy_core(folder):
            compare("with a core kept busy", *subjects)
    if "instructions" in CLOCKS:
        print("\nNot called the same as another build by --clock instructions, with a core kept busy")
        with busy_core(folder):
            for what, words in counted_pair(100, folder).items():
                count(what, partial(is_not_same, folder, *words))

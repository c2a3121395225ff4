"""What the jobs about `hotloupe bench` share: their programs, and counting verdicts."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measure import HOTLOUPE, PROGRAMS, ROOT, Command

TRIALS = int(os.environ.get("HOTLOUPE_TRIALS", "100"))
CLOCKS = os.environ.get("HOTLOUPE_CLOCKS", "time,instructions").split(",")


def printed(command: Command, folder: Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def verdict(folder: Path, *words: str) -> str:
    [comparison] = json.loads(printed([HOTLOUPE, "bench", "--json", *words], folder))["comparisons"]
    return str(comparison["verdict"])


def steps_in_20_ms(folder: Path) -> int:
    """Builds ./spin, and gives the argument with which it takes that long."""
    steps = 20_000_000
    printed(["cc", "-O2", PROGRAMS / "spin.c", "-o", "spin"], folder)
    result = printed([HOTLOUPE, "bench", "--json", "--clock=cpu", "-r", "9", f"./spin {steps}"], folder)
    return int(steps * 20e6 / json.loads(result)["results"][0]["median"])


def function_with(percent: int, folder: Path) -> str:
    """A program whose benchmark churn/100 does that share of the usual work."""
    name = f"./churn-{percent}"
    printed(
        ["cc", "-O2", f"-I{ROOT / 'include'}", f"-DSTEPS={percent}", PROGRAMS / "benches.c", "-o", name],
        folder,
    )
    return name


def counted_pair(percent: float, folder: Path) -> dict[str, list[str]]:
    """Words for `bench` that count the usual work against that share of it, each from two builds."""
    names = ["./usual", f"./other-build-{percent}"]
    for name, share in zip(names, (100, percent), strict=True):
        for suffix, source, flags in (("", "planted.c", ["-DWORK", "-DMAIN"]), ("-benches", "benches.c", [])):
            amounts = [f"-DPERCENT={share * 10:.0f}", f"-DSTEPS={share * 10:.0f}"]
            printed(
                [
                    "cc",
                    "-O2",
                    f"-I{ROOT / 'include'}",
                    *flags,
                    *amounts,
                    PROGRAMS / source,
                    "-o",
                    name + suffix,
                ],
                folder,
            )
    return {
        "a command": ["--clock=instructions", *names, "--", "1000"],
        "a function": ["--clock=instructions", "--filter=churn/100", *(f"{name}-benches" for name in names)],
    }


@contextmanager
def busy_core(folder: Path) -> Iterator[None]:
    """Needs the ./spin of `steps_in_20_ms`."""
    with subprocess.Popen([folder / "spin", str(2**62)]) as busy:
        try:
            yield
        finally:
            busy.kill()


def count(what: str, trial: Callable[[], bool]) -> None:
    hits, longest = 0, 0.0
    for _ in range(TRIALS):
        start = time.perf_counter()
        hits += trial()
        longest = max(longest, time.perf_counter() - start)
    print(f"  {what:44}{hits:4} of {TRIALS}, the longest in {longest:.1f} s", flush=True)

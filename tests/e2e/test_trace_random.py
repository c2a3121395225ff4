"""Generated programs print the same with probes as without, and their own counts of calls are the trace's.

`HOTLOUPE_SEEDS=100` tries that many programs with each build.
"""

import os
import shutil
from pathlib import Path

import pytest

from random_programs import generate
from support import ROOT, Hotloupe, need, output
from traces import figures, trace

BUILDS = [
    "g++ -O2",
    "clang++ -O2",
    "g++ -O0",
    "g++ -O1 -fno-pie -no-pie",
    "g++ -O3 -fcf-protection",
    "g++ -Os",
    "clang++ -O1 -fno-pie -no-pie",
    "clang++ -O3 -fcf-protection",
    "clang++ -Oz",
    "clang++-19 -O2",
]
SEEDS = int(os.environ.get("HOTLOUPE_SEEDS", 1))
CASES = [
    pytest.param(build, 1000 * number + seed, marks=[pytest.mark.slow] if number > 1 or seed > 0 else [])
    for number, build in enumerate(BUILDS)
    for seed in range(SEEDS)
]


@pytest.mark.parametrize("build, seed", CASES)
def test_output_and_counts(hotloupe, folder, build, seed):
    (folder / "random.cpp").write_text(generate(seed))
    output(*build.split(), "-g", "-w", "random.cpp", "-o", "random", cwd=folder)
    alone = output(folder / "random")
    traced = trace(hotloupe, "--all", "./random")
    assert traced.stdout == alone
    counts = figures(alone)
    traced.assert_agrees_with(counts)
    real = {name for name, calls in counts.items() if name.startswith("real_") and calls > 0}
    assert real <= traced.names | traced.untraced.keys()
    whole = {name for name in real & traced.names if not traced[name]["is_partial"]}
    assert len(whole) >= max(len(real) - 1, 1), traced.untraced


@pytest.mark.slow
def test_an_agent_that_clang_built_gives_the_same_counts(hotloupe, folder):
    """The handler of a hit must keep the program's registers, whichever compiler has built hotloupe."""
    need("clang")
    build = folder / "build"
    output("meson", "setup", build, ROOT, env={**os.environ, "CC": "clang"})
    output("ninja", "-C", build, "agents/libhotloupe-trace.so")
    # A program prefers the agents in a folder beside it.
    with_clang = Hotloupe(Path(shutil.copy(hotloupe.program, build)), folder)
    test_output_and_counts(with_clang, folder, "g++ -O2", 0)

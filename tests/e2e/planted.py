"""Programs for every harness, each with an amount of work that a test chooses."""

import functools
import json
import os
import shutil
from pathlib import Path

import pytest

from support import PROGRAMS, ROOT, need, output

RUST_HARNESSES = ["criterion", "divan", "libtest"]
HARNESSES = [
    "hotloupe",
    pytest.param("google", marks=pytest.mark.slow),
    *(
        pytest.param(name, marks=[pytest.mark.slow, pytest.mark.xdist_group("examples")])
        for name in RUST_HARNESSES
    ),
]
PLAIN = "^(in_divan::)?plain(::10)?$"


@functools.cache
def rust_benchmarks():
    """By name. They are built once for each run of the tests, by the worker that has the group `examples`."""
    project = Path(os.environ["HOTLOUPE_COMPILED"]) / "harnesses"
    shutil.copytree(PROGRAMS / "harnesses", project, dirs_exist_ok=True)
    words = ["--bench=*", "--profile=bench", "--message-format=json"]
    # libtest's #[bench] is not stable.
    said = output("cargo", "build", *words, cwd=project, env={**os.environ, "RUSTC_BOOTSTRAP": "1"})
    messages = map(json.loads, said.splitlines())
    return {one["target"]["name"]: Path(one["executable"]) for one in messages if one.get("executable")}


def native_benchmark(program, harness, *flags):
    if harness == "google":
        need("/usr/include/benchmark/benchmark.h")
    how = ["-DGOOGLE", "-lbenchmark"] if harness == "google" else [f"-I{ROOT / 'include'}"]
    return program("planted_benches.cpp", "g++", f"-I{PROGRAMS}", *how, *flags)


def install(path, content):
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_bytes(content)
    path.chmod(0o755)


def plant(program, path, harness, percent):
    """Puts a program at `path` whose benchmarks do that share of the usual work."""
    if harness not in RUST_HARNESSES:
        install(path, native_benchmark(program, harness, f"-DPERCENT={percent}").read_bytes())
        return
    content = rust_benchmarks()[f"in_{harness}"].read_bytes()
    assert b"PERCENT=\x64\x00" in content
    install(path, content.replace(b"PERCENT=\x64\x00", b"PERCENT=" + percent.to_bytes(2, "little")))

"""Programs for every harness, each with an amount of work that a test chooses."""

import functools
import os
import shutil

import pytest

from support import PROGRAMS, ROOT, Hotloupe, need, output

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
def rust_benchmarks(installed, scratch):
    """By harness. They share what they can with the example projects, whose worker builds them."""
    need("cargo")
    project = shutil.copytree(PROGRAMS / "harnesses", scratch / "harnesses")
    builder = Hotloupe(installed, project)
    builder.as_self = True
    target = scratch / "examples-target"
    builder("bench", "--list", env={"CARGO_TARGET_DIR": str(target)}, timeout=900)
    built = {
        name: next(path for path in target.glob(f"*/deps/in_{name}-*") if not path.suffix)
        for name in ("criterion", "divan")
    }
    # libtest's #[bench] is not stable. Given to Cargo, this variable would have the dependencies built again.
    unstable = {**os.environ, "RUSTC_BOOTSTRAP": "1"}
    output("rustc", "-O", "-g", "--edition=2021", "--test", "in_libtest.rs", cwd=project, env=unstable)
    return {**built, "libtest": project / "in_libtest"}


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


def plant(hotloupe, program, name, harness, percent):
    """Puts a program into the folder whose benchmarks do that share of the usual work."""
    path = hotloupe.folder / name
    if harness not in RUST_HARNESSES:
        install(path, native_benchmark(program, harness, f"-DPERCENT={percent}").read_bytes())
        return
    content = rust_benchmarks(hotloupe.program, hotloupe.folder.parent)[harness].read_bytes()
    assert b"PERCENT=\x64\x00" in content
    install(path, content.replace(b"PERCENT=\x64\x00", b"PERCENT=" + percent.to_bytes(2, "little")))

"""`bench` on functions: in include/hotloupe.h, Google Benchmark and criterion."""

import os
import shlex
import statistics
import subprocess

import pytest

from support import ROOT, compile_program, copy_example, need, output

INCLUDE = f"-I{ROOT / 'include'}"
STRICT = ["-Wall", "-Wextra", "-Werror"]


def by_name(result):
    return {row["name"]: row for row in result["results"] if row["variant"] in (None, "current")}


def flagged(result):
    return {warning["text"].split()[0]: warning["kind"] for warning in result["warnings"]}


@pytest.mark.parametrize("compiler", [["gcc", "-std=c11"], ["clang++", "-Wno-deprecated"]])
def test_the_header_times_only_the_loop_and_empty_benchmarks_are_flagged(hotloupe, compiler):
    compile_program(hotloupe.folder, "benches.c", *compiler, INCLUDE, *STRICT, "-D_DEFAULT_SOURCE")
    names = ["churn/10", "churn/100", "blocks", "careless", "careful", "flat/10", "flat/1000"]
    assert hotloupe("bench", "--list", "./benches").stdout.split() == names
    result = hotloupe.json("bench", "-r", 21, "./benches")
    rows = by_name(result)
    assert rows["blocks"]["median"] < 1e4 and 0.6 < rows["churn/100"]["growth"] < 1.4
    assert flagged(result) == {"careless": "optimised-away", "flat/1000": "no-growth"}
    command = shlex.split(result["warnings"][0]["text"].split("hotloupe ")[-1])
    assert hotloupe.json(*command)["listings"][0]["function"] == "bench_careless"
    assert [
        row["runs"] for row in hotloupe.json("bench", "--dry", "--filter", "^care", "./benches")["results"]
    ] == [1, 1]


def test_two_builds_of_the_header_are_raced_by_size_with_exact_allocations(hotloupe):
    for flags in (["-DSTEPS=400"], ["-DBLOCKS=1"]):
        compile_program(hotloupe.folder, "benches.c", "gcc", INCLUDE, *flags)
        result = hotloupe.json(
            "bench", "-r", 24, "--clock", "cpu", "--heap", "--filter", "churn|blocks", "./benches"
        )
    assert [c["verdict"] for c in result["comparisons"][:2]] == ["faster", "faster"]
    assert [(r["allocations"], r["bytes"]) for r in result["results"]] == [(0, 0)] * 4 + [(3, 300), (1, 100)]
    assert {function["name"] for function in result["changed_functions"]} == {"churn", "bench_blocks"}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("HOTLOUPE_LOOP { break; }", "must not leave it early"),
        ("abort();", "Aborted"),
        ("exit(0);", "without an answer"),
    ],
)
def test_a_broken_benchmark_is_named(hotloupe, body, message):
    (hotloupe.folder / "b.c").write_text(
        f'#include "hotloupe.h"\nHOTLOUPE_BENCH(bad) {{ {body} }}\nHOTLOUPE_MAIN\n'
    )
    output("gcc", INCLUDE, "b.c", "-o", "b", cwd=hotloupe.folder)
    said = hotloupe("bench", "./b", status=1).stderr
    assert "bad: " in said and message in said


def test_a_broken_benchmark_costs_only_its_own_rows(hotloupe):
    (hotloupe.folder / "b.c").write_text(
        """#include "hotloupe.h"
        HOTLOUPE_BENCH(bad) { if (BREAKS) abort(); HOTLOUPE_LOOP { hotloupe_keep(1); } }
        HOTLOUPE_BENCH(good) { HOTLOUPE_LOOP { hotloupe_keep(1); } }
        HOTLOUPE_MAIN
        """
    )
    output("gcc", INCLUDE, "-DBREAKS=0", "b.c", "-o", "b", cwd=hotloupe.folder)
    hotloupe("bench", "-r", 1, "./b")
    kept = {path: path.read_bytes() for path in hotloupe.folder.glob(".hotloupe/baselines/*/*.json")}
    output("gcc", INCLUDE, "-DBREAKS=1", "b.c", "-o", "b", cwd=hotloupe.folder)
    result = hotloupe.json("bench", "-r", 1, "--heap", "--profile-diff", "./b", status=1)
    assert [row["name"] for row in result["results"]] == ["good", "good"]
    assert result["profile_diff"]["name"] == "good" and result["results"][0]["allocations"] == 0
    said = {warning["kind"]: warning["text"] for warning in result["warnings"]}
    assert said["benchmark-failed"].startswith("bad: current: ") and "not-kept" in said
    assert kept and kept == {path: path.read_bytes() for path in kept}


def test_a_harness_that_starts_slowly_is_kept_and_its_figures_are_taken(hotloupe):
    (hotloupe.folder / "harness").write_text(
        """#!/bin/sh
        echo >>starts
        while read -r verb count _; do case $verb in
            list) printf 'benchmark a b/8\\r\\nend\\r\\n' ;;
            warm) sleep 0.2; echo ready ;;
            run) echo took $((count * 700)) $((count * 300)) ;;
        esac; done <"$HOTLOUPE_REQUESTS" >"$HOTLOUPE_REPLIES"
        """
    )
    (hotloupe.folder / "harness").chmod(0o755)
    [row] = hotloupe.json("bench", "./harness")["results"]
    assert (row["name"], row["size"], row["wall"], row["cpu"]) == ("a b/8", 8, 700, 300)
    assert (hotloupe.folder / "starts").read_text() == "\n\n"


@pytest.fixture
def two_busy_cores():
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("there is only one core")
    endless = ["nice", "-n", "19", "sha1sum", "/dev/zero"]
    loops = [subprocess.Popen(["taskset", "-c", str(core), *endless]) for core in cores]
    yield cores
    for loop in loops:
        loop.kill()
        loop.wait()


def test_kept_harnesses_are_not_judged_by_the_cores_that_they_sleep_on(hotloupe, two_busy_cores):
    fast, slow = two_busy_cores
    confined = {"preexec_fn": lambda: os.sched_setaffinity(0, two_busy_cores)}
    for home in fast, slow:
        flags = f"-DHOME_CORE={home}", f"-DSLOW_CORE={slow}"
        compile_program(hotloupe.folder, "unequal_cores.c", "gcc", *flags)
        result = hotloupe.json("bench", "--runs", 200, "./unequal_cores", **confined)
    (comparison,) = result["comparisons"]
    assert comparison["raced"] and comparison["ratio"] == 1


@pytest.mark.slow
def test_google_benchmark_runs_unchanged(hotloupe):
    need("/usr/include/benchmark/benchmark.h")
    compile_program(hotloupe.folder, "google_benches.cpp", "g++", "-lbenchmark", name="sums")
    small, large = hotloupe.json("bench", "-r", 5, "--heap", "--filter", "sum", "./sums")["results"]
    assert (small["name"], small["allocations"], large["bytes"]) == ("sum (a+b)/1000", 1, 800000)
    assert 1e2 < small["cpu"] < 1e5 and 0.7 < large["growth"] < 1.5
    assert "no input file" in hotloupe("bench", "--filter", "broken", "./sums", status=1).stderr


@pytest.mark.slow
@pytest.mark.xdist_group("examples")
def test_criterion_shows_the_gain_of_the_tutorial_and_a_missing_black_box(hotloupe):
    folder = hotloupe.folder
    copy_example(hotloupe, "brackets", '[[bench]]\nname = "mix"\nharness = false\n')
    # One project, so that criterion is built once.
    mix = (ROOT / "examples/black-box/benches/mix.rs").read_text()
    # A wide core runs the example's own `mix` about as fast as an empty loop, but not a division.
    dividing = "fn mix(x: u32) -> u32 { x.wrapping_mul(x) / (x % 7 + 1) }"
    (folder / "benches/mix.rs").write_text(mix.replace("use black_box::mix;", dividing))
    result = hotloupe.json("bench", "-r", 9)
    assert len(result["results"]) == 5 and flagged(result) == {"careless": "optimised-away"}

    bench = folder / "benches/generate.rs"
    bench.write_text(bench.read_text().replace("naive", "reserved"))
    result = hotloupe.json("bench", "--bench", "generate", "--heap", "--time", 10, "--profile-diff")
    # Two of the three sizes gain only a tenth, so they are judged together.
    assert "faster" in {c["verdict"] for c in result["comparisons"]}
    assert statistics.geometric_mean(c["ratio"] for c in result["comparisons"]) < 1
    # A block for each string and one for the list; naively, a second for each, and the list's doublings.
    assert [row["allocations"] for row in result["results"]] == [14 + 3, 15, 264 + 7, 133, 2860 + 10, 1431]
    assert {"brackets::naive", "brackets::reserved"} <= {f["name"] for f in result["changed_functions"]}
    assert any("realloc" in f["name"] and f["new"] < f["old"] for f in result["profile_diff"]["functions"])

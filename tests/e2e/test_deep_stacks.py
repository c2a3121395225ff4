"""With perf events, stacks of any depth are whole, and have the callers that they really had."""

import contextlib
import os
import re
import sqlite3
import subprocess

import pytest

from support import need, shares, warning_kinds

slow = pytest.mark.slow


@pytest.fixture
def deep(program):
    return program("deep.c", "gcc")


def stacks(hotloupe):
    """The last recording's stacks, as their frames and their weight."""
    for line in hotloupe("export", "--to", "folded", "--frames", "physical").stdout.splitlines():
        frames, weight = line.rsplit(" ", 1)
        yield frames.split(";"), float(weight)


@contextlib.contextmanager
def busy_cores(count):
    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


@pytest.mark.parametrize(
    ("trial", "root", "recursive", "depth"),
    [
        ("small-frames", "main", "small_frames", 5000),
        ("signal-stack", "main", "medium_frames", 100),
        pytest.param("large-frames", "main", "large_frames", 100, marks=slow),
        pytest.param("thread", "descend_in_thread", "medium_frames", 2000, marks=slow),
        pytest.param("thread-signal-stack", "handle_on_alternate_stack", "medium_frames", 100, marks=slow),
    ],
)
def test_a_deep_stack_has_every_frame(hotloupe, deep, trial, root, recursive, depth):
    report = hotloupe.record(deep, trial, 1.5)
    whole = sum(
        weight for frames, weight in stacks(hotloupe) if root in frames and frames.count(recursive) == depth
    )
    assert whole > 0.95 * report["total"]
    assert report["total"] / 1e9 == pytest.approx(1.5, rel=0.15)
    assert "signal" not in trial or shares(report, "total")["outer_handler"] > 95


@slow
def test_deep_stacks_that_begin_late_in_a_run_are_whole(hotloupe, deep):
    """By then the recorder naps between its looks at the rings."""
    report = hotloupe.record("sh", "-c", f"sleep 1.5; exec {deep} small-frames 1")
    whole = sum(weight for frames, weight in stacks(hotloupe) if frames.count("small_frames") == 5000)
    assert whole > 0.95 * report["total"] and report["fully_seen"]


def test_a_deep_stack_of_a_running_process(hotloupe, deep):
    with subprocess.Popen([deep, "serve", "60"], **hotloupe.options(stdout=subprocess.PIPE)) as server:
        try:
            server.stdout.readline()
            report = hotloupe.record("--pid", server.pid, "--duration", 1.5)
        finally:
            server.kill()
    # Under Yama, only a process's ancestors may read its memory.
    if "stack-unreadable" in warning_kinds(report):
        with open("/proc/sys/kernel/yama/ptrace_scope") as scope:
            assert int(scope.read()) > 0 and shares(report, "total")["[truncated]"] > 95
    else:
        assert shares(report, "total")["main"] > 95


@slow
@pytest.mark.parametrize("spinners", [0, min(len(os.sched_getaffinity(0)), 8)], ids=["alone", "busy"])
def test_callers_that_change_within_microseconds_are_not_mixed_up(hotloupe, deep, spinners):
    with busy_cores(spinners):
        report = hotloupe.record("-F", 1999, deep, "changing-callers", 10)
    wrong = 0
    right = dict.fromkeys("1234", 0)
    for frames, weight in stacks(hotloupe):
        if frames[-1].startswith("leaf_") and frames[0] != "[truncated]":
            number = frames[-1][-1]
            if f"outer_{number}" in frames:
                right[number] += weight
            else:
                wrong += weight
    assert sum(right.values()) > 0.7 * report["total"] and wrong < 0.001 * report["total"]
    # leaf_N does N parts in ten of the work.
    assert [100 * each / sum(right.values()) for each in right.values()] == pytest.approx(
        [10, 20, 30, 40], abs=3
    )


@slow
def test_clang_compiling_templates(hotloupe):
    need("clang++")
    (hotloupe.folder / "big.cpp").write_text(
        """#include <bits/stdc++.h>
        template <int N> size_t count() {
            std::map<std::string, std::variant<int, std::array<char, N>>> map{{"a", N}};
            if constexpr (N > 1) return map.size() + count<N - 1>();
            return std::regex_match("x", std::regex("a+b"));
        }
        int main() { return count<25>(); }
        """
    )
    report = hotloupe.record("clang++", "-std=c++17", "-c", "big.cpp")
    assert report["truncated"] < 0.01 * report["samples"] and shares(report, "total")["main"] > 97


def test_a_stack_that_may_not_be_read_is_truncated_and_counted(hotloupe, deep):
    said = hotloupe("cpu", "-v", deep, "protected", 0.5).stderr
    assert re.search(r"memory of process \d+ may not be read", said)
    report = hotloupe.json("report")
    assert report["truncated"] > 0.9 * report["samples"] and shares(report, "total")["[truncated]"] > 90
    assert "truncated-stacks" in warning_kinds(report) and shares(report, "total")["work"] > 90
    whole = hotloupe.record("--stack-size", "64k", deep, "protected", 0.5)
    assert shares(whole, "total")["main"] > 95


def test_a_run_whose_samples_were_thinned_is_not_called_short(hotloupe):
    (hotloupe.folder / "abyss.c").write_text(
        """#include <time.h>
        volatile long sink;
        void descend(int depth) {
            volatile char room[64];
            if (depth) descend(depth - 1);
            else while (clock() < CLOCKS_PER_SEC / 5) for (int i = 0; i < 1000000; i++) sink++;
            sink++;
        }
        int main(void) { descend(60000); }
        """
    )
    need("gcc")
    subprocess.run(["gcc", "-g", "abyss.c", "-o", "abyss"], cwd=hotloupe.folder, check=True)
    assert "too short" not in hotloupe("cpu", "./abyss").stderr


def test_a_heap_whose_only_stack_is_truncated_says_so(hotloupe):
    (hotloupe.folder / "abyss.c").write_text(
        """#include <stdlib.h>
        void *descend(int depth) { return depth ? descend(depth - 1) : malloc(1000); }
        int main(void) { return !descend(70000); }
        """
    )
    need("gcc")
    subprocess.run(["gcc", "-g", "abyss.c", "-o", "abyss"], cwd=hotloupe.folder, check=True)
    assert "truncated-stacks" in warning_kinds(hotloupe.record("./abyss", command="heap"))


@pytest.mark.parametrize(("lost", "is_notable"), [(3, False), (3000, True)])
def test_only_a_notable_share_of_lost_samples_is_warned_of(hotloupe, deep, lost, is_notable):
    hotloupe("cpu", "-o", "run.loupe", deep, "small-frames", 0.05)
    with contextlib.closing(sqlite3.connect(hotloupe.folder / "run.loupe")) as file, file:
        file.executemany("replace into run values (?, ?)", [("samples", 26000), ("lost", lost)])
    report = hotloupe.json("report", "run.loupe")
    assert report["lost"] == lost and ("lost-samples" in warning_kinds(report)) == is_notable

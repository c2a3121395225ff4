"""`cpu` sees all of a program's time, and weighs each sample by what it stands for."""

import os
import re
import signal
import subprocess
import time

import pytest

from support import PERF_RECORD, ROOT, output, shares, warning_kinds


@pytest.fixture
def lifetimes(program):
    return program("lifetimes.c", "gcc", "-D_GNU_SOURCE")


def record(hotloupe, *words):
    """Gives the report, and the program's own figures for its brief and its lasting part."""
    brief, lasting = map(float, hotloupe("cpu", *words).stdout.split())
    return hotloupe.json("report"), brief, lasting


def test_the_default_event_is_the_cpu_clock(hotloupe, lifetimes):
    assert "sampling cpu-clock at 997 Hz" in hotloupe("cpu", "-v", lifetimes).stderr


@pytest.mark.parametrize("trial", ["threads", pytest.param("processes", marks=pytest.mark.slow)])
def test_lives_shorter_than_a_millisecond_get_their_true_share(hotloupe, lifetimes, trial):
    report, brief, lasting = record(hotloupe, lifetimes, trial)
    seen = shares(report, "total")
    assert seen["brief"] / (seen["brief"] + seen["lasting"]) == pytest.approx(
        brief / (brief + lasting), abs=0.03
    )
    assert report["total"] / 1e9 == pytest.approx(brief + lasting, rel=0.15)


@pytest.mark.slow
def test_the_frequency_falls_again_and_no_time_is_counted_twice(hotloupe, lifetimes):
    report, brief, lasting = record(hotloupe, lifetimes, "burst")
    assert report["total"] / 1e9 == pytest.approx(brief + lasting, rel=0.05)
    assert 1.2 * 997 < report["samples"] / (brief + lasting) < 0.7 * 9973


@pytest.mark.slow
def test_a_frequency_that_was_asked_for_is_kept(hotloupe, lifetimes):
    report, brief, lasting = record(hotloupe, "-F", 997, lifetimes, "threads")
    assert report["samples"] < 1.1 * 997 * (brief + lasting)


@pytest.mark.slow
@pytest.mark.parametrize("recorder", ["hotloupe", "perf"])
def test_samples_weigh_as_much_as_their_varying_periods(hotloupe, lifetimes, recorder):
    """As for cycles, the kernel tunes the period of page faults, and to far less in a thread that sleeps."""
    if recorder == "hotloupe":
        report, brief, lasting = record(hotloupe, "-e", "page-faults", lifetimes, "faults")
    else:
        how = [*PERF_RECORD[:-1], "page-faults:u", "-F", "997", "--call-graph", "dwarf,2048"]
        printed = output(*how, "-o", "perf.data", lifetimes, "faults", **hotloupe.options())
        brief, lasting = map(float, printed.split())
        report = hotloupe.json("report", "perf.data")
    assert shares(report, "total")["fault_briefly"] == pytest.approx(100 * brief / (brief + lasting), abs=3)


def test_a_clock_in_perf_data_is_time_even_without_periods(hotloupe, program):
    how = [*PERF_RECORD, "--no-period", "-F", "1000", "-o", "perf.data"]
    output(*how, program(ROOT / "examples/split.c", "gcc"), "300", **hotloupe.options())
    report = hotloupe.json("report", "perf.data")
    assert report["unit"] == "ns" and report["total"] == report["samples"] * 10**6 > 0


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_a_daemon_is_named_for_pid(hotloupe, lifetimes, sampler):
    try:
        said = hotloupe("cpu", "--sampler", sampler, lifetimes, "daemon").stderr
        [named] = re.findall(r"`hotloupe cpu --pid (\d+)`", said)
        assert f"no longer recorded: {lifetimes}\n" in said
        assert "left-running" in warning_kinds(hotloupe.json("report"))
        assert shares(hotloupe.record("--pid", named, "--duration", 0.3), "total")["lasting"] > 90
    finally:
        daemon = int((hotloupe.folder / "daemon.pid").read_text())
        os.kill(daemon, signal.SIGKILL)
    assert int(named) == daemon


def test_no_budget_passes_while_a_child_that_has_not_allocated_yet_is_running(hotloupe, lifetimes):
    result = hotloupe("heap", "--max-peak", "1MB", lifetimes, "late-child", status=125)
    assert "still running" in result.stderr
    assert re.search(r"process \d+ runs .*lifetimes\S* late-child", result.stderr)


def test_no_budget_passes_on_a_child_that_forks_without_pause(hotloupe, lifetimes):
    for _ in range(5):
        result = hotloupe("heap", "--max-peak", "1MB", lifetimes, "late-child", 1000, status=125)
        assert "still running" in result.stderr


@pytest.mark.parametrize("executes", [False, True])
def test_no_budget_passes_on_a_child_that_allocates_just_after_the_program_has_ended(
    hotloupe, lifetimes, executes
):
    results = [
        hotloupe(
            "heap",
            "--max-peak",
            "1MB",
            lifetimes,
            "brief-child",
            delay_us,
            *[lifetimes] * executes,
            status=None,
        )
        for delay_us in range(0, 5000, 250)
    ]
    assert all(result.returncode != 0 for result in results)
    # On a busy machine, a child may take so long that it is only said to be running.
    assert any("Over budget" in result.stderr for result in results)


def test_no_budget_passes_on_a_daemon_that_forks_while_it_is_sought(hotloupe, lifetimes):
    pid_file = hotloupe.folder / "daemon.pid"
    for _ in range(20):
        pid_file.unlink(missing_ok=True)
        result = hotloupe("heap", "--max-peak", "1MB", lifetimes, "daemon", 4, status=None)
        deadline = time.monotonic() + 30
        while not (pid_file.exists() and pid_file.read_text()):
            assert time.monotonic() < deadline
            time.sleep(0.005)
        os.kill(int(pid_file.read_text()), signal.SIGKILL)
        assert result.returncode == 125 and "still running" in result.stderr


def test_children_that_end_with_the_program_are_not_named(hotloupe):
    assert "left-running" not in warning_kinds(hotloupe.record("sh", "-c", "seq 100000 | sort | tail -n 1"))


def test_the_kernel_time_of_tiny_processes_is_not_a_gap(hotloupe):
    loop = ["sh", "-c", "for i in $(seq 500); do /bin/true; done"]
    said = hotloupe("cpu", *loop).stderr
    assert "raise -F" not in said and "time-unseen" not in warning_kinds(hotloupe.json("report"))
    # A kernel that accounts exactly, and not by ticks, leaves no shortfall to explain.
    assert "has no samples" not in said or "--kernel" in said
    assert "raise -F" in hotloupe("cpu", "-F", 200, *loop).stderr


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_a_program_that_was_preempted_did_not_wait(hotloupe, program, sampler):
    spin = program("spin.c", "gcc")
    on_one_core = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    rivals = [subprocess.Popen([*on_one_core, spin, str(10**11)]) for _ in range(4)]
    try:
        computed = hotloupe(
            "cpu", "--sampler", sampler, "sh", "-c", f"{' '.join(on_one_core)} {spin} 70000000; :"
        )
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    report = hotloupe.json("report")
    assert report["total"] < report["duration"] / 2
    assert "waited" not in computed.stderr and "waiting" not in computed.stderr
    slept = hotloupe("cpu", "--sampler", sampler, "sh", "-c", f"{spin} 20000000; sleep 0.8")
    assert "It mostly waited" in slept.stderr

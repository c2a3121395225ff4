"""`cpu` where perf events are refused, and both samplers on crowds of threads and processes."""

import os
import shutil
import subprocess

import pytest

from support import PROGRAMS, ROOT, Hotloupe, need, output, shares, warning_kinds

SPLIT_C = ROOT / "examples/split.c"
CROWDS = ("crowds.c", "gcc")
slow = pytest.mark.slow


@pytest.fixture
def locked(hotloupe, program):
    """hotloupe under a seccomp filter."""
    script = hotloupe.folder / "locked"
    script.write_text(f'#!/bin/sh\nexec {program("refuse_perf.c", "gcc")} {hotloupe.program} "$@"\n')
    script.chmod(0o755)
    return Hotloupe(script, hotloupe.folder)


@slow
def test_it_is_chosen_by_itself_and_gives_the_true_shares(locked, program):
    # About 1,000 samples: five points are five standard deviations.
    said = locked("cpu", "bash", "-c", f"TIMEFORMAT=%U; time {program(SPLIT_C, 'gcc')} 30000").stderr
    notice, seconds = said.splitlines()[:2]
    report = locked.json("report")
    assert "timer sampler" in notice and report["event"] == "timer"
    assert shares(report)["scramble"] == pytest.approx(90, abs=5)
    assert shares(report)["checksum"] == pytest.approx(10, abs=5)
    assert report["total"] / 1e9 == pytest.approx(float(seconds), rel=0.05)
    assert report["truncated"] <= 0.02 * report["samples"] and "imul" in locked("annotate").stdout


def test_stacks_of_400_kb_are_whole(locked, program):
    report = locked.record(program(*CROWDS), "deep", 400_000 // 16)
    assert shares(report, "total")["main"] > 90 and shares(report, "total")["descend"] > 90
    stacks = locked("export", "--to", "folded", "--frames", "physical").stdout.splitlines()
    assert max(stack.count("descend") for stack in stacks) == 25_001
    for words in (["report", "--tree"], ["flame", "-o", "f.svg"], ["html", "-o", "f.html"]):
        locked(*words)


def test_a_stack_past_the_limit_is_marked(locked, program):
    report = locked.record(program(*CROWDS), "deep", 70_000)
    assert shares(report, "total")["[truncated]"] > 80 and "truncated-stacks" in warning_kinds(report)


def test_a_server_sees_no_interrupted_call(locked, program):
    assert locked("cpu", program(*CROWDS), "serve").stdout == "300\n"
    assert {"serve", "client"} <= set(shares(locked.json("report")))


def test_signals_stay_the_programs_and_hide_no_thread(locked, program):
    command = [program(*CROWDS), "signals"]
    assert locked("cpu", *command).stdout == output(*command)
    assert shares(locked.json("report", "--thread", "pool"), "total")["blocked_worker"] > 90


@pytest.mark.parametrize("trial", [["signal-stack", 4096], ["signal-stack", 8192], ["old-signals"]])
def test_small_signal_stacks_and_old_interfaces_do_not_end_the_program(locked, program, trial):
    assert shares(locked.record(program(*CROWDS), *trial), "total")["spin"] > 50


@pytest.mark.parametrize("command", ["cpu", "heap"])
def test_a_limit_on_file_sizes_does_not_end_a_child(locked, command):
    assert locked(command, "sh", "-c", "ulimit -f 100; /bin/echo alive; true").stdout == "alive\n"


def test_foreign_stacks_and_wrong_tables_do_no_harm(locked, program):
    total = shares(locked.record(program(*CROWDS), "odd-stacks"), "total")
    assert total["coroutine"] > 0 and total["[truncated]"] >= total["misdescribed"] > 0


def test_follows_fork_exec_and_dlopen(locked, program):
    report = locked.record(
        program("antics.c", "gcc"), "family", program("plugin.c", "gcc", "-shared", "-fPIC")
    )
    total = shares(report, "total")
    assert all(total[name] > 5 for name in ("in_parent", "in_child", "after_exec", "plugin_work"))
    assert total["main"] > 90


def test_walks_through_signal_frames_and_the_vdso(locked, program):
    report = locked.record(program("antics.c", "gcc"), "odd-frames")
    assert shares(report, "total")["main"] > 90
    assert {"on_signal", "realigned_frame"} <= set(shares(report))
    assert any(row["module"] == "[vdso]" for row in report["functions"])


@slow
def test_generated_code_has_names(locked):
    need("node")
    locked.as_self = True
    shutil.copy(PROGRAMS / "split.js", locked.folder)
    own = shares(locked.record("node", "split.js"))
    assert own["heavy"] > own["light"] and own["heavy"] + own["light"] > 50
    locked("cpu", "node", "-e", "1")
    assert not list(locked.folder.glob("*.dump"))


def test_what_it_cannot_do_says_how_to_allow_perf_events(locked, hotloupe, program):
    static = program(SPLIT_C, "gcc", "-static")
    for words in (
        [static],
        ["--pid", os.getpid()],
        ["-e", "page-faults", "true"],
        ["--sampler", "perf", "true"],
    ):
        said = locked("cpu", *words, status=125).stderr
        assert "--cap-add PERFMON" in said and "kernel.perf_event_paranoid=2" in said
        assert ("not needed" in said) == (int(output("cat", "/proc/sys/kernel/perf_event_paranoid")) <= 2)
    assert "statically" in hotloupe("cpu", "--sampler", "timer", static, status=125).stderr
    assert "time-unseen" in warning_kinds(locked.record("sh", "-c", f"{static} 5000; true"))


def test_doctor_passes_without_perf_events(locked):
    checks = {check["name"]: check for check in locked.json("doctor")["checks"]}
    assert checks["the timer sampler"]["status"] == "ok" and "PERFMON" in checks["CPU sampling"]["text"]


def test_program_goes_on_when_the_recorder_is_killed(locked, program):
    script = f"echo ready; read line; {program(*CROWDS)} deep 20000; echo done"
    with locked.start("cpu", "sh", "-c", script, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
        assert process.communicate("\n", timeout=60)[0] == "done\n"


@slow
@pytest.mark.alone
@pytest.mark.parametrize("sampler, trial", [("perf", "threads"), ("timer", "unattended-threads")])
def test_500_threads_are_sampled(hotloupe, program, sampler, trial):
    """Niced threads leave the recorder time to read perf's rings. The timer must do without that."""
    report = hotloupe.record("--sampler", sampler, "-F", 250, "nice", "-n", 19, program(*CROWDS), trial, 500)
    assert report["complete"] and shares(report, "total")["worker"] > 95
    assert len(hotloupe.json("report", "--by", "thread")["groups"]) >= 500


@slow
@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_a_crowd_of_short_processes(hotloupe, program, sampler):
    """A timer sees only those that run at a tick, which on a busy machine is one in thirty."""
    report = hotloupe.record("--sampler", sampler, "-F", 5000, program(*CROWDS), "forks", 6000)
    assert report["complete"] and shares(report, "total")["forks"] > 50
    assert len(hotloupe.json("report", "--by", "thread")["groups"]) > 50


@slow
def test_processes_too_short_for_a_sample_are_said_to_be_missed(hotloupe, program):
    assert "time-unseen" in warning_kinds(
        hotloupe.record("-F", 200, "-e", "cpu-clock", program(*CROWDS), "forks", 2000)
    )


@slow
def test_the_heap_of_2000_forks(hotloupe, program):
    report = hotloupe.record(program(*CROWDS), "forks", 2000, command="heap")
    assert [site["allocations"] for site in report["heap"]["sites"] if site["function"] == "forks"] == [2000]


def test_samples_that_a_stopped_recorder_misses_are_counted(hotloupe, program):
    """All on one core, whose ring then has a last record with which older kernels tell of the loss."""
    script = f"kill -STOP $PPID; {program(SPLIT_C, 'gcc')} 3000; kill -CONT $PPID; sleep 1; /bin/true; true"
    core = min(os.sched_getaffinity(0))
    report = hotloupe.record("-F", 4000, "taskset", "-c", core, "sh", "-c", script)
    assert report["lost"] > 0 and "lost-samples" in warning_kinds(report)

"""The recorder of `wall`, against programs that time their own waits."""

import fcntl
import json
import os
import signal
import subprocess
import time
from collections import defaultdict

import pytest

from intervals import Recording, total
from support import NOBODY, Hotloupe, need

LOADS = ("wait_loads.c", "gcc")
slow = pytest.mark.slow

# The recorder stores "futex" where only the names on the stack tell a lock from a condition.
REASONS = {
    "on_sleep": "sleep",
    "on_mutex": "lock",
    "on_rwlock": "lock",
    "on_file_lock": "lock",
    "on_condition": "futex",
    "on_join": "thread",
    "on_pipe": "io",
    "on_socket": "io",
    "on_poll": "poll",
    "on_child": "child",
}
FRAME_POINTERS = ["-fno-omit-frame-pointer", "-fstack-clash-protection"]
BUILDS = {
    "c": ("timed_waits.c", "gcc", "-fomit-frame-pointer"),
    "c-frame-pointers": ("timed_waits.c", "gcc", *FRAME_POINTERS),
    "c-clang-frame-pointers": ("timed_waits.c", "clang", *FRAME_POINTERS),
    "c++": ("timed_waits.cpp", "g++", "-std=c++17", "-fomit-frame-pointer"),
    "c++-frame-pointers": ("timed_waits.cpp", "g++", "-std=c++17", *FRAME_POINTERS),
    "rust": ("timed_waits.rs", "rustc"),
    "rust-frame-pointers": ("timed_waits.rs", "rustc", "-Cforce-frame-pointers=yes"),
}


def in_container(hotloupe, program):
    """hotloupe under a seccomp filter that refuses perf events and pidfd_getfd, as Docker's does."""
    script = hotloupe.folder / "locked"
    refuse = program("refuse_perf.c", "gcc")
    script.write_text(f'#!/bin/sh\nexec {refuse} {hotloupe.program} "$@"\n')
    script.chmod(0o755)
    return Hotloupe(script, hotloupe.folder)


@pytest.fixture(params=["perf", "no-perf"])
def either(request, hotloupe, program):
    """With perf events, and where they are refused."""
    return hotloupe if request.param == "perf" else in_container(hotloupe, program)


def record(hotloupe, *command):
    """Gives the recording, and what the program printed: a list of values for each name and key."""
    said = defaultdict(list)
    for line in hotloupe("wall", "-o", "run.loupe", *command).stdout.splitlines():
        name, key, value = line.split()
        said[name, key].append(int(value))
    recording = Recording(hotloupe.folder / "run.loupe")
    assert recording.metrics == ["wall", "cpu", "waiting"]
    for one in recording.intervals:
        assert 0 < one.wall == one.cpu + one.waiting <= one.duration
        assert (one.state == "running") == (one.cpu > 0)
        assert (one.state == "ready") == (one.reason == "scheduler")
    return recording, said


def check_times_and_reasons(recording, said, reasons=REASONS):
    functions = [name for name, key in said if key == "waited"]
    assert len(functions) >= 5
    for function in functions:
        # A child that was forked in the function is inside it too.
        waits = [one for one in recording.under(function) if one.pid == recording.threads[0][0]]
        assert total(waits, "waiting") == pytest.approx(sum(said[function, "waited"]), rel=0.05), function
        assert total(waits, reason=reasons[function]) > 0.95 * total(waits, state="waiting"), function
        assert total(waits, state="waiting") > 0.5 * total(waits, "waiting"), function


def blocked_in(recording, function):
    """Without the brief waits of its other calls, such as for the lock of stdout."""
    return [one for one in recording.under(function) if one.state == "waiting" and one.wall > 20e6]


@pytest.mark.parametrize("build", [pytest.param(name, marks=[] if name == "c" else slow) for name in BUILDS])
def test_each_function_has_its_waiting_time_and_reason(either, program, build):
    recording, said = record(either, program(*BUILDS[build]))
    is_rust = build.startswith("rust")
    check_times_and_reasons(recording, said, {**REASONS, "on_mutex": "futex"} if is_rust else REASONS)
    assert total(recording.under("[truncated]")) < 0.01 * total(recording.intervals)
    variable = {"c": "table_lock", "c++": "store::table_lock", "rust": "timed_waits::TABLE_LOCK"}
    assert {one.object for one in blocked_in(recording, "on_mutex")} == {variable[build.split("-")[0]]}
    longest_first = either.json("report", "run.loupe")["waits"]
    for function in ("on_mutex", "on_condition", "on_join"):
        wait = next(wait for wait in longest_first if (wait["function"] or "").endswith(function))
        assert wait["reason"] == {**REASONS, "on_condition": "condition"}[function]
    if build.startswith("c-"):
        # These have buffers that are full of the frames of earlier calls.
        for function in ("on_pipe", "on_socket", "on_poll"):
            stacks = [one.stack for one in blocked_in(recording, function)]
            assert {stack[stack.index(function) - 1] for stack in stacks} == {"run_trial"}


def test_threads_are_watched_while_the_file_is_slow_to_create(hotloupe, program):
    """A recorder waits 100 ms for its turn in a folder that is locked, as it might for a busy disk."""
    locked_out = in_container(hotloupe, program)
    # A static program loads no agent, which would wait for the recorder.
    binary = program("timed_waits.c", "gcc", "-static")
    folder = os.open(hotloupe.folder, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        recording, said = record(locked_out, binary)
    finally:
        os.close(folder)
    first_helpers = {said[function, "helper"][0] for function in REASONS}  # they end after 60 ms
    assert first_helpers & {one.tid for one in recording.intervals}


def test_what_was_waited_for_is_named(either, program):
    recording, said = record(either, program(*BUILDS["c"]))

    def named(function, field):
        waits = blocked_in(recording, function)
        return {getattr(one, field) for one in waits if one.reason == REASONS[function]}

    assert named("on_rwlock", "object") == {"index_lock"}
    assert named("on_condition", "object") == {"flag_changed"}
    assert named("on_file_lock", "object") == {str(either.folder / "journal.lock")}
    assert named("on_socket", "object") == {f"127.0.0.1:{said['on_socket', 'port'][0]}"}
    pipes = named("on_pipe", "object") | named("on_poll", "object")
    assert [name[:6] for name in pipes] == ["pipe:[", "pipe:["]
    for function, key in (
        ("on_mutex", "helper"),
        ("on_rwlock", "helper"),
        ("on_join", "helper"),
        ("on_child", "child"),
    ):
        holders = named(function, "holder")
        assert len(holders) > 25 and holders <= set(said[function, key]), function
    assert named("on_condition", "holder") == {0}


NEW_SOCKETS = """import select, socket
pair = socket.socketpair()
listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
for listener in [None, *listeners]:
    silent = socket.create_connection(listener.getsockname()) if listener else pair[0]
    if listener:
        print("peer", "port", listener.getsockname()[1])
    poll = select.poll()
    poll.register(silent, select.POLLIN)
    poll.poll(200)
"""


def test_new_sockets_in_a_row_are_all_named(either):
    recording, said = record(either, "/usr/bin/python3", "-c", NEW_SOCKETS)
    names = {one.object for one in recording.intervals if one.reason == "poll"}
    assert names >= {f"127.0.0.1:{port}" for port in said["peer", "port"]} and len(said["peer", "port"]) == 3


@slow
def test_the_states_add_up_to_each_threads_life(either, program):
    recording, said = record(either, program(*LOADS), "lifetimes", 3000)
    tids = [name for name, key in said if key == "ended"]
    assert len(tids) == 6
    for tid in tids:
        [index], [ended], [cpu] = (said[tid, key] for key in ("index", "ended", "cpu"))
        life = ended - said[str(index), "created"][0]
        assert total(recording.intervals, tid=int(tid)) == pytest.approx(life, rel=0.02)
        assert total(recording.intervals, "cpu", tid=int(tid)) == pytest.approx(cpu, abs=0.02 * life)
        # The first two never sleep, and share one core with the others.
        if index < 2:
            ready = total(recording.intervals, tid=int(tid), state="ready")
            assert ready == pytest.approx(life - cpu, abs=0.05 * life)


def test_waits_below_a_millisecond_are_summed_and_have_sampled_stacks(either, program):
    recording, said = record(either, program(*LOADS), "naps", 1500)
    assert total(recording.intervals) > 0.98 * said["main", "elapsed"][0]
    briefly, longer = (total(recording.under(name), reason="sleep") for name in ("nap_briefly", "nap_longer"))
    assert longer > briefly > 0


def test_many_switches_make_few_samples(either, program):
    recording, said = record(either, program(*LOADS), "switch", 50_000)
    [elapsed] = said["main", "elapsed"]
    assert total(recording.intervals) == pytest.approx(3 * elapsed, rel=0.1)
    assert len(recording.intervals) < 5000 * elapsed / 1e9


def test_time_in_the_kernel_goes_to_the_call_that_caused_it(either, program):
    """Only a sample that falls just after the system call shows it, and few do; so this takes many."""
    recording, said = record(either, "-F", 9999, program(*LOADS), "kernel", 600_000)
    assert total(recording.under("read_zeros"), "cpu") > 0.8 * said["main", "cpu"][0]
    assert recording.run["read_calls"] == pytest.approx(600_000, rel=0.01)
    assert recording.run["read_bytes"] == pytest.approx(600_000 * 65536, rel=0.01)
    assert recording.run["cores"] == len(os.sched_getaffinity(0))


def test_a_wait_below_400_kb_of_stack_has_all_of_it(either, program):
    recording, _ = record(either, program(*LOADS), "deep", 2000)
    stack = max(recording.intervals, key=lambda one: one.wall).stack
    assert stack.count("descend") == 2001 and "main" in stack


def test_no_call_is_interrupted_or_comes_back_short(either, program):
    recording, said = record(either, program(*LOADS), "undisturbed", 200)
    assert said["calls", "whole"] == [200]
    seen = {(one.reason, one.is_output) for one in recording.under("converse")}
    assert {("poll", False), ("sleep", False), ("io", True)} <= seen


def test_the_children_of_make_are_threads_of_their_own(either):
    need("make")
    (either.folder / "Makefile").write_text("all: a b c d\na b c d:\n\t@sleep 1.2\n")
    recording, _ = record(either, "make", "-j2")
    assert sorted(name for _, _, name in recording.threads) == ["make", "sleep", "sleep", "sleep", "sleep"]
    for _, tid, _ in recording.threads[1:]:
        assert total(recording.intervals, tid=tid, reason="sleep") == pytest.approx(1.2e9, rel=0.05)


@slow
def test_each_of_a_thousand_idle_threads_has_its_wait_in_few_samples(hotloupe, program):
    recording, _ = record(hotloupe, program(*LOADS), "idle", 3000)
    assert len(recording.threads) == 1001 and len(recording.intervals) < 10_000
    assert total(recording.under("doze"), reason="sleep") == pytest.approx(1000 * 3e9, rel=0.05)


@pytest.fixture
def serve(hotloupe, program):
    """Starts a load, as the user that hotloupe runs as unless `options` say otherwise."""
    processes = []

    def start(load, **options):
        options = {**hotloupe.options(stdout=subprocess.PIPE), **options}
        processes.append(subprocess.Popen([program(*LOADS), load, "10000"], **options))
        processes[-1].stdout.readline()
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_a_running_process_is_recorded_and_runs_on(either, serve):
    server = serve("serve")
    recording, _ = record(either, "--pid", server.pid, "--duration", 1)
    assert server.poll() is None
    assert total(recording.intervals, tid=server.pid) == pytest.approx(recording.run["duration"], rel=0.02)
    assert total(recording.under("rest"), reason="sleep") > 0.9 * total(recording.intervals, state="waiting")
    is_sampled = either.program.name != "locked"
    assert ("running-unsampled" not in recording.warnings) == is_sampled
    running = recording.under("compute" if is_sampled else "[running]")
    assert total(running, "cpu") > 0.5 * total(recording.intervals, "cpu")


def test_a_static_program_has_its_waits_without_perf_events(hotloupe, program):
    recording, said = record(in_container(hotloupe, program), program("timed_waits.c", "gcc", "-static"))
    check_times_and_reasons(recording, said)
    assert "running-unsampled" in recording.warnings


@pytest.mark.skipif(not NOBODY, reason="it takes two users")
def test_another_users_process_is_refused_with_the_cause(either, serve):
    server = serve("serve", user=None, group=None, extra_groups=None)
    message = either("wall", "--pid", server.pid, "--duration", 1, status=125).stderr
    assert "belongs to another user" in message and "sudo" in message


def test_an_undumpable_process_is_refused_with_the_cause(hotloupe, serve):
    message = hotloupe("wall", "--pid", serve("undumpable").pid, "--duration", 1, status=125).stderr
    assert ("undumpable" in message or "ptrace_scope" in message) and "sudo" in message


def test_waits_that_may_not_be_read_are_timed_and_labelled(either, program):
    recording, _ = record(either, program(*LOADS), "undumpable", 20)
    assert "waits-unread" in recording.warnings
    assert total(recording.under("[stack not read]"), state="waiting") == pytest.approx(20 * 30e6, rel=0.05)


def test_a_killed_recorder_keeps_the_start_of_a_wait_that_goes_on(hotloupe):
    def recorded_time():
        result = hotloupe("report", "--json", "run.loupe", status=None)
        return json.loads(result.stdout)["total"] if result.returncode == 0 else 0

    with hotloupe.start("wall", "-o", "run.loupe", "sh", "-c", "echo $$; exec sleep 600") as recorder:
        sleeper = int(recorder.stdout.readline())
        try:
            for _ in range(300):
                if recorded_time() > 0.4e9:
                    break
                time.sleep(0.2)
        finally:
            recorder.kill()
            os.kill(sleeper, signal.SIGKILL)
    assert recorded_time() > 0.4e9

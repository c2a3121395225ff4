"""What `wall` makes of a recording: reasons, holders, idle time and findings."""

import os
import shutil
import socket
import subprocess
import time
from collections import Counter

import pytest

from support import DEV_CACHE, PROGRAMS, SAMPLES, line_of, need, output, shares, warning_kinds

STALLS = ("stalls.c", "gcc")
slow = pytest.mark.slow
samplers = pytest.mark.parametrize("sampler", ["perf", "timer"])


def wall(hotloupe, *command, sampler="perf"):
    return hotloupe.record("--sampler", sampler, *command, command="wall")


def blocked(report, idle=False):
    """The waits that a busy machine does not add, longest first."""
    return [wait for wait in report["waits"] if wait["idle"] == idle and wait["reason"] != "scheduler"]


def wait_in(report, function, reason):
    return next(wait for wait in blocked(report) if (wait["function"], wait["reason"]) == (function, reason))


def findings(report):
    return {finding["kind"]: finding for finding in report["findings"]}


@pytest.mark.parametrize(
    "build",
    [
        ("timed_waits.c", "gcc", "-fomit-frame-pointer"),
        pytest.param(("timed_waits.cpp", "g++", "-std=c++17", "-fomit-frame-pointer"), marks=slow),
        pytest.param(("timed_waits.rs", "rustc"), marks=slow),
    ],
    ids=["c", "c++", "rust"],
)
def test_locks_conditions_and_joins_are_told_apart(hotloupe, program, build):
    hotloupe("wall", program(*build))
    expected = {"on_mutex": "lock", "on_condition": "condition", "on_join": "thread", "on_sleep": "sleep"}
    for function, reason in expected.items():
        times = Counter()
        for wait in blocked(hotloupe.json("report", "--focus", f"{function}$")):
            times[wait["reason"]] += wait["value"]
        assert times[reason] > 0.95 * times.total() > 0, function


@samplers
def test_the_first_screen_names_the_waiter_and_the_holder(hotloupe, program, sampler):
    screen = hotloupe("wall", "--sampler", sampler, program(*STALLS), "held").stderr.splitlines()
    assert len(screen) <= 24
    line = line_of("stalls.c", "with the lock")
    row = next(index for index, text in enumerate(screen) if " lock " in text and "lookup" in text)
    assert "`table_lock`, held by flush, sleeping at" in screen[row + 1]

    report = hotloupe.json("report")
    wait = wait_in(report, "lookup", "lock")
    assert (wait["line"], wait["object"]) == (line_of("stalls.c", "waits for flush"), "table_lock")
    holder = wait["holder"]
    assert (holder["function"], holder["line"], holder["state"]) == ("flush", line, "sleep")
    assert holder["thread_name"] == "helper-0" and not holder["inferred"]
    assert "flush" in [frame["function"] for frame in holder["stack"]]
    assert findings(report)["lock-held-while-waiting"]["line"] == line
    for thread in report["threads"]:
        assert thread["cpu"] + thread["waiting"] == pytest.approx(report["duration"], rel=0.05)


def test_a_lock_that_is_held_during_a_read(hotloupe, program):
    finding = findings(wall(hotloupe, program(*STALLS), "held-for-input"))["lock-held-while-waiting"]
    assert finding["function"] == "receive" and "I/O" in finding["text"]


@samplers
def test_a_sleep_after_the_unlock_is_not_blamed(hotloupe, program, sampler):
    report = wall(hotloupe, program(*STALLS), "contended", sampler=sampler)
    assert "lock-held-while-waiting" not in findings(report)
    assert findings(report)["contended-lock"]["line"] == line_of("stalls.c", "/* contended */")
    assert wait_in(report, "update", "lock")["holder"].get("state") != "sleep"


@samplers
def test_a_pool_and_an_event_loop_are_idle(hotloupe, program, sampler):
    report = wall(hotloupe, program(*STALLS), "pool", sampler=sampler)
    assert {"run", "dispatch"} <= {wait["function"] for wait in blocked(report, idle=True)}
    assert blocked(report)[0]["function"] == "fetch_from_disk"
    assert "epoll_wait" not in {row["name"] for row in report["functions"] if row["self"] > 0.1e9}
    everything = hotloupe.json("report", "--idle")
    assert everything["total"] == pytest.approx(report["total"] + report["time"]["idle"])
    assert everything["total"] == pytest.approx(sum(one["cpu"] + one["waiting"] for one in report["threads"]))
    assert report["time"]["idle"] > 5 * report["total"]
    for options, total in (([], report["total"]), (["--idle"], everything["total"])):
        folded = hotloupe("export", "--to", "folded", *options).stdout.splitlines()
        assert sum(float(line.rsplit(" ", 1)[1]) for line in folded) == pytest.approx(total, rel=1e-3)
    assert "Idle: 7 threads waited" in hotloupe("report").stdout


def test_workers_that_wait_inside_a_request_are_not_idle(hotloupe, program):
    wait = blocked(wall(hotloupe, program(*STALLS), "replies"))[0]
    assert (wait["function"], wait["reason"], wait["threads"]) == ("await_reply", "condition", 3)


@slow
def test_a_future_is_not_idle_and_populate_is_not_pop(hotloupe, program):
    report = wall(hotloupe, program("futures.cpp", "g++"))
    assert wait_in(report, "render", "condition")["threads"] == 2
    assert wait_in(report, "populate_cache", "condition")["value"] > 0.1e9


@slow
def test_only_the_lock_of_a_shared_channel_is_idle(hotloupe, program):
    report = wall(hotloupe, program("shared_channel.rs", "rustc"))
    assert wait_in(report, "shared_channel::worker", "lock")["line"] == line_of(
        "shared_channel.rs", "waits within a job"
    )
    assert line_of("shared_channel.rs", "waits for work") in {
        wait["line"] for wait in blocked(report, idle=True)
    }


def test_curl_is_not_idle_while_it_awaits_a_reply(hotloupe):
    need("curl")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        hotloupe("wall", "curl", "--silent", "--noproxy", "*", "--max-time", 0.5, url, status=28)
    assert sum(wait["value"] for wait in blocked(hotloupe.json("report")) if wait["reason"] == "poll") > 0.2e9


def test_the_summary_says_when_the_whole_program_was_idle(hotloupe, program):
    hotloupe("wall", program(*STALLS), "pool")
    assert "all threads were idle" in hotloupe("report").stdout
    assert "all threads were idle" not in hotloupe("report", "--thread", "helper-0").stdout


def test_many_small_writes(hotloupe, program):
    found = findings(wall(hotloupe, program(*STALLS), "dribble"))
    assert list(found) == ["small-writes"]
    assert found["small-writes"]["function"] == "dribble" and "writes of 8 B" in found["small-writes"]["text"]


@pytest.mark.parametrize("library, is_blamed", [("libSystem.Native.so", True), ("libcoreclr.so", False)])
def test_the_writes_of_dotnets_runtime_are_not_the_programs(hotloupe, folder, library, is_blamed):
    (folder / "l.c").write_text(
        '#include <sys/uio.h>\nvoid put(int file) { writev(file, &(struct iovec){"x", 1}, 1); }\n'
    )
    (folder / "p.c").write_text(
        "#include <fcntl.h>\nvoid put(int);\n"
        'int main(void) { int file = open("/dev/null", O_WRONLY);\n'
        "for (int i = 0; i < 500000; i++) put(file); }\n"
    )
    output("gcc", "-shared", "-fPIC", "l.c", "-o", library, cwd=folder)
    output("gcc", "-g", "p.c", "-o", "p", library, "-Wl,-rpath,$ORIGIN", cwd=folder)
    assert ("small-writes" in findings(wall(hotloupe, "./p"))) == is_blamed


def test_more_ready_threads_than_cores(hotloupe, program):
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, list(os.sched_getaffinity(0))[:1])}
    report = hotloupe.record(program(*STALLS), "crowd", command="wall", **one_core)
    assert list(findings(report)) == ["too-many-threads"]
    assert "for 1 core," in findings(report)["too-many-threads"]["text"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="on one core, all work is serial")
def test_a_serial_phase(hotloupe, program):
    found = findings(wall(hotloupe, program(*STALLS), "serial"))
    assert list(found) == ["serial-phase"] and "while 2 waited" in found["serial-phase"]["text"]


def test_cpu_suggests_wall_only_if_the_program_waited(hotloupe, program):
    assert "hotloupe wall" in hotloupe("cpu", program(*STALLS), "held").stderr
    busy = hotloupe("cpu", program(*STALLS), "crowd")
    assert "hotloupe wall" not in busy.stderr


@samplers
@pytest.mark.parametrize("command", ["cpu", "wall"])
def test_repeat_gives_a_short_program_enough_samples(hotloupe, program, command, sampler):
    assert "--repeat" in hotloupe("cpu", "--sampler", sampler, program(*STALLS), "brief").stderr
    hotloupe(command, "--sampler", sampler, "--repeat", 150, program(*STALLS), "brief")
    report = hotloupe.json("report", "--metric", "cpu", "--by", "process")
    assert "few-samples" not in warning_kinds(report)
    # Each run computes for 10 ms by its own clock. A timer's last tick of each run is lost.
    assert report["total"] > 1.5e9 * (0.95 if sampler == "perf" else 0.7)
    assert next(row["total"] for row in report["functions"] if row["name"] == "compute") < 1.5e9 * 1.3
    assert {group["name"] for group in report["groups"]} == {"stalls"}
    # On a busy machine, a timer misses a run that never holds a core at a tick.
    assert len(report["groups"]) >= (145 if sampler == "perf" else 105)


def test_repeat_rewinds_its_input_and_stops_at_a_failure(hotloupe, folder):
    (folder / "input").write_text("text\n")
    with open(folder / "input") as file:
        assert hotloupe("cpu", "--repeat", 3, "cat", stdin=file).stdout.count("text\n") == 3
    assert (
        hotloupe("cpu", "--repeat", 3, "sh", "-c", "echo once$0; exit 7", "!", status=7).stdout.count("once!")
        == 1
    )
    assert "signal 11" in hotloupe("wall", "--repeat", 3, "sh", "-c", "kill -SEGV $$", status=139).stderr
    assert hotloupe.record("--repeat", 1000, "--duration", 0.3, "sleep", 10, command="wall")["duration"] < 3e9
    assert "needs a program" in hotloupe("cpu", "--repeat", 2, "--pid", os.getpid(), status=2).stderr


def test_folding_recursion_keeps_every_self_figure(hotloupe, folder):
    (folder / "deep.folded").write_text(
        "main;value;list;value;list;value;number 5\nmain;value;list;value 3\nmain;value;list 2\n"
    )
    folded = hotloupe("export", "deep.folded", "--to", "folded", "--fold-recursion").stdout
    assert sorted(folded.splitlines()) == ["main;value 3", "main;value;list 2", "main;value;number 5"]
    assert shares(hotloupe.json("report", "deep.folded", "--fold-recursion")) == shares(
        hotloupe.json("report", "deep.folded")
    )


@slow
@samplers
@pytest.mark.xdist_group("server")
def test_tokio_rayon_and_channel_workers_do_not_hide_a_stall(hotloupe, folder, sampler):
    target = DEV_CACHE / "server-target"
    output("cargo", "build", "--release", "--locked", "--target-dir", target, cwd=PROGRAMS / "server")
    report = wall(hotloupe, shutil.copy(target / "release/server", folder), sampler=sampler)
    long_waits = {(wait["function"], wait["reason"]) for wait in blocked(report) if wait["value"] > 0.3e9}
    assert long_waits == {("server::audit", "sleep"), ("server::balance", "lock"), ("server::ask", "io")}
    assert wait_in(report, "server::ask", "io")["object"].startswith("127.0.0.1:")
    holder = wait_in(report, "server::balance", "lock")["holder"]
    assert (holder["function"], holder["inferred"]) == ("server::audit", True)


@slow
def test_the_idle_threads_of_redis_do_not_hide_a_stall(hotloupe, folder):
    # Debian's package of tools has the server's own program under this name.
    need("/usr/bin/redis-check-rdb", "redis-cli", "redis-benchmark")
    (folder / "redis-server").symlink_to("/usr/bin/redis-check-rdb")
    options = ["--port", 0, "--unixsocket", "socket", "--save", "", "--enable-debug-command", "yes"]
    recorder = hotloupe.start("wall", "--duration", 60, "./redis-server", *options)
    while recorder.poll() is None and not (folder / "socket").exists():
        time.sleep(0.02)
    output("redis-benchmark", "-s", "socket", "-n", "500", "-c", "2", "-t", "set", cwd=folder)
    output("redis-cli", "-s", "socket", "debug", "sleep", "0.5", cwd=folder)
    time.sleep(1)
    subprocess.run(["redis-cli", "-s", "socket", "shutdown"], cwd=folder)
    recorder.communicate()
    report = hotloupe.json("report")
    stall = blocked(report)[0]
    assert (stall["function"], stall["reason"]) == ("debugCommand", "sleep")
    assert stall["value"] == pytest.approx(0.5e9, rel=0.05)
    assert report["time"]["idle"] > 3 * report["duration"]


def test_the_repeaters_own_stacks_are_not_counted(hotloupe):
    assert "truncated-stacks" not in warning_kinds(wall(hotloupe, "--repeat", 3, "sleep", 0.1))


def test_annotate_and_diff_charge_a_wait_to_the_users_function(hotloupe):
    shutil.copy(SAMPLES / "format-2-wall.loupe", hotloupe.folder / "sample")
    assert "usleep(60000);" in hotloupe("annotate", "sample").stdout
    compared = hotloupe("diff", "--json", "sample", "sample").stdout
    assert '"flush"' in compared and "clock_nanosleep" not in compared

"""Each CPU sampler in each way of recording, against the time that the program measures itself."""

import subprocess
import time
from pathlib import Path

import pytest
from test_push import report_of, server  # noqa: F401

from support import BUILD, shares

SAMPLERS = ["perf", "timer"]

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("sampler", SAMPLERS)]


@pytest.fixture
def phases(program):
    return program("phases.c", "gcc")


def measured(text):
    """Nanoseconds by function, from the program's lines."""
    return {name: float(value) for name, value in map(str.split, text.splitlines())}


def assert_times(selves, expected):
    """A phase takes at least a second, in which the timer sampler can be off by two samples of 4 or 10 ms."""
    assert {name: selves.get(name) for name in expected} == pytest.approx(expected, rel=0.05)


def selves_of(report):
    return {row["name"]: row["self"] for row in report["functions"]}


@pytest.mark.parametrize("mode", ["launch", "thread", "fork", "exec"])
def test_into_a_file(hotloupe, phases, sampler, mode):
    expected = measured(hotloupe("cpu", "--sampler", sampler, phases, mode, 1).stdout)
    report = hotloupe.json("report")
    assert len(expected) == 2 and report["fully_seen"]
    assert_times(selves_of(report), expected)


@pytest.mark.parametrize("mode", ["launch", "thread", "fork", "exec"])
def test_pushed(hotloupe, server, phases, sampler, mode):  # noqa: F811
    server.start()
    push = ["--push", server.url, "--service", "s", "--every", "200ms"]
    expected = measured(hotloupe("cpu", "--sampler", sampler, *push, phases, mode, 1).stdout)
    windows = [selves_of(report_of(hotloupe, request)) for request in server.requests]
    assert len(windows) > 3
    assert_times({name: sum(window.get(name, 0) for window in windows) for name in expected}, expected)


@pytest.mark.parametrize("pushes", [False, True])
def test_for_a_duration(hotloupe, server, phases, sampler, pushes):  # noqa: F811
    server.start()
    push = ["--push", server.url, "--service", "s"] if pushes else []
    hotloupe("cpu", "--sampler", sampler, "--duration", 1.5, *push, phases, "launch", 100)
    report = report_of(hotloupe, server.requests[0]) if pushes else hotloupe.json("report")
    assert shares(report)["first"] > 95 and report["duration"] >= 1.5e9 and report["fully_seen"]


@pytest.mark.parametrize("pushes", [False, True])
def test_of_a_running_process(hotloupe, server, phases, sampler, pushes):  # noqa: F811
    server.start()
    push = ["--push", server.url, "--service", "s"] if pushes else []
    with subprocess.Popen([phases, "launch", "100"], **hotloupe.options()) as subject:
        words = ["cpu", "--sampler", sampler, "--duration", 1, *push, "--pid", subject.pid]
        result = hotloupe(*words, status=125 if sampler == "timer" else 0)
        assert subject.poll() is None
        subject.kill()
    if sampler == "timer":
        assert "already running" in result.stderr
    else:
        report = report_of(hotloupe, server.requests[0]) if pushes else hotloupe.json("report")
        assert shares(report)["first"] > 95 and report["fully_seen"]


def anonymous_memory(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith("RssAnon:"))


def test_a_hundred_windows_take_constant_memory(hotloupe, server, phases, sampler):  # noqa: F811
    """The program changes its stacks and its threads all the time."""
    server.start()
    push = ["--push", server.url, "--service", "s", "--every", "100ms"]
    limit = [] if "sanitized" in BUILD.name else ["prlimit", "--as=4000000000"]
    command = [*limit, hotloupe.program, "cpu", "--sampler", sampler, *push, phases, "churn", "0"]
    memory = {}
    with subprocess.Popen(
        command, **hotloupe.options(stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    ) as recorder:
        for windows in 20, 100:
            while len(server.requests) < windows:
                assert recorder.poll() is None
                time.sleep(0.02)
            memory[windows] = anonymous_memory(recorder.pid)
        expected = measured(recorder.communicate("\n", timeout=60)[0])
    assert recorder.returncode == 0 and memory[100] < memory[20] + 2_000_000
    files = [hotloupe.folder / str(number) for number in range(len(server.requests))]
    for file, request in zip(files, server.requests, strict=True):
        file.write_bytes(request["profile"])
    merged = hotloupe.json("report", *files)
    assert_times(selves_of(merged), expected)
    assert shares(merged, "total")["churn_once"] > 95

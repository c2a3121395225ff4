"""Whatever befalls hotloupe, nothing that was stored is lost, and the program runs on unharmed."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from support import ROOT, SAMPLES, shares, warning_kinds

SAMPLE = SAMPLES / "format-1-cpu.loupe"
# It computes until the fault, and then allocates more than the heap agent's ring holds.
OUTLASTING = [
    "bash",
    "-c",
    "until [ -e failed ]; do :; done; for ((i = 0; i < 30000; i++)); do :; done; echo whole",
]
WAITING = ["sh", "-c", "echo ready; read line; echo $line"]


@pytest.fixture
def failing(hotloupe, program):
    """The environment in which a commit fails. The first makes the tables, and the second begins the run."""
    return lambda commit, **more: {
        "LD_PRELOAD": str(program("failing_disk.c", "gcc", "-shared", "-fPIC")),
        "ASAN_OPTIONS": hotloupe.environment["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        "FAIL_IN_COMMIT": str(commit),
        **more,
    }


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def start_waiting(hotloupe, *words):
    process = hotloupe.start(*words, *WAITING, stdin=subprocess.PIPE)
    assert process.stdout.readline() == "ready\n"
    return process


@pytest.mark.slow
@pytest.mark.parametrize("command", ["cpu", "heap"])
def test_a_recorder_killed_in_a_commit_leaves_the_commits_before(hotloupe, folder, failing, command):
    process = hotloupe.start(command, "-o", "run.loupe", *OUTLASTING, env=failing(5, FAIL_BY_DYING="1"))
    assert process.communicate(timeout=120)[0] == "whole\n" and process.returncode == -signal.SIGKILL
    before = contents(folder)
    assert "run.loupe-journal" in before
    report = hotloupe.json("report")
    assert not report["complete"] and "incomplete" in warning_kinds(report) and report["samples"] > 0
    assert contents(folder) == before
    for name in ("run.loupe", "run.loupe-journal"):
        (folder / f"oracle-{name}").write_bytes(before[name])
    with closing(sqlite3.connect(folder / "oracle-run.loupe")) as database:
        run = dict(database.execute("SELECT key, value FROM run"))
    assert (folder / "oracle-run.loupe").read_bytes() != before["run.loupe"]
    assert hotloupe.json("report", "oracle-run.loupe") == report
    # About a second is lost; the rest is room for a busy machine.
    assert (folder / "failed").stat().st_mtime_ns - run["started"] - run["duration"] < 20e9
    hotloupe("cpu", "-o", "run.loupe", "true")
    assert hotloupe.json("report", "run.loupe.old") == report


def test_a_folder_in_the_way_of_the_old_recording_is_named_before_the_run(hotloupe):
    (hotloupe.folder / "run.loupe").write_text("precious")
    (hotloupe.folder / "run.loupe.old").mkdir()
    result = hotloupe("cpu", "-o", "run.loupe", "echo", "ran", status=125)
    assert "run.loupe.old, which is a folder" in result.stderr and result.stdout == ""
    assert (hotloupe.folder / "run.loupe").read_text() == "precious"


@pytest.mark.parametrize("command", ["cpu", pytest.param("heap", marks=pytest.mark.slow)])
def test_a_disk_that_fills_keeps_the_run_so_far(hotloupe, failing, command):
    result = hotloupe(command, *OUTLASTING, env=failing(5), status=125)
    assert result.stdout == "whole\n" and "disk is full" in result.stderr and "up to then" in result.stderr
    report = hotloupe.json("report")
    assert not report["complete"] and report["samples"] > 0


@pytest.mark.parametrize("commit", [1, 2])
@pytest.mark.parametrize("words", [[], ["-o", "run.loupe"]], ids=["store", "named"])
def test_a_disk_that_is_full_pushes_no_recording_out(hotloupe, folder, failing, commit, words):
    hotloupe.configure("[store]\nkeep = 1\n")
    hotloupe("cpu", *words, "true")
    (folder / "failed").touch()
    before = contents(folder), contents(folder / ".hotloupe")
    result = hotloupe("cpu", *words, "echo", "whole", env=failing(commit), status=125)
    assert result.stdout == "whole\n" and "nothing was recorded" in result.stderr
    assert (contents(folder), contents(folder / ".hotloupe")) == before


@pytest.mark.parametrize(
    "words",
    ["html -o good", "flame -o link", "export --to firefox -o good", "export --to loupe -o good"],
)
def test_a_failed_write_leaves_the_old_file(hotloupe, folder, words):
    shutil.copy(SAMPLE, folder)
    (folder / "good").write_text("precious")
    (folder / "good").chmod(0o666)
    (folder / "link").symlink_to("good")
    before = contents(folder)
    result = hotloupe(
        *words.split(),
        SAMPLE.name,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        status=1,
    )
    assert f"cannot write {words.split()[-1]}: " in result.stderr and "too large" in result.stderr
    assert contents(folder) == before


def test_a_recording_that_the_program_removes_is_not_promised(hotloupe):
    clean = "until [ -s run.loupe ] && [ -d .hotloupe ]; do sleep 0.01; done; rm run.loupe"
    said = hotloupe("cpu", "-o", "run.loupe", "sh", "-c", clean, status=125).stderr
    assert "run.loupe was moved or removed during the run" in said and "up to then" not in said


def test_a_full_standard_output_is_an_error(hotloupe):
    with open("/dev/full", "w") as full:
        process = hotloupe.start("report", shutil.copy(SAMPLE, hotloupe.folder), stdout=full)
    assert "No space left" in process.communicate()[1] and process.returncode == 1


def test_a_read_only_folder_is_found_before_the_program_runs(hotloupe, folder):
    shutil.copy(SAMPLE, folder)
    folder.chmod(0o555)
    try:
        for command in ("cpu", "heap"):
            result = hotloupe(command, "echo", "ran", status=125)
            assert result.stdout == "" and "Permission denied" in result.stderr and "-o FILE" in result.stderr
        assert "imul" in hotloupe("annotate", SAMPLE.name).stdout
    finally:
        folder.chmod(0o777)


@pytest.mark.parametrize("command", ["cpu", "heap"])
def test_a_closed_pipe_costs_neither_the_recording_nor_the_status(hotloupe, folder, command):
    reader, writer = os.pipe()
    os.close(reader)
    signals = ["sh", "-c", 'grep -E "^Sig(Blk|Ign)" /proc/self/status >"$0"; exit 7']
    process = hotloupe.start(command, "-v", *signals, "recorded", stdout=writer, stderr=writer)
    os.close(writer)
    assert process.wait(timeout=120) == 7 and hotloupe.json("report")["complete"]
    masks = [int(line.split()[1], 16) for line in (folder / "recorded").read_text().splitlines()]
    assert [mask & (1 << signal.SIGPIPE - 1 | 1 << signal.SIGXFSZ - 1) for mask in masks] == [0, 0]


def wait_for_report(hotloupe, text):
    deadline = time.monotonic() + 60
    while text not in hotloupe("report", "--json", status=None).stdout:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_recording_that_is_being_made_is_never_pruned(hotloupe, folder):
    hotloupe.configure("[store]\nkeep = 1\n")
    with start_waiting(hotloupe, "cpu") as first:
        hotloupe("heap", "true")
        assert first.communicate("whole\n")[0] == "whole\n" and first.returncode == 0
    reports = [hotloupe.json("report", path) for path in sorted((folder / ".hotloupe").glob("*.loupe"))]
    assert [(report["kind"], report["complete"]) for report in reports] == [("cpu", True), ("heap", True)]


def test_a_second_recorder_is_refused_the_same_file(hotloupe):
    with start_waiting(hotloupe, "cpu", "-o", "run.loupe") as first:
        wait_for_report(hotloupe, "samples")
        second = hotloupe("heap", "-o", "run.loupe", "echo", "ran", status=125)
        assert second.stdout == "" and "another hotloupe is recording to run.loupe" in second.stderr
        assert first.communicate("whole\n")[0] == "whole\n" and first.returncode == 0
    assert hotloupe.json("report", "run.loupe")["complete"]


def test_recorders_that_start_together_get_a_file_each(hotloupe, folder):
    processes = [hotloupe.start("heap", "echo", number) for number in range(4)]
    assert [(one.communicate()[0], one.returncode) for one in processes] == [(f"{n}\n", 0) for n in range(4)]
    paths = list((folder / ".hotloupe").glob("*.loupe"))
    assert [hotloupe.json("report", path)["complete"] for path in paths] == [True] * 4


@pytest.mark.parametrize("path", ["node", "python3-tool", "site-packages/tool"])
def test_a_program_that_looks_like_a_runtime_may_be_overwritten(hotloupe, folder, program, path):
    (folder / "site-packages").mkdir()
    shutil.copy(program("heap.c", "gcc"), folder / path)
    (folder / path).chmod(0o777)
    hotloupe("heap", "sh", "-c", f"./{path} churn 1000 && : >{path}")
    assert "churn" in [row["name"] for row in hotloupe.json("report")["functions"]]


@pytest.mark.slow
@pytest.mark.parametrize("replace", ["cp other new; mv new split", "cp other split"])
def test_a_binary_replaced_during_the_run_keeps_its_names(hotloupe, folder, program, replace):
    for name, binary in (
        ("split", program(ROOT / "examples/split.c", "gcc")),
        ("other", program("spin.c", "gcc")),
    ):
        shutil.copy(binary, folder / name)
        (folder / name).chmod(0o777)
    script = f"./split 400; echo ready; read line; ./split 1000; {replace}"
    with hotloupe.start("cpu", "sh", "-c", script, stdin=subprocess.PIPE) as process:
        while process.stdout.readline() not in ("ready\n", ""):
            continue
        wait_for_report(hotloupe, "scramble")
        assert process.communicate("\n") and process.returncode == 0
    report = hotloupe.json("report")
    assert report["complete"] and shares(report)["scramble"] > 50 and "spin" not in shares(report)
    assert "imul" in hotloupe("annotate", "scramble").stdout

"""`cpu` on programs whose split of work is known."""

import json
import os
import signal
import subprocess
import time

import pytest

from support import ROOT, line_of, output, shares, warning_kinds

SPLIT_C = ROOT / "examples/split.c"
slow = pytest.mark.slow


@pytest.mark.parametrize(
    "how, heavy, light",
    [
        ((SPLIT_C, "gcc"), "scramble", "checksum"),
        (("split.rs", "rustc"), "split::heavy", "split::light"),
        pytest.param((SPLIT_C, "clang"), "scramble", "checksum", marks=slow),
        pytest.param((SPLIT_C, "gcc", "-static"), "scramble", "checksum", marks=slow),
        pytest.param(("split.cpp", "g++"), "work::heavy", "work::light", marks=slow),
        pytest.param(("split.cpp", "clang++"), "work::heavy", "work::light", marks=slow),
    ],
    ids=str,
)
def test_inlined_functions_get_their_true_shares(hotloupe, program, how, heavy, light):
    # 4,000 samples or more: three points are six standard deviations.
    report = hotloupe.record("-F", 3989, program(*how))
    assert shares(report)[heavy] == pytest.approx(90, abs=3)
    assert shares(report)[light] == pytest.approx(10, abs=3)
    assert all(row["inlined"] and row["own"] for row in report["functions"][:2])
    assert sum(row["self"] for row in report["functions"]) == report["total"]
    assert report["truncated"] <= 0.01 * report["samples"] and report["complete"]
    name, share = next(iter(shares(hotloupe.json("report", "--frames", "physical")).items()))
    assert name.endswith("main") and share > 97


@slow
@pytest.mark.parametrize(
    "source, compiler, main",
    [
        ("workers.rs", "rustc", "workers::main"),
        ("workers.cpp", "g++", "main"),
        ("workers.cpp", "clang++", "main"),
    ],
)
def test_closures_that_are_threads_get_a_row_each(hotloupe, program, source, compiler, main):
    report = hotloupe.record("-F", 3989, program(source, compiler))
    big, small = (f"{main}::{{closure:{line_of(source, word)}}}" for word in (" big", " small"))
    assert list(shares(report))[:2] == [big, small]
    groups = hotloupe.json("report", "--by", "thread")["groups"]
    for name, group in zip((big, small), groups, strict=False):
        assert shares(report)[name] == pytest.approx(100 * group["total"] / report["total"], abs=1)
        assert list(shares(hotloupe.json("report", "--thread", group["id"])))[0] == name
    assert shares(report)[big] == pytest.approx(90, abs=3)


def test_summary_fits_a_screen_and_its_next_command_works(hotloupe, program):
    result = hotloupe("cpu", "--json=out.json", program(SPLIT_C, "gcc"), 2000)
    assert result.stdout == subprocess.check_output([program(SPLIT_C, "gcc"), "2000"], text=True)
    assert len(result.stderr.splitlines()) <= 24 and "x ^= x >> 29;" in result.stderr
    assert json.loads((hotloupe.folder / "out.json").read_text()) == hotloupe.json("report")
    assert "Next: hotloupe annotate scramble" in result.stderr
    assert "imul" in hotloupe("annotate", "scramble").stdout


def test_time_agrees_with_the_kernels_account(hotloupe, program):
    result = hotloupe("cpu", "bash", "-c", f"TIMEFORMAT=%U; time {program(SPLIT_C, 'gcc')} 10000")
    assert hotloupe.json("report")["total"] / 1e9 == pytest.approx(float(result.stderr.split()[0]), rel=0.05)


def test_follows_fork_exec_and_dlopen(hotloupe, program):
    report = hotloupe.record(
        program("antics.c", "gcc"), "family", program("plugin.c", "gcc", "-shared", "-fPIC")
    )
    for name in ("in_parent", "in_child", "after_exec", "plugin_work"):
        assert shares(report, "total")[name] == pytest.approx(25, abs=4)
    assert shares(report, "total")["main"] > 98
    assert len(hotloupe.json("report", "--by", "process")["groups"]) == 2
    assert [group["name"] for group in hotloupe.json("report", "--by", "module")["groups"]][:2] == [
        "antics",
        "plugin",
    ]


@pytest.mark.parametrize("how", [("gcc",), ("clang",), ("gcc", "-fno-asynchronous-unwind-tables")], ids=str)
def test_walks_through_signal_frames_realigned_frames_and_the_vdso(hotloupe, program, how):
    report = hotloupe.record(program("antics.c", *how), "odd-frames")
    assert report["truncated"] <= 0.01 * report["samples"]
    assert shares(report, "total")["main"] > 98
    assert shares(report, "total")["on_signal"] > 2 and shares(report, "total")["realigned_frame"] > 2
    assert any(row["module"] == "[vdso]" and "clock_gettime" in row["name"] for row in report["functions"])


@pytest.mark.parametrize("trial, status", [("fail", 7), ("crash", 128 + signal.SIGSEGV)])
def test_a_bad_end_still_gives_the_profile(hotloupe, program, trial, status):
    assert (
        shares(hotloupe.record(program("antics.c", "gcc"), trial, status=status), "total")["in_parent"] > 90
    )


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupt_still_gives_the_profile(hotloupe, program, send, number):
    def allow_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = hotloupe.start(
        "cpu", program("antics.c", "gcc"), "serve", start_new_session=True, preexec_fn=allow_interrupts
    )
    assert process.stdout.readline() == "ready\n"
    send(process.pid, number)
    assert "spin" in process.communicate(timeout=30)[1] and process.returncode == 128 + number
    assert hotloupe.json("report")["complete"]


def test_duration_ends_a_program_of_ours(hotloupe, program):
    report = hotloupe.record("--duration", "300ms", program("antics.c", "gcc"), "serve")
    assert report["duration"] >= 300e6 and shares(report)["spin"] > 90


def test_pid_samples_existing_threads_and_leaves_them_running(hotloupe, program):
    with subprocess.Popen(
        [program("antics.c", "gcc"), "serve"], **hotloupe.options(stdout=subprocess.PIPE)
    ) as server:
        try:
            server.stdout.readline()
            report = hotloupe.record("--pid", server.pid, "--duration", 0.5)
            assert server.poll() is None
        finally:
            server.kill()
    assert shares(report, "total")["work_for_ever"] > 95 and report["truncated"] == 0
    assert report["total"] <= 1.1 * report["duration"]


@slow
def test_a_killed_recorder_leaves_a_file_that_opens(hotloupe, program):
    process = hotloupe.start(
        "cpu", "-o", "run.loupe", program("antics.c", "gcc"), "serve", start_new_session=True
    )
    try:
        process.stdout.readline()
        while not hotloupe.json("report", "run.loupe")["samples"]:
            time.sleep(0.2)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    report = hotloupe.json("report", "run.loupe")
    assert not report["complete"] and "incomplete" in warning_kinds(report) and shares(report)["spin"] > 90


def test_another_event_is_counted_in_its_own_unit(hotloupe):
    report = hotloupe.record("-e", "page-faults", "/usr/bin/python3", "-c", "b'x' * 200_000_000")
    assert (report["metric"], report["unit"]) == ("page-faults", "count") and report["total"] > 100
    assert "page-faults" in hotloupe("cpu", "-e", "nonsense", "true", status=2).stderr


def test_input_arguments_and_environment_are_the_programs(hotloupe):
    script = 'cat; echo "$1 $2 $GREETING"; ls /proc/$$/fd; grep -E "SigBlk|SigIgn" /proc/self/status'
    words = ["sh", "-c", script, "sh", "--json", "-o"]
    options = {"input": "in\n", "env": {"GREETING": "hi"}}
    assert hotloupe("cpu", *words, **options).stdout == subprocess.check_output(
        words, text=True, **hotloupe.options(**options)
    )


def test_the_next_step_chooses_among_namesakes(hotloupe, folder):
    loop = "for (volatile long i = 0; i < {}; i++) {{}}"
    for name, steps in (("first", 50_000_000), ("second", 200_000_000)):
        (folder / f"{name}.c").write_text(
            f"static void run(void) {{ {loop.format(steps)} }}\nvoid {name}(void) {{ run(); }}\n"
        )
    (folder / "main.c").write_text("void first(void), second(void);\nint main(void) { first(); second(); }\n")
    output("gcc", "-O2", "-g", "first.c", "second.c", "main.c", "-o", "both", cwd=folder)
    [hint] = [line for line in hotloupe("cpu", "./both").stderr.splitlines() if line.startswith("Next:")]
    assert "second.c" in hotloupe(*hint.partition("#")[0].split()[2:]).stdout.splitlines()[2]

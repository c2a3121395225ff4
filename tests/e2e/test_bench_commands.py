"""`bench` on commands: their streams, their variables, and the habits of hyperfine's users."""

import json
import signal
import subprocess
import time

import pytest

from support import need, output, warning_kinds


def test_input_output_and_variables_reach_the_command(hotloupe):
    folder = hotloupe.folder
    (folder / "in").write_text("words\n")
    hotloupe("bench", "-r", 2, "--input", "in", "--output", "out", "cat")
    assert (folder / "out").read_text() == "words\n"
    assert (
        hotloupe("bench", "-r", 2, "--input", "in", "--output", "inherit", "cat").stdout.count("words") == 3
    )
    hotloupe("bench", "-r", 1, "--heap", "--input", "in", "grep -q words")
    hotloupe("bench", "-r", 1, "--output", "pipe", "test -p /dev/stdout", "head -c 1M /dev/zero")
    hotloupe("bench", "-r", 1, "test -p /dev/stdout", status=1)
    for commands in (["A='1 2' B=3 printenv A B"], ["A='1 2' B=3 printenv A B"] * 2):
        result = hotloupe.json("bench", "-r", 1, "--output", "out", *commands)
        assert (folder / "out").read_text() == "1 2\n3\n" and "B=3 printenv" in result["results"][-1]["name"]
    assert "not a file" in hotloupe("bench", "--input", "none", "cat", status=2).stderr
    assert "only sets variables" in hotloupe("bench", "A=1", status=2).stderr


def test_standard_error_is_discarded_once_a_command_writes_to_it(hotloupe):
    command = "sh -c 'echo noise >&2; readlink /proc/$$/fd/2 | cat >>log'"
    hotloupe("bench", "-r", 3, command)
    assert (hotloupe.folder / "log").read_text().splitlines()[1:] == ["/dev/null"] * 3


@pytest.mark.slow
def test_output_is_compared_without_being_held(hotloupe):
    need("/usr/bin/time")
    for last in "ab":
        (hotloupe.folder / "p.c").write_text(
            "#include <unistd.h>\nstatic char block[1 << 20];\n"
            "int main(void) { for (int i = 0; i < 200; i++) "
            f'write(1, block, sizeof block); write(1, "{last}", 1); }}'
        )
        output("gcc", "-w", "p.c", "-o", "p", cwd=hotloupe.folder)
        command = ["/usr/bin/time", "-f", "%M", hotloupe.program, "bench", "--json", "-r", "1", "./p"]
        result = subprocess.run(command, capture_output=True, check=True, **hotloupe.options())
    assert "output-differs" in warning_kinds(json.loads(result.stdout))
    assert int(result.stderr.split()[-1]) < 100_000


def test_a_process_left_in_the_background_is_named(hotloupe):
    result = hotloupe.json(
        "bench", "-r", 1, "--output", "pipe", "--setup", "sh -c 'sleep 1 &'", "sh -c 'sleep 1 &'", "true"
    )
    [warning] = result["warnings"]
    assert warning["kind"] == "left-running" and "sleep 1" in warning["text"]


def test_cleanup_runs_after_a_failure_and_after_ctrl_c(hotloupe):
    cleaned, started = hotloupe.folder / "cleaned", hotloupe.folder / "started"
    for words in (["false"], ["--setup", "false", "true"]):
        hotloupe("bench", "--cleanup", "touch cleaned", *words, status=1)
        cleaned.unlink()
    with hotloupe.start(
        "bench", "--cleanup", "touch cleaned", "--setup", "touch started", "sleep 100"
    ) as process:
        while process.poll() is None and not started.exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=20)
    assert process.returncode == 130 and cleaned.exists()


@pytest.mark.slow
def test_p_is_prepare_for_a_project_that_is_not_cargos(hotloupe):
    need("cmake")
    project = "cmake_minimum_required(VERSION 3.14)\nproject(once C)\nadd_executable(once once.c)\n"
    (hotloupe.folder / "CMakeLists.txt").write_text(project)
    needed = hotloupe.folder / "needed"
    (hotloupe.folder / "once.c").write_text(
        f'#include <stdio.h>\nint main(void) {{ return remove("{needed}"); }}\n'
    )
    assert hotloupe.json("bench", "-r", 2, "-p", f"touch {needed}", ".")["results"][0]["runs"] == 2


def test_p_is_prepare_without_a_cargo_project(hotloupe):
    hotloupe("bench", "-w", 0, "-r", 1, "-p", "touch a", "-p", "touch b", "rm a", "rm b")
    hotloupe("bench", "-r", 2, "-p", "touch a", "rm a")


@pytest.mark.parametrize("word", ["~/x", "a?", "{1..3}", "{a,b}", '"$HOME"'])
def test_what_a_shell_would_expand_gets_a_warning(hotloupe, word):
    assert output("bash", "-c", f"touch ab; echo {word}", cwd=hotloupe.folder).strip() != word.strip('"')
    assert warning_kinds(hotloupe.json("bench", "--dry", f"echo {word}")) == {"not-expanded"}
    assert warning_kinds(hotloupe.json("bench", "--dry", f"echo '{word}' a~b {{}}")) == set()


@pytest.mark.parametrize(
    ("scan", "values"),
    [("0.0 1.0", "0.0 1.0"), ("0.0 1.0 -D 0.5", "0.0 0.5 1.0"), ("0.1 0.3 -D 0.10", "0.1 0.20 0.30")],
)
def test_a_scan_keeps_its_decimals(hotloupe, scan, values):
    rows = hotloupe.json("bench", "--dry", "-P", "x", *scan.split(), "true {x}")["results"]
    assert [row["parameters"]["x"] for row in rows] == values.split()


def test_commands_are_also_compared_at_each_value(hotloupe):
    result = hotloupe.json("bench", "-r", 2, "-L", "n", "1,2", "true {n}", "echo {n}")
    pairs = [(c["baseline"], c["candidate"]) for c in result["comparisons"]]
    assert pairs == [("true 1", "echo 1"), ("true 1", "true 2"), ("true 1", "echo 2"), ("true 2", "echo 2")]

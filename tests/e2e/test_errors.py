"""Bad input gets a message that says what to do, and never a crash."""

import random
import sqlite3

import pytest

from support import SAMPLES, commands, warning_kinds


@pytest.fixture
def files(hotloupe, program):
    binary = program("shapes.c", "gcc").read_bytes()
    recording = (SAMPLES / "format-1-cpu.loupe").read_bytes()
    contents = {
        "good": binary,
        "cut": binary[:5000],
        "notes": b"some text\n",
        "empty": b"",
        "cut.loupe": recording[:9000],
        "new.loupe": recording,
    }
    for name, content in contents.items():
        (hotloupe.folder / name).write_bytes(content)
        (hotloupe.folder / name).chmod(0o755)
    with sqlite3.connect(hotloupe.folder / "new.loupe") as database:
        database.execute("PRAGMA user_version = 99")
    return hotloupe


@pytest.mark.parametrize(
    "command, status, cause, fix",
    [
        ("asm ./missing main", 1, "./missing does not exist", "check the path"),
        ("asm notes main", 1, "not an ELF file", "name a compiled"),
        ("asm empty main", 1, "empty", "name a compiled"),
        ("asm cut main", 1, "truncated", "again"),
        ("asm good chekced_sum", 1, "no function", "checked_sum"),
        ("cpu no-such-program", 127, "no program", "PATH"),
        ("cpu ./notes", 126, "not an ELF program", "name a compiled"),
        ("cpu ./cut", 126, "truncated", "again"),
        ("cpu -o /missing/x true", 125, "/missing/x", "-o FILE"),
        ("cpu -o /dev/null true", 125, "regular file", "-o FILE"),
        ("cpu --pid 2147483647", 125, "no process", "pgrep"),
        ("cpu -F 0 true", 2, "--frequency", "--help"),
        ("cpu --json true", 2, "--json=FILE", "--help"),
        ("cpu true", 0, "too short", "more work"),
        ("cpu sleep 0.4", 0, "sample", "waiting"),
        ("report", 1, "no recording", "hotloupe cpu"),
        ("report missing.loupe", 1, "missing.loupe", "No such file"),
        ("report good", 1, "good", "hotloupe cpu"),
        ("report cut.loupe", 1, "truncated", "again"),
        ("report new.loupe", 1, "version 99", "newer"),
        ("frobnicate", 2, "no command", "annotate"),
    ],
)
def test_says_cause_and_fix(files, command, status, cause, fix):
    result = files(*command.split(), status=status)
    assert cause in result.stderr and fix in result.stderr and result.stdout == ""


def test_a_recording_without_samples_is_valid(hotloupe):
    report = hotloupe.record("-F", 1, "-e", "cpu-clock", "true")
    assert (report["total"], report["functions"]) == (0, []) and "no-samples" in warning_kinds(report)
    assert "no samples" in hotloupe("annotate", status=1).stderr


@pytest.mark.parametrize("seed", range(3))
def test_damaged_files_never_crash(hotloupe, program, seed):
    generator = random.Random(seed)
    originals = [
        (program("shapes.c", "gcc"), ["asm", "./file", "--all"]),
        (SAMPLES / "format-1-cpu.loupe", ["annotate", "./file", "--all"]),
    ]
    for path, command in originals * 20:
        content = bytearray(path.read_bytes())
        for _ in range(generator.choice([3, 30])):
            content[generator.randrange(len(content))] = generator.randrange(256)
        (hotloupe.folder / "file").write_bytes(content)
        result = hotloupe(*command, status=None, timeout=30)
        assert result.returncode == 0 or (result.returncode == 1 and result.stderr.startswith("hotloupe: "))


def test_every_command_has_help_with_examples(hotloupe):
    for command in commands(hotloupe):
        assert f"Examples:\n  hotloupe {command}" in hotloupe(command, "--help").stdout


def test_doctor_samples_for_real(hotloupe):
    checks = {check["name"]: check for check in hotloupe.json("doctor")["checks"]}
    assert checks["CPU sampling"]["status"] == "ok" and "whole stack" in checks["CPU sampling"]["text"]

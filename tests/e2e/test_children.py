"""However a program starts a child, `heap` either records it or lets no budget pass."""

import pytest

WAYS = [
    "execv",
    "execvp",
    "fexecve",
    "execveat",
    "execveat-empty",
    "loader",
    "posix_spawn",
    "popen",
    "system",
]
OVER_BUDGET = 3
NOT_SEEN = 125


@pytest.fixture
def starters(program):
    return program("starters.c", "gcc")


@pytest.mark.parametrize("way", WAYS)
def test_a_child_is_recorded(hotloupe, starters, way):
    command = [starters, way, "waits", "keeps", starters]
    hotloupe("heap", "--max-peak", "10MB", *command)
    report = hotloupe.json("report")
    assert report["fully_seen"] and not report["warnings"]
    assert 5_000_000 <= report["heap"]["peak"] < 5_100_000


@pytest.mark.parametrize("way", WAYS)
def test_no_budget_passes_on_a_child_without_the_agent(hotloupe, starters, way):
    command = [starters, way, "waits", "clears", starters]
    said = hotloupe("heap", "--max-peak", "10MB", *command, status=NOT_SEEN).stderr
    name = {
        "fexecve": "/dev/fd/105",
        "execveat-empty": "/dev/fd/",
        "loader": "ld.so",
        "popen": "sh",
        "system": "sh",
    }
    assert f"what the program ran is missing: {name.get(way, starters.name)}" in said


@pytest.mark.parametrize("way", ["fexecve", "execveat", "posix_spawn", "popen"])
def test_no_budget_passes_on_a_child_that_starts_as_the_program_ends(hotloupe, starters, way):
    command = [starters, way, "leaves", "keeps", starters]
    for _ in range(5):
        # On a busy machine, a child may take so long that it is only said to be missing.
        assert hotloupe("heap", "--max-peak", "1MB", *command, status=None).returncode in (
            OVER_BUDGET,
            NOT_SEEN,
        )


def test_memory_after_an_exec_is_not_blamed_on_the_allocator(hotloupe):
    hold = "import time; block = b'x' * 100_000_000; time.sleep(1)"
    said = hotloupe("heap", "env", "-i", "/usr/bin/python3", "-c", hold).stderr
    assert "it had executed a program that cannot be watched" in said and "sbrk" not in said


def test_a_script_without_an_interpreter_line_is_recorded(hotloupe, starters):
    script = hotloupe.folder / "script"
    script.write_text(f"{starters}\n")
    script.chmod(0o755)
    hotloupe("heap", "--max-peak", "10MB", starters, "execvp", "waits", "keeps", script)
    hotloupe("heap", "--max-peak", "1MB", starters, "execvp", "waits", "keeps", script, status=OVER_BUDGET)

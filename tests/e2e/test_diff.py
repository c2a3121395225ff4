"""`diff`, on programs whose change is known."""

import pytest

from support import ROOT, output

PROGRAM = """
#include <cstdlib>
#include <thread>
%s
#define SPIN(n) for (long i = 0; i < (n) * 60000000L; i++) asm volatile("" : "+r"(i))
void *volatile kept;
static void steady() { SPIN(2); kept = malloc(100); }
static void edited() { SPIN(%d); for (int i = 0; i < %d; i++) kept = malloc(1000); }
int main()
{
    steady();
    edited();
    %s
    std::thread([] { kept = malloc(111); }).join();
    std::thread([] { kept = malloc(222); }).join();
}
"""
BEFORE = PROGRAM % ("", 12, 7, "")
AFTER = PROGRAM % ("\n", 1, 2, "std::thread([] { kept = malloc(333); }).join();")


def record_both(hotloupe, command):
    for text in (BEFORE, AFTER):
        (hotloupe.folder / "app.cpp").write_text(text)
        output("g++", "-O2", "-g", "-pthread", "app.cpp", "-o", "app", cwd=hotloupe.folder)
        hotloupe(command, "./app")
        hotloupe(command, "true")
    hotloupe(command, "./app")


def test_the_edited_function_comes_first(hotloupe):
    record_both(hotloupe, "cpu")
    first, _, second, _, third = sorted((hotloupe.folder / ".hotloupe").glob("*.loupe"))
    diff = hotloupe.json("diff", first, second)
    top = diff["functions"][0]
    assert (top["name"], top["noise"]) == ("edited", False) and top["new"] < top["old"] / 3
    for side, file in (("old", first), ("new", second)):
        assert sum(row[side] for row in diff["functions"]) == pytest.approx(diff[side])
        assert diff[side] == hotloupe.json("report", file)["total"]
    assert hotloupe.json("diff")["functions"] == hotloupe.json("diff", second, third)["functions"]
    assert "edited" in hotloupe("diff", first, second).stdout.splitlines()[5]


@pytest.mark.slow
def test_a_rerun_is_noise_and_a_third_more_is_not(hotloupe, program):
    """The program runs for a given CPU time, so the machine's speed does not change its profile."""
    for name, seconds in ("a", 1), ("b", 1), ("c", 1.3):
        hotloupe("cpu", "-o", name, program("phases.c", "gcc"), "launch", seconds)
    for new, is_noise in ("b", True), ("c", False):
        rows = hotloupe.json("diff", "a", new)["functions"]
        assert [row["noise"] for row in rows if row["name"] in ("first", "second")] == [is_noise] * 2


def test_heap_changes_are_exact_and_closures_match_when_their_lines_move(hotloupe):
    record_both(hotloupe, "heap")
    first, _, second, *_ = sorted((hotloupe.folder / ".hotloupe").glob("*.loupe"))
    rows = hotloupe.json("diff", "--frames", "own", first, second)["functions"]
    assert (rows[0]["name"], rows[0]["old"], rows[0]["new"], rows[0]["noise"]) == (
        "edited",
        7000,
        2000,
        False,
    )
    closures = {(row["old"], row["new"]) for row in rows if "{closure" in row["name"]}
    assert closures == {(111, 111), (222, 222), (0, 333)}


def test_what_cannot_be_compared_is_refused(hotloupe):
    assert "no recording" in hotloupe("diff", status=1).stderr
    hotloupe("cpu", "-o", "a.loupe", "true")
    hotloupe("heap", "-o", "b.loupe", "true")
    assert "only one heap recording" in hotloupe("diff", status=1).stderr
    assert "the same kind" in hotloupe("diff", "a.loupe", "b.loupe", status=1).stderr
    hotloupe("diff", "a.loupe", status=2)


def test_recordings_of_two_commands_get_the_words_that_compare_them(hotloupe):
    for word in ("a", "b"):
        hotloupe("heap", "echo", word)
    advice = hotloupe("diff", status=1).stderr.split("against `echo a`: hotloupe ")[1]
    assert hotloupe.json(*advice.split())["kind"] == "heap"


def test_unlike_samplers_are_warned_of_and_warnings_name_their_file(hotloupe, program):
    for sampler in ("perf", "timer"):
        hotloupe(
            "cpu",
            "--sampler",
            sampler,
            "-o",
            f"{sampler}.loupe",
            program(ROOT / "examples/split.c", "gcc"),
            200,
        )
    said = hotloupe("diff", "perf.loupe", "timer.loupe").stderr
    assert "the new profile is from the timer sampler" in said
    assert "warning: perf.loupe: " in said and "warning: timer.loupe: " in said
    assert "timer sampler" not in hotloupe("diff", "timer.loupe", "timer.loupe").stderr

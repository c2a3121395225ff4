"""Which functions `bench` names as changed, in which order, and when it blames the layout of the code."""

import pytest

from support import output

CALLERS = "".join(
    f"__attribute__((noinline)) long caller{i}(long x) {{ return helper(x) * {i + 3} + mix(x + {i}); }}\n"
    for i in range(12)
)
SOURCE = f"""static inline long helper(long x) {{ return x * x + 1; }}
static inline __attribute__((always_inline)) long mix(long x)
{{
    return MIX;
}}
{CALLERS}int main(int count, char **) {{ return caller3(count) == 0; }}
"""


def build(hotloupe, source, *flags, name="main"):
    (hotloupe.folder / "main.cpp").write_text(source)
    output("g++", "-O2", "-g", "main.cpp", "-o", name, *flags, cwd=hotloupe.folder)


@pytest.mark.parametrize("programs", [["./main"], ["./old", "./main"]], ids=" ".join)
def test_an_edit_of_an_inlined_function_is_listed_once(hotloupe, programs):
    build(hotloupe, SOURCE.replace("MIX", "x ^ x >> 7"), name=programs[0])
    hotloupe("bench", "-r", 1, programs[0])
    build(
        hotloupe,
        "// A line that moves all others.\n" + SOURCE.replace("MIX", "(x ^ x >> 7) % 1001 / (x | 1)"),
    )
    first, *others = hotloupe.json("bench", "-r", 1, *programs, "--", "an argument")["changed_functions"]
    # Of a build that was not kept, the source is gone, and only the machine code is left to tell.
    assert first["name"] == "mix" and first["edited"] == (len(programs) == 1)
    assert len(first["also_changed"]) >= 10 and len(others) <= (0 if first["edited"] else 2)


def test_changes_are_ranked_by_their_time(hotloupe):
    source = """volatile long sink;
    __attribute__((noinline)) void hot() { for (long i = 0; i < FACTOR * 1000000; i++) sink = i; }
    __attribute__((noinline)) void cold() {
        _Pragma("GCC unroll 64") for (int i = 0; i < FACTOR * 4; i++) sink = i; }
    int main() { hot(); cold(); }"""
    build(hotloupe, source, "-DFACTOR=1", name="old")
    build(hotloupe, source, "-DFACTOR=16", name="new")
    result = hotloupe.json("bench", "--clock", "cpu", "-r", 10, "./old", "./new")
    assert [function["name"] for function in result["changed_functions"]] == ["hot", "cold"]
    assert result["changed_functions"][0]["share"] > 0.5 and not result["layout_suspected"]


@pytest.mark.parametrize(
    ("change", "is_suspected"), [("-DCOLD=2 -DHOT=1", True), ("-DCOLD=1 -DHOT=2", False)]
)
def test_layout_is_suspected_only_if_no_code_that_ran_has_changed(hotloupe, change, is_suspected):
    """No layout is slower on every processor, so this harness reports the time that it is told to."""
    source = r"""#include <cstdio>
    #include <cstdlib>
    #include <cstring>
    volatile long sink, time_taken = TIME;
    void cold() { sink = COLD; }
    __attribute__((noinline)) void hot() { for (long i = 0; i < 30000000; i++) sink = i * HOT; }
    int main(int count, char **) {
        if (count > 1) return hot(), 0;
        FILE *in = fopen(getenv("HOTLOUPE_REQUESTS"), "r"), *out = fopen(getenv("HOTLOUPE_REPLIES"), "w");
        for (char line[99]; fgets(line, sizeof line, in); fflush(out))
            if (*line == 'r') fprintf(out, "took %ld 0\n", atol(line + 4) * time_taken);
            else fputs(*line == 'l' ? "benchmark a\nend\n" : "ready\n", out);
    }"""
    build(hotloupe, source, "-DTIME=1000", "-DCOLD=1", "-DHOT=1", name="old")
    build(hotloupe, source, "-DTIME=1200", *change.split(), name="new")
    shown = " ".join(hotloupe("bench", "-r", 8, "./old", "./new").stdout.split())
    assert "slower" in shown and ("layout is the likely cause" in shown) == is_suspected


def test_a_build_in_another_folder_has_no_changed_function(hotloupe, folder):
    """An assertion holds the path of its file."""
    for side in ("old", "newer"):
        (folder / side).mkdir()
        (folder / side / "check.c").write_text(
            "#include <assert.h>\nint main(int count, char **words) { assert(count < 9); }\n"
        )
        output("gcc", "-O2", "-g", f"{side}/check.c", "-o", f"{side}/check", cwd=folder)
    assert hotloupe.json("bench", "-r", 1, "old/check", "newer/check")["changed_functions"] == []


def test_hotloupe_itself_is_no_harness(hotloupe):
    """It holds the marks by which it knows each of them."""
    [result] = hotloupe.json("bench", "-r", 1, hotloupe.program, "--", "--version")["results"]
    assert result["runs"] == 1

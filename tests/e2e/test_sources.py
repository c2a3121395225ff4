"""One source file as TARGET, and the views that compare or follow listings."""

import itertools
import json
import random
import re
import subprocess
import threading

import pytest

from support import need, output, warning_kinds

C = """
#include "factor.h"
static int unused(int x) { return x * 1001; }
inline int c99(int x) { return x * 1002; }
static inline __attribute__((always_inline)) int forced(int x) { return x * 1003; }
int scaled(int x) { return x * FACTOR; }
__attribute__((noinline)) int leaf(int x) { return x * 1005; }
__attribute__((noinline)) int middle(int x) { return leaf(x) + 1; }
int top(int x) { return middle(x) + scaled(x); }
int sum(const int *v, int n) { int s = 0; for (int i = 0; i < n; i++) s += v[i]; return s; }
int ratio(const int *v, int n) { int s = 0; for (int i = 0; i < n; i++) s += n / v[i]; return s; }
"""

CXX = """
#include <vector>
namespace { int hidden(int x) { return x * 2001; } }
struct Box { int v; int get() const { return v * 2002; } };
template <class T> T thrice(T x) { return x * 2003; }
int at(const std::vector<int> &v, int i) { return v.at(i); }
"""


@pytest.fixture
def hotloupe(hotloupe):
    (hotloupe.folder / "é f.c").write_text(C)
    (hotloupe.folder / "factor.h").write_text("#define FACTOR 1004\n")
    (hotloupe.folder / "box.cpp").write_text(CXX)
    return hotloupe


def code(result):
    return "\n".join(row["text"] for listing in result["listings"] for row in listing["instructions"])


@pytest.mark.parametrize("cc, cxx", [("gcc", "g++"), ("clang", "clang++")])
def test_functions_that_nothing_calls_are_found(hotloupe, cc, cxx):
    need(cc, cxx)
    env = {"CC": cc, "CXX": cxx}
    for file, name, factor in [
        ("é f.c", "unused", 1001),
        ("é f.c", "c99", 1002),
        ("é f.c", "forced", 1003),
        ("box.cpp", "hidden", 2001),
        ("box.cpp", "Box::get", 2002),
        ("box.cpp", "thrice<int>", 2003),
    ]:
        result = hotloupe.json("asm", file, name, env=env)
        assert str(factor) in code(result) and result["listings"][0]["origin"] == "rebuilt"
    assert "never instantiated" in hotloupe("asm", "box.cpp", "thrice", status=1, env=env).stderr
    listed = {listing["function"] for listing in hotloupe.json("asm", "é f.c", "--all", env=env)["listings"]}
    assert listed >= {"unused", "c99", "scaled", "top"}
    assert hotloupe.json("asm", "box.cpp", "at", env=env)["listings"][0]["notes"]["bounds_checks"] == 1


def test_a_file_is_compiled_again_only_when_it_or_a_header_changes(hotloupe):
    before = set(hotloupe.folder.iterdir())
    assert "running" in hotloupe("asm", "-v", "é f.c", "scaled").stderr
    assert "running" not in hotloupe("asm", "-v", "é f.c", "scaled").stderr
    (hotloupe.folder / "factor.h").write_text("#define FACTOR 1009\n")
    assert "1009" in code(hotloupe.json("asm", "é f.c", "scaled"))
    assert set(hotloupe.folder.iterdir()) - before == {hotloupe.folder / "cache"}


def test_a_rust_file_needs_no_main(hotloupe):
    need("rustc")
    hotloupe.as_self = True
    (hotloupe.folder / "my-file.rs").write_text("fn answer() -> i32 { 42 }\n")
    assert code(hotloupe.json("asm", "my-file.rs", "answer")) == "mov eax, 42\nret"


def test_cpu_builds_and_runs_a_file(hotloupe):
    (hotloupe.folder / "echo.c").write_text(
        "#include <stdio.h>\nint main(int c, char **v) { puts(v[1]); return N; }"
    )
    assert hotloupe("cpu", "--cflags", "-DN=7", "echo.c", "--", "hi", status=7).stdout == "hi\n"
    lines = hotloupe("cpu", "echo.c", status=125).stderr.splitlines()
    assert "undeclared" in "".join(lines[:-1]) and lines[-1].startswith("hotloupe: cannot build echo.c")
    assert "absent-cc is not installed" in hotloupe("asm", "echo.c", status=1, env={"CC": "absent-cc"}).stderr
    hotloupe("cpu", "absent.c", status=127)


def test_a_project_s_flags_are_used_and_its_build_folder_is_left_alone(hotloupe):
    (hotloupe.folder / "f.c").write_text("int f(int x) { return x * K; }\n")
    (hotloupe.folder / "meson.build").write_text(
        "project('p', 'c')\nlibrary('f', 'f.c', c_args: '-DK=3001')\n"
    )
    output("meson", "setup", "--buildtype=release", "fast", cwd=hotloupe.folder)
    hotloupe.as_self = True
    before = set(hotloupe.folder.glob("fast/**/*"))
    assert "3001" in code(hotloupe.json("asm", "f.c", "f"))
    assert set(hotloupe.folder.glob("fast/**/*")) == before
    entry = {"directory": str(hotloupe.folder), "file": "f.c", "arguments": ["cc", "-DK=3002", "-c", "f.c"]}
    (hotloupe.folder / "fast/compile_commands.json").write_text(
        "\ufeff" + json.dumps([entry], indent=1), newline="\r\n"
    )
    result = hotloupe.json("asm", "f.c", "f")
    assert "3002" in code(result) and "not-optimised" in warning_kinds(result)


def test_compilers_side_by_side(hotloupe):
    need("clang")
    words = ["é f.c", "sum", "--with", "gcc -O1", "--with", "clang -O3 -mavx2"]
    listings = hotloupe.json("asm", *words)["listings"]
    assert [(row["with"], row["notes"]["vector_bits"]) for row in listings] == [
        ("gcc -O1", 0),
        ("clang -O3 -mavx2", 256),
    ]
    assert re.match(r"gcc -O1 +│ clang -O3 -mavx2\n", hotloupe("asm", *words).stdout)
    assert "1 division in a loop" in hotloupe("asm", "é f.c", "ratio").stdout
    [ir] = hotloupe.json("asm", "é f.c", "unused", "--emit", "llvm-ir", "--with", "clang")["excerpts"]
    assert "1001" in ir["text"] and "1002" not in ir["text"]


def test_callers_and_callees(hotloupe):
    def names(depth):
        return [
            row["function"] for row in hotloupe.json("asm", "é f.c", "top", "--callees", depth)["listings"]
        ]

    def callers(name):
        return [
            (row["function"], row["use"])
            for row in hotloupe.json("asm", "é f.c", name, "--callers")["callers"]
        ]

    assert (names(1), names(2)) == (["top", "middle"], ["top", "middle", "leaf"])
    assert (callers("leaf"), callers("scaled"), callers("top")) == (
        [("middle", "calls")],
        [("top", "inlines")],
        [],
    )


def test_diff_ignores_where_the_code_lies(hotloupe):
    def changes(name):
        diff = hotloupe.json("asm", "é f.c", name, "--diff")["listings"][0]["diff"]
        return diff and [row["text"].split()[-1] for row in diff["rows"] if row["change"] != "same"]

    assert changes("sum") is None
    hotloupe("asm", "é f.c", "leaf")
    (hotloupe.folder / "é f.c").write_text("int first(int x) { return x / 7; }\n" + C.replace("1005", "1006"))
    assert changes("sum") == []
    assert changes("leaf") == changes("leaf") == ["1005", "1006"]


def test_diffs_are_as_short_as_those_of_gnu_diff(hotloupe):
    chance = random.Random(3)
    previous = None
    for _ in range(12):
        numbers = [chance.randrange(4) for _ in range(chance.randrange(30))]
        body = "".join(f'__asm__ volatile("mov ${number}, %eax");' for number in numbers)
        (hotloupe.folder / "r.c").write_text(f"void f(void) {{ {body} }}\n")
        result = hotloupe.json("asm", "r.c", "f", "--diff")
        diff, now = result["listings"][0]["diff"], code(result).splitlines()
        if previous:
            assert [row["text"] for row in diff["rows"] if row["change"] != "added"] == previous
            assert [row["text"] for row in diff["rows"] if row["change"] != "removed"] == now
            (hotloupe.folder / "old").write_text("\n".join(previous) + "\n")
            oracle = subprocess.run(
                ["diff", "--minimal", hotloupe.folder / "old", "-"],
                input="\n".join(now) + "\n",
                text=True,
                capture_output=True,
            )
            assert diff["added"] + diff["removed"] == len(re.findall("^[<>]", oracle.stdout, re.M))
        previous = now


def test_watch_draws_again_after_a_save_and_outlives_an_error(hotloupe):
    watcher = hotloupe.start("asm", "é f.c", "scaled", "--watch", stderr=subprocess.STDOUT)
    guard = threading.Timer(60, watcher.kill)
    guard.start()

    def screen():
        return "".join(itertools.takewhile(lambda line: "watching" not in line, watcher.stdout))

    try:
        assert "1004" in screen()
        (hotloupe.folder / "factor.h").write_text("#error broken\n")
        assert "cannot build" in screen()
        (hotloupe.folder / "factor.h").write_text("#define FACTOR 1010\n")
        assert "1010" in screen()
    finally:
        guard.cancel()
        watcher.kill()
        watcher.communicate()

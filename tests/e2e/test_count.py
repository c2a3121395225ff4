"""`count`, and the import of Callgrind's files, against callgrind_annotate and programs with known counts."""

import platform
import random
import re
from collections import Counter

import pytest

from support import ROOT, line_of, need, output, shares, warning_kinds

SCALE = 100
NOT_INLINED = ["main", "both", "shared", "rarely", "often", "descend"]


def counts(report, key="self"):
    return {row["name"]: row[key] for row in report["functions"]}


def annotated(path):
    """Each function's count according to callgrind_annotate, which has a line for each of its files."""
    total = Counter()
    printed = output("callgrind_annotate", "--auto=no", "--threshold=100", path)
    for count, name in re.findall(r"(?m)^ *([\d,]+) \(.*?\) +\S*?:([\w:]+)(?:'\d+)?(?: \[.*)?$", printed):
        total[name] += int(count.replace(",", ""))
    return total


def run_callgrind(hotloupe, binary, *options, tool="callgrind"):
    output(
        "valgrind",
        f"--tool={tool}",
        f"--{tool}-out-file=out",
        *options,
        binary,
        str(SCALE),
        cwd=hotloupe.folder,
    )
    (hotloupe.folder / "out").chmod(0o644)
    return hotloupe.folder / "out"


@pytest.fixture(scope="module")
def counted(module_hotloupe, program):
    """Has a recording of counted.c, and Callgrind's own file of the same run as `out`."""
    need("valgrind")
    binary = program("counted.c", "gcc")
    run_callgrind(module_hotloupe, binary, "--dump-instr=yes", "--collect-jumps=yes")
    module_hotloupe("count", binary, SCALE)
    return module_hotloupe


@pytest.mark.parametrize("source", [[], ["out"]], ids=["recorded", "imported"])
def test_counts_equal_callgrind_annotates_and_inlined_ones_their_known_split(counted, source):
    theirs = annotated(counted.folder / "out")
    physical = counted.json("report", "--frames", "physical", *source)
    assert (physical["kind"], physical["metric"], physical["unit"]) == ("count", "instructions", "count")
    assert [counts(physical)[name] for name in NOT_INLINED] == [theirs[name] for name in NOT_INLINED]
    ours = counts(counted.json("report", *source))
    assert ours["seventy"] == pytest.approx(0.7 * theirs["both"], abs=10)
    assert ours["thirty"] == pytest.approx(0.3 * theirs["both"], abs=10)


@pytest.mark.slow
def test_counts_of_a_rust_program_equal_callgrind_annotates(hotloupe):
    (hotloupe.folder / "sums.rs").write_text(
        "fn main() { let mut v: Vec<u64> = (0..9999).map(|x| x * x % 1001).collect();v.sort(); dbg!(v[77]); }"
    )
    output("rustc", "-O", "-g", "sums.rs", cwd=hotloupe.folder)
    binary = hotloupe.folder / "sums"
    theirs = annotated(run_callgrind(hotloupe, binary))
    hotloupe("count", binary, SCALE)
    ours = counts(hotloupe.json("report", "--frames", "physical"))
    names = [name for name in theirs if name.startswith(("sums::", "core::slice::sort::"))]
    assert len(names) > 3 and [ours[name] for name in names] == [theirs[name] for name in names]


def test_callers_get_what_their_calls_cost(counted):
    totals = counts(counted.json("report"), "total")
    assert totals["often"] == pytest.approx(0.8 * totals["shared"], rel=0.001)
    assert totals["rarely"] == pytest.approx(0.2 * totals["shared"], rel=0.001)
    assert totals["main"] >= sum(totals[name] for name in ("both", "often", "rarely", "descend"))


def test_annotate_shows_how_often_each_line_and_instruction_ran(counted):
    shown = counted("annotate", "--full", "seventy").stdout
    assert len(re.findall(r"(?m)^ *7,000 .* nop$", shown)) == 98
    assert re.search(rf"(?m)^ *7,000 .* {line_of('counted.c', 'RUN(70')} .*RUN\(70", shown)


def test_every_view_takes_a_count(counted):
    total = counted.json("report")["total"]
    folded = counted("export", "--to", "folded", "-o", "-").stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) == total
    counted("export", "--to", "callgrind", "-o", "ours.callgrind")
    assert counted.json("report", "ours.callgrind")["total"] == total
    assert "seventy" in counted("flame", "-o", "-").stdout
    counted("html", "-o", "page.html")
    assert counted.json("diff", "out", "out")["functions"][0]["old"] > 0


def test_each_process_is_counted_once(counted, hotloupe, program):
    report = hotloupe.record(program("counted.c", "gcc"), SCALE, "children", command="count")
    assert counts(report)["seventy"] == 6 * counts(counted.json("report"))["seventy"]
    assert report["fully_seen"]


def test_a_program_with_clangs_debug_info_is_counted(hotloupe, program):
    binary = program(
        ROOT / "examples/split.c", "clang++", "-gdwarf-5", "-w", "-xc++", "-include", "map", "/dev/null"
    )
    found = shares(hotloupe.record(binary, 10, command="count"))
    assert found["scramble"] / (found["scramble"] + found["checksum"]) == pytest.approx(0.9, abs=0.01)


def test_a_killed_process_is_a_gap(hotloupe):
    hotloupe(
        "count",
        "sh",
        "-c",
        "mkfifo up; (echo >up; while :; do :; done) & read _ <up; kill -9 $!; wait; exit 7",
        status=7,
    )
    report = hotloupe.json("report")
    assert "process-lost" in warning_kinds(report) and not report["fully_seen"]


def test_without_valgrind_the_package_is_named(hotloupe):
    for words in (["count", "/bin/true"], ["bench", "--clock", "instructions", "/bin/true"]):
        result = hotloupe(*words, env={"PATH": "/nonexistent"}, status=None)
        assert result.returncode != 0 and "install the package valgrind" in result.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the instruction is AVX-512's")
def test_an_instruction_that_valgrind_cannot_run_is_named_with_the_fix(hotloupe):
    (hotloupe.folder / "wide.c").write_text('int main(void) { __asm__("vpxord %zmm0, %zmm0, %zmm0"); }')
    output("gcc", "-g", "wide.c", "-o", "wide", cwd=hotloupe.folder)
    for words, status in ((["count", "./wide"], 125), (["bench", "--clock", "instructions", "./wide"], 1)):
        said = hotloupe(*words, status=status).stderr
        assert "cannot run an instruction in main (wide.c:1)" in said and "-march=native" in said


@pytest.mark.parametrize(
    ("tool", "options"),
    [
        ("callgrind", ["--cache-sim=yes", "--compress-pos=no", "--compress-strings=no"]),
        ("callgrind", ["--combine-dumps=yes", "--dump-before=often"]),
        ("cachegrind", []),
    ],
)
def test_files_without_addresses_are_read_by_name(counted, hotloupe, program, tool, options):
    theirs = annotated(counted.folder / "out")
    report = hotloupe.json(
        "report", run_callgrind(hotloupe, program("counted.c", "gcc"), *options, tool=tool)
    )
    assert [counts(report)[name] for name in NOT_INLINED[1:]] == [theirs[name] for name in NOT_INLINED[1:]]
    assert report["fully_seen"] and not report["warnings"]


def test_a_file_is_read_as_users_save_it_and_a_cut_one_is_incomplete(counted):
    content = (counted.folder / "out").read_bytes()
    whole = counted.json("report", "out")["total"]

    def read(content):
        return counted.json("report", "-", input=content, text=False)

    assert read(b"\xef\xbb\xbf\r\n# note\r\n" + content.replace(b"\n", b"\r\n"))["total"] == whole
    assert read(content[content.index(b"positions:") :])["total"] == whole
    assert not read(content[: len(content) // 2])["fully_seen"]


@pytest.mark.parametrize("seed", range(8))
def test_any_call_graph_keeps_each_functions_own_count(hotloupe, seed):
    """Cycles, calls without a cost and more paths than are kept included."""
    chance = random.Random(seed)
    size = chance.randint(2, 60)
    lines, own = ["events: Ir"], Counter()
    for _ in range(5 * size):
        function, count = f"f{chance.randrange(size)}", chance.randrange(1, 10 ** chance.randint(1, 12))
        own[function] += count
        call_cost = chance.randrange(10 ** chance.randint(0, 12))
        lines += [
            f"fn={function}",
            f"+1 {count}",
            f"cfn=f{chance.randrange(size)}",
            "calls=1 0",
            f"* {call_cost}",
        ]
    report = hotloupe.json("report", "-", input="\n".join(lines))
    assert {name: count for name, count in counts(report).items() if count} == own

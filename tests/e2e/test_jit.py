"""Profiles of generated code: Node's, and that of a small JIT of our own."""

import shutil
from pathlib import Path

import pytest

from support import PROGRAMS, line_of, need, shares, warning_kinds


@pytest.mark.slow
def test_node(hotloupe):
    need("node")
    hotloupe.as_self = True
    shutil.copy(PROGRAMS / "split.js", hotloupe.folder)
    assert len(hotloupe("cpu", "node", "split.js").stdout.splitlines()) == 1
    assert {path.name for path in hotloupe.folder.iterdir()} <= {"split.js", ".hotloupe", "cache"}
    report = hotloupe.json("report")
    own, total = shares(report), shares(report, "total")
    both = own["heavy"] + own["light"]
    assert abs(100 * own["heavy"] / both - 75) < 5 and both > 70
    assert total["__libc_start_call_main"] > total["main"] > both - 1
    assert own.get("[generated code]", 0) < 5, "the log is not held back in a buffer"
    listing = hotloupe.json("annotate", "heavy")["listings"][0]
    assert (listing["origin"], listing["runtime"], listing["tier"]) == ("jit", "node", "turbofan")
    multiplying = [each for each in listing["instructions"] if "0x2545f491" in each["text"]]
    assert multiplying and {each["line"] for each in multiplying} == {line_of("split.js", "300000")}


@pytest.mark.parametrize("log", ["dump", "map", "untidy-map"])
def test_code_is_looked_up_by_time(hotloupe, program, log):
    """The dump's two functions lie at one address, one after the other."""
    pid = hotloupe("cpu", program("jit.c", "gcc"), log).stdout.strip()
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    report = hotloupe.json("report")
    own = shares(report)
    assert abs(own["first"] - 75) < 3 and abs(own["second one"] - 25) < 3
    assert shares(report, "total")["main"] > 95
    for name, mark in ("first", "mov eax, 1"), ("second one", "mov eax, 2"):
        assert mark in hotloupe("annotate", name).stdout.replace("     ", " ")


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_damaged_dump_costs_only_names(hotloupe, program, seed):
    report = hotloupe.record(program("jit.c", "gcc"), "dump", seed)
    assert shares(report, "total")["main"] > 50
    assert warning_kinds(report) <= {"jit-log", "few-samples", "truncated", "no-debug-info", "unnamed-code"}

"""`cpu` on software that we did not write, against perf."""

import re
from pathlib import Path

import pytest

from support import DEV_CACHE, PROGRAMS, need, output, shares

pytestmark = pytest.mark.slow


def record_with_both(hotloupe, command):
    """Samples one run, and gives perf's shares by the last part of each symbol's name."""
    options = hotloupe.options()
    # Once we ask for build ids, the kernel marks perf's records too as having them.
    record = [
        "perf",
        "record",
        "--buildid-mmap",
        "-o",
        "perf.data",
        "-q",
        "-N",
        "-e",
        "cpu-clock:u",
        "-F",
        "3989",
        "--",
    ]
    output(*record, hotloupe.program, "cpu", "-e", "cpu-clock", "-F", "2999", *command, **options)
    only = ["--comms", Path(command[0]).name, "--percentage", "relative"]
    report = output(
        "perf", "report", "-i", "perf.data", "--stdio", "--sort", "symbol", "-q", *only, **options
    )
    result = {}
    for share, name in re.findall(r"([\d.]+)% +\[\.\] (\S.*?) *(?:- +- *)?$", report, re.M):
        result[last_part(name)] = result.get(last_part(name), 0) + float(share)
    return result


def last_part(name):
    return re.sub(r"^__GI_|\.\w.*", "", name.split("::")[-1])


def check_against_perf(hotloupe, command):
    theirs = record_with_both(hotloupe, command)
    report = hotloupe.json("report")
    assert report["samples"] > 1500 and report["truncated"] <= 0.01 * report["samples"]
    roots = hotloupe.json("report", "--tree", "--frames", "physical")["tree"]
    entries = [
        node["total"]
        for node in roots
        if node["depth"] == 0 and re.fullmatch(r"_start|_*(GI___)?clone3?", node["name"])
    ]
    assert sum(entries) >= 0.99 * report["total"]
    ours = {}
    for name, share in shares(hotloupe.json("report", "--frames", "physical")).items():
        ours[last_part(name)] = ours.get(last_part(name), 0) + share
    for name in sorted(theirs, key=theirs.get)[-3:]:
        assert ours.get(name, 0) == pytest.approx(theirs[name], abs=max(4, theirs[name] / 4)), name
    return report


def test_cpython(hotloupe):
    need("/usr/bin/python3.11")
    (hotloupe.folder / "workload.py").write_bytes((PROGRAMS / "workload.py").read_bytes())
    report = check_against_perf(hotloupe, ["/usr/bin/python3.11", "workload.py", "2"])
    top = report["functions"][0]
    assert top["name"] == "_PyEval_EvalFrameDefault" and top["own"] and top["file"].endswith("ceval.c")
    assert "cold instructions" in hotloupe("annotate").stdout


def test_ripgrep(hotloupe, folder):
    need(DEV_CACHE / "bin/rg")
    (folder / "rg").write_bytes((DEV_CACHE / "bin/rg").read_bytes())
    (folder / "rg").chmod(0o755)
    text = "".join(
        f"line {i * 7919 % 100003} of Some text with words_{i % 977} in it\n" for i in range(600_000)
    )
    (folder / "a.txt").write_text(text)
    for name in "bcdefghijkl":
        (folder / f"{name}.txt").hardlink_to(folder / "a.txt")
    report = check_against_perf(
        hotloupe, ["./rg", "-j2", "--count-matches", r"\w+\s+\d*[a-z]+\b", "-g", "*.txt", "."]
    )
    own = [row["name"] for row in report["functions"] if row["own"]]
    assert own and all(name.lstrip("<&").startswith("rg::") for name in own)

"""The parts of a stack walk against other implementations, and stacks that are not a thread's own."""

import re
from pathlib import Path

import pytest

from support import BUILD, DEV_CACHE, ROOT, need, output, shares

RECORDERS = {"perf": ["cpu", "--sampler", "perf"], "timer": ["cpu", "--sampler", "timer"], "heap": ["heap"]}


@pytest.mark.slow
def test_the_agents_walker_agrees_with_itself_the_recorder_and_libgcc():
    calls, signals = map(int, output(BUILD / "tests/walkers", "20000").split())
    assert calls >= 20000 and signals > 200


def readelf_rows(binary):
    """(address, rules) for the first byte of each row. A register that keeps its value is "u" or "s"."""
    text = output("readelf", "--debug-dump=frames-interp,no-follow-links", binary)
    for entry in text.split("\n\n"):
        heading, *lines = entry.strip().splitlines() or [""]
        extent = re.search(r" FDE .* pc=(\w+)\.\.(\w+)", heading)
        if not extent or not lines or int(extent[1], 16) == 0:
            continue
        columns = lines[0].split()
        rows = [dict(zip(columns, re.sub(r" \(\w+\)", "", line).split(), strict=True)) for line in lines[1:]]
        for address, row in {
            row["LOC"]: row for row in rows if int(row["LOC"], 16) < int(extent[2], 16)
        }.items():
            rules = [row.get(column, "u") for column in ("CFA", "ra", "rbp", "rbx")]
            yield address, " ".join("u" if rule == "s" else rule for rule in rules)


@pytest.mark.parametrize("name", ["libc.so.6", "libstdc++.so.6", "ld-linux-x86-64.so.2", "rg"])
def test_call_frame_rows_equal_readelfs(name):
    binary = DEV_CACHE / "bin/rg" if name == "rg" else Path(output("gcc", f"-print-file-name={name}").strip())
    need(binary.absolute())
    expected = list(readelf_rows(binary))
    ours = output(BUILD / "tests/rows", binary, input="".join(f"{address}\n" for address, _ in expected))
    assert len(expected) > 1000
    assert [pair for pair in zip(expected, ours.splitlines(), strict=True) if pair[0][1] != pair[1]] == []


def stacks_of(hotloupe, recorder, *command):
    """Folded stacks with their shares."""
    hotloupe(*RECORDERS[recorder], *command)
    lines = hotloupe("export", "--to", "folded", "--frames", "physical").stdout.splitlines()
    weights = {stack: float(weight) for stack, weight in (line.rsplit(" ", 1) for line in lines)}
    return {stack: 100 * weight / sum(weights.values()) for stack, weight in weights.items()}


@pytest.mark.parametrize("recorder", RECORDERS)
@pytest.mark.parametrize("flags", [[], ["-fno-omit-frame-pointer"]], ids=str)
def test_a_fibers_stack_ends_at_its_entry(hotloupe, program, recorder, flags):
    stacks = stacks_of(hotloupe, recorder, program("stacks.c", "gcc", *flags), "fiber")
    assert {stack.split(";work")[0] for stack in stacks if ";work" in stack} == {"fiber"}
    assert sum(share for stack, share in stacks.items() if stack.startswith("fiber;work")) > 90


@pytest.mark.parametrize("recorder", RECORDERS)
def test_handlers_on_an_alternate_stack_reach_main(hotloupe, program, recorder):
    stacks = stacks_of(hotloupe, recorder, program("stacks.c", "gcc"), "handlers")
    whole = r"_start;.*;main;.*;outer_handler;.*;inner_handler;work"
    assert sum(share for stack, share in stacks.items() if re.match(whole, stack)) > 95


@pytest.mark.parametrize("recorder", ["timer", "heap"])
@pytest.mark.parametrize("trial", ["deep", "deep-fiber"])
def test_stacks_of_400_kb_are_whole_in_the_agents(hotloupe, program, recorder, trial):
    stacks = stacks_of(hotloupe, recorder, program("stacks.c", "gcc"), trial)
    assert {stack.count("descend") for stack in stacks if ";work" in stack} == {25_001}
    assert hotloupe.json("report")["truncated"] == 0


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_the_caller_of_hand_written_code_is_found(hotloupe, program, sampler):
    report = hotloupe.record("--sampler", sampler, program("antics.c", "gcc"), "library")
    assert shares(report, "total")["main"] > 97 and any("mpn" in name for name in shares(report))


@pytest.mark.parametrize("flags", [(), ("-static",)], ids=str)
def test_under_musl_a_stack_that_reaches_main_is_whole(hotloupe, program, flags):
    report = hotloupe.record(program(ROOT / "examples/split.c", "musl-gcc", *flags), 5000)
    assert shares(report, "total")["main"] > 90 and report["truncated"] < 0.1 * report["samples"]

"""Judges what guest.sh recorded on AArch64. The same programs give these figures on x86-64."""

import json
import os
from pathlib import Path

import pytest

RESULTS = Path(os.environ["HOTLOUPE_RESULTS"])


def result(name):
    said = RESULTS / f"{name}.txt"
    assert not said.exists() or (RESULTS / f"{name}.status").read_text() == "0\n", said.read_text()
    return json.loads((RESULTS / f"{name}.json").read_text())


@pytest.mark.parametrize("name", ["perf", "timer", "cycles"])
def test_sampler_finds_the_inlined_function_on_whole_stacks(name):
    report = result(name)
    rows = {row["name"]: row for row in report["functions"]}
    assert report["functions"][0]["name"] == "scramble" and report["samples"] > 100
    assert rows["main"]["total"] > 0.9 * report["total"] and report["truncated"] < report["samples"] / 20


def test_listing_has_the_hot_instructions():
    instructions = result("annotate")["listings"][0]["instructions"]
    assert any(one["text"].startswith(("mul", "madd")) for one in instructions)


def test_kernel_code_is_read_from_kcore():
    assert "kernel" in result("kernel")["functions"][0]["module"]
    assert result("kernel-code")["listings"][0]["instructions"]


@pytest.mark.parametrize("name, unreachable", [("cycles-of-blocks", 7724), ("threads", 3090)])
def test_unreachable_blocks_are_found(name, unreachable):
    assert result(name)["heap"]["unreachable"] == unreachable


def test_sleep_is_a_wait():
    longest = result("wall")["waits"][0]
    assert longest["reason"] == "sleep" and longest["value"] > 0.9e9


def test_trace_is_refused_with_its_reason():
    assert "x86-64" in (RESULTS / "trace.txt").read_text()
    assert (RESULTS / "trace.status").read_text() == "125\n"

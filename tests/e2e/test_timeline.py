"""Lanes over time, in `report --timeline` and in a Chrome trace."""

import json
from collections import Counter, defaultdict

import pytest

from support import SAMPLES, need

STALLS = ("stalls.c", "gcc")


def states_of(lane):
    """The lane's state at each step."""
    return {step: span["state"] for span in lane["spans"] for step in range(span["from"], span["to"])}


def test_a_lane_shows_when_its_thread_waited(hotloupe, program):
    hotloupe("wall", program(*STALLS), "serial")
    report = hotloupe.json("report", "--timeline")
    main, *helpers = report["timeline"]["lanes"]
    assert [lane["name"] for lane in helpers] == ["helper-0", "helper-1"]
    assert [lane["running"] for lane in (main, *helpers)] == pytest.approx(
        [thread["cpu"] for thread in report["threads"]]
    )
    busy = {"running", "scheduler"}
    assert states_of(main)[20] in busy and states_of(main)[90] == "thread"
    assert states_of(helpers[0])[20] == "condition"
    assert {states_of(lane).get(90) for lane in helpers} & busy

    grouped = hotloupe.json("report", "--timeline", "--by", "name")["timeline"]["lanes"]
    assert [(lane["name"], len(lane["threads"])) for lane in grouped] == [("stalls", 1), ("helper-*", 2)]
    assert hotloupe.json("report", "--thread", "helper-*", "--metric", "cpu")["total"] == pytest.approx(
        grouped[1]["running"]
    )
    early = hotloupe.json("report", "--timeline", "--time", "100ms-300ms")["timeline"]
    assert (early["start"], early["end"]) == (100e6, 300e6)
    assert set(states_of(early["lanes"][1]).values()) == {"condition"}

    text = hotloupe("report", "--timeline", "-n", 2).stdout
    assert "ccccc" in text and "[all others] ×2" in text and "c condition" in text


def test_a_cpu_recording_has_lanes_too(hotloupe, program):
    hotloupe("cpu", program(*STALLS), "serial")
    main, *helpers = hotloupe.json("report", "--timeline")["timeline"]["lanes"]
    assert sum(step < 25 for step in states_of(main)) > 15
    assert all(10 not in states_of(lane) for lane in helpers)
    assert {state for lane in helpers for state in states_of(lane).values()} == {"running"}
    assert main["running"] == pytest.approx(400e6, rel=0.1)


def test_the_children_of_make_have_lanes(hotloupe, folder):
    need("make")
    (folder / "Makefile").write_text("all: a b c d\na b c d:\n\t@sleep 0.3\n")
    hotloupe("wall", "make", "-j2")
    make, *children = hotloupe.json("report", "--timeline")["timeline"]["lanes"]
    assert [lane["name"] for lane in (make, *children)] == ["make"] + ["sleep"] * 4
    for step in (25, 75):
        assert sum(states_of(lane).get(step) == "sleep" for lane in children) == 2


def test_a_profile_without_times_says_so(hotloupe):
    for command in (["report", "--timeline"], ["export", "--to", "chrome"]):
        assert "times" in hotloupe(*command, "-", input="main;f 1\n", status=1).stderr


def slice_times(trace):
    """Nanoseconds inside the slices of each name. Checks what the format asks of duration events: on each
    thread their times never fall, and each E ends the last B."""
    times, stacks, clocks = Counter(), defaultdict(list), Counter()
    for event in trace["traceEvents"]:
        thread = event["pid"], event["tid"]
        if event["ph"] == "M":
            assert event["name"] in ("process_name", "thread_name") and event["args"]["name"]
            continue
        assert event["ts"] >= clocks[thread]
        clocks[thread] = event["ts"]
        if event["ph"] == "B":
            stacks[thread].append(event)
            continue
        begin = stacks[thread].pop()
        assert (event["ph"], event["name"]) == ("E", begin["name"])
        if all(outer["name"] != begin["name"] for outer in stacks[thread]):
            times[begin["name"]] += 1000 * (event["ts"] - begin["ts"])
    assert not any(stacks.values())
    return times, max(clocks.values()) * 1000


def test_a_chrome_trace_has_each_functions_time_and_each_wait(hotloupe, program):
    hotloupe("wall", program(*STALLS), "held")
    report = hotloupe.json("report", "--idle")
    trace = json.loads(hotloupe("export", "--to", "chrome").stdout)
    times, end = slice_times(trace)
    assert end == pytest.approx(report["duration"], rel=0.05)
    for row in report["functions"]:
        assert times[row["name"]] == pytest.approx(row["total"], rel=1e-3), row["name"]
    locks = sum(wait["value"] for wait in report["waits"] if wait["reason"] == "lock")
    assert times["[lock]"] == pytest.approx(locks, rel=1e-3)
    assert "table_lock" in {event.get("args", {}).get("object") for event in trace["traceEvents"]}


def test_a_chrome_trace_of_samples(hotloupe):
    recording = (SAMPLES / "format-1-cpu.loupe").read_bytes()
    (hotloupe.folder / "cpu.loupe").write_bytes(recording)
    times, _ = slice_times(json.loads(hotloupe("export", "cpu.loupe", "--to", "chrome").stdout))
    for row in hotloupe.json("report", "cpu.loupe")["functions"]:
        assert times[row["name"]] == pytest.approx(row["total"], rel=1e-3), row["name"]

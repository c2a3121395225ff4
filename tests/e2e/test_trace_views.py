"""The views of a trace: tables, filters, `diff`, merging and exports. The program fixes the counts."""

import json
import shutil
from collections import Counter

import pytest

from support import SAMPLES

MS = 1_000_000


@pytest.fixture
def traced(hotloupe, program):
    def trace(name, requests):
        hotloupe("trace", "-o", name, program("requests.c", "gcc", "-O2", "-g", "-pthread"), requests)
        return name

    return trace


def calls_of(report):
    return {row["name"]: row["calls"] for row in report["functions"] if row["calls"]}


def test_the_table_names_the_call_that_stands_out(hotloupe, traced):
    text = hotloupe("report", traced("t.loupe", 300)).stdout
    [row] = [line for line in text.splitlines() if " parse " in line]
    assert " 1,200 " in row
    assert "handle: 600 calls, median" in text.partition("far longer than usual")[2]
    slowest = hotloupe("report", "--slowest", "t.loupe").stdout
    assert "from handle < serve" in slowest.partition("reconnect: 1 call")[2].splitlines()[1]


def test_filters_choose_among_the_calls(hotloupe, traced):
    whole = hotloupe.json("report", traced("t.loupe", 300))
    [slow] = next(row for row in whole["functions"] if row["name"] == "reconnect")["slowest"]
    assert slow["duration"] >= 39 * MS and slow["callers"] == ["handle", "serve"]
    second = hotloupe.json("report", "t.loupe", "--thread", slow["thread"])
    assert calls_of(second) == {"serve": 1, "handle": 300, "parse": 600, "reconnect": 1}
    hidden = hotloupe.json("report", "t.loupe", "--hide", "parse")
    assert calls_of(hidden) == {"main": 1, "serve": 2, "handle": 600, "reconnect": 1}
    by_calls = hotloupe.json("report", "t.loupe", "--metric", "calls")
    assert (by_calls["total"], by_calls["functions"][0]["self"]) == (1804, 1200)


def test_diff_shows_the_changes_in_calls(hotloupe, traced):
    files = traced("old.loupe", 100), traced("new.loupe", 250)
    rows = {row["name"]: row for row in hotloupe.json("diff", *files)["functions"]}
    assert [(rows[name]["old_calls"], rows[name]["new_calls"]) for name in ("parse", "handle", "serve")] == [
        (400, 1000),
        (200, 500),
        (2, 2),
    ]
    lines = hotloupe("diff", *files).stdout.partition("Calls\n")[2].splitlines()[2:]
    assert [line.split()[:5] for line in lines] == [
        ["+600", "+150%", "400", "1,000", "parse"],
        ["+300", "+150%", "200", "500", "handle"],
    ]


def test_two_traces_add_up(hotloupe, traced):
    report = hotloupe.json("report", traced("a.loupe", 100), traced("b.loupe", 200))
    rows = {row["name"]: row for row in report["functions"]}
    assert (rows["handle"]["calls"], rows["reconnect"]["calls"]) == (600, 2)
    first, second = sorted(call["start"] for call in rows["reconnect"]["slowest"])
    assert second > first + 39 * MS and rows["handle"]["median"] < MS


def test_the_chrome_export_has_each_call_inside_its_caller(hotloupe, traced, folder):
    hotloupe("export", traced("t.loupe", 300), "--to", "chrome", "-o", "t.json")
    events = [
        event for event in json.loads((folder / "t.json").read_text())["traceEvents"] if event["ph"] == "X"
    ]
    pairs = Counter()
    open_calls = {}
    for event in events:
        start, length = round(event["ts"] * 1000), round(event["dur"] * 1000)
        stack = open_calls.setdefault(event["tid"], [])
        while stack and stack[-1][1] <= start:
            stack.pop()
        assert not stack or start + length <= stack[-1][1]
        pairs[stack[-1][0] if stack else None, event["name"]] += 1
        stack.append((event["name"], start + length))
    assert pairs == {
        (None, "main"): 1,
        (None, "serve"): 1,
        ("main", "serve"): 1,
        ("serve", "handle"): 600,
        ("handle", "parse"): 1200,
        ("handle", "reconnect"): 1,
    }


@pytest.mark.parametrize("command", [["annotate"], ["report", "--lines"]])
def test_a_trace_does_not_pretend_to_know_lines(hotloupe, traced, command):
    assert "not of their lines" in hotloupe(*command, traced("t.loupe", 10), status=1).stderr


def test_a_trace_of_format_2_opens_whole(hotloupe):
    shutil.copy(SAMPLES / "format-2-trace.loupe", hotloupe.folder / "sample")
    report = hotloupe.json("report", "sample")
    assert calls_of(report) == {"main": 1, "serve": 2, "handle": 200, "parse": 400, "reconnect": 1}
    handle = next(row for row in report["functions"] if row["name"] == "handle")
    assert handle["median"] < MS < 39 * MS < handle["max"] == handle["slowest"][0]["duration"]
    assert report["trace"]["kept_calls"] == 604
    assert "has no calls" in hotloupe("report", "--slowest", "-", input="main 1\n", status=1).stderr

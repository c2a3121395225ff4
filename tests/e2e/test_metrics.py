"""Every view and export shows a metric that it has never heard of, and `diff` goes by what metrics say."""

import csv
import io
import json
import re

import pytest
from test_strangers import field, varint

from pages import total_of
from support import BUILD, need, output
from terminal import Terminal

SECOND = 10**9
DISHES = {"soup": 6 * SECOND, "bread": 3 * SECOND, "pasta": SECOND}


@pytest.fixture
def kitchen(hotloupe):
    """tests/tools/made_up.c describes the recording."""
    stored = output(BUILD / "tests/made_up", hotloupe.folder / "kitchen")
    assert stored.splitlines() == [f"{SECOND} 2", f"{6 * SECOND} 3", f"{3 * SECOND} 1"]
    (hotloupe.folder / "kitchen").chmod(0o644)
    return hotloupe


def selves(report):
    return {row["name"]: row["self"] for row in report["functions"] if row["self"]}


def test_tables_and_pictures(kitchen):
    report = kitchen.json("report", "kitchen")
    assert selves(report) == DISHES and report["fully_seen"] and report["warnings"] == []
    assert [report[key] for key in ("kind", "metric", "unit", "exact")] == [
        "kitchen",
        "simmering",
        "ns",
        True,
    ]
    for view in ([], ["--tree"], ["--lines"], ["--by", "thread"], ["--callers", "soup"]):
        text = kitchen("report", "kitchen", *view).stdout
        assert "10.0 s on the stove" in text and "60.0%" in text and "CPU" not in text
    assert "7 pots used" in kitchen("report", "kitchen", "--metric", "pots").stdout
    picture = kitchen("flame", "kitchen", "-o", "-").stdout
    assert "10.0 s on the stove" in picture and "soup: 6.00 s, 60.0%" in picture


def test_a_time_range_takes_its_part_of_an_interval(kitchen):
    middle = ["report", "kitchen", "--time", "2-8.5"]
    assert selves(kitchen.json(*middle)) == {"soup": 5 * SECOND, "bread": SECOND, "pasta": SECOND / 2}
    assert selves(kitchen.json(*middle, "--metric", "pots")) == {"pasta": 1}
    twice = kitchen.json("report", "kitchen", "kitchen", "--time", "9-12")
    assert selves(twice) == {"soup": SECOND, "bread": 2 * SECOND}


def test_exports(kitchen):
    def export(name):
        return kitchen("export", "kitchen", "--to", name).stdout

    assert sorted(export("folded").splitlines()) == sorted(f"dinner;{k} {v}" for k, v in DISHES.items())
    rows = list(csv.DictReader(io.StringIO(export("csv"))))
    assert [rows[0][key] for key in ("function", "metric", "unit")] == ["soup", "simmering", "ns"]
    assert re.search(r"^events: simmering$", export("callgrind"), re.M)
    cook = json.loads(export("speedscope"))["profiles"][0]
    assert (cook["unit"], cook["weights"]) == ("nanoseconds", [6 * SECOND, SECOND])
    cook = json.loads(export("firefox"))["threads"][0]["samples"]
    assert (cook["weightType"], cook["time"], cook["weight"]) == ("tracing-ms", [1000, 8000], [6000, 1000])
    for name in ("pprof", "loupe"):
        kitchen("export", "kitchen", "--to", name, "-o", name)
        assert selves(kitchen.json("report", name)) == DISHES
        assert kitchen.json("report", name, "--metric", "pots")["total"] == 7
    assert kitchen.json("report", "loupe", "--time", "2-8.5")["total"] == 6.5 * SECOND


@pytest.mark.slow
def test_the_page(kitchen, visit):
    kitchen("html", "kitchen", "-o", "k.html")
    assert "10.0 s on the stove" in visit("k.html").locator("main").inner_text().replace("10 s", "10.0 s")
    assert total_of(visit("k.html#from=20&to=85")) == pytest.approx(6.5 * SECOND)
    assert "7 pots used" in visit("k.html#metric=pots").locator("main").inner_text()


def test_the_terminal_view(kitchen):
    need("tmux")
    kitchen.as_self = True
    terminal = Terminal(kitchen)
    terminal.tmux("new-session", "-d", "-x", 100, "-y", 30, f"{kitchen.program} view kitchen")
    try:
        assert "10.0 s on the stove" in terminal.press(sees="soup")
    finally:
        terminal.tmux("kill-server")


def test_unlike_metrics_are_not_compared(hotloupe):
    def record(event):
        name = event.replace(":", "-")
        (hotloupe.folder / name).write_text(f"app 1 1.000: 5 {event}: \n\t1 work (/app)\n\n")
        return name

    faults, misses = record("page-faults:u"), record("cache-misses:u")
    assert "cache-misses" in hotloupe("diff", faults, misses, status=1).stderr
    assert hotloupe.json("diff", faults, record("page-faults"))["old"] == 5


@pytest.mark.parametrize(
    "old, new, is_noise", [(5000, 500000, False), (5000, 6000, False), (5000, 5100, True)]
)
def test_the_weights_of_folded_stacks_are_counts_of_samples(hotloupe, old, new, is_noise):
    for name, weight in ("old", old), ("new", new):
        (hotloupe.folder / name).write_text(f"main;work {weight}\n")
    diff = hotloupe.json("diff", "old", "new")
    assert diff["noise"] == diff["functions"][0]["noise"] == is_noise


def heap_profile(size, period):
    """As Go writes it, with one stack."""
    strings = b"".join(field(6, text) for text in (b"", b"alloc_space", b"bytes", b"work"))
    kind = b"\x08\x01\x10\x02"
    sample = field(2, b"\x08\x01\x10" + varint(size))
    code = field(4, b"\x08\x01" + field(4, b"\x08\x01")) + field(5, b"\x08\x01\x10\x03")
    return field(1, kind) + sample + code + field(11, kind) + b"\x60" + varint(period) + strings


@pytest.mark.parametrize(
    "period, new, is_noise", [(1 << 19, 11 << 19, True), (1 << 19, 99 << 19, False), (1, 11 << 19, False)]
)
def test_a_sampled_heap_profile_has_noise(hotloupe, period, new, is_noise):
    for name, size in ("old", 10 << 19), ("new", new):
        (hotloupe.folder / name).write_bytes(heap_profile(size, period))
    diff = hotloupe.json("diff", "old", "new")
    assert (diff["kind"], diff["exact"], diff["noise"]) == ("heap", period == 1, is_noise)

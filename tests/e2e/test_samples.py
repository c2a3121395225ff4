"""What a release has stored opens whole in every later one. Never make these samples anew.

Those of faults, of a gap, of waits and of a trace had the machine code of system libraries taken out."""

import json
import shutil

import pytest

from support import SAMPLES, shares


def test_a_recording_of_format_1_opens_whole(hotloupe):
    sample = (SAMPLES / "format-1-cpu.loupe").read_bytes()
    (hotloupe.folder / "sample").write_bytes(sample)
    assert list(shares(hotloupe.json("report", "sample")))[:2] == ["scramble", "checksum"]
    text = hotloupe("annotate", "sample", "main").stdout
    assert "x *= 0xbf58476d1ce4e5b9;" in text and "imul" in text


def test_a_heap_recording_of_format_1_opens_whole(hotloupe):
    shutil.copy(SAMPLES / "format-1-heap.loupe", hotloupe.folder / "sample")
    heap = hotloupe.json("report", "sample")["heap"]
    assert [heap[key] for key in ("allocations", "bytes", "leaked", "unused")] == [
        3,
        1_001_000,
        1000,
        1_000_000,
    ]
    assert max(live for _, live in heap["timeline"]) == heap["peak"] == 1_000_000
    assert "kept = malloc(size);" in hotloupe("annotate", "sample", "reserve").stdout


def test_a_baseline_of_format_1_has_its_times(hotloupe):
    hotloupe.as_self = True
    stores = shutil.copytree(SAMPLES / "format-1-baselines", hotloupe.folder / ".hotloupe/baselines")
    [rounds] = json.loads(next(stores.glob("*/saved-old.json")).read_text())["results"].values()
    results = hotloupe.json("bench", "-r", 3, "--baseline", "old", "/usr/bin/true")["results"]
    assert [row["times"] for row in results if row["stored"]] == [[wall for wall, *_ in rounds]]


def test_settings_of_format_1_apply(hotloupe):
    hotloupe.configure((SAMPLES / "format-1-settings").read_text())
    settings = {each["key"]: each["value"] for each in hotloupe.json("config")["settings"]}
    assert (settings["store.keep"], settings["annotate.disassembler_style"]) == ("7", "att")


@pytest.mark.parametrize(
    "name, metric, wording, exact",
    [
        ("format-1-cpu", "cpu", "of CPU time", False),
        ("format-1-timer", "cpu", "of CPU time", False),
        ("format-1-faults", "page-faults", "page-faults", False),
        ("format-1-imported", "samples", "samples", False),
        ("format-1-heap", "bytes", "allocated", True),
        ("format-2-cpu", "cpu", "of CPU time", False),
        ("format-2-wall", "wall", "of wall time", False),
        ("format-2-heap", "bytes", "allocated", True),
    ],
)
def test_each_kind_has_the_figures_that_its_release_reported(hotloupe, name, metric, wording, exact):
    """Beside each sample lie the rows that the release which made it gave."""
    shutil.copy(SAMPLES / f"{name}.loupe", hotloupe.folder / "sample")
    report = hotloupe.json("report", "sample")
    assert [report[key] for key in ("metric", "wording", "exact", "fully_seen")] == [
        metric,
        wording,
        exact,
        True,
    ]
    assert hotloupe("export", "sample", "--to", "folded").stdout == (SAMPLES / f"{name}.folded").read_text()


def test_a_gap_in_a_recording_of_format_1_is_known_by_its_warning(hotloupe):
    shutil.copy(SAMPLES / "format-1-unseen.loupe", hotloupe.folder / "sample")
    assert hotloupe.json("report", "sample")["unseen"] == "some processes"
    hotloupe("export", "sample", "-o", "again.loupe")
    assert not hotloupe.json("report", "again.loupe")["fully_seen"]


def test_a_wall_recording_of_format_2_has_its_waits(hotloupe):
    shutil.copy(SAMPLES / "format-2-wall.loupe", hotloupe.folder / "sample")
    waits = hotloupe.json("report", "sample")["waits"]
    wait = next(one for one in waits if one["reason"] == "lock")
    assert (wait["function"], wait["object"], wait["holder"]["function"]) == ("lookup", "table_lock", "flush")
    hotloupe("export", "sample", "-o", "again.loupe")
    assert hotloupe.json("report", "again.loupe")["waits"] == waits

"""What a release has stored opens whole in every later one. Never make these samples anew."""

import json
import shutil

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

"""Reading the profiles of other tools."""

import csv
import gzip
import json
import lzma
import random
import re
import shutil
import subprocess

import pytest

from support import PERF_RECORD, ROOT, SAMPLES, compile_program, line_of, output, shares, warning_kinds

CORPUS = ROOT.parent / "shared/corpus"
EXPECTED = (
    list(csv.DictReader((CORPUS / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    if CORPUS.exists()
    else []
)
SPLIT_C = ROOT / "examples/split.c"


def report_of(hotloupe, content, *words):
    return json.loads(hotloupe("report", "--json", "-", *words, input=content, text=False).stdout)


def perf(hotloupe, *words):
    return subprocess.run(
        ["perf", *map(str, words)],
        check=True,
        capture_output=True,
        stdin=subprocess.DEVNULL,
        **hotloupe.options(),
    ).stdout


def perf_record(hotloupe, *words):
    return perf(hotloupe, *PERF_RECORD[1:], "-F", 3989, *words)


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_public_files(hotloupe, row):
    report = report_of(hotloupe, (CORPUS / row["file"]).read_bytes())
    assert report[row["key"]] == pytest.approx(float(row["value"])) and report["complete"]
    assert all(
        one["name"].count("[") == one["name"].count("]") and not one["name"].startswith(("_R", "_ZN"))
        for one in report["functions"]
    )
    if top := re.search(r"most self time: (\S+) (\d+) ms", row["detail"]):
        assert (report["functions"][0]["name"], report["functions"][0]["self"]) == (
            top[1],
            int(top[2]) * 10**6,
        )


@pytest.mark.parametrize(
    "how",
    [
        ["--call-graph", "dwarf"],
        *(
            pytest.param(how, marks=pytest.mark.slow)
            for how in ([], ["-g"], ["-z", "--call-graph", "dwarf"], ["-o", "-", "-g"])
        ),
    ],
    ids=str,
)
def test_a_fresh_perf_data_gives_the_true_split(hotloupe, program, how):
    piped = perf_record(
        hotloupe, *([] if "-o" in how else ["-o", "perf.data"]), *how, program(SPLIT_C, "gcc"), 4000
    )
    if "-o" in how:
        (hotloupe.folder / "perf.data").write_bytes(piped)
    report = hotloupe.json("report", "perf.data")
    assert shares(report)["scramble"] == pytest.approx(90, abs=3) and shares(report)[
        "checksum"
    ] == pytest.approx(10, abs=3)
    assert report["complete"] and (report["metric"], report["unit"]) == ("cpu", "ns")
    assert report["samples"] == int(
        re.search(rb"SAMPLE events: +(\d+)", perf(hotloupe, "report", "--stats", "-i", "perf.data"))[1]
    )
    assert "dwarf" not in how or shares(report, "total")["_start"] > 99
    assert "x ^= x >> 29;" in hotloupe("annotate", "perf.data").stdout


def test_a_changed_binary_is_named_unless_perfs_cache_or_an_export_has_the_old(hotloupe, folder):
    binary = compile_program(folder, SPLIT_C, "gcc")
    perf_record(hotloupe, "-e", "page-faults:u", "-o", "perf.data", binary, 500)
    hotloupe("export", "perf.data", "-o", "whole.loupe")
    before = hotloupe("annotate", "perf.data").stdout
    assert hotloupe.json("report", "perf.data", "--metric", "page-faults:u")["total"] > 10
    compile_program(folder, SPLIT_C, "clang")
    assert hotloupe("annotate", "perf.data").stdout == hotloupe("annotate", "whole.loupe").stdout == before
    shutil.rmtree(folder / ".debug")
    report = hotloupe.json("report", "perf.data")
    assert shares(report)["[split]"] > 90 and str(binary) in next(
        w["text"] for w in report["warnings"] if w["kind"] == "binary-changed"
    )


def test_perf_script_in_its_usual_field_sets(hotloupe, program, folder):
    shutil.copy(
        program("overloads.cpp", "g++", "-fno-inline", "-fno-omit-frame-pointer"), folder / "my prog 2"
    )
    perf_record(hotloupe, "-g", "-d", "-o", "perf.data", "./my prog 2")
    original = hotloupe.json("report", "perf.data")
    for fields in (
        [],
        ["--no-demangle"],
        ["--header", "-F", "+pid"],
        ["-F", "comm,tid,ip,sym"],
        ["-G"],
        ["-F", "+addr"],
        ["-G", "-F", "+addr"],
        ["-F", "comm,pid,tid,time,event,ip,sym,dso"],
    ):
        report = report_of(hotloupe, perf(hotloupe, "script", "-i", "perf.data", *fields), "--by", "thread")
        assert report["samples"] == original["samples"] and not warning_kinds(report), fields
        assert shares(report)["shape::fill"] == pytest.approx(shares(original)["shape::fill"], abs=0.1)
        assert report["groups"][0]["name"] == "my prog 2"


FOLDED = (
    "# by hand\nmain;é b;<[u8; 32] as T>::f 1.5\n\nmain;read;vfs_read_[k] 2\n"
    "not a stack\nmain;_ZN2ns1fEi\t4\n"
)


@pytest.mark.parametrize(
    "content",
    [
        FOLDED.encode(),
        FOLDED.replace("\n", "\r\n").encode("utf-16"),
        FOLDED.replace("\n", "\r").encode(),
        FOLDED.encode("utf-8-sig"),
        gzip.compress(FOLDED.encode(), mtime=0),
        lzma.compress(FOLDED.encode()),
    ],
    ids=["plain", "utf-16", "cr", "mark", "gzip", "xz"],
)
def test_folded_stacks_as_people_save_them(hotloupe, content):
    report = report_of(hotloupe, content)
    assert {one["name"]: one["self"] for one in report["functions"] if one["self"]} == {
        "ns::f": 4,
        "vfs_read": 2,
        "<[u8; 32] as T>::f": 1.5,
    }
    assert report["functions"][1]["module"] == "[kernel]" and "line 5" in report["warnings"][0]["text"]


def test_a_recording_may_be_compressed_or_piped(hotloupe):
    sample = (SAMPLES / "format-1-cpu.loupe").read_bytes()
    assert report_of(hotloupe, gzip.compress(sample)) == report_of(hotloupe, sample)
    assert b"imul" in hotloupe("annotate", "-", input=sample, text=False).stdout


@pytest.fixture(scope="module")
def valgrind_files(module_hotloupe, program):
    for tool, more in (("massif", ["--peak-inaccuracy=0", "--time-unit=ms"]), ("dhat", [])):
        output(
            "valgrind",
            f"--tool={tool}",
            f"--{tool}-out-file={tool}",
            *more,
            program("grow.c", "gcc", "-O0"),
            cwd=module_hotloupe.folder,
        )
    return {tool: (module_hotloupe.folder / tool).read_bytes() for tool in ("massif", "dhat")}


def test_massif_and_dhat_are_heap_profiles(hotloupe, valgrind_files):
    massif, dhat = (
        report_of(hotloupe, valgrind_files[tool], "--metric", "peak", "--lines")
        for tool in ("massif", "dhat")
    )
    for report in (massif, dhat):
        assert (report["kind"], report["total"], report["heap"]["peak"], report["complete"]) == (
            "heap",
            1_000_000,
            1_000_000,
            True,
        )
        assert {one["line"]: one["total"] for one in report["lines"]}[line_of("grow.c", "900000")] == 900_000
        assert report["heap"]["sites"][0]["function"] == "reserve"
    assert (dhat["heap"]["allocations"], dhat["heap"]["bytes"], dhat["heap"]["leaked"]) == (
        3,
        1_001_000,
        1000,
    )
    assert massif["heap"]["allocations"] is None
    assert max(point[1] for point in massif["heap"]["timeline"]) == 1_000_000


def is_not_silently_wrong(hotloupe, cut, whole):
    result = hotloupe("report", "--json", "-", input=cut, text=False, status=None)
    if result.returncode:
        return result.returncode == 1
    report = json.loads(result.stdout)
    return not report["complete"] or report["functions"] == report_of(hotloupe, whole)["functions"]


def test_pprof_cut_between_any_two_fields(hotloupe):
    hotloupe("export", "-", "--to", "pprof", "-o", "pprof", input="a;b 3\na;c 4\n")
    whole = gzip.decompress((hotloupe.folder / "pprof").read_bytes())
    assert [
        size for size in range(len(whole)) if not is_not_silently_wrong(hotloupe, whole[:size], whole)
    ] == []


def test_cut_off_and_damaged_files_give_what_they_hold_or_an_error(hotloupe, program, valgrind_files):
    perf_record(hotloupe, "-g", "-o", "perf.data", program(SPLIT_C, "gcc"), 1000)
    hotloupe("export", "perf.data", "--to", "pprof", "-o", "pprof")
    data = (hotloupe.folder / "perf.data").read_bytes()
    half = report_of(hotloupe, data[: len(data) // 3])
    assert not half["complete"] and 0 < half["samples"] < report_of(hotloupe, data)["samples"]
    files = [
        data,
        gzip.decompress((hotloupe.folder / "pprof").read_bytes()),
        *valgrind_files.values(),
        perf(hotloupe, "script", "-i", "perf.data"),
    ]
    generator = random.Random(9)
    for original in files * 8:
        cut = original[: generator.randrange(len(original) * 3 // 4)].rstrip()
        assert original is valgrind_files["massif"] or is_not_silently_wrong(hotloupe, cut, original)
        damaged = bytearray(original)
        for _ in range(10):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        assert hotloupe(
            "report", "-", input=bytes(damaged), text=False, status=None, timeout=30
        ).returncode in (0, 1)


def test_an_unknown_format_gets_the_known_ones(hotloupe):
    message = hotloupe("report", "-", input="Dear reader,\nthis is page 3\nof a letter.\n", status=1).stderr
    assert all(name in message for name in ("perf.data", "pprof", "folded", "Massif", "DHAT", "perf script"))

"""Each export, read by its own tool."""

import csv
import json
import os
import random
import re
import subprocess

import jsonschema
import pytest

from support import DEV_CACHE, SAMPLES, need, output

NODE_TOOLS = DEV_CACHE / "node/node_modules"


@pytest.fixture
def exported(hotloupe):
    """export(format) gives the path of the sample recording in that format; `export.report` is its report."""

    def export(name):
        hotloupe("export", "sample", "--to", name, "-o", "out")
        return hotloupe.folder / "out"

    (hotloupe.folder / "sample").write_bytes((SAMPLES / "format-1-cpu.loupe").read_bytes())
    export.report = hotloupe.json("report", "sample")
    export.top = export.report["functions"][0]
    return export


@pytest.mark.slow
def test_pprof(exported):
    text = output(
        "go",
        "tool",
        "pprof",
        "-top",
        "-unit=ns",
        "-symbolize=none",
        exported("pprof"),
        env={**os.environ, "CGO_ENABLED": "0"},
    )
    assert f"of {exported.report['total']}ns total" in text
    assert re.search(r"cum%\n *(\d+)ns.* (\S+) \(inline\)", text).groups() == (
        str(exported.top["self"]),
        "scramble",
    )


def test_callgrind(exported):
    text = output("callgrind_annotate", "--auto=no", "--show-percs=no", exported("callgrind"))
    assert re.search(rf"{exported.report['total']:,} +PROGRAM TOTALS", text)
    assert re.search(r"file:function\n-+\n *([\d,]+) +\S+:(\w+)", text).groups() == (
        f"{exported.top['self']:,}",
        "scramble",
    )


def test_speedscope(exported):
    schema = NODE_TOOLS / "speedscope/dist/release/file-format-schema.json"
    need(schema)
    file = json.loads(exported("speedscope").read_text())
    jsonschema.validate(file, json.loads(schema.read_text()))
    (profile,) = file["profiles"]
    leaves = [file["shared"]["frames"][sample[-1]]["name"] for sample in profile["samples"]]
    assert sum(profile["weights"]) == exported.report["total"]
    assert (
        sum(weight for weight, leaf in zip(profile["weights"], leaves, strict=True) if leaf == "scramble")
        == exported.top["self"]
    )


@pytest.mark.slow
def test_firefox(exported, folder):
    need(NODE_TOOLS / ".bin/profiler-cli")
    environment = {
        **os.environ,
        "PATH": f"{NODE_TOOLS}/.bin:{os.environ['PATH']}",
        "HOME": str(folder),
        "PROFILER_CLI_NO_SYMBOLICATE": "1",
    }

    def ask(*words):
        return output(NODE_TOOLS / ".bin/profiler-cli", *words, env=environment)

    path = exported("firefox").rename(folder / "profile.json")
    try:
        ask("load", path)
        ask("thread", "select", "t-0")
        functions = json.loads(ask("thread", "functions", "--json"))["functions"]
    finally:
        subprocess.run([NODE_TOOLS / ".bin/profiler-cli", "stop"], env=environment, capture_output=True)
    top = max(functions, key=lambda one: one["selfSamples"])
    assert (top["name"], top["selfSamples"]) == ("scramble", pytest.approx(exported.top["self"] / 1e6))
    assert sum(one["selfSamples"] for one in functions) == pytest.approx(exported.report["total"] / 1e6)


def test_csv_has_no_formulas(hotloupe, exported):
    rows = list(csv.DictReader(exported("csv").read_text().splitlines()))
    assert (
        rows[0]["function"] == "scramble"
        and sum(int(row["self"]) for row in rows) == exported.report["total"]
    )
    text = hotloupe("export", "-", "--to", "csv", input='=SUM(1,"2");@x;-y;+z 1\n').stdout
    assert sorted(row["function"] for row in csv.DictReader(text.splitlines())) == [
        "'+z",
        "'-y",
        '\'=SUM(1,"2")',
        "'@x",
    ]


def test_recordings_merge_into_one_even_in_place(hotloupe, exported):
    twice = hotloupe("annotate", "sample").stdout
    hotloupe("export", "sample", "sample", "--to", "loupe", "-o", "sample")
    assert hotloupe.json("report", "sample")["total"] == 2 * exported.report["total"]
    assert hotloupe("annotate", "sample").stdout.splitlines()[1:] == twice.splitlines()[1:]


def test_a_semicolon_never_splits_a_frame(hotloupe):
    assert hotloupe("export", "-", "--to", "folded", input="a;f<[u8; 32]> 3\n").stdout == "a;f<[u8: 32]> 3\n"


@pytest.mark.parametrize("seed", range(5))
def test_folded_and_pprof_round_trip(hotloupe, seed):
    generator = random.Random(seed)
    names = [
        "".join(generator.choices('ab<>(), é:[]"\\&7', k=generator.randint(0, 8))).join("fn")
        for _ in range(12)
    ]
    stacks = {
        ";".join(generator.choices(names, k=generator.randint(1, 9))): generator.randint(1, 10**12)
        for _ in range(300)
    }
    lines = sorted(f"{stack} {weight}" for stack, weight in stacks.items())
    hotloupe("export", "-", "--to", "pprof", "-o", "out", input="\n".join(lines))
    assert sorted(hotloupe("export", "out", "--to", "folded").stdout.splitlines()) == lines

"""C# on .NET and Mono: listings, profiles and benchmarks."""

import os
import re
import shutil
import signal
import struct
from pathlib import Path

import pytest

from csharp import ROOTS
from support import PROGRAMS, ROOT, line_of, need, shares, warning_kinds

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("csharp")]


def listings(cs, *words, **options):
    return cs.json("asm", *words, **options)["listings"]


def texts(listing):
    return "\n".join(each["text"] for each in listing["instructions"])


def test_one_loop_on_every_runtime(cs):
    found = {each["runtime"]: each for each in listings(cs, "Sum.cs", "Sum", "--runtime", "all")}
    assert {"net8", "mono", "mono-x86"} < set(found)
    for runtime, listing in found.items():
        assert (listing["function"], listing["origin"]) == ("Sums.Sum", "jit")
        assert listing["tier"] == ("jit" if runtime.startswith("mono") else "tier1")
        assert listing["arch"] == ("i386" if runtime == "mono-x86" else "x86_64")
        adding = [each for each in listing["instructions"] if re.match("v?addsd|fadd", each["text"])]
        assert adding and {each["line"] for each in adding} == {line_of("Sum.cs", "total +=")}
        assert any("total +=" in each["text"] for each in listing["lines"])
        assert "(bad)" not in texts(listing)
    assert "fild" in texts(found["mono-x86"])
    listed = cs("doctor", status=None).stdout
    assert all(runtime in listed for runtime in found)


@pytest.mark.parametrize("runtime", ["net", "net8"])
def test_bytes_equal_the_jits_own_listing(cs, runtime):
    own = cs.folder / f"{runtime}.txt"
    env = {
        "DOTNET_JitDisasm": "Sums:Sum",
        "DOTNET_JitStdOutFile": str(own),
        "DOTNET_JitDisasmWithCodeBytes": "1",
    }
    (listing,) = listings(cs, "Sum.cs", "Sum", "--runtime", runtime, env=env)
    rows = re.findall(r"^ {7}([0-9A-F]+) +(\w+)", own.read_text().split("(Tier1)")[1], re.MULTILINE)
    ours = [each for each in listing["instructions"] if not each.get("padding")]
    rows = [row for row in rows if row[1] not in ("align", "int3")]
    assert len(rows) == len(ours) > 10
    for (code, mnemonic), instruction in zip(rows, ours, strict=True):
        # The JIT prints a call before its distance is filled in.
        length = len(code) - 8 * (mnemonic == "call")
        assert instruction["bytes"][:length] == code[:length].lower()
        assert len(instruction["bytes"]) == len(code)


def test_job_attributes_choose_the_columns(cs):
    lines = cs("asm", "Sum.cs").stdout.splitlines()
    assert re.fullmatch(r"net\d+ tier1: .* │ mono: .* │ mono-x86: .*32-bit", lines[0])
    assert "in place of .NET Framework" in lines[2]
    assert all(line[lines[0].index("│")] == "│" and "…" not in line for line in lines)


@pytest.mark.parametrize(("name", "ending"), [("sómé, sums.cs", "\r\n"), ("OLD.CS", "\r")])
def test_a_file_as_it_is_saved(cs, name, ending):
    usings = "using System.Linq;\nusing BenchmarkDotNet.Attributes;\nusing BenchmarkDotNet.Environments;\n"
    text = "\ufeff" + (usings + (PROGRAMS / "Sum.cs").read_text()).replace("\n", ending)
    (cs.folder / name).write_bytes(text.encode())
    (listing,) = listings(cs, name, "--runtime", " NET8.0,", env={"LC_ALL": "C"})
    assert "            total += values[i];" in [each["text"] for each in listing["lines"]]


def test_tiers(cs):
    found = listings(cs, "Methods.cs", "Shift", "--tier", "all")
    assert (found[0]["tier"], found[-1]["tier"]) == ("tier0", "tier1")
    assert all("Methods.Helper" in texts(each) for each in found)
    assert "never had osr" in cs("asm", "Methods.cs", "Shift", "--tier", "osr", status=1).stderr


@pytest.mark.parametrize(
    ("name", "instance", "shows"),
    [
        ("Add(double, double)", "Methods.Add(double, double)", "addsd"),
        ("Larger<long>", "Methods.Larger<long>(long, long)", "rax"),
        ("Box<float>.Swap", "Box<float>.Swap(float)", "movss"),
        (f"Methods.cs:{line_of('Methods.cs', 'int Shift')}", "Methods.Shift(int)", "Methods.Helper"),
    ],
)
def test_any_method(cs, name, instance, shows):
    found = listings(cs, "Methods.cs", name, "--runtime", "net,mono")
    assert len(found) == 2
    for listing in found:
        assert listing["instance"].startswith(instance + " [") and shows in texts(listing)
        assert ("2.5" in [each.get("constant") for each in listing["instructions"]]) == (shows == "addsd")


@pytest.mark.parametrize(
    "name, mark",
    [("Fetch", "// in Fetch"), ("Walk", "// in Walk"), ("Host::{closure}", "await Task.Yield(); return")],
)
def test_the_code_of_a_state_machine_is_found_under_its_method(cs, name, mark):
    (listing,) = listings(cs, "Shapes.cs", name, "--tier", "full-opts")
    shifts = [each for each in listing["instructions"] if each["text"].startswith("sar")]
    assert {each["line"] for each in shifts} == {line_of("Shapes.cs", mark)}
    assert listing["function"].startswith(f"Demo.Shapes.{name.removesuffix('}')}")


def test_naming_mistakes(cs):
    assert "matches 2 functions" in cs("asm", "Methods.cs", "Add", status=1).stderr
    assert "Methods.Shift" in cs("asm", "Methods.cs", "Shfit", status=1).stderr
    assert "Larger<int>" in cs("asm", "Methods.cs", "Larger", status=1).stderr
    assert "Box.Swap" in [each["name"] for each in cs.json("asm", "Methods.cs")["functions"]]


@pytest.mark.parametrize(
    ("name", "says"),
    [("Throws", "not today"), ("Spins", "did not return"), ("Exits", "status 7"), ("Length", "string")],
)
def test_a_method_that_cannot_be_run_is_compiled(cs, name, says):
    result = cs.json("asm", "Methods.cs", name)
    assert says in result["warnings"][0]["text"]
    assert result["listings"][0]["tier"] == "full-opts"


def test_other_columns_outlive_a_bad_runtime(cs):
    broken = cs.folder / "broken-mono"
    broken.write_text('#!/bin/sh\n[ "$1" = --version ] && exec mono "$1"\nkill -SEGV $$\n')
    broken.chmod(0o755)
    (cs.folder / "other/hotloupe").mkdir(parents=True)
    settings = f"[dotnet]\nroots = {ROOTS[0]}, {ROOTS[1]}\nmonos = {broken}\n"
    (cs.folder / "other/hotloupe/config").write_text(settings)
    env = {"XDG_CONFIG_HOME": str(cs.folder / "other")}
    result = cs.json("asm", "Sum.cs", "Sum", "--runtime", "mono,net99,net8", env=env, status=1)
    assert [each["runtime"] for each in result["listings"]] == ["net8"]
    said = [each["text"] for each in result["warnings"]]
    assert "crashed with signal 11" in said[0] and said[1].startswith("net99 is not installed")


def test_compile_errors(cs):
    (cs.folder / "Half.cs").write_text("class A { static int F() => System.Half.MaxValue.GetHashCode(); }")
    result = cs.json("asm", "Half.cs", "F", "--runtime", "mono,net8", status=1)
    assert [each["runtime"] for each in result["listings"]] == ["net8"]
    assert re.search(r"Half.cs\(1,\d+\): error CS0234", result["warnings"][0]["text"])


def test_a_project_and_its_assembly(cs):
    project = cs.folder / "project"
    project.mkdir()
    shutil.copy(PROGRAMS / "Split.cs", project)
    (project / "nuget.config").write_text(
        "<configuration><packageSources><clear/></packageSources></configuration>"
    )
    (project / "App.csproj").write_text(
        '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>'
        "<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>"
        "</PropertyGroup></Project>"
    )
    (listing,) = listings(cs, "project", "Light", "--tier", "full-opts")
    assert "imul" in texts(listing) and Path(listing["file"]) == project / "Split.cs"
    assert sorted(os.listdir(project)) == ["App.csproj", "Split.cs", "nuget.config"]
    assembly = next((cs.folder / "cache").resolve().rglob("bin/**/App.dll"))
    assert texts(listings(cs, assembly, "Light", "--tier", "full-opts")[0]) == texts(listing)


@pytest.mark.parametrize("runtime", ["net", "net8", "mono"])
def test_a_known_split(cs, runtime):
    report = cs.record("--runtime", runtime, "Split.cs")
    own, total = shares(report), shares(report, "total")
    heavy, light = own["Demo.Split.Heavy"], own["Demo.Split.Light"]
    assert abs(100 * heavy / (heavy + light) - 75) < 5 and heavy + light > 85
    assert report["truncated"] < 0.02 * report["samples"] and "jit-log" not in warning_kinds(report)
    assert total["__libc_start_call_main"] > total["Demo.Split.Main"] > heavy + light - 1
    listing = cs.json("annotate", "Heavy")["listings"][0]
    assert listing["origin"] == "jit" and "0x2545f491" in texts(listing)
    assert listing["tier"] in (["jit"] if runtime == "mono" else ["tier1", "osr"])


def test_a_runtime_that_is_ended_leaves_nothing(cs):
    (cs.folder / "Ends.cs").write_text("System.Diagnostics.Process.GetCurrentProcess().Kill();")
    (cs.folder / "ends-tmp").mkdir()
    result = cs("cpu", "Ends.cs", env={"TMPDIR": str(cs.folder / "ends-tmp")}, status=None)
    assert result.returncode == 128 + signal.SIGKILL and not os.listdir(cs.folder / "ends-tmp")


def test_benchmarks_race_across_runtimes(cs):
    chosen = ["--runtime", "net,mono", "--filter", "Busy|Spin/1000|Allocate/1000"]
    result = cs.json("bench", "Benches.cs", *chosen, "--runs", 80, "--clock", "cpu")
    found = {(each["name"], each["variant"] == "mono"): each for each in result["results"]}
    assert len(found) == 8 and len(result["comparisons"]) == 4
    for on_mono in False, True:
        for microseconds in 50, 100:
            busy = found[f"Others.Busy/{microseconds}", on_mono]
            assert busy["median"] == pytest.approx(1000 * microseconds, rel=0.1)
        assert found["Benches.Spin/1000", on_mono]["bytes"] < 0.5
        assert found["Benches.Allocate/1000", on_mono]["bytes"] == pytest.approx(
            1032 if on_mono else 1024, abs=0.5
        )


def test_benchmarks_that_wait_or_throw(cs):
    result = cs.json(
        "bench", "Benches.cs", "--runtime", "net99,mono-x86", "--filter", "Waits", "--runs", 3, status=1
    )
    assert result["results"][0]["median"] > 1e6 and "runtime-failed" in warning_kinds(result)
    assert "not today" in cs("bench", "Benches.cs", "--filter", "Throws", status=1).stderr


def test_unusual_benchmarks(cs):
    """Two fail, and cost only their own rows."""
    (cs.folder / "own-tmp").mkdir()
    env = {"TMPDIR": str(cs.folder / "own-tmp")}
    result = cs.json("bench", "Inherited.cs", "--runtime", "net,mono", "--runs", 3, env=env, status=1)
    found = {(each["name"], each["variant"] == "mono"): each for each in result["results"]}
    names = ["Square.Angle", "Square.Corners", "Unusual.Rare", "Unusual.Spans/int[3]/char[3]", "Unusual.Fire"]
    assert set(found) == {(name, on_mono) for name in names for on_mono in (False, True)}
    failed = [each["text"] for each in result["warnings"] if each["kind"] == "benchmark-failed"]
    assert len(failed) == 2 and "not today" in failed[0] and "its attribute gives 2" in failed[1]
    for on_mono in False, True:
        assert found["Unusual.Rare", on_mono]["bytes"] == pytest.approx(100, abs=50)
        assert found["Unusual.Fire", on_mono]["bytes"] < 100000, "what its set-up allocates is not counted"
    assert (cs.folder / "wiped.txt").exists() and not os.listdir(cs.folder / "own-tmp")


def test_all_values_whole_arrays_and_attributes_of_the_report(cs):
    (cs.folder / "Ordered.cs").write_text(
        """using System.Collections.Generic;
        [Orderer(SummaryOrderPolicy.FastestToSlowest), MinColumn, HtmlExporter]
        [GroupBenchmarksBy(BenchmarkLogicalGroupRule.ByCategory)]
        public class Ordered {
            [ParamsAllValues] public bool? Flag { get; set; }
            public IEnumerable<string[]> Words() { yield return new[] { "a", "b" }; }
            [Benchmark, ArgumentsSource(nameof(Words))] public int Count(string[] words) => words.Length;
        }"""
    )
    names = [row["name"] for row in cs.json("bench", "Ordered.cs", "--dry")["results"]]
    assert names == [f"Ordered.Count/{flag}/string[2]" for flag in ("null", "False", "True")]


@pytest.mark.parametrize("name", ["Angle", "Spans"])
def test_unusual_benchmarks_are_run_for_their_code(cs, name):
    result = cs.json("asm", "Inherited.cs", name)
    assert not result["warnings"] and result["listings"][0]["tier"] == "tier1"


def test_a_trace_is_read_in_order_of_time(cs):
    """The runtime writes it thread by thread, so tier 1 can stand before tier 0."""
    trace = bytes(32)
    back_by_20 = b"\xec" + b"\xff" * 8 + b"\x01"
    for events in [(b"\x1e", b"c"), (back_by_20, b"a"), (b"\x1e", b"d")], [(b"\x14", b"b")]:
        block = struct.pack("<H18x", 20) + b"".join(b"\x80" + step + b"\1" + mark for step, mark in events)
        trace += struct.pack("<11xI10sxI", 10, b"EventBlock", len(block))
        trace += bytes(-len(trace) % 4) + block + b"\6"
    (cs.folder / "made.nettrace").write_bytes(trace)
    (cs.folder / "Order.cs").write_text(
        (ROOT / "agents/dotnet/NetTrace.cs").read_text()
        + """class Order { static void Main() {
            foreach (var (_, payload) in Hotloupe.NetTrace.Read("made.nettrace"))
                System.Console.Write(payload.ReadChar());
        } }"""
    )
    assert cs("cpu", "Order.cs").stdout == "abcd"


def test_the_runtimes_own_library(cs):
    core = next(ROOTS[1].rglob("System.Private.CoreLib.dll"))
    (listing,) = listings(cs, core, "System.Math.BigMul(int, int)", "--tier", "full-opts")
    assert listing["runtime"] == "net8" and "imul" in texts(listing)
    assert "would use its own" in cs("asm", core, "BigMul", "--runtime", "net", status=1).stderr


def test_mono_alone(cs):
    """With its own compiler; and calls are named although they never ran."""
    need("mcs")
    env = {"XDG_CONFIG_HOME": str(cs.folder / "none"), "PATH": "/usr/bin:/bin", "DOTNET_ROOT": ""}
    (listing,) = listings(cs, "Split.cs", "Main", "--runtime", "mono", env=env)
    (call,) = [each for each in listing["instructions"] if each["text"] == "call Demo.Split.Heavy"]
    assert call["line"] == line_of("Split.cs", "Light(Heavy(x))")

"""C# benchmarks: BenchmarkDotNet's attributes, and a new build against an old one."""

import re
import shutil

import pytest

from support import ROOT, output, type_in, warning_kinds

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("csharp")]
SAMPLES = ROOT.parent / "shared/corpus/benchmarkdotnet"

EDITED = """
using System.Linq;
public class Edited {
    long seed = 1;
    public static object Kept;
    // BEFORE
    [Benchmark] public long Spin() {
        long x = seed;
        for (int i = 0; i < 10000; i++) x = x * 31 + (x >> 7);
        Kept = new byte[1000];
        return x;
    }
    public int Untouched() => new[] { "a", "b" }.Sum(each => each.Length + (int)seed);
}
"""


def ratios(result):
    return {each["candidate"]: each for each in result["comparisons"] if each["between_methods"]}


def test_a_ratio_to_the_baseline_method_which_no_gate_fails_on(cs):
    words = ["--runtime", "net,mono", "--filter", "Three/2000", "--runs", 120, "--clock", "cpu"]
    result = cs.json("bench", "Ratios.cs", *words, "--fail-slower", 100)
    assert {each["label"] for each in result["results"]} == {"three times <as> much"}
    found = [each for each in result["comparisons"] if each["between_methods"]]
    assert len(found) == 2
    for each in found:
        assert (each["baseline"], each["baseline_variant"]) == ("Thrice.One/2000", each["candidate_variant"])
        assert 2.7 < each["ratio"] < 3.3 and each["ci"][0] <= each["ratio"] <= each["ci"][1]


def test_categories_and_targeted_set_ups(cs):
    result = cs.json("bench", "Ratios.cs", "--runtime", "mono", "--filter", "Grouped.Al|Targets", "--dry")
    baselines = {name: each["baseline"] for name, each in ratios(result).items()}
    assert baselines == {"Grouped.AlsoShort": "Grouped.Short", "Grouped.AlsoLong": "Grouped.Long"}
    names = [each["name"] for each in result["results"]]
    assert names[3:] == ["Targets.Second", "Targets.Other", "Targets.Third/one"] and not result["warnings"]


def test_operations_divide_a_call_and_do_not_lengthen_its_rounds(cs):
    """If each operation were a call, these rounds would take ten minutes."""
    result = cs.json("bench", "Ratios.cs", "--filter", "Each", "--runs", 90, "--clock", "cpu")
    assert ratios(result)["Operations.Each"]["ratio"] == pytest.approx(0.01, rel=0.15)
    assert result["results"][0]["bytes"] == 8


def test_only_the_benchmarks_that_the_jit_emptied_get_a_warning(cs):
    result = cs.json("bench", "Ratios.cs", "--filter", "Emptied", "--dry")
    warned = [each["text"] for each in result["warnings"] if each["kind"] == "optimised-away"]
    assert [re.search(r"Emptied\.(\w+)", text)[1] for text in warned] == ["Dropped", "Folded"]
    assert len(result["results"]) == 4


def test_attributes_that_would_change_the_result_are_named(cs):
    (cs.folder / "Configured.cs").write_text(
        """using BenchmarkDotNet.Configs;
        class Own : System.Attribute, IConfigSource { public IConfig Config => null; }
        [GcServer(true), Config(typeof(ManualConfig)), MemoryDiagnoser, ShortRunJob]
        public class Configured { [Benchmark, Own] public int One() => 1; }
        [GenericTypeArguments(typeof(int))]
        public class Generic<T> { [Benchmark] public T Two() => default; }"""
    )
    said = cs("bench", "Configured.cs", "--list").stderr
    assert re.findall(r"\[(\w+)\] on ([\w.]+)", said) == [
        ("GcServer", "Configured"),
        ("Config", "Configured"),
        ("GenericTypeArguments", "Generic"),
        ("Own", "Configured.One"),
    ]


def test_benchmarkdotnets_own_samples_compile(cs):
    """But for two, which need other packages."""
    if not SAMPLES.exists():
        pytest.skip("BenchmarkDotNet's samples are not here")
    first, *others = [
        path
        for path in sorted(SAMPLES.glob("Intro*.cs"))
        if path.stem not in ("IntroNuGet", "IntroNativeMemory")
    ]
    flags = " ".join(f"'{path}'" for path in others)
    result = cs.json("bench", "--list", "--runtime", "net", f"--cflags={flags}", first)
    names = [each["name"].removeprefix("BenchmarkDotNet.Samples.") for each in result["benchmarks"]]
    assert len(others) > 70 and len({name.split(".")[0] for name in names}) > len(others)
    assert len([name for name in names if name.startswith("IntroParamsSource.")]) == 2 * 2 * 2
    assert "IntroArgumentsSource.SingleArgument/00:00:00.0100000" in names


def test_a_slower_method_fails_against_head_and_a_comment_does_not(cs):
    folder = cs.folder / "repository"
    folder.mkdir()
    (folder / "Edited.cs").write_text(EDITED)
    git = ["git", "-C", folder, "-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    for words in ["init"], ["add", "."], ["commit", "-m", "First"]:
        output(*git, *words)
    gate = ["bench", "Edited.cs", "--against", "HEAD", "--fail-slower", 10, "--clock", "cpu"]
    gate += ["--fail-allocations", 0]

    (folder / "Edited.cs").write_text(EDITED.replace("BEFORE", "a comment\n// of two lines"))
    result = cs.json(*gate, "--time", 1, cwd=folder)
    assert result["changed_functions"] == [] and result["comparisons"][0]["baseline_variant"] == "HEAD"

    # The new method moves the tokens and the made-up names of those below it.
    added = 'public int Added() => new[] { "c" }.Count(each => each != null);'
    slower = EDITED.replace("10000", "13000").replace("[1000]", "[1008]")
    (folder / "Edited.cs").write_text(slower.replace("// BEFORE", added))
    result = cs.json(*gate, "--runs", 120, "--profile-diff", cwd=folder, status=3)
    assert result["comparisons"][0]["ratio"] == pytest.approx(1.3, abs=0.08)
    reasons = [text.split(":")[0] for text in result["gate"]["regressions"]]
    assert reasons == ["Too slow", "Too many allocations"]
    changed = {each["name"]: each["old_instructions"] > 0 for each in result["changed_functions"]}
    assert changed == {"Edited.Spin": True, "Edited.Added": False}
    assert result["profile_diff"]["functions"][0]["name"] == "Edited.Spin"
    assert not warning_kinds(result)

    # With no option, a build races the last other one that was measured.
    (comparison,) = cs.json("bench", "Edited.cs", "--runs", 2, cwd=folder)["comparisons"]
    assert (comparison["baseline_variant"], comparison["raced"]) == ("previous", True)


def test_the_manual_takes_a_project_from_a_profile_to_a_proven_gain(cs):
    shutil.copytree(ROOT / "examples/invoices", cs.folder / "invoices", ignore=shutil.ignore_patterns(".*"))
    page = (ROOT / "docs/dotnet-tutorial.md").read_text()
    steps = re.findall(r"(?ms)^\$ ([^\n]*)\n(.*?)^```", page)
    assert [command.split()[1] for command, _ in steps if command.startswith("hotloupe")] == [
        "cpu",
        "heap",
        "bench",
        "bench",
    ]
    for command, shown in steps:
        briefly = command.replace("--save", "--runs 2 --save").replace("--baseline", "--runs 10 --baseline")
        printed = type_in(cs, f"cd invoices && {briefly}")
        facts = re.findall(r"(?m)^\d\. \S+  \S+|Program.cs:21  text|faster|^  Billing\.\w+", shown)
        assert [fact for fact in facts if fact not in printed] == [], printed
    assert facts == ["faster", "  Billing.WriteInvoiceAsync"]


def test_more_bytes_fail_the_gate_and_instructions_are_not_counted(cs):
    """In a whole program, whose runtime allocates some kilobytes too."""
    source = "class Whole { static object kept; static void Main() { kept = new byte[SIZE]; } }"
    (cs.folder / "Whole.cs").write_text(source.replace("SIZE", "4000000"))
    briefly = ["bench", "Whole.cs", "--runtime", "net", "--runs", 2]
    (result,) = cs.json(*briefly, "--heap", "--save", "small")["results"]
    assert result["bytes"] == pytest.approx(4e6, rel=0.05)
    assert "a JIT's counts do not repeat" in cs(*briefly, "--clock", "instructions", status=1).stderr

    (cs.folder / "Whole.cs").write_text(source.replace("SIZE", "6000000"))
    kept, _ = cs.json(*briefly, "--baseline", "small", "--fail-allocations", 60)["results"]
    assert kept["bytes"] == result["bytes"], "the copy lies at another path"
    assert (
        "Too many allocations"
        in cs(*briefly, "--baseline", "small", "--fail-allocations", 40, status=3).stdout
    )

"""Profiles of C#: source lines, names, the managed heap and waits."""

import functools
import json

import pytest

from support import line_of, need, shares, warning_kinds
from traces import figures

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("csharp")]
RUNTIMES = ["net", "net8", "mono"]


@pytest.fixture(scope="module")
def record(cs):
    """Records once. Gives the file, and the figures that the program printed."""

    @functools.cache
    def run(command, runtime, *words):
        file = "-".join([command, runtime, *words]) + ".loupe"
        return file, figures(cs(command, "-o", file, "--runtime", runtime, *words).stdout)

    return run


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_hot_line_is_first(cs, record, runtime):
    file, _ = record("cpu", runtime, "Shapes.cs")
    first, second, *_ = cs.json("report", "--lines", file)["lines"]
    assert (first["function"], first["line"]) == ("Demo.Shapes.Lines", line_of("Shapes.cs", "// hot"))
    assert first["text"].endswith("// hot") and first["self"] > 2 * second["self"]
    listing = cs.json("annotate", file, "Lines")["listings"][0]
    assert {each["line"] for each in listing["instructions"] if "idiv" in each["text"]} == {first["line"]}
    assert listing["inlined_by_jit"] == ([] if runtime == "mono" else ["Demo.Shapes.Mix"])


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_code_is_under_the_method_that_the_user_wrote(cs, record, runtime):
    file, _ = record("cpu", runtime, "Shapes.cs")
    report = cs.json("report", "--frames", "all", file)
    own = [row["name"] for row in report["functions"] if row["own"]]
    lambda_name = f"Demo.Shapes.Host::{{closure:{line_of('Shapes.cs', 'await Task.Yield(); return')}}}"
    expected = [
        "Demo.Shapes.Fetch",
        "Demo.Shapes.Walk",
        "Demo.Shapes.Host.Local",
        "Demo.Cell.Churn",
        lambda_name,
    ]
    assert [name for name in expected if own.count(name) != 1 or shares(report)[name] < 1] == []
    assert [name for name in own if "<" in name or "MoveNext" in name] == []
    lines = {row["function"]: row["line"] for row in reversed(cs.json("report", "--lines", file)["lines"])}
    assert lines["Demo.Shapes.Fetch"] == line_of("Shapes.cs", "// in Fetch")
    assert lines["Demo.Shapes.Walk"] == line_of("Shapes.cs", "// in Walk")
    instance = cs.json("annotate", file, "Churn")["listings"][0]["instance"]
    generic = "<double>(long, List<double>, int[])" if runtime == "mono" else "(long, List<U>, int[])"
    assert instance.startswith(f"Demo.Cell<int>.Churn{generic} [")


def test_an_embedded_pdb_gives_lines_and_that_of_another_build_does_not(cs):
    (cs.folder / "Short.cs").write_text("class Short {\nstatic int Twice(int x) =>\n2 * x; }\n")

    def lines_of(*words):
        (listing,) = cs.json("asm", *words, "Twice", "--tier", "full-opts")["listings"]
        return {each["line"] for each in listing["instructions"]} - {None, 0}

    assert lines_of("--cflags=-debug:embedded", "Short.cs") == lines_of("Short.cs") == {3}
    (pdb,) = (cs.folder / "cache").resolve().rglob("Short.app.pdb")
    contents = pdb.read_bytes()
    stream = int.from_bytes(contents[contents.index(b"#Pdb") - 8 :][:4], "little")
    pdb.write_bytes(contents[:stream] + bytes(16) + contents[stream + 16 :])
    assert lines_of("Short.cs") == set()


@pytest.mark.parametrize("runtime", ["net", "net8"])
def test_the_managed_heap_agrees_with_the_runtimes_own_counts(cs, record, runtime):
    file, counted = record("heap", runtime, "Garbage.cs", "split")
    report = cs.json("report", file)
    heap = report["heap"]
    assert heap["managed"] and heap["sampled"] and report["fully_seen"] and report["findings"] == []
    assert heap["bytes"] == pytest.approx(counted["total"], rel=0.1)
    nodes, arrays = heap["sites"][:2]
    assert (nodes["line"], nodes["type"]) == (line_of("Garbage.cs", "new Node()"), "Node")
    assert (arrays["line"], arrays["type"]) == (line_of("Garbage.cs", "new int[250]"), "int[]")
    share = counted["Nodes"] / (counted["Nodes"] + counted["Arrays"])
    assert nodes["bytes"] / (nodes["bytes"] + arrays["bytes"]) == pytest.approx(share, abs=0.05)
    assert arrays["allocations"] == pytest.approx(210_000, rel=0.15)
    assert [each["name"] for each in heap["types"][:2]] == ["Node", "int[]"]
    assert (heap["peak"], heap["leaked"], heap["unreachable"]) == (None, None, None)
    assert ("regular-samples" in warning_kinds(report)) == (runtime == "net8")

    # The runtime counts a collection for its own generation and for each younger one.
    counts = [each["count"] for each in heap["collections"]]
    assert [sum(counts[at:]) for at in range(3)] == [counted[f"collections{at}"] for at in range(3)]
    # It times a pause from just inside the two events.
    assert 0.9 * counted["pause"] < sum(each["pause"] for each in heap["collections"]) < report["duration"]
    text = cs("report", file).stdout
    assert "estimates" in text and "leaks are unknown" in text and "generation 0" in text


@pytest.mark.parametrize("runtime", ["net", "net8"])
def test_each_fault_of_the_managed_heap_is_found_at_its_line(cs, record, runtime):
    file, _ = record("heap", runtime, "Garbage.cs", "faults")
    report = cs.json("report", file)
    marks = {
        "boxing": "new Point",
        "string-concat": 'text += "piece"',
        "growing-list": "list.Add(i)",
        "large-objects": "new byte[size]",
    }
    expected = sorted((kind, line_of("Garbage.cs", mark)) for kind, mark in marks.items())
    assert sorted((each["kind"], each["line"]) for each in report["findings"]) == expected
    boxed = [each["name"] for each in report["heap"]["types"] if each["boxed"]]
    assert boxed[0] == "Point"
    assert ";Garbage.Box;box Point " in cs("export", "--to", "folded", "--frames", "all", file).stdout


@pytest.mark.parametrize("budget", ["--max-leaked", "--max-peak", "--max-allocations"])
def test_no_budget_passes_on_what_is_unknown_or_estimated(cs, budget):
    said = cs("heap", budget, 10**12, "Garbage.cs", "none", status=125).stderr
    assert f"{budget} cannot be checked" in said


def test_a_managed_heap_that_was_not_seen_says_so(cs):
    (cs.folder / "Nothing.cs").write_text("class Nothing { static void Main() { } }")
    on_mono = ["--max-peak", "1GB", "--runtime", "mono", "Nothing.cs"]
    assert "missing: the managed heap" in cs("heap", *on_mono, status=125).stderr
    assert "managed heap" not in cs("heap", "--native", *on_mono).stderr
    (cs.folder / "Dies.cs").write_text("System.Diagnostics.Process.GetCurrentProcess().Kill();")
    cs("heap", "Dies.cs", status=137)
    assert not cs.json("report")["fully_seen"]


@pytest.mark.parametrize("runtime", ["net", "mono"])
def test_wall_names_managed_waits_and_leaves_out_idle_threads(cs, record, runtime):
    file, measured = record("wall", runtime, "Waits.cs")
    waits = [each for each in cs.json("report", file)["waits"] if each["reason"] != "scheduler"]
    reasons = {"Nap": "sleep", "Block": "condition", "Enter": "lock", "Join": "thread"}
    for name, reason in reasons.items():
        longest = next(each for each in waits if each["function"] == f"Waits.{name}")
        assert (longest["reason"], longest["idle"]) == (reason, False) and longest["file"].endswith(
            "Waits.cs"
        )
        assert 0.5 * measured[name] < longest["value"] < 1.05 * measured[name]
    others = [each for each in waits if not each["function"].startswith("Waits.")]
    idle = sum(each["value"] for each in others if each["idle"])
    assert idle > 3 * sum(measured.values()) and idle > 0.95 * sum(each["value"] for each in others)


def test_trace_and_count_say_that_they_do_not_see_jit_code(cs):
    result = cs("trace", "--json=trace.json", "--function", "getenv", "Garbage.cs", "none")
    assert "`trace` does not see JIT code" in result.stderr
    assert json.loads((cs.folder / "trace.json").read_text())["unseen"] == "the JIT code"
    need("valgrind")
    assert "`count` does not see JIT code" in cs("count", "mono", "--version").stderr

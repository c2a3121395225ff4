"""`explain`: its findings on slow loops, its silence on clean ones, and the limits that it states."""

import platform
import re
import shlex
import shutil
from pathlib import Path

import pytest

from benchmarks.gallery import FOLDER, slow_loops

from support import PROGRAMS, line_of, need, output, warning_kinds

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the rules are for x86-64")

KINDS = {
    "not-vectorised",
    "not-inlined",
    "bounds-check",
    "division",
    "dependency-chain",
    "spill",
    "narrow-vectors",
}
HAS_AVX2 = " avx2" in Path("/proc/cpuinfo").read_text()


def copy_source(hotloupe, path):
    """Rust's toolchain is this user's, so the test then runs as this user."""
    if path.suffix == ".rs":
        need("rustc")
        hotloupe.as_self = True
    return Path(shutil.copy(path, hotloupe.folder)).name


def kinds(result):
    return {finding["kind"] for finding in result["findings"]}


def finding_of(result, kind):
    [finding] = [one for one in result["findings"] if one["kind"] == kind]
    return finding


def sentences(result):
    return " ".join(result.stdout.split())


def test_the_users_function_is_explained_and_not_the_library_that_it_calls(hotloupe, folder):
    (folder / "clear.c").write_text(
        "#include <string.h>\n"
        "char buffer[1 << 20];\n"
        "__attribute__((noinline)) void clear(int rounds) {\n"
        "    for (int i = 0; i < rounds; i++) {\n"
        "        memset(buffer, i, sizeof buffer);\n"
        '        __asm__ volatile("" ::: "memory");\n'
        "    }\n"
        "}\n"
        "int main(int count, char **words) { clear(10000 * count); }\n"
    )
    assert "explain clear" in hotloupe("cpu", "clear.c").stderr
    assert hotloupe.json("report")["functions"][0]["name"] != "clear"
    assert [loop["function"] for loop in hotloupe.json("explain", "--no-rebuild")["loops"]] == ["clear"]


def test_the_gallery_has_every_kind_and_language():
    loops = slow_loops()
    assert {kind for loop in loops for kind in loop.kinds} == KINDS
    assert {loop.path for loop in loops} == set(FOLDER.iterdir()) - {FOLDER / "README.md"}
    assert {loop.path.suffix for loop in loops} == {".rs", ".c", ".cpp"}


@pytest.mark.slow
@pytest.mark.parametrize("loop", slow_loops(), ids=lambda loop: loop.path.name)
def test_a_finding_is_there_before_its_fix_and_gone_after_it(hotloupe, loop):
    if "narrow-vectors" in loop.kinds and not HAS_AVX2:
        pytest.skip("this processor has no wider vectors")
    source = copy_source(hotloupe, loop.path)
    printed, found = [], []
    for options in (loop.before, loop.after):
        printed.append(hotloupe("cpu", "-F", "4999", *options, source).stdout)
        found.append(hotloupe.json("explain", loop.path.stem))
    before, after = found
    assert printed[0] == printed[1]
    assert before["remarks"] == after["remarks"] == "used"
    assert kinds(before) - {"narrow-vectors"} == set(loop.kinds) - {"narrow-vectors"}
    for kind in loop.kinds:
        finding = finding_of(before, kind)
        assert finding["file"].endswith(source) and finding["value"] > 0.2 * before["total"]
    assert after["loops"] and not kinds(after) & set(loop.kinds)


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_clean_loops_get_no_finding(hotloupe, compiler):
    need(compiler)
    source = copy_source(hotloupe, PROGRAMS / "clean_loops.c")
    functions = set(re.findall(r"KEPT \w+ (\w+)\(", (PROGRAMS / source).read_text()))
    assert len(functions) == 10
    options = ["--cflags=-O3", "--target-cpu=native"]
    hotloupe("cpu", "-F", "4999", *options, source, env={"CC": compiler})
    recorded = hotloupe.json("explain", "--all")
    assert recorded["remarks"] == "used" and len(recorded["loops"]) >= 6
    assert recorded["findings"] == []
    alone = hotloupe.json("explain", *options, source, env={"CC": compiler})
    assert {loop["function"] for loop in alone["loops"]} >= functions
    assert [finding for finding in alone["findings"] if finding["function"] in functions] == []
    assert "Nothing was found to change" in hotloupe("explain", "walk_list").stdout


@pytest.fixture(scope="module")
def three_loops(module_hotloupe):
    """Has recorded slow_loops.rs as all.loupe, and as dot.loupe with only `dot` hot."""
    source = copy_source(module_hotloupe, PROGRAMS / "slow_loops.rs")
    module_hotloupe("cpu", "-F", "4999", "-o", "dot.loupe", source, "only dot; really")
    module_hotloupe("cpu", "-F", "4999", "-o", "all.loupe", source)
    return module_hotloupe


@pytest.mark.parametrize("subject", ["all.loupe", "slow_loops.rs"])
@pytest.mark.parametrize(
    "function, kind, text, advice, remark",
    [
        ("dot", "not-vectorised", ".sum()", "chunks_exact", "reorder floating-point"),
        ("dot", "dependency-chain", ".sum()", "rounded differently", None),
        ("pick", "bounds-check", "values[index]", "get_unchecked", "loop not vectorized"),
        ("shrink", "division", "/= 1.0", "let inverse", None),
    ],
)
def test_each_loop_gets_its_true_reason(three_loops, subject, function, kind, text, advice, remark):
    finding = finding_of(three_loops.json("explain", subject, function), kind)
    assert finding["line"] == line_of("slow_loops.rs", text) and finding["function"].startswith(
        f"slow_loops::{function}"
    )
    assert advice in finding["text"]
    assert remark in finding["remark"] if remark else finding["remark"] is None


def test_the_compilers_own_words_are_shown_on_request(three_loops):
    assert "cannot prove" not in sentences(three_loops("explain", "all.loupe", "dot"))
    shown = sentences(three_loops("explain", "all.loupe", "dot", "--remarks"))
    assert re.search(r"library/core/\S+ loop not vectorized: cannot prove", shown)


def test_findings_are_ranked_by_the_time_of_their_loops(three_loops):
    result = three_loops.json("explain", "all.loupe", "--all")
    values = [finding["value"] for finding in result["findings"]]
    assert len(values) >= 4 and values == sorted(values, reverse=True)
    rows = {row["name"]: row["self"] for row in three_loops.json("report", "all.loupe")["functions"]}
    assert finding_of(result, "division")["value"] == pytest.approx(rows["slow_loops::shrink"], rel=0.05)


def test_cold_code_gets_no_word(three_loops):
    result = three_loops.json("explain", "dot.loupe", "--all")
    assert kinds(result) == {"dependency-chain", "not-vectorised"}
    assert not [loop for loop in result["loops"] if re.search("pick|shrink", loop["function"])]
    assert three_loops.json("explain", "dot.loupe")["functions"] == ["slow_loops::dot"]


def test_the_bench_command_runs_as_it_is_shown(three_loops):
    words = shlex.split(finding_of(three_loops.json("explain", "dot.loupe"), "dependency-chain")["bench"])
    assert words == ["hotloupe", "bench", "slow_loops.rs", "--", "only dot; really"]
    assert len(three_loops.json("bench", "--runs=1", *words[2:])["results"]) == 1


def test_annotate_shows_findings_at_their_lines(three_loops):
    assert re.search(r"divpd.*\n.*▲ division", three_loops("annotate", "all.loupe", "shrink").stdout)
    source = three_loops("annotate", "all.loupe", "pick", "--show", "source").stdout
    assert re.search(r"values\[index\];\n +▲ bounds-check", source)
    three_loops("explain", "all.loupe", "dot")
    [listing] = three_loops.json("annotate", "all.loupe", "dot")["listings"]
    assert kinds(listing) == {"dependency-chain", "not-vectorised"}


def test_shape_and_cycles_agree_with_the_assembly_and_llvm_mca(hotloupe, folder):
    need("clang-19", "llvm-mca-19")
    source = copy_source(hotloupe, FOLDER / "add.c")
    pragma = "#pragma clang loop vectorize_width(8) interleave_count(4) unroll(disable)\n"
    text = (folder / source).read_text()
    (folder / source).write_text(
        text.replace("    for (int i = 0; i < count", pragma + "    for (int i = 0; i < count")
    )
    result = hotloupe.json("explain", source, "add", "--llvm-mca=llvm-mca-19", env={"CC": "clang-19"})
    [loop] = [loop for loop in result["loops"] if not loop["remainder"]]
    assert (loop["vector_bits"], loop["unrolling"], loop["last_line"] - loop["line"]) == (128, 4, 1)

    assembly = output("clang-19", "-O2", "-S", "-o", "-", source, cwd=folder)
    blocks = re.findall(r"(?ms)^(\.LBB0_\d+):[^\n]*\n((?:(?!^\.LBB).)*?\tjne\t\1$)", assembly)
    [body] = [body for _, body in blocks if body.count("paddw") == 4]
    report = output("llvm-mca-19", "-mcpu=native", "-iterations=1000", input=body)
    assert loop["instructions"] == int(re.search(r"Instructions: +(\d+)", report)[1]) / 1000
    assert loop["cycles"] == pytest.approx(
        int(re.search(r"Total Cycles: +(\d+)", report)[1]) / 1000, rel=0.05
    )


def test_the_model_names_the_bottleneck_and_its_assumption(three_loops):
    need("llvm-mca-19")
    [dot] = three_loops.json("explain", "all.loupe", "dot")["loops"]
    [shrink] = three_loops.json("explain", "all.loupe", "shrink")["loops"]
    assert dot["bottleneck_kind"] == "dependency-chain"
    assert shrink["bottleneck_kind"] == "port" and "divpd" in shrink["bottleneck"]
    assert "assumes that every load hits the cache" in sentences(three_loops("explain", "all.loupe"))


def test_without_llvm_mca_the_package_is_named(three_loops):
    result = three_loops.json("explain", "all.loupe", "shrink", "--llvm-mca=/nonexistent/llvm-mca")
    assert "division" in kinds(result) and result["loops"][0]["cycles"] is None
    assert any("package llvm" in note for note in result["notes"])


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_reasons_for_a_call_and_a_loop_in_c(hotloupe, folder, compiler):
    need(compiler)
    (folder / "calls.c").write_text(
        "int elsewhere(int);\n"
        "__attribute__((noinline)) int square(int x) { return x * x; }\n"
        "void both(int *a, int n) {\n"
        "    for (int i = 0; i < n; i++)\n"
        "        a[i] = square(a[i]) + elsewhere(i);\n"
        "}\n"
    )
    result = hotloupe.json("explain", "calls.c", "both", env={"CC": compiler})
    finding = finding_of(result, "not-inlined")
    assert finding["line"] == 5 and "square" in finding["evidence"] and "static inline" in finding["change"]
    reasons = {call["callee"]: call["reason"] for call in result["calls"]}
    assert "marked" in reasons["square"] and "marked" not in reasons.get("elsewhere", "")
    assert "calls a function" in result["loops"][0]["reason"]


def test_a_call_has_its_reason_when_a_header_renames_the_function(hotloupe, folder):
    (folder / "scan.c").write_text(
        "#include <stdio.h>\n"
        "void scan(char **texts, int *numbers, int n) {\n"
        "    for (int i = 0; i < n; i++)\n"
        '        sscanf(texts[i], "%d", &numbers[i]);\n'
        "}\n"
    )
    [call] = hotloupe.json("explain", "scan.c", "scan", env={"CC": "gcc"})["calls"]
    assert "sscanf" in call["callee"] and call["reason"]


@pytest.mark.parametrize(
    "source, compiler, flagged",
    [("checks.rs", "rustc", {"in_vector", "in_range", "swapped"}), ("checks.cpp", "g++", {"in_vector"})],
)
def test_a_bounds_check_is_a_finding_only_where_the_line_wrote_the_index(
    hotloupe, program, source, compiler, flagged
):
    binary = program(source, compiler)
    assert "bounds check" in hotloupe("asm", binary, "in_library").stdout
    found = {
        function
        for function in {"in_library", *flagged}
        if "bounds-check" in kinds(hotloupe.json("explain", binary, function))
    }
    assert found == flagged


def test_a_small_hot_function_is_explained_at_its_caller(hotloupe):
    hotloupe("cpu", "-F", "4999", copy_source(hotloupe, FOLDER / "clamp.rs"))
    finding = finding_of(hotloupe.json("explain", "limit"), "not-inlined")
    assert finding["function"] == "clamp::clamp" and "#[inline]" in finding["change"]


def test_a_loop_around_a_jump_table_is_found_in_a_recording(hotloupe, program):
    assert "hotloupe explain interpret" in hotloupe("cpu", "-F", "4999", program("dispatch.c", "gcc")).stderr
    result = hotloupe.json("explain")
    assert result["loops"][0]["value"] > 0.9 * result["total"]
    assert finding_of(result, "division")["line"] == line_of("dispatch.c", "/ divisor")


@pytest.mark.slow
def test_the_division_of_cpythons_big_integers_is_found(hotloupe):
    need("/usr/bin/python3.11")
    hotloupe("cpu", "/usr/bin/python3.11", "-c", "n = 7**100_000\nfor _ in range(10_000): n % 1_000_003")
    result = hotloupe.json("explain")
    [finding] = result["findings"]
    assert (finding["kind"], finding["function"]) == ("division", "inplace_rem1")
    assert finding["value"] > 0.5 * result["total"]


def counting_compiler(folder):
    """A compiler that leaves a line in `calls` each time that it is run."""
    script = folder / "counting-cc"
    script.write_text(f'#!/bin/sh\necho >>{folder}/calls\nexec gcc "$@"\n')
    script.chmod(0o755)
    return {"CC": str(script)}


def test_only_a_remembered_or_named_target_is_built(hotloupe, folder):
    source = copy_source(hotloupe, FOLDER / "add.c")
    compiler = counting_compiler(folder)
    hotloupe("cpu", "-o", "add.loupe", source, env=compiler)
    (folder / "calls").unlink()

    elsewhere = {**compiler, "XDG_CACHE_HOME": str(folder / "other-cache")}
    strangers = hotloupe.json("explain", "add.loupe", env=elsewhere)
    assert strangers["remarks"] == "none" and strangers["loops"]
    assert any("--rebuild TARGET" in note for note in strangers["notes"])
    assert hotloupe.json("explain", "add.loupe", "--no-rebuild")["remarks"] == "none"
    assert not (folder / "calls").exists()

    assert "not-vectorised" in kinds(hotloupe.json("explain", "add.loupe"))
    assert (folder / "calls").exists()
    assert "not-vectorised" in kinds(
        hotloupe.json("explain", "add.loupe", "--rebuild", source, env=elsewhere)
    )


def test_a_target_is_remembered_with_its_folder_and_flags(hotloupe, folder):
    hotloupe("cpu", "-o", "b.loupe", "--cflags=-O3", copy_source(hotloupe, FOLDER / "brighten.cpp"))
    result = hotloupe.json("explain", folder / "b.loupe", cwd="/")
    assert result["remarks"] == "used"
    assert (
        finding_of(result, "not-vectorised")["bench"]
        == f"cd {folder} && hotloupe bench --cflags=-O3 brighten.cpp"
    )


@pytest.mark.parametrize(
    "old, new, outcome, warning",
    [
        ("sums[i] + more[i]", "sums[i] - more[i]", "code-changed", "code-changed"),
        ("#include", "\n#include", "code-changed", "code-changed"),
        ("#include", "#error", "failed", "no-remarks"),
    ],
)
def test_remarks_on_other_code_are_left_out(hotloupe, folder, old, new, outcome, warning):
    source = copy_source(hotloupe, FOLDER / "add.c")
    hotloupe("cpu", source)
    (folder / source).write_text((folder / source).read_text().replace(old, new))
    result = hotloupe.json("explain")
    assert result["remarks"] == outcome and warning in warning_kinds(result)
    assert [loop["reason"] for loop in result["loops"]] == [None]


@pytest.mark.slow
def test_a_cargo_project_gives_remarks_on_its_library(hotloupe, folder):
    need("cargo")
    hotloupe.as_self = True
    (folder / "src").mkdir()
    (folder / "Cargo.toml").write_text('[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n')
    library, main = (PROGRAMS / "slow_loops.rs").read_text().split("fn main")
    (folder / "src/lib.rs").write_text(
        library.replace("\nfn ", "\npub fn ").replace("use std", "pub use std")
    )
    (folder / "src/main.rs").write_text(f"use sums::*;\nfn main{main}")
    hotloupe("cpu", ".", "dot")
    for _ in range(2):
        finding = finding_of(hotloupe.json("explain"), "not-vectorised")
        assert finding["file"].endswith("src/lib.rs")
    assert finding["bench"] == "hotloupe bench --bin=sums . -- dot"
    assert len(hotloupe.json("bench", "--runs=1", *shlex.split(finding["bench"])[2:])["results"]) == 1
    assert "not-vectorised" in kinds(hotloupe.json("explain", ".", "dot"))
    assert not (folder / "target/release").exists()


def test_a_bare_binary_gets_all_but_the_remarks(hotloupe, program):
    result = hotloupe.json("explain", program(FOLDER / "scale.c", "gcc"), "scale")
    assert "division" in kinds(result) and result["remarks"] == "none"
    assert any("Name its project or its source file" in note for note in result["notes"])


def test_unoptimised_code_is_called_so(hotloupe, program):
    result = hotloupe.json("explain", program(FOLDER / "add.c", "gcc", "-O0"), "add")
    assert result["findings"] == [] and any("unoptimised" in note for note in result["notes"])


def test_another_architecture_gets_its_loops_and_a_note(hotloupe, folder):
    need("clang-19")
    (folder / "halve.c").write_text(
        "void halve(int *a, int n, int d) {\n    while (n--)\n        a[n] /= d;\n}\n"
    )
    result = hotloupe.json(
        "explain", "halve.c", "halve", "--target=aarch64-linux-gnu", env={"CC": "clang-19"}
    )
    assert result["findings"] == [] and result["loops"][0]["line"] == 2
    assert any("no rules for aarch64" in note and "divisions" in note for note in result["notes"])


@pytest.mark.slow
def test_a_jit_gets_its_loops_and_a_note(hotloupe):
    need("node")
    hotloupe("cpu", "node", copy_source(hotloupe, PROGRAMS / "split.js"))
    result = hotloupe.json("explain")
    assert result["findings"] == [] and result["loops"]
    assert any("no rules for a JIT" in note for note in result["notes"])


def test_a_wall_recording_is_explained_by_its_running_time(hotloupe, program):
    hotloupe("wall", program(FOLDER / "scale.c", "gcc"))
    result = hotloupe.json("explain")
    assert result["metric"] == "cpu" and "division" in kinds(result)


def test_what_cannot_be_explained_gets_an_error(hotloupe, folder, program):
    assert "hotloupe cpu" in hotloupe("explain", status=1).stderr
    (folder / "names.folded").write_text("main;work 5\n")
    assert "no machine code" in hotloupe("explain", "names.folded", status=1).stderr
    binary = program(FOLDER / "scale.c", "gcc")
    assert "no function" in hotloupe("explain", binary, "absent", status=1).stderr
    assert "is for a recording" in hotloupe("explain", binary, "--rebuild=.", status=2).stderr
    assert "do not apply" in hotloupe("explain", "names.folded", "--cflags=-O3", status=2).stderr
    hotloupe("heap", binary)
    assert "CPU time went" in hotloupe("explain", status=1).stderr


def test_a_file_without_main_is_not_offered_to_bench(hotloupe, folder):
    (folder / "part.c").write_text(
        "void halve(double *x, int n, double by) { for (int i = 0; i < n; i++) x[i] /= by; }\n"
        "static int unused(int x) { return x + 1; }\n"
    )
    result = hotloupe.json("explain", "part.c")
    assert finding_of(result, "division")["bench"] == "hotloupe bench PROGRAM"
    assert [note for note in result["notes"] if "no main function" in note]
    assert not [note for note in result["notes"] if "unused" in note]


def test_a_caveat_is_worded_for_the_language(three_loops):
    if not HAS_AVX2:
        pytest.skip("this processor has no wider vectors")
    text = finding_of(three_loops.json("explain", "slow_loops.rs", "shrink"), "narrow-vectors")["text"]
    assert text.endswith("no longer runs on older processors.")

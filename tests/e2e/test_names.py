"""The names that functions are shown under and are found by, whatever the compiler made of them."""

import re
import shutil

import pytest

from support import BUILD, PROGRAMS, line_of, output

slow = pytest.mark.slow
CLANG = ("clang++-19", "-std=c++20")
CONSTRAINED = {
    f"app::{name}" for name in ("with_concept", "with_default", "with_clause", "with_auto", "Box::get")
}


def hot_rows(report, least=0.02):
    """Without the dynamic loader, whose share of a short run may be that large too."""
    rows = [row for row in report["functions"] if not row["module"].startswith("ld-linux")]
    return [row for row in rows if row["self"] > least * report["total"]]


def hot_names(report):
    return {row["name"] for row in hot_rows(report)}


COROUTINE_BUILDS = [
    ("g++",),
    pytest.param(("g++", "-g1"), marks=slow),
    pytest.param(("g++", "-g0"), marks=slow),
    pytest.param(("g++", "-flto"), marks=slow),
    pytest.param(("clang++-19",), marks=slow),
    pytest.param(("clang++-19", "-g0", "-fno-inline"), marks=slow),
]


@pytest.mark.parametrize("how", [*COROUTINE_BUILDS, pytest.param(("clang++-19", "-O0"), marks=slow)], ids=str)
def test_the_parts_of_a_coroutine_are_one_function(hotloupe, program, how):
    functions = hotloupe.json("asm", program("coroutines.cpp", *how, "-std=c++20"))["functions"]
    assert sum(row["name"].startswith("main::{closure") for row in functions) == 1
    others = re.compile(r"main|Task::|std::")
    assert sorted(row["name"] + row["signature"] for row in functions if not others.match(row["name"])) == [
        "Server::peek(unsigned long) const",
        "Server::serve(unsigned long)",
        "Server::start(unsigned long)",
        "Server::take(_)",
        "count(unsigned long)",
        "hidden(unsigned long)",
        "local(unsigned char)",
        "local(unsigned long)",
        "net::send(unsigned long)",
    ]


@pytest.mark.parametrize("how", COROUTINE_BUILDS, ids=str)
def test_a_coroutine_is_the_function_that_was_written(hotloupe, program, how):
    report = hotloupe.record("-F", 5000, program("coroutines.cpp", *how, "-std=c++20"))
    assert hot_names(report) == {"Server::serve", "count"}
    assert all(row["own"] and not row["same_code_as"] for row in hot_rows(report))
    if "-g0" not in how:
        hottest = {
            row["function"]: row["line"] for row in reversed(hotloupe.json("report", "--lines")["lines"])
        }
        # How the samples fall between a loop's head and its body is up to the processor.
        for name, mark in ("Server::serve", "// serving"), ("count", "// counting"):
            body = line_of("coroutines.cpp", mark)
            assert hottest[name] in (body - 1, body)


@pytest.mark.parametrize(
    "flag", ["-g", *(pytest.param(flag, marks=slow) for flag in ("-g1", "-g0", "-flto"))]
)
def test_an_openmp_region_counts_as_its_function(hotloupe, program, flag):
    hotloupe("cpu", "-F", 5000, program("regions.cpp", "g++", "-fopenmp", flag))
    report = hotloupe.json("report", "--hide", "^mix$")
    assert sorted(row["name"] for row in hot_rows(report)) == ["relax", "solve"]


@slow
@pytest.mark.parametrize("compiler", ["clang++", "clang++-19"])
def test_clangs_openmp_regions_are_copies_of_their_function(hotloupe, program, compiler):
    code = program("regions.cpp", compiler, "-fopenmp", "-c")
    assert not [row for row in hotloupe.json("asm", code)["functions"] if "omp" in row["name"]]
    for name in ("solve", "relax"):
        listings = hotloupe.json("asm", code, name)["listings"]
        assert any(
            one.get("inlined_from") == "mix" for listing in listings for one in listing["instructions"]
        )


@pytest.mark.parametrize(
    "level", ["-g", pytest.param("-gline-tables-only", marks=slow), pytest.param("-g0", marks=slow)]
)
def test_constrained_templates_have_their_names(hotloupe, program, level):
    binary = program("constraints.cpp", *CLANG, level)
    assert hot_names(hotloupe.record("-F", 5000, binary)) == CONSTRAINED
    (listing,) = hotloupe.json("asm", binary, "app::with_default")["listings"]
    assert listing["instance"] == "app::with_default" + ("<long, 0>(long)" if level == "-g" else "<...>(_)")
    callees = {
        one.get("callee") for one in hotloupe.json("asm", binary, "main")["listings"][0]["instructions"]
    }
    assert callees >= CONSTRAINED


@slow
def test_outlines_agree_with_both_demanglers(program):
    symbols = re.findall(r" [TtWw] (_Z\S+)", output("nm", program("constraints.cpp", *CLANG, "-O0")))
    text = "".join(f"{symbol}\n" for symbol in symbols)
    ours = [line.split("\t") for line in output(BUILD / "tests/names", input=text).splitlines()]
    by_gnu, by_llvm = (output(tool, input=text).splitlines() for tool in ("c++filt", "llvm-cxxfilt-19"))
    assert len(symbols) > 300
    for symbol, (name, outlined), gnu, llvm in zip(symbols, ours, by_gnu, by_llvm, strict=True):
        assert outlined, symbol
        # An outline spells neither a conversion's type, nor the class that a constructor is inherited from.
        if "operator T" in outlined or re.search("CI[12]", symbol):
            continue
        assert gnu == symbol or outlined == name, symbol
        if llvm != symbol:
            in_order = ".*".join(re.escape(part) for part in name.split("::") if not part.startswith("{"))
            assert re.search(in_order, llvm), symbol


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++-19", marks=slow)])
def test_names_match_with_and_without_inline_namespaces(hotloupe, program, compiler):
    binary = program("namesakes.cpp", compiler)
    report = hotloupe.record("-F", 5000, binary)
    assert hot_names(report) >= {"lib::Lexer::scan", "lib::parse", "lib::detail::latest::hidden"}
    for typed, name in [
        ("lib::Lexer::scan", "lib::Lexer::scan"),
        ("lib::latest::Lexer::scan", "lib::Lexer::scan"),
        ("lib::json_abi_v3_11_2::parse", "lib::parse"),
    ]:
        assert [one["function"] for one in hotloupe.json("asm", binary, typed)["listings"]] == [name]
        assert hotloupe.json("report", "--focus", typed)["functions"][0]["name"] == name
    assert hotloupe.json("report", "--focus", "lib::detail::hidden")["total"] == 0
    assert hotloupe.json("asm", binary, "lib::Lexer::Lexer")["listings"][0]["same_code_as"] == []


@slow
def test_symbols_match_without_versions_and_by_standard_typedefs(hotloupe, program):
    binary = program("namesakes.cpp", "g++", "-g0", "-static")
    hotloupe("cpu", "-F", 5000, binary)
    for typed, name in [
        ("lib::parse", "lib::json_abi_v3_11_2::parse"),
        ("std::string::find_first_not_of", "std::basic_string::find_first_not_of"),
    ]:
        assert name in {one["function"] for one in hotloupe.json("asm", binary, typed, "--all")["listings"]}
        assert hotloupe.json("report", "--focus", typed)["functions"][0]["name"].startswith(name)
    assert hot_names(hotloupe.json("report", "--frames", "all")) >= {
        "main::{closure} #1",
        "main::{closure} #2",
    }


@pytest.mark.parametrize(
    "how", [("g++",), pytest.param(("clang++-19", "-gline-tables-only"), marks=slow)], ids=str
)
def test_specialisations_have_a_row_each_and_instances_share_one(hotloupe, program, how):
    rows = hot_rows(hotloupe.record("-F", 5000, program("namesakes.cpp", *how)))
    expected = [line_of("namesakes.cpp", text) for text in ("encode(int)", "encode(T *)")]
    assert sorted(row["line"] for row in rows if row["name"] == "Codec::encode") == expected


@slow
@pytest.mark.parametrize("has_source", [True, False])
@pytest.mark.parametrize("level", ["full", "line-tables-only"])
def test_rust_functions_have_one_row_each(hotloupe, folder, level, has_source):
    source = shutil.copy2(PROGRAMS / "namesakes.rs", folder / "namesakes.rs")
    output("rustc", "-O", f"-Cdebuginfo={level}", "--edition=2021", source, cwd=folder)
    if not has_source:
        source.unlink()
    rows = hot_rows(hotloupe.record("-F", 5000, "./namesakes"))
    # With neither scopes nor source, nothing names the body of an `async fn`.
    later = "later" if has_source or level == "full" else "{closure}"
    names = [re.sub(r":\d+", "", row["name"]).split("::")[-1] for row in rows]
    assert sorted(names) == ["both_ways", "churn", "churn", later]
    if has_source:
        assert len(hotloupe.json("asm", "./namesakes", "later")["listings"]) >= 2


@pytest.mark.parametrize("target", ["linked", pytest.param("source", marks=slow)])
def test_a_rust_string_ends_at_its_length(hotloupe, program, target):
    binary = program("strings.rs", "rustc")
    hotloupe.as_self = True

    def constants(function):
        listings = hotloupe.json("asm", binary if target == "linked" else f"{binary}.rs", function)[
            "listings"
        ]
        return {one["constant"] for one in listings[0]["instructions"] if "constant" in one}

    assert constants("chosen") == {'"alpha"', '"the other"'}
    # Before 1.93, a template is an array of strings.
    if tuple(map(int, output("rustc", "-V").split()[1].split(".")[:2])) >= (1, 93):
        assert constants("printed") == {r'"plain text\n"', r'"{} units and {} more\n"'}


def test_a_dependencys_path_starts_at_its_package(hotloupe, program):
    crate = "/home/me/.cargo/registry/src/index-0123456789abcdef/ratio-1.2.3/src/deep"
    hotloupe("cpu", program("ratio.rs", "rustc", f"--remap-path-prefix=={crate}"))
    assert " ratio-1.2.3/src/deep/ratio.rs:" in hotloupe("report").stdout
    assert " ratio-1.2.3/src/deep/ratio.rs:" in hotloupe("annotate", "called").stdout


@pytest.mark.parametrize(
    "place, is_own",
    [
        ("include", True),
        ("sysroot/usr/include", False),
        ("build/gcc/include", False),
        ("vcpkg/include", False),
    ],
)
def test_the_folder_of_a_header_says_whose_its_functions_are(hotloupe, place, is_own):
    headers = hotloupe.folder / place
    headers.mkdir(parents=True)
    (headers / "mix.h").write_text("static inline int mix(int x) { return x * x * 31 + 7; }\n")
    (hotloupe.folder / "main.c").write_text(
        '#include "mix.h"\nint main(int count, char **words) { return mix(count); }\n'
    )
    output("gcc", "-O2", "-g", f"-I{headers}", "main.c", "-o", "program", cwd=hotloupe.folder)
    names = {row["name"] for row in hotloupe.json("asm", "./program")["functions"]}
    assert names == ({"main", "mix"} if is_own else {"main"})

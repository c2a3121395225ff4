"""`hotloupe trace --no-inline`: the chosen functions become real calls, and the rest stays optimised."""

import shutil

import pytest

from support import PROGRAMS, need, output
from traces import figures, trace

SOURCES = {"c": "tiny_functions.c", "c++": "tiny_functions.cpp", "rust": "tiny_functions.rs"}
slow = pytest.mark.slow


def copy_source(hotloupe, language, compiler="gcc"):
    need(compiler.split()[0])
    hotloupe.environment.update(CC=compiler, CXX=compiler)
    hotloupe.as_self = True
    shutil.copy(PROGRAMS / SOURCES[language], hotloupe.folder)
    return SOURCES[language]


def symbols_of_rebuilt(traced):
    """The programs print their own path on the first line of their standard error."""
    (path,) = [line.removeprefix("running ") for line in traced.stderr.splitlines() if "running /" in line]
    return output("nm", "--demangle", "--defined-only", path)


@pytest.mark.parametrize(
    "language, compiler",
    [
        ("c", "gcc"),
        ("c", "clang"),
        pytest.param("c", "clang -flto -fuse-ld=lld", marks=slow),
        pytest.param("c", "clang-19 -DALWAYS_INLINE", marks=slow),
        pytest.param("c++", "g++", marks=slow),
        pytest.param("c++", "clang++", marks=slow),
        pytest.param("rust", "rustc", marks=slow),
    ],
)
def test_all_of_the_users_functions_are_counted(hotloupe, language, compiler):
    traced = trace(hotloupe, "--no-inline", copy_source(hotloupe, language, compiler))
    traced.assert_calls(twice=2000, next=1000)
    assert traced.report["rebuilt"] and "rebuilt" in traced.stderr
    assert figures(traced.stdout)["sum"] == sum(2 * 2 * i + 1 for i in range(1000))
    assert "still inlined" not in traced.stderr
    assert ("-fno-inline" in traced.stderr) == (compiler == "g++")


@pytest.mark.parametrize("language, compiler", [("c", "clang"), pytest.param("rust", "rustc", marks=slow)])
def test_only_the_named_functions_stay_calls(hotloupe, language, compiler):
    source = copy_source(hotloupe, language, compiler)
    traced = trace(hotloupe, "--no-inline", "--function", "twice", source)
    traced.assert_calls(twice=2000)
    symbols = symbols_of_rebuilt(traced)
    assert "twice\n" in symbols and "tiny_functions::next" not in symbols and " next\n" not in symbols


@slow
@pytest.mark.parametrize("function, inlines_the_rest", [("next", True), ("twice", False)])
def test_gcc_inlines_nothing_only_if_a_function_needs_that(hotloupe, function, inlines_the_rest):
    """Only `twice` is declared inline."""
    source = copy_source(hotloupe, "c++", "g++")
    traced = trace(hotloupe, "--no-inline", "--function", function, source)
    assert traced[function]["calls"] == {"next": 1000, "twice": 2000}[function]
    assert ("::operator[]" not in symbols_of_rebuilt(traced)) == inlines_the_rest
    assert ("-fno-inline" not in traced.stderr) == inlines_the_rest


def test_a_function_that_is_still_inlined_gets_a_warning(hotloupe):
    source = copy_source(hotloupe, "c")
    traced = trace(hotloupe, "--no-inline", "--cflags=-DALWAYS_INLINE", source)
    assert "still inlined or removed twice\n" in traced.stderr
    traced.assert_calls(next=1000)


@slow
def test_a_workspace_is_rebuilt_for_each_choice_and_its_usual_build_is_left_alone(hotloupe):
    """The workspace has LTO. `product` is generic, and `area` is compiled in the library."""
    need("cargo")
    hotloupe.as_self = True
    for name in "RUSTFLAGS", "CARGO_TARGET_DIR":
        hotloupe.environment.pop(name, None)
    shutil.copytree(PROGRAMS / "workspace", hotloupe.folder, dirs_exist_ok=True)
    (hotloupe.folder / ".cargo").mkdir()
    (hotloupe.folder / ".cargo/config.toml").write_text('[build]\nrustflags = "--cfg from_config"\n')
    usual = hotloupe("cpu", ".").stdout
    assert " 7001 " in usual

    for function, calls, compiles in ("product", 2, True), ("area", 1, True), ("area", 1, False):
        traced = trace(hotloupe, "--no-inline", "--function", function, ".")
        traced.assert_calls(**{function: calls})
        assert traced.stdout == usual and "still inlined" not in traced.stderr
        assert ("Compiling" in traced.stderr) == compiles
    assert "Compiling" not in hotloupe("cpu", ".").stderr
    assert not (hotloupe.folder / "target/release").exists()


def test_a_compiled_file_is_refused(hotloupe, program):
    result = hotloupe("trace", "--no-inline", program(SOURCES["c"], "gcc"), status=2)
    assert "already compiled" in result.stderr and result.stdout == ""


def test_csharp_is_refused(hotloupe):
    (hotloupe.folder / "main.cs").write_text("class Program { static void Main() {} }\n")
    assert "C, C++ and Rust" in hotloupe("trace", "--no-inline", "main.cs", status=2).stderr


def test_an_address_is_refused(hotloupe):
    result = hotloupe("trace", "--no-inline", "--function", "0x1139", copy_source(hotloupe, "c"), status=2)
    assert "give the function's name" in result.stderr


def test_a_misspelt_function_gets_suggestions(hotloupe):
    result = hotloupe("trace", "--no-inline", "--function", "twcie", copy_source(hotloupe, "c"), status=2)
    assert "twice" in result.stderr and result.stdout == ""

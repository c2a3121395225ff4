"""`hotloupe trace` in shared libraries: the user's, linked or loaded later, and the system's."""

import pytest

from traces import figures, trace


@pytest.fixture
def library(program):
    return lambda name: program("library.c", "gcc", "-shared", "-fPIC", f"-DNAME={name}")


@pytest.mark.parametrize("flags", [[], ["-fno-pie", "-no-pie"]], ids=["pie", "no-pie"])
def test_linked_library(hotloupe, program, library, flags):
    traced = trace(hotloupe, program("library_user.c", "gcc", "-DLINKED", library("linked"), *flags))
    traced.assert_calls(main=1, enter_library=1, linked=1000, stir=1000)
    assert traced["stir"]["slowest"][0]["callers"] == ["linked", "enter_library", "main"]


def test_library_that_is_loaded_again(hotloupe, program, library):
    traced = trace(hotloupe, program("library_user.c", "gcc"), *[library("first")] * 3)
    traced.assert_calls(enter_library=3, first=300, stir=300)


def test_libraries_that_take_turns_at_one_address(hotloupe, program, library):
    first, other = library("first"), library("other")
    traced = trace(hotloupe, program("library_user.c", "gcc"), first, other, first)
    traced.assert_calls(first=200, other=100)


def test_dlopen_still_searches_its_callers_run_path(hotloupe, program, library):
    first = library("first")
    user = program("library_user.c", "gcc", f"-Wl,--enable-new-dtags,-rpath,{first.parent}")
    trace(hotloupe, user, first.name).assert_calls(first=100)


def test_a_function_of_libc_is_traced_only_on_request(hotloupe, program):
    command = [program("calls.c", "gcc"), "sort"]
    for options in [], ["--all"]:
        traced = trace(hotloupe, *options, *command)
        traced.assert_calls(compare=figures(traced.stdout)["comparisons"])
        assert ("qsort" in traced.names) == bool(options)
    traced = trace(hotloupe, "--function", "qsort", "--function", "compare", *command)
    traced.assert_calls(qsort=50, compare=figures(traced.stdout)["comparisons"])
    assert traced.names == {"qsort", "compare"}

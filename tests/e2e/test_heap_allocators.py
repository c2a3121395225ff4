"""`hotloupe heap` gives the same answer under any allocator, or says that it could not see it."""

import os
import shutil

import pytest
from test_heap import findings, record, site
from test_heap_agent import library

from support import DEV_CACHE, PROGRAMS, line_of, output, warning_kinds

SOURCE = "allocators.cpp"
CXX_SITES = ["// grown", "// nodes", "// zeroed", "// resized", "// after a throw"]
RUST_SITES = ["// grown", "// boxed", "// zeroed", "// aligned"]
# Building an allocator's C code takes most of a minute, so that is kept between runs.
TARGET = DEV_CACHE / "allocators-target"


def figures(report, texts, source=SOURCE, keys=("allocations", "bytes", "reallocs", "leaked", "unreachable")):
    assert warning_kinds(report) == set()
    return {text: [site(report, text, source)[key] for key in keys] for text in texts}


def prefixed_jemalloc():
    """The crate's own build takes minutes, so it gets the system's archive, with its own prefix."""
    archive = TARGET / "libjemalloc.a"
    if not archive.exists():
        TARGET.mkdir(parents=True, exist_ok=True)
        names = "malloc calloc realloc free posix_memalign aligned_alloc memalign valloc malloc_usable_size"
        names += " mallocx rallocx xallocx sallocx dallocx sdallocx nallocx mallctl"
        renames = [f"--redefine-sym={name}=_rjem_{name}" for name in names.split()]
        output("objcopy", *renames, library("libjemalloc_pic.a"), archive)
    return archive


def build_rust(folder, profile, feature):
    project = shutil.copytree(PROGRAMS / "allocators", folder / "allocators", dirs_exist_ok=True)
    options = ["--profile", profile, "--features", feature, "--target-dir", TARGET]
    env = {**os.environ, "CFLAGS": "-g0", "JEMALLOC_OVERRIDE": str(prefixed_jemalloc())}
    output("cargo", "build", "-q", "--locked", *options, cwd=project, env=env)
    return shutil.copy(TARGET / profile / "allocators", folder / f"{profile}-{feature}")


@pytest.fixture(scope="module")
def with_glibc(module_hotloupe, program):
    return record(module_hotloupe, program(SOURCE, "g++"))


@pytest.mark.parametrize(
    "name",
    [
        "libjemalloc_pic.a",
        "libjemalloc.so",
        "libmimalloc.so",
        "libtcmalloc_minimal.a",
        "libtcmalloc_minimal.so",
    ],
)
def test_cxx_sites_are_the_same_under_a_library(hotloupe, program, with_glibc, name):
    binary = program(
        SOURCE,
        "g++",
        "-Wl,--no-as-needed",
        str(library(name)),
        "-lm",
        *(["-DNEW_ABORTS"] * ("mimalloc" in name)),
    )
    assert figures(record(hotloupe, binary), CXX_SITES) == figures(with_glibc, CXX_SITES)


@pytest.mark.slow
@pytest.mark.xdist_group("allocators")
def test_cxx_sites_are_the_same_under_static_mimalloc(hotloupe, program, with_glibc):
    build_rust(hotloupe.folder, "release", "mimalloc")
    crates = sorted((DEV_CACHE.home() / ".cargo/registry/src").glob("*/libmimalloc-sys-*"))
    source = sorted(crates[-1].rglob("static.c"))[-1]
    flags = ["-O2", "-DMI_MALLOC_OVERRIDE", "-DNDEBUG", f"-I{source.parents[1]}/include"]
    output("g++", "-c", "-x", "c++", *flags, source, "-o", hotloupe.folder / "mimalloc.o")
    binary = program(SOURCE, "g++", str(hotloupe.folder / "mimalloc.o"))
    assert figures(record(hotloupe, binary), CXX_SITES) == figures(with_glibc, CXX_SITES)


@pytest.mark.parametrize(
    "how",
    [("g++", "-DOWN_NEW"), ("clang++", "-DOWN_NEW", "-flto", "-fuse-ld=lld"), ("g++", "-DOWN_MALLOC"),
     ("g++", "-static-libstdc++")],
)  # fmt: skip
def test_cxx_sites_are_the_same_under_the_programs_own(hotloupe, program, with_glibc, how):
    assert figures(record(hotloupe, program(SOURCE, *how)), CXX_SITES) == figures(with_glibc, CXX_SITES)


def test_wrapper_with_a_header_is_counted_once_and_leaks_nothing(hotloupe, program):
    nodes = site(record(hotloupe, program(SOURCE, "g++", "-DHEADER_NEW", "-w")), "// nodes", SOURCE)
    assert (nodes["allocations"], nodes["bytes"], nodes["leaked"]) == (60000, 60000 * (48 + 16), 0)


@pytest.mark.slow
@pytest.mark.xdist_group("allocators")
@pytest.mark.parametrize(
    "profile, features",
    [("release", ["mimalloc", "tikv-jemallocator", "pool"]), ("lto", ["mimalloc", "pool", "counting"])],
)
def test_rust_sites_are_the_same_under_any_global_allocator(hotloupe, profile, features):
    def measure(feature):
        report = record(hotloupe, build_rust(hotloupe.folder, profile, feature))
        return figures(report, RUST_SITES, "allocators/src/main.rs", ("allocations", "bytes", "leaked"))

    usual = measure("")
    assert usual["// boxed"] == [6000, 240000, 0]
    assert {feature: measure(feature) for feature in features} == dict.fromkeys(features, usual)


@pytest.mark.parametrize(
    "how, words, cause",
    [
        ((SOURCE, "g++", "-DOWN_NEW", "-DENTRY=", "-O3"), [], "was inlined"),
        (("bump.rs", "rustc"), [], "#[global_allocator]"),
        (("bump.rs", "rustc", "-Clto"), [], "#[global_allocator]"),
        ((SOURCE, "g++"), ["sbrk"], "sbrk"),
    ],
)
def test_hidden_allocator_is_said_and_passes_no_budget(hotloupe, program, how, words, cause):
    said = hotloupe("heap", "--max-peak", "1GB", program(*how), *words, status=125).stderr
    assert cause in said and "that were resident" in said
    assert "not fully seen" in hotloupe("report").stdout
    assert hotloupe.json("report")["heap"]["unreachable"] is None


def test_stripped_allocator_is_named(hotloupe, program):
    binary = program(SOURCE, "g++", "-s", str(library("libjemalloc_pic.a")), "-lm", "-Wl,--exclude-libs,ALL")
    assert "jemalloc linked in" in hotloupe("heap", "--max-peak", "1GB", binary, status=125).stderr


@pytest.mark.parametrize("flags", [[], ["-static-libstdc++"], ["-DHEADER_NEW", "-w"]])
def test_stacks_static_data_and_own_mappings_raise_no_alarm(hotloupe, program, flags):
    report = record(hotloupe, "--max-peak", "1MB", program(SOURCE, "g++", *flags), "other-memory")
    assert max(size for _, size in report["heap"]["rss"]) > 80 << 20 and warning_kinds(report) == set()


def test_operator_new_is_part_of_the_allocator(module_hotloupe, with_glibc):
    assert not any("operator new" in row["name"] for row in with_glibc["functions"])
    assert "points.push_back" in module_hotloupe("annotate").stdout


def test_a_type_is_spelled_as_a_programmer_writes_it(hotloupe):
    (hotloupe.folder / "names.cpp").write_text(
        """#include <string>
        #include <vector>
        std::vector<std::pair<int, std::string>> names;
        int main() { names.reserve(10000); }"""
    )
    hotloupe.as_self = True
    largest = record(hotloupe, "names.cpp")["heap"]["sites"][0]
    assert largest["type"] == "std::pair<int, std::string>"


def test_sites_have_types_and_advice_that_fits(hotloupe, program, with_glibc):
    grown, nodes = (site(with_glibc, text, SOURCE) for text in ("// grown", "// nodes"))
    assert grown["type"] == "Point" and nodes["type"].startswith("std::_Rb_tree_node<std::pair<")
    assert [kind for kind, line in findings(with_glibc) if line == nodes["line"]] == ["small-blocks"]
    (finding,) = record(hotloupe, program(SOURCE, "g++"), "stream")["findings"]
    assert finding["line"] == line_of(SOURCE, "// streamed") and "has no reserve()" in finding["text"]


def test_timeline_of_a_site_has_its_true_maximum(hotloupe, program):
    heap = record(hotloupe, program(SOURCE, "g++"), "overlap")["heap"]
    (line,) = [s for s in heap["site_timelines"] if s["line"] == line_of(SOURCE, "// overlapping")]
    assert max(size for _, size in line["timeline"]) == 2000000

"""The counts of `hotloupe trace` in optimised builds, against Callgrind and gcov."""

from dataclasses import dataclass

import pytest

from call_oracles import callgrind, gcov
from support import PROGRAMS, output
from traces import trace


@dataclass
class Subject:
    sources: list[str]
    # Functions that are never inlined; those that keep a loop when they are; and the other inlined ones.
    real: str
    loops: str
    others: str

    def build(self, program, compiler, *flags):
        first, *more = self.sources
        include = [f"-I{PROGRAMS}", *(PROGRAMS / source for source in more)] if more else []
        return program(first, compiler, *include, *flags)

    @property
    def functions(self):
        return f"{self.real} {self.loops} {self.others}".split()


C = Subject(
    ["inlined.c", "inlined_codec.c"],
    real="main make_record parse_record filter pack overflow",
    loops="skip_spaces parse_number sum blend rescale find sort insert interpret count_digits "
    "run_length encode_runs put_varint adler",
    others="draw parse_field fold_bytes apply",
)
CXX = Subject(
    ["inlined.cpp"],
    real="main make_edges span explore",
    loops="root total relax first_beyond fare",
    others="roll join toll",
)
RUST = Subject(
    ["inlined.rs"],
    real="make_formula scan evaluate summarise",
    loops="skip_spaces number total rescale first_repeat sort insert",
    others="roll token toll apply fold_bytes",
)
SUBJECTS = {"gcc": C, "clang": C, "clang-19": C, "g++": CXX, "clang++": CXX, "rustc": RUST}
QUICK = ["gcc -O2", "clang -O2"]
SLOW = [
    "gcc -O3",
    "gcc -O2 -flto",
    "gcc -O3 -flto",
    "clang -O3",
    "clang -O2 -flto -fuse-ld=lld",
    "clang -O3 -flto=thin -fuse-ld=lld",
    "clang-19 -O3",
    "g++ -O2",
    "g++ -O3",
    "g++ -O2 -flto",
    "clang++ -O2",
    "clang++ -O3",
    "clang++ -O2 -flto -fuse-ld=lld",
    "rustc -Copt-level=2",
    "rustc -Copt-level=3",
    "rustc -Copt-level=3 -Clto -Ccodegen-units=1",
]
RUST_CRATE = "<?inlined::"


@pytest.fixture(scope="module")
def calls_in_source(module_hotloupe, program):
    """Gives a subject's calls as its source has them. The coverage of rustc needs the LLVM tools of its own
    version, so for Rust they are the real calls of a build that inlines nothing."""
    known = {}

    def count(subject):
        source = subject.sources[0]
        if source not in known:
            folder = module_hotloupe.folder / source
            folder.mkdir()
            if subject is RUST:
                counts = callgrind(folder, program(source, "rustc", "-Copt-level=0"), only=RUST_CRATE)
            else:
                counts = gcov(folder, "gcc" if subject is C else "g++", *subject.sources)
            known[source] = {name: counts[name] for name in subject.functions}
        return known[source]

    return count


@pytest.mark.parametrize("build", [*QUICK, *(pytest.param(build, marks=pytest.mark.slow) for build in SLOW)])
def test_counts_equal_the_oracles(hotloupe, program, calls_in_source, build):
    subject = SUBJECTS[build.split()[0]]
    binary = subject.build(program, *build.split())
    in_source = calls_in_source(subject)
    real = callgrind(hotloupe.folder, binary, only=RUST_CRATE if subject is RUST else "")
    loops = set(subject.loops.split())
    inlined_loops = {name for name in loops if real.get(name, 0) < in_source[name]}
    assert len(inlined_loops) >= 3, "the compiler inlined too little for this test"

    traced = trace(hotloupe, binary)
    assert traced.stdout == output(binary)
    traced.assert_calls(**{name: real[name] for name in subject.real.split()})
    traced.assert_agrees_with(in_source)
    assert [name for name in loops & traced.names if traced[name]["calls"] < real.get(name, 0)] == []
    exact = {name for name in inlined_loops & traced.names if not traced[name]["is_partial"]}
    # The loops of these programs invite the compiler to thread and mix them, so many can only be partial.
    assert len(exact) > len(inlined_loops) / 3, traced.untraced
    assert in_source.keys() <= traced.names | traced.untraced.keys()


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=pytest.mark.slow)])
def test_all_counts_symbols_without_debug_info(hotloupe, program, compiler):
    binary = C.build(program, compiler, "-g0", "-fno-inline")
    real = callgrind(hotloupe.folder, binary)
    trace(hotloupe, "--all", binary).assert_calls(**{name: real[name] for name in C.functions})


@pytest.mark.slow
@pytest.mark.parametrize("subject", [CXX, RUST], ids=["c++", "rust"])
def test_no_inline_counts_a_function_too_small_for_a_boundary(hotloupe, calls_in_source, subject):
    hotloupe.as_self = True
    (source,) = subject.sources
    (hotloupe.folder / source).write_bytes((PROGRAMS / source).read_bytes())
    traced = trace(hotloupe, "--no-inline", "--function", "toll", source)
    traced.assert_calls(toll=calls_in_source(subject)["toll"])
    assert traced.report["rebuilt"] and "rebuilt" in traced.stderr

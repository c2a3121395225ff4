"""`explain` on seeded random loops, against what Clang says it made of them, and against llvm-mca."""

import platform
import random
import re
import subprocess

import pytest

from support import need

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the rules are for x86-64")

BITS_OF_TYPE = {"unsigned char": 8, "short": 16, "int": 32, "long": 64, "float": 32, "double": 64}
ARRAYS = "bcde"


def random_term(generator, kind):
    """An expression that needs only lanes of the elements' own width."""
    operators = "+-*" if kind in ("float", "double") else "+-^&|"
    term = f"{ARRAYS[0]}[i]"
    for array in ARRAYS[1 : generator.randint(2, len(ARRAYS))]:
        term = f"({term} {generator.choice(operators)} {array}[i])"
    return term


def loop_function(name, kind, pragma, statement, step=1):
    """It takes two lines, and its loop is on the second."""
    arrays = ", ".join(f"{kind} *restrict {array}" for array in "a" + ARRAYS)
    return (
        f"{kind} {name}({arrays}, {kind} x, {kind} k, long n) {{\n"
        f'_Pragma("clang loop {pragma}") for (long i = 0; i < n; i += {step}) {statement}; return x; }}\n'
    )


def explain(hotloupe, functions, *flags):
    """Gives the explanation of the functions' object file, and Clang's remarks on what it optimised."""
    need("clang-19")
    (hotloupe.folder / "loops.c").write_text("".join(functions))
    command = ["clang-19", "-O2", "-g", "-c", "-Rpass=loop-", *flags, "loops.c"]
    compiled = subprocess.run(command, cwd=hotloupe.folder, capture_output=True, text=True, check=True)
    return hotloupe.json("explain", "loops.o", "--llvm-mca=llvm-mca-19"), compiled.stderr


def main_loops(result):
    return [loop for loop in result["loops"] if not loop["remainder"]]


@pytest.mark.parametrize("flag, bits", [("-msse2", 128), ("-mavx2", 256), ("-march=x86-64-v4", 512)])
def test_vector_width_and_unrolling_are_those_that_clang_reports(hotloupe, flag, bits):
    generator = random.Random(bits)
    kinds = generator.choices(list(BITS_OF_TYPE), k=30)
    functions = []
    for number, kind in enumerate(kinds):
        lanes, copies = bits // BITS_OF_TYPE[kind], generator.choice([1, 2, 4])
        pragma = f"vectorize_width({lanes}) interleave_count({copies}) unroll(disable)"
        functions.append(loop_function(f"f{number}", kind, pragma, f"a[i] = {random_term(generator, kind)}"))
    result, remarks = explain(hotloupe, functions, flag, "-mprefer-vector-width=512")
    reported = re.findall(r":(\d+):\d+: remark: vectorized loop .*width: (\d+), .*count: (\d+)", remarks)
    assert len(reported) == len(kinds)
    assert sorted((loop["line"], loop["vector_bits"], loop["unrolling"]) for loop in main_loops(result)) == [
        (int(line), int(lanes) * BITS_OF_TYPE[kind], int(copies))
        for kind, (line, lanes, copies) in zip(kinds, reported, strict=True)
    ]


def test_a_scalar_loops_unrolling_is_that_which_clang_reports(hotloupe):
    generator = random.Random(1)
    functions = []
    for number, kind in enumerate(generator.choices(list(BITS_OF_TYPE), k=30)):
        pragma = f"vectorize(disable) interleave(disable) unroll_count({generator.choice([2, 4, 8])})"
        statement = f"a[i] = {random_term(generator, kind)}"
        functions.append(loop_function(f"f{number}", kind, pragma, statement, generator.randint(1, 4)))
    result, remarks = explain(hotloupe, functions, "-fno-slp-vectorize")
    reported = re.findall(r":(\d+):\d+: remark: unrolled loop by a factor of (\d+)", remarks)
    assert len(reported) == len(functions)
    assert sorted((loop["line"], loop["vector_bits"], loop["unrolling"]) for loop in main_loops(result)) == [
        (int(line), 0, int(factor)) for line, factor in reported
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_dependency_chain_is_found_where_the_source_and_llvm_mca_have_one(hotloupe, seed):
    need("llvm-mca-19")
    generator = random.Random(seed)
    functions, recurrences = [], set()
    for number in range(12):
        kind = generator.choice(["float", "double"])
        target = generator.choice(["x", "a[i]"])
        statement = f"{target} = x * k + {random_term(generator, kind)}"
        pragma = "vectorize(disable) interleave(disable) unroll(disable)"
        functions.append(loop_function(f"f{number}", kind, pragma, statement))
        if target == "x":
            recurrences.add(f"f{number}")
    result, _ = explain(hotloupe, functions)
    assert 0 < len(recurrences) < len(functions)
    assert {(one["function"], one["kind"]) for one in result["findings"]} == {
        (function, "dependency-chain") for function in recurrences
    }
    limits = {loop["function"]: loop["bottleneck_kind"] for loop in result["loops"]}
    assert {limits[function] for function in recurrences} == {"dependency-chain"}

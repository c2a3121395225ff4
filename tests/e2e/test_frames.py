"""Inline chains against llvm-symbolizer's, and the DIE scanner against libdw."""

import json
import os
import random
import re
from pathlib import Path

import pytest

from support import BUILD, DEV_CACHE, need, output

slow = pytest.mark.slow


def our_chains(binary, addresses):
    blocks = output(BUILD / "tests/frames", binary, input=addresses).split("\n\n")[:-1]
    return [[line.split("\t") for line in block.splitlines()] for block in blocks]


def is_same_closure(name, theirs):
    """We name a closure after the line on which it starts. GCC's debug info does not give that line."""
    ours = re.search(r"\{closure:(\d+)\}$", name)
    if not ours or not re.match(r"operator\(\)|\{closure", theirs["FunctionName"]):
        return False
    if theirs["StartLine"]:
        return int(ours[1]) == theirs["StartLine"]
    start = Path(theirs["FileName"]).read_text().splitlines()[int(ours[1]) - 1]
    return int(ours[1]) <= theirs["Line"] and re.search(r"\[[^]]*\] *\(", start)


def same_frame(ours, theirs, is_physical):
    name, file, line = ours
    # For the physical function, llvm-symbolizer prefers whichever symbol comes first at that address.
    same_name = (
        is_physical
        or name == theirs["FunctionName"]
        or theirs["FunctionName"].split("<")[0] in name
        or is_same_closure(name, theirs)
    )
    same_file = not theirs["Line"] or os.path.normpath("/" + file).lstrip("/") in os.path.normpath(
        "/" + theirs["FileName"]
    )
    return same_name and same_file and int(line) == theirs["Line"]


def compare(binary, count):
    start, size = (
        int(field, 16)
        for field in re.search(
            r" \.text +PROGBITS +(\w+) \w+ (\w+)", output("readelf", "-SW", binary)
        ).groups()
    )
    addresses = "".join(
        f"{address:#x}\n" for address in random.Random(1).sample(range(start, start + size), min(count, size))
    )
    answers = output(
        "llvm-symbolizer", f"--obj={binary}", "--output-style=JSON", "--no-demangle", input=addresses
    )
    inlined = 0
    for ours, answer in zip(
        our_chains(binary, addresses), map(json.loads, answers.splitlines()), strict=True
    ):
        theirs = answer["Symbol"]
        # Padding between functions has a line, but no function.
        if ours[0][0].startswith("[") and len(theirs) == 1:
            continue
        assert len(ours) == len(theirs), answer
        assert all(same_frame(*pair, pair[0] is ours[-1]) for pair in zip(ours, theirs, strict=True)), (
            ours,
            answer,
        )
        inlined += len(ours) > 1
    return inlined


@pytest.mark.parametrize(
    "how",
    [
        ("containers.cpp", "g++", "-gdwarf-5"),
        ("split.rs", "rustc"),
        pytest.param(("containers.cpp", "g++", "-gdwarf-4"), marks=slow),
        pytest.param(("containers.cpp", "g++", "-flto"), marks=slow),
        pytest.param(("containers.cpp", "clang++", "-gdwarf-5"), marks=slow),
        pytest.param(("containers.cpp", "clang++", "-gdwarf-4", "-flto", "-fuse-ld=lld"), marks=slow),
        pytest.param(("split.rs", "rustc", "-Clto=fat", "-Cdwarf-version=5"), marks=slow),
    ],
    ids=str,
)
def test_chains_of_our_own_builds(program, how):
    assert compare(program(*how), 5000) > 1000


@slow
@pytest.mark.parametrize("binary", ["/usr/bin/python3.11", DEV_CACHE / "bin/rg"], ids=os.path.basename)
def test_chains_of_real_programs(binary):
    need(binary)
    assert compare(binary, 20000) > 4000


def scan(binary):
    """How many nodes and names agreed with libdw's. The tool fails if one does not."""
    nodes, names = map(int, output(BUILD / "tests/scanner", binary).split())
    return {"nodes": nodes, "names": names}


@pytest.mark.parametrize(
    "how",
    [
        ("containers.cpp", "g++", "-gdwarf-5"),
        ("split.rs", "rustc"),
        pytest.param(("containers.cpp", "g++", "-gdwarf-4"), marks=slow),
        pytest.param(("containers.cpp", "g++", "-flto"), marks=slow),
        pytest.param(("containers.cpp", "g++", "-gdwarf64"), marks=slow),
        pytest.param(("containers.cpp", "clang++", "-gdwarf-5"), marks=slow),
    ],
    ids=str,
)
def test_the_scanner_finds_libdws_tree(program, how):
    assert scan(program(*how))["nodes"] > 1000


def test_the_scanner_skips_no_code_of_c():
    assert scan(BUILD / "tests/scanner")["nodes"] > 100
    assert scan(BUILD / "hotloupe")["nodes"] > 10000


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_names_of_c_are_read_without_libdw(program, compiler, version):
    assert scan(program("shapes.c", compiler, version))["names"] > 3

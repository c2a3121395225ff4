"""Split debug info in .dwp packages."""

import random
import re
import shutil

import pytest

from support import BUILD, PROGRAMS, output, warning_kinds

slow = pytest.mark.slow


def build(folder, compiler, version, *flags):
    """A program of two units, and their .dwo files. The second unit's tables do not start at offset 0."""
    for name, renaming in (("ratio", "-Dmain=unused"), ("containers", "-DUNUSED")):
        shutil.copy2(PROGRAMS / f"{name}.cpp", folder)
        split = ["-O2", "-g", f"-gdwarf-{version}", "-gsplit-dwarf", renaming, *flags]
        output(compiler, *split, "-c", f"{name}.cpp", cwd=folder)
    output(compiler, "ratio.o", "containers.o", "-o", "program", cwd=folder)
    return folder / "program", list(folder.glob("*.dwo"))


def package(binary, parts, tool="llvm-dwp-19"):
    output(tool, *parts, "-o", f"{binary}.dwp")
    for part in parts:
        part.unlink()
    return binary.with_suffix(".dwp")


def all_chains(binary):
    text = re.search(r" \.text +PROGBITS +(\w+) \w+ (\w+)", output("readelf", "-SW", binary))
    start, size = (int(field, 16) for field in text.groups())
    return output(BUILD / "tests/frames", binary, input="".join(f"{start + i:#x}\n" for i in range(size)))


@slow
@pytest.mark.parametrize("flag", ["-fno-function-sections", "-ffunction-sections"])
@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
@pytest.mark.parametrize("version, tool", [(4, "dwp"), (5, "llvm-dwp-19")])
def test_a_package_gives_the_chains_that_libdw_reads_from_its_parts(folder, version, tool, compiler, flag):
    binary, parts = build(folder, compiler, version, flag)
    expected = all_chains(binary)
    assert sum(block.count("\n") > 1 for block in expected.split("\n\n")) > 1000
    packaged = package(binary, parts, tool)
    assert all_chains(binary) == expected
    output("objcopy", "--compress-debug-sections=zlib", packaged)
    assert all_chains(binary) == expected


@pytest.fixture
def small(folder):
    shutil.copy2(PROGRAMS / "shapes.c", folder)
    output("clang-19", "-O2", "-g", "-gsplit-dwarf", "shapes.c", "-o", "shapes", cwd=folder)
    return package(folder / "shapes", list(folder.glob("*.dwo")))


def test_a_package_is_found_in_a_debug_folder_and_a_foreign_one_is_refused(hotloupe, folder, small):
    (folder / "debug").mkdir()
    small.rename(folder / "debug" / small.name)
    assert ".dwp package beside it" in hotloupe("asm", "shapes", "answer").stderr
    result = hotloupe.json("asm", "shapes", "churn", "--debug-dir", "debug")
    assert result["listings"][0]["host"] == "main" and result["warnings"] == []
    output("clang-19", "-O1", "-g", "-gsplit-dwarf", "-c", "shapes.c", cwd=folder)
    package(folder / "shapes", list(folder.glob("*.dwo")))
    assert "of another build" in hotloupe("asm", "shapes", "answer").stderr


def test_a_damaged_package_is_survived(hotloupe, small):
    whole = small.read_bytes()
    sections = re.findall(r"(\.debug_\S+) +PROGBITS +\w+ (\w+) (\w+)", output("readelf", "-SW", small))
    dice = random.Random(1)
    kinds = set()
    for name, start, size in sections * 8:
        damaged = bytearray(whole)
        for _ in range(4):
            damaged[int(start, 16) + dice.randrange(min(int(size, 16), 200))] = dice.randrange(256)
        small.write_bytes(damaged)
        result = hotloupe.json("asm", "shapes")
        assert result["functions"], name
        kinds |= warning_kinds(result)
    assert kinds >= {"debug-file", "debug-info"}

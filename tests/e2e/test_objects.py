"""Other architectures and other kinds of file, against their binutils."""

import re
import shutil

import pytest

from support import PROGRAMS, line_of, output, warning_kinds

# Our name: the flags for Clang, and the prefix of its binutils.
ARCHES = {
    "x86_64": (["-target", "x86_64-linux-gnu"], ""),
    "i386": (["-target", "i686-linux-gnu"], ""),
    "aarch64": (["-target", "aarch64-linux-gnu"], "aarch64-linux-gnu-"),
    "arm": (["-target", "armv7-linux-gnueabihf", "-marm"], "arm-linux-gnueabihf-"),
    "thumb": (["-target", "armv7-linux-gnueabihf", "-mthumb"], "arm-linux-gnueabihf-"),
    "riscv64": (["-target", "riscv64-linux-gnu"], "riscv64-linux-gnu-"),
    "ppc": (["-target", "powerpc-linux-gnu", "-msecure-plt"], "powerpc-linux-gnu-"),
    "ppc64": (["-target", "powerpc64-linux-gnu"], "powerpc64le-linux-gnu-"),
    "ppc64le": (["-target", "powerpc64le-linux-gnu"], "powerpc64le-linux-gnu-"),
    "bpf": (["-target", "bpfel"], "bpf-"),
}
EMULATIONS = {"i386": ["-m", "elf_i386"], "ppc64": ["-m", "elf64ppc"]}


def compile_object(folder, arch, *flags):
    shutil.copy2(PROGRAMS / "portable.c", folder)
    output("clang", *ARCHES[arch][0], "-O1", "-g", *flags, "-c", "portable.c", cwd=folder)
    return folder / "portable.o"


def reference(arch, binary):
    """(bytes in the file's order, a branch's target, the text) by address."""
    result = {}
    text = output(ARCHES[arch][1] + "objdump", "-d", "-z", "--insn-width=16", binary)
    for address, code, words in re.findall(r"^ *([0-9a-f]+):\t([0-9a-f ]+?) *\t(.*)", text, re.M):
        target = re.search(r"[\s,]([0-9a-f]+) <", re.split(r"[#@]", words.replace(", #", ", "))[0])
        result[int(address, 16)] = (
            b"".join(bytes.fromhex(word)[::-1] for word in code.split()).hex(),
            target and int(target[1], 16),
            words,
        )
    return result


def check(hotloupe, arch, binary, *words):
    (listing,) = hotloupe.json("asm", binary, "total", *words)["listings"]
    expected = reference(arch, binary)
    labels = {one["label"]: int(one["address"], 16) for one in listing["instructions"] if "label" in one}
    jumps = 0
    for one in listing["instructions"]:
        code, target, text = expected[int(one["address"], 16)]
        assert one["bytes"] == code, (one, text)
        if label := re.search(r"\.L\d+$", one["text"]):
            # BPF's objdump gives a distance, in slots from the next instruction.
            assert labels[label[0]] == (
                int(one["address"], 16) + 8 + 8 * int(re.split("[ ,]", text)[-1], 0)
                if arch == "bpf"
                else target
            )
            jumps += 1
    assert listing["arch"] == arch and jumps >= 3 and "(bad)" not in str(listing)
    assert [one["callee"].split("@")[0] for one in listing["instructions"] if "callee" in one].count(
        "twist"
    ) == 1
    assert "report" in [one.get("callee", "").split("@")[0] for one in listing["instructions"]]
    assert {line_of("portable.c", "calls++"), line_of("portable.c", "item > 1000")} <= {
        one["line"] for one in listing["instructions"]
    }
    return listing


@pytest.mark.parametrize("arch", ARCHES)
def test_an_object_file_lists_as_its_binutils_have_it(hotloupe, folder, arch):
    binary = compile_object(folder, arch)
    listing = check(hotloupe, arch, binary)
    assert arch == "ppc" or (
        "calls" in str(listing["instructions"]) and '"the total"' in str(listing["instructions"])
    )
    assert hotloupe.json("asm", binary, "step")["listings"][0]["host"] == "total"
    check(hotloupe, arch, binary, "--disassembler", "objdump")
    if arch not in ("riscv64", "bpf", "ppc64", "ppc64le"):
        check(hotloupe, arch, binary, "--disassembler", "capstone")


@pytest.mark.parametrize("arch", [arch for arch in ARCHES if arch != "bpf"])
def test_a_shared_library_names_its_calls_through_the_plt(hotloupe, folder, arch):
    output(
        ARCHES[arch][1] + "ld",
        *EMULATIONS.get(arch, []),
        "-shared",
        compile_object(folder, arch, "-fPIC"),
        "-o",
        folder / "lib.so",
    )
    check(hotloupe, arch, folder / "lib.so")


@pytest.mark.parametrize("tool, suffix", [("xz", ".xz"), ("zstd", ".zst"), ("gzip", ".gz")])
def test_a_compressed_kernel_module(hotloupe, folder, tool, suffix):
    output(
        "ld",
        "-r",
        compile_object(folder, "x86_64", "-fno-pic", "-mcmodel=kernel", "-ffunction-sections"),
        "-o",
        folder / "m.ko",
    )
    output(tool, "-k", folder / "m.ko")
    assert hotloupe("asm", "m.ko" + suffix, "total").stdout == hotloupe("asm", "m.ko", "total").stdout
    assert (
        re.search(r"call +report.*", hotloupe("asm", "m.ko", "total").stdout)
        and '"the total"' in hotloupe("asm", "m.ko", "total").stdout
    )
    (folder / "cut").write_bytes((folder / f"m.ko{suffix}").read_bytes()[:-40])
    assert "truncated" in hotloupe("asm", "cut", "total", status=1).stderr


def test_archives_and_rlibs(hotloupe, folder):
    output("gcc", "-O2", "-g", "-gz", "-c", shutil.copy2(PROGRAMS / "shapes.c", folder), cwd=folder)
    output("ar", "rcs", "lib.a", compile_object(folder, "x86_64"), "shapes.o", cwd=folder)
    assert {"total", "step", "greet", "churn"} <= {
        one["name"] for one in hotloupe.json("asm", "lib.a")["functions"]
    }
    text = hotloupe("asm", "lib.a", "checked_sum").stdout
    assert "cold part" in text and re.search(r"js +\.L\d", text) and re.search(r"call +abort\n", text)
    assert "greet" in hotloupe("asm", "lib.a", "greeet", status=1).stderr
    (folder / "kit.rs").write_text('#[inline(never)]\npub fn shout(n: u32) {\n    println!("{n}");\n}\n')
    output("rustc", "-O", "-g", "--crate-type=rlib", "kit.rs", cwd=folder)
    assert "std::io::stdio::_print@GOT" in hotloupe("asm", "libkit.rlib", "shout").stdout


def listings(hotloupe, binary, *words):
    result = hotloupe.json("asm", binary, "--all", *words)
    return [
        (one["function"], one["host"], [(i["text"], i["line"]) for i in one["instructions"]])
        for one in result["listings"]
    ]


@pytest.mark.parametrize("how", [("gcc", "-gdwarf-5"), ("gcc", "-gdwarf-4"), ("clang", "-gdwarf-5")], ids=str)
def test_split_dwarf(hotloupe, program, folder, how):
    output(*how, "-O2", "-gsplit-dwarf", "-c", shutil.copy2(PROGRAMS / "shapes.c", folder), cwd=folder)
    output(how[0], "shapes.o", "-o", "shapes", cwd=folder)
    assert listings(hotloupe, "shapes") == listings(hotloupe, program("shapes.c", *how))
    (folder / "shapes.dwo").unlink()
    result = hotloupe("asm", "shapes", "answer")
    assert "shapes.c" in result.stdout and ".dwo" in result.stderr


def test_dwz(hotloupe, program, folder):
    original = program("split.cpp", "g++")
    for name in "ab":
        shutil.copy2(original, folder / name)
    output("dwz", "-m", "common.debug", "a", "b", cwd=folder)
    assert listings(hotloupe, "a") == listings(hotloupe, original)
    (folder / "away").mkdir()
    (folder / "common.debug").rename(folder / "away/common.debug")
    assert "common.debug" in hotloupe("asm", "a", "main", status=None).stderr
    assert listings(hotloupe, "a", "--debug-dir", "away") == listings(hotloupe, original)


def test_mini_debug_info(hotloupe, program, folder):
    output("objcopy", "--only-keep-debug", program("shapes.c", "gcc"), folder / "mini")
    output("objcopy", "--strip-debug", "--keep-file-symbols", folder / "mini")
    output("xz", folder / "mini")
    output(
        "objcopy",
        "--strip-all",
        "--add-section",
        f".gnu_debugdata={folder}/mini.xz",
        program("shapes.c", "gcc"),
        folder / "shapes",
    )
    result = hotloupe.json("asm", "shapes", "answer")
    assert result["listings"][0]["instructions"][0]["text"] == "mov eax, 42" and warning_kinds(result) == {
        "no-debug-info"
    }

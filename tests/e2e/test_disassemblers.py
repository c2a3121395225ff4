"""The four back ends: their agreement, their order, and doing without them."""

import re
import shutil

import pytest

from support import BUILD, DEV_CACHE, need, output, warning_kinds

NAMES = ["zydis", "llvm", "capstone", "objdump"]


def reference(binary):
    """objdump's own reading of .text: (size, target, text) by address."""
    result = {}
    text = output("objdump", "-d", "-z", "-j", ".text", "--insn-width=15", binary)
    for address, code, words in re.findall(r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t(.*)", text, re.M):
        target = re.search(
            r"^(?:\w+ )?(?:j|call|loop|xbegin)\S* +(?:0x)?([0-9a-f]+)\b(?!\()|\(%rip\).*# (?:0x)?([0-9a-f]+)",
            words,
        )
        is_padding = "nop" in words.split("<")[0]
        result[int(address, 16)] = (
            len(code.split()),
            target and not is_padding and (target[1] or target[2]) or "-",
            words,
        )
    return result


def is_known_difference(name, code, text):
    """`code` is the instruction's first byte, and `text` objdump's reading of it."""
    # objdump takes fwait and the x87 instruction after it for one.
    if code == 0x9B:
        return True
    # Capstone 4 predates or misreads much of AVX-512, its mask registers,
    # and the protection-key and shadow-stack instructions.
    return name == "capstone" and (code == 0x62 or bool(re.search(r"%k\d|pkru|ssp|gf2p8|vaes", text)))


@pytest.mark.slow
@pytest.mark.parametrize("which", ["libc", "rust"])
def test_all_read_a_whole_text_section_as_objdump_does(program, which):
    binary = (
        output("gcc", "-print-file-name=libc.so.6").strip()
        if which == "libc"
        else program("split.rs", "rustc")
    )
    expected = reference(binary)
    first_bytes = {
        int(a, 16): int(b, 16)
        for a, b in re.findall(
            r"^ *([0-9a-f]+):\t(\w\w)",
            output("objdump", "-d", "-z", "-j", ".text", "--insn-width=15", binary),
            re.M,
        )
    }
    assert len(expected) > 50_000
    for name in NAMES:
        known = {
            address
            for address, one in expected.items()
            if is_known_difference(name, first_bytes[address], one[2])
        }
        assert len(known) < 0.03 * len(expected)
        # After an instruction that a library is known to misread, it starts anew.
        restarts = "".join(
            f"{address + expected[address][0]:x}\n" for address in sorted(known) if name != "objdump"
        )
        for syntax in ("intel", "att"):
            rows = (
                line.split(" ", 3)
                for line in output(BUILD / "tests/decode", binary, name, syntax, input=restarts).splitlines()
            )
            found = {int(address, 16): (int(size, 16), target, text) for address, size, target, text in rows}
            wrong = [
                (hex(a), one, found.get(a))
                for a, one in expected.items()
                if a not in known and found.get(a, ())[:2] != one[:2]
            ]
            assert not wrong, (name, syntax, len(wrong), wrong[:8])


@pytest.mark.parametrize("syntax", ["intel", "att"])
@pytest.mark.parametrize("how", [("shapes.c", "gcc"), ("split.rs", "rustc")], ids=str)
def test_source_labels_and_names_do_not_depend_on_the_back_end(hotloupe, program, how, syntax):
    def frame(name):
        words = ["asm", program(*how), "main", "--syntax", syntax, "--disassembler", name]
        (listing,) = hotloupe.json(*words)["listings"]
        assert listing["disassembler"] == name
        instructions = [
            {key: value for key, value in one.items() if key != "text"} for one in listing["instructions"]
        ]
        source_rows = [
            row
            for row in hotloupe(*words).stdout.splitlines()
            if re.match(r" *\d+ [ │╭╰─▶]*[ ][^ ]", row) and "    " not in row[9:14]
        ]
        return instructions, listing["lines"], len(source_rows), hotloupe(*words, "--show", "source").stdout

    first = frame(NAMES[0])
    assert all(frame(name) == first for name in NAMES[1:])


def test_the_list_may_be_untidy_but_not_wrong(hotloupe, program):
    words = ["asm", program("shapes.c", "gcc"), "answer", "--disassembler"]
    assert hotloupe.json(*words, " LLVM , llvm,,zydis")["listings"][0]["disassembler"] == "llvm"
    assert "zydis, llvm, capstone, objdump" in hotloupe(*words, "zydis,ida", status=2).stderr


def test_what_one_cannot_decode_passes_to_the_next(hotloupe, folder):
    (folder / "mask.s").write_text(
        ".globl f\n.type f, @function\nf: vpcmpeqb (%rdi), %ymm16, %k0\nkmovd %k0, %eax\nret\n.size f, .-f\n"
    )
    output("as", "mask.s", "-o", "mask.o", cwd=folder)
    result = hotloupe("asm", "mask.o", "f", "--disassembler", "capstone,llvm", "-v")
    assert (
        "kmovd" in result.stdout
        and "capstone cannot decode" in result.stderr
        and "disassembling with llvm" in result.stderr
    )
    assert "undecoded" in warning_kinds(hotloupe.json("asm", "mask.o", "f", "--disassembler", "capstone"))
    differences = hotloupe.json("asm", "mask.o", "f", "--cross-check")["disagreements"]
    assert differences and all(
        one["readings"]["zydis"]["size"] == one["readings"]["objdump"]["size"] for one in differences
    )
    assert "(bad)" in hotloupe("asm", "mask.o", "--cross-check").stdout


def test_cross_check_finds_agreement(hotloupe, program):
    result = hotloupe.json("asm", program("shapes.c", "gcc"), "--cross-check")
    assert result["disagreements"] == [] and [one["name"] for one in result["disassemblers"]] == NAMES
    assert (
        len({one["instructions"] for one in result["disassemblers"]}) == 1
        and result["disassemblers"][0]["instructions"] > 100
    )


@pytest.mark.parametrize(
    "name, pattern, fix",
    [("llvm", r"libLLVM\S*", "libllvm"), ("capstone", r"libcapstone\S*", "libcapstone")],
)
def test_a_missing_library_is_passed_over_or_named(hotloupe, program, folder, name, pattern, fix):
    for library in re.findall(rf"^\s*({pattern})", output("/sbin/ldconfig", "-p"), re.M) + [
        f"libLLVM-{n}.so" for n in range(14, 41)
    ]:
        if re.match(pattern, library):
            (folder / library).touch()
    words = ["asm", program("shapes.c", "gcc"), "answer", "--disassembler"]
    hidden = {"LD_LIBRARY_PATH": str(folder)}
    assert hotloupe.json(*words, f"{name},objdump", env=hidden)["listings"][0]["disassembler"] == "objdump"
    assert f"apt install {fix}" in hotloupe(*words, name, env=hidden, status=1).stderr


@pytest.mark.parametrize(
    "script, says",
    [
        ("echo broken >&2; exit 3", "broken"),
        ("echo '  0: not this'; head -c 9999 /dev/urandom", "not a listing"),
        (None, "objdump"),
        pytest.param("exec sleep 600", "objdump", marks=pytest.mark.slow),
    ],
)
def test_a_bad_objdump_is_passed_over_or_named(hotloupe, program, folder, script, says):
    if script:
        (folder / "objdump").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "objdump").chmod(0o755)
    words = ["asm", program("shapes.c", "gcc"), "--all", "--objdump", "./objdump", "--disassembler"]
    assert {
        one["disassembler"] for one in hotloupe.json(*words, "objdump,zydis", timeout=60)["listings"]
    } == {"zydis"}
    message = hotloupe(*words, "objdump", status=1, timeout=60).stderr
    assert says in message and "install" in message


def test_llvm_objdump_and_capstone_5_serve_too(hotloupe, program, folder):
    def texts(*words, **options):
        (listing,) = hotloupe.json("asm", program("shapes.c", "gcc"), "scale", *words, **options)["listings"]
        return [one["text"] for one in listing["instructions"]]

    assert texts("--disassembler", "objdump", "--objdump", "llvm-objdump") == texts()
    library = DEV_CACHE / "venv/lib/python3.11/site-packages/capstone/lib/libcapstone.so"
    need(library)
    shutil.copy(library, folder / "libcapstone.so.5")
    five = {"LD_LIBRARY_PATH": str(folder)}
    assert texts("--disassembler", "capstone", env=five) == texts()
    assert (
        "libcapstone.so.5"
        in hotloupe(
            "asm", program("shapes.c", "gcc"), "scale", "--disassembler", "capstone", "-v", env=five
        ).stderr
    )


@pytest.mark.parametrize("name, warns", [("method", True), ("stub Precode", False)])
def test_the_data_in_a_dotnet_stub_gets_no_warning(hotloupe, folder, name, warns):
    symbol = f'"{name}"'
    (folder / "data.s").write_text(
        f".type {symbol}, @function\n{symbol}: ret\n.byte 6, 6\n.size {symbol}, 3\n"
    )
    output("as", "data.s", "-o", "data.o", cwd=folder)
    result = hotloupe.json("asm", "data.o", name)
    assert result["listings"][0]["instructions"][1]["text"] == "(bad)"
    assert ("undecoded" in warning_kinds(result)) == warns

"""`asm` on ELF files."""

import re
import shutil

import pytest

from support import compile_program, line_of, output, warning_kinds


def texts(listing):
    return [instruction["text"] for instruction in listing["instructions"]]


def objdump_bytes(binary):
    rows = re.findall(
        r"^ *([0-9a-f]+):\t([0-9a-f ]+)\t", output("objdump", "-d", "--insn-width=15", binary), re.M
    )
    return {int(address, 16): code.replace(" ", "") for address, code in rows}


@pytest.mark.parametrize(
    "how", [("shapes.c", "gcc"), ("split.cpp", "clang++"), ("split.rs", "rustc")], ids=str
)
def test_bytes_equal_objdumps(hotloupe, program, how):
    expected = objdump_bytes(program(*how))
    listed = [
        one
        for listing in hotloupe.json("asm", program(*how), "--all")["listings"]
        for one in listing["instructions"]
    ]
    assert len(listed) > 50
    assert [one["bytes"] for one in listed] == [expected[int(one["address"], 16)] for one in listed]


def test_a_constant_function_is_two_instructions_in_either_syntax(hotloupe, program):
    (listing,) = hotloupe.json("asm", program("shapes.c", "gcc"), "answer")["listings"]
    assert texts(listing) == ["mov eax, 42", "ret"] and listing["origin"] == "symbol"
    assert "    return 42;" in [line["text"] for line in listing["lines"]]
    (listing,) = hotloupe.json("asm", program("shapes.c", "gcc"), "answer", "--syntax", "att")["listings"]
    assert texts(listing) == ["mov $42, %eax", "ret"]


@pytest.mark.parametrize("syntax", ["intel", "att"])
@pytest.mark.parametrize(
    "how, call",
    [
        (("gcc",), "printf@plt"),
        (("clang", "-fuse-ld=lld"), "printf@plt"),
        (("gcc", "-fno-plt"), "printf@GOT"),
        (("gcc", "-fno-pie", "-no-pie", "-fcf-protection"), "printf@plt"),
    ],
    ids=str,
)
def test_operands_are_named(hotloupe, program, how, call, syntax):
    greet, scale = (
        hotloupe("asm", program("shapes.c", *how), name, "--syntax", syntax).stdout
        for name in ("greet", "scale")
    )
    assert call in greet and r'"hello, \"%s\"\n"' in greet
    assert re.search(r"counter(\]|\(%rip\))", scale) and "; 2.75" in scale
    assert "0x" not in greet + scale


def test_rust_calls_and_strings_are_named(hotloupe, program):
    text = hotloupe("asm", program("split.rs", "rustc"), "main").stdout
    assert "std::io::stdio::_print" in text and '"called `Result::unwrap()` on an `Err` value"' in text
    assert "‹inlined split::heavy" in text and "‹u64::wrapping_mul›" in text and "/rustc/" not in text


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_loops_labels_and_cold_parts(hotloupe, program, debug):
    text = hotloupe("asm", program("shapes.c", "gcc", debug), "checked_sum").stdout
    assert "cold part" in text and "abort@plt" in text and "nop" not in text
    assert re.search(r"╭▶ (\.L\d+):.*╰─ +j\w+ +\1\n", text, re.S)
    assert set(re.findall(r"j\w+ +(\S+)", text)) == set(re.findall(r"(\.L\d+):", text))


def test_an_inlined_function_is_shown_by_copy(hotloupe, program):
    binary = program("shapes.c", "gcc")
    listings = hotloupe.json("asm", binary, "churn")["listings"]
    assert {(one["origin"], one["host"]) for one in listings} == {("inlined", "main")}
    assert sorted(one["call_site"]["line"] for one in listings) == [
        line_of("shapes.c", "churn(argc)") + 2 * i for i in range(4)
    ]
    text = hotloupe("asm", binary, "churn").stdout
    assert "copy 1 of 4" in text and "copy 2 of 4" not in text and "--all-copies" in text
    assert "copy 3 of 4" in hotloupe("asm", binary, "churn", "--copy", 3).stdout


def test_lists_the_users_functions_inlined_ones_too(hotloupe, program):
    functions = hotloupe.json("asm", program("split.rs", "rustc"))["functions"]
    origins = {one["name"]: one["origin"] for one in functions if "closure" not in one["name"]}
    assert origins == {"split::heavy": "inlined", "split::light": "inlined", "split::main": "symbol"}


def test_ways_to_name_a_function(hotloupe, program):
    binary = program("shapes.c", "gcc")
    address = re.search(r"(\w+) T scale", output("nm", binary))[1]
    for word in ("scale", "scal", f"shapes.c:{line_of('shapes.c', '2.75')}", f"0x{address}"):
        assert [one["function"] for one in hotloupe.json("asm", binary, word)["listings"]] == ["scale"]


def test_several_matches_are_numbered(hotloupe, program):
    binary = program("overloads.cpp", "clang++")
    assert re.search(
        r"1 +shape::area\(int\).*\n +2 +shape::area\(long, char\)",
        hotloupe("asm", binary, "area", status=1).stderr,
    )
    assert (
        hotloupe("asm", binary, "area", "--pick", 2).stdout
        == hotloupe("asm", binary, "area(long, char)").stdout
    )
    assert len(hotloupe.json("asm", binary, "fill")["listings"]) == 2
    assert len(hotloupe.json("asm", binary, "fill<long>")["listings"]) == 1


@pytest.mark.parametrize(
    "how, fix",
    [(("shapes.c", "gcc", "-g0"), "with -g"), (("split.rs", "rustc", "-Cstrip=debuginfo"), "cargo")],
    ids=str,
)
def test_without_debug_info_there_are_symbols_and_a_remedy(hotloupe, program, how, fix):
    result = hotloupe("asm", program(*how), "main")
    assert "ret" in result.stdout and "no debug info" in result.stderr and fix in result.stderr


@pytest.mark.parametrize("way", ["debuglink", "build-id", "zlib", "zlib-gnu", "zstd"])
def test_debug_info_may_be_separate_or_compressed(hotloupe, program, folder, way):
    original = program("shapes.c", "gcc")
    binary = shutil.copy(original, folder)
    build_id = re.search(r"Build ID: (\w+)", output("readelf", "-n", binary))[1]
    if way in ("debuglink", "build-id"):
        debug = folder / (
            "shapes.debug" if way == "debuglink" else f".build-id/{build_id[:2]}/{build_id[2:]}.debug"
        )
        debug.parent.mkdir(parents=True, exist_ok=True)
        output("objcopy", "--only-keep-debug", "--compress-debug-sections", binary, debug)
        output(
            "objcopy",
            "--strip-all",
            *([f"--add-gnu-debuglink={debug}"] if way == "debuglink" else []),
            binary,
        )
        if way == "build-id":
            hotloupe.configure(f"[debug]\ndirs = {folder}\n")
    else:
        output("objcopy", f"--compress-debug-sections={way}", binary)
    assert hotloupe.json("asm", binary, "--all") == hotloupe.json("asm", original, "--all")


def test_a_debug_file_of_another_build_is_refused(hotloupe, program, folder):
    binary = shutil.copy(program("shapes.c", "gcc"), folder)
    output("objcopy", "--only-keep-debug", program("shapes.c", "clang"), folder / "shapes.debug")
    output("objcopy", "--strip-debug", f"--add-gnu-debuglink={folder}/shapes.debug", binary)
    assert warning_kinds(hotloupe.json("asm", binary, "answer")) == {"debug-file", "no-debug-info"}


def test_libc_answers_to_its_public_names(hotloupe):
    libc = output("gcc", "-print-file-name=libc.so.6").strip()
    listing = hotloupe.json("asm", libc, "realloc")["listings"][0]
    assert listing["function"] == "realloc" and listing["file"].endswith("malloc.c")


def test_source_as_people_save_it_stays_text(hotloupe, folder):
    home = folder / "mes données"
    home.mkdir()
    (home / "é x.c").write_bytes(
        b"\xef\xbb\xbfint main(void) {\r\n\treturn 3; /* \x1b[31m \xff </b> */\r\n}\r\n"
    )
    binary = compile_program(folder, home / "é x.c", "gcc", name="é x")
    for locale in ("C", "de_DE.UTF-8"):
        text = hotloupe("asm", binary, "main", "--show", "source", env={"LC_ALL": locale}).stdout
        assert "1  int main(void) {\n" in text and "␛[31m \ufffd </b> */\n" in text and "é x.c" in text
    assert "\x1b[" in hotloupe("asm", binary, "main", "--color", "always").stdout

"""Functions that a compiler or linker gave one copy of their code."""

import re
import sqlite3
from contextlib import closing

import pytest

from support import PROGRAMS, line_of, need, output, warning_kinds

slow = pytest.mark.slow
TWINS = {"audit_ledger", "price_orders"}
LLD = ("clang", "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all")
GOLD = ("gcc", "-ffunction-sections", "-fno-ipa-icf", "-fuse-ld=gold", "-Wl,--icf=all")
STATIC = "-DLINKAGE=static"


def names_of(row):
    return {name.split("::")[-1] for name in [row["name"], *row["same_code_as"]]}


def functions_called_by_main(binary):
    main = re.search(r"<(_ZN5twins4)?main\w*>:\n(.+?)\n\n", output("objdump", "-d", binary), re.DOTALL)[2]
    return set(re.findall(r"call +(\w+) <\w*(?:audit_ledger|price_orders)", main))


@pytest.mark.parametrize(
    "how",
    [
        ("twins.c", *LLD),
        ("twins.rs", "rustc"),
        pytest.param(("twins.c", *LLD, STATIC), marks=slow),
        pytest.param(("twins.c", *LLD, "-g0"), marks=slow),
        pytest.param(("twins.c", *GOLD), marks=slow),
        pytest.param(("twins.c", *GOLD, STATIC), marks=slow),
        pytest.param(("twins.c", "gcc", STATIC), marks=slow),
        pytest.param(("twins.c", "gcc", "-Dnoinline=used"), marks=slow),
        pytest.param(("twins.c", "gcc", "-Dnoinline=used", "-Os", "-fcf-protection"), marks=slow),
        pytest.param(("twins.rs", "rustc", "-Clto=fat"), marks=slow),
    ],
    ids=str,
)
def test_all_merged_functions_are_named(hotloupe, program, how):
    binary = program(*how)
    assert len(functions_called_by_main(binary)) == 1
    report = hotloupe.record(binary)
    hottest, *others = report["functions"]
    assert names_of(hottest) == TWINS
    assert [row["name"] for row in others if row["same_code_as"]] == []
    assert "merged-functions" in warning_kinds(report)


@pytest.mark.parametrize("how", [("twins.c", *LLD), pytest.param(("twins.rs", "rustc"), marks=slow)], ids=str)
def test_every_view_names_the_twin(hotloupe, program, how):
    hottest = hotloupe.record(program(*how))["functions"][0]
    (twin,) = hottest["same_code_as"]
    assert f"same code as {twin}" in hotloupe("report").stdout
    assert f"same code as {twin}" in hotloupe("report", "--tree").stderr
    assert f"the same code is also {twin}" in hotloupe("annotate", twin).stdout
    (listing,) = hotloupe.json("asm", program(*how), hottest["name"])["listings"]
    assert listing["same_code_as"] == [twin]


def test_a_recording_that_does_not_mark_aliases_names_the_twin(hotloupe, program, folder):
    hotloupe("cpu", "-o", "run.loupe", program("twins.c", *LLD))
    with closing(sqlite3.connect(folder / "run.loupe")) as database:
        database.execute("ALTER TABLE parts DROP COLUMN is_merged")
    assert names_of(hotloupe.json("report", "run.loupe")["functions"][0]) == TWINS


@slow
def test_the_lines_of_a_function_that_gold_folded_are_its_own(hotloupe, program):
    hottest = hotloupe.record(program("twins.c", *GOLD))["functions"][0]
    assert 0 < hotloupe.json("report", "--lines")["lines"][0]["line"] - hottest["line"] < 6


@slow
@pytest.mark.parametrize(
    "how", [("gcc", "-fno-ipa-icf", STATIC), (*LLD, "-Wl,--icf=none"), ("gcc", "-static")], ids=str
)
def test_functions_that_were_kept_apart_get_no_remark(hotloupe, program, how):
    report = hotloupe.record(program("twins.c", *how))
    assert report["functions"][0]["name"] == "price_orders"
    assert [row["name"] for row in report["functions"] if row["same_code_as"]] == []
    assert "merged-functions" not in warning_kinds(report)


@slow
def test_a_thunk_is_known_on_aarch64(hotloupe, folder):
    need("aarch64-linux-gnu-ld")
    (folder / "kept.c").write_text("long kept(long x) { return x * x + 1; }")
    (folder / "thunk.s").write_text(".globl thunk\n.type thunk, %function\nthunk: b kept\n.size thunk, 4\n")
    # There is no cross GCC here, so Clang's assembly is given GCC's name.
    assembly = output("clang", "--target=aarch64-linux-gnu", "-O2", "-g", "-S", "-o-", "kept.c", cwd=folder)
    (folder / "kept.s").write_text(re.sub(r'"[^"\n]*clang version', '"GNU C17', assembly))
    output("clang", "--target=aarch64-linux-gnu", "-c", "kept.s", "thunk.s", cwd=folder)
    output("aarch64-linux-gnu-ld", "-ekept", "kept.o", "thunk.o", "-o", "linked", cwd=folder)
    assert hotloupe.json("asm", "./linked", "kept")["listings"][0]["same_code_as"] == ["thunk"]


@pytest.mark.parametrize("how", [LLD, pytest.param(GOLD, marks=slow)], ids=str)
def test_a_folded_function_is_placed_where_it_is_written_and_says_whose_lines_it_shows(
    hotloupe, program, how
):
    written = {name: line_of(PROGRAMS / "twins.c", f"long {name}(") for name in TWINS}
    borrowers = []
    for name in TWINS:
        text = hotloupe("asm", program("twins.c", *how), name).stdout
        assert text.splitlines()[0].endswith(f"twins.c:{written[name]}")
        lender = re.search(r"source lines are those of (\w+)", text)
        borrowers += [name] if lender else []
        first_line = int(re.search(r"^ *(\d+) ", text, re.MULTILINE)[1])
        assert 0 <= first_line - written[lender[1] if lender else name] < 6
    assert len(borrowers) == 1

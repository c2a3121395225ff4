"""`config`, ~/.perfconfig, and perf annotate's options."""

import pytest

from support import SAMPLES, warning_kinds


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_set_get_and_unset_keep_the_rest_of_the_file(hotloupe, ending):
    lines = ["\ufeff# mine", "[Store]", "\tkeep = 5  ; enough", "", "[own]", "include = a", "; the end", ""]
    path = hotloupe.configure(ending.join(lines))
    assert hotloupe("config", "store.keep").stdout == "5\n"
    for words in (
        ["STORE.KEEP=7"],
        ["own.exclude = b c, d"],
        ["annotate.hide_src_code", "Yes"],
        ["--unset", "own.include"],
    ):
        hotloupe("config", *words)
    expected = [
        "\ufeff# mine",
        "[Store]",
        "\tkeep = 7  ; enough",
        "",
        "[own]",
        "exclude = b c, d",
        "; the end",
        "[annotate]",
        "hide_src_code = yes",
        "",
    ]
    assert path.read_bytes().decode() == ending.join(expected)
    values = {one["key"]: one["value"] for one in hotloupe.json("config")["settings"]}
    assert (values["own.exclude"], values["own.include"], values["store.keep"]) == ("b c, d", "", "7")


@pytest.mark.parametrize(
    "word, says",
    [
        ("nothing=1", "no setting"),
        ("store.keep=many", "whole number"),
        ("annotate.disassemblers=ida", "zydis"),
        ("own.include=a\nb", "line break"),
    ],
)
def test_a_wrong_value_is_not_stored(hotloupe, word, says):
    assert says in hotloupe("config", word, status=2).stderr
    assert not (hotloupe.folder / "config/hotloupe/config").exists()


def test_a_wrong_line_is_named_and_passed_over(hotloupe):
    hotloupe.configure("[store]\nnonsense\nkeep = 3\ncolour = red\n")
    result = hotloupe("config", "store.keep")
    assert result.stdout == "3\n" and "config:2" in result.stderr and "config:4" in result.stderr


def test_flags_win_over_our_file_and_that_over_perfs(hotloupe, program, folder):
    def listed(*words):
        result = hotloupe.json("asm", program("shapes.c", "gcc"), "answer", *words)
        assert not warning_kinds(result)
        return result["listings"][0]["disassembler"], result["listings"][0]["instructions"][0]["text"]

    (folder / ".perfconfig").write_text(
        "[colors]\n\ttop = red, default\n[annotate]\n\t# mine\n\tjump_arrows\n\tuse_offset = true\n"
        '\tdisassemblers = "objdump,llvm"\n\tdisassembler_style = att\n'
        "\thide_src_code = true\n[store]\n\tkeep = x\n"
    )
    assert listed() == ("objdump", "mov $42, %eax")
    assert "return 42" not in hotloupe("asm", program("shapes.c", "gcc"), "answer").stdout
    hotloupe("config", "annotate.disassemblers=capstone")
    assert listed() == ("capstone", "movl $42, %eax")
    assert listed("--disassembler", "zydis", "--syntax", "intel") == ("zydis", "mov eax, 42")


def test_perf_annotates_options(hotloupe):
    (hotloupe.folder / "sample").write_bytes((SAMPLES / "format-1-cpu.loupe").read_bytes())
    ours = hotloupe("annotate", "sample", "checksum", "--syntax", "att", "--show", "asm").stdout
    for mode in ("--stdio", "--stdio2"):
        assert (
            hotloupe("annotate", "-i", "sample", "-s", "checksum", "-M", "att", mode, "--no-source").stdout
            == ours
        )

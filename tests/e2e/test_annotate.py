"""`annotate`, and the recording that it reads."""

import sqlite3

import pytest

from support import compile_program, line_of, warning_kinds

VIEWS = [
    ["annotate"],
    ["annotate", "main", "--full", "--bytes"],
    ["annotate", "--show", "source"],
    ["annotate", "main", "--json"],
    ["report", "--lines"],
]


def test_is_unchanged_after_binary_and_source_are_rebuilt_or_deleted(hotloupe, folder):
    binary = compile_program(folder, "shapes.c", "gcc")
    hotloupe("cpu", binary)
    before = [hotloupe(*view).stdout for view in VIEWS]
    assert "sink = sink * 3 + i;" in before[0] and "printf@plt" in before[1] and r'"%f\n"' in before[1]
    compile_program(folder, "antics.c", "clang", name="shapes")
    (folder / "antics.c").replace(folder / "shapes.c")
    assert [hotloupe(*view).stdout for view in VIEWS] == before
    binary.unlink()
    (folder / "shapes.c").unlink()
    assert [hotloupe(*view).stdout for view in VIEWS] == before


@pytest.mark.parametrize(
    "how, function", [(("shapes.c", "gcc"), "churn"), (("split.rs", "rustc"), "split::heavy")], ids=str
)
def test_is_asm_with_values_that_add_up_to_the_reports(hotloupe, program, how, function):
    report = hotloupe.record(program(*how), *(["2000"] if "rustc" in how else []))
    result = hotloupe.json("annotate")
    listings = result["listings"]
    assert listings[0]["function"] == function
    values = [sum(one["value"] for one in listing["instructions"]) for listing in listings]
    assert values == sorted(values, reverse=True)
    assert sum(values) == sum(line["value"] for line in result["source"]) == report["functions"][0]["self"]

    def code(listing):
        return [(one["address"], one["text"], one["line"]) for one in listing["instructions"]]

    assert code(listings[0]) in [
        code(listing) for listing in hotloupe.json("asm", program(*how), function)["listings"]
    ]


def test_source_view_has_self_and_callees(hotloupe, program):
    hotloupe("cpu", program("antics.c", "gcc"), "library")
    result = hotloupe.json("annotate", "main")
    (line,) = (line for line in result["source"] if line["line"] == line_of("antics.c", "/* parses */"))
    assert line["callees"] > 0.85 * result["total"] > line["value"]
    folded, full = (hotloupe("annotate", "main", *words).stdout for words in ([], ["--full"]))
    assert "cold instructions" in folded and "strtod" in folded and len(folded) < len(full) / 2


def test_source_can_be_left_out(hotloupe, folder):
    hotloupe("cpu", "--no-embed-source", "-o", "run.loupe", compile_program(folder, "shapes.c", "gcc"))
    with sqlite3.connect(folder / "run.loupe") as database:
        assert database.execute("SELECT count(*) > 0, count(data) FROM sources").fetchone() == (1, 0)
    assert "sink * 3" in hotloupe("annotate").stdout
    (folder / "shapes.c").write_text("int other;\n" * 100)
    assert "other;" not in hotloupe("annotate").stdout
    assert "source-changed" in warning_kinds(hotloupe.json("annotate"))


def test_the_folder_keeps_the_newest_and_never_a_named_file(hotloupe, folder):
    hotloupe.configure("[store]\nkeep = 2\n")
    hotloupe("cpu", "-o", ".hotloupe-first", "true", "first")
    for word in "abcd":
        hotloupe("cpu", "true", word)
    assert len([path for path in (folder / ".hotloupe").glob("*.loupe") if not path.is_symlink()]) == 2
    assert (folder / ".hotloupe/.gitignore").read_text() == "*\n"
    assert hotloupe.json("report")["command"] == "true d"
    hotloupe("cpu", "-o", ".hotloupe-first", "./missing", status=127)
    hotloupe("cpu", "-o", ".hotloupe-first", "true", "second")
    assert [hotloupe.json("report", *file)["command"] for file in ([], [".hotloupe-first.old"])] == [
        "true second",
        "true first",
    ]


def test_recursion_counts_once_in_what_a_function_calls(hotloupe, program):
    report = hotloupe.record("--sampler", "timer", program("crowds.c", "gcc"), "branch", 3)
    (row,) = (row for row in report["functions"] if row["name"] == "branch")
    (listing,) = hotloupe.json("annotate", "branch")["listings"]
    assert listing["value"] + listing["callees"] == row["total"] > 0
    assert sum(one["callees"] for one in listing["instructions"]) > row["total"]

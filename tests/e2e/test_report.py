"""`report`: its tables, trees, modes and filters."""

import pytest

from support import line_of, shares, warning_kinds


@pytest.fixture(scope="module")
def recordings(module_hotloupe, program):
    for trial in ("recurse", "library"):
        module_hotloupe("cpu", "-F", 9973, "-o", trial, program("antics.c", "gcc"), trial)
    module_hotloupe("cpu", "-o", "rust", program("split.rs", "rustc"), 2000)
    return module_hotloupe


@pytest.mark.parametrize("name", ["recurse", "library", "rust"])
@pytest.mark.parametrize("mode", ["source", "own", "all", "physical"])
def test_totals_agree_in_every_view(recordings, name, mode):
    def view(*words):
        return recordings.json("report", name, "--frames", mode, *words)

    total = recordings.json("report", name)["total"]
    assert sum(row["self"] for row in view()["functions"]) == total
    assert all(row["self"] <= row["total"] <= total for row in view()["functions"])
    assert sum(row["self"] for row in view("--lines")["lines"]) == total
    assert sum(group["total"] for group in view("--by", "module")["groups"]) == total
    tree = view("--tree")["tree"]
    assert (
        sum(node["self"] for node in tree)
        == sum(node["total"] for node in tree if node["depth"] == 0)
        == total
    )


def test_recursion_counts_once(recordings):
    assert 95 < shares(recordings.json("report", "recurse"), "total")["recurse"] <= 100


def test_a_leaf_that_hides_its_push_of_the_frame_pointer_has_its_true_caller(hotloupe, program):
    """glibc's __mpn_addmul_1 does, and __mpn_mul needs that register to find its own caller."""
    hotloupe("cpu", "-F", 10000, program("antics.c", "gcc"), "library")
    folded = hotloupe("export", "--to", "folded", "--frames", "physical").stdout
    stacks = [line.split()[0].split(";") for line in folded.splitlines() if "__mpn_addmul_1" in line]
    assert {(stack[0], stack[-2]) for stack in stacks} == {("_start", "__mpn_mul")}


def test_library_calls_keep_their_rows_unless_frames_is_own(recordings):
    assert shares(recordings.json("report", "library")).get("main", 0) < 10
    assert shares(recordings.json("report", "library", "--frames", "own"))["main"] > 97
    top = recordings.json("report", "library", "--frames", "own", "--lines")["lines"][0]
    assert top["line"] == line_of("antics.c", "/* parses */") and "strtod" in top["text"]


def test_frames_all_shows_what_the_debug_info_has(recordings):
    found = shares(recordings.json("report", "rust", "--frames", "all"), "total")
    assert found[f"split::heavy::{{closure:{line_of('split.rs', 'i ^ 5')}}}"] > 30
    assert found["core::iter::traits::iterator::Iterator::fold"] > 90


def test_callers_go_up_to_the_entry(recordings):
    names = [node["name"] for node in recordings.json("report", "recurse", "--callers", "recurse")["callers"]]
    assert names[:2] == ["recurse", "main"] and names[-1] == "_start"
    assert "antics.c:" in recordings("report", "recurse", "--callers", "spin").stdout


def test_filters(recordings):
    whole = recordings.json("report", "rust")
    light = next(row for row in whole["functions"] if row["name"] == "split::light")
    assert recordings.json("report", "rust", "--focus", "::light$")["total"] == light["total"]
    hidden = recordings.json("report", "recurse", "--hide", "^spin$")
    assert "spin" not in shares(hidden) and shares(hidden)["recurse"] > 95
    halves = [recordings.json("report", "rust", f"--time={span}")["total"] for span in ("-100ms", "0.1-")]
    assert sum(halves) == whole["total"] and halves[0] <= 0.105e9
    assert "no-samples" in warning_kinds(recordings.json("report", "rust", "--focus", "nothing here"))


def test_several_files_are_merged(recordings):
    once, twice = recordings.json("report", "rust"), recordings.json("report", "rust", "rust")
    assert shares(twice) == shares(once) and twice["samples"] == 2 * once["samples"]
    assert (
        recordings.json("report", "rust", "library")["total"]
        == once["total"] + recordings.json("report", "library")["total"]
    )


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_overloads_have_a_row_each_and_instances_share_one(hotloupe, program, compiler):
    names = [
        row["name"]
        for row in hotloupe.record(program("overloads.cpp", compiler))["functions"]
        if "shape" in row["name"]
    ]
    assert sorted(name.replace("long int", "long") for name in names) == [
        "shape::area(int)",
        "shape::area(long, char)",
        "shape::fill",
    ]


def test_settings_say_whose_code_is_own(hotloupe, program):
    hotloupe.configure(
        "\ufeff; mine\r\n\r\n[Own]\r\nexclude = */split.rs\r\ninclude = library/core/src/iter\r\n"
    )
    top = hotloupe.record(program("split.rs", "rustc"), 1000)["functions"][0]
    assert top["own"] and top["name"].startswith("core::iter::")


@pytest.mark.parametrize(
    "words, status, says",
    [
        (["--metric", "peak"], 1, "it has: cpu"),
        (["--thread", "nobody"], 1, "--by thread"),
        (["--focus", "("], 2, "--focus"),
        (["--time", "3-1"], 2, "ends before"),
        (["--frames", "some"], 2, "source|own|all|physical"),
        (["--tre"], 2, "unknown option"),
        (["--callers", "haevy"], 1, "split::heavy"),
    ],
)
def test_a_wrong_question_gets_the_right_one(recordings, words, status, says):
    assert says in recordings("report", "rust", *words, status=status).stderr


def test_a_tree_of_deep_recursion_stops_and_says_how_to_fold_it(hotloupe):
    (hotloupe.folder / "deep.folded").write_text("main;" + "descend;" * 2000 + "leaf 100\n")

    def tree(*options):
        return hotloupe("report", "--tree", *options, "deep.folded").stdout

    assert len(tree().splitlines()) < 300 and tree().count("--fold-recursion") == 1
    assert "leaf" in tree("--fold-recursion") and "left out" not in tree("--fold-recursion")
    assert tree("--min", 0).count("descend") == 2000


def test_a_large_count_with_a_fraction_has_no_exponent(hotloupe):
    (hotloupe.folder / "half.folded").write_text("main;work 1234567.75\n")
    assert "1,234,568" in hotloupe("report", "half.folded").stdout

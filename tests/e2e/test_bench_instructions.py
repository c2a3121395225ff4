"""`bench --clock instructions`, on programs whose counts are known from their source."""

import pytest

from planted import HARNESSES, PLAIN, install, native_benchmark, plant
from support import need, output, warning_kinds

COUNT = ("--clock", "instructions")
WHOLE = ("planted.c", "gcc", "-DWORK", "-DMAIN")


@pytest.fixture(autouse=True)
def valgrind():
    need("valgrind")


@pytest.mark.parametrize("harness", HARNESSES)
def test_only_the_iterations_are_counted_in_every_harness(hotloupe, program, harness):
    """An iteration has 1,000 steps of at most ten instructions. Inputs and the first one have 50,000."""
    plant(hotloupe, program, "old", harness, 100)
    plant(hotloupe, program, "new", harness, 101)
    gate = ["--fail-slower", 0.5, "--filter", PLAIN]
    result = hotloupe.json("bench", *COUNT, "-r", 1, *gate, "./old", "./new", status=3)
    old = result["results"][0]["instructions"]
    [comparison] = result["comparisons"]
    assert 4000 < old < 10500 and comparison["ratio"] == pytest.approx(1.01, abs=0.0006)
    assert sum(one["new"] - one["old"] for one in comparison["changed_counts"]) == pytest.approx(
        old / 100, rel=0.06
    )
    assert comparison["changed_counts"][0]["name"].split("::")[-1] in ("work", "steps")
    others = {
        "hotloupe": "twice",
        "google": "twice|with_input",
        "criterion": "with_input",
        "divan": "with_input",
    }
    if harness in others:
        for row in hotloupe.json("bench", *COUNT, "--dry", "--filter", others[harness], "./old")["results"]:
            assert row["instructions"] == pytest.approx(2 * old if row["name"] == "twice" else old, rel=0.01)


def test_half_a_percent_of_a_command_is_slower_and_a_rebuild_is_the_same(hotloupe, program):
    words = ["-r", 1, *COUNT, "--fail-slower", 0.1, "--baseline", "old", "./main", "--", 100]
    install(hotloupe.folder / "main", program(*WHOLE, "-DPERCENT=200").read_bytes())
    [row] = hotloupe.json("bench", *COUNT, "--save", "old", "./main", "--", 100)["results"]
    assert row["times"] == [row["instructions"]] * 2 and row["wall"] is None
    assert hotloupe.json("bench", *words)["comparisons"][0]["verdict"] == "same"
    install(hotloupe.folder / "main", program(*WHOLE, "-DPERCENT=201").read_bytes())
    shown = hotloupe("bench", "--export-markdown", "a.md", *words, status=3).stdout
    assert "Functions whose counts changed" in shown and "more instructions" in shown
    summary = (hotloupe.folder / "a.md").read_text()
    assert summary.startswith("### The benchmark gate fails\n") and "- `work`: " in summary
    assert "--json" in hotloupe("bench", *COUNT, "--export-csv", "a.csv", "true", status=2).stderr


def test_the_lengths_of_a_path_and_of_the_environment_make_no_difference(hotloupe):
    (hotloupe.folder / "a.c").write_text(
        """#include <stdlib.h>
        #include <string.h>
        int main(int count, char **words) {
            char *first = strdup(words[0]);
            size_t steps = (size_t)&count % 4096 + (size_t)malloc(1) % 4096;
            for (volatile size_t i = 100 * steps; i > 0; i--) {}
            return !first;
        }"""
    )
    output("gcc", "a.c", "-o", "a", cwd=hotloupe.folder)
    other = hotloupe.folder / ("long" * 20) / "a"
    install(other, (hotloupe.folder / "a").read_bytes())
    result = hotloupe.json("bench", *COUNT, "-r", 1, "./a", f"ONE={'more' * 50} {other}")
    assert result["comparisons"][0]["verdict"] == "same"


def test_a_count_that_does_not_repeat_gets_its_spread(hotloupe):
    (hotloupe.folder / "grow.c").write_text(
        """#include <stdio.h>
        int main(void) {
            FILE *log = fopen("log", "a");
            fputc('.', log);
            for (volatile long i = ftell(log) * 10000; i > 0; i--) {}
        }"""
    )
    output("gcc", "grow.c", "-o", "grow", cwd=hotloupe.folder)
    result = hotloupe.json("bench", *COUNT, "-M", 3, "./grow")
    [row] = result["results"]
    assert (
        row["runs"] == 3 and row["ci"] == [row["times"][0], row["times"][2]] and row["ci"][0] < row["ci"][1]
    )
    assert warning_kinds(result) == {"count-varies"}


def test_a_harness_that_cannot_be_followed_is_refused(hotloupe, program):
    static = native_benchmark(program, "hotloupe", "-static")
    said = hotloupe("bench", *COUNT, "--filter", "plain", static, status=1).stderr
    assert "link it dynamically" in said


def test_giving_each_build_its_own_library_is_not_counted(hotloupe, program):
    """The old library lies at a longer path, which takes more instructions to resolve."""
    hotloupe.as_self = True
    library = program("planted.c", "gcc", "-DWORK", "-shared", "-fPIC", "-DPERCENT=100")
    install(hotloupe.folder / "libwork.so", library.read_bytes())
    (hotloupe.folder / "main.c").write_text("void work(unsigned long); int main(void) { work(1000); }")
    output("gcc", "-g", "main.c", "-o", "main", "-L.", "-lwork", "-Wl,-rpath,$ORIGIN", cwd=hotloupe.folder)
    hotloupe("bench", "-r", 1, "--save", "old", "./main")
    result = hotloupe.json("bench", *COUNT, "--baseline", "old", "./main")
    old, new = (row["instructions"] for row in result["results"])
    assert result["comparisons"][0]["raced"] and old > 4000
    assert new == pytest.approx(old, abs=50)


def test_work_before_a_fork_is_counted_once_against_a_kept_library(hotloupe, program):
    hotloupe.as_self = True
    library = program("planted.c", "gcc", "-DWORK", "-shared", "-fPIC", "-DPERCENT=100")
    install(hotloupe.folder / "libwork.so", library.read_bytes())
    (hotloupe.folder / "main.c").write_text(
        "#include <sys/wait.h>\n#include <unistd.h>\nvoid work(unsigned long);\n"
        "int main(void) { work(100000); if (fork()) wait(0); }"
    )
    output("gcc", "-g", "main.c", "-o", "main", "-L.", "-lwork", "-Wl,-rpath,$ORIGIN", cwd=hotloupe.folder)
    [alone] = hotloupe.json("bench", *COUNT, "--save", "old", "./main")["results"]
    raced = hotloupe.json("bench", *COUNT, "--baseline", "old", "./main")["results"]
    assert [row["instructions"] for row in raced] == pytest.approx([alone["instructions"]] * 2, rel=0.01)

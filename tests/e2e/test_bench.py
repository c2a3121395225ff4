"""`bench` on commands, and its baselines. Changes are made so large that no noise hides them."""

import csv
import json
import shutil
import signal
import statistics
import time

import pytest

from support import PROGRAMS, commit_all, compile_program, output, warning_kinds

STEPS = 1000000
QUICK = ("--clock", "cpu", "--runs", 16)


def build(hotloupe, *flags):
    return compile_program(hotloupe.folder, "spin.c", "gcc", *flags)


def bench_spin(hotloupe, *words, **options):
    return hotloupe.json("bench", *QUICK, *words, "./spin", "--", STEPS, **options)


def verdicts(result):
    return [comparison["verdict"] for comparison in result["comparisons"]]


def changed(result):
    return {function["name"] for function in result["changed_functions"]}


def test_commands_are_compared_with_the_first_and_a_regression_exits_with_3(hotloupe):
    build(hotloupe)
    commands = [f"./spin {n * STEPS}" for n in (4, 1, 16)]
    result = hotloupe.json("bench", "--clock", "cpu", "--fail-slower", 5, *commands, status=3)
    assert verdicts(result) == ["faster", "slower"]
    assert [(c["baseline"], c["candidate"]) for c in result["comparisons"]] == [
        (commands[0], c) for c in commands[1:]
    ]
    for row in result["results"]:
        assert row["ci"][0] <= row["median"] == pytest.approx(statistics.median(row["times"]))
    assert "slower" in hotloupe("bench", *QUICK, "--fail-slower", 2000, *commands[::2]).stdout


def test_wall_time_cpu_time_and_memory_are_the_commands_own(hotloupe):
    big = "dd if=/dev/zero of=/dev/null bs=100M count=1"
    sleep, fill = hotloupe.json("bench", "-r", 2, "sleep 0.1", big)["results"]
    assert sleep["median"] == sleep["wall"] >= 1e8 > 2 * sleep["cpu"]
    assert sleep["rss"] < 100 * 2**20 < fill["rss"]


def test_rounds_are_whole_and_shuffled_and_hooks_run_in_order(hotloupe):
    hooks = ["--setup", "echo S >log", "--prepare", "echo p >>log", "--cleanup", "echo C >>log"]
    result = hotloupe.json("bench", "-S", "sh", "-w", 2, "-r", 30, *hooks, "echo a >>log", "echo b >>log")
    log = (hotloupe.folder / "log").read_text().replace("\n", "")
    assert (log[0], log[-1], len(log)) == ("S", "C", 2 + 4 * 32)
    assert {log[i : i + 4] for i in range(1, len(log) - 1, 4)} == {"papb", "pbpa"}
    assert [row["runs"] for row in result["results"]] == [30, 30]


def test_parameters_and_exports_are_hyperfines(hotloupe):
    def exports(name):
        return [
            "--export-json",
            f"{name}.json",
            "--export-csv",
            f"{name}.csv",
            "--export-markdown",
            f"{name}.md",
        ]

    for scan in (["-L", "x", "é,b\\,c", "-L", "y", "1,2"], ["-P", "x", "1", "3.5", "-D", "2"]):
        words = ["-N", "-r", "3", *scan, 'echo "{x}|`"', "true {x} {y}"]
        hotloupe("bench", *words, *exports("ours"))
        output("hyperfine", *words, *exports("theirs"), cwd=hotloupe.folder)
        ours, theirs = (
            json.loads((hotloupe.folder / f"{n}.json").read_text())["results"] for n in ("ours", "theirs")
        )
        assert [(r.keys(), r["command"], r["parameters"]) for r in ours] == [
            (r.keys(), r["command"], r["parameters"]) for r in theirs
        ]
        assert ours[0]["stddev"] == pytest.approx(statistics.stdev(ours[0]["times"]))
        ours, theirs = (list(csv.reader((hotloupe.folder / f"{n}.csv").open())) for n in ("ours", "theirs"))
        assert ours[0] == theirs[0] and [r[:1] + r[8:] for r in ours] == [r[:1] + r[8:] for r in theirs]
    assert '| `` echo "1\\|`" `` |' in (hotloupe.folder / "ours.md").read_text()


def test_failures_and_mistakes_are_explained(hotloupe):
    assert "No such file" in hotloupe("bench", "true", "ls missing", status=1, env={"LC_ALL": "C"}).stderr
    assert verdicts(hotloupe.json("bench", "-i", "-r", 2, "true", "false")) == ["unclear"]
    assert "--shell" in hotloupe("bench", "ls | wc", "true", status=2).stderr
    assert "a separate command" in hotloupe("bench", "sort", "missing.txt", status=1).stderr
    assert "--save" in hotloupe("bench", "true", "--baseline", "../none", status=1).stderr
    for words in (
        ["-P", "n", 3, 1, "true"],
        ["-L", "n"],
        ["'", "true"],
        ["--filter", "("],
        ["--runner", "x", "true"],
    ):
        hotloupe("bench", *words, status=2)


def test_no_option_is_silently_ignored(hotloupe):
    scan = ["-r", 2, "-L", "n", "1,2"]
    shown = hotloupe("bench", *scan, "--prepare", "echo {n}", "true", "--export-markdown", "a.md").stdout
    assert "against true (n = 1)" in shown and "`true (n = 2)`" in (hotloupe.folder / "a.md").read_text()
    assert "--prepare" in hotloupe("bench", *scan, "--setup", "echo {n}", "true", status=2).stderr
    result = hotloupe.json("bench", "-r", 2, "-n", "nothing", "--filter", "x", "true")
    assert (result["results"][0]["name"], warning_kinds(result)) == ("nothing", {"not-filtered"})


def test_an_input_file_is_not_raced_as_a_command(hotloupe):
    (hotloupe.folder / "input.txt").write_text("a\n")
    assert "after --" in hotloupe("bench", "sort", "input.txt", status=1).stderr


def test_markdown_has_the_clock_of_its_verdicts(hotloupe):
    (hotloupe.folder / "harness").write_text(
        """#!/bin/sh
        while read -r verb count _; do case $verb in
            list) printf 'benchmark a\\nend\\n' ;;
            warm) echo ready ;;
            run) echo took $((count * 700)) $((count * 300)) ;;
        esac; done <"$HOTLOUPE_REQUESTS" >"$HOTLOUPE_REPLIES"
        """
    )
    (hotloupe.folder / "harness").chmod(0o755)
    hotloupe(
        "bench", "-r", 2, "--clock", "cpu", "--export-markdown", "a.md", "--export-csv", "a.csv", "./harness"
    )
    table = (hotloupe.folder / "a.md").read_text()
    assert "| Median CPU time |" in table and "| 300 ns | 300 ns | 300 ns |" in table
    assert float(next(csv.DictReader((hotloupe.folder / "a.csv").open()))["median"]) == 7e-7


def test_a_build_races_the_previous_one_and_says_what_changed(hotloupe):
    build(hotloupe)
    assert verdicts(bench_spin(hotloupe, "--save", "release/1.0")) == []
    build(hotloupe, "-DFACTOR=8")
    for _ in range(2):
        result = bench_spin(hotloupe)
        assert (verdicts(result), changed(result), warning_kinds(result)) == (["slower"], {"spin"}, set())
    moved = bench_spin(hotloupe, "--profile-diff")["profile_diff"]["functions"][0]
    assert not list(hotloupe.folder.glob(".hotloupe/*.loupe"))
    assert moved["name"] == "spin" and moved["new"] > 3 * moved["old"]

    build(hotloupe, "-DFACTOR=8", "-Wl,-Ttext-segment=0x10000", "-falign-functions=256")
    assert changed(bench_spin(hotloupe)) == set()
    build(hotloupe, "-DANSWER=41")
    result = bench_spin(hotloupe, "--baseline", "release/1.0")
    assert (changed(result), warning_kinds(result)) == ({"main"}, {"output-differs"})
    assert len(list(hotloupe.folder.glob(".hotloupe/baselines/*/build-*"))) == 3


def test_a_previous_build_that_refuses_new_arguments_is_left_out(hotloupe):
    def build_returning(status):
        (hotloupe.folder / "p.c").write_text(f"int main(int count, char **words) {{ return {status}; }}")
        output("gcc", "-g", "p.c", "-o", "p", cwd=hotloupe.folder)

    build_returning("count > 1")
    hotloupe("bench", "-r", 1, "--save", "old", "./p")
    build_returning("0")
    for words in (["--baseline", "old"], ["--fail-slower", 5]):
        assert "the old build" in hotloupe("bench", "-r", 1, *words, "./p", "--", "new", status=1).stderr
    result = hotloupe.json("bench", "-r", 1, "./p", "--", "new")
    assert (len(result["results"]), verdicts(result), warning_kinds(result)) == (1, [], {"no-baseline"})
    build_returning("count > 2")
    assert verdicts(hotloupe.json("bench", "-r", 1, "./p", "--", "new")) == ["unclear"]


def test_a_script_cannot_be_kept_and_is_not_raced(hotloupe):
    for factor in (1, 20):
        build(hotloupe, f"-DFACTOR={factor}")
        (hotloupe.folder / "script").write_text(f"#!/bin/sh\nexec ./spin {STEPS}\n")
        (hotloupe.folder / "script").chmod(0o755)
        results = [hotloupe.json("bench", *QUICK, command) for command in ("./script", "sh script")]
    for result in results:
        [comparison] = result["comparisons"]
        assert comparison["ratio"] > 2 and not comparison["raced"] and warning_kinds(result) == {"not-raced"}


@pytest.mark.slow
def test_a_commit_of_a_cargo_project_has_its_submodules(hotloupe):
    hotloupe.as_self = True
    folder = hotloupe.folder / "project"
    (folder / "src/limits").mkdir(parents=True)
    (folder / "Cargo.toml").write_text('[package]\nname = "nap"\nversion = "0.1.0"\nedition = "2021"\n')
    (folder / "src/main.rs").write_text(
        'fn main() { std::thread::sleep(std::time::Duration::from_millis(include!("limits/ms"))) }'
    )
    (folder / "src/limits/ms").write_text("1")
    commit_all(folder / "src/limits")
    commit_all(folder)
    (folder / "src/limits/ms").write_text("300")
    commit_all(folder / "src/limits")
    [comparison] = hotloupe.json("bench", "-r", 3, "--against", "HEAD", cwd=folder)["comparisons"]
    assert comparison["ratio"] > 2


def test_ctrl_c_is_heeded_while_allocations_are_counted(hotloupe):
    script = 'trap "" INT; if [ "$LD_PRELOAD" ]; then echo >>counted; kill -INT $PPID; fi'
    commands = [f"sh -c '{script}' {name}" for name in "ab"]
    assert not hotloupe.json("bench", "-r", 2, "--heap", *commands, status=130)["complete"]
    assert (hotloupe.folder / "counted").read_text() == "\n"


def test_a_commit_is_built_checkout(hotloupe):
    hotloupe.as_self = True
    folder = hotloupe.folder / "a project"
    (folder / "sub").mkdir(parents=True)
    source = shutil.copy(PROGRAMS / "spin.c", folder / "sub")
    commit_all(folder)
    with open(source, "r+") as file:
        text = file.read().replace("FACTOR 1", "FACTOR 8")
        file.seek(0)
        file.write(text)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    here = {"cwd": folder / "sub"}
    result = hotloupe.json("bench", *QUICK, "--against", "HEAD", "spin.c", "--", STEPS, **here)
    assert (verdicts(result), changed(result)) == (["slower"], {"spin"})
    assert verdicts(
        bench_spin(hotloupe, "--against", "HEAD", "--build", "cc -O2 spin.c -o spin", **here)
    ) == ["slower"]
    assert "no commit 'nope'" in hotloupe("bench", "--against", "nope", "./spin", status=1, **here).stderr
    after = {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and ".hotloupe" not in p.parts}
    assert after.pop(folder / "sub/spin") and after == before


def test_ctrl_c_prints_what_there_is_and_keeps_the_baselines(hotloupe):
    build(hotloupe)
    bench_spin(hotloupe, "--save", "good")
    before = {path: path.read_bytes() for path in hotloupe.folder.rglob("*.json")}
    build(hotloupe, "-DFACTOR=8")
    log = hotloupe.folder / "log"
    words = ["--save", "good", "-r", 100000, "--prepare", "sh -c 'echo >>log'", "./spin", "--", STEPS]
    with hotloupe.start("bench", "--json", *words) as process:
        while process.poll() is None and not (log.exists() and log.stat().st_size > 12):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=20)[0])
    old, new = result["results"]
    assert (process.returncode, result["complete"]) == (130, False) and old["runs"] == new["runs"] >= 3
    assert {path: path.read_bytes() for path in hotloupe.folder.rglob("*.json")} == before
    assert verdicts(bench_spin(hotloupe, "--baseline", "good")) == ["slower"]

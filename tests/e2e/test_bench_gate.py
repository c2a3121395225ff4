"""A gate passes only if every benchmark of the baseline was compared, old code against new."""

import json
import shlex

import pytest

from planted import HARNESSES, PLAIN, install, native_benchmark, plant
from support import PROGRAMS, commit_all, output, warning_kinds

GATE = ("--fail-slower", 100, "--runs", 8)
SIZE = 20000
LIBRARY = ("planted.c", "gcc", "-DWORK", "-shared", "-fPIC")
WHOLE = ("planted.c", "gcc", "-DWORK", "-DMAIN")


def blind_spots(result):
    return " ".join(result["gate"]["blind_spots"])


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_regression_in_time_and_allocations_is_seen_in_every_harness(hotloupe, program, harness):
    plant(hotloupe, program, "benches", harness, 100)
    hotloupe("bench", "--filter", PLAIN, "-w", 0, "-r", 1, "./benches")
    plant(hotloupe, program, "benches", harness, 5000)
    # libtest takes up to three seconds a run, which leaves its times without a verdict here.
    runs = ["-w", 0, "-r", 1] if harness == "libtest" else []
    result = hotloupe.json(
        "bench", *GATE, *runs, "--fail-allocations", 0, "--filter", PLAIN, "./benches", status=3
    )
    [comparison] = result["comparisons"]
    assert comparison["ratio"] > 5 and comparison["raced"]
    assert [row["allocations"] for row in result["results"]] == [1, 50]
    reasons = [text.split(":")[0] for text in result["gate"]["regressions"]]
    assert reasons == ["Too slow", "Too many allocations"][bool(runs) :]
    assert ("too few runs" in blind_spots(result)) == bool(runs)


@pytest.mark.parametrize(
    ("harness", "names"),
    [
        pytest.param("divan", {"in_divan::plain::10", "in_divan::plain::20", "in_divan::with_input"}),
        pytest.param("libtest", {"plain"}),
    ],
)
@pytest.mark.slow
@pytest.mark.xdist_group("examples")
def test_only_benchmarks_that_run_are_listed(hotloupe, program, harness, names):
    plant(hotloupe, program, "benches", harness, 100)
    assert set(hotloupe("bench", "--list", "./benches").stdout.split()) == names
    # Without this variable, divan answers as its older versions do.
    install(hotloupe.folder / "older", b'#!/bin/sh\nexec env -u NEXTEST ./benches "$@"\n')
    assert set(hotloupe("bench", "--list", "--runner", harness, "./older").stdout.split()) == names


LINKED = "-Wl,--no-as-needed -Llib -lwork"
# The linker's flags, the command's variables and arguments, the file with the work, and the gate's status.
WAYS = {
    "static": ("-static", "", "", "bin/main", 3),
    "argv[0]": ("", "", "again", "bin/main", 3),
    "LD_LIBRARY_PATH": (LINKED, "LD_LIBRARY_PATH=lib", "", "lib/libwork.so", 3),
    "LD_PRELOAD": ("", "LD_PRELOAD=lib/libwork.so", "", "lib/libwork.so", 3),
    "RUNPATH": (f"{LINKED} -Wl,-rpath,HERE/lib", "", "", "lib/libwork.so", 3),
    "RPATH": (f"{LINKED} -Wl,--disable-new-dtags,-rpath,HERE/lib", "", "", "lib/libwork.so", 3),
    "$ORIGIN": (f"{LINKED} -Wl,-rpath,$ORIGIN/../lib", "", "", "lib/libwork.so", 3),
    "dlopen by name": ("", "LD_LIBRARY_PATH=HERE/lib", "dlopen libwork.so", "lib/libwork.so", 3),
    "dlopen by relative path": ("", "", "dlopen lib/libwork.so", "lib/libwork.so", 3),
    "dlopen by absolute path": ("", "", "dlopen HERE/lib/libwork.so", "lib/libwork.so", 3),
    "dlopen beside argv[0]": ("", "", "beside ../lib/libwork.so", "lib/libwork.so", 3),
    "another program": ("", "", "exec bin/helper", "bin/helper", 1),
    "itself by its path": ("", "", "exec HERE/bin/main", "bin/main", 1),
}


@pytest.mark.parametrize("baseline", ["kept", pytest.param("commit", marks=pytest.mark.slow)])
@pytest.mark.parametrize("way", WAYS)
def test_a_regression_is_seen_however_its_code_is_loaded(hotloupe, program, way, baseline):
    folder = hotloupe.folder / "project"
    folder.mkdir()
    hotloupe.as_self = True
    flags, variables, arguments, holder, status = (
        part.replace("HERE", str(folder)) if isinstance(part, str) else part for part in WAYS[way]
    )

    def put_work(percent):
        how = LIBRARY if holder.endswith(".so") else (*WHOLE, *flags.split())
        install(folder / holder, program(*how, f"-DPERCENT={percent}").read_bytes())

    put_work(100)
    if holder != "bin/main":
        (folder / "bin").mkdir(exist_ok=True)
        output("gcc", "-g", "-DMAIN", PROGRAMS / "planted.c", "-o", "bin/main", *flags.split(), cwd=folder)
    command = ["--clock", "cpu", f"{variables} bin/main {SIZE // 4} {arguments}"]
    if baseline == "commit":
        commit_all(folder)
    else:
        hotloupe("bench", "-r", 1, "--save", "old", *command, cwd=folder)
    against = ["--against", "HEAD"] if baseline == "commit" else ["--baseline", "old"]
    if status == 3:
        same = hotloupe.json("bench", *GATE, *against, *command, cwd=folder)
        assert same["gate"]["passed"] and same["comparisons"][0]["raced"]
    put_work(3000)
    result = hotloupe.json("bench", *GATE, "--allow-missing", *against, *command, cwd=folder, status=status)
    assert not result["gate"]["passed"]
    if status == 3:
        [comparison] = result["comparisons"]
        assert comparison["raced"] and result["gate"]["regressions"] and not blind_spots(result)
        assert "work" in {function["name"] for function in result["changed_functions"]}
    else:
        assert f"ran the current {holder}" in blind_spots(result)
        assert not any(comparison["raced"] for comparison in result["comparisons"])
    assert not list(folder.glob(".hotloupe/baselines/*/running-*"))


def test_the_old_build_finds_todays_files_beside_itself_and_outlasts_a_move(hotloupe, program):
    hotloupe.as_self = True
    first, second = hotloupe.folder / "first", hotloupe.folder / "second"
    first.mkdir()
    (first / "main.c").write_text(
        """#include <string.h>
        #include <unistd.h>
        void work(unsigned long);
        int main(int count, char **words) {
            char path[4096];
            work(5000);
            return access(strcat(strcpy(path, words[0]), ".data"), R_OK);
        }"""
    )
    (first / "main.data").write_text("")
    install(first / "libwork.so", program(*LIBRARY, "-DPERCENT=100").read_bytes())
    output("gcc", "main.c", "-o", "main", "-L.", "-lwork", "-Wl,-rpath,$ORIGIN", cwd=first)
    hotloupe("bench", "-r", 1, "./main", cwd=first)
    first.rename(second)
    install(second / "libwork.so", program(*LIBRARY, "-DPERCENT=3000").read_bytes())
    hotloupe("bench", *GATE, "--clock", "cpu", "./main", cwd=second, status=3)
    assert {path.name for path in second.iterdir()} == {
        ".hotloupe",
        "libwork.so",
        "main",
        "main.c",
        "main.data",
    }


def test_a_baseline_of_the_first_release_is_still_raced(hotloupe, program):
    install(hotloupe.folder / "main", program(*WHOLE, "-DPERCENT=100").read_bytes())
    hotloupe("bench", "-r", 1, "./main", "--", SIZE)
    [path] = hotloupe.folder.glob(".hotloupe/baselines/*/last.json")
    record = json.loads(path.read_text())
    results = {name: [figures[:3] for figures in rounds] for name, rounds in record["results"].items()}
    path.write_text(json.dumps({"build": record["build"], "libraries": "", "results": results}))
    install(hotloupe.folder / "main", program(*WHOLE, "-DPERCENT=3000").read_bytes())
    hotloupe("bench", *GATE, "--clock", "cpu", "./main", "--", SIZE // 4, status=3)


def test_a_missing_benchmark_fails_the_gate_unless_that_is_allowed(hotloupe, program):
    plant(hotloupe, program, "old", "hotloupe", 100)
    plant(hotloupe, program, "new", "hotloupe", 100)
    hotloupe("bench", "-r", 1, "./new")
    install(hotloupe.folder / "new", native_benchmark(program, "hotloupe", "-DWITHOUT_TWICE").read_bytes())
    for programs in (["./new"], ["./old", "./new"]):
        result = hotloupe.json("bench", *GATE, "--export-markdown", "a.md", *programs, status=1)
        assert result["missing"] == ["twice"] and not result["fully_seen"]
        assert "twice is missing" in (hotloupe.folder / "a.md").read_text()
        assert hotloupe.json("bench", *GATE, "--allow-missing", *programs)["missing"] == ["twice"]
        assert hotloupe.json("bench", *GATE, "--filter", "plain", *programs)["missing"] == []
    assert "Only in the baseline: twice" in hotloupe("bench", "-r", 1, "./new").stdout
    assert hotloupe.json("bench", *GATE, "./new", "./old")["gate"]["passed"]


@pytest.mark.parametrize("gate", ["--fail-slower", "--fail-allocations"])
def test_no_gate_passes_without_a_baseline(hotloupe, program, gate):
    install(hotloupe.folder / "main", program(*WHOLE, "-DPERCENT=100").read_bytes())
    words = ["-r", 1, gate, 5, "./main", "--", 1]
    assert "there is no baseline" in hotloupe("bench", *words, status=1).stdout
    hotloupe("bench", "--allow-missing", *words)
    hotloupe("bench", "--allow-missing", "--baseline", "none", *words)


def test_no_gate_passes_on_stored_times_or_unseen_allocations(hotloupe, program):
    install(hotloupe.folder / "script", b"#!/bin/sh\n")
    hotloupe("bench", "-r", 8, "./script")
    assert "only with stored times" in blind_spots(
        hotloupe.json("bench", "-r", 8, "--fail-slower", 1e6, "./script", status=1)
    )
    static = f"{shlex.quote(str(program(*WHOLE, '-static', '-DPERCENT=100')))} 1"
    result = hotloupe.json("bench", "-r", 1, "--fail-allocations", 5, static, static, status=1)
    assert "could not be counted in both" in blind_spots(result)


def test_no_gate_passes_on_the_whole_time_of_a_harness(hotloupe, program):
    plant(hotloupe, program, "benches", "hotloupe", 100)
    install(hotloupe.folder / "wrapper", b"#!/bin/sh\n./benches --request 'run 1 plain'\n")
    result = hotloupe.json("bench", *GATE, "--allow-missing", "./wrapper", status=1)
    assert "runs hotloupe benchmarks in benches" in blind_spots(result)
    result = hotloupe.json("bench", *GATE, "-i", "./benches", "true", status=1)
    assert "only one side" in blind_spots(result)


@pytest.mark.slow
def test_a_cargo_project_misses_a_deleted_program_and_doubts_an_unknown_harness(hotloupe):
    hotloupe.as_self = True
    folder = hotloupe.folder / "project"
    (folder / "benches").mkdir(parents=True)

    def write(*names):
        benches = "".join(f'[[bench]]\nname = "{name}"\nharness = false\n' for name in names)
        (folder / "Cargo.toml").write_text(
            f'[package]\nname = "p"\nversion = "0.1.0"\nedition = "2021"\n{benches}'
        )
        for name in "ab":
            (folder / f"benches/{name}.rs").unlink(missing_ok=True)
        for name in names:
            (folder / f"benches/{name}.rs").write_text("fn main() {}")

    write("a", "b")
    commit_all(folder)
    hotloupe("bench", "-r", 1, "--save", "old", cwd=folder)
    write("a")
    gate = ["--fail-slower", 1000, "-r", 8]
    for against in (["--baseline", "old"], ["--against", "HEAD"]):
        result = hotloupe.json("bench", *gate, "--runner", "command", *against, cwd=folder, status=1)
        assert result["missing"] == ["--bench b"] and len(result["gate"]["blind_spots"]) == 1
    result = hotloupe.json("bench", *gate, "--allow-missing", "--baseline", "old", cwd=folder, status=1)
    assert "unknown-harness" in warning_kinds(result) and "whole program" in blind_spots(result)

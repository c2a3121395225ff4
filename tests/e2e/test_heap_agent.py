"""Programs run under the heap agent as they do without it, and what it cannot see is said."""

import errno
import shutil
import subprocess
from pathlib import Path

import pytest
from test_heap import C, record, site

from support import DEV_CACHE, PROGRAMS, ROOT, Hotloupe, need, output, warning_kinds


def library(name):
    path = Path(output("gcc", f"-print-file-name={name}").strip()).absolute()
    need(path)
    return path


def test_each_allocation_from_one_stack_past_the_limit_counts_as_truncated(hotloupe, program):
    report = record(hotloupe, program(*C), "too-deep")
    assert report["truncated"] == 500 and "truncated-stacks" in warning_kinds(report)


def test_forked_children_are_recorded(hotloupe, program):
    report = record(hotloupe, program(*C), "fork")
    assert site(report, "churned")["allocations"] == 20 * 1000 + 20
    assert (site(report, "held")["allocations"], report["heap"]["leaked"]) == (1, 0)


def test_stacks_pass_through_signal_handlers(hotloupe, program):
    record(hotloupe, program(*C), "signal")
    report = hotloupe.json("report", "--focus", "^main$")
    assert site(report, "churned")["allocations"] == 10


def test_plugins_at_one_address_are_told_apart_and_may_throw(hotloupe, program):
    plugins = [
        program("heap_plugin.cpp", "g++", "-shared", "-fPIC", f"-DNAME={name}", f"-DSIZE={size}")
        for name, size in (("first", 1001), ("other", 2002))
    ]
    sites = record(hotloupe, program(*C), "plugins", *plugins, *plugins)["heap"]["sites"]
    sizes = {s["function"]: s["bytes"] for s in sites}
    assert (sizes["first"], sizes["other"]) == (2002, 4004)


@pytest.mark.parametrize("allocator", [None, "libjemalloc.so.2"])
def test_failed_realloc_keeps_errno_its_block_and_the_allocator(hotloupe, program, allocator):
    preload = f"LD_PRELOAD=$LD_PRELOAD:{library(allocator)}" if allocator else ""
    command = ["sh", "-c", f'{preload} exec "$0" refused', program(*C)]
    said = hotloupe("heap", *command).stdout
    assert said == output(*command) and said.startswith(f"{errno.ENOMEM} ")
    assert site(hotloupe.json("report"), "held")["leaked"] == 100000


def test_new_is_seen_with_jemalloc(hotloupe, program):
    usual = record(hotloupe, program("heap.cpp", "g++"))
    other = record(
        hotloupe, program("heap.cpp", "g++", "-Wl,--no-as-needed", str(library("libjemalloc.so.2")))
    )
    for text in ("push_back", "make_unique", "nothrow"):
        for key in ("allocations", "bytes", "leaked"):
            assert site(other, text, "heap.cpp")[key] == site(usual, text, "heap.cpp")[key]


def test_program_goes_on_when_the_collector_is_killed(hotloupe, program):
    with hotloupe.start("heap", program(*C), "outlive", stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        process.kill()
        assert process.communicate("\n", timeout=60)[0] == "done\n"


def test_static_program_is_explained_and_passes_no_budget(hotloupe, program):
    static = program(*C, "-static")
    report = record(hotloupe, "--duration", 0.5, static, "serve")
    assert warning_kinds(report) == {"static-program"} and not report["heap"]["watched"]
    assert report["heap"]["rss"][-1][1] > report["heap"]["rss"][0][1]
    assert "resident" in hotloupe("report").stdout
    assert "cannot be checked" in hotloupe("heap", "--max-peak", "1GB", static, "churn", status=125).stderr


def test_exec_of_a_program_that_cannot_be_watched_is_said(hotloupe, program):
    assert "end-unseen" in warning_kinds(record(hotloupe, "env", "-i", program(*C), "churn", 10))
    assert "end-unseen" not in warning_kinds(record(hotloupe, "env", program(*C), "churn", 10))


@pytest.mark.parametrize("wrapper", [["env", "-i"], ["sh", "-c", 'env -i "$@"; true', "sh"]])
def test_no_budget_passes_on_a_program_that_was_not_seen(hotloupe, program, wrapper):
    said = hotloupe("heap", "--max-peak", "1GB", *wrapper, program(*C), "churn", 10, status=125).stderr
    assert "not fully seen" in said and "what the program ran is missing: heap" in said
    assert hotloupe("heap", "--max-peak", "1GB", "sh", "-c", f"no-such-program; {program(*C)} churn 10; true")


def test_installed_under_a_path_with_spaces(installed, folder, program):
    prefix = shutil.copytree(installed.parents[1], folder / "my tools: é")
    hotloupe = Hotloupe(prefix / "bin/hotloupe", folder)
    report = record(hotloupe, "sh", "-c", '"$0" churn 7; true', program(*C))
    assert site(report, "churned")["allocations"] == 7
    next(prefix.rglob("libhotloupe-heap.so")).unlink()
    assert "meson install" in hotloupe("heap", "true", status=125).stderr


def test_agent_needs_only_libc(installed):
    needed = output("readelf", "-d", next(installed.parents[1].rglob("libhotloupe-heap.so")))
    names = [line.split("[")[1] for line in needed.splitlines() if "NEEDED" in line]
    assert names and all(name.startswith(("libc.so", "ld-linux")) for name in names)


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--unused"]])
@pytest.mark.parametrize(
    "command, module",
    [
        (["/usr/bin/python3", "-c", "import ssl, subprocess as s; print(s.run('true'))"], "python3"),
        (["git", "diff", "--no-index", PROGRAMS / "heap.c", PROGRAMS / "heap.cpp"], "git"),
        (["gcc", "-O2", "-S", "-o", "-", PROGRAMS / "heap.c"], "cc1"),
        ([DEV_CACHE / "bin/rg", "-j4", "-l", r"hl_\w+_new", ROOT / "src"], "rg"),
    ],
)  # fmt: skip
def test_real_programs_run_unchanged(hotloupe, command, module, options):
    need(command[0])
    hotloupe.as_self = True
    alone = subprocess.run(command, capture_output=True, text=True)
    watched = hotloupe("heap", *options, *command, status=alone.returncode)
    assert sorted(watched.stdout.splitlines()) == sorted(alone.stdout.splitlines()) != []
    report = hotloupe.json("report")
    assert any((row["module"] or "").startswith(module) for row in report["functions"])
    assert report["heap"]["allocations"] > 100 and report["truncated"] == 0


def test_an_agent_is_never_the_users_code(hotloupe, program):
    """A sampler that looks from outside sees the agent's frames, wherever hotloupe is installed."""
    inner = [hotloupe.program, "heap", "-o", "heap.loupe", program("heap.c", "gcc"), "churn", 1_000_000]
    hotloupe("cpu", "-o", "cpu.loupe", *inner)
    functions = hotloupe.json("report", "cpu.loupe", "--frames", "all")["functions"]
    in_agent = [row["own"] for row in functions if "libhotloupe-" in (row["module"] or "")]
    assert in_agent and not any(in_agent)

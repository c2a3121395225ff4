"""Which blocks `hotloupe heap` calls unreachable, against Valgrind; and that it makes no leak up."""

import os
import re

import pytest
from test_heap import findings, record, site

from support import line_of, output, warning_kinds

LEAKS = ("leaks.c", "gcc")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may do this")


def valgrind_lost(*command):
    options = ["--log-fd=1", "--leak-check=full", "--fair-sched=yes", "--run-libc-freeres=no"]
    log = output("valgrind", *options, *command).replace(",", "")
    return [int(re.search(rf"{kind} lost: (\d+)", log)[1]) for kind in ("definitely", "indirectly")]


@pytest.mark.slow
@pytest.mark.parametrize(
    "how, words",
    [
        (LEAKS, "cycles"),
        (("leaks.c", "clang"), "cycles"),
        (("leaks.c", "gcc", "-O0"), "cycles"),
        (LEAKS, "interior"),
        (LEAKS, "threads"),
        (("leaks.c", "clang"), "threads"),
        (LEAKS, "mapped"),
        (LEAKS, "leave exit"),
        (LEAKS, "leave _exit"),
        (LEAKS, "leave errx"),
        (("cycle.rs", "rustc"), ""),
    ],
)
def test_unreachable_bytes_equal_valgrinds(hotloupe, program, how, words):
    command = [program(*how), *words.split()]
    heap = record(hotloupe, *command)["heap"]
    assert heap["unreachable"] == sum(valgrind_lost(*command)) > 0


def test_direct_leaks_are_told_from_indirect_ones(hotloupe, program):
    heap = record(hotloupe, program(*LEAKS), "cycles")["heap"]
    # The lowest block of the cycle, the head of the chain, and the last block.
    assert heap["unreachable"] - heap["unreachable_indirectly"] == 100 + 1000 + 24
    assert (heap["unreachable"], heap["leaked"]) == (7724, 37724)


def test_data_is_found_when_the_heap_follows_it_directly(hotloupe, program):
    heap = record(hotloupe, "setarch", "-R", program(*LEAKS), "cycles")["heap"]
    assert heap["unreachable"] == 7724


def test_unreachable_block_comes_before_a_singleton(hotloupe, program):
    report = record(hotloupe, program("allocators.cpp", "g++"))
    thrown = site(report, "after a throw", "allocators.cpp")
    assert (thrown["leaked"], thrown["unreachable"], thrown["via"]) == (2 * 777, 777, None)
    assert findings(report)[0] == ("leak", thrown["line"])
    (finding,) = record(hotloupe, program(*LEAKS), "forked")["findings"]
    assert "still reachable" in finding["text"] and "usually harmless" in finding["text"]


def test_budget_counts_only_unreachable_blocks(hotloupe, program):
    assert hotloupe("heap", "--max-unreachable", 7724, program(*LEAKS), "cycles")
    said = hotloupe("heap", "--max-unreachable", 7723, program(*LEAKS), "cycles", status=3)
    assert "Over budget: unreachable" in said.stderr + said.stdout


def test_heap_that_cannot_be_read_has_an_unknown_figure(hotloupe, program):
    report = record(hotloupe, program(*LEAKS), "secret")
    assert (report["heap"]["leaked"], report["heap"]["unreachable"]) == (4321, None)
    assert site(report, "/* lost */", "leaks.c")["unreachable"] is None
    assert "unknown how much is unreachable" in hotloupe("report").stdout
    assert "unknown" in hotloupe("report", "--metric", "unreachable", status=1).stderr
    said = hotloupe("heap", "--max-unreachable", "1GB", program(*LEAKS), "secret", status=125).stderr
    assert "could not be searched" in said


def test_inherited_block_keeps_a_childs_block_reachable(hotloupe, program):
    heap = record(hotloupe, program(*LEAKS), "forked")["heap"]
    assert (heap["leaked"], heap["unreachable"]) == (300, 0)


def test_worker_that_is_ended_by_a_signal_leaks_nothing(hotloupe, program):
    report = record(hotloupe, "--max-leaked", 0, program(*LEAKS), "worker")
    assert site(report, "of worker", "leaks.c")["live_at_stop"] == 123456
    assert (report["heap"]["leaked"], report["findings"]) == (0, [])
    assert "live at stop" in hotloupe("report").stdout


def test_library_with_deep_binding_is_seen(hotloupe, program):
    report = record(hotloupe, program(*LEAKS), "deep-bind", program("trade.c", "gcc", "-shared", "-fPIC"))
    assert (report["heap"]["leaked"], site(report, "malloc(8888)", "trade.c")["bytes"]) == (0, 8888)


@as_root
@pytest.mark.parametrize("mode", ["confined", "nobody"])
def test_sites_keep_their_names_in_a_confined_process(hotloupe, program, mode):
    hotloupe.as_self = True
    hotloupe("heap", program(*LEAKS), mode, hotloupe.folder)
    report = hotloupe.json("report")
    assert [s["line"] for s in report["heap"]["sites"] if s["leaked"]] == [line_of("leaks.c", "/* lost */")]
    assert warning_kinds(report) == set()


@as_root
def test_agent_is_loaded_after_a_change_of_user_who_cannot_read_it(hotloupe, program):
    private = hotloupe.folder / "private"
    private.mkdir(mode=0o700)
    output("cp", "-r", hotloupe.program.parents[1], private / "prefix")
    hotloupe.program, hotloupe.as_self = private / "prefix/bin/hotloupe", True
    report = record(hotloupe, program(*LEAKS), "nobody")
    assert site(report, "/* lost */", "leaks.c")["unreachable"] == 4321

"""`hotloupe trace`: its figures, its views, its bounds, and what it refuses."""

import json
import os
import shutil

import pytest

from support import NOBODY, output
from traces import CALL_LIMIT, MS, figures, trace

CALLS = ("calls.c", "gcc")


def test_two_inlined_rust_functions_have_their_calls_and_shares(hotloupe, program):
    binary = program("nine_to_one.rs", "rustc")
    symbols = output("nm", "--demangle", binary)
    assert "nine_to_one::heavy" not in symbols and "nine_to_one::light" not in symbols
    traced = trace(hotloupe, binary)
    traced.assert_calls(heavy=5000, light=5000)
    heavy, light, measured = traced["heavy"], traced["light"], figures(traced.stdout)
    assert heavy["file"].endswith("nine_to_one.rs") and not heavy["is_too_short"]
    # Other work on the machine moves the sums, as the program sees too, but hardly the medians.
    both = heavy["self"] + light["self"]
    assert both > 0.9 * traced.report["total"]
    assert heavy["self"] / both == pytest.approx(measured["heavy"] / sum(measured.values()), abs=0.02)
    assert heavy["median"] / (heavy["median"] + light["median"]) == pytest.approx(0.9, abs=0.02)
    assert "heavy" in traced.stderr and "light" in traced.stderr


def test_library_code_in_the_program_is_traced_only_with_all(hotloupe, program):
    binary = program("detours.rs", "rustc")
    own = trace(hotloupe, binary)
    assert [row["name"] for row in own.report["functions"] if not row["file"].endswith("detours.rs")] == []
    everything = trace(hotloupe, "--all", binary)
    calls = {row["name"]: row["calls"] for row in everything.report["functions"]}
    assert (calls["detours::fail"], calls["std::panic::resume_unwind"]) == (1000, 500)


def test_an_installed_program_is_traced_beside_a_symbol_without_debug_info(hotloupe, folder):
    sources = folder / "registry/src"
    sources.mkdir(parents=True)
    (sources / "p.c").write_text("void step(void) {}\nint main(void) { step(); step(); }\n")
    (folder / "bare.c").write_text("void unused(void) {}\n")
    output("gcc", "-c", "bare.c", cwd=folder)
    output("gcc", "-g", sources / "p.c", "bare.o", "-o", "p", cwd=folder)
    trace(hotloupe, "./p").assert_calls(main=1, step=2)


def test_one_slow_call_among_ten_thousand(hotloupe, program):
    traced = trace(hotloupe, program(*CALLS), "outlier")
    traced.assert_calls(look_up=10_000, from_cache=9990, from_disk=10)
    row, measured = traced["look_up"], figures(traced.stdout)
    assert 0.98 * 300 * MS <= row["max"] <= 1.02 * measured["duration"]
    assert row["p99"] < MS
    slowest = row["slowest"][0]
    assert (slowest["duration"], slowest["thread"]) == (row["max"], measured["thread"])
    assert slowest["callers"] == ["from_disk", "outlier", "main"]
    since_outlier = slowest["start"] - traced["outlier"]["slowest"][0]["start"]
    assert since_outlier == pytest.approx(measured["start"], abs=50 * MS)
    assert traced["from_disk"]["self"] < row["max"] / 2 < row["max"] <= traced["from_disk"]["total"]


def test_a_short_function_is_only_counted_unless_it_is_named(hotloupe, program):
    command = [program(*CALLS), "many", 100_000]
    counted = trace(hotloupe, *command)
    counted.assert_calls(step=100_000, many=1, main=1)
    assert counted["step"]["median"] is None and counted["many"]["median"] is not None
    timed = trace(hotloupe, "--function", "step", *command)
    timed.assert_calls(step=100_000)
    assert timed.names == {"step"} and timed["step"]["median"] is not None and timed["step"]["is_too_short"]
    summary = timed.report["trace"]
    assert (summary["traced_functions"], summary["untraced_functions"]) == (1, 0) and summary[
        "probe_cost"
    ] > 0


def test_output_files_and_exit_status(hotloupe, program):
    result = hotloupe("trace", "-o", "run.loupe", "--json=run.json", program(*CALLS), "no-such-job", status=7)
    assert result.stdout == "" and "main" in result.stderr
    written = json.loads((hotloupe.folder / "run.json").read_text())
    assert written["functions"] == hotloupe.json("report", "run.loupe")["functions"]
    assert [(row["name"], row["calls"]) for row in written["functions"]] == [("main", 1)]
    assert not written.get("rebuilt")


def test_views_show_calls(hotloupe, program):
    hotloupe(
        "trace", *(f"--function={name}" for name in ("main", "many", "step")), program(*CALLS), "many", 4321
    )
    report = hotloupe.json("report", "--metric", "calls", "--tree")
    assert (report["metric"], report["total"], report["exact"]) == ("calls", 4323, True)
    tree = [(node["depth"], node["name"], node["self"]) for node in report["tree"]]
    # Above them is the function of libc that calls main.
    assert tree[1:] == [(1, "main", 1), (2, "many", 1), (3, "step", 4321)]
    assert "main;many;step 4321\n" in hotloupe("export", "--to", "folded", "--metric", "calls").stdout
    hotloupe("flame", "--metric", "calls", "-o", "calls.svg")
    assert "step" in (hotloupe.folder / "calls.svg").read_text()


def test_diff_shows_changes_in_calls(hotloupe, program):
    for name, calls in ("old", 321), ("new", 987):
        hotloupe(
            "trace", "--function", "step", "--function", "many", "-o", name, program(*CALLS), "many", calls
        )
    rows = {row["name"]: row for row in hotloupe.json("diff", "--metric", "calls", "old", "new")["functions"]}
    assert (rows["step"]["old"], rows["step"]["new"], rows["step"]["noise"]) == (321, 987, False)
    _, calls_table = hotloupe("diff", "old", "new").stdout.split("\nCalls\n")
    (line,) = [line for line in calls_table.splitlines() if " step" in line]
    assert line.split()[:4] == ["+666", "+207%", "321", "987"]


def complete_events(hotloupe):
    events = json.loads(hotloupe("export", "--to", "chrome").stdout)["traceEvents"]
    return [event for event in events if event["ph"] == "X"]


def test_a_chrome_trace_has_the_single_calls(hotloupe, program):
    traced = trace(hotloupe, "--function", "look_up", "--function", "outlier", program(*CALLS), "outlier")
    events = complete_events(hotloupe)
    assert len(events) == traced.report["trace"]["kept_calls"] == 10_001
    assert {event["tid"] for event in events} == {figures(traced.stdout)["thread"]}
    outer, *inner = sorted(events, key=lambda event: event["ts"])
    assert outer["name"] == "outlier" and {event["name"] for event in inner} == {"look_up"}
    assert 1000 * inner[7777]["dur"] == pytest.approx(traced["look_up"]["max"], rel=1e-3)
    assert inner[7777]["ts"] + inner[7777]["dur"] <= inner[7778]["ts"] + 1 < outer["ts"] + outer["dur"]


def test_beyond_the_limit_the_longest_calls_are_kept(hotloupe, program):
    """The naps and the rest come after 400,000 short calls."""
    traced = trace(hotloupe, program("detours.c", "gcc"), "threads")
    names = [event["name"] for event in complete_events(hotloupe)]
    assert len(names) == traced.report["trace"]["kept_calls"] < CALL_LIMIT + 100
    assert [names.count(name) for name in ("main", "busy_thread", "nap", "rest")] == [1, 4, 4, 1]


@pytest.mark.slow
def test_twenty_million_calls_take_no_more_room_than_one_million(hotloupe, folder, program):
    def file_and_memory(calls):
        file = folder / f"{calls}.loupe"
        measure = ["prlimit", "--as=8000000000", "/usr/bin/time", "-o", "peak", "-f", "%M"]
        words = ["trace", "--function", "step", "-o", file, program(*CALLS), "many", str(calls)]
        output(*measure, hotloupe.program, *words, **hotloupe.options())
        assert [row["calls"] for row in hotloupe.json("report", file)["functions"]] == [calls]
        return file.stat().st_size, 1024 * int((folder / "peak").read_text())

    (small_file, small_memory), (large_file, large_memory) = map(file_and_memory, (10**6, 20 * 10**6))
    assert large_file < 1.25 * small_file + 50_000
    assert large_memory < small_memory + 8_000_000


def assert_refused(hotloupe, *words, status):
    """Gives the message. The program would print if it ran."""
    result = hotloupe("trace", "-o", "run.loupe", *words, "many", 1, status=status)
    assert result.stdout == "" and not (hotloupe.folder / "run.loupe").exists()
    return result.stderr


def test_a_static_program_is_refused(hotloupe, program):
    assert "static" in assert_refused(hotloupe, program(*CALLS, "-static"), status=125)


def test_a_program_for_musl_is_refused(hotloupe, program):
    assert "musl" in assert_refused(hotloupe, program("calls.c", "musl-gcc"), status=125)


def test_code_with_text_relocations_is_refused(hotloupe, program):
    binary = program(*CALLS, "-fno-pie", "-mcmodel=large", "-pie", "-Wl,-z,notext")
    assert "TEXTREL" in output("readelf", "--dynamic", binary)
    assert "text relocations" in assert_refused(hotloupe, binary, status=125)


@pytest.mark.parametrize(
    "tools, flag, emulation", [("", "--32", "elf_i386"), ("aarch64-linux-gnu-", "-EL", "aarch64linux")]
)
def test_another_architecture_is_refused(hotloupe, folder, tools, flag, emulation):
    (folder / "other.s").write_text(".globl _start\n_start: nop\n")
    output(f"{tools}as", flag, "other.s", "-o", "other.o", cwd=folder)
    output(f"{tools}ld", "-m", emulation, "other.o", "-o", "other", cwd=folder)
    assert "x86-64" in assert_refused(hotloupe, "./other", status=125)


def test_a_set_user_id_program_is_refused(hotloupe, folder, program):
    if not NOBODY or os.statvfs(folder).f_flag & os.ST_NOSUID:
        pytest.skip("only root can make a program that runs as another user, and not on a nosuid mount")
    binary = shutil.copy(program(*CALLS), folder)
    os.chown(binary, NOBODY["user"] - 1, -1)
    os.chmod(binary, 0o4755)
    assert "set-user-ID" in assert_refused(hotloupe, binary, status=125)


@pytest.mark.parametrize("others", [[], ["--function", "step"]], ids=["alone", "beside-a-match"])
def test_a_function_that_matches_nothing_gets_suggestions(hotloupe, program, others):
    said = assert_refused(hotloupe, *others, "--function", "from_cahce", program(*CALLS), status=2)
    assert "from_cahce" in said and "from_cache" in said

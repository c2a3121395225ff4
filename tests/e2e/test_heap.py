"""The figures and findings of `hotloupe heap`, against Valgrind and programs that know their own."""

import json
import re
import shutil
import sqlite3

import pytest

from support import ROOT, line_of, output, warning_kinds

C = ("heap.c", "gcc")


def record(hotloupe, *words, **options):
    return hotloupe.record(*words, command="heap", **options)


def site(report, text, source="heap.c"):
    line = line_of(source, text)
    (found,) = [s for s in report["heap"]["sites"] if s["line"] == line and s["file"].endswith(source)]
    return found


def findings(report):
    return [(finding["kind"], finding["line"]) for finding in report["findings"]]


@pytest.fixture(scope="module")
def brackets(module_hotloupe):
    folder = shutil.copytree(
        ROOT / "examples/brackets",
        module_hotloupe.folder / "brackets",
        ignore=shutil.ignore_patterns("target"),
    )
    output("cargo", "build", "--release", "--config", "profile.release.debug=true", cwd=folder)
    return folder / "target/release/brackets"


def brackets_line(text):
    return line_of(ROOT / "examples/brackets/src/lib.rs", text)


@pytest.mark.slow
@pytest.mark.parametrize(
    "how, words",
    [
        (C, ["mix", "1"]),
        (C, ["end", "free"]),
        (C, ["relay"]),
        (("heap.c", "clang"), ["mix", "2"]),
        (("heap.cpp", "g++"), []),
        (("cycle.rs", "rustc"), []),
    ],
)
def test_totals_equal_valgrinds(hotloupe, program, how, words):
    command = [program(*how), *words]
    heap = record(hotloupe, *command)["heap"]
    valgrind = ["valgrind", "--log-fd=1", "--run-libc-freeres=no", "--run-cxx-freeres=no"]
    log = output(*valgrind, *command).replace(",", "")
    allocations, size = map(int, re.search(r"(\d+) allocs \d+ frees (\d+) bytes", log).groups())
    out = hotloupe.folder / "valgrind.out"
    if "mix" in words:  # Massif chooses its peak with the padding of aligned blocks counted in
        dhat = output(*valgrind, "--tool=dhat", f"--dhat-out-file={out}", *command)
        peak = int(re.search(r"t-gmax: (\d+)", dhat.replace(",", ""))[1])
    else:
        output(*valgrind, "--tool=massif", "--peak-inaccuracy=0", f"--massif-out-file={out}", *command)
        peak = max(map(int, re.findall(r"mem_heap_B=(\d+)", out.read_text())))
    # A thread's table of thread-local blocks has one more entry, for the preloaded library.
    threads = 4 if "relay" in words else int(how[1] == "rustc")
    extra = 16 * threads
    assert (heap["allocations"], heap["bytes"]) == (allocations, size + extra)
    assert heap["peak"] - peak in (0, extra)
    assert heap["leaked"] + heap["kept"] == int(re.search(r"in use at exit: (\d+)", log)[1]) + extra


def test_every_view_has_the_same_totals(hotloupe, program):
    heap = record(hotloupe, program(*C), "mix", 3)["heap"]
    for metric in ("bytes", "allocations", "peak", "leaked", "reallocs"):
        assert hotloupe.json("report", "--metric", metric)["total"] == heap[metric]
        assert sum(site[metric] for site in heap["sites"]) == heap[metric]
    assert sum(size["count"] for size in heap["sizes"]) == heap["allocations"]
    times, live = zip(*heap["timeline"], strict=True)
    assert max(live) == heap["peak"] and list(times) == sorted(times)
    assert "valloc(size)" in hotloupe("annotate", "mix", "--metric", "allocations").stdout


def test_rc_cycle_is_the_only_leak(hotloupe, program):
    report = record(hotloupe, program("cycle.rs", "rustc"))
    assert [f for f in findings(report) if f[0] == "leak"] == [("leak", line_of("cycle.rs", "Rc::new"))]
    assert report["heap"]["leaked"] == site(report, "Rc::new", "cycle.rs")["leaked"] == 2 * 32
    assert report["heap"]["kept"] > 0


@pytest.mark.parametrize("level", ["-g", pytest.param("-g0", marks=pytest.mark.slow)])
def test_the_pool_of_a_static_libstdcxx_is_no_leak(hotloupe, program, level):
    binary = program("coroutines.cpp", "g++", "-std=c++20", "-static-libstdc++", level)
    heap = record(hotloupe, binary)["heap"]
    assert heap["leaked"] == 0 and heap["kept"] > 60_000


def test_what_a_librarys_own_threads_leave_is_leaked(hotloupe):
    """xz exits without freeing its encoder, most of which a thread of liblzma has allocated."""
    (hotloupe.folder / "text").write_text("some text\n" * 1000)
    heap = record(hotloupe, "xz", "-T2", "-1", "--no-warn", "text")["heap"]
    assert heap["leaked"] > 5e6 and heap["kept"] < 1e5


def test_a_dependencys_own_thread_has_its_sites_in_the_dependency(hotloupe, folder):
    (folder / "_deps").mkdir()
    (folder / "_deps/pool.c").write_text(
        "#include <string.h>\nchar *kept;\nvoid *work(void *text) { kept = strdup(text); return text; }\n"
    )
    (folder / "main.c").write_text(
        "#include <pthread.h>\nvoid *work(void *);\n"
        'int main(void) { pthread_t id; pthread_create(&id, 0, work, "four"); pthread_join(id, 0); }\n'
    )
    output("gcc", "-O2", "-g", "-pthread", "main.c", "_deps/pool.c", "-o", "pool", cwd=folder)
    [copy] = [one for one in record(hotloupe, "./pool")["heap"]["sites"] if one["bytes"] == 5]
    assert (copy["function"], copy["line"]) == ("work", 3) and "strdup" in copy["via"]


def test_naive_brackets_are_explained_and_reserved_ones_are_clean(hotloupe, brackets):
    result = hotloupe("heap", "--unused", brackets, "naive", 12)
    report = hotloupe.json("report")
    assert findings(report)[0] == ("realloc-chain", brackets_line("text.push"))
    assert ("unused-capacity", brackets_line("text.push")) not in findings(report), "it has the same cause"
    assert "via String::push" in result.stderr and "with_capacity" in result.stderr
    assert report["heap"]["unused"] == pytest.approx(int(result.stdout.split()[2]), rel=0.01)
    assert len(report["heap"]["timeline"]) <= 512
    assert findings(record(hotloupe, "--unused", brackets, "reserved", 12)) == []


@pytest.mark.slow
def test_both_versions_of_the_example_agree(program):
    """Not through Cargo, which would first build criterion."""
    assert "1 passed" in output(program(ROOT / "examples/brackets/src/lib.rs", "rustc", "--test"))


def test_cpu_profile_names_the_line_that_keeps_the_allocator_busy(hotloupe, program):
    result = hotloupe("cpu", program(*C), "churn", 30_000_000)
    (finding,) = hotloupe.json("report")["findings"]
    assert (finding["kind"], finding["function"]) == ("allocator-time", "churn")
    assert "allocator-time" in result.stderr


def test_vector_growth_is_a_chain_with_a_cxx_fix(hotloupe, program):
    report = record(hotloupe, program("heap.cpp", "g++"))
    assert findings(report)[0] == ("realloc-chain", line_of("heap.cpp", "push_back"))
    assert "call reserve(n)" in report["findings"][0]["text"]
    grower = site(report, "push_back", "heap.cpp")
    assert (grower["growths"], grower["via"]) == (2000 * 6, "std::vector::push_back")


@pytest.mark.parametrize("flags", [(), ("-fno-omit-frame-pointer",)])
def test_stacks_are_right_when_frames_change_size(hotloupe, program, flags):
    sums = hotloupe("heap", program(*C, *flags), "wander").stdout.split()
    report = hotloupe.json("report")
    totals = {row["name"]: row["total"] for row in report["functions"]}
    assert [totals[name] for name in ("plain", "elastic", "stretchy")] == list(map(int, sums))
    assert report["truncated"] == 0


@pytest.mark.parametrize(
    "how, status, leaked, unused",
    [("return", 0, 100000, 70000), ("_exit", 0, 100000, 70000), ("kill", 137, 100000, None),
     ("abort", 134, 100000, None), ("exec", 0, 0, None)],
)  # fmt: skip
def test_figures_are_whole_however_it_ends(hotloupe, program, how, status, leaked, unused):
    report = record(hotloupe, "--unused", program(*C), "end", how, status=status)
    churned, held = site(report, "churned"), site(report, "held")
    assert churned["allocations"] == churned["short_lived"] == 100000 + 5 * (how == "exec")
    assert (held["peak"], held["leaked"], held["unused"]) == (100000, leaked, unused)
    assert ("unused-unknown" in warning_kinds(report)) == (unused is None)
    assert report["complete"] and report["heap"]["stopped"] == (status != 0)
    assert ("short-lived", churned["line"]) in findings(report)
    assert (("leak", held["line"]) in findings(report)) == (how in ("return", "_exit"))
    assert site(report, "early")["bytes"] == 77 * (1 + (how == "exec"))


def test_threads_that_free_each_others_blocks_are_exact(hotloupe, program):
    report = record(hotloupe, program(*C), "threads")
    traded, resized = site(report, "traded"), site(report, "resized")
    assert (traded["allocations"], resized["allocations"]) == (320000, 320000)
    assert (traded["bytes"], resized["bytes"], resized["reallocs"]) == (
        320000 * 2000,
        320000 * 5000,
        320000 - 512,
    )
    assert report["heap"]["leaked"] == 0 and report["warnings"] == []
    assert sum(life["count"] for life in resized["lifetimes"]) == 320000
    assert traded["peak"] + resized["peak"] <= 512 * 2000 + 16 * 5000


def test_mmap_is_a_figure_apart(hotloupe, program):
    report = record(hotloupe, program(*C), "map")
    assert site(report, "mmap(NULL")["mapped"] == report["heap"]["mapped"] == 1 << 20
    assert report["heap"]["bytes"] == 77


def test_server_has_sites_that_kept_growing_and_no_leaks(hotloupe, program):
    result = hotloupe("heap", "--duration", 1, program(*C), "serve")
    report = hotloupe.json("report")
    assert "live at stop" in result.stderr and "leaked" not in result.stderr
    assert findings(report) == [("leak", line_of("heap.c", "grows"))]
    assert not site(report, "held")["kept_growing"]
    top = report["heap"]["site_timelines"][0]
    assert top["timeline"][-1][1] == site(report, "grows")["leaked"]


@pytest.mark.parametrize("option, value", [("peak", 100000), ("allocations", 100002), ("leaked", 100000)])
def test_budgets(hotloupe, program, option, value):
    command = [program(*C), "end", "return"]
    hotloupe("heap", f"--max-{option}", value, *command)
    assert (
        "Over budget"
        in hotloupe("heap", f"--max-{option}", value - 1, "--json=out.json", *command, status=3).stderr
    )
    (budget,) = json.loads((hotloupe.folder / "out.json").read_text())["budgets"]
    assert budget == {"metric": option, "limit": value - 1, "value": value, "exceeded": True}
    hotloupe("heap", f"--max-{option}", 1, program(*C), "end", "abort", status=134)


def test_merged_recordings_add_up_but_for_the_peak(hotloupe, program):
    hotloupe("heap", "-o", "a.loupe", program(*C), "end", "return")
    hotloupe("heap", "-o", "b.loupe", program(*C), "mix", 1)
    a, b, both = (
        hotloupe.json("report", *files)["heap"]
        for files in (["a.loupe"], ["b.loupe"], ["a.loupe", "b.loupe"])
    )
    assert (both["bytes"], both["peak"]) == (a["bytes"] + b["bytes"], max(a["peak"], b["peak"]))
    hotloupe("export", "a.loupe", "--to", "pprof", "-o", "a.pprof")
    assert hotloupe.json("report", "a.pprof", "a.pprof", "--metric", "peak")["total"] == a["peak"]


def test_filters_select_sites(hotloupe, program):
    record(hotloupe, program(*C), "end", "return")
    assert hotloupe.json("report", "--focus", "^hold$")["heap"]["bytes"] == 100000
    assert "main" in {
        s["function"] for s in hotloupe.json("report", "--hide", "^(hold|end)$")["heap"]["sites"]
    }


def test_heap_tables_without_their_stacks_are_refused(hotloupe, program):
    hotloupe("heap", "-o", "a.loupe", program(*C), "mix", 1)
    with sqlite3.connect(hotloupe.folder / "a.loupe") as database:
        database.execute("DELETE FROM blocks WHERE kind IN ('stacks', 'samples')")
    assert "damaged" in hotloupe("report", "a.loupe", status=1).stderr

"""The text output and `view` in narrow and wide terminals, with and without UTF-8."""

import re
import shlex

import pytest

from support import PROGRAMS, line_of, need, output
from terminal import Terminal

pytestmark = pytest.mark.slow
SOURCE = "long_names.cpp"
SCREENS = [(width, locale) for width in (40, 80, 200) for locale in ("C", "C.UTF-8")]
# A row of a table or a listing starts with a figure or an indent. The terminal wraps sentences.
ROW = re.compile(r"^( |[\d.]+%)")


@pytest.fixture
def binary(program):
    return program(SOURCE, "g++")


@pytest.fixture
def start(hotloupe):
    need("tmux")
    hotloupe.as_self = True
    terminal = Terminal(hotloupe)

    def run(script, width, height, locale):
        prefix = f"export LC_ALL={locale} PATH={shlex.quote(str(hotloupe.program.parent))}:$PATH"
        terminal.tmux("kill-session")
        terminal.tmux("new-session", "-d", "-x", width, "-y", height, f"{prefix}; {script}; exec sleep 600")
        return terminal

    terminal.tmux("start-server", ";", "set", "-g", "exit-empty", "off")
    yield run
    terminal.tmux("kill-server")


def test_tables_and_listings_fit_and_keep_the_functions_name(hotloupe, binary, start):
    for command in ("cpu", "heap", "trace"):
        hotloupe(command, "-o", command, binary, 200000)
    hotloupe("cpu", "-o", "less", binary, 100000)
    commands = [
        "report cpu",
        "report cpu --tree",
        "report cpu --callers absorb_entries --pick 1",
        "annotate cpu",
        "diff cpu less",
        "report trace",
        "report cpu --lines",
        "report heap --tree --frames all",
        f"asm {binary} reconcile_all_warehouses",
    ]
    script = "; ".join(f"PAGER= hotloupe {command} 2>/dev/null; echo ====" for command in commands)
    for width, locale in SCREENS:
        terminal = start(f"{script}; echo finished", width, 1500, locale)
        terminal.press(sees="finished")
        text = terminal.tmux("capture-pane", "-p", "-J")
        assert text.isascii() == (locale == "C")
        assert "__cxx11" not in text
        assert [line for line in text.splitlines() if ROW.match(line) and len(line.rstrip()) > width] == []
        assert all("absorb_entries" in part for part in text.split("====")[:5])
        assert ("█" in text or "##" in text) == (width == 200)


@pytest.mark.parametrize("width, locale", SCREENS)
def test_view_keeps_its_headings_and_scrolls_sideways(hotloupe, binary, start, width, locale):
    hotloupe("cpu", "-o", "cpu", binary, 100000)
    # The table may have only seven rows, and must not fit.
    terminal = start("hotloupe view cpu", width, 8, locale)
    screen = terminal.press(sees="absorb_entries")
    assert screen.isascii() or locale != "C"
    assert "function" in terminal.press("End", sees="function", misses="absorb_entries").splitlines()[1]
    terminal.press("Home", "Down", "Enter", sees="hot spot")
    screen = terminal.press("End", sees="bytes")
    assert "absorb_entries" in screen.splitlines()[1]
    assert re.search("instr|self", screen.splitlines()[2])
    assert screen.isascii() or locale != "C"
    screen = terminal.press("/", *"(state ^", "Enter", *["Right"] * 9, sees=".size();")
    assert "absorb_entries" in screen.splitlines()[1]


@pytest.mark.parametrize("width", [40, 80])
def test_views_help_and_timeline_fit(hotloupe, binary, start, width):
    hotloupe("cpu", "-o", "cpu", binary, 100000)
    terminal = start("hotloupe view cpu", width, 50, "C.UTF-8")
    terminal.press(sees="? help  q quit")
    axis = terminal.press("4", sees="m mark").splitlines()[1]
    assert re.fullmatch(r" +0 +[\d.]+ m?s +running", axis)
    words = " ".join(terminal.press("?", sees="this help").split())
    assert "or the marked time, in all views" in words


def test_each_call_site_has_its_line_and_share(hotloupe, binary):
    hotloupe("cpu", "-F", 4999, binary)
    words = ["--callers", "absorb_entries", "--pick", 1]
    report = hotloupe.json("report", *words)
    sites = {node["line"]: node["total"] for node in report["call_sites"] if node["depth"] == 1}
    larger, smaller = line_of(SOURCE, "the larger site"), line_of(SOURCE, "the smaller site")
    assert sites.keys() == {larger, smaller}
    assert sites[larger] / sum(sites.values()) == pytest.approx(0.75, abs=0.08)
    assert [node["total"] for node in report["callers"] if node["depth"] == 1] == [sum(sites.values())]
    text = hotloupe("report", *words).stdout
    assert f"{SOURCE}:{larger}" in text and f"{SOURCE}:{smaller}" in text


@pytest.mark.parametrize("flags", [["g++"], ["g++", "-fno-pie", "-no-pie"], ["clang++"]], ids=" ".join)
def test_a_jump_through_a_table_lists_its_targets(hotloupe, program, flags):
    [listing] = hotloupe.json("asm", program(SOURCE, *flags), "apply_operation")["listings"]
    [jump] = [one for one in listing["instructions"] if "table_targets" in one]
    labels = {one["label"] for one in listing["instructions"] if "label" in one}
    assembly = output(flags[0], "-O2", "-S", "-o", "-", *flags[1:], PROGRAMS / SOURCE)
    table = re.search(r"(?:\t\.(?:long|quad)\t\.L(?:BB\d+_)?\d+(?:-\.L\w+)?\n){6,}", assembly)[0]
    entries = set(re.findall(r"\t(\.L\w+)", table))
    targets = set(jump["table_targets"].split(", "))
    assert targets <= labels and len(targets) == len(entries) == 6


def test_only_a_function_that_no_longer_exists_is_gone(hotloupe, folder):
    def record(name, body):
        functions = "".join(
            f"__attribute__((noipa)) long {one}(long n)"
            f"{{ long x = {seed}; while (n--) x = x * x + n; return x; }}\n"
            for seed, one in enumerate(["kept", "rested"] + ["removed"] * ("removed" in body))
        )
        (folder / "p.c").write_text(f"{functions}int main() {{ long n = 60000000; return ({body}) == 1; }}\n")
        output("gcc", "-O2", "-g", "p.c", "-o", "p", cwd=folder)
        hotloupe("cpu", "-o", name, "./p", status=None)

    record("old", "kept(n) + rested(n) + removed(n)")
    record("new", "kept(n)")
    text = hotloupe("diff", "old", "new").stdout
    assert re.search(r"gone .* removed", text) and re.search(r"no samples .* rested", text)
    (folder / "p").unlink()
    assert "gone" not in hotloupe("diff", "old", "new").stdout


def test_a_librarys_missing_debug_info_takes_one_line(hotloupe, folder):
    (folder / "l.c").write_text("long spin(long n) { long x = 3; while (n--) x = x * x + n; return x; }\n")
    (folder / "p.c").write_text("long spin(long); int main() { return spin(200000000) == 1; }\n")
    output("gcc", "-O2", "-shared", "-fPIC", "l.c", "-o", "libspin.so", cwd=folder)
    output("gcc", "-O2", "-g", "p.c", "-o", "p", "-L.", "-lspin", "-Wl,-rpath,$ORIGIN", cwd=folder)
    [text] = [one["text"] for one in hotloupe.record("./p")["warnings"] if one["kind"] == "no-debug-info"]
    assert "libspin.so" in text and "\n" not in text

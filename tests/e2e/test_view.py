"""The terminal browser, driven in tmux."""

import re
import shlex

import pytest

from support import SAMPLES, need, shares
from terminal import Terminal


@pytest.fixture
def terminal(hotloupe):
    need("tmux")
    hotloupe.as_self = True
    (hotloupe.folder / "sample").write_bytes((SAMPLES / "format-1-cpu.loupe").read_bytes())
    terminal = Terminal(hotloupe)
    script = (
        f'before=$(stty -g); {shlex.quote(str(hotloupe.program))} view - <sample; echo "status $?"; '
        '[ "$(stty -g)" = "$before" ] && echo restored; exec sleep 60'
    )
    terminal.tmux("new-session", "-d", "-x", 100, "-y", 30, script)
    yield terminal
    terminal.tmux("kill-server")


def test_browsing(hotloupe, terminal):
    report = hotloupe.json("report", "sample")
    assert f"{shares(report)['checksum']:.1f}%" in terminal.press(sees="checksum")
    terminal.press("Enter", sees="inlined into main")
    instructions = hotloupe.json("annotate", "sample")["listings"][0]["instructions"]
    hottest = sorted(instructions, key=lambda one: -one["value"])
    terminal.cursor_reaches(hottest[0]["text"].split(" ", 1)[1])
    terminal.press("h", sees="imul")
    terminal.cursor_reaches(hottest[1]["text"].split(" ", 1)[1])
    terminal.press("/", "jne", "Enter", "Enter", sees="jne")
    terminal.cursor_reaches(next(one["text"] for one in instructions if "label" in one).split(" ", 1)[1])
    terminal.press("s", sees="imul", misses="x ^= x")
    terminal.press("s", sees="x ^= x", misses="imul")
    terminal.press("?", sees="the next hot spot")
    terminal.press("Escape", "Escape", sees="checksum")
    terminal.press("j", "c", sees="then its callers")
    terminal.press("2", sees="├ scramble (inlined)")
    terminal.press("3", "/", "checksum", "Enter", sees=f"{shares(report)['checksum']:.1f}%  checksum")
    terminal.press("z", sees="▏checksum", misses="scramble")
    for width, height in ((20, 3), (1, 1), (70, 12)):
        terminal.tmux("resize-window", "-x", width, "-y", height)
    terminal.press("Enter", sees="x ^= x >> 31")
    assert "status 0" in terminal.press("q", sees="restored")


def test_the_screen_follows_the_terminals_size(terminal):
    footer = terminal.press(sees="checksum").splitlines()[29][:15]
    assert footer.strip()
    for width, height in ((40, 8), (130, 45)):
        terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.last_row_starts_with(footer, height)


def test_the_screen_follows_a_resize_while_it_was_suspended(hotloupe):
    need("tmux")
    hotloupe.as_self = True
    terminal = Terminal(hotloupe)
    terminal.tmux("new-session", "-d", "-x", 100, "-y", 20, "bash --norc")
    try:
        command = shlex.join([str(hotloupe.program), "view", str(SAMPLES / "format-1-cpu.loupe")])
        terminal.press(command, "Enter", sees="? help")
        terminal.press("C-z", sees="Stopped")
        terminal.tmux("resize-window", "-x", 110, "-y", 32)
        terminal.press("until [ $(tput lines) = 32 ]; do sleep 0.1; done; fg", "Enter", sees="? help")
        terminal.last_row_starts_with("? help", 32)
    finally:
        terminal.tmux("kill-server")


def test_without_a_terminal_it_says_so(hotloupe):
    assert "needs a terminal" in hotloupe("view", "-", input="a;b 1\n", status=1).stderr


def test_waits_are_charged_to_the_users_own_functions(hotloupe, program):
    need("tmux")
    hotloupe.as_self = True
    hotloupe("wall", "-o", "run.loupe", program("stalls.c", "gcc"), "serial")
    terminal = Terminal(hotloupe)
    # A sample of a thread's start or end has none of the user's functions, and is rightly charged to libc.
    command = [str(hotloupe.program), "view", "run.loupe", "--focus", "^(main|crunch_after_loading)$"]
    terminal.tmux("new-session", "-d", "-x", 100, "-y", 30, shlex.join(command))
    try:
        terminal.press(sees="await_reply", misses="libc.so")
    finally:
        terminal.tmux("kill-server")


def test_a_lane_or_a_marked_time_filters_the_other_views(hotloupe, program):
    need("tmux")
    hotloupe.as_self = True
    hotloupe("wall", "-o", "run.loupe", program("stalls.c", "gcc"), "serial")
    terminal = Terminal(hotloupe)
    command = f"{shlex.quote(str(hotloupe.program))} view run.loupe; echo status $?; exec sleep 60"
    terminal.tmux("new-session", "-d", "-x", 100, "-y", 30, command)
    try:
        terminal.press(sees="load")
        terminal.press("4", sees="helper-1")
        terminal.press("j", "Enter", sees="crunch_after_loading", misses="run_threads")
        terminal.press("4", "g", sees="helper-* ×2")
        terminal.press(*["Right"] * 8, "m", *["Right"] * 5, sees="─━━━━━━─")
        terminal.press("Enter", sees="await_reply", misses="compute")
        terminal.press("a", sees="run_threads", misses="selected")
        terminal.press("q", sees="status 0")
    finally:
        terminal.tmux("kill-server")


@pytest.mark.slow
def test_a_finding_stands_at_its_instruction_and_at_its_line(hotloupe, program):
    need("tmux")
    hotloupe.as_self = True
    hotloupe("cpu", program("dispatch.c", "gcc"))
    terminal = Terminal(hotloupe)
    terminal.tmux("new-session", "-d", "-x", 100, "-y", 1000, f"{shlex.quote(str(hotloupe.program))} view")
    try:
        terminal.press(sees="interpret")
        assert re.search(r"div .*\n.*▲ division", terminal.press("Enter", sees="▲"))
        terminal.press("s", sees="▲", misses="/ divisor")
        assert re.search(r"/ divisor.*\n.*▲ division", terminal.press("s", sees="/ divisor"))
    finally:
        terminal.tmux("kill-server")

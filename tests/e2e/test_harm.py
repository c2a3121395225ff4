"""Programs that are easy to kill run under both agents as they do alone, and what was not seen is said."""

import signal
from pathlib import Path

import pytest

from support import output, shares, warning_kinds

ALLOCATIONS = 200_000
RECORDERS = {"heap": ["heap"], "timer": ["cpu", "--sampler", "timer"]}

pytestmark = pytest.mark.parametrize("recorder", RECORDERS)


@pytest.fixture
def fragile(program):
    """Bound at once, as the loader's lazy binding takes kilobytes of stack by itself."""
    return lambda compiler="gcc", *flags: program("fragile.c", compiler, "-Wl,-z,now", *flags)


def survive(hotloupe, recorder, *command):
    assert output(*command) == "done\n"
    assert hotloupe(*RECORDERS[recorder], *command).stdout == "done\n"
    return hotloupe.json("report")


def assert_work_was_seen(report):
    if report["kind"] == "heap":
        assert [s["allocations"] for s in report["heap"]["sites"] if s["function"] == "work"] == [ALLOCATIONS]
    else:
        assert shares(report, "total")["work"] > 50
    assert report["fully_seen"]


def assert_gap(hotloupe, report, kind):
    assert kind in warning_kinds(report) and not report["fully_seen"]
    assert "not fully seen" in hotloupe("report").stdout.lower()


@pytest.mark.parametrize("through_shell", [False, True])
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_sanitized_builds(hotloupe, recorder, fragile, compiler, sanitizer, through_shell):
    # Older sanitizers cannot cope with the address randomisation of newer kernels.
    command = ["setarch", "-R", fragile(compiler, f"-fsanitize={sanitizer}"), "threads"]
    shell = ["sh", "-c", 'ASAN_OPTIONS=detect_leaks=1 "$@"; true', "sh"] if through_shell else []
    report = survive(hotloupe, recorder, *shell, *command)
    if recorder == "timer":
        assert shares(report, "total")["work"] > 50
    elif compiler == "gcc":
        assert_work_was_seen(report)
    else:
        # Clang links the sanitizer's malloc into the program, where no library can stand in for it.
        assert_gap(hotloupe, report, "process-unseen" if through_shell else "own-allocator")


def test_musl_program(hotloupe, recorder, fragile):
    binary = fragile("musl-gcc")
    if recorder == "heap":
        assert_gap(hotloupe, survive(hotloupe, recorder, binary, "threads"), "musl-program")
    else:
        refused = hotloupe(*RECORDERS[recorder], binary, status=125)
        assert "musl" in refused.stderr and refused.stdout == ""


def test_musl_child(hotloupe, recorder, fragile):
    report = survive(hotloupe, recorder, "sh", "-c", f"{fragile('musl-gcc')} threads; true")
    assert_gap(hotloupe, report, "process-unseen")


@pytest.mark.parametrize("spare", [2048, 4096, 6144])
def test_thread_with_little_stack(hotloupe, recorder, fragile, spare):
    assert_work_was_seen(survive(hotloupe, recorder, fragile(), "stack-end", str(spare)))


def test_the_loaders_last_error_is_kept(hotloupe, recorder, fragile):
    assert_work_was_seen(survive(hotloupe, recorder, fragile(), "dlerror"))


@pytest.mark.parametrize("way", ["prctl", "syscall"])
def test_seccomp_allow_list(hotloupe, recorder, fragile, way):
    assert_work_was_seen(survive(hotloupe, recorder, fragile(), "allow-list", way))


def test_allow_list_without_sigreturn(hotloupe, recorder, fragile):
    report = survive(hotloupe, recorder, fragile(), "no-sigreturn")
    if recorder == "heap":
        assert_work_was_seen(report)
    else:
        assert_gap(hotloupe, report, "process-lost")


@pytest.mark.parametrize("trial", ["fork-in-sandbox", "exec-in-sandbox", "fork-without-descriptors"])
def test_a_child_that_cannot_report_is_named(hotloupe, recorder, fragile, trial):
    report = survive(hotloupe, recorder, fragile(), trial)
    assert_gap(hotloupe, report, "process-unseen")
    assert any("fragile" in warning["text"] for warning in report["warnings"])


def test_strict_mode(hotloupe, recorder, fragile):
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("strict mode cannot be entered under a filter, such as a container's")
    assert_gap(hotloupe, survive(hotloupe, recorder, fragile(), "strict"), "process-lost")


def test_a_filter_that_could_not_be_seen_is_named_afterwards(hotloupe, recorder, fragile):
    assert output(fragile(), "allow-list", "instruction") == "done\n"
    command = [*RECORDERS[recorder], fragile(), "allow-list", "instruction"]
    said = hotloupe(*command, status=128 + signal.SIGSYS).stderr
    assert "seccomp filter killed" in said and "more work" not in said


def test_a_crash_is_not_blamed_on_too_little_work(hotloupe, recorder, fragile):
    said = hotloupe(*RECORDERS[recorder], fragile(), "crash", status=128 + signal.SIGSEGV).stderr
    assert "crashed" in said and "more work" not in said

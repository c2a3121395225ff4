"""Counts stay exact, and times sane, when calls do not simply return. detours.c explains naps and rests."""

import pytest

from traces import MS, figures, trace

NAP, REST = 20 * MS, 100 * MS
BUILDS = {
    "gcc": ["gcc"],
    "clang": ["clang"],
    "no-pie": ["gcc", "-fno-pie", "-no-pie"],
    "cf-protection": ["gcc", "-fcf-protection=full"],
}


@pytest.fixture(
    params=[pytest.param(name, marks=[] if name == "gcc" else pytest.mark.slow) for name in BUILDS]
)
def detour(request, hotloupe, program):
    return lambda name: trace(hotloupe, program("detours.c", *BUILDS[request.param]), name)


def assert_have_nap(traced, *names):
    assert {name: traced[name]["max"] for name in names if traced[name]["max"] < 0.95 * NAP} == {}


def assert_end_before_rest(traced, *names):
    """The limit is from the program's own clock, so a busy machine raises it too."""
    limit = figures(traced.stdout)["before_rest"] + REST / 2
    assert {name: traced[name]["max"] for name in names if traced[name]["max"] > limit} == {}
    assert traced["rest"]["max"] >= 0.95 * REST


def assert_times(traced, *names):
    assert_have_nap(traced, *names)
    assert_end_before_rest(traced, *names)


def callers(row):
    """Of its slowest call."""
    return [name.split("::")[-1] for name in row["slowest"][0]["callers"]]


def assert_rest_has_no_stale_callers(traced, *between):
    assert [name for name in callers(traced["rest"]) if name not in between] == ["main"]


@pytest.mark.parametrize("build", BUILDS)
def test_recursion(hotloupe, program, build):
    traced = trace(hotloupe, program("detours.c", *BUILDS[build]), "recursion")
    traced.assert_calls(main=1, fibonacci=21891, descend=50, even=51, odd=50, nap=2)
    assert_times(traced, "descend", "even", "odd")
    for name in "descend", "even", "odd":
        assert traced[name]["median"] >= 0.9 * NAP
        assert traced[name]["total"] == pytest.approx(traced[name]["max"], rel=0.05), "a total counts it once"


def test_deep_recursion(detour):
    traced = detour("deep-recursion")
    traced.assert_calls(descend=100_000, nap=1, rest=1)
    assert_times(traced, "descend")


def test_tail_calls(detour):
    traced = detour("tail-calls")
    traced.assert_calls(first_leg=1, second_leg=1, last_leg=2, through_pointer=1, into_libc=1)
    traced.assert_calls(ping=1_000_001, pong=1_000_000)
    assert_times(traced, "first_leg", "second_leg", "last_leg")
    assert not traced["first_leg"]["is_incomplete"]
    assert_times(
        traced, *(name for name in ("through_pointer", "into_libc") if not traced[name]["is_incomplete"])
    )


def test_threads(detour):
    traced = detour("threads")
    traced.assert_calls(busy_thread=4, brief_thread=300, exiting_thread=1, endless_thread=1, work=403_101)
    assert_times(traced, "busy_thread")
    assert_end_before_rest(traced, "brief_thread", "work")
    naps = traced["nap"]["slowest"]
    assert len({call["thread"] for call in naps}) == 4
    assert [call["callers"] for call in naps] == [["busy_thread"]] * 4


def test_fork(detour):
    """One child calls exit, one _exit, and one is killed. None counts its parent's calls again."""
    traced = detour("fork")
    traced.assert_calls(main=1, split=3, child_work=3, work_often=4, work=1000 + 3 * 500 + 3)
    assert_times(traced, "child_work")
    assert_end_before_rest(traced, "split")
    assert len({call["thread"] for call in traced["child_work"]["slowest"]}) == 3


def test_exec(detour):
    """The program spawns itself, fails in one exec, and then replaces itself."""
    traced = detour("exec")
    traced.assert_calls(main=3, replace_by=2, child_work=2, work=7 + 70 + 2 * 500, rest=2)
    assert_have_nap(traced, "child_work")
    assert all("replace_by" not in call["callers"] for call in traced["nap"]["slowest"])


def test_longjmp(detour):
    traced = detour("longjmp")
    traced.assert_calls(jumped_over=1000, jump_back=1000, work=500)
    assert_times(traced, "jumped_over", "jump_back")
    assert traced["jumped_over"]["median"] < NAP / 2
    assert_rest_has_no_stale_callers(traced, "long_jumps")


@pytest.mark.parametrize("stack", ["", "-on-lower-stack", "-on-higher-stack"])
def test_signal_handlers_that_return_and_that_jump_out(detour, stack):
    traced = detour(f"signals{stack}")
    traced.assert_calls(interrupted=100, returning_handler=100, work=100, abandoned=100, escaping_handler=100)
    assert_times(traced, "interrupted", "abandoned", "escaping_handler")
    assert traced["escaping_handler"]["median"] < NAP / 2
    assert_rest_has_no_stale_callers(traced, "signals", "signals_on", f"signals{stack}".replace("-", "_"))


def test_signals_that_interrupt_probes(detour):
    traced = detour("signal-storm")
    counted = figures(traced.stdout)
    traced.assert_calls(returning_handler=counted["returning_handler"], work=counted["work"])
    assert_end_before_rest(traced, "returning_handler", "work")


def test_fibers(detour):
    traced = detour("fibers")
    traced.assert_calls(schedule=1, resume=1002, fiber_main=2, fiber_step=1000, work=1000, **{"yield": 1000})
    assert_times(traced, "schedule", "resume", "fiber_main", "fiber_step")
    assert traced["fiber_step"]["median"] < NAP / 2
    assert traced["schedule"]["max"] >= 0.95 * 3 * NAP


@pytest.mark.parametrize("compiler", ["g++", "rustc", pytest.param("clang++", marks=pytest.mark.slow)])
def test_exceptions_and_panics(hotloupe, program, compiler):
    traced = trace(hotloupe, program("detours.rs" if compiler == "rustc" else "detours.cpp", compiler))
    assert figures(traced.stdout)["caught"] == 500
    unwound = ["unaware", "pass_on", "guarded", "inlined_between", "fail"]
    traced.assert_calls(clean_up=1000, **dict.fromkeys(unwound, 1000))
    # pass_on has a call just before its return and a landing pad just after, so it may be only counted.
    assert_times(traced, *(name for name in unwound if name != "pass_on" or traced[name]["max"]))
    assert traced["unaware"]["median"] < NAP / 2
    assert_rest_has_no_stale_callers(traced)
    assert [name for name in callers(traced["nap"]) if name in unwound] == unwound[::-1]

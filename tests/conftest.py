"""Fixtures. All files go under one folder that anybody may use, as most tests run as `nobody`."""

import functools
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import BUILD, Hotloupe, compile_program, output  # noqa: E402


def open_folder(parent):
    folder = Path(tempfile.mkdtemp(dir=parent, prefix="hotloupe-test-"))
    folder.chmod(0o777)
    return folder


@pytest.fixture(scope="session")
def scratch():
    os.umask(0o022)
    folder = open_folder(None)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def installed(scratch):
    """The program, as `meson install` puts it under a prefix that it was not built for."""
    output("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", scratch / "installed")
    return next((scratch / "installed").rglob("bin/hotloupe"))


@pytest.fixture
def folder(scratch):
    folder = open_folder(scratch)
    yield folder
    shutil.rmtree(folder / "cache/hotloupe/debug-info", ignore_errors=True)


@pytest.fixture
def hotloupe(installed, folder):
    return Hotloupe(installed, folder)


@pytest.fixture(scope="module")
def module_hotloupe(installed, scratch):
    """For fixtures that record once for a whole file of tests."""
    return Hotloupe(installed, open_folder(scratch))


@pytest.fixture(scope="session")
def program(scratch):
    """program(source, compiler, *flags) compiles once for all tests; leave the result as it is."""
    return functools.cache(lambda *how: compile_program(open_folder(scratch), *how))


def pytest_terminal_summary(terminalreporter):
    """Notes the counts, so that ./dev can sum several runs."""
    if tally := os.environ.get("HOTLOUPE_TALLY"):
        count = {
            kind: len(terminalreporter.stats.get(kind, []))
            for kind in ("passed", "failed", "error", "skipped")
        }
        with open(tally, "a") as file:
            print(count["passed"], count["failed"] + count["error"], count["skipped"], file=file)

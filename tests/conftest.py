"""Fixtures. All files go under one folder that anybody may use, as most tests run as `nobody`."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "traces")

from csharp import prepare_for_csharp  # noqa: E402
from support import BUILD, Hotloupe, compile_program, need, output  # noqa: E402


def open_folder(parent):
    folder = Path(tempfile.mkdtemp(dir=parent, prefix="hotloupe-test-"))
    folder.chmod(0o777)
    return folder


def pytest_configure(config):
    """Makes the folder of compiled programs, unless this run has inherited one: a worker from its parent, or
    one of several runs from ./dev."""
    if "HOTLOUPE_COMPILED" not in os.environ:
        folder = open_folder(None)
        os.environ["HOTLOUPE_COMPILED"] = str(folder)
        config.add_cleanup(lambda: shutil.rmtree(folder))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Gives the tests that share a file's fixtures to one worker, so that those are set up only once."""
    for item in items:
        shares_fixture = "module_hotloupe" in item.fixturenames
        if shares_fixture and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Tests share a lock, which one that is marked `alone` takes for itself. While it waits for that, it
    holds a second lock, which keeps further tests from starting."""
    locks = Path(os.environ["HOTLOUPE_COMPILED"])
    with open(locks / "running.lock", "a") as running:
        with open(locks / "starting.lock", "a") as starting:
            fcntl.flock(starting, fcntl.LOCK_EX)
            fcntl.flock(running, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        return (yield)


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


@pytest.fixture(scope="module")
def cs(module_hotloupe, scratch):
    """For tests of C#. A worker has one cache for them, so it compiles the harness once for each runtime."""
    prepare_for_csharp(module_hotloupe, cache=scratch / "csharp-cache")
    yield module_hotloupe
    assert not list((module_hotloupe.folder / "tmp").glob("hotloupe-*"))


def compile_once(source, *how):
    """The first worker to ask compiles the program, and holds a lock meanwhile. The others wait for it."""
    key = hashlib.sha256(repr([str(word) for word in (source, *how)]).encode()).hexdigest()[:16]
    folder = Path(os.environ["HOTLOUPE_COMPILED"]) / key
    with open(folder.with_suffix(".lock"), "a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        lock.seek(0)
        if binary := lock.read():
            return Path(binary)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o777)
        binary = compile_program(folder, source, *how)
        lock.write(str(binary))
        return binary


@pytest.fixture(scope="session")
def program(scratch):
    """program(source, compiler, *flags) compiles once for all tests; leave the result as it is."""
    return compile_once


def pytest_terminal_summary(terminalreporter, config):
    """Notes the counts, so that ./dev can sum several runs."""
    is_worker = hasattr(config, "workerinput")
    if (tally := os.environ.get("HOTLOUPE_TALLY")) and not is_worker:
        count = {
            kind: len(terminalreporter.stats.get(kind, []))
            for kind in ("passed", "failed", "error", "skipped")
        }
        with open(tally, "a") as file:
            print(count["passed"], count["failed"] + count["error"], count["skipped"], file=file)


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    # Only tests with a browser need Playwright.
    from benchmarks.browser import chromium

    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser, folder):
    """Opens a file. The test fails on any console error, and on any request but for that file."""
    page = browser.new_page(viewport={"width": 1200, "height": 800}, has_touch=True)
    faults = []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(folder.as_uri()) or faults.append(request.url))

    def go(name):
        page.goto(folder.as_uri() + "/" + name)
        return page

    yield go
    page.close()
    assert not faults

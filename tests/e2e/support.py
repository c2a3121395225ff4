"""What the end-to-end tests share: running hotloupe as a plain user, and compiling programs for it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HOTLOUPE_BUILD", ROOT / "build"))
DEV_CACHE = Path(os.environ.get("HOTLOUPE_DEV_CACHE", Path.home() / ".cache/hotloupe-dev"))
PROGRAMS = ROOT / "tests/programs"
SAMPLES = ROOT / "tests/samples"
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
SANITIZER_EXIT = 99
# Newer kernels refuse `perf record -g` to a plain user unless it leaves out the kernel's call chains.
PERF_RECORD = ["perf", "record", "-q", "--user-callchains", "-e", "cpu-clock:u"]


def need(*tools):
    """Skips the test if a program, or a file given by its path, is missing; in CI that fails it."""
    for tool in tools:
        if not (Path(tool).exists() if "/" in str(tool) else shutil.which(tool)):
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{tool} is not installed")


def output(*command, **options):
    """Runs a tool that must succeed, and gives its standard output."""
    need(command[0])
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=900, **options)
    assert result.returncode == 0, result.stderr or result.stdout[-3000:]
    return result.stdout


class Hotloupe:
    """Runs the installed program in one folder: unprivileged, unless `as_self` is set for a test that
    needs this user's toolchains or privileges."""

    def __init__(self, program, folder):
        self.program = program
        self.folder = folder
        self.as_self = False
        self.environment = {
            **os.environ,
            "XDG_CONFIG_HOME": str(folder / "config"),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:allocator_may_return_null=1",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:halt_on_error=1:print_stacktrace=1",
            "LANG": "C.UTF-8",
            "G_DEBUG": "fatal-criticals",
            "G_SLICE": "always-malloc",
        }
        for name in ("DEBUGINFOD_URLS", "LC_ALL", "LC_CTYPE", "COLUMNS", "LINES"):
            self.environment.pop(name, None)

    def options(self, env=None, **more):
        """The arguments for subprocess that start a process as hotloupe is started."""
        user = {} if self.as_self else NOBODY
        env = env if self.as_self else {"HOME": str(self.folder), **(env or {})}
        return {"cwd": self.folder, "env": {**self.environment, **(env or {})}, **user, **more}

    def start(self, *words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([self.program, *map(str, words)], **self.options(**{**pipes, **options}))

    def __call__(self, *words, status=0, timeout=300, **options):
        """Checks the exit status; `status=None` takes any that is not a crash."""
        options = self.options(**{"text": True, **options})
        result = subprocess.run(
            [self.program, *map(str, words)], capture_output=True, timeout=timeout, **options
        )
        assert result.returncode >= 0 and result.returncode != SANITIZER_EXIT, result.stderr
        assert status in (None, result.returncode), result.stderr
        return result

    def json(self, command, *words, **options):
        return json.loads(self(command, "--json", *words, **options).stdout)

    def record(self, *words, command="cpu", **options):
        """Records, and gives the report."""
        self(command, *words, **options)
        return self.json("report")

    def configure(self, text):
        path = self.folder / "config/hotloupe/config"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.parent.chmod(0o777)
        path.write_bytes(text.encode())
        return path


def compile_program(folder, source, compiler, *flags, name=None):
    """Compiles a copy of a file of tests/programs, optimised and with debug info, and gives the binary."""
    source = Path(shutil.copy2(PROGRAMS / source, folder))
    binary = folder / (name or source.stem)
    usual = ["-O", "-g", "--edition=2021"] if compiler == "rustc" else ["-O2", "-g", "-pthread"]
    output(compiler, *usual, source.name, "-o", binary, *flags, cwd=folder)
    return binary


def copy_example(hotloupe, name, more_manifest=""):
    """Makes the folder a copy of an example project. The copies of one pytest worker share one quick build
    of criterion, so mark the test with `xdist_group("examples")`."""
    source, folder = ROOT / "examples" / name, hotloupe.folder
    shutil.copytree(
        source, folder, dirs_exist_ok=True, copy_function=shutil.copy, ignore=shutil.ignore_patterns("target")
    )
    with open(folder / "Cargo.toml", "a") as manifest:
        manifest.write(f'{more_manifest}[profile.bench.package."*"]\nopt-level = 0\ndebug = false\n')
    hotloupe.as_self = True
    hotloupe.environment["CARGO_TARGET_DIR"] = str(folder.parent / "examples-target")


def commit_all(folder):
    for words in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t", "commit", "-m", "all"]):
        output("git", *words, cwd=folder)


def shares(report, key="self"):
    """Percentages by function name."""
    result = {}
    for row in report["functions"]:
        result[row["name"]] = result.get(row["name"], 0) + 100 * row[key] / report["total"]
    return result


def warning_kinds(result):
    return {warning["kind"] for warning in result["warnings"]}


def line_of(source, text):
    """The number of the first line that holds `text`, in a file of tests/programs."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def commands(hotloupe):
    overview = hotloupe("--help").stdout
    return [line.split()[0] for line in overview.split("Commands:\n")[1].split("\n\n")[0].splitlines()]


def type_in(hotloupe, command, status=0):
    """Gives all that a shell prints for it."""
    environment = {"PATH": f"{hotloupe.program.parent}:{os.environ['PATH']}"}
    options = hotloupe.options(environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    result = subprocess.run(command, shell=True, timeout=900, **options)
    assert result.returncode == status, (command, result.stdout)
    return result.stdout

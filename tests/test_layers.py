"""A folder includes only folders that docs/architecture.md lists below it."""

import re

from support import ROOT

FREESTANDING = ["unwind", "arch", "bytes"]


def includes(folder):
    for path in (ROOT / folder).rglob("*.[ch]"):
        for name in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
            yield path, name


def test_folders_include_only_those_below():
    order = re.findall(r"^\| `src/(\w+)/`", (ROOT / "docs/architecture.md").read_text(), re.M)
    assert sorted(order) == sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())
    for position, folder in enumerate(order):
        for path, name in includes(f"src/{folder}"):
            assert name.split("/")[0] not in order[:position] and ".." not in name, f"{path} includes {name}"


def test_what_runs_inside_programs_uses_no_glib_and_no_heap():
    for folder in FREESTANDING:
        for path, name in includes(f"src/{folder}"):
            assert "glib" not in name, path
            assert not re.search(r"\b(malloc|calloc|realloc|strdup)\(", path.read_text()), path


def test_only_the_command_line_prints_or_exits():
    for path in (ROOT / "src").rglob("*.c"):
        if path.relative_to(ROOT).parts[1] != "cli":
            assert not re.search(r"\b(printf|puts|g_print|g_printerr|perror|exit)\(", path.read_text()), path

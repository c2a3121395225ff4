"""The cache changes no result, whatever has happened to it, and stays within its bounds."""

import json
import os
import resource
import shutil
import time

import pytest

from support import DEV_CACHE, PROGRAMS, need, output

PYTHON = "/usr/bin/python3.11"
DAY = 86400


def listing(hotloupe, **options):
    """Of a function that is inlined in many places; and whether its index came from the cache."""
    need(PYTHON)
    result = hotloupe("asm", "-v", "--json", PYTHON, "insertdict", "--all-copies", **options)
    return result.stdout, "names are in the cache" in result.stderr


@pytest.mark.slow
def test_damage_is_mended(hotloupe):
    first, was_cached = listing(hotloupe)
    assert "dictobject.c" in first and not was_cached
    assert listing(hotloupe) == (first, True)
    whole = {path: path.read_bytes() for path in (hotloupe.folder / "cache/hotloupe/debug-info").iterdir()}
    assert len(whole) > 2
    for damage in lambda data: data[: len(data) // 2], lambda data: data.replace(b"\1", b"\2"), lambda _: b"":
        for path, data in whole.items():
            path.write_bytes(damage(data))
        assert listing(hotloupe) == (first, False)
        assert all(path.read_bytes() == data for path, data in whole.items())


@pytest.mark.slow
def test_a_cache_that_cannot_be_written(hotloupe):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    (hotloupe.folder / "locked").mkdir(0o555)
    locked = listing(hotloupe, env={"XDG_CACHE_HOME": str(hotloupe.folder / "locked")})
    assert locked == listing(hotloupe, preexec_fn=limit_files)
    assert "dictobject.c" in locked[0] and not json.loads(locked[0])["warnings"]


@pytest.mark.slow
def test_the_index_misses_no_function(hotloupe):
    """The list of all functions is made without it."""
    need(DEV_CACHE / "bin/rg")
    shutil.copy(DEV_CACHE / "bin/rg", hotloupe.folder)
    functions = hotloupe.json("asm", "./rg")["functions"]
    assert len(functions) > 500
    for function in functions[:: len(functions) // 15]:
        found = hotloupe.json("asm", "./rg", function["name"], "--all")["listings"]
        assert function["name"] in {each["function"] for each in found}


def test_a_changed_binary_is_indexed_again(hotloupe):
    """Though its path and build id stay the same."""
    need("gcc")
    for name in "earlier", "changed":
        (hotloupe.folder / "a.c").write_text(f"char large[2000000] = {{1}}; int {name}(void) {{ return 1; }}")
        output("gcc", "-g", "-shared", "-Wl,--build-id=0x1234", "a.c", "-o", "a.so", cwd=hotloupe.folder)
        assert hotloupe.json("asm", "./a.so", name)["listings"][0]["function"] == name


def test_what_was_used_longest_ago_goes(hotloupe):
    hotloupe.as_self = True
    shutil.copy(PROGRAMS / "spin.c", hotloupe.folder)
    category = hotloupe.folder / "cache/hotloupe/builds"
    for name, age in {"oldest": 3 * DAY, "older": 2 * DAY, "old": DAY, "in use": 0}.items():
        (category / name).mkdir(parents=True)
        with open(category / name / "sparse", "wb") as file:
            file.truncate(400_000_000)
        os.utime(category / name, (time.time() - age,) * 2)
    hotloupe("asm", "spin.c", "main")
    assert {"oldest", "older", "old", "in use"} & set(os.listdir(category)) == {"old", "in use"}
    assert sum(path.stat().st_size for path in category.rglob("*")) < 1e9

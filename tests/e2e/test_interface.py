"""Scripts that were written against a release keep working.

`interface-1.json` holds what `options_of` and `keys_of` gave for the first release, without the keys that
only a noisy run has. Never make it anew."""

import json
import re
import shutil

import pytest

from support import SAMPLES

RELEASED = json.loads((SAMPLES / "interface-1.json").read_text())


def options_of(hotloupe, command):
    described = hotloupe(command, "--help").stdout.partition("\nOptions")[2]
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][a-z-]*", described))


def typed_paths(value, path=""):
    """Such as `.functions[].self: number`. A null may stand for any type, and so gives none."""
    if isinstance(value, dict):
        return {found for key, member in value.items() for found in typed_paths(member, f"{path}.{key}")}
    if isinstance(value, list):
        return {found for item in value for found in typed_paths(item, f"{path}[]")}
    kind = {bool: "flag", int: "number", float: "number", str: "text"}.get(type(value))
    return {f"{path}: {kind}"} if kind else set()


def keys_of(hotloupe, program, line):
    shutil.copy(SAMPLES / "format-1-cpu.loupe", hotloupe.folder / "cpu.loupe")
    shutil.copy(SAMPLES / "format-1-heap.loupe", hotloupe.folder / "heap.loupe")
    shutil.copy(program("grow.c", "gcc"), hotloupe.folder / "program")
    return typed_paths(hotloupe.json(*line.split()))


@pytest.mark.parametrize("command", RELEASED["options"])
def test_a_released_command_has_its_options(hotloupe, command):
    assert not set(RELEASED["options"][command]) - options_of(hotloupe, command)


@pytest.mark.parametrize("line", RELEASED["keys"])
def test_a_released_json_key_is_there_with_its_type(hotloupe, program, line):
    assert not set(RELEASED["keys"][line]) - keys_of(hotloupe, program, line)

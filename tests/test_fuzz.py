"""Replays the inputs with which `./dev fuzz` once found a fault."""

import pytest

from support import BUILD, ROOT, output


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/fuzz/inputs").iterdir()), ids=lambda path: path.name)
def test_inputs_that_found_a_fault(folder):
    inputs = sorted(map(str, folder.iterdir()))
    environment = {
        "HOTLOUPE_FUZZ_TARGET": folder.name,
        "ASAN_OPTIONS": "allocator_may_return_null=1",
        "UBSAN_OPTIONS": "halt_on_error=1",
        "G_DEBUG": "fatal-criticals",
        "G_SLICE": "always-malloc",
    }
    assert output(BUILD / "tests/fuzz/fuzz", *inputs, env=environment).splitlines() == inputs

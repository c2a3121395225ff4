"""Runs the unit tests, which are C programs."""

import pytest

from support import BUILD, ROOT, output


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "tests/unit").glob("test_*.c")))
def test_unit(name):
    environment = {
        "UBSAN_OPTIONS": "halt_on_error=1",
        "G_DEBUG": "fatal-criticals",
        "G_SLICE": "always-malloc",
    }
    assert "[       OK ]" in output(BUILD / "tests" / name, env=environment)

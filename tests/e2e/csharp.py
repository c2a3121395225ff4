"""What the tests of C# share."""

import shutil

from support import DEV_CACHE, PROGRAMS, need

ROOTS = [DEV_CACHE / name / "lib/dotnet" for name in ("dotnet-sdk", "dotnet-older")]
MONO_X86 = DEV_CACHE / "bin/mono-x86"


def prepare_for_csharp(hotloupe, cache):
    """Names the runtimes in its settings, and gives its folder a copy of each C# program."""
    need(shutil.which("dotnet") or ROOTS[0], ROOTS[1], "mono", MONO_X86)
    hotloupe.as_self = True
    hotloupe.configure(f"[dotnet]\nroots = {ROOTS[0]}, {ROOTS[1]}\nmonos = {MONO_X86}\n")
    (hotloupe.folder / "tmp").mkdir()
    hotloupe.environment["TMPDIR"] = str(hotloupe.folder / "tmp")
    cache.mkdir(exist_ok=True)
    (hotloupe.folder / "cache").symlink_to(cache)
    hotloupe.environment["XDG_CACHE_HOME"] = str(cache)
    for source in PROGRAMS.glob("*.cs"):
        shutil.copy(source, hotloupe.folder)

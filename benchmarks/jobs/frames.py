"""From addresses to inline chains, beside llvm-symbolizer."""

import random
import re
import subprocess
from pathlib import Path

from benchmarks.measure import DEV_CACHE, ROOT, Command, race, ratio

COUNT = 100_000


def write_addresses(binary: Path, count: int, path: Path) -> None:
    sections = subprocess.run(["readelf", "-SW", binary], capture_output=True, text=True, check=True).stdout
    start, size = (int(field, 16) for field in re.findall(r" \.text +PROGBITS +(\w+) \w+ (\w+)", sections)[0])
    chosen = random.Random(1).choices(range(start, start + size), k=count)
    path.write_text("".join(f"{address:#x}\n" for address in chosen))


def fed(*command: str | Path) -> Command:
    return ["sh", "-c", 'exec "$@" <addresses.txt', "sh", *command]


def compare(title: str, binary: Path, folder: Path) -> None:
    """Ours has no cache, as the peer has none."""
    write_addresses(binary, COUNT, folder / "addresses.txt")
    candidates = {
        "hotloupe's resolver": [fed(ROOT / "build/tests/frames", binary)],
        "llvm-symbolizer": [fed("llvm-symbolizer", "--no-demangle", f"--obj={binary}")],
    }
    title = f"{COUNT:,} addresses to inline chains: {title}"
    ours, theirs = race(title, candidates, folder, env={"XDG_CACHE_HOME": "/dev/null"}).values()
    ratio("CPU time", ours.cpu, theirs.cpu, "s")
    ratio("memory", ours.memory / 1e6, theirs.memory / 1e6, "MB")


def run(folder: Path) -> None:
    compare("CPython", Path("/usr/bin/python3.11"), folder)
    compare("ripgrep", DEV_CACHE / "bin/rg", folder)

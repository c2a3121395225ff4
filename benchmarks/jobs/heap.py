"""The cost of recording every allocation: `hotloupe heap` beside heaptrack."""

import subprocess
from pathlib import Path

from benchmarks.measure import HOTLOUPE, PROGRAMS, ROOT, Command, race, ratio

JSON_WORK = """import json, sys
for _ in range(int(sys.argv[1])):
    json.loads(json.dumps([{str(i): [i]} for i in range(10000)]))
"""


def under_hotloupe(program: Command) -> list[Command]:
    return [[HOTLOUPE, "heap", "-o", "run.loupe", *program]]


def compare(title: str, program: Command, folder: Path) -> None:
    contenders: dict[str, list[Command]] = {
        "alone": [program],
        "hotloupe heap, with its summary": under_hotloupe(program),
        "heaptrack, recording only": [["heaptrack", "-o", "run", *program]],
    }
    env = {"PYTHONMALLOC": "malloc"}
    alone, ours, theirs = race(f"Every allocation: {title}", contenders, folder, rounds=3, env=env).values()
    ratio("CPU time added", ours.cpu - alone.cpu, theirs.cpu - alone.cpu, "s")


def run(folder: Path) -> None:
    manifest = ROOT / "examples/brackets/Cargo.toml"
    build: Command = ["cargo", "build", "-q", "--release", "--config", "profile.release.debug=true"]
    subprocess.run([*build, "--manifest-path", manifest, "--target-dir", folder], check=True)
    subprocess.run(["cc", "-O2", "-g", "-pthread", PROGRAMS / "heap.c", "-o", folder / "heap"], check=True)
    compare("brackets, 13 pairs", [folder / "release/brackets", "naive", "13"], folder)
    for rounds in ("20", "80"):
        compare(f"CPython, {rounds} rounds of JSON", ["/usr/bin/python3", "-c", JSON_WORK, rounds], folder)
    compare("C, 16 threads", [folder / "heap", "threads"], folder)

    counts = {f"{n} million": under_hotloupe([folder / "heap", "churn", f"{n}000000"]) for n in (10, 100)}
    few, many = race("Allocations from the same sites", counts, folder, rounds=1).values()
    ratio("memory for ten times as many", many.memory / 1e6, few.memory / 1e6, "MB")

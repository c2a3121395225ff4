"""The cost of recording every allocation: `hotloupe heap` beside heaptrack."""

import subprocess
from pathlib import Path

from benchmarks.measure import HOTLOUPE, PROGRAMS, ROOT, Command, race, ratio, size_of

JSON_WORK = """import json, sys
for _ in range(int(sys.argv[1])):
    json.loads(json.dumps([{str(i): [i]} for i in range(10000)]))
"""


def under_hotloupe(program: Command) -> list[Command]:
    return [[HOTLOUPE, "heap", "-o", "run.loupe", *program]]


def compare(title: str, program: Command, folder: Path) -> None:
    candidates: dict[str, list[Command]] = {
        "alone": [program],
        "hotloupe heap, with its summary": under_hotloupe(program),
        "heaptrack, recording only": [["heaptrack", "-o", "run", *program]],
    }
    env = {"PYTHONMALLOC": "malloc"}
    alone, ours, theirs = race(f"Every allocation: {title}", candidates, folder, env=env).values()
    ratio("CPU time added", ours.cpu - alone.cpu, theirs.cpu - alone.cpu, "s")
    ratio("peak memory", ours.memory / 1e6, theirs.memory / 1e6, "MB")
    ratio("file", size_of(folder / "run.loupe"), size_of(folder / "run.zst"), "MB")
    printers: dict[str, list[Command]] = {
        "hotloupe report": [[HOTLOUPE, "report", "run.loupe"]],
        "heaptrack_print": [["heaptrack_print", "run.zst"]],
    }
    ours, theirs = race("  and its report", printers, folder, rounds=3).values()
    ratio("time", ours.wall, theirs.wall, "s")


def compare_sampling(title: str, program: Command, folder: Path) -> None:
    sampled: Command = [HOTLOUPE, "heap", "--sample", "512KiB", "-o", "run.loupe", *program]
    candidates: dict[str, list[Command]] = {"alone": [program], "hotloupe heap --sample 512KiB": [sampled]}
    env = {"PYTHONMALLOC": "malloc"}
    alone, ours = race(f"A sample: {title}", candidates, folder, rounds=9, env=env).values()
    ratio("time to the summary", ours.wall, alone.wall, "s")
    ratio("CPU time, with the recorder's", ours.cpu, alone.cpu, "s")


def run(folder: Path) -> None:
    manifest = ROOT / "examples/brackets/Cargo.toml"
    build: Command = ["cargo", "build", "-q", "--release", "--config", "profile.release.debug=true"]
    subprocess.run([*build, "--manifest-path", manifest, "--target-dir", folder], check=True)
    subprocess.run(["cc", "-O2", "-g", "-pthread", PROGRAMS / "heap.c", "-o", folder / "heap"], check=True)
    compare("brackets, 13 pairs", [folder / "release/brackets", "naive", "13"], folder)
    compare("CPython, 80 rounds of JSON", ["/usr/bin/python3", "-c", JSON_WORK, "80"], folder)
    compare("C, 8 allocating threads", [folder / "heap", "workers"], folder)
    compare("C, 16 threads that free each other's blocks", [folder / "heap", "threads"], folder)
    compare("C, 524,288 distinct stacks", [folder / "heap", "branch", "19"], folder)
    compare_sampling("CPython, 300 rounds of JSON", ["/usr/bin/python3", "-c", JSON_WORK, "300"], folder)
    compare_sampling("brackets, 16 pairs", [folder / "release/brackets", "naive", "16"], folder)

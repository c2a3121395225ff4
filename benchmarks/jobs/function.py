"""One function's listing from a large binary, beside objdump, llvm-objdump and gdb.

Starting and timing a command is a notable part of a short run, so the time of `true` is subtracted.
HOTLOUPE_BENCH_VMLINUX may name a kernel with debug info, to measure that too."""

import os
import subprocess
from pathlib import Path

from benchmarks.measure import HOTLOUPE, Command, race, ratio, run_once

SLOWEST_RACED = 3
ROUNDS = 31


def first_time(*command: str | Path) -> Command:
    return ["sh", "-c", 'XDG_CACHE_HOME=$PWD/cache-$$ exec "$@"', "sh", *command]


def compare(title: str, binary: Path, function: str, source_file: str, folder: Path) -> None:
    """A peer that does not find the debug info, and so names no source file, is left out."""
    listing: Command = [HOTLOUPE, "asm", binary, function]
    env = {"XDG_CACHE_HOME": str(folder / "cache"), "DEBUGINFOD_URLS": ""}
    peers: dict[str, Command] = {
        "objdump": ["objdump", "-S", "-l", f"--disassemble={function}", binary],
        "llvm-objdump": ["llvm-objdump", "-S", "-l", f"--disassemble-symbols={function}", binary],
        "gdb": ["gdb", "-nx", "-batch", "-ex", f"disassemble /s {function}", binary],
    }
    times = {}
    for name, command in peers.items():
        cost = run_once([command], folder, env)
        if source_file in (folder / "output.txt").read_text(errors="replace"):
            times[name] = cost.wall
    run_once([listing], folder, env)
    candidates: dict[str, list[Command]] = {
        "true": [["true"]],
        "hotloupe asm, first time": [first_time(*listing)],
        "hotloupe asm, second time": [listing],
        **{name: [peers[name]] for name, time in times.items() if time < SLOWEST_RACED * min(times.values())},
    }
    empty, first, second, *costs = race(f"{function} of {title}", candidates, folder, ROUNDS, env).values()
    for name in peers.keys() - candidates.keys():
        print(
            f"  {name} is not raced: "
            + (f"it took {times[name]:.2f} s" if name in times else "it shows no lines")
        )
    for name, ours in ("first", first), ("second", second):
        ratio(f"{name} time", ours.wall - empty.wall, min(cost.wall for cost in costs) - empty.wall, "s")
        ratio(f"{name} time, CPU", ours.cpu - empty.cpu, min(cost.cpu for cost in costs) - empty.cpu, "s")


def with_debug_info(binary: Path, folder: Path) -> Path:
    """As its compiler left it: in one file, and not compressed."""
    notes = subprocess.run(["readelf", "-n", binary], capture_output=True, text=True, check=True).stdout
    build_id = notes.split("Build ID:")[1].split()[0]
    whole = folder / binary.name
    debug = f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
    subprocess.run(["eu-unstrip", binary, debug, "-o", whole], check=True)
    subprocess.run(["objcopy", "--decompress-debug-sections", whole], check=True)
    return whole


def run(folder: Path) -> None:
    python = Path("/usr/bin/python3.11")
    compare("CPython, with Debian's debug file", python, "PyDict_SetItem", "dictobject.c", folder)
    compare("CPython, unstripped", with_debug_info(python, folder), "PyDict_SetItem", "dictobject.c", folder)
    if vmlinux := os.environ.get("HOTLOUPE_BENCH_VMLINUX"):
        compare("vmlinux", Path(vmlinux).resolve(), "tcp_sendmsg_locked", "tcp.c", folder)

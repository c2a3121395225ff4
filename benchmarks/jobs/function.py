"""One function's listing from a large binary, beside objdump, llvm-objdump and gdb."""

import os
from pathlib import Path

from benchmarks.measure import HOTLOUPE, Command, race, ratio, run_once


def first_time(*command: str | Path) -> Command:
    return ["sh", "-c", 'XDG_CACHE_HOME=$PWD/cache-$$ exec "$@"', "sh", *command]


def compare(binary: Path, function: str, folder: Path) -> None:
    listing: Command = [HOTLOUPE, "asm", binary, function]
    env = {"XDG_CACHE_HOME": str(folder / "cache"), "DEBUGINFOD_URLS": ""}
    run_once([listing], folder, env)
    contenders: dict[str, list[Command]] = {
        "hotloupe asm, first time": [first_time(*listing)],
        "hotloupe asm, second time": [listing],
        "objdump": [["objdump", "-S", "-l", f"--disassemble={function}", binary]],
        "llvm-objdump": [["llvm-objdump", "-S", "-l", f"--disassemble-symbols={function}", binary]],
        "gdb": [["gdb", "-nx", "-batch", "-ex", f"disassemble /s {function}", binary]],
    }
    first, second, *peers = race(f"{function} of {binary.name}", contenders, folder, env=env).values()
    for name, ours in ("first", first), ("second", second):
        ratio(f"{name} time", ours.wall, min(peer.wall for peer in peers), "s")
        ratio(f"{name} time, CPU", ours.cpu, min(peer.cpu for peer in peers), "s")


def run(folder: Path) -> None:
    compare(Path("/usr/bin/python3.11"), "PyDict_SetItem", folder)
    if vmlinux := os.environ.get("HOTLOUPE_BENCH_VMLINUX"):
        compare(Path(vmlinux).resolve(), "tcp_sendmsg_locked", folder)

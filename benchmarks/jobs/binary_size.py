"""How time and memory grow with the binary: the same code is linked 20 and 200 times, under other symbols."""

import subprocess
from pathlib import Path

from benchmarks.jobs.frames import fed, write_addresses
from benchmarks.jobs.function import first_time
from benchmarks.measure import HOTLOUPE, ROOT, Command, Cost, race, ratio

FUNCTIONS = 200


def compile_part(folder: Path) -> None:
    lines = ["static inline long mix(long *a, long i) { return a[i & 7] * 31 + (a[i & 3] >> 3); }"]
    for i in range(FUNCTIONS):
        lines.append(f"static inline long step{i}(long *a) {{ return mix(a, a[{i}]) ^ mix(a, a[{i + 1}]); }}")
        calls = "".join(f"a[{j}] += step{i // (j + 1)}(a);\n" for j in range(4))
        lines.append(f"void work{i}(long *a) {{\n{calls}}}")
    (folder / "part.c").write_text("\n".join(lines))
    subprocess.run(["cc", "-O2", "-g", "-c", "part.c"], cwd=folder, check=True)


def measure(copies: int, folder: Path) -> dict[str, Cost]:
    parts = [f"part{i}.o" for i in range(copies)]
    for i, part in enumerate(parts):
        subprocess.run(["objcopy", f"--prefix-symbols=p{i}_", "part.o", part], cwd=folder, check=True)
    binary = folder / "large.so"
    subprocess.run(["cc", "-shared", "-o", binary, *parts], cwd=folder, check=True)
    write_addresses(binary, 1000 * copies, folder / "addresses.txt")
    candidates: dict[str, list[Command]] = {
        "one function, first time": [first_time(HOTLOUPE, "asm", binary, "p7_work123")],
        "a name in every part": [first_time(HOTLOUPE, "asm", binary, "step123")],
        "1,000 addresses for each part": [fed(ROOT / "build/tests/frames", binary)],
    }
    return race(f"A binary of {binary.stat().st_size / 1e6:.0f} MB", candidates, folder)


def run(folder: Path) -> None:
    compile_part(folder)
    small, large = measure(20, folder), measure(200, folder)
    for name in small:
        ratio(f"{name}, CPU time", large[name].cpu, small[name].cpu, "s")
        ratio(f"{name}, memory", large[name].memory / 1e6, small[name].memory / 1e6, "MB")

"""Runs clang-tidy on all cores over the files named on standard input, each followed by a NUL.

Files that the build does not compile, such as the programs that tests profile, get plain flags.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The analyser's default is fifteen times this, and as much slower.
ANALYSER_BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=15000"]


def main(build: Path) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    built = {(Path(entry["directory"]) / entry["file"]).resolve() for entry in entries}

    def check(name: str) -> bool:
        flags = ["-p", str(build)] if Path(name).resolve() in built else ["--", "-D_GNU_SOURCE", "-Iinclude"]
        if name.endswith(".cpp"):
            flags.append("-std=c++20")
        extra = [f"--extra-arg={word}" for word in ANALYSER_BUDGET]
        result = subprocess.run(
            ["clang-tidy", "--quiet", *extra, name, *flags], capture_output=True, text=True
        )
        print(result.stdout, end="")
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(check, filter(None, sys.stdin.read().split("\0"))))) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

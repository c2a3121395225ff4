"""./dev fuzz: runs libFuzzer on each target in turn, as a plain user, and goes on after a fault."""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.fuzz.seeds import MAKERS

from support import BUILD, ROOT, Hotloupe

FOUND = BUILD / "fuzz/found"
MOST_FAULTS = 200


def cpu_time():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def prepare(target, folder):
    """Copies the programs, so that the checkout may be rebuilt meanwhile, and fills the corpus."""
    for part in (folder, folder / "corpus", folder / "faults", folder / "agents"):
        part.mkdir(exist_ok=True)
        part.chmod(0o777)
    for agent in (BUILD / "agents").glob("*.so"):
        shutil.copy(agent, folder / "agents")
    shutil.copytree(ROOT / "agents/dotnet", folder / "agents/dotnet")
    shutil.copy(BUILD / "fuzz/tests/fuzz/fuzz", folder)
    hotloupe = Hotloupe(shutil.copy(BUILD / "hotloupe", folder), folder)
    kept = [path.read_bytes() for path in (ROOT / "tests/fuzz/inputs" / target).glob("*")]
    for number, content in enumerate([*MAKERS[target](hotloupe), *kept]):
        (folder / f"corpus/seed-{number}").write_bytes(content)
    return hotloupe


def fuzz(target, seconds, folder):
    hotloupe = prepare(target, folder)
    environment = {
        "HOTLOUPE_FUZZ_TARGET": target,
        "ASAN_OPTIONS": "allocator_may_return_null=1:quarantine_size_mb=32:malloc_context_size=8",
    }
    faults, executions, start, deadline = 0, 0, cpu_time(), time.monotonic() + seconds
    while (left := round(deadline - time.monotonic())) > 0 and faults < MOST_FAULTS:
        limits = [f"-max_total_time={left}", "-timeout=20", "-rss_limit_mb=3000", "-print_final_stats=1"]
        result = subprocess.run(
            ["./fuzz", *limits, "-entropic=0", "-artifact_prefix=faults/", "corpus"],
            **hotloupe.options(environment, capture_output=True, text=True, errors="replace"),
        )
        executions += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", result.stderr)))
        if result.returncode:
            faults += 1
            (FOUND / target).mkdir(parents=True, exist_ok=True)
            report = re.sub(r"(?m)^#\d+\t.*\n", "", result.stderr)
            (FOUND / target / f"{faults}.log").write_text(report)
            for path in (folder / "faults").iterdir():
                shutil.move(path, FOUND / target / f"{faults}-{path.name}")
            # A new fuzzer, if one was built meanwhile, may have the fix.
            shutil.copy(BUILD / "fuzz/tests/fuzz/fuzz", folder)
    print(f"{target}: {executions:,} executions in {cpu_time() - start:.0f} s of CPU time, {faults} faults")
    return faults


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(MAKERS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target (600)")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(MAKERS):
        parser.error(f"there is no target {', '.join(unknown)}; there are {', '.join(MAKERS)}")
    os.umask(0o022)
    sys.stdout.reconfigure(line_buffering=True)
    faults = 0
    for target in options.targets or MAKERS:
        shutil.rmtree(FOUND / target, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix="hotloupe-fuzz-") as folder:
            faults += fuzz(target, options.seconds, Path(folder))
    if faults:
        sys.exit(f"the inputs and reports are in {FOUND}")


if __name__ == "__main__":
    main()

"""./dev fuzz: runs libFuzzer on each target in turn, as a plain user, and goes on after a fault."""

import argparse
import os
import re
import resource
import shutil
import signal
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


def cpu_time_of(process):
    """So far, of a child that has not been waited for."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_fuzzer(hotloupe, target, seconds):
    """Runs until a fault, or for that much CPU time. Gives whether there was a fault, and libFuzzer's log.

    libFuzzer's own limit is on wall time, of which a busy machine gives it only a part."""
    environment = {
        "HOTLOUPE_FUZZ_TARGET": target,
        "ASAN_OPTIONS": "allocator_may_return_null=1:quarantine_size_mb=32:malloc_context_size=8",
    }
    limits = ["-timeout=60", "-rss_limit_mb=3000"]
    command = ["./fuzz", *limits, "-print_final_stats=1", "-entropic=0", "-artifact_prefix=faults/", "corpus"]
    log = hotloupe.folder / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(command, **hotloupe.options(environment, stderr=file)) as fuzzer,
    ):
        while fuzzer.poll() is None:
            if cpu_time_of(fuzzer) >= seconds:
                fuzzer.send_signal(signal.SIGUSR1)  # It ends after the current input.
            time.sleep(0.2)
    return fuzzer.returncode != 0, log.read_text(errors="replace")


def keep_fault(target, number, log, folder):
    (FOUND / target).mkdir(parents=True, exist_ok=True)
    (FOUND / target / f"{number}.log").write_text(re.sub(r"(?m)^(#\d+\t|\tNEW_FUNC).*\n", "", log))
    for path in (folder / "faults").iterdir():
        shutil.move(path, FOUND / target / f"{number}-{path.name}")


def fuzz(target, seconds, folder):
    hotloupe = prepare(target, folder)
    faults, executions, edges, start = 0, 0, [], cpu_time()
    while (left := seconds - (cpu_time() - start)) > 0 and faults < MOST_FAULTS:
        has_fault, log = run_fuzzer(hotloupe, target, left)
        executions += sum(map(int, re.findall(r"number_of_executed_units: (\d+)", log)))
        edges += re.findall(r" cov: (\d+)", log)
        if has_fault:
            faults += 1
            keep_fault(target, faults, log, folder)
            # A new fuzzer, if one was built meanwhile, may have the fix.
            shutil.copy(BUILD / "fuzz/tests/fuzz/fuzz", folder)
    coverage = f", coverage grew from {edges[0]} to {edges[-1]} edges" if edges else ""
    spent = f"{cpu_time() - start:.0f} s of CPU time"
    print(f"{target}: {executions:,} executions in {spent}{coverage}, {faults} faults")
    return faults


def main():
    parser = argparse.ArgumentParser(prog="./dev fuzz")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(MAKERS))
    parser.add_argument("--seconds", type=int, default=600, help="of CPU time, for each target (600)")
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

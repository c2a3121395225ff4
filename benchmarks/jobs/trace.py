"""The cost of timing every call of one function: `hotloupe trace` beside uftrace."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from benchmarks.measure import HOTLOUPE, PROGRAMS, Command, race, ratio, run_once, size_of

CALLS = 20_000_000


def printed(command: Command, folder: Path) -> str:
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def check_calls(folder: Path) -> None:
    """A tracer that failed to place its probe would look very fast."""
    rows = json.loads(printed([HOTLOUPE, "report", "--json", "run.loupe"], folder))["functions"]
    ours = sum(row["calls"] for row in rows if row["name"] == "step" and row["median"] is not None)
    table = printed(["uftrace", "report", "--no-pager", "-d", "run.uftrace"], folder)
    theirs = sum(map(int, re.findall(r"(\d+) +step$", table, re.M)))
    if (ours, theirs) != (CALLS, CALLS):
        raise SystemExit(f"of {CALLS} calls, hotloupe timed {ours} and uftrace {theirs}")


def run(folder: Path) -> None:
    run_once([["cc", "-O2", "-g", PROGRAMS / "calls.c", "-o", "calls"]], folder)
    program: Command = ["./calls", "many", str(CALLS)]
    uftrace: Command = [
        "uftrace",
        "record",
        "-P",
        "^step$",
        "--no-libcall",
        "--no-event",
        "-d",
        "run.uftrace",
    ]
    candidates: dict[str, list[Command]] = {
        "alone": [program],
        "hotloupe trace, with its summary": [
            [HOTLOUPE, "trace", "--function", "step", "-o", "run.loupe", *program]
        ],
        "uftrace, recording only": [[*uftrace, *program]],
    }

    def remove_old_data() -> None:
        """Or else uftrace would, in the time that is measured."""
        shutil.rmtree(folder / "run.uftrace.old", ignore_errors=True)

    title = f"{CALLS:,} timed calls of one function"
    alone, ours, theirs = race(title, candidates, folder, prepare=remove_old_data).values()
    check_calls(folder)
    ours_added, theirs_added = (1e9 * (cost.cpu - alone.cpu) / CALLS for cost in (ours, theirs))
    ratio("CPU time added to a call (goal 0.333)", ours_added, theirs_added, "ns")
    their_files = sum(map(size_of, (folder / "run.uftrace").iterdir()))
    ratio("file (goal 0.1)", size_of(folder / "run.loupe"), their_files, "MB")

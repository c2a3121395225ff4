"""How time and memory grow when the input is ten times as large."""

import json
import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.measure import HOTLOUPE, PROGRAMS, Command, race, ratio, run_once
from benchmarks.stacks import folded


def grow(what: str, usual: int, command: Callable[[int], Command], folder: Path) -> None:
    candidates = {f"{count:,} {what}": [command(count)] for count in (usual, 10 * usual)}
    few, many = race(f"Ten times the {what}", candidates, folder, rounds=3).values()
    ratio("CPU time", many.cpu, few.cpu, "s")
    ratio("memory", many.memory / 1e6, few.memory / 1e6, "MB")


def run(folder: Path) -> None:
    for name in ("heap", "crowds"):
        subprocess.run(
            ["cc", "-O2", "-g", "-pthread", PROGRAMS / f"{name}.c", "-o", folder / name], check=True
        )
    record: Command = [HOTLOUPE, "cpu", "-F", "10000", "-o", "seed.loupe"]
    run_once([[*record, "/usr/bin/python3", PROGRAMS / "workload.py", "4"]], folder)
    seed = json.loads(subprocess.check_output([HOTLOUPE, "report", "--json"], cwd=folder))["samples"]

    def report_samples(count: int) -> Command:
        """Merged copies bring more stacks, as a longer run would; repeated blocks bring the samples."""
        copies = ["seed.loupe"] * (count // 1_000_000)
        run_once([[HOTLOUPE, "export", "--to", "loupe", "-o", f"{count}.loupe", *copies]], folder)
        with closing(sqlite3.connect(folder / f"{count}.loupe")) as database, database:
            blocks = database.execute("SELECT kind, data FROM blocks WHERE kind = 'samples'").fetchall()
            database.executemany(
                "INSERT INTO blocks (kind, data) VALUES (?, ?)", blocks * (1_000_000 // seed)
            )
        return [HOTLOUPE, "report", f"{count}.loupe"]

    def report_stacks(count: int) -> Command:
        (folder / "stacks.folded").write_text(folded(count))
        run_once([[HOTLOUPE, "export", "--to", "loupe", "-o", f"{count}.loupe", "stacks.folded"]], folder)
        return [HOTLOUPE, "report", f"{count}.loupe"]

    grow("samples", 1_000_000, report_samples, folder)
    grow("distinct stacks", 50_000, report_stacks, folder)
    grow("allocations", 5_000_000, lambda count: [HOTLOUPE, "heap", "./heap", "churn", str(count)], folder)
    grow("threads", 100, lambda count: [HOTLOUPE, "cpu", "./crowds", "threads", str(count)], folder)

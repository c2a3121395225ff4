"""Runs the jobs named on the command line, or all: each is a module of benchmarks/jobs with a `run`."""

import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

from benchmarks import jobs


def main(wanted: list[str]) -> int:
    known = [module.name for module in pkgutil.iter_modules(jobs.__path__)]
    if unknown := set(wanted) - set(known):
        print(f"no job {', '.join(unknown)}; the jobs are: {', '.join(known)}", file=sys.stderr)
        return 2
    for name in wanted or known:
        with tempfile.TemporaryDirectory(prefix="hotloupe-bench-") as folder:
            importlib.import_module(f"benchmarks.jobs.{name}").run(Path(folder))
    return 0


sys.exit(main(sys.argv[1:]))

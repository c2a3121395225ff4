"""How often each function was called, according to Callgrind and gcov. Both give counts by short name."""

import json
import re
from collections import Counter

from support import PROGRAMS, output
from traces import short_name


def callgrind(folder, binary, *words, only=""):
    """Real calls, tail calls included, of the symbols whose demangled names match `only`."""
    # Valgrind cannot read all of Clang's DWARF 5, and needs only the symbols.
    copy, log = folder / "for-callgrind", folder / "callgrind.out"
    output("objcopy", "--strip-debug", binary, copy)
    options = [
        "--tool=callgrind",
        "--separate-recs=1",
        "--compress-strings=no",
        f"--callgrind-out-file={log}",
    ]
    output("valgrind", *options, copy, *words)
    counts = Counter()
    for name, calls in re.findall(r"^cfn=(.*)\ncalls=(\d+)", log.read_text(), re.M):
        # A jump to a piece that GCC split off a function is no further call of it.
        if re.match(only, name) and not re.search(r"\.(cold|part)\b", name):
            counts[short_name(name).split(".")[0]] += int(calls)
    return dict(counts)


def gcov(folder, compiler, *sources):
    """Calls as the source has them, from a build without optimisation, so they hold for any compiler."""
    paths = [PROGRAMS / source for source in sources]
    output(compiler, "-O0", "--coverage", *paths, "-o", "covered", cwd=folder)
    output(folder / "covered")
    counts = Counter()
    for line in output("gcov", "--json-format", "--stdout", *folder.glob("*.gcda"), cwd=folder).splitlines():
        files = [file for file in json.loads(line)["files"] if file["file"] in map(str, paths)]
        for function in (function for file in files for function in file["functions"]):
            counts[short_name(function["demangled_name"])] += function["execution_count"]
    return dict(counts)

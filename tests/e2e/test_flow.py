"""The control flow of every function of real programs: against objdump, against the jumps that Callgrind sees
taken, and against the definitions of a dominator and a loop."""

import json
import re
from pathlib import Path

import pytest

from random_programs import generate
from support import BUILD, DEV_CACHE, need, output

NONE = -1
slow = pytest.mark.slow
RANDOM_BUILDS = ["g++ -O2", "clang++ -O2", "g++ -Os -fno-pie -no-pie", "clang++ -O1 -fno-pie -no-pie"]


def read_flows(binary):
    flows = [json.loads(line) for line in output(BUILD / "tests/flow", binary).splitlines()]
    known = [flow for flow in flows if not flow["unknown"]]
    assert len(known) > 0.95 * len(flows)
    return known


def addresses_of(flow):
    return [address for block in flow["blocks"] for address in block["instructions"]]


def edges_of(flow, *kinds):
    blocks = flow["blocks"]
    return {
        (block["instructions"][-1], blocks[to]["instructions"][0])
        for block in blocks
        for to, kind in block["edges"]
        if kind in kinds
    }


def assert_agrees_with_objdump(binary, flows):
    listing = output("objdump", "--disassemble", "--no-show-raw-insn", binary)
    starts = {int(address, 16) for address in re.findall(r"^ *(\w+):\t", listing, re.M)}
    direct_jump = r"^ *(\w+):\t(?:bnd )?(?:j[a-z,]+|loop\w*|xbegin) +(\w+) <"
    targets = {int(at, 16): int(to, 16) for at, to in re.findall(direct_jump, listing, re.M)}
    for flow in flows:
        addresses = set(addresses_of(flow))
        assert addresses <= starts
        assert edges_of(flow, "jump") == {
            (at, targets[at]) for at in addresses if targets.get(at) in addresses
        }


def reach(successors, starts, avoided):
    seen, pending = set(), list(starts)
    while pending:
        if (block := pending.pop()) not in seen and block != avoided:
            seen.add(block)
            pending += successors[block]
    return seen


def chain(items, key, index):
    """The indexes from `index` on, as each item's `key` gives the next."""
    while index != NONE:
        yield index
        index = items[index][key]


def assert_meets_the_definitions(flow):
    blocks, loops = flow["blocks"], flow["loops"]
    successors = [[to for to, _ in block["edges"]] for block in blocks]
    reachable = reach(successors, [0], NONE)
    predecessors = {block: [] for block in reachable}
    dominated = {block: set() for block in reachable}
    members = {loop["header"]: set() for loop in loops}
    for block in reachable:
        for successor in successors[block]:
            predecessors[successor].append(block)
        for dominator in chain(blocks, "dominator", block):
            dominated[dominator].add(block)
        around = list(chain(loops, "parent", blocks[block]["loop"]))
        assert [loops[loop]["depth"] for loop in around] == list(range(len(around), 0, -1))
        for loop in around:
            members[loops[loop]["header"]].add(block)
    for block in reachable:
        assert dominated[block] == reachable - reach(successors, [0], block)
        latches = dominated[block].intersection(predecessors[block])
        assert members.get(block) == (reach(predecessors, latches, block) | {block} if latches else None)


def taken_jumps(folder, binary, *arguments, **options):
    """(from, to) for each jump that ran in the binary, at the addresses that its symbols have."""
    # Valgrind cannot read all of Clang's DWARF 5.
    copy, log = folder / "for-callgrind", folder / "callgrind.out"
    output("objcopy", "--strip-debug", binary, copy)
    tool = ["valgrind", "--tool=callgrind", "--collect-jumps=yes", "--dump-instr=yes", "--dump-line=no"]
    tool += ["--compress-pos=no", "--compress-strings=no", f"--callgrind-out-file={log}"]
    output(*tool, copy, *arguments, **options)
    parts = [part for part in log.read_text().split("\nob=") if part.startswith(str(copy))]
    jumps = re.findall(r"^(?:jump|jcnd)=\S+ (0x\w+) *\n(0x\w+)", "\n".join(parts), re.M)
    return {(int(at, 16), int(to, 16)) for to, at in jumps}


def assert_has_every_taken_jump(flows, taken):
    """Gives how many of them went through a table."""
    body_of = {address: index for index, flow in enumerate(flows) for address in addresses_of(flow)}
    through_tables = set().union(*(edges_of(flow, "table") for flow in flows))
    edges = through_tables.union(*(edges_of(flow, "jump") for flow in flows))
    # To Callgrind, an instruction with a `rep` prefix jumps to itself.
    inside = {(at, to) for at, to in taken if at != to and at in body_of and body_of[at] == body_of.get(to)}
    assert len(inside) > 50
    assert [f"{at:x} to {to:x}" for at, to in inside - edges] == []
    return len(inside & through_tables)


def check_all(binary):
    flows = read_flows(binary)
    assert_agrees_with_objdump(binary, flows)
    # The definitions take quadratic time.
    for flow in flows:
        if len(flow["blocks"]) < 200:
            assert_meets_the_definitions(flow)
    assert sum(len(flow["loops"]) for flow in flows) > 0
    return flows


@pytest.mark.parametrize(
    "seed, build",
    [pytest.param(seed, build, marks=[slow] if seed else []) for seed, build in enumerate(RANDOM_BUILDS)],
)
def test_a_generated_program(folder, seed, build):
    (folder / "random.cpp").write_text(generate(seed))
    output(*build.split(), "-g", "-w", "random.cpp", "-o", "random", cwd=folder)
    flows = check_all(folder / "random")
    assert any(edges_of(flow, "unwind") for flow in flows)
    assert assert_has_every_taken_jump(flows, taken_jumps(folder, folder / "random")) > 5


@slow
def test_cpythons_interpreter(folder):
    """Its main loop jumps through a table of labels."""
    binary = Path("/usr/bin/python3.11d")
    need(binary)
    script = "import re; print(re.findall(r'(a|b)+?\\d{2}', f'{3.5:a>9}12'), sorted({'%5x' % 9: b'1'}))"
    taken = taken_jumps(folder, binary, "-S", "-c", script, env={"PYTHONHOME": "/usr"})
    assert assert_has_every_taken_jump(check_all(binary), taken) > 100


@slow
def test_the_cxx_library():
    """It has no debug info, and only its exported functions have symbols."""
    flows = check_all(Path(output("g++", "-print-file-name=libstdc++.so.6").strip()))
    assert len(flows) > 3000 and sum(bool(edges_of(flow, "unwind")) for flow in flows) > 100


@slow
def test_ripgrep(folder):
    binary = DEV_CACHE / "bin/rg"
    need(binary)
    taken = taken_jumps(folder, binary, "--no-config", "-j1", r"\bassert_\w+\(|[é-ü]{2,}", __file__)
    assert assert_has_every_taken_jump(check_all(binary), taken) > 20

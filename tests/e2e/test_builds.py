"""A program with a known split, built with every kind of debug info that users have."""

import itertools
import shutil
from typing import NamedTuple

import pytest

from support import PROGRAMS, compile_program, line_of, need, output, shares, warning_kinds


class Build(NamedTuple):
    compiler: str
    level: str
    dwarf: int
    form: str
    lto: bool

    def __str__(self):
        return f"{self.compiler}-{self.level}-dwarf{self.dwarf}-{self.form}{'-lto' * self.lto}"


FORMS = ["plain", "split", "packaged", "compressed"]
LEVELS = {
    "g++": ["-g1", "-g2", "-g3"],
    "clang++-19": ["-gline-tables-only", "-g"],
    "rustc": ["line-tables-only", "limited", "full"],
}
WITHOUT_SCOPES = {"-g1", "-gline-tables-only", "line-tables-only"}
QUICK = {
    Build("g++", "-g1", 5, "plain", False),
    Build("g++", "-g2", 4, "packaged", False),
    Build("clang++-19", "-gline-tables-only", 5, "plain", False),
    Build("clang++-19", "-g", 5, "packaged", False),
    Build("rustc", "line-tables-only", 4, "plain", False),
}


def is_tested(build):
    is_split = build.form in ("split", "packaged")
    if build == Build("g++", "-g1", 5, "packaged", False):
        return False  # No tool packages this: llvm-dwp never ends.
    if build.compiler == "g++":
        # GCC does not split debug info under LTO, and -g3 only adds macros to -g2.
        return not (build.lto and is_split) and (build.level != "-g3" or build.form in ("plain", "packaged"))
    if build.compiler == "rustc" and build.lto:
        # Each of these builds takes seconds, so each level and form comes with only one version of DWARF.
        turn = LEVELS["rustc"].index(build.level) + FORMS.index(build.form)
        return build.level != "limited" and build.dwarf == 4 + (turn + turn // 2) % 2
    # Clang does not split line tables, which hold nothing that is worth moving.
    return not (build.level == "-gline-tables-only" and is_split)


def all_builds():
    for compiler, levels in LEVELS.items():
        for rest in itertools.product(levels, [4, 5], FORMS, [False, True]):
            if is_tested(build := Build(compiler, *rest)):
                yield pytest.param(build, id=str(build), marks=[] if build in QUICK else pytest.mark.slow)


def build_cxx(folder, build):
    flags = ["-g0", f"-gdwarf-{build.dwarf}", build.level]
    flags += {"plain": [], "compressed": ["-gz"]}.get(build.form, ["-gsplit-dwarf"])
    if build.lto:
        flags += ["-flto"] if build.compiler == "g++" else ["-flto", "-fuse-ld=gold"]
    binary = compile_program(folder, "ratio.cpp", build.compiler, *flags)
    parts = list(folder.rglob("*.dwo"))
    assert bool(parts) == (build.form in ("split", "packaged"))
    for part in parts:
        part.parent.chmod(0o777)  # Under LTO, Clang makes a folder for them that only its owner may read.
    if build.form == "packaged":
        # The tool of binutils writes the GNU form, and cannot read DWARF 5.
        output("dwp" if build.dwarf == 4 else "llvm-dwp-19", *parts, "-o", f"{binary}.dwp")
        for part in parts:
            part.unlink()
    return binary


def build_rust(folder, build):
    flags = {
        "plain": [],
        "split": ["-Csplit-debuginfo=unpacked"],
        "packaged": ["-Csplit-debuginfo=packed"],
        "compressed": ["-Clink-arg=-Wl,--compress-debug-sections=zlib"],
    }[build.form]
    flags += [f"-Cdebuginfo={build.level}", f"-Cdwarf-version={build.dwarf}", *["-Clto=fat"] * build.lto]
    shutil.copy2(PROGRAMS / "ratio.rs", folder)
    output("rustc", "-O", *flags, "ratio.rs", cwd=folder)
    assert (folder / "ratio.dwp").exists() == (build.form == "packaged")
    return folder / "ratio"


def check_split(hotloupe, binary, source, names):
    """About 4,000 samples put each share within 0.7 points, as one standard deviation."""
    report = hotloupe.record("-F", 20000, binary)
    own = {row["name"]: row for row in report["functions"] if row["own"]}
    for name, share in zip(names, [80, 10, 10], strict=True):
        assert shares(report).get(name) == pytest.approx(share, abs=3), shares(report)
        assert own[name]["file"].endswith(source)
        bare = name.replace("::", ".").split(".")[-1]
        assert own[name]["line"] == line_of(source, f" {bare}{'[' if bare == 'generic' else '('}")
        assert own[name]["same_code_as"] == []
    return report


@pytest.mark.parametrize("build", list(all_builds()))
def test_each_share_is_right_under_the_users_names(hotloupe, folder, build):
    is_rust = build.compiler == "rustc"
    binary = (build_rust if is_rust else build_cxx)(folder, build)
    scope = "ratio::" if is_rust else "app::"
    # Without scopes, only a symbol can qualify a name.
    inlined_scope = "" if build.level in WITHOUT_SCOPES else scope
    names = [f"{inlined_scope}inlined", f"{scope}called", f"{inlined_scope}with_closure"]
    source = "ratio.rs" if is_rust else "ratio.cpp"
    assert warning_kinds(check_split(hotloupe, binary, source, names)) <= {"lost-samples"}
    closure = f"{names[2]}::{{closure:{line_of(source, '|y, i|' if is_rust else '[](')}}}"
    assert closure in shares(hotloupe.json("report", "--frames", "all"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags, experiment",
    [([], ""), ([], "nodwarf5"), (["-ldflags=-compressdwarf=false"], ""), (["-trimpath"], "")],
    ids=["plain", "dwarf4", "uncompressed", "trimpath"],
)
def test_each_share_of_a_go_program_is_right(hotloupe, folder, flags, experiment):
    need("go")
    knows_dwarf5 = tuple(map(int, output("go", "env", "GOVERSION")[2:].split(".")[:2])) >= (1, 25)
    shutil.copy2(PROGRAMS / "ratio.go", folder)
    settings = [f"GOEXPERIMENT={experiment if knows_dwarf5 else ''}", "GOTOOLCHAIN=local"]
    output("env", *settings, "go", "build", *flags, "ratio.go", cwd=folder)
    names = ["main.inlined", "main.called", "main.generic"]
    report = check_split(hotloupe, folder / "ratio", "ratio.go", names)
    assert {row["name"] for row in report["functions"] if row["own"]} == {*names, "main.main"}
    assert [row["name"] for row in report["functions"] if row["same_code_as"]] == []

"""The manual is true of the product."""

import platform
import re
import shutil

import pytest

from support import PROGRAMS, ROOT, commands, commit_all, copy_example, need, output, type_in

README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
ON_ALLOCATIONS, ON_LOOPS = (ROOT / "docs/tutorial.md").read_text().split("## Why is this loop slow?")


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def test_the_readmes_table_leads_to_every_page_and_command(hotloupe):
    table = README.split("## Manual")[1]
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"(docs/{page.name})" not in table] == []
    assert [command for command in commands(hotloupe) if f"`{command}`" not in table] == []


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"(?m)^#+ (.*)", prose(target)) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], page


def test_each_quoted_message_is_in_the_source():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]"))
    source = re.sub(r'"\s+"', "", source)
    quoted = re.findall(r"(?m)^\| ``? ?(.*?) ?``? \|", (ROOT / "docs/troubleshooting.md").read_text())
    assert len(quoted) > 30
    assert [text for text in quoted if not all(part.strip() in source for part in text.split("…"))] == []


def test_the_options_that_the_manual_shows_exist(hotloupe):
    known = {
        name: re.findall(r"(?m)^\S+", hotloupe("--complete", name, "-").stdout) for name in commands(hotloupe)
    }
    for page in PAGES:
        for command, rest in re.findall(r"(?m)(?:`|^|\$ )hotloupe (\w+)((?: [^`\n|#']*)?)", page.read_text()):
            used = re.findall(r" (--[a-z-]+)", rest.split(" -- ")[0]) if command in known else []
            assert set(used) <= set(known.get(command, [])), (page, command, rest)


@pytest.mark.slow
def test_the_readmes_commands(hotloupe, folder):
    shutil.copy(ROOT / "examples/split.c", folder)
    typed = re.findall(r"(?m)^\$ (.*?) *(?:#.*)?$", README)
    printed = "".join(type_in(hotloupe, command) for command in typed)
    assert len(typed) > 5
    for text in ("split.c:9 inlined", "x ^= x >> 29;", "at the peak", "median", "wrote flame.svg"):
        assert text in printed


def follow(hotloupe, text, bench_options):
    """Types each command of a part of the tutorial, and checks its findings. Gives what each printed."""
    outputs = []
    for command, shown in re.findall(r"(?ms)^\$ ([^\n]*)\n(.*?)^```", text):
        briefly = command.replace("hotloupe bench", f"hotloupe bench {bench_options}")
        printed = type_in(hotloupe, briefly, 3 if "Over budget" in shown else 0)
        for finding in re.findall(r"(?m)^\d\. (\S+  \S+)", shown):
            assert finding in printed, command
        outputs.append(printed)
    return outputs


@pytest.mark.slow
@pytest.mark.xdist_group("examples")
def test_the_tutorials_commands(hotloupe):
    need("cargo")
    copy_example(hotloupe, "brackets")
    assert len(follow(hotloupe, ON_ALLOCATIONS, "--runs 6")) > 5


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the rules of explain are for x86-64")
def test_the_tutorial_goes_through_explain_to_a_proven_gain(hotloupe, folder):
    need("rustc")
    hotloupe.as_self = True
    source = (ROOT / "examples/slow-loops/sum.rs").read_text()
    (folder / "sum.rs").write_text(source.replace("0..100_000", "0..20_000"))  # fewer rounds of the same loop
    recorded, explained, _, raced = follow(hotloupe, ON_LOOPS, "--runs 8")
    assert "hotloupe explain sum::sum" in recorded
    assert "Test: hotloupe bench sum.rs" in explained
    assert "sum.rs  faster" in raced and "different output" not in raced


@pytest.mark.slow
def test_the_cpp_tutorials_commands(hotloupe, folder):
    need("cmake", "g++")
    hotloupe.as_self = True
    shutil.copytree(ROOT / "examples/words", folder, dirs_exist_ok=True)
    *_, raced = follow(hotloupe, (ROOT / "docs/tutorial-cpp.md").read_text(), "--runs 8")
    assert "words  faster" in raced and "10,050,000 fewer allocations" in raced


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("anotate", "annotate"),
        ("HEAP", "heap"),
        ("report --frame own", "--frames"),
        ("cpu --durration=3 true", "--duration"),
        ("asm --disas llvm", "--disassembler"),
        ("config store.kep=3", "store.keep"),
        ("config objdump", "annotate.objdump"),
        ("frobnicate", None),
        ("report --frobnicate", None),
    ],
)
def test_a_mistyped_name_gets_the_nearest(hotloupe, typed, meant):
    message = hotloupe(*typed.split(), status=2).stderr
    assert re.findall(r"did you mean (.*)\?", message) == ([meant] if meant else [])


@pytest.mark.slow
def test_the_workflow_for_ci_works_in_a_shallow_clone(hotloupe, folder):
    need("valgrind", "make")
    hotloupe.as_self = True
    origin = folder / "origin"
    origin.mkdir()
    shutil.copy(PROGRAMS / "planted.c", origin)
    for percent in (100, 101):
        (origin / "Makefile").write_text(
            f"benches:\n\tcc -O2 -g -DWORK -DPERCENT={percent} planted.c main.c -o $@\n"
        )
        (origin / "main.c").write_text("void work(unsigned long); int main(void) { work(1000); }")
        commit_all(origin)
    hotloupe.environment["BASE"] = base = output("git", "rev-parse", "HEAD~", cwd=origin).strip()
    output("git", "clone", "--depth=1", f"file://{origin}", "clone", cwd=folder)
    hotloupe.folder = folder / "clone"
    fetch, compare, _ = re.findall(r"run: (.*)", (ROOT / "docs/ci.md").read_text())
    assert f"git fetch --depth=1 origin {base}" in type_in(hotloupe, compare, status=1)
    type_in(hotloupe, fetch)
    type_in(hotloupe, compare, status=3)
    summary = (hotloupe.folder / "summary.md").read_text()
    assert summary.startswith("### The benchmark gate fails") and "| slower |" in summary

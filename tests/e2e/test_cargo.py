"""Cargo projects as TARGET, and the ladder of builds that finds a function which vanished."""

import json
import os
import shutil

import pytest

from support import PROGRAMS, copy_example, need, output, shares


def texts(listing):
    return [instruction["text"] for instruction in listing["instructions"]]


def code(listings):
    return "\n".join(text for listing in listings for text in texts(listing))


def as_developer(hotloupe):
    need("cargo")
    hotloupe.as_self = True
    for name in ("RUSTFLAGS", "CARGO_TARGET_DIR"):
        hotloupe.environment.pop(name, None)
    hotloupe.environment["CARGO_TERM_COLOR"] = "never"
    return hotloupe


@pytest.fixture(scope="module")
def workspace(module_hotloupe):
    """Has lto = true and strip = true, and rustflags in its own configuration."""
    shutil.copytree(PROGRAMS / "workspace", module_hotloupe.folder, dirs_exist_ok=True)
    (module_hotloupe.folder / ".cargo").mkdir()
    (module_hotloupe.folder / ".cargo/config.toml").write_text('[build]\nrustflags = "--cfg from_config"\n')
    return as_developer(module_hotloupe)


@pytest.fixture
def new(hotloupe):
    def make(kind, source=None):
        output(
            "cargo", "init", "-q", "--vcs=none", "--name=demo", f"--{kind}", cwd=as_developer(hotloupe).folder
        )
        if source:
            (hotloupe.folder / "src" / ("lib.rs" if kind == "lib" else "main.rs")).write_text(source)
        return hotloupe

    return make


ANSWER = 'fn answer() -> i32 { 42 }\nfn main() { println!("{}", answer()); }\n'


def test_a_constant_function_is_rebuilt_and_said_to_be(new):
    hotloupe = new("bin", ANSWER)
    [listing] = hotloupe.json("asm", "answer")["listings"]
    assert (texts(listing), listing["origin"]) == (["mov eax, 42", "ret"], "rebuilt")
    again = hotloupe("asm", "answer")
    assert "this is what it compiles to alone" in again.stdout and "Compiling" not in again.stderr
    assert hotloupe.json("asm", "main")["listings"][0]["origin"] == "symbol"


def test_add_of_a_new_library(new):
    hotloupe = new("lib")
    [listing] = hotloupe.json("asm", "add")["listings"]
    assert listing["function"] == "demo::add" and texts(listing)[0].startswith("lea rax")
    assert [(row["name"], row["origin"]) for row in hotloupe.json("asm")["functions"]] == [
        ("demo::add", "rebuilt")
    ]
    assert "--example NAME" in hotloupe("cpu", status=125).stderr


def test_the_project_and_its_release_build_are_left_alone(new):
    work = "for i in 0..100_000_000u64 { std::hint::black_box(i); }"
    hotloupe = new("bin", ANSWER.replace("println", work + " println"))

    def state():
        files = [*hotloupe.folder.glob("Cargo.*"), *hotloupe.folder.glob("src/*")]
        return {
            path: path.stat().st_mtime_ns for path in [*files, *hotloupe.folder.glob("target/release/**/*")]
        }

    def release():
        messages = output("cargo", "build", "--release", "--message-format=json", **hotloupe.options())
        return json.loads(messages.splitlines()[0])["fresh"]

    assert not release()
    before = state()
    hotloupe("asm", "answer")
    hotloupe("cpu", "--target-cpu", "x86-64-v2")
    assert state() == before and release()
    assert "cargo hotloupe cpu" in hotloupe("cpu", "target/release/demo").stderr


def test_failures_end_with_the_tool_s_message_and_one_line_of_ours(new):
    hotloupe = new("bin", "fn main() { missing(); }\n")
    for words, said in [
        ([], "cannot find function `missing`"),
        (["--bin", "absent"], "no bin target named `absent`"),
        (["-p", "absent"], "did not match any packages"),
        (["--target", "no-such-platform"], "no-such-platform"),
    ]:
        lines = hotloupe("asm", *words, "main", status=1).stderr.splitlines()
        assert said in "\n".join(lines[:-1]) and lines[-1].startswith("hotloupe: cannot build")
    hotloupe("cpu", status=125)
    assert "cargo is not installed" in hotloupe("asm", "main", status=1, env={"PATH": "/nonexistent"}).stderr
    assert "hotloupe cpu . 12" in hotloupe("cpu", "--", "12", status=127).stderr


def test_several_programs_are_listed_for_cpu_and_searched_by_asm(new):
    hotloupe = new("bin", ANSWER)
    (hotloupe.folder / "src/bin").mkdir()
    (hotloupe.folder / "src/bin/other.rs").write_text(ANSWER.replace("answer", "reply").replace("42", "43"))
    message = hotloupe("cpu", status=125).stderr
    assert "--bin demo" in message and "--bin other" in message
    assert hotloupe("cpu", "src/bin/other.rs").stdout == "43\n"
    assert "mov eax, 43" in code(hotloupe.json("asm", "reply")["listings"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, function, marks",
    [
        ("answer", "app::answer", ["mov eax, 42"]),
        ("Pair::product", "geometry::Pair::product", ["imul", "mulsd"]),
        ("Square::area", "<geometry::Square as geometry::Area>::area", ["4321"]),
        ("geometry::Pair<T>::product", "geometry::Pair::product", ["imul", "mulsd"]),
        (
            "geometry::shapes::<impl geometry::Area for geometry::Square>::area",
            "<geometry::Square as",
            ["4321"],
        ),
        ("main::{closure}", "app::main::{closure", ["7777"]),
        ("fetch", "app::fetch", ["1313"]),
        ("pick", "geometry::pick", ["panic_bounds_check"]),
        ("flagged", "app::flagged", ["7001"]),
    ],
)
@pytest.mark.parametrize("how", [[], ["--standalone"]])
def test_every_kind_of_function_is_found_under_lto_and_strip(workspace, name, function, marks, how):
    listings = workspace.json("asm", name, *how)["listings"]
    assert all(listing["function"].startswith(function) for listing in listings)
    assert all(mark in code(listings) for mark in marks)
    assert not how or all(listing["host"] is None for listing in listings)


@pytest.mark.slow
def test_generics_name_their_types_or_say_that_they_have_none(workspace):
    for how in [], ["--standalone"]:
        instances = " ".join(row["instance"] for row in workspace.json("asm", "product", *how)["listings"])
        assert "u32" in instances and "f64" in instances
    assert "generic and never instantiated" in workspace("asm", "never_used", status=1).stderr


@pytest.mark.slow
def test_features_and_processor_apply_beside_the_user_s_flags(workspace):
    assert "mov eax, 4200" in code(
        workspace.json("asm", "-p", "app", "--features", "big", "answer")["listings"]
    )
    assert "vmulsd" in code(workspace.json("asm", "--target-cpu", "haswell", "product")["listings"])
    assert "7001" in code(workspace.json("asm", "--target-cpu", "haswell", "flagged")["listings"])


@pytest.mark.slow
def test_the_bench_profile_is_honoured(workspace):
    def panics(*words):
        return workspace.json("asm", "checked_sum", "--standalone", *words)["listings"][0]["notes"]["panics"]

    assert (panics(), panics("--profile", "release")) == (1, 0)
    listed = workspace.json("asm", "geometry/benches/plain.rs", "--all")["listings"]
    assert {listing["function"] for listing in listed} == {"plain::main", "plain::checked_sum"}


@pytest.mark.slow
def test_cpu_runs_as_cargo_would(workspace):
    env = {"PATH": f"{workspace.program.parent}:{os.environ['PATH']}"}
    inside = workspace.options(env, cwd=workspace.folder / "app/src")
    assert '["12", "-x"] Ok("app")' in output("cargo", "hotloupe", "cpu", "--", "12", "-x", **inside)
    assert "%eax" in output("cargo", "hotloupe", "asm", "--rust", "--asm-style", "att", "answer", **inside)
    assert workspace("cpu", "--bench", "plain").stdout == f'{workspace.folder}/geometry Some("--bench")\n'
    report = workspace.record(".", "--", "a")
    assert sum(share for name, share in shares(report).items() if name.startswith("geometry::churn")) > 50


@pytest.mark.slow
def test_emit_cuts_one_function_out(workspace):
    [ir] = workspace.json("asm", "answer", "--emit", "llvm-ir")["excerpts"]
    assert "ret i32 42" in ir["text"] and ir["text"].count("define ") == 1
    [mir] = workspace.json("asm", "geometry::Square::area", "--emit", "mir")["excerpts"]
    assert "4321_u32" in mir["text"]


@pytest.mark.slow
@pytest.mark.xdist_group("examples")
def test_a_criterion_benchmark_with_and_without_black_box(hotloupe):
    copy_example(as_developer(hotloupe), "black-box")
    [careless] = hotloupe.json("asm", "careless", "--standalone")["listings"]
    assert (
        texts(careless)[1:] == ["ret"]
        and int(texts(careless)[0].split()[-1], 0) % 2**32 == 20 * 0x2C1B3C6D % 2**32
    )
    assert "imul" in code(hotloupe.json("asm", "careful", "--standalone")["listings"])
    run = hotloupe("cpu", "--bench", "mix", "--", "careful")
    assert "Profiling" in run.stdout + run.stderr and "Analyzing" not in run.stdout + run.stderr
    assert shares(hotloupe.json("report"), "total")["mix::benchmarks"] > 50

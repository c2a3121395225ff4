"""CMake and Meson projects as targets, and builds whose paths were remapped."""

import shutil

import pytest

from support import PROGRAMS, output, shares

pytestmark = pytest.mark.slow

CONFIGURE = {
    "cmake": ["cmake", "-B", "out/build/debug", "-DCMAKE_BUILD_TYPE=Debug", "-DSHOP_GREETING=ON"],
    "meson": ["meson", "setup", "builddir", "-Dgreeting=true"],
}


def git(hotloupe, *words):
    return output(
        "git", "-c", "user.name=test", "-c", "user.email=test@localhost", *words, cwd=hotloupe.folder
    )


def make_shop(hotloupe, system):
    hotloupe.as_self = True
    hotloupe.folder = shutil.copytree(PROGRAMS / "shop", hotloupe.folder / "the shop é")
    (hotloupe.folder / ("meson.build" if system == "cmake" else "CMakeLists.txt")).unlink()
    (hotloupe.folder / ".gitignore").write_text("/out\n/builddir\n")
    git(hotloupe, "init", "-q")
    git(hotloupe, "add", ".")
    git(hotloupe, "commit", "-qm", "first")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("system", CONFIGURE)
def test_one_command_builds_and_measures(hotloupe, system):
    make_shop(hotloupe, system)
    output(*CONFIGURE[system], cwd=hotloupe.folder)
    assert hotloupe("cpu").stdout.startswith("hello"), "the user's options are kept"
    report = hotloupe.json("report", "--frames", "own")
    assert shares(report)["total_length"] > 90 and report["warnings"] == []
    explained = hotloupe.json("explain")
    assert explained["findings"][0]["kind"] == "dependency-chain" and explained["warnings"] == []

    inside = {"cwd": hotloupe.folder / "geometry"}
    (listing,) = hotloupe.json("asm", "total_length", **inside)["listings"]
    assert any("addss" in one["text"] for one in listing["instructions"])
    assert len(listing["instructions"]) < 100 and "call" not in str(listing["instructions"]), (
        "it is optimised"
    )
    assert hotloupe.json("asm", "never_called", **inside)["listings"][0]["origin"] == "rebuilt"
    hotloupe("trace")
    assert {row["name"]: row["calls"] for row in hotloupe.json("report")["functions"]}[
        "total_length"
    ] == 20000
    assert git(hotloupe, "status", "--porcelain") == ""

    edit(hotloupe.folder / "geometry/geometry.cpp", "ROUNDS = 1", "ROUNDS = 5")
    result = hotloupe.json("bench", "--against", "HEAD", "--fail-slower", 50, status=3)
    assert "lengths" in result["comparisons"][0]["candidate"]
    changed = [function["name"] for function in result["changed_functions"]]
    assert changed == ["total_length"], "only the shared library has changed"


def test_choices_and_failures_are_explained(hotloupe):
    make_shop(hotloupe, "cmake")
    presets = (
        '{"version": 3, "configurePresets": [{"name": "usual", "cacheVariables": {"SHOP_GREETING": "ON"}}]}'
    )
    (hotloupe.folder / "CMakePresets.json").write_text(presets)
    assert hotloupe("cpu").stdout.startswith("hello")
    assert "--bin lengths" in hotloupe("cpu", "--bin", "nothing", status=125).stderr
    edit(hotloupe.folder / "CMakeLists.txt", "find_package", "add_executable(other main.cpp)\nfind_package")
    said = hotloupe("cpu", status=125).stderr
    assert "--bin other" in said and "--bin shop" in said
    edit(hotloupe.folder / "main.cpp", "float total = 0;", "float total = undeclared;")
    assert "undeclared" in hotloupe("cpu", "--bin", "shop", status=125).stderr
    edit(hotloupe.folder / "CMakeLists.txt", "find_package(benchmark", "find_package(absent")
    assert "absent" in hotloupe("asm", "main", status=1).stderr


def test_build_command_runs_first(hotloupe):
    shutil.copy(PROGRAMS / "leaks.c", hotloupe.folder)
    report = hotloupe.record("--build", "gcc -O2 -g leaks.c -o made", "./made", command="heap")
    assert report["heap"]["leaked"] == 4321
    assert "--build failed" in hotloupe("cpu", "--build", "false", "./made", status=125).stderr


@pytest.mark.parametrize("prefix", [".", "/app", ""])
def test_source_is_found_from_any_folder_after_its_path_was_remapped(hotloupe, prefix):
    project = hotloupe.folder / "project"
    shutil.copytree(PROGRAMS / "shop/geometry", project / "geometry")
    (project / "Makefile").touch()
    (project / "out").mkdir()
    flags = ["-O2", "-g", "-shared", f"-ffile-prefix-map={project}={prefix}"]
    output("g++", *flags, "geometry/geometry.cpp", "-o", "out/geometry.so", cwd=project)
    shown = hotloupe("asm", "project/out/geometry.so", "total_length")
    assert "total += length;" in shown.stdout and shown.stderr == ""


def test_cargo_benchmark_starts_from_a_build_folder_inside_the_target_folder(hotloupe):
    hotloupe.as_self = True
    for name in ("src", "benches", ".cargo"):
        (hotloupe.folder / name).mkdir()
    manifest = (
        '[package]\nname = "app"\nversion = "0.1.0"\n[[bench]]\nname = "work"\nharness = false\n[workspace]\n'
    )
    (hotloupe.folder / "Cargo.toml").write_text(manifest)
    (hotloupe.folder / ".cargo/config.toml").write_text('[build]\nbuild-dir = "target/intermediate"\n')
    (hotloupe.folder / "src/lib.rs").touch()
    (hotloupe.folder / "benches/work.rs").write_text('fn main() { println!("ran"); }\n')
    assert hotloupe("cpu", "--bench", "work").stdout == "ran\n"

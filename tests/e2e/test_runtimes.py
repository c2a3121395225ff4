"""Profiles of real runtimes other than .NET, and of processes in containers."""

import os
import shutil
from pathlib import Path

import pytest

from support import DEV_CACHE, PROGRAMS, need, output, shares, warning_kinds

pytestmark = pytest.mark.slow

NODE = DEV_CACHE / "runtimes/bin/node"
PYTHONS = {"3.12": DEV_CACHE / "python-3.12/bin/python3", "3.13": DEV_CACHE / "runtimes/bin/python3"}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root may be sure to make namespaces")


def need_runtime(path):
    if not shutil.which("micromamba") and not path.exists():
        pytest.skip("only conda-forge has this runtime")
    need(path)


def run(hotloupe, source, *command):
    hotloupe.as_self = True
    shutil.copy(PROGRAMS / source, hotloupe.folder)
    said = hotloupe("cpu", "-F", 1999, *command).stdout
    return said, hotloupe.json("report")


def assert_split(report, heavy, light, expected=75):
    total = shares(report, "total")
    assert total[heavy] + total[light] > 70
    assert 100 * total[heavy] / (total[heavy] + total[light]) == pytest.approx(expected, abs=5)


def test_node_names_code_that_replaced_a_running_loop(hotloupe):
    need_runtime(NODE)
    _, report = run(hotloupe, "split.js", NODE, "split.js")
    assert_split(report, "heavy", "light")
    assert not [name for name in shares(report) if name.startswith(("o*", "o+"))]


@pytest.mark.parametrize(
    "version, options", [("3.12", ["-X", "perf"]), ("3.13", []), ("3.13", ["-X", "perf_jit"])]
)
def test_python_functions_are_on_whole_stacks(hotloupe, version, options):
    need_runtime(PYTHONS[version])
    said, report = run(hotloupe, "split.py", PYTHONS[version], *options, "split.py")
    assert_split(report, "heavy", "light", float(said.split()[0]))
    assert report["truncated"] < report["samples"] / 50 and warning_kinds(report) == set()
    assert hotloupe.json("report", "--frames", "own")["functions"][0]["name"] == "heavy"
    pid = said.split()[1]
    logs = [Path(f"/tmp/perf-{pid}.map"), Path(f"/tmp/jit-{pid}.dump")]
    assert any(log.exists() for log in logs) == bool(options), "only a log that the user asked for stays"
    for log in logs:
        log.unlink(missing_ok=True)


def test_java_methods_are_named_or_the_flag_is(hotloupe):
    output("javac", "-d", hotloupe.folder, PROGRAMS / "Split.java")
    java = ["java", "-XX:CompileCommand=dontinline,Split::*", "-XX:-UsePerfData", "Split"]
    _, report = run(hotloupe, "Split.java", *java)
    assert_split(report, "Split.heavy", "Split.light")
    _, report = run(hotloupe, "Split.java", "env", *java)
    assert any("-agentpath" in warning["text"] for warning in report["warnings"])


def in_container(script):
    return ["unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", script]


@as_root
def test_map_of_a_jit_is_found_in_its_container(hotloupe):
    need_runtime(PYTHONS["3.13"])
    script = (
        "mount -t tmpfs none /mnt && cp split.py /mnt && cd /mnt && mount --bind /mnt /tmp && "
        f"{PYTHONS['3.13']} -X perf split.py"
    )
    said, report = run(hotloupe, "split.py", *in_container(script))
    assert_split(report, "heavy", "light", float(said.split()[0]))


@as_root
def test_debug_file_and_source_are_found_in_a_container(hotloupe):
    steps = [
        "mount -t tmpfs none /mnt && cp split.cpp /mnt && cd /mnt && g++ -O2 -g split.cpp -o split",
        "objcopy --only-keep-debug split split.debug && "
        "objcopy --strip-all --add-gnu-debuglink=split.debug split",
        "./split",
    ]
    run(hotloupe, "split.cpp", *in_container(" && ".join(steps)))
    (hotloupe.folder / "split.cpp").unlink()
    lines = hotloupe.json("annotate", "heavy", "--thread", "split")["source"]
    assert any("heavy" in line["text"] for line in lines) and lines[0]["file"] == "/mnt/split.cpp"


@as_root
def test_only_cpus_that_are_online_get_rings(hotloupe, program):
    (hotloupe.folder / "possible").write_text("0-127\n")
    script = "mount --bind possible /sys/devices/system/cpu/possible && "
    script += '"$0" cpu --sampler perf --json=out.json "$1"'
    output(
        "unshare",
        "--mount",
        "sh",
        "-c",
        script,
        hotloupe.program,
        program("split.cpp", "g++"),
        cwd=hotloupe.folder,
    )
    assert hotloupe.json("report", "--top", 1)["samples"] > 0

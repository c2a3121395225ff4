"""Debug info and source that are not where they were built."""

import os
import re
import shutil
import socket
import subprocess
import time
import urllib.request

import pytest

from support import compile_program, need, output, warning_kinds


@pytest.fixture
def served(hotloupe, folder):
    """A stripped binary whose debug info and source only a debuginfod on loopback can read."""
    need("debuginfod")
    private = folder / "private"
    private.mkdir(mode=0o700)
    binary = compile_program(private, "shapes.c", "gcc")
    output("objcopy", "--strip-all", binary, folder / "shapes")
    build_id = re.search(r"Build ID: (\w+)", output("readelf", "-n", binary))[1]
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    environment = {key: value for key, value in os.environ.items() if key != "DEBUGINFOD_URLS"}
    with subprocess.Popen(
        ["debuginfod", "-F", "-d", ":memory:", "-p", str(port), private],
        stderr=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        env=environment,
    ) as server:
        try:
            for _ in range(300):
                try:
                    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                        f"{url}/buildid/{build_id}/debuginfo"
                    ).close()
                    break
                except OSError:
                    time.sleep(0.1)
            yield server, {"DEBUGINFOD_URLS": url, "no_proxy": "127.0.0.1"}
        finally:
            server.kill()


def test_debuginfod_gives_source_and_inline_chains_until_it_is_down(hotloupe, folder, served):
    server, environment = served
    for name in ("zydis", "llvm", "capstone", "objdump"):
        cache = {"DEBUGINFOD_CACHE_PATH": str(folder / name)}
        text = hotloupe("asm", "shapes", "churn", "--disassembler", name, env=environment | cache).stdout
        assert "inlined into main" in text and "sink = sink * 3 + i;" in text
        assert list((folder / name).glob("*/debuginfo"))
        assert os.geteuid() != 0 or list((folder / name).glob("*/source*"))
    server.kill()
    server.wait()
    entry = re.search(r"Entry point address: +(\w+)", output("readelf", "-h", folder / "shapes"))[1]
    result = hotloupe.json(
        "asm", "shapes", entry, env=environment | {"DEBUGINFOD_CACHE_PATH": str(folder / "cold")}
    )
    assert result["listings"][0]["instructions"] and warning_kinds(result) == {"debuginfod", "no-debug-info"}


@pytest.mark.slow
def test_a_server_that_never_answers_is_given_up(hotloupe, program, folder):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        environment = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "DEBUGINFOD_TIMEOUT": "3",
            "DEBUGINFOD_CACHE_PATH": str(folder / "cold"),
        }
        result = hotloupe("asm", program("shapes.c", "gcc", "-g0"), "answer", env=environment, timeout=60)
    assert "mov     eax, 42" in result.stdout and "waiting" in result.stderr and "in time" in result.stderr


def test_moved_source_is_found_by_a_map(hotloupe, folder):
    (folder / "old").mkdir()
    shutil.copy2(compile_program(folder / "old", "shapes.c", "gcc"), folder)
    (folder / "old").rename(folder / "new")
    assert "--source-map" in hotloupe("asm", "shapes", "answer").stderr
    result = hotloupe(
        "asm", "shapes", "answer", "--source-map", "/other=/place", "--source-map", f"{folder}/old=new"
    )
    assert "return 42;" in result.stdout and result.stderr == ""
    assert "OLD=NEW" in hotloupe("asm", "shapes", "answer", "--source-map", "new", status=2).stderr


@pytest.mark.parametrize("compiler, touching_counts", [("clang", False), ("gcc", True)])
def test_changed_source_is_flagged_by_checksum_or_else_by_time(hotloupe, folder, compiler, touching_counts):
    def is_flagged():
        return "source-changed" in warning_kinds(hotloupe.json("asm", "shapes", "answer"))

    source = compile_program(folder, "shapes.c", compiler, "-gdwarf-5").with_suffix(".c")
    assert not is_flagged()
    os.utime(source, (time.time() + 5,) * 2)
    assert is_flagged() == touching_counts
    source.write_text("\n" + source.read_text())
    os.utime(source, (time.time() + 5 if touching_counts else 0,) * 2)
    assert is_flagged()


def test_rusts_library_source_comes_from_the_toolchain_of_the_same_commit(hotloupe, program, folder):
    commit = re.search(r"commit-hash: (\w+)", output("rustc", "-vV"))[1]
    words = ["asm", program("split.rs", "rustc"), "std::rt::lang_start_internal"]
    for name, its_commit in (("a-other", "0" * 40), ("right", commit), ("z-other", "1" * 40)):
        library = folder / "toolchains" / name / "lib/rustlib"
        (library / "src/rust/library/std/src").mkdir(parents=True)
        (library / "src/rust/library/std/src/rt.rs").write_text(f"// from {name}\n" * 1000)
        (library / "multirust-channel-manifest.toml").write_text(f'git_commit_hash = "{its_commit}"\n')
    assert "// from right" in hotloupe(*words, env={"RUSTUP_HOME": str(folder)}).stdout

"""Reading a stranger's file runs nothing, writes nothing, gives nothing away, and has limits."""

import base64
import gzip
import lzma
import os
import re
import resource
import shutil
import sqlite3
import string
import struct
import subprocess
from contextlib import closing

import pytest

from support import BUILD, PERF_RECORD, ROOT, SAMPLES, compile_program, output, warning_kinds

MB = 1000 * 1000
SECRET = "x ^= x >> 29;"


def cap():
    """Half a gigabyte, and a few seconds of CPU time. ASan reserves more addresses than any cap allows."""
    if "sanitized" not in BUILD.name:
        resource.setrlimit(resource.RLIMIT_AS, (500 * MB, 500 * MB))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def zstd(content):
    command = ["zstd", "-c", f"--stream-size={len(content)}"]
    return subprocess.run(command, input=content, capture_output=True, check=True).stdout


def zstd_run(byte, size):
    """A frame of one byte, repeated."""
    block = 1 << 17
    blocks = ((block << 3 | 2).to_bytes(3, "little") + bytes([byte])) * (size // block)
    return b"\x28\xb5\x2f\xfd\xc0\x38" + struct.pack("<Q", size // block * block) + blocks + b"\x01\0\0"


def recording(path, script="", *parameters):
    path.write_bytes((SAMPLES / "format-1-cpu.loupe").read_bytes())
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute(script, parameters) if parameters else database.executescript(script)
    return path


def with_block(kind, blob):
    return lambda path: recording(path, "INSERT INTO blocks (kind, data) VALUES (?, ?)", kind, blob())


def sparse(size):
    return lambda path: (path.touch(), os.truncate(path, size))


def written(make):
    return lambda path: path.write_bytes(make())


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def pprof(types=1, lines=1, name=b"f"):
    location = field(4, b"\x08\x01" + field(4, b"\x08\x01") * lines)
    sample = field(2, b"\x08\x01" + b"\x10\x01" * types)
    function = field(5, b"\x08\x01\x10\x01")
    return field(1, b"\x08\x01") * types + sample + location + function + field(6, b"") + field(6, name)


def compressed_perf_data():
    attributes = struct.pack("<IHHII", 64, 0, 72, 1, 64) + bytes(56)
    records = zstd((struct.pack("<IHH", 9, 0, 32768) + bytes(32760)) * 3000)
    return (
        b"PERFILE2"
        + struct.pack("<Q", 16)
        + attributes
        + struct.pack("<IHH", 81, 0, 8 + len(records))
        + records
    )


PAST_A_LIMIT = {
    "size": (sparse(64_001 * MB), "larger than the limit of 64.0 GB"),
    "line": (
        written(lambda: b"a;b 1\n" * 50 + b"a;" * 16 * MB + b"b 1\n"),
        "line longer than the limit of 32.0 MB",
    ),
    "name": (written(lambda: b"a;" + b"b" * (MB + 1) + b" 1\n"), "name longer than the limit of 1.00 MB"),
    "depth": (written(lambda: b"a;" * MB + b"b 1\n"), "deeper than the limit of 1,000,000 frames"),
    "tree": (
        written(lambda: b"desc:\ncmd:\ntime_unit: i\nheap_tree=peak\n" + b"n1: 9 0x1: f\n" * MB),
        "tree deeper than the limit",
    ),
    "metrics": (written(lambda: pprof(types=65)), "limit of 64 sample types"),
    "repeats": (written(lambda: pprof(lines=20000, name=b"n" * 100000)), "expands to more than the limit"),
    "gzip": (written(lambda: gzip.compress(bytes(MB)) * 200), "gzip contents are larger than the limit"),
    "xz": (written(lambda: lzma.compress(bytes(10 * MB), preset=0) * 50), "larger than the limit of 64.0 MB"),
    "zstd": (written(lambda: zstd_run(0, 3000 * MB)), "larger than the limit of 64.0 MB"),
    "perf-z": (written(compressed_perf_data), "expands to more than the limit of 64.0 MB"),
    "blob": (
        with_block("stacks", lambda: zstd_run(1, 500 * MB)),
        "expands to more than the limit of 64.0 MB",
    ),
    "recorded-depth": (with_block("stacks", lambda: zstd(b"\1\1" * (MB + 1))), "deeper than the limit"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_past_a_limit_is_refused_in_little_time_and_memory(hotloupe, folder, limit):
    make, message = PAST_A_LIMIT[limit]
    make(folder / "file")
    result = hotloupe("report", "file", status=1, preexec_fn=cap)
    (folder / "file").unlink()
    assert message in result.stderr and "file" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("words", ["report", "flame", "export --to folded"])
def test_at_the_limits_is_read(hotloupe, folder, words):
    (folder / "file").write_text("a;" * (MB - 1) + "deepest 1\n" + "[; ]" * (MB // 4) + " 1\n")
    hotloupe(*words.split(), "file", preexec_fn=cap)


@pytest.mark.slow
def test_want_of_memory_is_a_message(hotloupe, folder):
    with open(folder / "file", "w") as file:
        file.writelines(f"main;f{number} 1\n" for number in range(MB))
    result = hotloupe(
        "report",
        "file",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (30 * MB, 30 * MB)),
    )
    assert "out of memory" in result.stderr


def doubling_names():
    """Each part of these names the part before it twice."""
    digits = string.digits + string.ascii_letters
    cxx = "_Z1f1AIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits[:36].upper())
    rust, before = "INvC1a1fTllE", 7
    for _ in range(40):
        reference = f"B{digits[before // 62]}{digits[before % 62]}_"
        rust, before = f"{rust}T{reference}{reference}E", len(rust) - 1
    return cxx, f"_R{rust}E"


@pytest.mark.parametrize("name", doubling_names(), ids=["c++", "rust"])
def test_a_name_that_demangles_without_end_is_not_expanded(hotloupe, name):
    """C++'s keeps its outline, without the parameters that double."""
    shown = hotloupe.json("report", "-", input=f"{name} 1\n", preexec_fn=cap)["functions"][0]["name"]
    assert shown == ("f" if name.startswith("_Z") else name)


def test_a_source_or_section_that_inflates_too_far_is_left_out(hotloupe, folder, program):
    recording(folder / "file", "UPDATE sources SET data = ?", zstd_run(10, 500 * MB))
    listing = hotloupe("annotate", "file", preexec_fn=cap).stdout
    assert "imul" in listing and SECRET not in listing
    output("objcopy", "--compress-debug-sections", program("shapes.c", "gcc"), folder / "binary")
    content = bytearray((folder / "binary").read_bytes())
    offset = int(
        re.search(r"\.debug_info +PROGBITS +\w+ (\w+)", output("readelf", "-SW", folder / "binary"))[1], 16
    )
    struct.pack_into("<Q", content, offset + 8, 7000 * MB)
    (folder / "binary").write_bytes(content)
    assert "too large" in hotloupe("asm", "./binary", "main", preexec_fn=cap).stderr


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT i id, i kind, i text FROM n"


@pytest.mark.parametrize(
    "script",
    [
        f"DROP TABLE warnings; CREATE VIEW warnings AS {ENDLESS}",
        "CREATE TRIGGER t AFTER INSERT ON run BEGIN DELETE FROM blocks; END",
        "DROP TABLE warnings; CREATE VIRTUAL TABLE warnings USING fts5(id, kind, text)",
        "ALTER TABLE warnings DROP text; ALTER TABLE warnings ADD text AS (hex(zeroblob(400000000)))",
    ],
    ids=["view", "trigger", "virtual", "computed"],
)
def test_sql_in_a_recording_is_never_run(hotloupe, folder, script):
    result = hotloupe("report", recording(folder / "file", script), status=1, preexec_fn=cap)
    assert "more than tables" in result.stderr


def test_a_recordings_neighbours_make_sqlite_write_nothing(hotloupe, folder):
    """SQLite deletes the "super-journal" that a journal names, and makes files beside a write-ahead log."""
    victim = folder / "victim"
    victim.write_text("precious")
    victim.chmod(0o666)
    name, magic = bytes(victim), bytes.fromhex("d9d505f920a163d7")
    recording(folder / "undone").chmod(0o666)
    header = magic + struct.pack(">5I", 0, 0, (folder / "undone").stat().st_size // 1024, 512, 1024)
    ending = struct.pack(">I", 1048577) + name + struct.pack(">II", len(name), sum(name)) + magic
    (folder / "undone-journal").write_bytes(header.ljust(512, b"\0") + ending)
    (folder / "undone-journal").chmod(0o666)
    recording(folder / "logged", "PRAGMA journal_mode = WAL")
    os.mkfifo(f"{recording(folder / 'piped')}-journal")
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    assert hotloupe.json("report", "undone")["complete"]
    assert "write-ahead log" in hotloupe("report", "logged", status=1).stderr
    assert "not a regular file" in hotloupe("report", "piped", status=1, timeout=60).stderr
    assert {path: path.stat().st_mtime_ns for path in folder.iterdir()} == before


def traced(hotloupe, *words):
    """The system calls on paths of a command, but for the one that started it."""
    environment = {"ASAN_OPTIONS": "detect_leaks=0"}
    output(
        "strace",
        "-fo",
        "calls",
        "-e",
        "trace=%file",
        hotloupe.program,
        *words,
        **hotloupe.options(environment),
    )
    return (hotloupe.folder / "calls").read_text().splitlines()[1:]


@pytest.mark.parametrize("kind", ["fifo", "device", "folder", "huge"])
def test_only_regular_files_of_bounded_size_are_read_as_source(hotloupe, folder, kind):
    binary = compile_program(folder, ROOT / "examples/split.c", "gcc")
    source = folder / "split.c"
    source.unlink()
    make = {"fifo": os.mkfifo, "device": lambda path: path.symlink_to("/dev/zero"), "folder": os.mkdir}
    make.get(kind, sparse(32 * MB + 1))(source)
    result = hotloupe.json("asm", binary, "scramble", preexec_fn=cap, timeout=60)
    assert result["listings"][0]["instructions"] and "no-source" in warning_kinds(result)
    calls = traced(hotloupe, "asm", binary, "scramble")
    assert not [call for call in calls if re.search(r"open.*split\.c", call) and "ENOENT" not in call]


@pytest.mark.parametrize("link", ["debuglink", "dwo", "dwz"])
def test_a_binary_cannot_make_us_wait_on_a_fifo(hotloupe, folder, link):
    binary = compile_program(folder, "shapes.c", "gcc", *(["-gsplit-dwarf"] if link == "dwo" else []))
    if link == "debuglink":
        output("objcopy", "--only-keep-debug", binary, "shapes.debug", cwd=folder)
        output("objcopy", "--strip-debug", "--add-gnu-debuglink=shapes.debug", binary, cwd=folder)
    elif link == "dwz":
        output("dwz", "-m", folder / "shapes.dwz", binary, shutil.copy(binary, folder / "twin"))
    (linked,) = folder.glob("*.d[we]*")
    linked.unlink()
    os.mkfifo(linked)
    assert hotloupe.json("asm", binary, "main", timeout=60)["listings"][0]["instructions"]


def test_reading_runs_only_objdump_and_writes_only_to_the_cache(hotloupe, folder, program):
    binary = shutil.copy(program("shapes.c", "gcc"), folder / "-x $(touch run); @file")
    recording(folder / "file", "UPDATE modules SET path = ?", f"--plugin={binary}")
    (folder / "cache/tmp").mkdir(parents=True)
    for path in (folder / "cache", folder / "cache/tmp"):
        path.chmod(0o777)
    hotloupe.environment["TMPDIR"] = str(folder / "cache/tmp")
    for words in (["report", "file"], ["annotate", "file"], ["asm", binary, "main"]):
        for more in [[]] + [["--disassembler", "objdump"]] * (words[0] != "report"):
            calls = traced(hotloupe, *words, *more)
            started = [call for call in calls if re.match(r"\d+ +execve", call)]
            assert bool(started) == bool(more)
            assert all("objdump" in call and "touch" not in call for call in started)
            changes = r"\d+ +(open.*O_(WRONLY|RDWR|CREAT)|unlink|rename|mkdir|symlink|link|truncate)"
            assert all(re.search(r'"/dev/null|/cache[/"]', call) for call in calls if re.match(changes, call))


def page_data(page):
    return gzip.decompress(base64.b64decode(re.search(r'id="data"[^>]*>([^<]*)', page)[1])).decode()


@pytest.fixture(scope="module")
def naming_local_source(module_hotloupe):
    """Two profiles that only name a source file."""
    binary = compile_program(module_hotloupe.folder, ROOT / "examples/split.c", "gcc")
    module_hotloupe("cpu", "--no-embed-source", "-o", "bare.loupe", binary, 500)
    words = [*PERF_RECORD, "-o", "perf.data", binary, "500"]
    output(*words, **module_hotloupe.options())
    return module_hotloupe


@pytest.mark.parametrize("profile", ["perf.data", "bare.loupe"])
@pytest.mark.parametrize(
    "words", ["html {} -o out.html", "diff {} {} --html out.html", "export {} -o out.loupe"]
)
def test_local_source_is_embedded_only_when_asked(naming_local_source, profile, words):
    hotloupe = naming_local_source
    words = words.replace("{}", profile).split()

    def embeds():
        if words[0] != "export":
            return SECRET in page_data((hotloupe.folder / "out.html").read_text())
        with closing(sqlite3.connect(hotloupe.folder / "out.loupe")) as database:
            return database.execute("SELECT count(data) FROM sources").fetchone()[0] > 0

    assert "--embed-source" in hotloupe(*words).stderr and not embeds()
    assert "--embed-source" not in hotloupe(*words, "--embed-source").stderr and embeds()


def test_the_source_that_a_recording_holds_needs_no_asking(hotloupe, folder):
    page = hotloupe("html", recording(folder / "file"), "-o", "-")
    assert SECRET in page_data(page.stdout) and "--embed-source" not in page.stderr

"""Makes small, valid inputs for each target: a function of `Hotloupe` that yields their contents."""

import gzip
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing

from csharp import prepare_for_csharp
from support import PERF_RECORD, PROGRAMS, SAMPLES, compile_program, output

CODE = bytes.fromhex("554889e5b80100000048ffcf75fbe8ed0000005dc3")
JIT_NAMES = [
    "JS:*heavy /app/split.js:3:15",
    "int32 [App] Demo.Split+<>c::Heavy(class [System.Runtime]System.String[],int32)[OptimizedTier1]",
    "Demo.Split:Heavy (int,string[])",
    "stub<12> GenerateResolveStub<Stub>",
]


def run(hotloupe, *command, **options):
    return subprocess.run(command, check=True, capture_output=True, **hotloupe.options(**options)).stdout


def perf_record(hotloupe, *words):
    program = compile_program(hotloupe.folder, "spin.c", "gcc")
    run(hotloupe, *PERF_RECORD, "-N", "-o", "perf.data", *words, program, "3000000")
    return (hotloupe.folder / "perf.data").read_bytes()


def perf_data(hotloupe):
    for words in ([], ["-g", "-e", "page-faults/period=30/u"], ["-z"], ["--call-graph", "dwarf,256"]):
        content = perf_record(hotloupe, "-F", "999", *words)
        # Without the C library, whose debug info would take most of each run.
        yield content.replace(b"/usr/lib/", b"/not/lib/")
    piped = run(hotloupe, *PERF_RECORD, "-g", "-o", "-", "./spin", "2000000")
    yield piped.replace(b"/usr/lib/", b"/not/lib/")


def text(hotloupe):
    perf_record(hotloupe, "-g", "-F", "999")
    for fields in ([], ["-F", "+pid,+srcline"], ["-F", "comm,tid,ip,sym"], ["-G"]):
        yield run(hotloupe, "perf", "script", *fields)
    program = compile_program(hotloupe.folder, "grow.c", "gcc", "-O0")
    for tool, *more in (
        ["massif", "--time-unit=ms"],
        ["dhat"],
        ["callgrind", "--dump-instr=yes"],
        ["cachegrind"],
    ):
        run(hotloupe, "valgrind", f"--tool={tool}", f"--{tool}-out-file=out", *more, program)
        yield (hotloupe.folder / "out").read_bytes()
    folded = "# note\nmain;<[u8; 32] as T>::f 1.5\nmain;read_[k] 2\n_ZN2ns1fIiEEvT_;_RNvCs1_4demo3mix 4\n"
    yield from (folded.encode(), folded.encode("utf-16"), gzip.compress(folded.encode()))


def record_heap(hotloupe):
    hotloupe("heap", "-o", "heap.loupe", compile_program(hotloupe.folder, "grow.c", "gcc"))
    return hotloupe.folder / "heap.loupe"


def recordings(hotloupe):
    samples = [
        shutil.copy(SAMPLES / name, hotloupe.folder)
        for name in ("format-1-cpu.loupe", "format-2-wall.loupe", "format-2-trace.loupe")
    ]
    return [*samples, record_heap(hotloupe)]


def pprof(hotloupe):
    for recording in recordings(hotloupe):
        yield gzip.decompress(hotloupe("export", recording, "--to", "pprof", text=False).stdout)


def stored_frame(blob):
    """The same zstd frame, neither compressed nor summed, so that a changed byte reaches what reads it."""
    content = subprocess.run(["zstd", "-dc"], input=blob, capture_output=True, check=True).stdout
    header = b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(content))
    return header + (len(content) << 3 | 1).to_bytes(3, "little") + content


def loupe(hotloupe):
    for recording in recordings(hotloupe):
        with closing(sqlite3.connect(recording, isolation_level=None)) as database:
            database.create_function("stored_frame", 1, stored_frame)
            database.execute("DELETE FROM bodies WHERE length(data) > 1000")
            for table in ("blocks", "bodies", "sources"):
                database.execute(f"UPDATE {table} SET data = stored_frame(data) WHERE data NOT NULL")
            database.executescript("PRAGMA page_size = 512; VACUUM")
        yield (hotloupe.folder / recording).read_bytes()


def jitdump(hotloupe):
    def record(kind, time, body):
        return struct.pack("<IIQ", kind, 16 + len(body), time) + body

    dump = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 1, 0, 0)
    lines = ""
    for i, name in enumerate(JIT_NAMES):
        at = 0x10000 + 0x20 * i
        entries = [struct.pack("<QII", at + 64 * (i == 0) + n, n + 3, 0) + b"/app/split.js\0" for n in (0, 9)]
        dump += record(2, 1, struct.pack("<QQ", at, 2) + b"".join(entries))
        dump += record(0, 1, struct.pack("<II4Q", 1, 1, at, at, len(CODE), i) + name.encode() + b"\0" + CODE)
        lines += f"{at:x} {len(CODE):x} {name}\n"
    yield dump + record(1, 2, struct.pack("<II5Q", 1, 1, 0, 0x10000, 0x10020, len(CODE), 0))
    yield lines.encode()


def dotnet(hotloupe):
    prepare_for_csharp(hotloupe, cache=hotloupe.folder / "csharp-cache")
    events = hotloupe.folder / "events.nettrace"
    environment = {
        "DOTNET_EnableEventPipe": "1",
        "DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:0x21018:5",
        "DOTNET_EventPipeOutputPath": str(events),
    }
    hotloupe("asm", "--cflags=-debug:embedded", "Shapes.cs")
    hotloupe("cpu", "Garbage.cs", "none", env=environment)
    yield events.read_bytes()[:20_000]
    for name in "Shapes.app.dll", "Garbage.app.pdb":
        yield next((hotloupe.folder / "csharp-cache").rglob(name)).read_bytes()
    yield from (name.encode() for name in JIT_NAMES)


def section(binary, name):
    """Its address and its contents."""
    for line in output("objdump", "-h", binary).splitlines():
        if line.split()[1:2] == [name]:
            size, address, _, offset = (int(word, 16) for word in line.split()[2:6])
            return address, binary.read_bytes()[offset : offset + size]
    return 0, b""


def call_frames(hotloupe):
    for source, compiler in (("antics.c", "gcc"), ("containers.cpp", "clang++")):
        binary = compile_program(hotloupe.folder, source, compiler)
        address, header = section(binary, ".eh_frame_hdr")
        yield struct.pack("<3I", len(header), address, 0) + header + section(binary, ".eh_frame")[1]
    binary = compile_program(hotloupe.folder, "shapes.c", "gcc", "-fno-asynchronous-unwind-tables")
    yield struct.pack("<3I", 0, 0, 1) + section(binary, ".debug_frame")[1]


def debug_info(hotloupe):
    small = ["-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro"]
    (hotloupe.folder / "scopes.cpp").write_text(
        "namespace n { template <class T> struct S { T f(T x) { return [x] { return x * x; }(); } }; }\n"
        "int g(int x) { return n::S<int>().f(x) + 1; }\n"
    )
    shutil.copy(PROGRAMS / "portable.c", hotloupe.folder)
    nowhere = f"-ffile-prefix-map={hotloupe.folder}=/seed"
    for compiler in ("gcc", "clang"):
        for source, *flags in (
            ["portable.c", "-gdwarf-4", *small],
            ["portable.c", "-c"],
            ["scopes.cpp", "-gdwarf-5", *small],
        ):
            output(compiler, "-O2", "-g", nowhere, source, *flags, "-o", "elf", cwd=hotloupe.folder)
            yield (hotloupe.folder / "elf").read_bytes()


MAKERS = {
    maker.__name__.replace("_", "-"): maker
    for maker in (text, loupe, perf_data, debug_info, pprof, jitdump, dotnet, call_frames)
}

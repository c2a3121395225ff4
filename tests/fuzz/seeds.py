"""Makes small, valid inputs for each target: a function of `Hotloupe` that yields their contents."""

import gzip
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing

from tests.fuzz.nettrace import thin_out

from csharp import prepare_for_csharp
from support import PERF_RECORD, PROGRAMS, SAMPLES, compile_program, output

CODE = bytes.fromhex("554889e5b80100000048ffcf75fbe8ed0000005dc3")
JIT_NAMES = [
    "JS:*heavy /app/split.js:3:15",
    "int32 [App] Demo.Split+<>c::Heavy(class [System.Runtime]System.String[],int32)[OptimizedTier1]",
    "Demo.Split:Heavy (int,string[])",
    "stub<12> GenerateResolveStub<Stub>",
]
# A seed is linked without libraries, to keep it small.
SMALL = ["-nostdlib", "-Wl,-z,noseparate-code,-z,norelro,--build-id=none"]
SMALL_LIBRARY = [*SMALL, "-shared", "-fPIC"]
SCOPES = """namespace n { template <class T> struct S { T f(T x) { return [x] { return x * x; }(); } }; }
int g(int x) { return n::S<int>().f(x) + 1; }
"""
BARE_PROGRAM = """volatile int sink;
static inline void step(int n) { sink += n; }
__attribute__((noinline)) void leaf(int n) { while (n--) step(n); }
void even(int n);
__attribute__((noinline)) void odd(int n) { leaf(n); even(n - 1); sink++; }
__attribute__((noinline)) void even(int n) { leaf(2); if (n) odd(n - 1); sink++; }
void _start(void) { even(4); leaf(9); __asm__ volatile("syscall" : : "a"(60), "D"(0)); }
"""
LOOP = """__attribute__((noinline)) int callee(int x) { return x * x; }
float loop(float *a, int *b, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    for (int i = 0; b[i]; i++) b[i] = callee(b[i]);
    return sum;
}
"""
JUMPS = """volatile int sink;
static inline void run(const char *code) {
    for (;; code++) switch (*code) {
        case 0: return; case 1: sink++; break; case 2: sink *= 3; break; case 3: sink ^= 9;
        case 4: sink >>= 1; break; case 6: sink = -sink; break; default: __builtin_unreachable();
    }
}
void twice(const char *code) { run(code); sink = 0; run(code + 9); }
void threaded(const char *code) {
    static void *const labels[] = {&&add, &&shift, &&end};
    add: sink++; goto *labels[*code++];
    shift: sink <<= 2; goto *labels[*code++];
    end:;
}
void tail(const char *code) { static void (*const f[])(const char *) = {twice, threaded}; f[*code](code); }
"""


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


def valgrind(hotloupe, program, tool, *options):
    run(hotloupe, "valgrind", f"--tool={tool}", f"--{tool}-out-file=out", *options, program)
    return (hotloupe.folder / "out").read_bytes()


def compile_seed(hotloupe, compiler, source, *flags):
    """Gives the binary. It names no folder of this machine, and so no source file that exists."""
    nowhere = f"-ffile-prefix-map={hotloupe.folder}=/seed"
    output(compiler, "-O2", nowhere, source, *flags, "-o", "elf", cwd=hotloupe.folder)
    return hotloupe.folder / "elf"


def compile_bare_program(hotloupe):
    """Without the C library, whose start would be most of a count."""
    (hotloupe.folder / "bare.c").write_text(BARE_PROGRAM)
    return compile_seed(hotloupe, "gcc", "bare.c", "-g", "-O1", "-static", "-nostdlib")


def callgrind(hotloupe):
    program = compile_bare_program(hotloupe)
    for options in (
        [],
        ["--dump-instr=yes", "--collect-jumps=yes"],
        ["--compress-strings=no", "--compress-pos=no", "--cache-sim=yes"],
        ["--combine-dumps=yes", "--dump-after=even", "--separate-callers=2"],
    ):
        yield valgrind(hotloupe, program, "callgrind", *options)
    yield valgrind(hotloupe, program, "cachegrind")


def remarks(hotloupe):
    """remarks.c looks for those about line 1 of loop.c."""
    (hotloupe.folder / "loop.c").write_text(LOOP.replace("\n", " "))
    (hotloupe.folder / "loop.rs").write_text(
        "pub fn sum(a: &[f32]) -> f32 { a.iter().fold(0.0, |s, x| s + x) }"
    )
    clang = [
        "-Rpass-analysis=loop-vectorize",
        "-Rpass-missed=^(loop-vectorize|inline)$",
        "-fno-caret-diagnostics",
    ]
    gcc = ["-fopt-info-vec-inline-missed-internals"]
    for command in (
        ["clang", "-O2", "-c", "loop.c", *clang],
        ["clang", "-O2", "-c", "-xc++", "./loop.c", *clang],
        ["gcc", "-O2", "-c", "loop.c", *gcc],
        ["gcc", "-O2", "-c", "-xc++", "loop.c", *gcc],
        [
            "rustc",
            "-O",
            "-g",
            "--crate-type=lib",
            "loop.rs",
            "-Cllvm-args=-pass-remarks-analysis=loop-vectorize",
        ],
    ):
        messages = subprocess.run(command, check=True, capture_output=True, cwd=hotloupe.folder).stderr
        yield b"".join(dict.fromkeys(messages.splitlines(keepends=True)))


def text(hotloupe):
    perf_record(hotloupe, "-g", "-F", "999")
    for fields in ([], ["-F", "+pid,+srcline"], ["-F", "comm,tid,ip,sym"], ["-G"]):
        yield run(hotloupe, "perf", "script", *fields)
    program = compile_program(hotloupe.folder, "grow.c", "gcc", "-O0")
    yield valgrind(hotloupe, program, "massif", "--time-unit=ms")
    yield valgrind(hotloupe, program, "dhat")
    folded = "# note\nmain;<[u8; 32] as T>::f 1.5\nmain;read_[k] 2\n_ZN2ns1fIiEEvT_;_RNvCs1_4demo3mix 4\n"
    yield from (folded.encode(), folded.encode("utf-16"), gzip.compress(folded.encode()))


def record_heap(hotloupe):
    hotloupe("heap", "-o", "heap.loupe", compile_program(hotloupe.folder, "grow.c", "gcc"))
    return hotloupe.folder / "heap.loupe"


def record_count(hotloupe):
    hotloupe("count", "-o", "count.loupe", compile_bare_program(hotloupe))
    return hotloupe.folder / "count.loupe"


def recordings(hotloupe):
    released = [SAMPLES / "format-1-cpu.loupe", *sorted(SAMPLES.glob("format-2-*.loupe"))]
    copies = [shutil.copy(sample, hotloupe.folder) for sample in released]
    return [*copies, record_heap(hotloupe), record_count(hotloupe)]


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
        "DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:0x80000021019:5",
        "DOTNET_EventPipeOutputPath": str(events),
    }
    hotloupe("asm", "--cflags=-debug:embedded", "Shapes.cs")
    hotloupe("cpu", "Garbage.cs", "faults", env=environment)
    # Opening the runtime's own assemblies would take most of each run.
    yield thin_out(events.read_bytes()).replace(
        "/shared/".encode("utf-16-le"), "/absent/".encode("utf-16-le")
    )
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
    (hotloupe.folder / "scopes.cpp").write_text(SCOPES)
    shutil.copy(PROGRAMS / "portable.c", hotloupe.folder)
    for compiler in ("gcc", "clang"):
        for arguments in (
            ["portable.c", "-gdwarf-4", *SMALL_LIBRARY],
            ["portable.c", "-c"],
            ["scopes.cpp", "-gdwarf-5", *SMALL_LIBRARY],
        ):
            yield compile_seed(hotloupe, compiler, *arguments, "-g").read_bytes()


def dwp(hotloupe):
    folder = hotloupe.folder
    (folder / "scopes.cpp").write_text(SCOPES)
    (folder / "jumps.c").write_text(JUMPS)
    for compiler in ("gcc", "clang"):
        for version, packager in ((4, "dwp"), (5, "llvm-dwp-19")):
            split = [
                "-O2",
                "-fPIC",
                f"-gdwarf-{version}",
                "-gsplit-dwarf",
                "-gno-pubnames",
                "-ffunction-sections",
            ]
            output(compiler, *split, "-c", "scopes.cpp", "jumps.c", cwd=folder)
            program = compile_seed(hotloupe, compiler, "scopes.o", "jumps.o", *SMALL_LIBRARY).read_bytes()
            output(packager, "scopes.dwo", "jumps.dwo", "-o", "elf.dwp", cwd=folder)
            for part in folder.glob("*.dwo"):
                part.unlink()
            yield struct.pack("<I", len(program)) + program + (folder / "elf.dwp").read_bytes()


def jump_tables(hotloupe):
    (hotloupe.folder / "jumps.c").write_text(JUMPS)
    fixed = [*SMALL, "-static", "-fno-pie", "-Wl,-e,twice"]
    for compiler in ("gcc", "clang"):
        for flags in (SMALL_LIBRARY, fixed, [*fixed, "-g1"], [*fixed, "-m32"], ["-c"]):
            yield compile_seed(hotloupe, compiler, "jumps.c", *flags).read_bytes()


MAKERS = {
    maker.__name__.replace("_", "-"): maker
    for maker in (
        *(text, callgrind, loupe, perf_data, pprof),
        *(debug_info, dwp, call_frames, jump_tables, jitdump, dotnet, remarks),
    )
}

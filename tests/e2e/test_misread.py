"""A file that hotloupe cannot import is refused, and never read as some other format."""

import subprocess

import pytest

from support import PERF_RECORD, ROOT, SAMPLES, need, output

SPLIT_C = ROOT / "examples/split.c"


def refusal(hotloupe, content):
    result = hotloupe("report", "-", input=content, text=False, status=1)
    assert not result.stdout
    return result.stderr.decode()


def run_valgrind(hotloupe, program, tool, *options):
    """Writes the profile to `out`, and Valgrind's messages to `log`."""
    how = [f"--tool={tool}", f"--{tool}-out-file=out", "--log-file=log", *options]
    output("valgrind", *how, program("grow.c", "gcc", "-O0"), cwd=hotloupe.folder)
    return (hotloupe.folder / "out").read_bytes()


def test_callgrinds_costs_without_their_header_are_not_taken_for_stacks(hotloupe, program):
    content = run_valgrind(hotloupe, program, "callgrind", "--dump-instr=yes", "--compress-pos=no")
    assert "no format that hotloupe knows" in refusal(hotloupe, content[content.index(b"\nfn=") :])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tool", "reporter"),
    [("cachegrind", "cg_annotate"), ("callgrind", "callgrind_annotate"), ("massif", "ms_print")],
)
def test_valgrinds_other_outputs_are_named(hotloupe, program, tool, reporter):
    run_valgrind(hotloupe, program, tool)
    assert reporter in refusal(hotloupe, output(reporter, "out", cwd=hotloupe.folder).encode())
    assert "a log of Valgrind" in refusal(hotloupe, (hotloupe.folder / "log").read_bytes())


@pytest.mark.slow
def test_perfs_reports_are_named(hotloupe, program):
    def printed(*command):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(command, check=True, **hotloupe.options(**pipes)).stdout

    need("perf")
    split = program(SPLIT_C, "gcc")
    printed(*PERF_RECORD, "-g", "-o", "perf.data", split, "300")
    for words in (
        ["report", "--stdio"],
        ["report", "--stdio", "--header", "-n", "-g", "folded"],
        ["annotate", "--stdio"],
        ["stat", "-e", "task-clock:u", split, "1"],
    ):
        assert f"a report of `perf {words[0]}`" in refusal(hotloupe, printed("perf", *words))
    assert "no format" in refusal(hotloupe, printed("perf", "report", "--stdio", "-q", "-F", "sym,period"))


def test_gprof_is_named(hotloupe, program, folder):
    split = program(SPLIT_C, "gcc", "-pg")
    output(split, "50", cwd=folder)
    assert "gmon.out" in refusal(hotloupe, (folder / "gmon.out").read_bytes())
    assert "report of gprof" in refusal(hotloupe, output("gprof", split, cwd=folder).encode())


@pytest.mark.parametrize("kind", ["csv", "firefox", "speedscope"])
def test_our_exports_that_we_do_not_read_are_named(hotloupe, kind):
    content = hotloupe(
        "export", "-", "--to", kind, input=(SAMPLES / "format-1-cpu.loupe").read_bytes(), text=False
    )
    assert kind in refusal(hotloupe, content.stdout).lower()


NOT_PROFILES = {
    "log": "2024-05-01 12:00:01 INFO served;rows 15\n2024-05-01 12:00:02 INFO served;rows 7\n",
    "syslog": "May  1 12:00:01 host worker 812 error: no disk\nMay  1 12:00:02 host worker 812 info: done\n",
    "timed log": "12.500: starting up\n13.250: listening on port 80\n",
    "gc log": "0.212: [GC (Allocation Failure) 512K->400K, 0.001 secs]\n",
    "strace": 'openat(AT_FDCWD, "/etc/passwd", O_RDONLY) = 3\nclose(3) = 0\n',
    "numbers": "1 2\n2 4\n3 9\n",
    "columns": "alpha 1 2\nbeta 3 4\n",
    "tsv": "name\tcalls\ttime\nparse\t3\t15\nprint\t1\t7\n",
    "csv": "name, calls, time\nparse, 3, 15\nprint, 1, 7\n",
    "semicolons": "name;bytes\nparse;12 000\nprint;7 500\n",
    "settings": "width = 80\nheight = 24\n",
    "yaml": "width: 80\nheight: 24\n",
    "prose": "It was late; the clock said 11\nand the train left at 12\n",
    "source": "int main(void)\n{\n\tadd (1, 2);\n}\n",
    "makefile": "all: app\n\tcc -o app app.c\nclean:\n\trm app\n",
    "stack trace": "Exception in thread main\n\tat Main.run(Main.java:3)\n",
}


@pytest.mark.parametrize("name", NOT_PROFILES)
def test_text_that_is_no_profile(hotloupe, name):
    assert "no format that hotloupe knows" in refusal(hotloupe, NOT_PROFILES[name].encode())


def test_differential_folded_stacks(hotloupe):
    assert "two weights" in refusal(hotloupe, b"main;parse 10 12\nmain;print 3 0\n")


def test_a_file_that_only_starts_as_folded_stacks(hotloupe):
    assert "line 31" in refusal(hotloupe, b"main;parse 10\n" * 30 + b"something else\n" * 100)


@pytest.mark.parametrize(
    "line",
    ["main", "operator new", "void f<a, b>(int, char)", "<T as Trait>::f", "main; parse", "GC Thread 1;run"],
)
def test_unusual_stacks_are_still_read(hotloupe, line):
    assert hotloupe.json("report", "-", input=f"{line} 5\n")["total"] == 5

"""Kernel frames, and the kernel's code."""

import os
import struct
from pathlib import Path

import pytest

from support import PROGRAMS, output, shares

READ_RANDOM = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100"]


@pytest.fixture
def privileged(hotloupe):
    if os.geteuid() != 0 or not int(Path("/proc/kallsyms").read_text()[:16], 16):
        pytest.skip("sampling the kernel takes root")
    hotloupe.as_self = True
    return hotloupe


def kernel_addresses():
    return {
        name: int(address, 16)
        for address, _, name, *_ in map(str.split, Path("/proc/kallsyms").read_text().splitlines())
    }


def test_without_permission_it_says_which(hotloupe):
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2:
        pytest.skip("anyone may sample this kernel")
    assert "perf_event_paranoid" in hotloupe("cpu", "--kernel", "true", status=125).stderr


def test_kernel_frames_continue_the_programs_and_code_comes_from_a_core(privileged, folder):
    report = privileged.record("--kernel", "--kcore", "absent", *READ_RANDOM)
    top = report["functions"][0]
    if top["module"] != "[kernel]":
        pytest.skip("this machine has its vmlinux")
    addresses = kernel_addresses()
    assert top["name"] in addresses and shares(report, "total")["read"] > 80
    assert "absent" in privileged("annotate", "--kcore", "absent", status=1).stderr

    # As /proc/kcore: a note, and segments far into a sparse file. Our code stands where the function does.
    start, offset, size = addresses[top["name"]], 1 << 32, 0x20000
    code = b"\xb8\x2a\0\0\0" + b"\xe8" + struct.pack("<i", addresses["schedule"] - start - 10)
    header = struct.pack(
        "<4s5B7xHHIQQQIHHHHHH", b"\x7fELF", 2, 1, 1, 0, 0, 4, 62, 1, 0, 64, 0, 0, 64, 56, 3, 0, 0, 0
    )
    segments = [
        (4, 0, 232, 0, 0, 0, 0, 0),
        (1, 7, 4096, 0xFFFF888000000000, 0, 1 << 46, 1 << 46, 4096),
        (1, 7, offset, start - 4096, 0, size + 4096, size + 4096, 4096),
    ]
    with open(folder / "kcore", "wb") as core:
        core.write(header + b"".join(struct.pack("<IIQQQQQQ", *segment) for segment in segments))
        core.seek(offset + 4096)
        core.write(code.ljust(size, b"\xf8"))

    def first_instructions(*words):
        (listing,) = privileged.json("annotate", top["name"], *words)["listings"]
        assert listing["value"] > 0
        return [one["text"] for one in listing["instructions"][:2]]

    assert first_instructions("--kcore", "kcore") == ["mov eax, 42", "call schedule"]
    privileged("cpu", "--kernel", "--kcore", "kcore", *READ_RANDOM)
    (folder / "kcore").unlink()
    assert first_instructions() == ["mov eax, 42", "call schedule"]


def test_a_vmlinux_of_the_running_build_gives_lines_wherever_the_kernel_was_put(privileged, folder):
    notes = Path("/sys/kernel/notes").read_bytes()
    marker = struct.pack("<III", 4, 20, 3) + b"GNU\0"
    if marker not in notes:
        pytest.skip("this kernel has no build id")
    addresses = kernel_addresses()
    top = privileged.record("--kernel", *READ_RANDOM)["functions"][0]["name"]
    (folder / "k.s").write_text(
        f'.file 1 "k.s"\n.text\n.skip {addresses[top] - addresses["_stext"]}\n'
        ".type stand_in, @function\nstand_in:\n"
        ".loc 1 7\nclc\n.fill 20000, 1, 0xf8\n.size stand_in, .-stand_in\n"
    )
    build_id = notes.split(marker)[1][:20].hex()
    for name, its_id in (("vmlinux", build_id), ("other", "00" * 20)):
        output(
            "gcc",
            "-g",
            "-nostdlib",
            "-static",
            f"-Wl,--build-id=0x{its_id},-e,0",
            "k.s",
            "-o",
            name,
            cwd=folder,
        )
    assert shares(privileged.record("--kernel", "--vmlinux", "vmlinux", *READ_RANDOM))["stand_in"] > 10
    assert privileged.json("annotate", "stand_in")["listings"][0]["instructions"][0]["text"] == "clc"
    assert (
        "not the build that is running" in privileged("cpu", "--kernel", "--vmlinux", "other", "true").stderr
    )


def test_a_bpf_program_is_listed_with_its_btf_lines(privileged, program, folder):
    output("clang", "-target", "bpf", "-O2", "-g", "-c", PROGRAMS / "filter.bpf.c", "-o", folder / "filter.o")
    if (
        privileged(
            "cpu", "--kernel", program("run_filter.c", "gcc", "-lbpf"), "filter.o", status=None
        ).returncode
        == 77
    ):
        pytest.skip("this kernel does not load BPF programs")
    report = privileged.json("report")
    if report["functions"][0]["name"] == "___bpf_prog_run":
        pytest.skip("this kernel interprets BPF programs")
    assert shares(report)["stir"] > 50
    text = privileged("annotate").stdout
    assert "x = (x ^ (x >> 7)) * 2654435761U;" in text and "imul" in text

"""`hotloupe heap --sample` estimates what a full recording counts."""

import pytest
from test_heap import record, site
from test_heap_agent import library

SOURCE = "allocators.cpp"


# A site has 12,000 samples, so 5% is more than five standard deviations.
@pytest.mark.parametrize("allocator", [None, "libjemalloc.so", "libjemalloc_pic.a"])
def test_sites_are_estimated_without_bias(hotloupe, program, allocator):
    flags = ["-Wl,--no-as-needed", str(library(allocator)), "-lm"] if allocator else []
    report = record(hotloupe, "--sample", "64KiB", program(SOURCE, "g++", *flags), "churn")
    for text in ("// small", "// middling", "// large"):
        found = site(report, text, SOURCE)
        assert (found["bytes"], found["leaked"]) == (pytest.approx(800e6, rel=0.05), 0)
    assert site(report, "// small", SOURCE)["allocations"] == pytest.approx(2e6, rel=0.05)
    assert report["samples"] < 40000


def test_estimates_are_labelled_and_pass_no_budget(hotloupe, program):
    binary = program(SOURCE, "g++")
    heap = record(hotloupe, "--sample", "512KiB", binary)["heap"]
    assert heap["sampled"] is True and heap["unreachable"] is None and heap["short_lived"] is None
    assert "estimates" in hotloupe("report").stdout
    assert record(hotloupe, binary)["heap"]["sampled"] is False
    said = hotloupe("heap", "--sample", "512KiB", "--max-peak", "1GB", binary, status=None)
    assert said.returncode != 0 and "cannot be combined with --sample" in said.stderr
    assert "between" in hotloupe("heap", "--sample", "0", binary, status=None).stderr

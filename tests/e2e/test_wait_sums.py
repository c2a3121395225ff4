"""However a wall recording is cut up, the parts add up to the whole, and the views agree."""

import random
import shutil
from collections import Counter

import pytest

from support import SAMPLES


def waits_of(report):
    return Counter(
        {(wait["line"], wait["function"], wait["reason"]): wait["value"] for wait in report["waits"]}
    )


@pytest.mark.parametrize("seed", range(4))
def test_parts_in_time_and_by_thread_add_up(hotloupe, seed):
    shutil.copy(SAMPLES / "format-2-wall.loupe", hotloupe.folder / "sample")
    whole = hotloupe.json("report", "sample")
    cuts = sorted(random.Random(seed).sample(range(1, int(whole["duration"])), 3))
    ends = ["", *(f"{cut}ns" for cut in cuts), ""]
    waits, running = Counter(), 0
    for thread in whole["threads"]:
        for start, end in zip(ends, ends[1:], strict=False):
            part = hotloupe.json(
                "report", "sample", "--timeline", "--thread", thread["id"], "--time", f"{start}-{end}"
            )
            assert part["total"] == pytest.approx(part["time"]["cpu"] + waits_of(part).total())
            assert sum(lane["running"] for lane in part["timeline"]["lanes"]) == pytest.approx(
                part["time"]["cpu"]
            )
            waits += waits_of(part)
            running += part["time"]["cpu"]
    assert waits == pytest.approx(waits_of(whole))
    assert running == pytest.approx(whole["time"]["cpu"])


def test_two_merged_recordings_have_twice_the_waits_and_the_same_holder(hotloupe):
    shutil.copy(SAMPLES / "format-2-wall.loupe", hotloupe.folder / "sample")
    once, twice = hotloupe.json("report", "sample"), hotloupe.json("report", "sample", "sample")
    assert waits_of(twice) == pytest.approx(waits_of(once) + waits_of(once))
    lock = next(wait for wait in twice["waits"] if wait["reason"] == "lock")
    assert lock["holder"]["function"] == "flush"

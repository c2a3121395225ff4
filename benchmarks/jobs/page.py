"""The size of the page for a profile of 100,000 distinct stacks, and its time to the first flame graph."""

import statistics
import subprocess
from pathlib import Path

from benchmarks.browser import chromium
from benchmarks.measure import HOTLOUPE
from benchmarks.stacks import distinct_stacks


def run(folder: Path) -> None:
    stacks = set(distinct_stacks(100_100))
    (folder / "big.folded").write_text("".join(f"{stack} {1 + len(stack) % 9}\n" for stack in stacks))
    subprocess.run(
        [HOTLOUPE, "html", "big.folded", "-o", "big.html"], cwd=folder, check=True, capture_output=True
    )
    times = []
    with chromium() as browser:
        for _ in range(5):
            page = browser.new_page()
            page.goto((folder / "big.html").as_uri())
            page.wait_for_selector("#flame[data-boxes]")
            times.append(page.evaluate("performance.now()") / 1000)
            page.close()
    size = (folder / "big.html").stat().st_size / 1e6
    print(
        f"\nThe page of {len(stacks):,} distinct stacks: {size:.2f} MB, "
        f"drawn in {statistics.median(times):.2f} s (median of 5)"
    )

"""Makes the README's pictures in docs/images, from real runs of the examples."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.browser import chromium
from benchmarks.measure import HOTLOUPE, ROOT

IMAGES = ROOT / "docs/images"


def main(folder: Path) -> None:
    def run(*words: str | Path) -> None:
        subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    IMAGES.mkdir(exist_ok=True)
    shutil.copytree(ROOT / "examples", folder, ignore=shutil.ignore_patterns("target"))
    run(HOTLOUPE, "cpu", "brackets", "naive", "14")
    run(
        HOTLOUPE,
        "flame",
        "--width",
        "900",
        "--frames",
        "source",
        "--hide",
        "^(_start|__libc_start|main$|std::(rt|sys))",
        "-o",
        IMAGES / "flame.svg",
    )
    run("cc", "-O2", "-g", "split.c", "-o", "split")
    run(HOTLOUPE, "cpu", "./split")
    run(HOTLOUPE, "html")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1000, "height": 700})
        page.goto((folder / "hotloupe.html").as_uri())
        page.get_by_role("link", name="scramble").first.click()
        page.wait_for_selector(".lit")
        page.locator(".listing").screenshot(path=IMAGES / "listing.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch) / "examples")

"""Each kind of page opens, zooms and goes back in Firefox."""

import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from support import DEV_CACHE, need

pytestmark = pytest.mark.slow
GECKODRIVER = DEV_CACHE / "geckodriver/bin/geckodriver"


@pytest.fixture
def firefox():
    if not shutil.which("micromamba") and not GECKODRIVER.exists():
        pytest.skip("only conda-forge has geckodriver")
    need("firefox-esr", GECKODRIVER)
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    # This keeps it off the network.
    options.set_preference("network.dns.disabled", True)
    with webdriver.Firefox(options, webdriver.FirefoxService(str(GECKODRIVER))) as driver:
        driver.implicitly_wait(30)
        yield driver


def test_every_kind_of_page(hotloupe, program, folder, firefox):
    def wait_for(script):
        WebDriverWait(firefox, 30).until(lambda _: firefox.execute_script(f"return {script}"))

    binary = program("long_names.cpp", "g++")
    kinds = ["cpu", "heap", "wall", "trace"]
    for kind in kinds:
        hotloupe(kind, "-o", kind, binary, 100000)
        hotloupe("html", kind, "-o", f"{kind}.html")
    hotloupe("diff", "cpu", "cpu", "--html", "diff.html")
    is_zoomed = "document.body.innerText.includes('Zoom out')"
    for kind in [*kinds, "diff"]:
        firefox.get((folder / f"{kind}.html").as_uri())
        firefox.find_element(By.CSS_SELECTOR, "#flame[data-boxes]").send_keys(webdriver.Keys.DOWN, " ")
        wait_for(is_zoomed)
        firefox.back()
        wait_for(f"!{is_zoomed} && document.activeElement.id === 'flame'")

    hotloupe("asm", binary, "apply_operation", "--html", "asm.html")
    firefox.get((folder / "asm.html").as_uri())
    firefox.find_element(By.CSS_SELECTOR, ".source .row[data-line]").click()
    wait_for("document.querySelector('.assembly .pinned') !== null")
    hotloupe("bench", "--runs", 5, "true", "ls", "--html", "bench.html")
    firefox.get((folder / "bench.html").as_uri())
    wait_for("document.querySelectorAll('#rounds circle').length === 10")
    hotloupe("flame", "cpu")
    firefox.get((folder / "flame.svg").as_uri())
    firefox.find_element(By.CSS_SELECTOR, "g.f rect").click()
    wait_for("document.getElementById('reset').textContent === 'Zoom out'")

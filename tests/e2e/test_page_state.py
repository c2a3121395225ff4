"""A page keeps the reader's place, and each of its parts obeys the filters or says that it does not."""

import random
import re
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import expect

from pages import table_of, total_of
from support import output

pytestmark = pytest.mark.slow
TRAIT_METHOD = "<Reader as Read>::read"
MANY = (
    "".join(f"main;group{i % 7};leaf{i} {1 + i}\n" for i in range(700))
    + "main;<a::Reader as io::Read>::read 61337\n"
)
ALLOCATING = """
#include <stdlib.h>
void *volatile sink;
__attribute__((noipa)) void both(void) {
    sink = malloc(1 << 24); free(sink);
    for (int i = 0; i < 3000; i++) { sink = malloc(8); free(sink); }
}
int main(void) { both(); }
"""


def settings_of(page):
    return dict(parse_qsl(page.url.partition("#")[2]))


def settled(page):
    """Waits until the page has handled a change of its address."""
    page.wait_for_selector("h1")
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    return page


@pytest.fixture
def many(hotloupe, visit):
    hotloupe("html", "-", input=MANY)
    return visit("hotloupe.html")


def test_back_and_reload_restore_order_rows_scroll_and_focus(many):
    many.get_by_role("link", name="Functions").click()
    many.get_by_role("button", name="function", exact=True).click()
    many.get_by_role("button", name="Show more").click()
    chosen = many.locator("tbody a").nth(300)
    name = chosen.text_content()
    chosen.focus()
    scroll = many.evaluate("scrollY")
    assert scroll > 1000
    many.keyboard.press("Enter")
    expect(many.locator("h2.name")).to_have_text(name)
    assert many.evaluate("scrollY") == 0
    for step in (many.go_back, many.reload):
        step()
        expect(many.locator("tbody tr")).to_have_count(500)
        expect(many.locator("th[aria-sort=ascending]")).to_have_text("function")
        expect(many.locator(":focus")).to_have_text(name)
        assert many.evaluate("scrollY") == scroll


def test_a_search_stays_and_a_zoom_does_not_leak(many):
    many.get_by_role("link", name="Flame graph").tap()
    many.select_option("#inverted", "1")
    settled(many).tap("#flame", position={"x": 30, "y": 10})
    settled(many).fill("#search", TRAIT_METHOD)
    expect(many.locator("#matched")).to_have_text("matched: 20.0%")
    many.get_by_role("link", name="Zoom out").click()
    expect(many.get_by_role("link", name="Zoom out")).to_have_count(0)
    expect(many.locator("#search")).to_have_value(TRAIT_METHOD)
    many.click("#flame", position={"x": 30, "y": 10})
    many.get_by_role("link", name="Overview").click()
    assert settings_of(settled(many)) == {"view": "overview"}


def test_the_theme_is_no_step_and_the_table_has_a_search(many):
    many.get_by_role("link", name="Functions").click()
    many.click("#theme")
    settled(many).fill("#search", TRAIT_METHOD)
    expect(many.locator("tbody a")).to_have_text([TRAIT_METHOD])
    many.go_back()
    expect(many.locator("nav [aria-current]")).to_have_text("Overview")
    expect(many.locator("html")).to_have_attribute("data-theme", "dark")


def test_keys_go_on_from_the_zoomed_frame(hotloupe, many, visit):
    for key in ("ArrowDown", "ArrowDown", " "):
        many.press("#flame", key)
    settled(many).keyboard.press("Enter")
    expect(many.locator("h2.name")).to_contain_text("Reader")

    hotloupe("flame", "-", input=MANY)
    picture = visit("flame.svg")
    for key in ("ArrowUp", "ArrowUp", " "):
        picture.keyboard.press(key)
    assert float(picture.locator(".chosen rect").get_attribute("width")) > 1170
    picture.on("dialog", lambda dialog: dialog.accept(TRAIT_METHOD))
    picture.keyboard.press("/")
    expect(picture.locator("#status")).to_have_text("Matched: 20.0%")


def test_findings_and_waits_follow_the_thread(hotloupe, program, visit):
    hotloupe("wall", program("stalls.c", "gcc"), "held")
    hotloupe("html")
    page = visit("hotloupe.html")
    seen = set()
    for option in page.locator("#thread option").all()[1:]:
        thread = re.search(r"\((\d+)\): [<\d.]+%", option.text_content())[1]
        page.select_option("#thread", option.get_attribute("value"))
        report = hotloupe.json("report", "--thread", thread)
        expect(settled(page).locator(".finding p")).to_have_text([one["text"] for one in report["findings"]])
        expect(page.locator("#waits tbody tr").first).to_contain_text(report["waits"][0]["function"])
        seen.add(page.locator("#waits").inner_text())
    assert len(seen) == 2
    page.locator("#filters a").click()
    expect(page.locator("#filters")).to_have_count(0)


def test_a_heap_page_follows_the_metric(hotloupe, folder, visit):
    (folder / "p.c").write_text(ALLOCATING)
    output("gcc", "-O2", "-g", "p.c", "-o", "p", cwd=folder)
    hotloupe("heap", "./p")
    hotloupe("html")
    page = visit("hotloupe.html")
    page.locator("#sites a", has_text="both").first.click()
    for metric, line in (("bytes", "5"), ("allocations", "6")):
        page.select_option("#metric", metric)
        expect(page.locator("#sites tbody a").first).to_contain_text(f"p.c:{line}")
        longest = page.locator(".source .row", has=page.locator(".bar[style='--share:100%']"))
        expect(longest.locator(".number")).to_have_text(line)


def test_a_function_that_the_frames_hide_has_its_cost_and_callers(hotloupe, program, visit):
    hotloupe("heap", program("long_names.cpp", "g++"), 1)
    hotloupe("html")
    page = visit("hotloupe.html#view=functions&frames=all")
    page.locator("tbody a", has_text="allocator::allocate").first.click()
    cost = page.locator("#cost").text_content()
    page.select_option("#frames", "source")
    expect(page.get_by_text("part of its caller's")).to_be_visible()
    expect(page.locator("#cost")).to_have_text(cost)
    expect(page.locator("#callers tbody tr").first).to_contain_text("allocat")


def test_a_drag_may_pass_the_end_and_what_ignores_it_says_so(hotloupe, program, visit):
    hotloupe("wall", program("stalls.c", "gcc"), "held")
    hotloupe("html")
    page = visit("hotloupe.html")
    box = page.locator("#strip").bounding_box()
    page.mouse.move(box["x"] + 0.505 * box["width"], box["y"] + 9)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 12, box["y"] + 200)
    page.mouse.up()
    expect(page.locator("section", has_text="Longest waits")).to_contain_text("for the whole run")
    assert settings_of(page) == {"view": "overview", "from": "50", "to": "100"}


def test_a_diff_names_its_sides_and_pairs_the_copies(hotloupe, folder, visit):
    for name, (first, second) in {"old": (3, 1), "new": (1, 2)}.items():
        (folder / "p.c").write_text(
            "static inline long spin(long x, long n) {\n while (n--)\n  x = x * x + n;\n return x; }\n"
            f"__attribute__((noipa)) long left(long n) {{ return spin(3, {first} * n); }}\n"
            f"__attribute__((noipa)) long right(long n) {{ return spin(5, {second} * n); }}\n"
            "int main() { return left(50000000) + right(50000000) == 1; }\n"
        )
        output("gcc", "-O2", "-g", "p.c", "-o", "p", cwd=folder)
        hotloupe("cpu", "-o", f"{name}.loupe", "./p")
    text = hotloupe("diff", "old.loupe", "new.loupe", "--focus", "left", "--html", "left.html").stdout
    page = visit("left.html")
    headings = [line[5:] for line in text.splitlines()[:2]]
    assert all("selected, of" in heading for heading in headings)
    expect(page.locator(".side")).to_have_text(
        [f"Old: old.loupe, {headings[0]}", f"New: new.loupe, {headings[1]}"]
    )
    expect(page.locator("main")).to_contain_text("--focus left")

    hotloupe("diff", "old.loupe", "new.loupe", "--html", "both.html")
    page = visit("both.html")
    expect(page.locator("#changes tbody tr").first).to_contain_text(re.compile(r"[−+]\d+%"))
    page.get_by_role("link", name="spin", exact=True).click()
    expect(page.locator("#cost")).to_contain_text(re.compile(r"\d+ ms → \d+ ms \([−+]"))
    for index, host in enumerate(["left", "right"]):
        page.select_option("#copy", str(index))
        expect(page.locator(".listing .controls")).to_contain_text([f"inlined into {host}"] * 2)
        assert page.locator(".source .bar[style='--share:100%']").count() in (1, 2)


def test_a_clicked_line_stays_lit_in_every_column(hotloupe, folder, visit):
    (folder / "f.c").write_text("int f(int x, int *p) {\n *p = x * 77;\n return x + 5;\n}\n")
    builds = ["--with", "gcc -O2", "--with", "clang -O1"]
    hotloupe("asm", "f.c", "f", *builds, "--bytes", "--html", "asm.html")
    page = visit("asm.html")
    page.locator(".source .row", has_text="77").first.click()
    page.mouse.move(0, 0)
    for _ in range(2):
        expect(page.locator(".source .pinned")).to_contain_text(["77", "77"])
        expect(page.locator(".assembly .pinned", has_text="imul")).to_contain_text(["6b", "6b"])
        page.reload()
    hotloupe("asm", "f.c", "f", "--show", "source", "--html", "source.html")
    expect(visit("source.html").locator(".pane")).to_have_class(["pane source"])
    assert "FUNCTION" in hotloupe("asm", "f.c", "--html", "none.html", status=2).stderr


def test_a_bench_page_says_what_the_text_says_and_fits_a_phone(hotloupe, visit):
    text = hotloupe("bench", "--runs", 9, "--clock", "cpu", "--heap", "true", "ls", "--html", "b.html").stdout
    page = visit("b.html")
    page.set_viewport_size({"width": 390, "height": 800})
    assert settled(page).locator("#text").text_content() == text
    expect(page.locator("#headline")).to_contain_text(re.compile("CPU time.*99% confidence"))
    expect(page.locator("#comparisons tbody td").nth(1)).to_have_text("against true")
    expect(page.locator("#rounds tbody tr").last).to_contain_text(re.compile(r"9 rounds[\d,]+ allocations"))
    boxes = [plot.bounding_box() for plot in page.locator("td.plot svg").all()]
    assert len(boxes) == 3 and all(box["x"] + box["width"] <= 390 for box in boxes)


def test_a_bench_page_gives_no_interval_for_too_few_rounds(hotloupe, visit):
    hotloupe("bench", "--runs", 3, "true", "ls", "--html", "b.html")
    expect(visit("b.html").locator("#comparisons")).to_contain_text("(too few rounds)")


def test_a_narrow_page_of_a_trace_marks_the_times_that_mean_little(hotloupe, folder, visit):
    (folder / "p.c").write_text(
        "void tiny(void) {}\nint main(void) { for (int i = 0; i < 999; i++) tiny(); }\n"
    )
    output("gcc", "-g", "p.c", "-o", "p", cwd=folder)
    hotloupe("trace", "--function", "tiny", "./p")
    hotloupe("html", "-o", "t.html")
    page = visit("t.html#view=functions")
    page.set_viewport_size({"width": 390, "height": 800})
    expect(settled(page).get_by_role("cell", name=re.compile(r"^~\d"))).to_be_visible()
    expect(page.locator("main")).to_contain_text("whole run: 999. Functions with probes: 1; without: 0.")


def report_under(hotloupe, page, duration):
    settings = settings_of(page)
    words = ["--frames", settings.get("frames", "source")]
    if "thread" in settings:
        words += ["--thread", re.search(r"\((\d+)\)", page.locator("#thread :checked").text_content())[1]]
    step = duration // 100 + 1
    end = "" if settings.get("to", "100") == "100" else f"{int(settings['to']) * step}ns"
    return hotloupe.json("report", *words, f"--time={int(settings.get('from', 0)) * step}ns-{end}")


def take_random_step(page, chance):
    kinds = ["select", "select", "nav a", "th button", "#filters a", "tbody a", "#flame"]
    kind = chance.choice([one for one in kinds if page.locator(one).count()])
    control = chance.choice(page.locator(kind).all())
    if kind == "select":
        control.select_option(index=chance.randrange(control.locator("option").count()))
    elif kind == "#flame":
        control.click(position={"x": chance.randrange(1100), "y": 10})
    else:
        chance.choice([control.click, control.tap, lambda: control.press("Enter")])()
    settled(page)


def test_a_random_walk_agrees_with_report_and_can_go_back(hotloupe, program, visit):
    duration = hotloupe.record(program("workers.rs", "rustc"))["duration"]
    hotloupe("html")
    page = settled(visit("hotloupe.html"))
    chance = random.Random(1)

    def view():
        return page.url, page.locator("main").inner_text()

    for _ in range(25):
        before, step = view(), page.evaluate("history.state.step")
        take_random_step(page, chance)
        report = report_under(hotloupe, page, duration)
        assert total_of(page) == pytest.approx(report["total"])
        if page.locator("#functions").count():
            expected = {row["name"]: 100 * row["total"] / report["total"] for row in report["functions"]}
            for name, (_, total) in table_of(page).items():
                assert [row["name"] for row in report["functions"]].count(name) > 1 or total == pytest.approx(
                    expected[name], abs=0.101
                )
        after = view()
        page.reload()
        assert (settled(page).url, view()[1]) == after
        if page.evaluate("history.state.step") != step:
            page.go_back()
            assert (settled(page).url, view()[1]) == before
            page.go_forward()
            settled(page)

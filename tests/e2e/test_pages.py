"""The flame graph and the pages, driven in Chromium and checked against `report --json`."""

import re
import xml.etree.ElementTree as ElementTree

import pytest
from playwright.sync_api import expect

from pages import table_of, total_of
from support import ROOT, SAMPLES, shares

slow = pytest.mark.slow
NASTY = (
    b'main;</script><img src=x onerror=alert(1)>;a&b "q" ]]>;'
    b"\x1b[31m\xff\xef\xbf\xbe;\xe6\xbc\xa2\xe5\xad\x97 3\nmain;malloc;fault_[k] 1\n"
)


@slow
def test_the_page_of_a_trace_leads_from_a_function_to_its_slowest_call(hotloupe, program, visit):
    hotloupe("trace", "-o", "t.loupe", program("requests.c", "gcc", "-O2", "-g", "-pthread"), 300)
    reported = {row["name"]: row for row in hotloupe.json("report", "t.loupe")["functions"]}
    hotloupe("html", "t.loupe", "-o", "t.html")
    page = visit("t.html#view=functions")
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(len(reported))
    cells = rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")
    assert {row[7]: int(row[3].replace(",", "")) for row in cells} == {
        name: row["calls"] for name, row in reported.items()
    }

    page.get_by_role("link", name="handle", exact=True).click()
    expect(page.locator("#histogram")).to_be_visible()
    bars = page.locator("#histogram rect title").all_text_contents()
    assert sum(int(text.split()[0].replace(",", "")) for text in bars) == 600
    slowest = page.locator("section", has_text="Slowest calls").locator("tbody tr").first
    expect(slowest).to_contain_text("serve")
    slowest.get_by_role("link").click()
    chart = page.locator("#chart canvas[data-boxes]").first
    chart.hover(position={"x": 500, "y": 30})
    expect(page.locator("#chart-status")).to_contain_text("handle")
    expect(page.locator("#chart-status")).to_contain_text("ms at")


@slow
def test_a_finding_stands_at_its_line_and_opens_to_its_advice(hotloupe, program, visit):
    hotloupe("cpu", program("dispatch.c", "gcc"))
    [finding] = hotloupe.json("explain")["findings"]
    hotloupe("html", "-o", "d.html")
    page = visit("d.html#view=functions")
    page.get_by_role("link", name="interpret", exact=True).click()
    shown = page.locator(".source details.annotation")
    expect(shown.locator("xpath=preceding-sibling::*[1]")).to_contain_text("/ divisor")
    expect(shown.locator("p")).to_be_hidden()
    shown.get_by_text("division:").click()
    expect(shown.locator("p")).to_be_visible()
    expect(shown.locator("p")).to_have_text(finding["text"])


def test_the_svg_is_text_only_and_adds_up(hotloupe, folder):
    hotloupe("flame", "-", "-o", "f.svg", input=NASTY, text=False)
    frames = {group[0].text: group for group in ElementTree.parse(folder / "f.svg").iterfind("{*}g")}
    assert float(frames["</script><img src=x onerror=alert(1)>: 3, 75.0%"][1].get("width")) == pytest.approx(
        0.75 * 1180, abs=1.5
    )
    assert [
        frames[name][1].get("class") for name in ("main: 4, 100.0%", "malloc: 1, 25.0%", "fault: 1, 25.0%")
    ] == ["own", "allocator", "kernel"]
    inverted = ElementTree.fromstring(
        hotloupe("flame", "-", "--inverted", "-o", "-", input=NASTY, text=False).stdout
    )
    assert [group.get("data-name") for group in inverted.iterfind("{*}g[@data-depth='1']")] == [
        "漢字",
        "fault",
    ]


def test_the_svg_is_well_formed_with_a_tiny_frame(hotloupe):
    picture = ElementTree.fromstring(hotloupe("flame", "-", "-o", "-", input="big 9996\ntiny 4\n").stdout)
    assert [group[0].text for group in picture.iterfind("{*}g")][1] == "tiny: 4, <0.1%"


def test_a_narrow_box_keeps_the_functions_own_name(hotloupe):
    picture = ElementTree.fromstring(
        hotloupe("flame", "-", "-o", "-", input="rest 9\nsome_library::detail::parse 1\n").stdout
    )
    assert [group[2].text for group in picture.iterfind("{*}g")] == ["rest", "detail::parse"]


@slow
def test_the_svg_zooms_and_searches(hotloupe, folder, visit):
    (folder / "sample").write_bytes((SAMPLES / "format-1-cpu.loupe").read_bytes())
    hotloupe("flame", "sample")
    page = visit("flame.svg")
    page.on("dialog", lambda dialog: dialog.accept("CHECK"))
    page.click("#search")
    expect(page.locator("#status")).to_have_text(
        f"Matched: {shares(hotloupe.json('report', 'sample'))['checksum']:.1f}%"
    )
    page.click("g[data-name=checksum] rect.inlined")
    assert float(page.locator("g[data-name=checksum] rect").get_attribute("width")) == pytest.approx(
        1179, abs=1
    )
    expect(page.locator("g[data-name=scramble]")).to_be_hidden()


@slow
def test_the_page_agrees_with_report_under_every_filter(hotloupe, program, visit):
    hotloupe("cpu", program("workers.rs", "rustc"))
    hotloupe("html")
    for mode in ("source", "own", "all", "physical"):
        page = visit(f"hotloupe.html#view=functions&frames={mode}")
        expect(page.locator("#frames")).to_have_value(mode)
        report, shown = hotloupe.json("report", "--frames", mode), table_of(page)
        assert total_of(page) == report["total"]
        for row in report["functions"][:3]:
            assert shown[row["name"]] == pytest.approx(
                [100 * row[key] / report["total"] for key in ("self", "total")], abs=0.101
            )
    small = next(
        group for group in hotloupe.json("report", "--by", "thread")["groups"] if group["name"] == "small"
    )
    page.select_option(
        "#thread", label=f"small ({small['id']}): {100 * small['total'] / report['total']:.1f}%"
    )
    expect(page.locator("#total")).to_have_attribute("data-value", str(small["total"]))
    page.go_back()
    expect(page.locator("#total")).to_have_attribute("data-value", str(report["total"]))
    strip = page.locator("#strip").bounding_box()
    page.mouse.move(strip["x"] + 0.5, strip["y"] + 10)
    page.mouse.down()
    page.mouse.move(strip["x"] + 0.495 * strip["width"], strip["y"] + 10)
    page.mouse.up()
    expect(page.locator("#to")).to_have_value("50")
    assert total_of(page) == pytest.approx(
        hotloupe.json("report", f"--time=-{report['duration'] // 2}ns")["total"], abs=1.1e6
    )


@slow
def test_click_zoom_search_keyboard_and_back(hotloupe, folder, visit):
    (folder / "sample").write_bytes((SAMPLES / "format-1-cpu.loupe").read_bytes())
    hotloupe("html", "sample")
    page = visit("hotloupe.html#view=flame&inverted=1")
    page.fill("#search", "checks")
    expect(page.locator("#matched")).to_have_text(
        f"matched: {shares(hotloupe.json('report', 'sample'))['checksum']:.1f}%"
    )
    page.click("#flame[data-boxes]", position={"x": 1150, "y": 10})
    expect(page.get_by_role("link", name="Zoom out")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("link", name="Zoom out")).to_have_count(0)
    expect(page.locator("#search")).to_have_value("checks")
    page.press("#flame[data-boxes]", "ArrowDown")
    page.press("#flame", "Enter")
    expect(page.locator("h2.name")).to_have_text("scramble")
    page.locator(".assembly .row", has_text="imul").hover()
    expect(page.locator(".source .lit")).to_contain_text("x *= 0xbf58476d1ce4e5b9;")
    expect(page.locator("section", has_text="Called from")).to_contain_text("main")


@slow
def test_names_stay_text_and_an_empty_page_is_refused(hotloupe, visit):
    hotloupe("html", "-", input=NASTY, text=False)
    page = visit("hotloupe.html#view=functions")
    expect(page.locator("tbody")).to_contain_text("</script><img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0 and table_of(page)["漢字"] == (75, 75)
    refused = hotloupe(
        "html", "-", "--focus", "nothing", "-o", "empty.html", input=NASTY, text=False, status=1
    )
    assert b"would be empty" in refused.stderr and not (hotloupe.folder / "empty.html").exists()


@slow
def test_a_huge_profile_says_what_was_left_out(hotloupe, folder, visit):
    hotloupe("html", "-", input="".join(f"main;a{i % 400};b{i // 400} {1 + i % 7}\n" for i in range(130_000)))
    page = visit("hotloupe.html")
    expect(page.locator(".remarks")).to_contain_text("10,000 of the lightest stacks")
    assert (
        total_of(page) == sum(1 + i % 7 for i in range(130_000))
        and (folder / "hotloupe.html").stat().st_size < 5e6
    )


@slow
def test_a_page_that_gives_up_its_steps_of_time_says_so_once(hotloupe, visit):
    """Each of 45,000 stacks comes in each tenth of the run."""
    sample = "work 1 {:.6f}: 1000 cpu-clock:\n\t1 b{} (work)\n\t2 a{} (work)\n\n"
    text = "".join(sample.format(1 + i / 1e5, i % 45_000 // 300, i % 300) for i in range(450_000))
    hotloupe("html", "-", input=text)
    remarks = visit("hotloupe.html").locator(".remarks")
    expect(remarks).to_contain_text("it has 1 step of time")
    expect(remarks).not_to_contain_text("10 steps")


@slow
@pytest.mark.xdist_group("csharp")
def test_a_managed_heap_is_an_estimate_with_types_and_collections(cs, folder, visit):
    cs("heap", "-o", "garbage.loupe", "Garbage.cs", "faults")
    report = cs.json("report", "garbage.loupe")
    cs("html", "garbage.loupe", "-o", folder / "garbage.html")
    page = visit("garbage.html")
    expect(page.locator("body")).to_contain_text("estimated from samples")
    expect(page.locator("section", has_text="Types")).to_contain_text("Point, boxed")
    youngest = page.locator("section", has_text="Garbage collections").locator("td").first
    expect(youngest).to_have_text(str(report["heap"]["collections"][0]["count"]))
    page.locator(".finding a").first.click()
    expect(page.locator(".source .pinned .number").first).to_have_text(str(report["findings"][0]["line"]))


@slow
def test_heap_findings_lead_to_their_line_and_diff_shows_what_disappeared(hotloupe, visit):
    hotloupe.as_self = True
    for version in ("naive", "reserved"):
        hotloupe(
            "heap",
            "-o",
            version,
            ROOT / "examples/brackets",
            version,
            11,
            env={"CARGO_TARGET_DIR": str(hotloupe.folder / "target")},
        )
    report = hotloupe.json("report", "naive")
    hotloupe("html", "naive")
    page = visit("hotloupe.html")
    expect(page.locator("svg")).to_contain_text(re.compile(r"peak: [\d.]+ \w+ at [\d.]+ \w+"))
    page.select_option("#metric", "allocations")
    expect(page.locator("#total")).to_have_attribute("data-value", str(report["heap"]["allocations"]))
    page.locator(".finding a").first.click()
    expect(page.locator(".source .pinned .number").first).to_have_text(str(report["findings"][0]["line"]))
    hotloupe("diff", "naive", "reserved", "--html", "diff.html")
    page = visit("diff.html")
    expect(page.locator("polyline")).to_have_count(2)
    page.fill("#search", report["findings"][0]["function"])
    expect(page.locator("#matched")).not_to_have_text("matched: 0%")
    page.locator("tbody a", has_text="brackets::").first.click()
    expect(page.locator("section h2")).to_have_text(["Old", "New"])
    expect(page.locator(".assembly").first).to_contain_text("call")


@slow
def test_asm_and_bench_pages(hotloupe, folder, visit):
    (folder / "f.c").write_text("int triple(int x) { return 3 * x; } /* </script> */\n")
    hotloupe("asm", "f.c", "triple", "--with", "gcc -O2", "--with", "clang -O1", "--html", "asm.html")
    page = visit("asm.html")
    expect(page.locator(".columns .listing")).to_contain_text(["gcc -O2", "clang -O1"])
    expect(page.locator(".source").first).to_contain_text("/* </script> */")
    result = hotloupe.json("bench", "--runs", 12, "true", "sleep 0.03", "--html", "bench.html")
    page = visit("bench.html")
    expect(page.locator("section").first).to_contain_text(f"{result['comparisons'][0]['ratio']:.3f}")
    expect(page.locator("section").nth(1).locator("circle")).to_have_count(24)


@pytest.mark.parametrize(
    "words", ["flame a -o ./a", "html a -o a", "export --to csv a -o a", "diff --html a b"]
)
def test_an_input_is_never_overwritten(hotloupe, words):
    for name in "ab":
        (hotloupe.folder / name).write_text("main;f 1\n")
    assert "overwrit" in hotloupe(*words.split(), status=2).stderr
    assert (hotloupe.folder / "a").read_text() == "main;f 1\n"


def test_a_picture_of_a_cut_off_profile_says_so(hotloupe):
    text = 2 * "prog 1 1.0: 1000 cpu-clock:\n\t10 f+0x1 (/prog)\n\n"
    assert "incomplete" not in hotloupe("flame", "-", "-o", "-", input=text).stdout
    assert "incomplete" in hotloupe("flame", "-", "-o", "-", input=text[:-5]).stdout


@slow
def test_the_page_names_merged_functions(hotloupe, program, visit):
    hottest = hotloupe.record(program("twins.c", "gcc", "-DLINKAGE=static"))["functions"][0]
    remark = f"same code as {hottest['same_code_as'][0]}"
    hotloupe("html", "-o", "p.html")
    page = visit("p.html")
    expect(page.locator("tbody tr").first).to_contain_text(remark)
    page.locator("tbody tr a").first.click()
    expect(page.locator("h2.name + .hint")).to_have_text(remark)


def test_a_lane_or_a_drag_filters_the_other_views(hotloupe, program, visit):
    report = hotloupe.record(program("stalls.c", "gcc"), "held", command="wall")
    hotloupe("html", "-o", "wall.html")
    page = visit("wall.html")
    assert total_of(page) == pytest.approx(report["total"])
    expect(page.locator("tr", has_text="table_lock")).to_contain_text("held by flush")
    page.locator("#timeline a", has_text="helper-0").click()
    expect(page.locator("#timeline a[aria-current]")).to_have_count(1)
    whole_lane = hotloupe.json("report", "--thread", "helper-0")["total"]
    assert total_of(page) == pytest.approx(whole_lane)

    lane = page.locator("#timeline svg").last
    lane.scroll_into_view_if_needed()
    box = lane.bounding_box()
    page.mouse.move(box["x"] + 0.255 * box["width"], box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.745 * box["width"], box["y"] + 5)
    page.mouse.up()
    expect(page.locator("#from")).to_have_value("25")
    assert total_of(page) == pytest.approx(report["duration"] / 2, rel=0.02)
    page.select_option("#lanes", "name")
    expect(page.locator("#timeline a").last).to_have_text("helper-* ×1")

"""The page in headless Chromium."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser import needs_chromium
from tests.reports.hostile import MARKUP
from tests.web.serving import serving

pytestmark = [needs_chromium, pytest.mark.slow]


@pytest.fixture
def visit(browser):
    """Opens a file offline. No page may fetch anything or complain."""
    context = browser.new_context(offline=True)
    surprises = []

    def opened(path, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("request", lambda request: request.is_navigation_request() or surprises.append(request.url))
        page.on("console", lambda message: surprises.append(message.text))
        page.on("pageerror", surprises.append)
        page.goto(Path(path).resolve().as_uri())
        return page

    yield opened
    context.close()
    assert surprises == []


@pytest.fixture
def demo_page(demo):
    return demo[0] / "lake/reports/2026-W51/report.html"


def test_the_demo_prints_families_and_its_reports_path(demo, demo_page):
    assert "GPU out of memory" in demo[1]
    assert f"Report: {demo_page}" in demo[1]


def test_the_page_tells_what_the_sample_plants(visit, demo):
    page = visit(demo[0] / "lake/reports/index.html")
    page.get_by_role("link", name="2026-W51").click()
    expect(page.locator("#actions li")).to_have_count(4)
    expect(page.locator("#actions li").last).to_contain_text("mi355x / unit turned red")
    expect(page.locator("#unexplained")).to_contain_text("mi355x")
    expect(page.locator("#platforms tbody tr")).to_contain_text(["CUDA", "ROCm", "XPU", "MPS", "CPU"])
    expect(page.locator("#changes .badge")).to_contain_text(["new", "new", "returned", "rising", "fixed"])
    expect(page.locator("#changes")).to_contain_text("driver changed from 572.83 to 581.15")
    expect(page.locator("#runners tbody tr")).to_contain_text(["a10g-05"])
    expect(page.locator("#week")).to_contain_text("never seen in CI")
    expect(page.locator("#heat th")).to_contain_text(["CUDA", "ROCm", "XPU", "MPS"])
    expect(page.locator("#coverage tbody tr")).to_have_count(4)
    expect(page.locator("figure svg")).to_have_count(2)


def test_a_family_opens_with_its_excerpt_tests_logs_and_repro(visit, demo_page):
    page = visit(demo_page)
    page.locator("#changes a.family").first.click()
    card = page.locator(".card[open]")
    expect(card.locator("dt")).to_contain_text(["Reports", "On the trunk", "Tests", "Logs", "Reproduce"])
    expect(card.locator(".evidence[open] .excerpt")).to_be_visible()


def test_sorting_and_filtering(visit, demo_page):
    page = visit(demo_page)
    table = page.locator("#week table").first
    for descending in (True, False):
        table.get_by_role("button", name="Hours lost").click()
        hours = [float(cell.get_attribute("data-sort")) for cell in table.locator("[data-label='Hours lost']").all()]
        assert hours == sorted(hours, reverse=descending) != hours[::-1]
    shown = page.locator("#week tbody tr:visible")
    page.get_by_role("searchbox").fill("ALLOCATOR memory")
    expect(shown).to_have_count(2)
    page.get_by_label("Platform").select_option("rocm")
    expect(shown).to_have_count(1)
    page.get_by_label("Trend", exact=True).select_option("new")
    expect(page.get_by_text("No family matches.")).to_be_visible()


def test_the_filter_finds_every_family_on_the_page_by_the_starts_of_words(visit, demo_page):
    page = visit(demo_page)
    box, cards = page.get_by_role("searchbox"), page.locator(".card:visible")
    fixed = page.locator(".change", has=page.locator(".badge.fixed"))
    for words in ("gemm", fixed.get_attribute("data-family")):
        box.fill(words)
        expect(fixed).to_be_visible()
        expect(cards).to_have_count(1)
    box.fill("oom")
    expect(cards).to_have_text([re.compile("GPU out of memory")])
    box.fill("broken")
    assert cards.count() > 0
    assert all("Broken:" in text for text in cards.all_text_contents())


def test_the_address_follows_the_filter_and_the_open_card_and_back_follows_the_address(visit, demo_page):
    page = visit(demo_page)
    page.get_by_role("searchbox").fill("memory")
    shown = page.locator(".card:visible").count()
    page.locator("#week a.family:visible").first.click()
    page.get_by_role("searchbox").fill("cudnn")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("memory")
    card = page.locator(".card:visible:not([open])").last.element_handle()
    card.query_selector("summary").click()
    assert page.url.endswith(f"?words=memory#{card.get_attribute('id')}")
    sent = page.url
    card.query_selector("summary").click()
    assert page.url.endswith("?words=memory")
    page.get_by_role("link", name="All weeks").click()
    page.go_back()
    expect(page.locator(".card:visible")).to_have_count(shown)
    page.goto("about:blank")
    page.goto(sent)
    expect(page.locator(".card[open]")).to_have_count(1)


def test_a_row_opens_the_evidence_from_its_own_platform(visit, demo_page):
    page = visit(demo_page)
    for backend in ("rocm", "cuda"):
        page.locator(f"#week [data-platform={backend}]").get_by_role("link", name="Invalid launch").click()
        expect(page.locator(".card[open] .evidence[open]")).to_have_id(re.compile(f"-{backend}$"))
        expect(page.locator(".card[open] > summary")).to_be_in_viewport()
        logs = page.locator(".card[open] .evidence[open] dt:text-is('Logs') + dd a.outside").all_text_contents()
        assert logs
        assert all(backend in name for name in logs)


def test_no_link_between_the_files_is_dead_and_a_download_names_its_week(visit, demo_page):
    page = visit(demo_page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Excel").click()
    assert download.value.suggested_filename == "failmine-2026-W51.xlsx"
    for opened in (page, visit(demo_page.parent.with_name("index.html"))):
        for link in map(urlsplit, opened.evaluate("[...document.links].map(link => link.href)")):
            if link.scheme == "file":
                target = Path(unquote(link.path)).read_bytes()
                assert not link.fragment or f'id="{link.fragment}"'.encode() in target


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_spills_over_the_side(visit, demo_page, width):
    page = visit(demo_page, width)
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate("[...document.querySelectorAll('pre')].every(one => one.scrollWidth <= one.clientWidth)")


def test_text_from_logs_stays_text_and_links_are_web_links(visit, hostile_lake):
    for page in (visit(hostile_lake / "reports/2026-W10/report.html"), visit(hostile_lake / "reports/index.html")):
        expect(page.locator("img, [onclick], [onerror]")).to_have_count(0)
        expect(page.locator("main")).to_contain_text(MARKUP[:40] if "index" not in page.url else "2 of 3 jobs")
        assert set(page.evaluate("[...document.links].map(link => link.protocol)")) <= {"file:", "https:"}


def test_the_page_has_a_dark_theme(visit, demo_page):
    page, colours = visit(demo_page), set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.querySelector('.panel')).backgroundColor"))
    assert len(colours) == 2


def test_a_served_report_links_to_its_families_and_logs(browser, demo):
    with serving(demo[0] / "lake") as site:
        for link, target in (("Open in the explorer", "/families/"), ("line ", "/documents/")):
            page = browser.new_page()
            page.goto(f"{site.url}/reports/2026-W51/report.html")
            page.locator("#changes a.family").first.click()
            with page.expect_response(re.compile(target), timeout=120_000) as answered:
                page.locator(".card[open]").get_by_role("link", name=link).first.click(no_wait_after=True)
            assert answered.value.status == 200
            page.close()


def test_on_a_phone_no_column_of_the_platforms_is_out_of_view(visit, demo_page):
    box = visit(demo_page, width=390).locator("#platforms").bounding_box()
    assert box["x"] + box["width"] <= 390

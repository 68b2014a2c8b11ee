"""The page in headless Chromium."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.reports.hostile import MARKUP, mine_hostile

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "CI must test the page: install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=[*QUIET, "--host-resolver-rules=MAP * ~NOTFOUND"]
        )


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
    expect(page.locator("#summary li")).to_have_count(5)
    expect(page.locator("#changes .trend")).to_have_text(["new", "new", "returned", "rising", "fixed"])
    expect(page.locator("#changes")).to_contain_text("The driver went from 572.83 to 581.15")
    expect(page.locator("#runners tbody tr")).to_contain_text(["a10g-05"])
    expect(page.locator("#week")).to_contain_text("never seen in CI")
    expect(page.locator("#heat th")).to_contain_text(["CUDA", "ROCm", "XPU", "MPS"])
    expect(page.locator("#coverage tbody tr")).to_have_count(4)
    expect(page.locator("figure svg")).to_have_count(2)


def test_a_family_opens_with_its_excerpt_tests_logs_and_repro(visit, demo_page):
    page = visit(demo_page)
    page.locator("#changes a.family").first.click()
    card = page.locator(".card[open]")
    expect(card.locator("dt")).to_contain_text(["Onset", "Tests", "Logs", "Reports", "Reproduce"])
    expect(card.locator("pre")).to_be_visible()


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


@pytest.mark.parametrize("width", [360, 1280])
def test_nothing_spills_over_the_side(visit, demo_page, width):
    page = visit(demo_page, width)
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_text_from_logs_stays_text_and_links_are_web_links(visit, failmine):
    mine_hostile(failmine)
    report = failmine("report").out.strip()
    for page in (visit(report), visit("lake/reports/index.html")):
        expect(page.locator("img, [onclick], [onerror]")).to_have_count(0)
        expect(page.locator(".summary")).to_contain_text(MARKUP[:40])
        assert set(page.evaluate("[...document.links].map(link => link.protocol)")) <= {"file:", "https:"}

"""The one quick test in Chromium. The others are in test_pages.py, and are marked slow."""

from playwright.sync_api import expect

from tests.browser import needs_chromium
from tests.made_up import ILLEGAL_ACCESS


@needs_chromium
def test_the_keys_lead_from_the_queue_to_a_log_and_back(site, page):
    page.goto(site.url + "/?project=kiln")
    for key in ("j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_contain_text("Illegal memory access")
    expect(page.locator("main")).to_contain_text("last good 151515151515, first bad 161616161616")
    page.wait_for_load_state()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".line.chosen")).to_contain_text(ILLEGAL_ACCESS)
    page.go_back()
    page.go_back()
    expect(page).to_have_url(site.url + "/?project=kiln")
    page.keyboard.press("/")
    page.keyboard.type("out of memory")
    page.keyboard.press("Enter")
    expect(page.locator("article h3").first).to_contain_text("out of memory")

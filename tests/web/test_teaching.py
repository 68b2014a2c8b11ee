"""Teaching in the explorer."""

import pytest
from playwright.sync_api import expect

from tests.browser import needs_chromium
from tests.teaching.logs import DRIFT, OTHER_DRIFT, job, log, stored
from tests.web.serving import serving

MARKUP = "the <b>oven</b> is cold"
LAST = 33


@pytest.fixture
def lake(failmine, tmp_path):
    endings = (MARKUP, DRIFT, OTHER_DRIFT)
    jobs = (
        job(f"j{day}", log("x").replace("##[error]", f"{last}\n##[error]"), day) for day, last in enumerate(endings, 1)
    )
    stored(failmine, tmp_path, *jobs)
    return tmp_path / "lake"


def test_the_largest_group_comes_first_and_a_lesson_takes_it_off_the_list(lake):
    with serving(lake) as site:
        groups = site.json("/teach")["groups"]
        assert [(group["jobs"], group["ending"].split("\n")[-1]) for group in groups] == [(2, OTHER_DRIFT), (1, MARKUP)]
        assert "<b>oven" not in site.get("/teach").text
        path = site.log_path("j2") + "/teach"
        assert site.json(path, line=LAST)["total"] == 2
        assert site.post(path, {"line": 999}).status_code == 400
        assert site.post(path, {"line": LAST, "by": "ada"}).status_code == 303
        after = site.json("/teach")
        assert (after["total_jobs"], after["lessons"][0]["made_by"]) == (1, "ada")
        assert site.post("/teach/undo", {"number": 1}).status_code == 303
        assert site.json("/teach")["total_jobs"] == 3
    with serving(lake, is_read_only=True) as site:
        assert site.post(path, {"line": LAST}).status_code == 403
        assert "This is the cause" not in site.get(site.log_path("j2")).text


@pytest.mark.slow
@needs_chromium
def test_the_keys_alone_teach_a_cause(lake, page):
    with serving(lake) as site:
        page.goto(site.url + "/teach")
        page.keyboard.press("j")
        page.keyboard.press("Enter")
        expect(page.locator(".line.chosen")).to_contain_text(OTHER_DRIFT)
        expect(page.locator(".line.chosen").get_by_role("link", name="This is the cause")).to_be_visible()
        page.keyboard.press("c")
        expect(page.locator(".confirm")).to_contain_text("It changes 2 stored jobs.")
        expect(page.locator("[name=by]")).to_be_focused()
        page.keyboard.type("ada")
        page.keyboard.press("Enter")
        expect(page.locator(".notice.done")).to_contain_text("Lesson 1 is taught.")
        expect(page.locator(".places")).to_contain_text("Lesson 1, by ada")
        page.get_by_role("button", name="Undo").click()
        expect(page.locator("h1")).to_have_text("3 jobs with no sure cause, in 2 groups")

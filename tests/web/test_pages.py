"""Each screen and each correction in Chromium."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser import needs_chromium
from tests.made_up import ILLEGAL_ACCESS, traceback
from tests.web.history import MARKUP, line_of
from tests.web.serving import serving

pytestmark = [needs_chromium, pytest.mark.slow]


def assert_markup_is_text(page):
    assert page.locator("main img, [onerror], [onclick], a[href^='javascript:'], a[href^='data:']").count() == 0, (
        page.url
    )
    assert page.title() != "hit"


def correct(page, menu, button, **texts):
    page.locator("summary").get_by_text(menu, exact=True).click()
    form = page.locator(".menu[open]")
    for name, text in texts.items():
        form.locator(f"[name={name}]").fill(text)
    with page.expect_navigation():
        form.get_by_role("button", name=button).click()
    assert_markup_is_text(page)


def undo(page):
    with page.expect_navigation():
        page.locator(".done").get_by_role("button", name="Undo").click()
    expect(page.locator(".done")).to_contain_text("Undid correction")


def test_every_screen_shows_markup_as_text_and_fits_a_phone_in_the_dark(site, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    family, log = site.family_path(MARKUP), site.log_path(MARKUP)
    project = site.get("/reports", params={"project": MARKUP}).url.partition("?")[2]
    marked = ["/", "/?by=project", "/jobs", family, log, f"/grid?{project}", "/search?q=onerror", "/runners"]
    marked += ["/job-health"]
    marked += ["/search?q=onerror&in=logs", "/verdict", "/verdict?pr=8", f"/families/{project.replace('%2F', '')}"]
    for path in [*marked, "/tests", "/sources", "/reports", "/search"]:
        page.goto(site.url + path)
        assert_markup_is_text(page)
        assert path not in marked or "onerror=" in page.inner_text("main"), path
        assert not re.search(r"\s--[a-z]|\bproblem", page.inner_text("main")), path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 19, 24)"


def test_filters_live_in_the_address_and_back_restores_them(site, page):
    page.goto(site.url + "/?days=all")
    everything = page.inner_text("h1")
    page.get_by_label("Project", exact=True).select_option("kiln")
    expect(page).to_have_url(re.compile(r"days=all&project=kiln"))
    page.get_by_label("Job name").fill("big")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("3 failed jobs: 1 family")
    page.get_by_role("link", name="New 0").click()
    expect(page.locator(".empty")).to_contain_text("No family is new")
    for _ in range(3):
        page.go_back()
    expect(page.locator("h1")).to_have_text(everything)
    expect(page.get_by_label("Project", exact=True)).to_have_value("")


def test_a_log_opens_at_its_cause_and_fetches_the_rest_on_request(site, page):
    page.goto(site.url + site.log_path("long"))
    chosen = page.locator(".line.chosen")
    expect(chosen).to_contain_text("no CUDA-capable device")
    expect(chosen).to_be_in_viewport()
    expect(page.locator(".places [aria-current]")).to_contain_text("main cause")
    handled = line_of("no cached tiles")
    assert page.locator(f"#L{handled}").count() == 0
    page.keyboard.press("n")
    expect(chosen).to_contain_text("no cached tiles")
    expect(chosen).to_be_in_viewport()
    expect(page).to_have_url(re.compile(f"line={handled}$"))

    page.locator(f"#L{handled + 2} > a").click(modifiers=["Shift"])
    page.reload()
    expect(chosen).to_have_count(3)
    page.keyboard.press("p")
    expect(chosen).to_contain_text("no CUDA-capable device")
    shown = page.locator(".line").count()
    page.locator("[open] .gap a").last.click()
    expect(page.locator(".line")).to_have_count(shown + 500)

    page.locator("summary", has_text="./setup.sh").click()
    expect(page.locator("#L2 .green")).to_have_text("all set")
    expect(page.locator("#L3")).to_contain_text(MARKUP)
    assert_markup_is_text(page)


def test_find_reaches_folded_lines(site, page):
    page.goto(site.url + site.log_path("long"))
    page.keyboard.press("/")
    page.keyboard.type("needle")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("aside h2")).to_have_text("2 matching lines")
    page.keyboard.press("n")
    expect(page.locator(".chosen .found")).to_have_text("NEEDLE")
    expect(page.locator(".chosen")).to_be_in_viewport()


def test_find_counts_every_match_and_the_keys_lead_on_to_its_next_page(site, page):
    page.goto(f"{site.url}{site.log_path('long')}?find=of+training&line={line_of('step 299 of')}")
    expect(page.locator("aside h2")).to_have_text("3,000 matching lines")
    page.keyboard.press("n")
    expect(page.locator(".line.chosen")).to_contain_text("step 300 of")
    expect(page.locator(".pager")).to_contain_text("301 to 600 of 3,000")


def test_the_arrow_keys_choose_lines_across_a_folded_step(site, page):
    page.goto(f"{site.url}{site.log_path('long')}?line=4")
    page.keyboard.press("l")
    page.keyboard.press("ArrowUp")
    expect(page.locator("#L3 > a")).to_be_focused()
    page.keyboard.press("Shift+ArrowUp")
    expect(page.locator(".line.chosen")).to_have_count(2)
    expect(page).to_have_url(re.compile("line=2-3$"))


def test_a_linked_line_is_in_view_on_a_phone(site, page):
    page.set_viewport_size({"width": 360, "height": 560})
    for link in ("", "?line=1500", "#L2"):
        page.goto(site.url + site.log_path("long") + link)
        expect(page.locator(".line.chosen")).to_be_in_viewport(ratio=0.9)


def test_a_failed_fetch_says_so_in_view_and_can_be_tried_again(site, page):
    page.goto(site.url + site.log_path("long"))
    page.route("**/lines?*", lambda route: route.fulfill(status=408), times=1)
    page.keyboard.press("n")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_contain_text("could not be fetched")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".line.chosen")).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_mark_of_the_grid_opens_its_log(site, page):
    page.goto(site.url + "/grid?project=kiln")
    expect(page.locator("h1")).to_have_text("3 jobs are red on main")
    page.locator("tr", has_text="Illegal memory access").locator(".mark").last.click()
    expect(page).to_have_url(re.compile(site.log_path("unit-16")))


def test_the_arrow_keys_reach_the_cells_of_the_grid(site, page):
    page.goto(site.url + "/grid?project=kiln&job=unit")
    for key in ("j", "ArrowRight", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".mark:focus")).to_have_count(1)
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(site.log_path("unit-18")))


def test_a_phone_shows_the_grids_job_names_whole(site, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(site.url + "/grid?" + urlencode({"project": MARKUP}))
    name = page.locator(".job th a")
    expect(name).to_contain_text(MARKUP)
    assert name.evaluate("link => link.scrollWidth <= link.clientWidth && link.scrollHeight <= link.clientHeight")


def test_the_platform_control_narrows_the_queue(forged, page):
    page.goto(forged.url + "/?project=forge")
    page.get_by_label("Platform").select_option("ROCm")
    expect(page.locator("h1")).to_contain_text("6 failed jobs")
    page.get_by_role("link", name="List the red jobs").click()
    expect(page.locator("h1")).to_have_text("6 red jobs")


def test_a_pull_request_and_a_pasted_log_get_their_verdicts(site, page):
    page.goto(site.url + "/verdict")
    page.get_by_role("link", name="#7").click()
    expect(page.locator(".finding-new")).to_contain_text("tile_size")
    expect(page.locator(".finding-broken_on_trunk")).to_contain_text("Illegal memory access")
    page.get_by_role("link", name="Paste a log", exact=True).click()
    page.get_by_label("Log", exact=True).fill(traceback(ILLEGAL_ACCESS, "attend") + traceback(f"OSError: {MARKUP}"))
    page.get_by_label("Pull request").fill("7")
    page.get_by_role("button", name="Look it up").click()
    expect(page.locator("#matches")).to_contain_text("Seen before Illegal memory access")
    assert_markup_is_text(page)
    page.locator("#matches a").first.click()
    expect(page.locator("#error")).to_be_visible()
    page.go_back()
    expect(page.locator(".answer")).to_be_visible()


def test_a_weekly_report_opens_inside_its_sandbox(site, page):
    page.goto(site.url + "/reports")
    page.get_by_role("link", name="2026-W12").click()
    expect(page.locator("body")).to_contain_text("Illegal memory access")
    assert page.evaluate("origin") == "null"
    page.locator("input[type=search]").fill("illegal")
    expect(page).to_have_url(re.compile("illegal"))
    with page.expect_download() as started:
        page.locator("a[href$='.xlsx']").first.click()
    assert started.value.suggested_filename == "failmine-2026-W12.xlsx"


def test_the_token_is_asked_for_once_and_the_address_kept(site, page):
    with serving(site.lake, token="a-long-made-up-token") as shared:
        address = f"{shared.url}{site.log_path('long')}?find=step#L2"
        page.goto(address)
        for token in ("a-wrong-token", "a-long-made-up-token"):
            page.get_by_label("Token").fill(token)
            with page.expect_navigation():
                page.keyboard.press("Enter")
        expect(page).to_have_url(address)
        expect(page.locator(".line.chosen")).to_contain_text("all set")
        # The page may still be loading its icon, so it goes before its server.
        page.close()


def test_assign_link_note_rename_resolve_mute_and_undo(own_site, page, failmine):
    page.goto(own_site.url + own_site.family_path("unit-19"))
    correct(page, "Assign", "Assign it", text=MARKUP, by=f"Zoë {MARKUP}")
    expect(page.locator(".heading")).to_contain_text(f"Owner: {MARKUP}")
    correct(page, "Link", "Link it", text="javascript:alert(2)")
    correct(page, "Note", "Add the note", text=f"see https://tracker.example/1. {MARKUP}")
    expect(page.locator("#activity a[href='https://tracker.example/1']")).to_be_visible()
    correct(page, "Rename", "Rename it", text=MARKUP)
    expect(page.locator("h1")).to_have_text(MARKUP)
    correct(page, "Resolve", "Resolve it")
    expect(page.locator(".heading .badge")).to_have_text("resolved")
    correct(page, "Mute", "Mute it", until="7d")
    assert own_site.json("/")["tabs"]["muted"] == 1
    undo(page)
    assert own_site.json("/")["tabs"]["muted"] == 0
    correct(page, "Mute", "Mute it")
    for reversal, menu in (("Unmute", "#mute"), ("Reopen", "#resolve")):
        page.get_by_role("button", name=reversal).click()
        expect(page.locator(menu)).to_be_visible()
    made = failmine("family", "list", "--format", "jsonl").rows
    assert [row["action"] for row in made] == ["assign", "link", "note", "rename", "resolve", "mute", "mute"]
    assert [bool(row["undone_at"]) for row in made] == [False] * 4 + [True] * 3
    assert {row["made_by"] for row in made} == {made[-1]["undone_by"]} == {f"Zoë {MARKUP}"}


def test_merge_and_both_kinds_of_split(own_site, page):
    kept, other = own_site.family_path("unit-19"), own_site.family_path("pr-lint")
    page.goto(own_site.url + kept)
    correct(page, "Merge", "Merge them", families=own_site.url + other)
    expect(page.locator("#occurrences h2")).to_have_text("6 occurrences")
    page.goto(own_site.url + other)
    expect(page.locator(".notice")).to_contain_text("is a retired id")

    page.locator(".signature", has_text="tile_size").get_by_role("checkbox").check()
    page.locator("#grouping button").click()
    expect(page.locator("#grouping .problem")).to_contain_text("merged on purpose")
    page.locator("#activity").get_by_role("button", name="Undo").click()
    expect(page.locator("#occurrences h2")).to_have_text("5 occurrences")
    correct(page, "Split", "Show what would move", since="2026-03-20")
    expect(page.locator("#leaving h2")).to_have_text("To move: 3 failures in 3 occurrences")
    assert own_site.json(kept)["total_occurrences"] == 5
    page.get_by_role("button", name="Split them off").click()
    expect(page.locator("#occurrences h2")).to_have_text("2 occurrences")
    page.get_by_role("link", name="Open the new family").click()
    expect(page.locator("#occurrences h2")).to_have_text("3 occurrences")

    page.goto(own_site.url + own_site.family_path("big-1"))
    page.locator(".signature", has_text="HIP").get_by_role("checkbox").check()
    page.locator("#grouping button").click()
    page.get_by_role("button", name="Split them off").click()
    expect(page.locator("#occurrences h2")).to_have_text("2 occurrences")


def test_a_refused_correction_says_why_and_keeps_what_was_typed(site, page):
    page.goto(site.url + site.family_path("unit-19"))
    page.get_by_text("Resolve", exact=True).click()
    page.get_by_label("Fixed by commit").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator(".menu[open] .problem")).to_contain_text("is not a commit")
    expect(page.get_by_label("Fixed by commit")).to_have_value(MARKUP)
    assert_markup_is_text(page)
    page.keyboard.press("Escape")
    expect(page.locator(".menu[open]")).to_have_count(0)

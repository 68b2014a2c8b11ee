"""Every filter narrows every count, links land where they point, and paging reaches everything."""

import re

import pytest

from mining.analytics.search import SAME_ERRORS
from mining.assets import knowledge
from mining.patterns import compiled
from tests.analytics.history import at
from tests.web import forge
from tests.web.forge import COMMITS, OLD_BREAK, sha


def entries(queue):
    return [entry for platform in queue["platforms"] for entry in platform["problems"]]


@pytest.mark.parametrize(
    ("filters", "failed_jobs", "unexplained", "listed"),
    [
        ({}, 11, 2, "aa dd dd ee ff"),
        ({"platform": "ROCM"}, 6, 2, "aa dd"),
        ({"platform": "ascend"}, 1, 0, "ff"),
        ({"platform": "rocm", "owner": "@ANA"}, 2, 0, "dd"),
        ({"owner": "nobody"}, 0, 0, ""),
        ({"show": "Unowned", "platform": "rocm"}, 2, 0, "aa"),
        ({"show": "muted"}, 1, 0, "muted"),
        ({"gpu": 1}, 10, 2, "aa dd dd ff"),
        ({"job": "ci / UNIT"}, 2, 0, "aa"),
        ({"job": "Nightly / unit, shard 2"}, 1, 0, "dd"),
        ({"job": "unit"}, 3, 0, "aa dd"),
        ({"job": "unit*", "platform": "rocm"}, 4, 0, "aa dd"),
        ({"test": "TEST_ADD"}, 2, 0, "aa"),
        ({"test": "_add"}, 4, 0, "aa dd"),
        ({"branch": "MAIN", "run": "run-2", "platform": "cpu"}, 1, 0, "ee"),
    ],
    ids=str,
)
def test_a_filter_narrows_the_headline_the_tabs_and_the_red_jobs(forged, filters, failed_jobs, unexplained, listed):
    queue, jobs = (forged.json(path, project="FORGE", **filters) for path in ("/", "/jobs"))
    assert sorted(entry["family_id"] for entry in entries(queue)) == listed.split()
    assert queue["tabs"][filters.get("show", "all").lower()] == len(set(listed.split()))
    assert queue["headline"].startswith(f"{failed_jobs} failed job")
    assert (jobs["total"], len(jobs["jobs"])) == (failed_jobs, failed_jobs)
    assert queue["totals"]["unexplained_jobs"] == jobs["tabs"]["unexplained"] == unexplained
    assert sum(job["category"] == "unexplained" for job in jobs["jobs"]) == unexplained


def test_the_queue_shows_its_platforms_notes_and_accelerators_and_links_each_count_to_a_list(forged):
    page = forged.get("/?project=forge").text
    assert '<option value="other">Ascend</option>' in page
    assert "Asked the vendor" in page
    assert not re.search(r"\s--[a-z]|[Pp]roblem(?!s)", page)
    for words, count in (("2 unexplained", 2), ("1 only partly explained", 1)):
        link = re.search(f'href="([^"]*)">{words}<', page)[1].replace("&amp;", "&")
        assert len(forged.get(f"{link}&format=json").json()["jobs"]) == count
    assert forged.json("/jobs", runner="box-1")["total"] == 2


def test_the_queue_has_the_jobs_that_turned_red_even_with_no_cause(forged):
    def changed(**filters):
        found = forged.json("/", project="forge", **filters)["job_changes"]
        return sorted(job["job_name"] for each in found["breaks"] for job in each["jobs"]), found

    names, found = changed()
    assert names == ["docs", "quiet", "unit", "unit-long"]
    assert [job["job_name"] for job in found["recovered"]] == ["npu"]
    assert sorted(job["job_name"] for job in found["staying_red"]) == ["cut", "unit"]
    assert changed(platform="rocm", show="unowned")[0] == ["quiet", "unit"]
    assert changed(job="CI / unit")[0] == ["unit"]


def test_a_job_whose_log_gives_no_reason_is_not_also_counted_as_partly_explained(forged):
    for only, name in (("status_only", "vague"), ("unaccounted", "cut")):
        found = forged.json("/jobs", project="doubts", only=only)
        assert (found["total"], [job["job_name"] for job in found["jobs"]]) == (1, [name])


def test_the_grid_and_the_queue_tell_of_the_same_break_and_the_queue_links_its_cause(forged):
    title = "steady turned red on 2026-05-25 (CUDA)"
    assert forged.json("/grid", project="doubts")["changes"][0]["headings"] == [title]
    page = forged.get("/?project=doubts").text
    assert title in page
    assert 'Cause: <a class="id" href="/families/broke">broke</a>' in page


def test_a_familys_occurrences_take_a_jobs_name_as_it_is_shown(forged):
    assert [forged.json("/families/dd", job=name)["total_occurrences"] for name in ("ci / unit-long", "unit")] == [2, 1]


def test_runners_are_counted_and_suspected_in_the_window(forged):
    def of_week(week):
        found = forged.json("/runners", project="fleet", since=at(week).date(), until=at(week + 1).date())
        return [row["failed_jobs"] for row in found["runners"][:1]], [
            row["failed_in_window"] for row in found["suspects"]
        ]

    assert [of_week(week) for week in (1, 5, 9)] == [([12], [12]), ([], []), ([3], [3])]


def test_older_and_newer_reach_every_commit_of_the_grid_once(forged):
    pages = [forged.json("/grid", project="long", green=1)["commits"]]
    while older := pages[-1][0]["older_code"]:
        pages.append(forged.json("/grid", project="long", commit=older)["commits"])
    assert sorted(row["commit"] for page in pages for row in page) == [sha(number) for number in range(COMMITS)]
    assert [page[0]["newer_code"] for page in pages] == [None, pages[0][0]["code"], pages[1][0]["code"]]


def test_the_grid_opens_at_a_familys_commits_and_says_what_changed_there(forged):
    grid = forged.json("/grid", family="old")
    ((family,),) = (job["families"] for job in grid["jobs"])
    assert sorted(grid["commits"][int(place)]["commit"] for place in family["marks"]) == list(map(sha, OLD_BREAK))
    (change,) = grid["changes"]
    assert grid["commits"][change["place"]]["commit"] == sha(OLD_BREAK[0])
    assert [each["commits"] for each in change["families"]] == [f"last good {sha(29)}, first bad {sha(30)}"]
    assert "Driver changed from 550 to 570" in forged.get("/grid?family=old").text


def test_a_job_that_no_longer_runs_is_not_counted_as_red(forged):
    grid = forged.json("/grid", project="long")
    assert (grid["red_now"], {job["name"]: job["is_retired"] for job in grid["jobs"]}) == (
        1,
        {"long": False, "dropped": True},
    )


def test_where_no_pass_is_stored_the_grid_begins_with_the_latest_failure(forged):
    assert [job["name"] for job in forged.json("/grid", project="reds")["jobs"]] == ["lately", "often"]


def test_two_machines_side_by_side_are_no_retry(forged):
    (job,) = forged.json("/grid", project="long", job="long")["jobs"]
    assert [(cell["outcome"], cell["attempts"]) for cell in job["cells"][:2]] == [("failed", 2), ("retried", 2)]


def test_paging_reaches_every_log_of_one_time_and_a_line_names_its_own_family(forged):
    first = forged.json("/search", q="second error", **{"in": "logs"})["texts"]
    link = re.search(r'href="([^"]*)" rel="next"', forged.get("/search?q=second+error&in=logs").text)[1]
    rest = forged.get(f"/search{link.replace('&amp;', '&')}&format=json").json()["texts"]
    lines = first["lines"] + rest["lines"]
    assert len({line["document_id"] for line in lines}) == len(lines) == forge.SAME_TIME_LOGS
    assert {line["family_id"] for line in lines} == {"second"}
    assert forged.json("/search", q="starting", **{"in": "logs"})["texts"]["lines"][0]["family_id"] is None


def test_paging_reaches_every_family_that_a_search_finds(forged):
    pages = [forged.json("/search", q="wide", project="TEXTS", page=number) for number in (1, 2)]
    assert len({row["family_id"] for page in pages for row in page["families"]}) == pages[0]["total"] == 55


@pytest.mark.parametrize("words", ["SIGSEGV", "exit code 139", "segfault"])
def test_any_name_of_a_signal_finds_the_families_that_use_another(forged, words):
    assert {"segv", "code"} <= {row["family_id"] for row in forged.json("/search", q=words)["families"]}


def test_each_name_of_an_error_matches_its_example_and_no_other_errors():
    errors = knowledge(SAME_ERRORS)["error"]
    for error, (pattern, example) in [(each, entry) for each in errors for entry in each["patterns"]]:
        assert compiled(pattern).search(example), pattern
        takers = [each for each in errors if any(compiled(other).search(example) for other, _ in each["patterns"])]
        assert takers == [error]
        assert not compiled(pattern).search("exit code 1390 at line 139")

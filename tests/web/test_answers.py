"""What each screen answers as JSON, held against the command line's answer."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from mining.config import load_config
from mining.lake.lake import Lake
from mining.present import phrases
from mining.web.visits import Fields, window_of
from tests.made_up import ILLEGAL_ACCESS, job, mine, report, traceback
from tests.web.history import BROKEN_FROM, COMMITS, commit, line_of, long_log
from tests.web.serving import serving

SCREENS = ["/", "/jobs", "/grid", "/search?q=memory", "/search?q=a&in=logs", "/verdict", "/verdict?pr=1", "/runners"]


def problems(queue):
    return [problem for platform in queue["platforms"] for problem in platform["problems"]]


def test_the_queue_has_the_headline_and_rows_of_top(site, failmine):
    queue = site.json("/", days="all", sort="incidents", project="kiln")
    top = ("top", "--all", "--project", "kiln", "--lake", site.lake)
    assert queue["headline"] == failmine(*top).out.splitlines()[0]
    facts = ("family_id", "incidents", "rate", "state")
    assert [[row[name] for name in facts] for row in problems(queue)] == [
        [row[name] for name in facts] for row in failmine(*top, "--format", "jsonl").rows
    ]
    assert all(sum(row["trend"]) == row["incidents"] for row in problems(queue))


def test_the_queue_opens_on_the_last_week_of_data_and_a_past_window_as_it_stood(site):
    broken, old = site.job("unit-19")["family_id"], site.job("big-1")["family_id"]
    assert broken in {row["family_id"] for row in problems(site.json("/", show="new"))}
    assert old not in {row["family_id"] for row in problems(site.json("/"))}
    past = problems(site.json("/", until="2026-03-06", project="kiln"))
    assert [(row["family_id"], row["state"], row["incidents"]) for row in past] == [(old, "active", 2)]


def test_a_window_starts_at_the_minute_that_the_page_shows():
    newest = datetime(2026, 4, 28, 6, 0, 5, tzinfo=UTC)
    projects = [{"project": "kiln", "newest_job": newest, "newest": newest, "oldest": None}]
    assert window_of(Fields([]), projects).since == datetime(2026, 4, 21, 6, tzinfo=UTC)


def test_unexplained_jobs_are_listed_apart(site):
    assert [row["external_id"] for row in site.json("/jobs", only="unexplained")["jobs"]] == ["silent"]
    assert site.json("/jobs")["total"] == site.json("/")["totals"]["failed_jobs"]
    assert site.json(site.log_path("silent"))["line_count"] is None


def test_teaching_counts_the_jobs_that_have_no_log(site):
    assert site.json("/teach")["jobs_without_log"] == 1
    assert "1 job with no stored log" in site.get("/teach").text


def test_pull_requests_are_counted_and_paged(site):
    found = site.json("/verdict", days="all")["pull_requests"]
    assert found[0]["total"] == len(found)
    assert site.json("/verdict", days="all", page=2)["pull_requests"] == []
    assert site.json("/verdict", until="2026-01-01")["pull_requests"] == []


def test_a_family_has_the_details_of_show_and_every_occurrence(site, failmine):
    family = site.json(site.family_path("unit-19"))
    (shown,) = failmine("show", family["family_id"], "--format", "jsonl", "--lake", site.lake).rows
    assert family["details"] == {topic: shown[topic] for topic in family["details"]}
    assert sum(family["history"]["incidents"]["cuda"]) == family["total_occurrences"] == COMMITS - BROKEN_FROM + 1
    one_day = site.json(site.family_path("unit-19"), since="2026-03-19", until="2026-03-20")
    assert [row["external_id"] for row in one_day["occurrences"]] == ["unit-17"]


def test_the_grid_shows_where_a_break_began_and_what_passed_on_retry(site):
    grid = site.json("/grid", project="kiln")
    assert [row["commit"] for row in grid["commits"]] == [commit(number) for number in reversed(range(COMMITS))]
    jobs = {row["name"]: row for row in grid["jobs"]}
    assert "lint" not in jobs
    red = COMMITS - BROKEN_FROM
    assert [cell["outcome"] for cell in jobs["unit"]["cells"]] == ["failed"] * red + ["passed"] * BROKEN_FROM
    assert [sorted(map(int, family["marks"])) for family in jobs["unit"]["families"]] == [list(range(red))]
    assert jobs["big"]["cells"][COMMITS - 1 - 3]["outcome"] == "retried"


def test_a_verdict_and_a_paste_answer_as_the_commands_do(site, failmine, tmp_path):
    options = ("--lake", site.lake, "--format")
    told = failmine("verdict", "--pr", 7, *options, "json", code=3).out
    assert site.json("/verdict", pr=7)["verdict"]["headline"] in told
    findings = site.json("/verdict", pr=7)["verdict"]["findings"]
    (excused,) = (one for one in findings if one["verdict"] == "broken_on_trunk")
    witness = excused["untrusted"]["witness"]["document_id"]
    assert f"/documents/{witness}?line={excused['witness_line']}" in site.get("/verdict?pr=7").text
    log = traceback(ILLEGAL_ACCESS, "attend")
    (tmp_path / "job.log").write_text(log)
    headers = {"Content-Type": "text/plain", "Accept": "application/json"}
    pasted = site.post("/search?job=unit&pr=7", log, headers=headers).json()
    assert pasted["matches"] == failmine("match", "job.log", *options, "jsonl").rows
    assert pasted["verdict"]["answer"] == "excused"
    assert site.json(pasted["location"])["verdict"] == pasted["verdict"]


def test_a_log_is_sent_in_parts_that_add_up_to_its_text(site):
    path = site.log_path("long")
    page = site.json(path)
    assert page["chosen"]["first"] == line_of("no CUDA-capable")
    assert [step["name"] for step in page["steps"]] == ["./setup.sh", "./train.sh", "./clean.sh"]
    assert len(page["stretch"]["lines"]) < page["line_count"] / 5
    numbers = []
    while len(numbers) < page["line_count"]:
        numbers += [line["number"] for line in site.json(f"{path}/lines", first=len(numbers) + 1)["stretch"]["lines"]]
    assert numbers == list(range(1, long_log().count("\n") + 1))
    assert site.get(f"{path}/text").text == long_log()


def test_an_unknown_id_is_a_404_with_suggestions(site):
    family, log = site.family_path("unit-19"), site.log_path("long")
    for typed, meant in ((family[:-1] + "z", family), (log[:-1] + "z", log), ("/documents/long", log)):
        answer = site.get(typed, params={"format": "json"})
        assert (answer.status_code, answer.json()["suggestions"][0]["path"]) == (404, meant)
    assert site.get(family[:-6]).url == site.url + family
    for path in ("/nothing", "/reports/../failmine-lake.json", "/reports/%2e%2e/failmine-lake.json", "/sql?q=select 1"):
        assert site.get(path).status_code == 404


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("/?since=soon", "since"),
        ("/?since=2026-03-05&until=2026-03-04", "before until"),
        ("/?by=colour", "by must be"),
        ("/jobs?page=-1", "page must be"),
        ("/jobs?page=" + "9" * 30, "page must be"),
        ("/verdict?pr=x", "pr must be"),
        ("/search?q=" + "a" * 3000, "one line"),
    ],
)
def test_a_bad_filter_is_a_400_that_names_it(site, path, named):
    answer = site.get(path)
    assert answer.status_code == 400
    assert named in answer.text.lower()


def test_a_refusal_quotes_no_flag_of_the_command_line(site):
    merged = site.post(site.family_path("unit-19") + "/merge", {"families": "zzzz"}).text
    pasted = site.get(site.post("/search", {"log": ILLEGAL_ACCESS}).headers["location"]).text
    assert "no family has the id" in merged.lower()
    assert "projects could be meant, so choose one" in pasted
    assert not re.search(r"\s--[a-z]", merged + pasted)


def test_odd_text_in_a_filter_is_only_text(site):
    text = "' or 1=1; -- \x00 [* %\\"
    names = ("project", "job", "test", "commit", "owner", "platform", "runner", "find", "family", "q")
    for path in ("/", "/jobs", "/grid", "/search", "/verdict", site.log_path("long")):
        assert site.get(path, params=dict.fromkeys(names, text)).status_code in (200, 400), path
    assert site.get("/grid", params={"job": text, "commit": text}).status_code == 200
    for since in (text, "9999-12-31", "0001-01-02"):
        assert site.get("/", params={"since": since}).status_code in (200, 400)


def test_an_empty_lake_says_what_to_do_and_new_data_shows_without_a_restart(failmine):
    Lake.open_or_create(load_config().location)
    with serving("lake") as site:
        assert phrases.EMPTY_LAKE in site.json("/")["notes"]
        assert {site.get(path).status_code for path in [*SCREENS, "/sources", "/reports"]} == {200}
        mine(failmine, report("1", ILLEGAL_ACCESS, created_at=None))
        (problem,) = problems(site.json("/"))
        assert {site.get(path).status_code for path in [*SCREENS, f"/families/{problem['family_id']}"]} == {200}


def test_readers_get_no_error_while_the_lake_is_mined_and_compacted(own_site, failmine):
    with ThreadPoolExecutor(10) as pool:
        answers = pool.map(own_site.get, [*SCREENS, "/sources", "/"])
        mine(failmine, job("late", ILLEGAL_ACCESS, "attend", project="kiln", created_at="2026-03-22T10:00:00Z"))
        failmine("compact")
        assert {answer.status_code for answer in answers} == {200}

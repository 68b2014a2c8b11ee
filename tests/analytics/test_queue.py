"""The queue, its words and a family's ticket, on one morning."""

from urllib.parse import parse_qs, urlsplit

import pytest

from mining.analytics.connection import open_views
from mining.analytics.details import read_family
from mining.analytics.queue import Choice, Selection, kinds, queue
from mining.config import Config
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.pipeline.building import build_answers
from mining.present import queue_notes
from mining.present.tickets import ticket
from tests.analytics.history import History, at, fault

RUN = "https://github.com/example/app/actions/runs/1/job/2"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    history = History()
    history.job(at(), commit="aaa111", url=RUN)
    broken = [fault(f"many-{n}", error_code="runtime:700", step="Test", excerpt="``` @all") for n in range(5)]
    for day, commit in enumerate(["bbb222", "ccc333"]):
        history.job(at(2, day), *broken, commit=commit, url=RUN)
    history.job(at(2), fault("aborted", confidence="status_only"), name="other", url="https://git.example/a/b/-/jobs/7")
    history.rule("note", "aborted", "aborted", owner="@Ana")
    for project in ("one/app", "two/app"):
        history.report(at(1), fault("asked", error_code="runtime:700"), fault("mention", is_gpu=False), project=project)
    path = tmp_path_factory.mktemp("morning") / "lake"
    history.write(path)
    build_answers(Config(lake=str(path)))
    return path


@pytest.fixture(scope="module")
def database(folder):
    return open_views(Lake.open(Location.parse(folder)))


def chosen(database, **choice):
    return {row["family_id"] for row in queue(database, choice=Choice(**choice)).rows}


def ticket_of(database, family_id):
    return ticket(read_family(database, family_id))


def test_an_outbreak_counts_once_and_a_status_line_is_counted_apart(database):
    found = queue(database, Selection(since=at(2)))
    assert (
        queue_notes.headline(found)
        == "3 failed jobs: 1 family and 1 outbreak, 2 new, 0 unexplained, 1 whose log gives no reason"
    )
    assert [len(problem.rows) for problem in found.platforms["cuda"]] == [5, 1]


def test_top_and_show_present_an_outbreak_as_one_and_rows_keep_each_family(failmine, folder):
    said = "5 families began together on 2026-01-19; last good aaa111, first bad bbb222. "
    said += "https://github.com/example/app/compare/aaa111...bbb222"
    table = failmine("top", "--lake", folder).out
    assert table.count(said) == 1
    assert "Title of aborted [log gives no reason] [owner @Ana]" in table
    rows = failmine("top", "--lake", folder, "--format", "jsonl").rows
    assert [row["outbreak_id"] for row in rows].count("many-0") == 5
    shown = " ".join(failmine("show", "many-3", "--lake", folder).out.split())
    assert said in shown
    assert "Jobs 2 test-cuda Steps 2 Test" in shown
    assert "Whether a runner is at fault: the jobs do not name their runners." in shown


def test_owners_choose_families_and_a_report_that_only_mentions_a_gpu_is_left_out(database):
    assert chosen(database, owner="ana") == {"aborted"}
    assert chosen(database, with_non_gpu=True) - chosen(database, only_unowned=True) == {"aborted", "mention"}


def test_a_code_counts_each_incident_once_over_its_families_and_projects(database):
    (row,) = kinds(database, queue(database), "error_code")
    assert [row[name] for name in ("name", "incidents", "families", "projects")] == ["runtime:700", 4, 6, 3]


def test_as_of_a_time_nothing_later_is_known(folder):
    with open_views(Lake.open(Location.parse(folder)), as_of=at(2, 0, 1)) as database:
        rows = queue(database).rows
    assert {row["last_seen"] for row in rows if row["failed_jobs"]} == {at(2)}


def test_a_ticket_names_the_id_and_its_link_fills_in_the_trackers_form(database):
    found = ticket_of(database, "many-1")
    assert found.body.startswith("failmine family many-1: 2 failed jobs on CUDA")
    assert "````\n``` @all\n````" in found.body
    assert found.link.startswith("https://github.com/example/app/issues/new?")
    assert parse_qs(urlsplit(found.link).query) == {"title": [found.title], "body": [found.body]}
    assert ticket_of(database, "aborted").link.startswith("https://git.example/a/b/-/issues/new?issue%5Btitle%5D=")
    assert ticket_of(database, "asked").link is None


def test_jobs_whose_passes_are_still_being_pulled_are_in_no_rate(tmp_path):
    history = History()
    history.week(0, 10, {"a": 1})
    history.week(1, 5, {"a": 5})
    history.pull("ci", at(2), is_ci=True, window_start=at(1), window_end=at(2), outcome="paused")
    with open_views(history.write(tmp_path)) as database:
        found = queue(database)
    assert [(row["failed_jobs"], row["rate"]) for row in found.rows] == [(6, 0.1)]
    assert "leave out 5 jobs until the passing jobs" in queue_notes.notes(found)[0]

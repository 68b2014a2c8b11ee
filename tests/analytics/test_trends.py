"""The edges of family_weeks. Each case is a project of its own."""

from datetime import UTC, datetime

import pytest

from tests.analytics.history import History, at, monday


def steady(history, project, weeks=6, **columns):
    for week in range(weeks):
        history.week(week, 100, {"a": 20}, project=project, **columns)


@pytest.fixture(scope="module")
def query(tmp_path_factory):
    history = History()
    steady(history, "partial", source="live")
    history.passes(60, at(6), project="partial", source="live")
    history.pull("live", at(6, 2), source_type="jenkins")

    steady(history, "stale", source="stopped")
    history.pull("stopped", at(6), source_type="jenkins")
    for week in range(9):
        history.week(week, 100, {}, project="stale", name="test-rocm", backend="rocm")

    steady(history, "import")
    history.week(6, 10, {"a": 2}, project="import")

    steady(history, "retired-job")
    history.job(at(), "a", project="retired-job", name="big")
    for week in range(9):
        history.week(week, 300, {}, project="retired-job", name="big")

    for project, other in (("expired", "unexplained"), ("other-family", "b")):
        steady(history, project)
        history.week(6, 100, {other: 20}, project=project)
    steady(history, "unmined")
    history.week(6, 100, {"a": 20}, project="unmined", mined=False)
    steady(history, "few-runs")
    history.week(6, 6, {}, project="few-runs")

    for week in range(4):
        history.week(week, 100, {"unexplained": 20}, project="logs-begin", text_bytes=0)
    history.week(4, 100, {"a": 20}, project="logs-begin")

    steady(history, "proposals")
    history.week(5, 100, {"a": 90, "b": 10}, project="proposals", event="pull_request", branch="topic")

    for week, others in enumerate([20, 20, 20, 20, 200]):
        history.week(week, 20 + others, {"a": 20, "b": others}, project="only-failed")

    for week, hits in enumerate([2, 3, 2, 3, 30, 2, 3]):
        history.week(week, 200, {"a": hits}, project="spike")

    history.report(at(0), "a", project="reports", thread_id="long")
    history.report(at(2), "a", project="reports", thread_id="long")
    history.report(at(2), "b", project="reports")
    history.report(None, "undated", project="reports")
    history.report(datetime(9000, 1, 1, tzinfo=UTC), project="reports")

    history.job(at(0, 6, 23.99), "sunday", project="edges")
    history.job(at(1), "monday", project="edges")
    query = history.views(tmp_path_factory.mktemp("lake"), "family_weeks", "project_weeks")
    query("create table weeks as from family_weeks")
    return query


def column(query, project, name="trend", family="a"):
    return [
        row[name] for row in query(f"from weeks where project = '{project}' and family_id = '{family}' order by week")
    ]


def test_the_first_week_of_a_history_makes_nothing_new(query):
    assert column(query, "import") == ["too_few"] + ["steady"] * 6
    assert column(query, "logs-begin") == ["too_few"]


def test_a_partial_week_is_marked_and_is_no_drop(query):
    assert column(query, "partial", "is_partial") == [False] * 6 + [True]
    assert column(query, "partial")[-1] == "too_few"
    weeks = query("select is_partial from project_weeks where project = 'partial' order by week")
    assert [row["is_partial"] for row in weeks] == [False] * 6 + [True]


def test_a_stale_source_is_marked_and_another_platforms_clean_runs_fix_nothing(query):
    assert column(query, "stale", "is_partial") == [False] * 6 + [True] * 3
    assert column(query, "stale")[6:] == ["too_few"] * 3
    assert column(query, "stale", "rate")[6:] == [None] * 3


def test_an_import_ends_where_its_data_does(query):
    assert column(query, "import", "week")[-1] == monday(6)


def test_retiring_the_job_that_fails_is_no_fix(query):
    assert column(query, "retired-job", "failed_jobs")[6:] == [0] * 3
    assert not {"fixed", "falling"} & set(column(query, "retired-job"))


@pytest.mark.parametrize("project", ["expired", "unmined", "few-runs"])
def test_a_fix_needs_enough_runs_that_could_have_shown_the_family(query, project):
    assert column(query, project)[-1] not in ("fixed", "falling")
    assert column(query, "other-family")[-1] == "fixed"


def test_pull_requests_are_in_no_trend(query):
    assert column(query, "proposals", "rate") == [0.2] * 6
    assert column(query, "proposals", family="b") == []


def test_with_no_passing_job_there_is_no_rate_and_one_familys_rise_is_no_others_fall(query):
    assert column(query, "only-failed", "rate") == [None] * 5
    assert column(query, "only-failed", family="b")[-1] == "rising"
    assert column(query, "only-failed")[-1] == "steady"


def test_a_spike_rises_and_then_falls(query):
    assert column(query, "spike")[4:] == ["rising", "falling", "steady"]
    assert column(query, "spike", "previous_trend")[5] == "rising"
    assert column(query, "spike", "baseline_rate")[4] == 10 / 800


def test_a_thread_counts_in_its_first_week_only_and_never_in_a_rate(query):
    assert column(query, "reports", "reports") == [1, 0, 0]
    assert column(query, "reports", "rate") == [None] * 3
    assert column(query, "reports", family="b") == ["new"]
    assert column(query, "reports", family="undated") == []


def test_a_week_starts_on_monday_in_utc(query):
    assert column(query, "edges", "week", "sunday")[0] == monday(0)
    assert column(query, "edges", "week", "monday") == [monday(1)]


def test_project_weeks_counts_what_is_not_explained(query):
    rows = query(
        f"select project, total_jobs, failed_jobs, unexplained_jobs from project_weeks where week = '{monday(6)}'"
    )
    found = {row.pop("project"): tuple(row.values()) for row in rows}
    assert found.items() >= {"expired": (100, 20, 20), "unmined": (100, 20, 20), "other-family": (100, 20, 0)}.items()

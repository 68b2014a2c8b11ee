"""Each DAG, run by real Airflow, against what the command line does with the same input."""

import json
from datetime import timedelta
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from mining import dates
from tests.dags.inside_airflow import parse, run, run_with_a_parser_that_crashes_on, run_with_patience
from tests.dags.scenario import SINCE, TODAY, TOKEN, add_runs, contents, github_source, traceback
from tests.made_up import ILLEGAL_ACCESS, OUT_OF_MEMORY, job, write_import
from tests.sources.fake_github import FakeGitHub
from tests.sources.loopback import Response

IN_ENVIRONMENT = {"CI_TOKEN": TOKEN}
IN_CONNECTION = {"AIRFLOW_CONN_CI_TOKEN": json.dumps({"conn_type": "generic", "password": TOKEN})}


@pytest.fixture
def github(failmine, monkeypatch):
    """Configured as the only source. The command line has its token; Airflow must be given it."""
    with FakeGitHub(token=TOKEN) as github:
        add_runs(github, 14)
        Path("failmine.toml").write_text(github_source(github))
        monkeypatch.setenv("CI_TOKEN", TOKEN)
        yield github


def configure(text):
    with Path("failmine.toml").open("a") as file:
        file.write(text)


def pull_and_mine(failmine, lake, *span, code=0):
    failmine("pull", "--lake", lake, *span, code=code)
    failmine("mine", "--lake", lake)
    return contents(failmine, lake)


def pull_task(github):
    return f"from_127_0_0_1_{github.url.rsplit(':', 1)[1]}.pull"


def test_nightly_equals_the_command_line_and_a_quiet_night_changes_nothing(airflow, failmine, github):
    first = airflow(run, "failmine_nightly", environment=IN_CONNECTION)
    assert (first.state, first.assets) == ("success", ["failmine_lake"])
    assert first.states(pull_task(github)) == ["success"]
    assert len(first.states("group")) > 1
    expected = pull_and_mine(failmine, "by-hand")
    assert len(expected["failures"]) == 14
    assert contents(failmine, "lake") == expected
    passed = json.dumps(first.xcoms)
    assert "history_start" in passed
    assert not any(text in passed for text in (TOKEN, "Traceback", "PASSED"))

    second = airflow(run, "failmine_nightly", environment=IN_ENVIRONMENT)
    assert (second.state, second.assets) == ("success", ["failmine_lake"])
    assert second.states("extract") == second.states("group") == ["skipped"]
    assert contents(failmine, "lake") == expected


@pytest.mark.slow
def test_the_alert_follows_each_night_and_even_one_that_failed(airflow, failmine, httpserver):
    Path("failmine.toml").write_text(
        '[alert]\nwebhook_env = "CHAT"\n[[sources]]\nname = "ci"\ntype = "files"\npath = "ci"\n'
    )
    Path("ci").mkdir()
    httpserver.expect_request("/hook", "POST").respond_with_data("ok")
    chat = {"AIRFLOW_CONN_CHAT": json.dumps({"conn_type": "generic", "password": httpserver.url_for("/hook")})}
    write_import([job("1", OUT_OF_MEMORY)], "ci/1.jsonl")
    assert airflow(run, "failmine_nightly", environment=chat).states("alert") == ["success"]
    assert httpserver.log == []
    write_import([job("2", ILLEGAL_ACCESS, created_at="2026-03-04")], "ci/2.jsonl")
    configure('[[sources]]\nname = "lost"\ntype = "files"\npath = "no such folder"\n')
    assert airflow(run, "failmine_nightly", environment=chat).state == "failed"
    ((request, _),) = httpserver.log
    assert request.json["text"].startswith("failmine: 1 new family\n")


@pytest.mark.slow
def test_a_failed_source_fails_the_run_but_holds_back_no_data(airflow, failmine, github):
    configure('[[sources]]\nname = "lost"\ntype = "files"\npath = "no such folder"\n')
    github.fail("/actions/runs\\?", Response(401, {"message": "Bad credentials"}))
    done = airflow(run, "failmine_nightly", environment=IN_ENVIRONMENT)
    assert (done.state, done.assets) == ("failed", ["failmine_lake"])
    assert done.tasks["from_files.pull"] == [("failed", 3)]
    assert done.tasks[pull_task(github)] == [("success", 2)]
    assert contents(failmine, "lake") == pull_and_mine(failmine, "by-hand", code=1)


@pytest.mark.slow
def test_a_slow_source_is_left_to_a_second_round(airflow, failmine, github):
    Path("logs").mkdir()
    Path("logs/a.log").write_text(traceback("KeyError: 'quick'"))
    configure('[[sources]]\nname = "quick"\ntype = "files"\npath = "logs"\n')
    # A wait that max_wait_s allows, and that is longer than mining will wait.
    github.fail("/actions/runs\\?", Response(429, headers={"Retry-After": 800}))
    done = airflow(run_with_patience, timedelta(minutes=10), "failmine_nightly", environment=IN_ENVIRONMENT)
    assert (done.state, done.assets) == ("success", ["failmine_lake"] * 2)
    assert done.states(f"rest.{pull_task(github)}") == ["success"]
    assert done.states("extract") == ["success"]
    assert set(done.states("rest.extract")) == {"success"}
    assert len(failmine.sql("from failures")) == 1 + 14
    assert failmine.sql("from failures where family_id is null") == []


@pytest.mark.slow
def test_parameters_pull_a_span_of_the_past_and_mine_everything_again(airflow, failmine, github):
    add_runs(github, 6, start=SINCE - timedelta(days=9), days=6)
    span = {"since": str((SINCE - timedelta(days=9)).date()), "until": str((SINCE - timedelta(days=6)).date())}
    before = pull_and_mine(failmine, "lake")
    configure('[rules]\nerrors = [{ name = "suspect", pattern = "test_0_1 PASSED" }]\n')
    assert airflow(run, "failmine_nightly", environment=IN_ENVIRONMENT, mine_all=True, **span).state == "success"
    assert len(contents(failmine, "lake")["jobs"]) == len(before["jobs"]) + 2 * 3
    # The first run of the old history and the first of the new.
    assert failmine.sql("select count(*) as n from failures where message like '%test_0_1 PASSED%'") == [{"n": 2}]


@pytest.mark.slow
def test_a_wrong_parameter_is_not_retried(airflow, github):
    done = airflow(run, "failmine_nightly", since="the other day")
    assert done.state == "failed"
    assert done.tasks[pull_task(github).replace(".pull", ".plan_pulls")] == [("failed", 1)]
    assert github.requests == []


@pytest.mark.slow
def test_a_document_that_cannot_be_mined_fails_the_run_at_its_end(airflow, failmine, github):
    done = airflow(run_with_a_parser_that_crashes_on, "triton", "failmine_nightly", environment=IN_ENVIRONMENT)
    assert (done.state, done.states("check_data"), done.states("conclude")) == ("failed", ["success"], ["failed"])
    assert len(failmine.sql("from failures where family_id is not null")) == 14 - 2


@pytest.mark.slow
@pytest.mark.parametrize("dag_id", ["failmine_weekly_report", "failmine_maintenance"])
def test_before_the_first_nightly_run_the_others_have_nothing_to_do(airflow, github, dag_id):
    done = airflow(run, dag_id)
    assert done.state == "success"
    assert {state for task_id in done.tasks for state in done.states(task_id)} == {"skipped"}
    assert not Path("lake").exists()


@pytest.mark.slow
def test_the_weekly_report_is_of_the_week_that_just_ended(airflow, failmine, github):
    pull_and_mine(failmine, "lake")
    last_monday = dates.parse_time(dates.monday_of(TODAY)) - timedelta(weeks=1)
    assert airflow(run, "failmine_weekly_report", last_monday + timedelta(hours=6, minutes=1)).state == "success"
    weeks = [dates.week_name(last_monday - timedelta(weeks=1)), dates.week_name(last_monday)]
    assert exported_weeks() == weeks[:1]
    assert airflow(run, "failmine_weekly_report").state == "success"
    assert exported_weeks() == weeks


@pytest.mark.slow
def test_the_summary_goes_once_to_the_webhook_in_a_connection(airflow, failmine, github, httpserver):
    configure('[report]\nwebhook_env = "CHAT"\n')
    pull_and_mine(failmine, "lake")
    assert airflow(parse)[0]["failmine_weekly_report"]["starts_paused"]
    assert airflow(run, "failmine_weekly_report").tasks == {"export_report": [("failed", 1)]}
    httpserver.expect_request("/hook", "POST").respond_with_data("ok")
    chat = {"AIRFLOW_CONN_CHAT": json.dumps({"conn_type": "generic", "password": httpserver.url_for("/hook")})}
    for conf in ({"week": dates.week_name(SINCE)}, {}, {}):
        assert airflow(run, "failmine_weekly_report", environment=chat, **conf).state == "success"
    assert len(httpserver.log) == 1
    assert dates.week_name(SINCE) in exported_weeks()


def exported_weeks():
    return sorted(path.name for path in Path("lake/reports").glob("*-W*"))


@pytest.mark.slow
def test_maintenance_drops_old_text_only_if_asked_and_keeps_its_failures(airflow, failmine, github):
    before = pull_and_mine(failmine, "lake")
    kept = "select count(text) as logs from documents join jobs using (document_id) where conclusion = 'failure'"
    assert airflow(run, "failmine_maintenance").state == "success"
    assert failmine.sql(kept) == [{"logs": 14}]
    configure("[retention]\nlog_days = 1\n")
    assert airflow(run, "failmine_maintenance").state == "success"
    assert failmine.sql(kept) == [{"logs": 0}]
    failmine("mine", "--all")
    assert contents(failmine, "lake")["failures"] == before["failures"]


@pytest.mark.slow
def test_maintenance_fails_on_a_damaged_file(airflow, failmine, github):
    pull_and_mine(failmine, "lake")
    failmine("compact")
    newest = max(Path("lake/texts").glob("*.parquet"))
    data = bytearray(newest.read_bytes())
    # Inside the text, which only a deep check reads.
    group = pq.read_metadata(newest).row_group(0)
    text = group.column(pq.read_schema(newest).get_field_index("text"))
    data[text.data_page_offset + text.total_compressed_size // 2] ^= 0xFF
    newest.write_bytes(data)
    done = airflow(run, "failmine_maintenance")
    assert (done.state, done.states("verify")) == ("failed", ["failed"])

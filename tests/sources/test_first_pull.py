"""A history that is too large for one quota."""

import json
from dataclasses import replace
from datetime import timedelta

from mining import dates
from mining.pipeline.pull.sources import plan_pulls, plan_rest, pull, pull_window
from mining.sources.budget import Budget
from mining.sources.ci import samples
from mining.sources.http.pacing import Gate
from tests.sources.pulling import NOW, ago, configure


def add_history(github, days=3):
    """Each day has twenty runs. Every fifth fails, on the trunk and on a branch by turns."""
    for number in range(20 * days):
        conclusion = "success" if number % 5 else "failure"
        branch = "main" if number % 2 else "topic"
        run = github.add_run(at=ago(hours=1.2 * number + 0.5), conclusion=conclusion, head_branch=branch)
        github.add_job(run, "test", conclusion)


def runs_read(github):
    return [github.runs[int(request.path.split("/")[-2])] for request in github.asked(r"/jobs\?")]


def test_the_newest_day_comes_first_and_in_it_the_trunks_failures(github, actions):
    add_history(github)
    actions.settings["parallel_downloads"] = 1
    actions.pull()
    order = [(run["conclusion"], run["head_branch"]) for run in runs_read(github)]
    assert order[:7] == [("failure", "main")] * 3 + [("failure", "topic")] * 3 + [("success", "main")]


def test_a_paused_first_pull_is_no_failure_and_later_ones_fill_in_the_past(github, actions):
    add_history(github)
    actions.settings |= {"passing_logs": 0, "parallel_downloads": 1}
    github.quota = 65
    first = actions.pull("paused")
    assert first.ok
    assert "days of history before" in first.error
    assert "minutes of pulling" in first.error
    assert actions.sql("from internal.missing_passes") == [(github.project, *actions.cursor.holes[0])]
    assert actions.sql("select cursor from sources") == [(ago(days=10),)]
    github.clock += timedelta(hours=1)
    github.add_job(github.add_run(at=NOW + timedelta(minutes=30)), "test")
    github.quota = None
    actions.pull()
    assert [row["purpose"] for row in actions.pulls()] == ["first", "update", "past"]
    assert (len(actions.documents()), actions.cursor.position) == (61, github.clock)
    assert actions.sql("from internal.missing_passes") == []


def test_failed_runs_that_take_more_than_a_quota_are_not_read_again(github, actions):
    for minutes in range(1, 61):
        github.add_job(github.add_run(at=ago(minutes=minutes * 10), conclusion="failure"), "test", "failure")
    github.add_job(github.add_run(at=ago(minutes=7)), "test")
    github.quota = 100
    actions.pull("paused")
    assert actions.cursor.holes[0].until > ago(minutes=7)
    github.quota = None
    github.requests.clear()
    actions.pull()
    assert len(actions.documents()) == 61
    assert len(runs_read(github)) <= 41


def test_a_task_that_is_tried_again_lists_only_what_it_left(github, actions):
    add_history(github)
    actions.settings |= {"passing_logs": 0, "parallel_downloads": 1}
    (task,) = plan_pulls(actions.config)
    github.quota = 65
    assert pull_window(actions.config, task).outcome == "paused"
    github.quota = None
    github.requests.clear()
    assert pull_window(actions.config, task).outcome == "done"
    assert (len(actions.documents()), actions.cursor.holes) == (60, ())
    assert len(runs_read(github)) <= 40


def test_an_ordinary_night_that_cannot_keep_up_is_a_failure(github, actions):
    actions.pull()
    github.clock += timedelta(hours=1)
    github.quota = 0
    assert not actions.pull("paused").ok


def test_ci_goes_before_a_tracker_on_the_same_quota(github, actions):
    add_history(github)
    # Eight threads can spend so small a quota on reading ahead.
    actions.settings["parallel_downloads"] = 1
    (ci,) = actions.config.sources
    config = replace(actions.config, sources=(replace(ci, name="issues", type="github_issues"), ci))
    github.quota = 45
    stored = []
    summary = pull(config, progress=actions.notices, on_stored=lambda: stored.append(len(actions.documents())))
    assert [(source.source, source.seen > 0) for source in summary.sources] == [("issues", False), ("source", True)]
    assert (summary.ok, stored[-1]) == (True, summary.stored)


def test_tasks_divide_a_services_pace_and_a_tasks_sources_share_its_part(actions, waits):
    (task,) = plan_pulls(actions.config, windows=2)
    budget = Budget(task["sharers"])
    for _ in range(2):
        gate = Gate(budget, "host", [(8, 60.0)])
        gate.enter()
        gate.enter()
    assert waits == []
    gate.enter()
    assert 59 < sum(waits) <= 60


def test_a_pull_that_is_out_of_time_is_planned_again(github, actions):
    add_history(github, days=1)
    began_at = dates.now()
    (task,) = plan_pulls(actions.config, time_limit=timedelta(0))
    result = pull_window(actions.config, task)
    assert (result.outcome, result.ok, result.seen) == ("paused", True, 0)
    (rest,) = plan_rest(actions.config, began_at=began_at)
    assert (rest["purpose"], pull_window(actions.config, rest).stored) == ("first", 20)
    assert plan_rest(actions.config, began_at=began_at) == []


def test_each_job_keeps_one_passing_log_a_day_and_the_trunk_its_own(github, actions):
    github.clock = noon = NOW.replace(hour=12)
    for at, branch in [
        (noon - timedelta(days=1), "main"),
        (noon - timedelta(days=1, hours=1), "topic"),
        (noon, "topic"),
    ]:
        run = github.add_run(at=at, head_branch=branch)
        for name in ("cuda", "rocm"):
            github.add_job(run, name)
    actions.pull()
    assert len(github.asked("/logs")) == 4
    for branch in ("topic", "main", "main"):
        github.clock += timedelta(hours=1)
        github.add_job(github.add_run(head_branch=branch), "cuda")
        actions.pull()
    assert actions.column("log_status")[-3:] == ["not_wanted", "stored", "not_wanted"]
    assert (len(github.asked("/logs")), github.asked("/artifacts")) == (5, [])


def test_passing_logs_of_failed_runs_do_not_hold_up_the_next_failure(github, actions, monkeypatch):
    monkeypatch.setattr(samples, "_MOST_FROM_FAILED_BUILDS", 2)
    for conclusion in ("failure", "success"):
        run = github.add_run(conclusion=conclusion)
        for name in "abcde":
            github.add_job(run, name, conclusion if name == "e" else "success")
    actions.pull()
    assert "".join(name if text else "-" for name, text in actions.column("job_name", "text")) == "ab--e--cde"


def test_run_reports_on_what_a_first_pull_has_and_shows_a_linked_job(failmine, github, actions, tmp_path):
    add_history(github)
    failed = [job for jobs in github.jobs.values() for job in jobs if job["conclusion"] == "failure"]
    github.logs |= {job["id"]: "RuntimeError: CUDA error: an illegal memory access was encountered\n" for job in failed}
    configure(tmp_path, actions.settings | {"parallel_downloads": 1})
    github.quota = 65
    outcome = failmine("run")
    assert ("Illegal memory access" in outcome.out, "Still to pull" in outcome.err) == (True, True)
    assert "Rates and trends leave out" in outcome.out
    (tmp_path / "issue.jsonl").write_text(json.dumps({"id": 1, "title": "Red again", "body": failed[0]["html_url"]}))
    failmine("pull", "issue.jsonl")
    failmine("mine")
    (family,) = failmine.sql("select family_id from families")
    assert "Red again" in failmine("show", family["family_id"]).out

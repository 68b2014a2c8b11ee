"""What a nightly pull stores of a trunk run that is red with no red job, waits at a gate, or has not ended."""

from datetime import timedelta
from functools import partial

from mining.analytics.connection import reading_views
from mining.diagnosis.diagnose import diagnose
from mining.pipeline.mine.steps import mine
from mining.records import Document
from mining.sources.ci import junit
from mining.verdicts.asking import verdict_on_jobs
from mining.verdicts.records import Question
from tests.sources.fake_gitlab import written
from tests.sources.pulling import ago


def exit_codes(puller, commits):
    with reading_views(puller.lake) as database:
        return {commit: verdict_on_jobs(database, Question(commit=commit)).exit_code for commit in commits}


def health(puller, job_name):
    columns = "state, results, last_good_commit, first_bad_commit"
    return puller.sql(f"select {columns} from job_health where job_name = '{job_name}'")


def test_gitlab_pipelines_that_fail_outside_their_jobs_and_recover(gitlab, pipelines):
    def add(sha, status, hours, *jobs):
        pipeline = gitlab.add_pipeline(sha=sha, status=status, at=ago(hours=hours))
        for name, job_status in jobs:
            gitlab.add_job(pipeline, name, job_status)
        return pipeline

    lint = ("lint", "success")
    add("older", "success", 60, lint)
    slow = add("good", "success", 50, lint)
    gitlab.jobs[slow["id"]][0]["started_at"] = written(ago(hours=39))
    add("yaml", "failed", 40)
    gitlab.add_pipeline(parent=add("downstream", "failed", 30, lint), project=2, trigger={"status": "failed"})
    gitlab.add_pipeline(parent=add("child", "success", 20, lint), sha="child", at=ago(hours=20))
    # It stopped before its trigger, so it shows no recovery.
    add("stopped", "failed", 10, ("lint", "failed"))
    add("running", "running", 5, lint, ("cuda", "running"))
    pipelines.pull()
    expected = {"good": 0, "yaml": 4, "downstream": 4, "child": 4, "running": 4}
    assert exit_codes(pipelines, expected) == expected
    with reading_views(pipelines.lake) as database:
        assert [each.reason for each in verdict_on_jobs(database, Question(commit="yaml")).findings[0].judgements] == [
            "outside_jobs"
        ]
    assert health(pipelines, "pipeline") == [("broken", ".XXX", "good", "yaml")]
    gitlab.clock += timedelta(hours=2)
    add("child", "success", -1, lint)
    pipelines.pull()
    assert exit_codes(pipelines, ["child"]) == {"child": 0}
    assert health(pipelines, "pipeline") == [("passing", ".XXX.", None, None)]


def test_a_failed_trigger_counts_beside_a_red_job_unless_it_may_fail(gitlab, pipelines):
    both, allowed = gitlab.add_pipeline(sha="both"), gitlab.add_pipeline(sha="allowed", status="success")
    gitlab.add_job(both, "flaky", "failed")
    gitlab.add_pipeline(parent=both, project=2, trigger={"status": "failed"})
    child = gitlab.add_pipeline(parent=allowed, sha="allowed", trigger={"status": "failed", "allow_failure": True})
    gitlab.add_job(child, "optional", "failed")
    pipelines.read()
    red = [
        row for row in pipelines.column("conclusion", "commit", "job_name", "is_allowed_to_fail") if "failure" in row
    ]
    assert [row[1:] for row in red] == [
        ("both", "flaky", None),
        ("allowed", "optional", True),
        ("both", "pipeline", None),
    ]


def test_a_github_workflow_that_cannot_start_recovers_with_the_next_that_does(github, actions):
    def add(sha, conclusion, hours, *jobs, name="CI"):
        run = github.add_run(name, head_sha=sha, conclusion=conclusion, at=ago(hours=hours))
        for job in jobs:
            github.add_job(run, "unit", job)

    add("good", "success", 90, "success")
    add("broken", "startup_failure", 80)
    add("broken", "success", 80, "success", name="Lint")
    for hours in range(70, 45, -1):
        add(f"later{hours}", "failure", hours, "failure")
    add("matrix", "failure", 40, "success", "skipped", name="Wheels")
    add("again", "cancelled", 30, name="Docs")
    add("again", "success", 29, "success", name="Docs")
    add("cancelled", "cancelled", 20, name="Docs")
    add("cancelled", "success", 20, "success", name="Lint")
    actions.pull()
    expected = {"good": 0, "broken": 4, "matrix": 4, "again": 0, "cancelled": 4}
    assert exit_codes(actions, expected) == expected
    assert health(actions, "CI") == [("passing", ".X" + "." * 20, None, None)]


def test_buildkite_builds_that_are_blocked_or_fail_in_a_trigger(buildkite, builds):
    def add(commit, *steps, **fields):
        build = buildkite.add_build(commit=commit, at=ago(hours=20 - len(buildkite.builds)), **fields)
        for name, state in steps:
            kind = name if name in ("manual", "trigger") else "script"
            unstarted = {"started_at": None, "finished_at": None} if state == "blocked" else {}
            buildkite.add_job(build, state, name=name, type=kind, **unstarted)
        return build

    lint, gate, gated = ("lint", "passed"), ("manual", "blocked"), ("cuda", "blocked")
    waiting = add("gated", lint, gate, gated, blocked=True)
    add("unlisted", lint, gate, blocked=True)
    add("optional", gate, gated, lint, blocked=True)
    add("unwanted", lint, gate, ("deploy", "blocked"), blocked=True)
    add("trigger", lint, ("trigger", "failed"), state="failed")
    add("cancelled", lint, state="canceled")
    builds.settings["jobs"] = ("!deploy",)
    builds.pull()
    expected = {"gated": 4, "unlisted": 4, "optional": 0, "unwanted": 0, "trigger": 4, "cancelled": 4}
    assert exit_codes(builds, expected) == expected
    buildkite.clock += timedelta(hours=1)
    waiting.update(blocked=False, finished_at=written(buildkite.now))
    waiting["jobs"][1]["state"], waiting["jobs"][2]["state"] = "unblocked", "passed"
    builds.pull()
    assert exit_codes(builds, ["gated"]) == {"gated": 0}


def test_a_reports_passes_show_a_tests_recovery_in_a_job_that_stays_red(buildkite, builds):
    results = {"mended": "XXX....", "flaky": "X.X.X.X", "skipped": "XXXssss", "broken": "XXXXXXX"}
    elements = {"X": '<failure message="AssertionError: sums differ"/>', ".": "", "s": "<skipped/>"}
    buildkite.add_job(buildkite.add_build(at=ago(days=2)), "passed")
    for night in range(7):
        job = buildkite.add_job(buildkite.add_build(at=ago(hours=20 - night), commit=f"c{night}"), "failed")
        cases = (
            f'<testcase classname="Ops" name="{test}">{elements[own[night]]}</testcase>'
            for test, own in results.items()
        )
        buildkite.artifacts[job["id"]] = [("junit.xml", f"<testsuite>{''.join(cases)}</testsuite>")]
    builds.pull()
    mine(builds.config, builds=False)
    assert builds.sql("select test_id, state, results from test_health order by all") == [
        ("Ops.broken", "broken", ".XXXXXXX"),
        ("Ops.flaky", "flaky", ".X.X.X.X"),
        ("Ops.mended", "passing", ".XXX...."),
        ("Ops.skipped", "broken", ".XXX----"),
    ]


def test_the_tests_that_passed_do_not_change_how_a_log_ended():
    log = "starting the server\nthe workers did not all come up\n"
    with_passes = log + junit.as_xml([junit.passed("Ops", f"test_error_{number}") for number in range(80)], 10_000)
    job = partial(Document, origin="", external_id="", kind="ci_job", project="", conclusion="failure")
    assert with_passes != log
    assert diagnose(job(text=with_passes)) == diagnose(job(text=log))

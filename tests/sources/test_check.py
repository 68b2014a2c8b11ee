"""`pull --check`, and replies that lack a field."""

from pathlib import Path

import pytest

from mining.sources.checks import checks_of
from tests.sources.fake_jenkins import PIPELINE
from tests.sources.loopback import DROP, Response
from tests.sources.pulling import NOW, TOKEN, ago, configure

REPORT = '<testsuite><testcase name="t"><error message="NaN"/></testcase></testsuite>'
GOOD = dict.fromkeys(["address", "token", "listing", "logs", "test reports", "quota"], "ok")


def checked(puller):
    return {check.subject: check for check in checks_of(puller.config.sources[0])}


def results(puller):
    return {subject: check.result for subject, check in checked(puller).items()}


@pytest.fixture
def red(github):
    for hours in range(1, 30):
        github.add_job(github.add_run(at=ago(hours=hours)), "test")
    job = github.add_job(github.add_run(at=ago(days=2), conclusion="failure"), "cuda", "failure")
    for name in ("junit-1", "junit-2"):
        github.add_artifact(job, name, REPORT)
    return job


def test_the_command_names_each_source_and_its_remedy_and_stores_nothing(failmine, github, actions, red, tmp_path):
    Path("logs").mkdir()
    files = [{"name": name, "type": "files", "path": name} for name in ("logs", "gone")]
    configure(tmp_path, actions.settings, actions.settings | {"name": "unset", "token_env": "UNSET_TOKEN"}, *files)
    outcome = failmine("pull", "--check", code=1)
    assert f"  ok       logs: read the start of {red['html_url']}\n" in outcome.out
    assert "unset\n  failed   settings: UNSET_TOKEN is not set: set it to a token with" in outcome.out
    assert "logs is empty\ngone\n  failed   path: there is no file or folder" in outcome.out
    assert outcome.err == "failmine: a pull would fail for unset, gone\n"
    assert len(github.requests) <= 8
    assert "5,000 requests are left of 5,000 an hour" in failmine("pull", "--check", "source").out
    assert "takes neither" in failmine("pull", "--check", "--since", "1d", code=2).err
    assert sorted(path.name for path in Path().iterdir()) == ["failmine.toml", "logs"]


@pytest.mark.parametrize(
    ("request_part", "reply", "subject", "result", "remedy"),
    [
        ("", DROP, "address", "failed", "cannot read"),
        ("", Response(401, {"message": f"{TOKEN} is revoked"}), "token", "failed", "the token in THE_TOKEN"),
        ("", Response(404), "listing", "failed", "check url and project"),
        ("", Response(200, "<html>Sign in"), "listing", "failed", "HTML in place of JSON"),
        ("", Response(429, headers={"Retry-After": 600}), "quota", "failed", "for 10 minutes"),
        (r"/jobs\?", Response(200, {"jobs": [{"id": 1}]}), "listing", "failed", "lacks the field jobs.status"),
        ("/logs", Response(403), "logs", "failed", "Actions: read"),
        ("/logs", Response(410), "logs", "warning", "unless they have expired"),
        ("/zip", Response(403), "test reports", "warning", "Actions: read"),
        ("/pulls", Response(403), "pull requests", "warning", "Pull requests: read"),
        ("/annotations", Response(403), "timeouts", "warning", "use a classic token or an App"),
    ],
)
def test_each_fault_is_laid_at_its_own_door(github, actions, red, waits, request_part, reply, subject, result, remedy):
    github.fail(request_part, reply, times=None)
    (fault,) = [check for check in checked(actions).values() if check.result != "ok"]
    assert (fault.subject, fault.result) == (subject, result)
    assert remedy in fault.detail
    assert TOKEN not in fault.detail
    assert sum(waits) < 2


def test_what_could_not_be_tried_is_not_called_good(github, actions):
    github.quota = 20
    doubts = dict.fromkeys(["listing", "logs", "test reports", "timeouts", "quota"], "warning")
    assert results(actions) == GOOD | doubts | {"pull requests": "ok"}


def test_github_issues(github, actions):
    actions.settings["type"] = "github_issues"
    github.add_issue("Crash")
    assert set(results(actions).values()) == {"ok"}
    actions.settings["token_env"] = None
    assert [subject for subject, result in results(actions).items() if result != "ok"] == ["fixes", "quota"]


def test_gitlab(gitlab, pipelines):
    pipeline = gitlab.add_pipeline()
    gitlab.add_job(pipeline, "test", "failed", artifacts=[{"file_type": "junit"}])
    gitlab.reports[pipeline["id"]] = [{"name": "test", "test_cases": [{"name": "t", "status": "failed"}]}]
    gitlab.add_issue("text")
    assert (results(pipelines), len(gitlab.requests)) == (GOOD, 6)
    pipelines.settings["token_env"] = None
    assert results(pipelines) == GOOD | {"logs": "failed"}
    pipelines.settings |= {"type": "gitlab_issues", "passing_logs": None}
    assert (results(pipelines)["listing"], results(pipelines)["comments"]) == ("ok", "warning")


def test_buildkite(buildkite, builds):
    buildkite.artifacts[buildkite.add_job(buildkite.add_build(), "failed")["id"]] = [("junit.xml", REPORT)]
    assert (results(builds), len(buildkite.requests)) == (GOOD, 4)
    buildkite.fail("log.txt", Response(403))
    assert "read_build_logs" in checked(builds)["logs"].detail


def test_jenkins(jenkins, jenkins_jobs):
    for number in range(30):
        job = jenkins.add_item("gpu", f"job-{number}")
        for _ in range(10):
            jenkins.add_stage(job, jenkins.add_build(job, "FAILURE", _class=PIPELINE), "Test", "FAILURE", "boom")
    assert results(jenkins_jobs) == GOOD | {"stages": "warning"}
    jenkins.stage_api = "stages"
    jenkins.requests.clear()
    assert results(jenkins_jobs) == GOOD | {"stages": "ok"}
    assert len(jenkins.requests) < 10


def test_a_missing_field_is_named_with_its_service_and_request_and_costs_no_other_row(github, actions):
    forked, undated, whole = (github.add_run(at=ago(hours=hours)) for hours in (1, 2, 3))
    github.add_pull(forked)["base"]["repo"] = None
    jobs = [github.add_job(run, "test", "failure") for run in (forked, undated, whole, whole)]
    del undated["head_sha"], jobs[2]["name"]
    result = actions.pull("failed")
    assert (result.gaps, sorted(actions.documents())) == ({"field_missing": 3}, [str(jobs[n]["id"]) for n in (0, 3)])
    request = f"GitHub's reply to {github.url}/repos/acme/kernels/actions/runs"
    assert sorted(notice.partition(";")[0] for notice in actions.notices.said) == [
        f"{request} lacks the field workflow_runs.head_sha (id {undated['id']})",
        f"{request} lacks the field workflow_runs.pull_requests.base.repo (id {forked['id']})",
        f"{request}/{whole['id']}/jobs lacks the field jobs.name (id {jobs[2]['id']})",
    ]
    assert actions.cursor.position == NOW


def test_the_cursor_does_not_pass_rows_of_which_none_can_be_read(github, actions):
    actions.settings["type"] = "github_issues"
    issues = [github.add_issue("Crash", at=ago(days=days)) for days in (1, 2)]
    urls = [issue.pop("html_url") for issue in issues]
    assert "lacks the field html_url" in actions.pull("failed").error
    for issue, url in zip(issues, urls, strict=True):
        issue["html_url"] = url
    assert actions.pull().stored == 2


def test_an_odd_job_on_the_other_ci_services(gitlab, pipelines, buildkite, builds, jenkins, jenkins_jobs):
    pipeline, build, job = gitlab.add_pipeline(), buildkite.add_build(), jenkins.add_item("gpu", "nightly")
    for service, puller, field, rows in [
        ("GitLab", pipelines, "web_url", [gitlab.add_job(pipeline, name, "failed") for name in "ab"]),
        ("Buildkite", builds, "state", [buildkite.add_job(build, "failed") for _ in "ab"]),
        ("Jenkins", jenkins_jobs, "timestamp", [jenkins.add_build(job, "FAILURE") for _ in "ab"]),
    ]:
        del rows[0][field]
        result = puller.pull("failed")
        assert (result.stored, result.error.startswith(service), f"{field} (id" in result.error) == (1, True, True)


def test_a_field_that_a_child_pipeline_lacks_is_named(gitlab, pipelines):
    del gitlab.add_pipeline(parent=gitlab.add_pipeline())["ref"]
    assert "lacks the field downstream_pipeline.ref" in pipelines.read("failed").error

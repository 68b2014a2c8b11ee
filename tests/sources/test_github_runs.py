"""What GitHub says of a run, and what that really means."""

from datetime import timedelta

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from mining.pipeline.pull.runs import pull_runs
from mining.sources.ci.builds import shard_in
from mining.sources.github import runs
from tests.sources.loopback import Response
from tests.sources.pulling import ago


def test_a_hung_job_is_timed_out_and_a_new_push_costs_one_request(github, actions):
    hung, superseded = (github.add_run(at=ago(days=1), conclusion="cancelled") for _ in range(2))
    for shard in range(3):
        github.add_cancelled_job(hung, f"gpu {shard}", minutes=90, has_timed_out=shard < 2)
    for shard in range(20):
        github.add_cancelled_job(superseded, f"gpu {shard}", minutes=30, has_timed_out=False)
    actions.pull()
    assert actions.column("conclusion") == ["timed_out"] * 2 + ["cancelled"] * 21
    assert actions.column("text")[0].endswith("has exceeded the maximum execution time of 90 minutes.\n")
    assert len(github.asked("annotations")) == 3 + 1


def test_without_the_permission_only_six_hours_show_a_hang(github, actions):
    run = github.add_run(at=ago(days=1), conclusion="cancelled")
    for minutes in (90, 360):
        github.add_cancelled_job(run, "gpu", minutes=minutes, has_timed_out=True)
    github.fail("annotations", Response(403, {"message": "Resource not accessible by integration"}), times=None)
    assert actions.pull().gaps == {"timeout_unchecked": 1}
    assert actions.column("conclusion") == ["cancelled", "timed_out"]


def test_a_workflow_is_known_by_its_id_whatever_its_runs_are_called(github, actions):
    for name, title in (("GPU tests", "Test by someone"), ("GPU tests", "Test by another"), ("Lint", None)):
        github.add_job(github.add_run(name, run_name=title), "test", "failure")
    actions.settings["workflows"] = ("GPU tests", "Lint")
    actions.pull()
    assert actions.column("workflow") == ["GPU tests", "GPU tests", "Lint"]
    first, second, other = actions.column("job_key")
    assert first == second != other


def test_a_deleted_workflow_keeps_one_name(github, actions):
    for name, title in (("Gpu", "Test by someone"), ("Gpu", "Test by another"), ("Lint", None)):
        github.add_job(github.add_run(name, run_name=title), "test")
    github.workflows.clear()
    actions.pull()
    assert actions.column("workflow") == ["gpu.yml", "gpu.yml", "Lint"]


@pytest.mark.parametrize("event", ["issue_comment", "workflow_run"])
def test_a_run_that_only_carries_the_default_branch_is_not_the_trunks(github, actions, event):
    github.add_job(github.add_run(event=event), "test", "failure")
    actions.pull()
    assert actions.sql("select commit, branch, is_trunk from jobs") == [(None, None, False)]


def test_pull_requests_and_their_bases(github, actions):
    own, forked, moved, pushed = (github.add_run() for _ in range(4))
    pulls = [github.add_pull(own), github.add_pull(forked, owner="other"), github.add_pull(moved, owner="other")]
    pulls[2]["head"]["sha"] = "a later push"
    # A fork's pull request from this repository's main.
    pushed["pull_requests"] = [{"number": 1, "head": {"sha": pushed["head_sha"]}, "base": {"repo": {"id": 8}}}]
    queued = github.add_run(event="merge_group", head_branch=f"gh-readonly-queue/main/pr-55-{'b' * 40}")
    for run in (own, forked, moved, pushed, queued):
        github.add_job(run, "test (2/5)", "failure")
    actions.pull()
    assert actions.column("pull_request", "base_commit") == [
        (100, pulls[0]["base"]["sha"]),
        (101, pulls[1]["base"]["sha"]),
        (102, None),
        (None, None),
        (55, "b" * 40),
    ]
    assert set(actions.column("author", "shard")) == {("Committer", "2/5")}


@pytest.mark.parametrize("name", ["py3.10/3.11", "cuda 12/11", "test 0/4", "2026/1/2"])
def test_other_fractions_are_no_shards(name):
    assert shard_in(name) is None


def test_a_skipped_run_costs_no_request_and_deleted_history_is_a_gap(github, actions):
    github.add_run(at=ago(days=80), conclusion="skipped")
    assert actions.pull(since=ago(days=200)).gaps == {"runs_expired": 1}
    assert not github.asked("/jobs")


@pytest.mark.parametrize("selection", ["run", "commit", "pull_request"])
def test_one_run_is_pulled_on_request_and_gives_no_rate(github, actions, selection):
    _, run = (github.add_run(at=ago(hours=1), head_sha=letter * 40) for letter in "ab")
    pull = github.add_pull(run, owner="other")
    for each in github.runs.values():
        github.add_job(each, "test", "failure", log="boom\n")
    value = {"run": str(run["id"]), "commit": "bbbbbbb", "pull_request": pull["number"]}[selection]
    assert pull_runs(actions.config, project="other/project", **{selection: value}).sources == ()
    assert pull_runs(actions.config, project="ACME/kernels", **{selection: value}).ok
    assert actions.column("pull_request", "text") == [(pull["number"], "boom\n")]
    assert actions.cursor is None
    assert actions.sql("select since from internal.missing_passes") == [(ago(hours=1),)]
    actions.pull()
    assert actions.sql("from internal.missing_passes") == []


def test_pages_that_have_not_changed_cost_no_quota_and_hide_no_rerun(github, actions, monkeypatch):
    monkeypatch.setattr(runs, "_MOST_RUNS_A_QUERY", 10)
    monkeypatch.setattr(runs, "_RUNS_A_SLICE", 8)
    skipped = [github.add_run(at=ago(hours=hours), conclusion="skipped") for hours in range(1, 48)]
    for _ in range(2):
        actions.pull()
        github.clock += timedelta(hours=1)
    github.rerun_failed_jobs(skipped[20])
    github.add_job(skipped[20], "test", "failure")
    github.requests.clear()
    github.quota = 100
    assert actions.pull().stored == 1
    assert len(github.requests) - (100 - github.quota) >= 5


@pytest.fixture
def app(github, actions, monkeypatch):
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    monkeypatch.setenv("THE_TOKEN", key.private_bytes(*form).decode())
    github.app_key = key.public_key()
    actions.settings |= {"app_id": 12345, "max_wait_s": 3700, "parallel_downloads": 1}
    github.add_job(github.add_run(), "test", "failure")
    return actions


@pytest.mark.parametrize("is_waited_for", [True, False])
def test_an_apps_token_is_renewed_after_an_hour(github, app, is_waited_for):
    def an_hour_passes(request):
        github.clock += timedelta(hours=1)
        return Response(429, headers={"Retry-After": 3600}) if is_waited_for else None

    github.on("/logs", an_hour_passes)
    app.pull()
    assert (app.column("log_status"), len(github.app_tokens), len(github.asked("/logs"))) == (["stored"], 2, 2)


def test_a_wrong_app_or_key_names_the_remedy(app, monkeypatch):
    app.settings["app_id"] = "999"
    assert "check app_id and the key in THE_TOKEN" in app.pull("failed").error
    monkeypatch.setenv("THE_TOKEN", "ghp_a_token")
    assert app.pull("failed").error == "with app_id, THE_TOKEN must hold the App's private key, in PEM form"

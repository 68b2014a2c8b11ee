"""What GitHub says of a run, and what that really means."""

import json
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from mining.pipeline.pull.runs import pull_runs
from mining.sources.github import runs
from mining.sources.http.listing import stamp
from mining.text.job_names import shard_in
from tests.sources.loopback import Response
from tests.sources.pulling import ago


def test_a_hung_job_is_timed_out_and_a_new_push_costs_one_request(github, actions):
    hung, superseded = (github.add_run(at=ago(days=1), conclusion="cancelled") for _ in range(2))
    for shard in range(3):
        github.add_cancelled_job(hung, f"gpu {shard}", minutes=90, has_timed_out=shard < 2)
    for shard in range(20):
        github.add_cancelled_job(superseded, f"gpu {shard}", minutes=30, has_timed_out=False)
    actions.read()
    assert actions.column("conclusion") == ["timed_out"] * 2 + ["cancelled"] * 21
    assert actions.column("text")[0].endswith("has exceeded the maximum execution time of 90 minutes.\n")
    assert len(github.asked("annotations")) == 3 + 1


def test_without_the_permission_only_six_hours_show_a_hang(github, actions):
    run = github.add_run(at=ago(days=1), conclusion="cancelled")
    for minutes in (90, 360):
        github.add_cancelled_job(run, "gpu", minutes=minutes, has_timed_out=True)
    github.is_fine_grained = True
    assert actions.read().gaps == {"timeout_unchecked": 1}
    assert actions.column("conclusion") == ["cancelled", "timed_out"]
    assert "use a classic token or an App" in actions.notices.said[0]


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
    actions.read()
    assert actions.column("workflow") == ["gpu.yml", "gpu.yml", "Lint"]


@pytest.mark.parametrize("event", ["issue_comment", "workflow_run", "repository_dispatch"])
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
    actions.read()
    assert actions.column("pull_request", "base_commit") == [
        (100, pulls[0]["base"]["sha"]),
        (101, pulls[1]["base"]["sha"]),
        (102, None),
        (None, None),
        (55, "b" * 40),
    ]
    assert set(actions.column("author", "shard")) == {("Committer", "2/5")}


def test_a_push_of_a_pull_requests_commit_is_the_pull_requests(github, actions):
    own, merged, trunk = (github.add_run(at=ago(hours=1), conclusion="failure") for _ in range(3))
    pull = github.add_pull(own, event="push", base="release")
    github.add_pull(merged, event="push").update(created_at=stamp(ago(minutes=50)), closed_at=stamp(ago(minutes=5)))
    merged["pull_requests"] = []
    github.add_pull(trunk, event="push", base="stable")
    trunk["head_branch"] = "main"
    for branch in ("ciflow/trunk/100", "pull-request/100", f"ciflow/trunk/{'1' * 40}"):
        github.add_run(head_branch=branch, head_sha=own["head_sha"], conclusion="failure")
    for run in github.runs.values():
        github.add_job(run, "cuda", "failure")
    actions.read()
    first = (100, "release", pull["base"]["sha"])
    assert actions.column("pull_request", "target_branch", "base_commit") == [
        first,
        (101, "main", f"{101:040x}"),
        (None, None, None),
        first,
        first,
        (None, None, None),
    ]


def test_the_default_branch_is_no_pull_requests_whatever_its_name(github, actions):
    run = github.add_run()
    github.add_job(run, "cuda")
    github.default_branch = github.add_pull(run, event="push", base="stable")["head"]["ref"]
    actions.read()
    assert actions.column("pull_request") == [None]


def test_a_job_that_was_stored_before_its_pull_request_was_opened_joins_it_on_request(github, actions):
    run = github.add_run(head_branch="topic-100", conclusion="failure")
    for conclusion in ("success", "failure"):
        github.add_job(run, conclusion, conclusion, log="boom\n")
    actions.pull()
    github.add_pull(run, event="push", files=["src/gemm.cu"])
    github.changed_files[100].append({"filename": "new.py", "previous_filename": "old.py"})
    pull_runs(actions.config, pull_request=100)
    assert actions.column("pull_request", "changed_paths", "text") == [
        (100, [], "boom\n"),
        (100, ["new.py", "old.py", "src/gemm.cu"], "boom\n"),
    ]
    assert len(github.asked("/logs")) == 2
    github.pulls.clear()
    run["pull_requests"], actions.settings["passing_logs"] = [], 0
    github.add_job(run, "cancelled", "cancelled")
    pull_runs(actions.config, run=str(run["id"]))
    assert actions.column("pull_request") == [100, 100, None]


def test_what_has_not_ended_is_stored_and_replaced_when_it_has(github, actions):
    started, queued = (github.add_run(name, head_sha="a" * 40, status="queued", conclusion=None) for name in "AB")
    for name in "CDD":
        github.add_run(name, head_sha="a" * 40, conclusion="cancelled")
    job = github.add_job(started, "cuda", None)
    pull_runs(actions.config, commit="a" * 40)
    assert actions.column("job_name", "state", "conclusion") == [
        ("cuda", "running", None),
        ("B", "running", None),
        ("C", None, "cancelled"),
        ("D", None, "cancelled"),
    ]
    job.update(status="completed", conclusion="failure", completed_at=job["started_at"])
    github.add_job(queued, "rocm")
    for run, conclusion in ((started, "failure"), (queued, "success")):
        run.update(status="completed", conclusion=conclusion)
    actions.pull()
    assert actions.column("job_name", "state", "conclusion")[:3] == [
        ("cuda", None, "failure"),
        ("rocm", None, "success"),
        ("B", None, "skipped"),
    ]


def test_a_job_that_did_not_pass_keeps_its_steps_and_may_be_allowed_to_fail(github, actions):
    steps = [
        {"name": name, "status": "completed", "conclusion": conclusion, "number": 1, "started_at": stamp(ago(hours=1))}
        for name, conclusion in (("Build", "failure"), ("Test", "skipped"))
    ]
    for run_result, job_result in (("success", "success"), ("failure", "failure"), ("success", "failure")):
        github.add_job(github.add_run(conclusion=run_result), "test", job_result, steps=steps)
    rerun = github.add_run(at=ago(hours=1), conclusion="failure")
    github.add_job(rerun, "test", "failure")
    github.rerun_failed_jobs(rerun)
    actions.pull()
    passed, failed, *_ = actions.column("steps")
    start = ago(hours=1).timestamp()
    assert (passed, list(map(json.loads, failed))) == ([], [["Build", "failure", start], ["Test", "skipped", start]])
    assert actions.column("is_allowed_to_fail") == [None, None, True, None, None]


@pytest.mark.parametrize("lag", [timedelta(minutes=20), timedelta(days=4)])
def test_a_run_that_is_listed_late_is_stored_and_one_with_no_wanted_job_is_not_read_for_ever(github, actions, lag):
    late, unwanted, known = (github.add_run(at=ago(minutes=10) - lag) for _ in range(3))
    for run, name in ((late, "cuda"), (unwanted, "lint"), (known, "cuda")):
        github.add_job(run, name, "failure")
    github.unindexed.add(late["id"])
    actions.settings["jobs"] = ("cuda",)
    assert actions.pull().stored == 1
    github.unindexed.clear()
    for stored in (1, 0):
        github.clock += timedelta(hours=1)
        assert actions.pull().stored == stored
    assert [len(github.asked(f"/{run['id']}/jobs")) for run in (late, unwanted, known)] == [1, 2, 1]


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


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@pytest.fixture
def app(github, actions, key, monkeypatch):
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
    app.read()
    assert (app.column("log_status"), len(github.app_tokens), len(github.asked("/logs"))) == (["stored"], 2, 2)


def test_an_app_pays_for_each_page_and_misses_no_rerun(github, app):
    run = github.add_run(at=ago(days=1), conclusion="failure")
    github.add_job(run, "test", "failure")
    for _ in range(2):
        app.pull()
        github.clock += timedelta(hours=2)
    github.rerun_failed_jobs(run)
    github.requests.clear()
    github.quota = 100
    assert app.pull().stored == 1
    assert 100 - github.quota == len(github.requests)


def test_a_wrong_app_or_key_names_the_remedy(app, monkeypatch):
    app.settings["app_id"] = "999"
    assert "check app_id and the key in THE_TOKEN" in app.pull("failed").error
    monkeypatch.setenv("THE_TOKEN", "ghp_a_token")
    assert app.pull("failed").error == "with app_id, THE_TOKEN must hold the App's private key, in PEM form"

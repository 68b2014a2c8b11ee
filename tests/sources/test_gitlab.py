from datetime import UTC, datetime, timedelta

import pytest

from mining.pipeline.pull.runs import pull_runs
from mining.results.reading import read_results
from tests.sources.fake_gitlab import PROJECTS, SITE, written
from tests.sources.pulling import NOW, ago, needs_recordings, recorded_json


@pytest.fixture
def issues(pipelines):
    pipelines.settings |= {"type": "gitlab_issues", "passing_logs": None}
    return pipelines


@pytest.fixture
def ci(pipelines):
    return pipelines


def test_an_issue_and_its_notes_past_a_page_of_hidden_ones(gitlab, issues):
    notes = [*[{"hidden": True}] * 100, {"body": "changed the title", "system": True}, {"body": "same here"}]
    gitlab.add_issue("CUDA error", at=ago(days=1), notes=notes)
    issues.pull()
    thread = f"{SITE}/acme/kernels/-/issues/1"
    assert issues.column("text", "thread_id", "state", "labels", "project") == [
        (text, thread, "open", ["gpu"], "acme/kernels") for text in ("CUDA error", "same here")
    ]
    gitlab.requests.clear()
    assert (issues.pull().stored, len(gitlab.requests)) == (0, 2)


def test_an_edit_in_mid_pull_hides_no_issue(gitlab, issues):
    for minutes in range(250, 0, -1):
        gitlab.add_issue(None, at=ago(minutes=minutes))
    gitlab.on("updated_after", lambda request: gitlab.issues[0].update(updated_at=written(NOW)), after=1)
    assert issues.read().count == 250


def test_a_group_and_its_project_give_the_same_documents(gitlab, issues):
    gitlab.add_issue("one")
    gitlab.add_issue("two", project=2)
    issues.pull()
    issues.settings["project"] = "acme"
    assert issues.pull().stored == 1
    assert issues.column("project") == list(PROJECTS.values())


def test_a_wrong_project_is_an_error(issues):
    issues.settings["project"] = "acme/typo"
    assert "acme%2Ftypo/issues answered 404" in issues.read("failed").error


def test_comments_wait_for_a_token(gitlab, issues):
    for _ in range(3):
        gitlab.add_issue("text", at=ago(days=9), notes=[{"body": "reply"}])
    issues.settings["token_env"] = None
    assert [issues.pull().gaps for _ in range(2)] == [{"comments_need_token": 1}] * 2
    assert issues.column("text") == ["text"] * 3
    issues.settings["token_env"] = "THE_TOKEN"
    assert (issues.pull().stored, issues.cursor.unfinished) == (3, ())


def test_duplicates_and_moves(gitlab, issues):
    gitlab.add_issue("original")
    link = {"closed_as_duplicate_of": "https://inner.example.org/api/v4/projects/1/issues/1"}
    gitlab.add_issue("linked", state="closed", _links=link)
    gitlab.add_issue(
        "noted", state="closed", notes=[{"body": "marked this issue as a duplicate of cli#7", "system": True}]
    )
    gitlab.add_issue("moved", state="closed", moved_to_id=99)
    issues.read()
    assert issues.column("resolution", "duplicate_of") == [
        (None, None),
        ("duplicate", f"{SITE}/acme/kernels/-/issues/1"),
        ("duplicate", f"{SITE}/acme/cli/-/issues/7"),
        ("moved", None),
    ]


def test_every_attempt_with_what_became_of_its_log(gitlab, ci):
    pipeline = gitlab.add_pipeline(at=ago(days=2), source="merge_request_event")
    gitlab.add_job(pipeline, "flaky", "failed")
    gitlab.add_job(pipeline, "flaky", "success")
    gitlab.add_job(
        pipeline,
        "slow",
        "failed",
        "...\nJob's log exceeded limit of 4194304 bytes.\n",
        failure_reason="job_execution_timeout",
    )
    gitlab.add_job(pipeline, "never ran", "failed", started_at=None, runner=None)
    gitlab.add_job(pipeline, "empty", "failed", "")
    gitlab.add_job(pipeline, "erased", "failed", erased_at=written(NOW))
    gitlab.add_job(pipeline, "deploy", "manual")
    ci.read()
    assert ci.column("job_name", "attempt", "conclusion", "log_status") == [
        ("flaky", 1, "failure", "stored"),
        ("flaky", 2, "success", "not_wanted"),
        ("slow", 1, "timed_out", "cut"),
        ("never ran", 1, "failure", "missing"),
        ("empty", 1, "failure", "missing"),
        ("erased", 1, "failure", "expired"),
    ]
    first = ci.column("event", "commit", "branch", "runner", "runner_labels", "duration_s", "text")[0]
    assert first == ("pull_request", "c0ffee", "main", "box-4", ["a100"], 12.5, "boom\n")


def test_child_pipelines_that_end_or_are_retried_after_their_parent(gitlab, ci):
    parent = gitlab.add_pipeline(at=ago(days=2), status="success")
    child = gitlab.add_pipeline(at=ago(days=2), parent=parent, status="running")
    gitlab.add_job(gitlab.add_pipeline(parent=parent, project=2), "another project's", "failed")
    job = gitlab.add_job(child, "test", "running")
    ci.pull()
    assert ci.column("conclusion", "child_runs") == [(None, []), ("skipped", [str(child["id"])])]
    job["status"] = child["status"] = "failed"
    assert ci.pull().stored == 1
    gitlab.clock += timedelta(hours=1)
    child["updated_at"] = written(gitlab.now)
    gitlab.add_job(child, "test", "success")
    ci.pull()
    assert ci.column("attempt", "conclusion") == [(1, "failure"), (2, "success"), (None, "skipped")]
    assert len(gitlab.asked("/trace")) == 1


def test_a_pipeline_listed_twice_in_one_pull_has_its_log_fetched_once(gitlab, ci):
    ci.pull()
    child = gitlab.add_pipeline(parent=gitlab.add_pipeline())
    gitlab.add_job(child, "test", "failed")
    ci.pull()
    assert (ci.column("text"), len(gitlab.asked("/trace"))) == (["boom\n", None], 1)


@pytest.mark.parametrize(("name", "stored", "gaps"), [("bridges", 3, {}), (None, 1, {"children_unlisted": 1})])
def test_children_on_an_older_server_and_on_one_that_lists_none(gitlab, ci, name, stored, gaps):
    gitlab.trigger_list = name
    parent = gitlab.add_pipeline(at=ago(days=1))
    for pipeline in (parent, gitlab.add_pipeline(at=ago(days=1), parent=parent)):
        gitlab.add_job(pipeline, "test", "failed")
    result = ci.read()
    assert (result.count, result.gaps) == (stored, gaps)


def test_timeouts_by_their_newer_names(gitlab, ci):
    pipeline = gitlab.add_pipeline()
    for reason in ("server_timeout_running", "no_updates_running", "stuck_pending_no_matching_runners", "api_failure"):
        gitlab.add_job(pipeline, reason, "failed", failure_reason=reason)
    ci.read()
    assert ci.column("conclusion") == ["timed_out", "timed_out", "timed_out", "failure"]


def test_a_merge_requests_jobs_name_it_and_their_base(gitlab, ci):
    commit = {"author_name": "Committer", "parent_ids": ["target", "change"]}
    for ref in ("refs/merge-requests/7/head", "refs/merge-requests/8/merge"):
        gitlab.add_job(gitlab.add_pipeline(ref=ref), "test 2/5", "failed", commit=commit)
    gitlab.versions[7] = [{"head_commit_sha": sha, "base_commit_sha": f"under-{sha}"} for sha in ("later", "c0ffee")]
    ci.read()
    assert ci.column("shard", "pull_request", "base_commit", "author") == [
        ("2/5", 7, "under-c0ffee", "Committer"),
        ("2/5", 8, "target", "Committer"),
    ]


def test_a_branchs_pipeline_belongs_to_the_merge_request_that_it_tested(gitlab, ci):
    gitlab.add_merge_request(5, "topic", sha="old", created_at=written(ago(days=9)), merged_at=written(ago(days=8)))
    gitlab.add_merge_request(6, "topic", source_project_id=3)
    gitlab.add_merge_request(7, "topic", target_branch="release")
    gitlab.add_merge_request(8, "main")
    gitlab.add_merge_request(9, "staging")
    gitlab.default_branch = "staging"
    for ref in ("topic", "topic", "main", "staging", "other"):
        pipeline = gitlab.add_pipeline(ref=ref, at=ago(hours=1), status="success" if ref == "other" else "failed")
        gitlab.add_job(pipeline, "test", "failed", allow_failure=ref == "other")
    ci.settings["parallel_downloads"] = 1
    ci.read()
    assert ci.column("pull_request", "target_branch", "base_commit", "is_allowed_to_fail") == [
        *[(7, "release", "base-7", None)] * 2,
        *[(None, None, None, None)] * 2,
        (None, None, None, True),
    ]
    assert len(gitlab.asked("source_branch=topic")) == 1


def test_a_merge_request_gives_its_paths_its_running_jobs_and_a_failure_that_no_job_has(gitlab, ci):
    gitlab.add_merge_request(7, "topic", files=["src/gemm.cu"])
    pipeline = gitlab.add_pipeline(ref="topic", status="running")
    _, running, gated = (gitlab.add_job(pipeline, status, status) for status in ("success", "running", "created"))
    pull_runs(ci.config, pull_request=7)
    assert ci.column("pull_request", "state", "changed_paths") == [
        (7, None, []),
        *[(7, "running", ["src/gemm.cu"])] * 2,
    ]
    running["status"], gated["status"], pipeline["status"] = "success", "manual", "failed"
    pull_runs(ci.config, pull_request=7)
    assert ci.column("state", "conclusion") == [
        (None, result) for result in ("success", "success", "skipped", "failure")
    ]


@pytest.mark.parametrize("selection", [{"run": "503"}, {"commit": "beef"}, {"pull_request": 7}])
def test_one_pipeline_is_pulled_on_request(gitlab, ci, selection):
    for sha in ("aaaa", "beef01"):
        gitlab.add_job(gitlab.add_pipeline(ref="refs/merge-requests/7/head", sha=sha), "test", "failed")
    assert pull_runs(ci.config, **selection).ok
    assert ci.column("run_id", "text") == [("503", "boom\n")]


def test_an_issue_names_the_merge_request_that_closed_it(gitlab, issues):
    issue = gitlab.add_issue("text", state="closed", notes=[{"body": "done"}])
    gitlab.closed_by[issue["iid"]] = [
        {"web_url": "dropped", "merged_at": None},
        {"web_url": "fix", "merged_at": "2026"},
    ]
    issues.read()
    assert issues.column("fixed_by") == ["fix", None]


def test_the_jobs_of_a_group(gitlab, ci):
    for project in PROJECTS:
        gitlab.add_job(gitlab.add_pipeline(project=project), "test", "failed")
    ci.settings["project"] = "acme"
    ci.read()
    assert ci.column("project") == list(PROJECTS.values())


def test_a_trace_without_a_token_names_the_scope(gitlab, ci):
    gitlab.add_job(gitlab.add_pipeline(), "test", "failed")
    ci.settings["token_env"] = None
    assert "read_api" in ci.read("failed").error


def test_a_test_report_goes_to_the_one_shard_that_failed(gitlab, ci):
    pipeline = gitlab.add_pipeline()
    for name, status in [("unit 1/2", "success"), ("unit 2/2", "failed"), ("e2e 1/2", "failed"), ("e2e 2/2", "failed")]:
        gitlab.add_job(pipeline, name, status, artifacts=[{"file_type": "junit"}])
    cases = [{"name": status, "status": status, "system_output": "\x1b[31mNaN"} for status in ("failed", "success")]
    cases.append({"name": "skipped", "status": "skipped"})
    gitlab.reports[pipeline["id"]] = [{"name": name, "test_cases": cases} for name in ("unit", "e2e")]
    ci.read()
    assert [(text or "").count('<failure message="">NaN<') for text in ci.column("text")] == [0, 1, 0, 0]
    assert read_results(ci.column("text")[1].encode()).passed == {"success"}


@needs_recordings
def test_reads_recorded_issues_and_notes(gitlab, issues):
    gitlab.issues = [issue for page in (1, 2, 3) for issue in recorded_json(f"gitlab/issues-p{page}.json")]
    commented = next(issue["iid"] for issue in gitlab.issues if issue["user_notes_count"])
    gitlab.notes[commented] = recorded_json("gitlab/notes.json") + recorded_json("gitlab/notes-system.json")
    issues.settings["since"] = datetime(2019, 1, 1, tzinfo=UTC)
    issues.read()
    assert len(issues.documents()) == 56 + sum(not note["system"] for note in gitlab.notes[commented]) > 56
    assert set(issues.column("project")) == {"packit-service/ogr-tests"}


@needs_recordings
def test_reads_recorded_jobs(gitlab, ci):
    jobs = recorded_json("gitlab/jobs.json")
    for job in jobs:
        status = "failed" if job["status"] == "failed" and not job["allow_failure"] else "success"
        gitlab.jobs[gitlab.add_pipeline(status=status)["id"]] = [job]
    ci.read()
    assert len(ci.documents()) == len(jobs)
    never_started = ci.documents()["152"]
    assert (never_started["conclusion"], never_started["log_status"]) == ("failure", "missing")
    assert not gitlab.asked("/152/trace")


def test_a_pipeline_at_a_manual_gate_has_not_ended(gitlab, ci):
    gitlab.add_merge_request(7, "topic")
    pipeline = gitlab.add_pipeline(ref="topic", status="manual")
    gitlab.add_job(pipeline, "lint", "success")
    gitlab.add_job(pipeline, "optional", "manual", allow_failure=True)
    gated = [gitlab.add_job(pipeline, name, status) for name, status in (("approve", "manual"), ("cuda", "created"))]
    ci.pull()
    assert ci.column("job_name", "state") == [("lint", None), ("approve", "running"), ("cuda", "running")]
    assert ci.cursor.unfinished == ()
    gitlab.clock += timedelta(hours=1)
    for row in (pipeline, *gated):
        row["status"] = "success"
    pipeline["updated_at"] = written(gitlab.now)
    ci.pull()
    assert ci.column("state", "conclusion") == [(None, "success")] * 3


def test_a_job_that_was_retried_or_may_fail_does_not_explain_a_red_pipeline(gitlab, ci):
    parent = gitlab.add_pipeline(ref="refs/merge-requests/7/head")
    child = gitlab.add_pipeline(parent=parent, ref=parent["ref"], status="success")
    for pipeline in (parent, child):
        gitlab.add_job(pipeline, "flaky", "failed")
        gitlab.add_job(pipeline, "flaky", "success")
    gitlab.add_job(child, "optional", "failed", allow_failure=True)
    ci.read()
    assert ("pipeline", "failure") in ci.column("job_name", "conclusion")

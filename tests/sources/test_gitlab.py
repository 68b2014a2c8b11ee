import itertools
from datetime import UTC, datetime, timedelta

import pytest

from mining import dates
from tests.sources.loopback import FakeService, Response, route
from tests.sources.pulling import NOW, TOKEN, Puller, ago, needs_recordings, recorded_json

SITE = "https://gitlab.example.org"
PROJECTS = {1: "acme/kernels", 2: "acme/tools/docs"}
PROJECT = r"/api/v4/projects/(\d+|acme%2Fkernels)"
UNAUTHORIZED = Response(401, {"message": "401 Unauthorized"})


def written(moment):
    return f"{moment:%Y-%m-%dT%H:%M:%S}.250Z"


class FakeGitLab(FakeService):
    def __init__(self):
        super().__init__()
        self.issues, self.notes, self.pipelines, self.jobs = [], {}, {}, {}
        self.traces, self.children, self.reports = {}, {}, {}
        self._ids = itertools.count(501)

    def add_issue(self, text, *, at=None, project=1, notes=(), **fields):
        iid, when = len(self.issues) + 1, written(at or self.now)
        issue = {"id": next(self._ids), "iid": iid, "project_id": project, "title": "Bug", "description": text}
        issue |= {"web_url": f"{SITE}/{PROJECTS[project]}/-/issues/{iid}", "state": "opened", "labels": ["gpu"]}
        self.issues.append(issue | {"created_at": when, "updated_at": when, "user_notes_count": len(notes)} | fields)
        self.notes[iid] = [
            {"id": next(self._ids), "body": "", "created_at": when, "system": False} | note for note in notes
        ]
        return self.issues[-1]

    def add_pipeline(self, *, at=None, project=1, parent=None, **fields):
        number = next(self._ids)
        pipeline = {"id": number, "project_id": project, "sha": "c0ffee", "ref": "main", "status": "failed"}
        pipeline |= {"source": "parent_pipeline" if parent else "push", "updated_at": written(at or self.now)}
        self.pipelines[number] = pipeline | {"web_url": f"{SITE}/{PROJECTS[project]}/-/pipelines/{number}"} | fields
        self.jobs[number] = []
        self.children.setdefault(parent and parent["id"], []).append(self.pipelines[number])
        return self.pipelines[number]

    def add_job(self, pipeline, name, status, trace="boom\n", **fields):
        number = next(self._ids)
        job = {"id": number, "name": name, "status": status, "stage": "test", "duration": 12.5, "tag_list": ["a100"]}
        job |= {"started_at": pipeline["updated_at"], "runner": {"id": 4, "description": "box-4"}}
        job |= {"web_url": f"{SITE}/{PROJECTS[pipeline['project_id']]}/-/jobs/{number}"} | fields
        self.jobs[pipeline["id"]].append(job)
        self.traces[number] = trace
        return job

    @route(f"{PROJECT}/issues")
    def list_issues(self, request, project):
        return self._listed(request, [issue for issue in self.issues if project is None or issue["project_id"] != 2])

    @route("/api/v4/groups/acme")
    def group(self, request):
        return {"id": 9}

    @route("/api/v4/groups/acme/issues")
    def list_group_issues(self, request):
        return self.list_issues(request, None)

    @route("/api/v4/groups/acme/projects")
    def list_projects(self, request):
        return [{"id": number} for number in PROJECTS if number == 1 or request.query["include_subgroups"] == "true"]

    @route(rf"{PROJECT}/issues/(\d+)")
    def issue(self, request, project, iid):
        return next(issue for issue in self.issues if issue["iid"] == int(iid))

    @route(rf"{PROJECT}/issues/(\d+)/notes")
    def list_notes(self, request, project, iid):
        if request.headers["Private-Token"] != TOKEN:
            return UNAUTHORIZED
        page = self.paged(request, self.notes.get(int(iid), []), default=20)
        page.body = [note for note in page.body if not note.get("hidden")]
        return page

    @route(f"{PROJECT}/pipelines")
    def list_pipelines(self, request, project):
        own = [row for row in self.pipelines.values() if row["project_id"] == (2 if project == "2" else 1)]
        wants_children = request.query.get("source") == "parent_pipeline"
        return self._listed(request, [row for row in own if (row["source"] == "parent_pipeline") == wants_children])

    @route(rf"{PROJECT}/pipelines/(\d+)")
    def pipeline(self, request, project, number):
        return self.pipelines[int(number)]

    @route(rf"{PROJECT}/pipelines/(\d+)/jobs")
    def list_jobs(self, request, project, number):
        jobs = self.jobs[int(number)]
        shown = jobs if request.query.get("include_retried") == "true" else {job["name"]: job for job in jobs}.values()
        return self.paged(request, list(shown)[::-1], default=20)

    @route(rf"{PROJECT}/pipelines/(\d+)/bridges")
    def list_bridges(self, request, project, number):
        return [{"downstream_pipeline": child} for child in [None, *self.children.get(int(number), ())]]

    @route(rf"{PROJECT}/pipelines/(\d+)/test_report")
    def report(self, request, project, number):
        return {"test_suites": self.reports[int(number)]}

    @route(rf"{PROJECT}/jobs/(\d+)/trace")
    def trace(self, request, project, number):
        return Response(200, self.traces.get(int(number), "")) if request.headers["Private-Token"] else UNAUTHORIZED

    def _listed(self, request, rows):
        after = dates.parse_time(request.query.get("updated_after", "1970-01-01"))
        rows = [row for row in rows if dates.parse_time(row["updated_at"]) >= after]
        field = "updated_at" if request.query.get("order_by") == "updated_at" else "id"
        rows.sort(key=lambda row: row[field], reverse=request.query.get("sort") != "asc")
        return self.paged(request, rows, default=20)


@pytest.fixture
def gitlab(monkeypatch):
    monkeypatch.setenv("THE_TOKEN", TOKEN)
    with FakeGitLab() as gitlab:
        gitlab.clock = NOW
        yield gitlab


@pytest.fixture
def issues(tmp_path, gitlab):
    place = {"url": gitlab.url, "project": "acme/kernels", "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="gitlab_issues", since=ago(days=30), **place)


@pytest.fixture
def ci(issues):
    issues.settings["type"] = "gitlab_ci"
    return issues


def column(puller, *names):
    rows = sorted(puller.documents().values(), key=lambda row: row["external_id"])
    return [tuple(row[name] for name in names) if len(names) > 1 else row[names[0]] for row in rows]


def test_an_issue_and_its_notes_past_a_page_of_hidden_ones(gitlab, issues):
    notes = [*[{"hidden": True}] * 100, {"body": "changed the title", "system": True}, {"body": "same here"}]
    gitlab.add_issue("CUDA error", at=ago(days=1), notes=notes)
    issues.pull()
    thread = f"{SITE}/acme/kernels/-/issues/1"
    assert column(issues, "text", "thread_id", "state", "labels", "project") == [
        (text, thread, "open", ["gpu"], "acme/kernels") for text in ("CUDA error", "same here")
    ]
    gitlab.requests.clear()
    assert (issues.pull().stored, len(gitlab.requests)) == (0, 2)


def test_an_edit_in_mid_pull_hides_no_issue(gitlab, issues):
    for minutes in range(250, 0, -1):
        gitlab.add_issue(None, at=ago(minutes=minutes))
    gitlab.on("updated_after", lambda request: gitlab.issues[0].update(updated_at=written(NOW)), after=1)
    assert issues.pull().stored == 250


def test_a_group_and_its_project_give_the_same_documents(gitlab, issues):
    gitlab.add_issue("one")
    gitlab.add_issue("two", project=2)
    issues.pull()
    issues.settings["project"] = "acme"
    assert issues.pull().stored == 1
    assert column(issues, "project") == list(PROJECTS.values())


def test_a_wrong_project_is_an_error(issues):
    issues.settings["project"] = "acme/typo"
    assert "acme%2Ftypo/issues answered 404" in issues.pull("failed").error


def test_comments_wait_for_a_token(gitlab, issues):
    for _ in range(3):
        gitlab.add_issue("text", at=ago(days=9), notes=[{"body": "reply"}])
    issues.settings["token_env"] = None
    assert [issues.pull().gaps for _ in range(2)] == [{"comments_need_token": 1}] * 2
    assert column(issues, "text") == ["text"] * 3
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
    issues.pull()
    assert column(issues, "resolution", "duplicate_of") == [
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
    ci.pull()
    assert column(ci, "job_name", "attempt", "conclusion", "log_status") == [
        ("flaky", 1, "failure", "stored"),
        ("flaky", 2, "success", "not_wanted"),
        ("slow", 1, "timed_out", "cut"),
        ("never ran", 1, "failure", "missing"),
        ("empty", 1, "failure", "missing"),
        ("erased", 1, "failure", "expired"),
    ]
    first = column(ci, "event", "commit", "branch", "runner", "runner_labels", "duration_s", "text")[0]
    assert first == ("pull_request", "c0ffee", "main", "box-4", ["a100"], 12.5, "boom\n")


def test_child_pipelines_that_end_or_are_retried_after_their_parent(gitlab, ci):
    parent = gitlab.add_pipeline(at=ago(days=2), status="success")
    child = gitlab.add_pipeline(at=ago(days=2), parent=parent, status="running")
    gitlab.add_job(gitlab.add_pipeline(parent=parent, project=2), "another project's", "failed")
    job = gitlab.add_job(child, "test", "running")
    assert ci.pull().stored == 0
    job["status"] = child["status"] = "failed"
    assert ci.pull().stored == 1
    gitlab.clock += timedelta(hours=1)
    child["updated_at"] = written(gitlab.now)
    gitlab.add_job(child, "test", "success")
    ci.pull()
    assert column(ci, "attempt", "conclusion") == [(1, "failure"), (2, "success")]
    assert len(gitlab.asked("/trace")) == 1


def test_a_pipeline_listed_twice_in_one_pull_has_its_log_fetched_once(gitlab, ci):
    ci.pull()
    child = gitlab.add_pipeline(parent=gitlab.add_pipeline())
    gitlab.add_job(child, "test", "failed")
    ci.pull()
    assert (column(ci, "text"), len(gitlab.asked("/trace"))) == (["boom\n"], 1)


def test_the_jobs_of_a_group(gitlab, ci):
    for project in PROJECTS:
        gitlab.add_job(gitlab.add_pipeline(project=project), "test", "failed")
    ci.settings["project"] = "acme"
    ci.pull()
    assert column(ci, "project") == list(PROJECTS.values())


def test_a_trace_without_a_token_names_the_scope(gitlab, ci):
    gitlab.add_job(gitlab.add_pipeline(), "test", "failed")
    ci.settings["token_env"] = None
    assert "read_api" in ci.pull("failed").error


def test_a_test_report_goes_to_the_one_shard_that_failed(gitlab, ci):
    pipeline = gitlab.add_pipeline()
    for name, status in [("unit 1/2", "success"), ("unit 2/2", "failed"), ("e2e 1/2", "failed"), ("e2e 2/2", "failed")]:
        gitlab.add_job(pipeline, name, status, artifacts=[{"file_type": "junit"}])
    cases = [{"name": status, "status": status, "system_output": "\x1b[31mNaN"} for status in ("failed", "success")]
    gitlab.reports[pipeline["id"]] = [{"name": name, "test_cases": cases} for name in ("unit", "e2e")]
    ci.pull()
    assert [(text or "").count('<failure message="">NaN<') for text in column(ci, "text")] == [0, 1, 0, 0]


@needs_recordings
def test_reads_recorded_issues_and_notes(gitlab, issues):
    gitlab.issues = [issue for page in (1, 2, 3) for issue in recorded_json(f"gitlab/issues-p{page}.json")]
    commented = next(issue["iid"] for issue in gitlab.issues if issue["user_notes_count"])
    gitlab.notes[commented] = recorded_json("gitlab/notes.json") + recorded_json("gitlab/notes-system.json")
    issues.settings["since"] = datetime(2019, 1, 1, tzinfo=UTC)
    issues.pull()
    assert len(issues.documents()) == 56 + sum(not note["system"] for note in gitlab.notes[commented]) > 56
    assert set(column(issues, "project")) == {"packit-service/ogr-tests"}


@needs_recordings
def test_reads_recorded_jobs(gitlab, ci):
    jobs = recorded_json("gitlab/jobs.json")
    for job in jobs:
        gitlab.jobs[gitlab.add_pipeline()["id"]] = [job]
    ci.pull()
    assert len(ci.documents()) == len(jobs)
    never_started = ci.documents()["152"]
    assert (never_started["conclusion"], never_started["log_status"]) == ("failure", "missing")
    assert not gitlab.asked("/152/trace")

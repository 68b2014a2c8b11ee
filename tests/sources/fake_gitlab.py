"""A GitLab on loopback, with a group of two projects."""

import itertools

from mining import dates
from tests.sources.loopback import FakeService, Response, route
from tests.sources.pulling import TOKEN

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
        self.traces, self.children, self.triggers, self.reports = {}, {}, {}, {}
        self.merge_requests, self.versions, self.diffs, self.closed_by = {}, {}, {}, {}
        # As it is named from 19.2 on; before, "bridges".
        self.trigger_list = "trigger_jobs"
        self.default_branch = "main"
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

    def add_pipeline(self, *, at=None, project=1, parent=None, trigger=(), **fields):
        """`trigger` has fields of the parent's job that started it."""
        number = next(self._ids)
        pipeline = {"id": number, "project_id": project, "sha": "c0ffee", "ref": "main", "status": "failed"}
        pipeline |= {"source": "parent_pipeline" if parent else "push", "updated_at": written(at or self.now)}
        pipeline["created_at"] = pipeline["updated_at"]
        self.pipelines[number] = pipeline | {"web_url": f"{SITE}/{PROJECTS[project]}/-/pipelines/{number}"} | fields
        self.jobs[number] = []
        started = {"downstream_pipeline": self.pipelines[number], "status": "success", "allow_failure": False}
        self.triggers[number] = started | dict(trigger)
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

    def add_merge_request(self, iid, branch, *, files=(), **fields):
        request = {"iid": iid, "source_branch": branch, "target_branch": "main", "sha": "c0ffee"}
        request |= {"source_project_id": 1, "target_project_id": 1, "created_at": written(self.now)}
        self.merge_requests[iid] = request | {"merged_at": None, "closed_at": None} | fields
        self.versions[iid] = [{"head_commit_sha": self.merge_requests[iid]["sha"], "base_commit_sha": f"base-{iid}"}]
        self.diffs[iid] = [{"old_path": path, "new_path": path} for path in files]

    def refusal(self, request):
        return None if request.headers["Private-Token"] in (None, TOKEN) else UNAUTHORIZED

    @route(PROJECT)
    def project(self, request, project):
        return {"id": 1, "default_branch": self.default_branch}

    @route(f"{PROJECT}/merge_requests")
    def list_merge_requests(self, request, project):
        rows = self.merge_requests.values()
        return self.paged(
            request, [row for row in rows if request.query.get("source_branch") in (None, row["source_branch"])]
        )

    @route(rf"{PROJECT}/merge_requests/(\d+)")
    def merge_request(self, request, project, iid):
        return self.merge_requests.get(int(iid)) or Response(404, {"message": "404 Not found"})

    @route(rf"{PROJECT}/merge_requests/(\d+)/diffs")
    def list_diffs(self, request, project, iid):
        return self.paged(request, self.diffs.get(int(iid), []), default=20)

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

    @route(rf"{PROJECT}/issues/(\d+)/closed_by")
    def list_closers(self, request, project, iid):
        return self.closed_by.get(int(iid), [])

    @route(rf"{PROJECT}/merge_requests/(\d+)/versions")
    def list_versions(self, request, project, iid):
        return self.versions.get(int(iid), [])

    @route(rf"{PROJECT}/merge_requests/(\d+)/pipelines")
    def list_pipelines_of_request(self, request, project, iid):
        """Those of its branch too."""
        branch, own = self.merge_requests.get(int(iid), {}).get("source_branch"), f"refs/merge-requests/{iid}/"
        return [row for row in self.pipelines.values() if row["ref"] == branch or row["ref"].startswith(own)]

    @route(rf"{PROJECT}/repository/commits/(\w+)")
    def commit(self, request, project, start):
        for number, pipeline in self.pipelines.items():
            if pipeline["sha"].startswith(start):
                stated = next((job["commit"] for job in self.jobs[number] if job.get("commit")), {})
                return {"id": pipeline["sha"], "parent_ids": stated.get("parent_ids", [])}
        return Response(404)

    @route(rf"{PROJECT}/repository/commits/(\w+)/merge_requests")
    def list_requests_of_commit(self, request, project, sha):
        return self.paged(request, [row for row in self.merge_requests.values() if row["sha"] == sha], default=20)

    @route(rf"{PROJECT}/jobs/(\d+)")
    def job(self, request, project, number):
        owners = (pipeline for pipeline, jobs in self.jobs.items() if any(job["id"] == int(number) for job in jobs))
        return next(({"pipeline": {"id": pipeline}} for pipeline in owners), Response(404))

    @route(f"{PROJECT}/pipelines")
    def list_pipelines(self, request, project):
        own = [row for row in self.pipelines.values() if row["project_id"] == (2 if project == "2" else 1)]
        own = [row for row in own if request.query.get("sha") in (None, row["sha"])]
        own = [row for row in own if request.query.get("status") in (None, row["status"])]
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

    @route(rf"{PROJECT}/pipelines/(\d+)/(bridges|trigger_jobs)")
    def list_triggers(self, request, project, number, name):
        if name != self.trigger_list:
            return Response(404, {"error": "404 Not Found"})
        unstarted = {"downstream_pipeline": None, "status": "skipped", "allow_failure": False}
        return [unstarted, *(self.triggers[child["id"]] for child in self.children.get(int(number), ()))]

    @route(rf"{PROJECT}/pipelines/(\d+)/test_report")
    def report(self, request, project, number):
        return {"test_suites": self.reports[int(number)]}

    @route(rf"{PROJECT}/jobs/(\d+)/trace")
    def trace(self, request, project, number):
        return Response(200, self.traces.get(int(number), "")) if request.headers["Private-Token"] else UNAUTHORIZED

    def _listed(self, request, rows):
        after = dates.parse_time(request.query.get("updated_after", "1970-01-01"))
        before = dates.parse_time(request.query.get("updated_before", "2999-01-01"))
        rows = [row for row in rows if after <= dates.parse_time(row["updated_at"]) <= before]
        field = "updated_at" if request.query.get("order_by") == "updated_at" else "id"
        rows.sort(key=lambda row: row[field], reverse=request.query.get("sort") != "asc")
        return self.paged(request, rows, default=20)

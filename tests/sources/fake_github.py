"""A GitHub on loopback, with the real one's defaults, caps and redirects.

with FakeGitHub() as github:
    github.add_issue("Crash", "RuntimeError: ...")
    github.add_job(github.add_run(), "test", "failure", log="RuntimeError: ...")
    # A source: url = github.url, project = github.project
"""

import itertools
import json
from datetime import timedelta

from mining import dates
from mining.sources.http.listing import stamp
from tests.sources.loopback import FakeService, Response, redirect, route

_REPO = r"/(?:repos/acme/kernels|repositories/7)"
_NOT_FOUND = Response(404, {"message": "Not Found"})


class BlobStore(FakeService):
    """Another host. Each signed link works once."""

    def __init__(self):
        super().__init__()
        self._links = {}
        self._numbers = itertools.count()

    def signed(self, content):
        signature = f"signature{next(self._numbers)}"
        self._links[signature] = content
        return redirect(f"{self.url}/blob?sig={signature}")

    @route("/blob")
    def blob(self, request):
        content = self._links.pop(request.query["sig"], None)
        return Response(403) if content is None else Response(200, content)


class FakeGitHub(FakeService):
    project = "acme/kernels"
    site = "https://github.com/acme/kernels"

    def __init__(self, *, token=None, **options):
        """With a token, logs need it and a wrong one is refused."""
        super().__init__(**options)
        self.token = token
        # Requests left this hour. None is no limit.
        self.quota = None
        self.blobs = BlobStore()
        self.issues, self.comments, self.runs, self.jobs = {}, {}, {}, {}
        # By job: its log, or the status that asking for it gives.
        self.logs = {}
        self.artifacts, self.originals = {}, {}
        self._ids = itertools.count(1001)

    def __enter__(self):
        self.blobs.__enter__()
        return super().__enter__()

    def __exit__(self, *_):
        super().__exit__()
        self.blobs.__exit__()

    def add_issue(self, title, body=None, *, at=None, labels=(), is_pull=False):
        number, when = len(self.issues) + 1, stamp(at or self.now)
        self.issues[number] = {
            "id": next(self._ids),
            "node_id": f"I_{number}",
            "number": number,
            "html_url": f"{self.site}/{'pull' if is_pull else 'issues'}/{number}",
            "title": title,
            "body": body,
            "user": None,
            "labels": [{"name": label} for label in labels],
            "state": "open",
            "state_reason": None,
            "comments": 0,
            "created_at": when,
            "updated_at": when,
            **({"pull_request": {"html_url": f"{self.site}/pull/{number}"}} if is_pull else {}),
        }
        return self.issues[number]

    def add_comment(self, issue, body, *, at=None):
        number, when = next(self._ids), stamp(at or self.now)
        self.comments[number] = {
            "id": number,
            "html_url": f"{issue['html_url']}#issuecomment-{number}",
            "issue_url": f"{self.url}/repos/{self.project}/issues/{issue['number']}",
            "body": body,
            "created_at": when,
            "updated_at": when,
        }
        issue.update(comments=issue["comments"] + 1, updated_at=when)
        return self.comments[number]

    def edit(self, row, **changes):
        """Editing a comment leaves its issue's update time alone."""
        row.update(changes, updated_at=stamp(self.now))

    def add_run(self, name="CI", *, at=None, **fields):
        number, when = next(self._ids), stamp(at or self.now)
        self.runs[number] = {
            "id": number,
            "name": name,
            "path": f".github/workflows/{name.lower()}.yml",
            "html_url": f"{self.site}/actions/runs/{number}",
            "event": "push",
            "head_branch": "main",
            "head_sha": f"{number:040x}",
            "status": "completed",
            "conclusion": "success",
            "run_attempt": 1,
            "created_at": when,
            "updated_at": when,
            **fields,
        }
        self.jobs[number] = []
        return self.runs[number]

    def add_job(self, run, name, conclusion="success", *, log="done\n", labels=("ubuntu-latest",), **fields):
        number, started_at = next(self._ids), dates.parse_time(run["updated_at"])
        job = {
            "id": number,
            "run_id": run["id"],
            "run_attempt": run["run_attempt"],
            "html_url": f"{run['html_url']}/job/{number}",
            "name": name,
            "workflow_name": run["name"],
            "status": "completed" if conclusion else "in_progress",
            "conclusion": conclusion,
            "started_at": stamp(started_at),
            "completed_at": stamp(started_at + timedelta(seconds=90)) if conclusion else None,
            "runner_name": "runner-1",
            "labels": list(labels),
            **fields,
        }
        self.jobs[run["id"]].append(job)
        self.logs[number] = log
        return job

    def rerun_failed_jobs(self, run, conclusion="success", log="done\n"):
        """The other jobs appear again too, with new ids and their old times."""
        latest = [job for job in self.jobs[run["id"]] if job["run_attempt"] == run["run_attempt"]]
        self.edit(run, run_attempt=run["run_attempt"] + 1, conclusion=conclusion)
        for job in latest:
            if job["conclusion"] == "failure":
                self.add_job(run, job["name"], conclusion, log=log)
            else:
                self.jobs[run["id"]].append(job | {"id": next(self._ids), "run_attempt": run["run_attempt"]})

    def add_artifact(self, job, name, content):
        number = next(self._ids)
        row = {"id": number, "name": name, "expired": False, "created_at": job["completed_at"]}
        self.artifacts[number] = (job["run_id"], row, content)

    def refusal(self, request):
        if self.token and request.headers.get("Authorization") not in (None, f"Bearer {self.token}"):
            return Response(401, {"message": "Bad credentials"})
        if self.quota == 0:
            headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(self.now.timestamp()) + 3000}
            return Response(403, {"message": "API rate limit exceeded"}, headers)
        self.quota = self.quota and self.quota - 1
        return None

    @route(f"{_REPO}/issues")
    def list_issues(self, request):
        state = request.query.get("state", "open")
        return self._listed(request, [row for row in self.issues.values() if state in ("all", row["state"])], "desc")

    @route(f"{_REPO}/issues/comments")
    def list_comments(self, request):
        return self._listed(request, list(self.comments.values()), "asc")

    @route(rf"{_REPO}/issues/(\d+)")
    def issue(self, request, number):
        return self.issues.get(int(number)) or Response(410, {"message": "This issue was deleted"})

    @route(rf"{_REPO}/issues/(\d+)/comments")
    def comments_of_issue(self, request, number):
        return self.paged(request, [row for row in self.comments.values() if row["issue_url"].endswith(f"/{number}")])

    @route("/graphql")
    def graphql(self, request):
        original = self.originals.get(json.loads(request.body)["variables"]["id"])
        return {"data": {"node": {"duplicateOf": original and {"url": original}}}}

    @route(f"{_REPO}/actions/runs")
    def list_runs(self, request):
        first, last = request.query.get("created", "0..9").split("..")
        runs = [run for run in self.runs.values() if first <= run["created_at"] <= last]
        runs = [run for run in runs if request.query.get("branch") in (None, run["head_branch"])]
        runs.sort(key=lambda run: (run["created_at"], run["id"]), reverse=True)
        page = self.paged(request, runs[:1000], key="workflow_runs")
        page.body["total_count"] = len(runs)
        return page

    @route(rf"{_REPO}/actions/runs/(\d+)")
    def run(self, request, number):
        return self.runs.get(int(number), _NOT_FOUND)

    @route(rf"{_REPO}/actions/runs/(\d+)/jobs")
    def list_jobs(self, request, number):
        if int(number) not in self.runs:
            return _NOT_FOUND
        latest = self.runs[int(number)]["run_attempt"]
        jobs = self.jobs[int(number)]
        shown = [job for job in jobs if request.query.get("filter") == "all" or job["run_attempt"] == latest]
        return self.paged(request, shown, key="jobs")

    @route(rf"{_REPO}/actions/jobs/(\d+)/logs")
    def log(self, request, number):
        if self.token and "Authorization" not in request.headers:
            return Response(403, {"message": "Must have admin rights to Repository."})
        log = self.logs.get(int(number), 404)
        return Response(log, {"message": "Server Error"}) if isinstance(log, int) else self.blobs.signed(log)

    @route(rf"{_REPO}/actions/runs/(\d+)/artifacts")
    def list_artifacts(self, request, number):
        rows = [row for run_id, row, _ in self.artifacts.values() if run_id == int(number)]
        return self.paged(request, rows, key="artifacts")

    @route(rf"{_REPO}/actions/artifacts/(\d+)/zip")
    def artifact(self, request, number):
        return self.blobs.signed(self.artifacts[int(number)][2])

    def _listed(self, request, rows, usual_direction):
        if int(request.query.get("page", 1)) > 10:
            return Response(422, {"message": "Pagination with the page parameter is not supported for large datasets"})
        field = f"{request.query.get('sort', 'created')}_at"
        direction = request.query.get("direction", "desc") if "sort" in request.query else usual_direction
        rows = [row for row in rows if row["updated_at"] >= request.query.get("since", "")]
        page = self.paged(request, sorted(rows, key=lambda row: (row[field], row["id"]), reverse=direction == "desc"))
        page.headers = {
            key: link.replace(f"/repos/{self.project}", "/repositories/7") for key, link in page.headers.items()
        }
        return page

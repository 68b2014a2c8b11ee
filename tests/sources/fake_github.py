"""A GitHub on loopback, with the real one's defaults, caps and redirects.

with FakeGitHub() as github:
    github.add_issue("Crash", "RuntimeError: ...")
    github.add_job(github.add_run(), "test", "failure", log="RuntimeError: ...")
    # A source: url = github.url, project = github.project
"""

import hashlib
import itertools
import json
from datetime import timedelta

import jwt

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
        self.hourly_quota = 5000
        # With an App's public key, only the tokens that the App was given in the last hour are taken.
        self.app_key = None
        self.app_tokens = {}
        self.workflows, self.pulls, self.annotations, self.closers = {}, {}, {}, {}
        self.changed_files = {}
        self.default_branch = "main"
        # The runs that the search index behind a filtered list does not have yet.
        self.unindexed = set()
        # A fine-grained token cannot be given "Checks: read".
        self.is_fine_grained = False
        self.graphql_quota = None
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

    def add_run(self, name="CI", *, at=None, run_name=None, **fields):
        """`run_name` replaces the workflow's name, in the run and in its jobs."""
        number, when = next(self._ids), stamp(at or self.now)
        self.runs[number] = {
            "id": number,
            "name": run_name or name,
            "display_title": run_name or "A commit's subject",
            "workflow_id": self.workflows.setdefault(name, len(self.workflows) + 1),
            "pull_requests": [],
            "repository": {"id": 7},
            "head_repository": {"id": 7, "owner": {"login": "acme"}},
            "head_commit": {"author": {"name": "Committer"}},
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

    def add_cancelled_job(self, run, name, *, minutes, has_timed_out):
        """A job past its `timeout-minutes` is cancelled too. Only an annotation tells them apart."""
        ended_at = stamp(dates.parse_time(run["updated_at"]) + timedelta(minutes=minutes))
        job = self.add_job(run, name, "cancelled", log="##[error]The operation was canceled.\n", completed_at=ended_at)
        timeout = f"The job running on runner runner-1 has exceeded the maximum execution time of {minutes} minutes."
        reason = timeout if has_timed_out else "Canceling since a higher priority waiting request exists"
        self.annotations[job["id"]] = [{"message": reason}, {"message": "The operation was canceled."}]
        return job

    def add_pull(self, run, *, owner="acme", event="pull_request", base="main", files=()):
        """Opens a pull request of the run's commit. A run does not list one from a fork."""
        number = len(self.pulls) + 100
        head = {"ref": f"topic-{number}", "sha": run["head_sha"]}
        sides = {"head": head, "base": {"ref": base, "sha": f"{number:040x}", "repo": {"id": 7}}}
        run.update(event=event, head_branch=head["ref"], head_repository={"owner": {"login": owner}})
        run["pull_requests"] = [{"number": number, **sides}] if owner == "acme" else []
        self.pulls[number] = {"number": number, "created_at": run["created_at"], "closed_at": None, **sides}
        self.pulls[number]["head"] = head | {"label": f"{owner}:{head['ref']}"}
        self.changed_files[number] = [{"filename": name} for name in files]
        return self.pulls[number]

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

    def answer(self, request):
        """A reply that the caller has already is a 304, which costs no quota. An ETag is of one token."""
        response = super().answer(request)
        if response.status != 200 or isinstance(response.body, bytes | str):
            return response
        etag = hashlib.sha256(request.headers.get("Authorization", "").encode() + response.content).hexdigest()
        left = self.hourly_quota if self.quota is None else self.quota
        headers = {"ETag": f'"{etag}"', "X-RateLimit-Limit": self.hourly_quota, "X-RateLimit-Remaining": left}
        if request.headers.get("If-None-Match") != headers["ETag"]:
            return Response(200, response.body, headers | response.headers, response.cut_at)
        with self._lock:
            self.quota = None if self.quota is None else self.quota + 1
        return Response(304, headers=headers)

    def refusal(self, request):
        if self.app_key:
            if not self._is_app_or_its_token(request):
                return Response(401, {"message": "Bad credentials"})
        elif self.token and request.headers.get("Authorization") not in (None, f"Bearer {self.token}"):
            return Response(401, {"message": "Bad credentials"})
        if self.quota == 0:
            headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(self.now.timestamp()) + 3000}
            return Response(403, {"message": "API rate limit exceeded"}, headers)
        self.quota = self.quota and self.quota - 1
        return None

    @route(_REPO)
    def repository(self, request):
        return {"id": 7, "default_branch": self.default_branch}

    @route(f"{_REPO}/installation")
    def installation(self, request):
        return {"id": 5}

    @route("/app/installations/5/access_tokens")
    def new_token(self, request):
        token = f"ghs_installation{next(self._ids)}"
        self.app_tokens[token] = self.now + timedelta(hours=1)
        return Response(201, {"token": token, "expires_at": stamp(self.app_tokens[token])})

    @route(f"{_REPO}/pulls")
    def list_pulls(self, request):
        return [pull for pull in self.pulls.values() if request.query.get("head") in (None, pull["head"]["label"])]

    @route(rf"{_REPO}/pulls/(\d+)")
    def pull(self, request, number):
        return self.pulls.get(int(number), _NOT_FOUND)

    @route(rf"{_REPO}/pulls/(\d+)/files")
    def list_files(self, request, number):
        return self.paged(request, self.changed_files[int(number)])

    @route(rf"{_REPO}/commits/(\w+)")
    def commit(self, request, start):
        commits = ({"sha": run["head_sha"]} for run in self.runs.values() if run["head_sha"].startswith(start))
        return next(commits, Response(422, {"message": "No commit found"}))

    @route(f"{_REPO}/actions/workflows")
    def list_workflows(self, request):
        rows = [{"id": number, "name": name} for name, number in self.workflows.items()]
        return self.paged(request, rows, key="workflows")

    @route(rf"{_REPO}/check-runs/(\d+)/annotations")
    def list_annotations(self, request, number):
        if self.is_fine_grained:
            return Response(403, {"message": "Resource not accessible by personal access token"})
        return self.annotations.get(int(number), [])

    @route(rf"{_REPO}/actions/jobs/(\d+)")
    def job(self, request, number):
        return next((job for jobs in self.jobs.values() for job in jobs if job["id"] == int(number)), _NOT_FOUND)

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
        if self.graphql_quota == 0:
            headers = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(self.now.timestamp()) + 600}
            return Response(200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, headers)
        body = json.loads(request.body)
        original, closer = (urls.get(body["variables"]["id"]) for urls in (self.originals, self.closers))
        if "closer" in body["query"]:
            return {"data": {"node": {"timelineItems": {"nodes": [{"closer": closer and {"url": closer}}]}}}}
        return {"data": {"node": {"duplicateOf": original and {"url": original}}}}

    @route(f"{_REPO}/actions/runs")
    def list_runs(self, request):
        first, last = request.query.get("created", "0..9").split("..")
        runs = [run for run in self.runs.values() if first <= run["created_at"] <= last]
        runs = [run for run in runs if request.query.get("branch") in (None, run["head_branch"])]
        runs = [run for run in runs if request.query.get("head_sha") in (None, run.get("head_sha"))]
        runs = [run for run in runs if request.query.get("status") in (None, run["status"], run["conclusion"])]
        if request.query.keys() & {"created", "branch", "head_sha", "status"}:
            runs = [run for run in runs if run["id"] not in self.unindexed]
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

    def _is_app_or_its_token(self, request):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if "installation" not in request.path:
            return self.now < self.app_tokens.get(bearer, self.now)
        try:
            claims = jwt.decode(bearer, self.app_key, algorithms=["RS256"], issuer="12345")
        except jwt.PyJWTError:
            return False
        return claims["exp"] - claims["iat"] <= 600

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

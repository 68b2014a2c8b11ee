"""A Buildkite on loopback, with one pipeline."""

import itertools

from mining import dates
from mining.sources.http.listing import stamp
from tests.sources.loopback import FakeService, Response, route
from tests.sources.pulling import TOKEN

BUILDS = "/v2/organizations/acme/pipelines/kernels/builds"


class FakeBuildkite(FakeService):
    def __init__(self, blobs):
        super().__init__()
        self.builds, self.logs, self.artifacts = [], {}, {}
        self.blobs = blobs
        self._ids = itertools.count(1)

    def add_build(self, *, at=None, **fields):
        when = stamp(at or self.now)
        build = {"id": f"build-{next(self._ids)}", "number": len(self.builds) + 1, "state": "passed", "jobs": []}
        build |= {"commit": "c0ffee", "branch": "main", "source": "webhook", "created_at": when, "finished_at": when}
        self.builds.append(build | fields)
        return self.builds[-1]

    def add_job(self, build, state, *, retry_of=None, **fields):
        job = {"id": f"job-{next(self._ids):04}", "type": "script", "name": "test", "state": state}
        job |= {"started_at": build["created_at"], "finished_at": build["finished_at"], "agent": {"name": "box-1"}}
        build["jobs"].append(job | {"agent_query_rules": ["queue=h100"]} | fields)
        self.logs[job["id"]] = "boom\n"
        if retry_of:
            retry_of.update(retried=True, retried_in_job_id=job["id"])
        return build["jobs"][-1]

    def refusal(self, request):
        return None if request.headers["Authorization"] == f"Bearer {TOKEN}" else Response(401, {"message": "No token"})

    @route(BUILDS)
    def list_builds(self, request):
        def is_from(moment, name):
            return bool(moment) and dates.parse_time(moment) >= dates.parse_time(request.query[name])

        builds = [
            self._shown(request, build)
            for build in sorted(self.builds, key=lambda build: build["created_at"], reverse=True)
            if "created_from" not in request.query
            or (is_from(build["created_at"], "created_from") and not is_from(build["created_at"], "created_to"))
            if request.query.get("commit") in (None, build["commit"])
            if "finished_from" not in request.query or is_from(build["finished_at"], "finished_from")
        ]
        return self.paged(request, builds)

    @route(rf"{BUILDS}/(\d+)")
    def build(self, request, number):
        return self._shown(request, self.builds[int(number) - 1])

    @route(rf"{BUILDS}/\d+/jobs/([\w-]+)/log\.txt")
    def log(self, request, job):
        return Response(200, self.logs[job])

    @route(rf"{BUILDS}/\d+/jobs/([\w-]+)/artifacts")
    def list_artifacts(self, request, job):
        return [
            {"id": index, "path": path, "state": "finished"}
            for index, (path, _) in enumerate(self.artifacts.get(job, ()))
        ]

    @route(rf"{BUILDS}/\d+/jobs/([\w-]+)/artifacts/(\d+)/download")
    def artifact(self, request, job, index):
        return self.blobs.signed(self.artifacts[job][int(index)][1])

    def _shown(self, request, build):
        shows_all = request.query.get("include_retried_jobs") == "true"
        return build | {"jobs": [job for job in build["jobs"] if shows_all or not job.get("retried")]}

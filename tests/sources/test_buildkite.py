import itertools
from datetime import UTC, datetime, timedelta

import pytest

from mining import dates
from mining.pipeline.pull.runs import pull_runs
from mining.sources.http.listing import stamp
from tests.sources.fake_github import BlobStore
from tests.sources.loopback import FakeService, Response, route
from tests.sources.pulling import NOW, TOKEN, Puller, ago, needs_recordings, recorded, recorded_json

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
            if "commit" in request.query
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


@pytest.fixture
def buildkite(monkeypatch):
    monkeypatch.setenv("THE_TOKEN", TOKEN)
    with BlobStore() as blobs, FakeBuildkite(blobs) as buildkite:
        buildkite.clock = NOW
        yield buildkite


@pytest.fixture
def puller(tmp_path, buildkite):
    place = {"url": buildkite.url, "project": "acme/kernels", "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="buildkite", since=ago(days=30), passing_logs=0, **place)


def test_every_try_of_every_command(buildkite, puller):
    build = buildkite.add_build(at=ago(days=2), pull_request={"id": "7"})
    buildkite.add_job(build, "passed", retry_of=buildkite.add_job(build, "failed"))
    buildkite.add_job(build, "timed_out", name=None, command="make test")
    buildkite.add_job(build, "broken", started_at=None, agent=None)
    buildkite.add_job(build, "expired", started_at=None, agent=None)
    build["jobs"] += [{"id": "wait", "type": "waiter"}, {"id": "ask", "type": "manual", "state": "unblocked"}]
    puller.pull()
    assert puller.column("job_name", "attempt", "conclusion", "log_status") == [
        ("test", 1, "failure", "stored"),
        ("test", 2, "success", "not_wanted"),
        ("make test", 1, "timed_out", "stored"),
        ("test", 1, "skipped", "not_wanted"),
        ("test", 1, "timed_out", "missing"),
    ]
    first = puller.column("event", "commit", "branch", "runner", "runner_labels", "run_id", "text")[0]
    assert first == ("pull_request", "c0ffee", "main", "box-1", ["queue=h100"], "1", "boom\n")


def test_a_failing_build_is_still_running_and_a_retry_may_come_weeks_later(buildkite, puller):
    old = buildkite.add_build(at=ago(days=20), state="failed")
    failed = buildkite.add_job(old, "failed")
    failing = buildkite.add_build(at=ago(days=1), state="failing", finished_at=None)
    running = buildkite.add_job(failing, "running")
    assert (puller.pull().stored, puller.cursor.unfinished) == (1, ("2",))
    buildkite.clock += timedelta(hours=1)
    buildkite.add_job(old, "passed", retry_of=failed)
    running["state"] = failing["state"] = "failed"
    old["finished_at"] = failing["finished_at"] = stamp(buildkite.now)
    assert (puller.pull().stored, puller.cursor.unfinished) == (2, ())
    assert len(buildkite.asked("log.txt")) == 2


def test_shards_differ_and_a_pull_request_names_its_author(buildkite, puller):
    build = buildkite.add_build(pull_request={"id": "7", "base": "main"}, author={"name": "Committer"})
    for index, state in enumerate(["passed", "failed"]):
        buildkite.add_job(build, state, parallel_group_index=index, parallel_group_total=2)
    puller.pull()
    assert puller.column("shard", "pull_request", "author") == [("1/2", 7, "Committer"), ("2/2", 7, "Committer")]
    assert len(set(puller.column("job_key"))) == 2


def test_a_job_that_may_fail_is_waited_for_in_a_build_that_has_passed(buildkite, puller):
    job = buildkite.add_job(buildkite.add_build(at=ago(days=1), state="passed"), "running", soft_failed=False)
    puller.pull()
    job.update(state="failed", soft_failed=True)
    puller.pull()
    assert puller.column("conclusion", "text") == [("failure", "boom\n")]


@pytest.mark.parametrize("selection", [{"run": "2"}, {"commit": "beef"}, {"pull_request": 7}])
def test_one_build_is_pulled_on_request(buildkite, puller, selection):
    buildkite.clock = None
    for commit, hours in (("aaaa", 3), ("beef01", 2), ("cccc", 1)):
        fields = {"commit": commit, "pull_request": {"id": "8" if commit == "cccc" else "7"}}
        buildkite.add_job(buildkite.add_build(at=buildkite.now - timedelta(hours=hours), **fields), "failed")
    assert pull_runs(puller.config, **selection).ok
    assert puller.column("run_id", "text") == [("2", "boom\n")]


def test_a_build_that_goes_in_mid_pull_hides_no_other(buildkite, puller):
    for minutes in range(250, 0, -1):
        buildkite.add_job(buildkite.add_build(at=ago(days=29.5, minutes=minutes)), "passed")
    buildkite.on("created_to", lambda request: buildkite.builds.pop(), after=1)
    assert puller.pull().stored == 250
    assert len(buildkite.requests) < 12


def test_a_limit_in_seconds_is_waited_for_or_pauses_and_leaves_the_past(buildkite, puller, waits):
    for hours in range(101):
        buildkite.add_job(buildkite.add_build(at=ago(hours=hours)), "passed")
    limit = Response(429, {"scope": "rest_user", "reset": 40}, {"RateLimit-Remaining": 150, "RateLimit-User-Reset": 40})
    buildkite.fail("", limit, after=1, times=2)
    puller.settings["max_wait_s"] = 10
    assert puller.pull("paused").stored == 100
    assert puller.cursor.holes == ((ago(days=30), ago(hours=99, seconds=-1)),)
    puller.settings["max_wait_s"] = 60
    assert puller.pull().stored == 1
    assert 39 < sum(waits) < 42


def test_junit_artifacts_follow_the_log_without_the_token(buildkite, puller):
    job = buildkite.add_job(buildkite.add_build(), "failed")
    report = '<testsuite><testcase name="t"><error message="NaN"/></testcase></testsuite>'
    buildkite.artifacts[job["id"]] = [("out/junit-1.xml", report), ("coverage.xml", report), ("junit.html", report)]
    puller.pull()
    assert puller.column("text")[0].count('<error message="NaN"/>') == 1
    assert ["Authorization" in request.headers for request in buildkite.blobs.requests] == [False]


def test_a_token_that_cannot_read_artifacts_still_gives_logs(buildkite, puller):
    buildkite.add_job(buildkite.add_build(), "failed")
    buildkite.fail("/artifacts", Response(403))
    assert puller.pull().gaps == {"test_report_unreadable": 1}
    assert puller.column("text") == ["boom\n"]
    assert "read_artifacts" in puller.notices.said[0]


@needs_recordings
@pytest.mark.parametrize("name", ["log-bash-example.txt", "log-playwright.txt", "log-pwsh.txt"])
def test_reads_the_documented_build_and_recorded_logs(buildkite, puller, name):
    buildkite.builds = recorded_json("buildkite/doc-builds.json")
    log = recorded(f"buildkite/{name}")
    buildkite.fail("log.txt", log)
    puller.settings |= {"since": datetime(2015, 1, 1, tzinfo=UTC), "passing_logs": 1.0}
    puller.pull()
    assert puller.column("job_name", "conclusion", "runner", "duration_s", "event") == [
        ("RSpec", "success", "my-agent-123", 60, "push")
    ]
    assert puller.column("text")[0].count("\n") == log.body.count(b"\n")

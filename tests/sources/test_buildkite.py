from datetime import UTC, datetime, timedelta

import pytest

from mining.pipeline.pull.runs import pull_runs
from mining.sources.http.listing import stamp
from tests.sources.loopback import Response
from tests.sources.pulling import ago, needs_recordings, recorded, recorded_json


@pytest.fixture
def puller(builds):
    return builds


def test_every_try_of_every_command(buildkite, puller):
    build = buildkite.add_build(at=ago(days=2), pull_request={"id": "7"})
    buildkite.add_job(build, "passed", retry_of=buildkite.add_job(build, "failed"))
    buildkite.add_job(build, "timed_out", name=None, command="make test")
    buildkite.add_job(build, "broken", started_at=None, agent=None)
    buildkite.add_job(build, "expired", started_at=None, agent=None)
    build["jobs"] += [{"id": "wait", "type": "waiter"}, {"id": "ask", "type": "manual", "state": "unblocked"}]
    puller.read()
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
    assert (puller.pull().stored, puller.cursor.unfinished) == (2, ("2",))
    buildkite.clock += timedelta(hours=1)
    buildkite.add_job(old, "passed", retry_of=failed)
    running["state"] = failing["state"] = "failed"
    old["state"] = "passed"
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
    assert puller.column("conclusion", "text", "is_allowed_to_fail") == [("failure", "boom\n", True)]


def test_a_branchs_name_says_which_pull_request_it_tests(buildkite, puller):
    for fields in (
        {"branch": f"gh-readonly-queue/release/2/pr-55-{'b' * 40}", "merge_queue": None},
        {"branch": "pull-request/8", "pull_request": {}},
        {"branch": "fork:pull-request/8", "pull_request": {"id": "9", "base": "main"}},
    ):
        buildkite.add_job(buildkite.add_build(**fields), "failed")
    puller.read()
    assert puller.column("pull_request", "base_commit", "target_branch") == [
        (55, "b" * 40, "release/2"),
        (8, None, None),
        (9, None, "main"),
    ]


def test_a_pull_request_takes_its_branchs_build_with_the_jobs_that_still_run(buildkite, puller):
    buildkite.clock = None
    buildkite.add_job(buildkite.add_build(branch="topic", pull_request={"id": "7"}), "passed")
    build = buildkite.add_build(branch="topic", state="running")
    running, _ = (buildkite.add_job(build, state) for state in ("running", "waiting"))
    pull_runs(puller.config, pull_request=7)
    assert puller.column("pull_request", "state") == [(7, None), (7, "running"), (7, "running")]
    running["state"], build["state"] = "failed", "failed"
    puller.pull()
    assert puller.column("state", "conclusion") == [(None, "success"), (None, "failure"), (None, "skipped")]


def test_requests_stay_under_fifty_a_minute(buildkite, puller, waits):
    build = buildkite.add_build()
    for _ in range(55):
        buildkite.add_job(build, "failed")
    puller.settings |= {"test_reports": (), "parallel_downloads": 1}
    waited = []
    buildkite.on("", lambda request: waited.append(sum(waits)), times=None)
    assert puller.read().count == 55
    assert 40 < waited.count(0) <= 50
    assert 50 < waited[-1] <= 60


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
    assert puller.read().count == 250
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
    puller.read()
    assert puller.column("text")[0].count('<error message="NaN"/>') == 1
    assert ["Authorization" in request.headers for request in buildkite.blobs.requests] == [False]


def test_a_token_that_cannot_read_artifacts_still_gives_logs(buildkite, puller):
    buildkite.add_job(buildkite.add_build(), "failed")
    buildkite.fail("/artifacts", Response(403))
    assert puller.read().gaps == {"test_report_unreadable": 1}
    assert puller.column("text") == ["boom\n"]
    assert "read_artifacts" in puller.notices.said[0]


@needs_recordings
@pytest.mark.parametrize("name", ["log-bash-example.txt", "log-playwright.txt", "log-pwsh.txt"])
def test_reads_the_documented_build_and_recorded_logs(buildkite, puller, name):
    buildkite.builds = recorded_json("buildkite/doc-builds.json")
    log = recorded(f"buildkite/{name}")
    buildkite.fail("log.txt", log)
    puller.settings |= {"since": datetime(2015, 1, 1, tzinfo=UTC), "passing_logs": 1.0}
    puller.read()
    assert puller.column("job_name", "conclusion", "runner", "duration_s", "event") == [
        ("RSpec", "success", "my-agent-123", 60, "push")
    ]
    assert puller.column("text")[0].count("\n") == log.body.count(b"\n")

import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from mining.records import Limits
from mining.sources.github import late
from tests.sources.loopback import DROP, Response
from tests.sources.pulling import NOW, TOKEN, Puller, ago, needs_recordings, recorded, recorded_json

REPORT = """<testsuites><testsuite name="pytest">
<testcase classname="test_ops" name="test_add"/>
<testcase classname="test_ops" name="test_mul"><failure message="1 &lt; 2">AssertionError: 1 &lt; 2</failure></testcase>
</testsuite></testsuites>"""


@pytest.fixture
def puller(tmp_path, github):
    place = {"url": github.url, "project": github.project, "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="github_actions", since=ago(days=60), passing_logs=0, **place)


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"{name}.xml", content)
    return data.getvalue()


def attempts(puller):
    return sorted((job["job_name"], job["attempt"], job["conclusion"]) for job in puller.documents().values())


def test_stores_every_job_and_the_logs_of_failed_ones(github, puller):
    run = github.add_run(at=ago(days=1), event="pull_request", head_branch="topic", conclusion="cancelled")
    failed = github.add_job(run, "test", "failure", log="\ufeff2026 é RuntimeError\r\n".encode(), labels=["g5", "gpu"])
    for conclusion in ("success", "timed_out", "cancelled", "skipped"):
        github.add_job(run, conclusion, conclusion)
    puller.read()
    statuses = {job["conclusion"]: job["log_status"] for job in puller.documents().values()}
    assert statuses == {"failure": "stored", "timed_out": "stored"} | dict.fromkeys(
        ["success", "cancelled", "skipped"], "not_wanted"
    )
    expected = {
        "kind": "ci_job",
        "project": "acme/kernels",
        "text": "2026 é RuntimeError\r\n",
        "workflow": "CI",
        "event": "pull_request",
        "run_id": str(run["id"]),
        "commit": run["head_sha"],
        "branch": "topic",
        "runner": "runner-1",
        "runner_labels": ["g5", "gpu"],
        "duration_s": 90,
        "created_at": ago(days=1),
    }
    assert expected.items() <= puller.documents()[str(failed["id"])].items()
    assert not [request for request in github.blobs.requests if TOKEN in str(request.headers)]


def test_a_stored_log_is_never_fetched_twice_nor_lost_when_it_expires(github, puller):
    job = github.add_job(github.add_run(at=ago(minutes=1)), "test", "failure", log="boom\n")
    puller.pull()
    github.logs[job["id"]] = 410
    assert puller.pull().stored == puller.pull(since=ago(days=9)).stored == 0
    assert len(github.asked("/logs")) == 1
    assert puller.documents()[str(job["id"])]["text"] == "boom\n"


def test_more_runs_than_one_query_gives(github, puller):
    for minutes in range(1300):
        github.add_job(github.add_run("Docs" if minutes % 100 else "CI", at=ago(minutes=minutes)), "test")
    puller.settings["workflows"] = ("CI",)
    assert puller.read().count == 13
    assert len(github.asked("/jobs")) == 13


def test_a_second_with_more_runs_than_can_be_listed_is_a_gap(github, puller):
    for _ in range(1001):
        github.add_run(at=ago(days=1))
    puller.settings["workflows"] = ("none",)
    assert puller.read().gaps == {"runs_unlisted": 1}


def test_a_run_deleted_between_pages_hides_no_other(github, puller):
    runs = [github.add_run("Docs", at=ago(minutes=minutes)) for minutes in range(150)]
    runs[100].update(name="CI")
    github.add_job(runs[100], "test")
    github.on("page=2", lambda request: github.runs.pop(runs[0]["id"]))
    puller.settings["workflows"] = ("CI",)
    assert puller.read().count == 1


@pytest.mark.parametrize("age_days", [0.5, 20])
def test_a_late_rerun_is_picked_up_and_jobs_that_did_not_rerun_count_once(github, puller, age_days):
    run = github.add_run(at=ago(days=age_days), conclusion="failure")
    github.add_job(run, "build")
    github.add_job(run, "test", "failure")
    puller.pull()
    github.clock += timedelta(hours=1)
    github.rerun_failed_jobs(run)
    github.clock += timedelta(hours=1)
    puller.pull()
    assert attempts(puller) == [("build", 1, "success"), ("test", 1, "failure"), ("test", 2, "success")]
    github.requests.clear()
    puller.pull()
    assert len(github.requests) == 3


def test_a_big_repository_is_swept_for_reruns_over_several_pulls(github, puller, monkeypatch):
    monkeypatch.setattr(late, "_LEAST_RUNS_SWEPT", 4)
    runs = [github.add_run(at=ago(days=days)) for days in range(20, 10, -1)]
    for run in (runs[0], runs[-1]):
        github.add_job(run, "test", "failure")
    puller.pull()
    github.rerun_failed_jobs(runs[-1])
    github.clock += timedelta(hours=1)
    assert puller.pull().stored == 0
    # Behind the sweep's position, so it is left to the next round.
    github.rerun_failed_jobs(runs[0])
    github.clock += timedelta(hours=1)
    assert [puller.pull().stored for _ in range(3)] == [0, 1, 1]


def test_an_unfinished_run_is_asked_for_again_without_holding_the_cursor(github, puller):
    run = github.add_run(at=ago(days=4), status="in_progress", conclusion=None)
    github.add_job(run, "build", "failure")
    running = github.add_job(run, "test", None)
    github.add_run(at=ago(days=50), status="queued", conclusion=None)
    assert puller.pull().gaps == {"never_finished": 1}
    assert (puller.cursor.position, puller.cursor.unfinished) == (NOW, (str(run["id"]),))
    running.update(status="completed", conclusion="failure", completed_at=run["updated_at"])
    run.update(status="completed")
    puller.pull()
    assert attempts(puller) == [("CI", 1, None), ("build", 1, "failure"), ("test", 1, "failure")]
    assert puller.cursor.unfinished == ()


def test_an_expired_log_is_final_and_a_missing_one_is_waited_for_a_day(github, puller):
    run = github.add_run(at=ago(hours=1))
    jobs = [github.add_job(run, "test", "failure", log=status)["id"] for status in (410, 404, 404)]
    assert puller.pull().gaps == {"log_expired": 1, "log_missing": 2}
    github.logs[jobs[1]] = "late\n"
    github.clock += timedelta(days=2)
    puller.pull()
    assert [puller.documents()[str(job)]["log_status"] for job in jobs] == ["expired", "stored", "missing"]
    assert (len(github.asked("/logs")), puller.cursor.unfinished) == (5, ())


def test_one_unreachable_log_fails_the_pull_once_and_holds_nothing_back(github, puller):
    broken = github.add_job(github.add_run(at=ago(days=9)), "test", "failure", log=502)
    github.add_job(github.add_run(at=ago(days=8)), "test", "failure")
    github.blobs.fail("", DROP)
    assert puller.pull("failed").stored == 2
    assert puller.pull().gaps == {"log_unreachable": 1}
    github.logs[broken["id"]] = "at last\n"
    puller.pull()
    assert puller.documents()[str(broken["id"])]["text"] == "at last\n"


def test_a_run_whose_jobs_cannot_be_listed_is_asked_for_again(github, puller):
    broken, _ = (github.add_job(github.add_run(at=ago(days=days)), "test") for days in (9, 8))
    github.fail(f"/{broken['run_id']}/jobs", Response(502), times=None)
    assert puller.pull("failed").stored == 1
    assert (puller.pull().gaps, puller.cursor.position) == ({"build_unreachable": 1}, NOW)
    github.heal()
    assert puller.pull().stored == 1


def test_an_outage_of_all_logs_stops_the_pull(github, puller):
    for hours in range(60, 0, -1):
        github.add_job(github.add_run(at=ago(hours=hours)), "test", "failure", log=503)
    assert puller.pull("failed").stored < 10
    github.logs = dict.fromkeys(github.logs, "boom\n")
    puller.pull()
    assert [job["log_status"] for job in puller.documents().values()] == ["stored"] * 60


def test_logs_without_a_token_name_the_remedy(github, puller):
    github.add_job(github.add_run(), "test", "failure")
    del puller.settings["token_env"]
    assert "Actions: read" in puller.pull("failed").error
    assert puller.cursor.position < NOW


def test_a_login_page_is_not_a_log(github, puller):
    github.add_job(github.add_run(), "test", "failure")
    github.fail("/logs", Response(200, "<!DOCTYPE html><p>Sign in", {"Content-Type": "text/html"}))
    assert "web page in place of a log" in puller.read("failed").error


def test_a_spent_quota_pauses_and_later_pulls_finish(github, puller):
    for hours in range(60, 0, -1):
        github.add_job(github.add_run(at=ago(hours=hours)), "test", "failure")
    github.quota = 120
    assert 0 < puller.pull("paused").stored < 60
    stored = {job for job, row in puller.documents().items() if row["text"]}
    github.quota = None
    github.requests.clear()
    puller.pull()
    assert len(puller.documents()) == 60
    assert not stored & {request.path.split("/")[-2] for request in github.asked("/logs")}


def test_downloads_are_parallel_and_bounded(github, puller):
    for _ in range(12):
        github.add_job(github.add_run(), "test", "failure")
    github.delay_s = 0.03
    puller.settings["parallel_downloads"] = 3
    puller.read()
    assert 1 < github.most_at_once <= 3


def test_a_long_log_is_cut_and_marked(github, puller):
    job = github.add_job(github.add_run(), "test", "failure", log="start\n" + "noise\n" * 9000 + "the error\n")
    puller.limits = Limits(log_bytes=2000)
    assert puller.pull().gaps == {"log_cut": 1}
    stored = puller.documents()[str(job["id"])]
    assert (stored["log_status"], stored["text"][:6], stored["text"][-10:]) == ("cut", "start\n", "the error\n")


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"workflows": ("nightly.yml",)}, {"Nightly main cuda [sm90]", "Nightly main lint"}),
        ({"branches": ("main",), "jobs": ("cuda [sm90]",)}, {"Nightly main cuda [sm90]", "CI main cuda [sm90]"}),
        ({"branches": ("release/*",), "jobs": ("!cuda*",)}, {"CI release/2 lint"}),
    ],
)
def test_filters(github, puller, filters, expected):
    for name, branch in [("CI", "main"), ("CI", "release/2"), ("Nightly", "main")]:
        run = github.add_run(name, head_branch=branch)
        for job in ("cuda [sm90]", "lint"):
            github.add_job(run, job, "failure")
    puller.settings |= filters
    puller.read()
    assert {f"{job['workflow']} {job['branch']} {job['job_name']}" for job in puller.documents().values()} == expected
    assert len(github.asked("/logs")) == len(expected)


def test_a_share_of_passing_logs_is_the_same_share_each_time(github, puller):
    run = github.add_run()
    for _ in range(200):
        github.add_job(run, "test")
    puller.settings["passing_logs"] = 0.2
    puller.pull()
    puller.pull()
    assert 25 < len(github.asked("/logs")) == sum(job["text"] is not None for job in puller.documents().values()) < 55


def test_a_broken_workflow_is_a_failed_job(github, puller):
    github.add_run(conclusion="startup_failure")
    puller.read()
    assert attempts(puller) == [("CI", 1, "failure")]


def test_a_test_report_follows_the_log_of_the_job_that_made_it(github, puller):
    run = github.add_run()
    rocm, cuda = (github.add_job(run, f"test ({backend})", "failure", log="exit 1") for backend in ("rocm", "cuda"))
    github.add_artifact(cuda, "test-reports-cuda", zipped(results=REPORT, crashed=""))
    github.add_artifact(rocm, "junit-rocm", b"PK and then nothing")
    github.add_artifact(cuda, "wheel", b"large")
    assert puller.read().gaps == {"test_report_unreadable": 1}
    documents = puller.documents()
    assert documents[str(rocm["id"])]["text"] == "exit 1"
    assert documents[str(cuda["id"])]["text"].splitlines() == [
        "exit 1",
        '<testsuite name="test report">',
        REPORT.splitlines()[2],
        "</testsuite>",
        '<testsuite name="tests that passed">',
        '<testcase classname="test_ops" name="test_add"/>',
        "</testsuite>",
    ]
    assert (len(github.asked("/zip")), len(github.asked(r"/artifacts\?"))) == (2, 1)


def test_a_test_report_that_was_zipped_before_its_upload(github, puller):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("reports.zip", zipped(results=REPORT))
    github.add_artifact(github.add_job(github.add_run(), "test", "failure"), "test-reports", data.getvalue())
    puller.read()
    assert "test_mul" in puller.column("text")[0]


def test_a_test_report_cannot_unpack_without_end_or_read_a_file(github, puller, tmp_path):
    (tmp_path / "private").write_text("private words")
    entity = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    job = github.add_job(github.add_run(), "test", "failure")
    github.add_artifact(job, "junit", zipped(a=entity + REPORT.replace("AssertionError", "&e;")))
    github.add_artifact(github.add_job(github.add_run(), "test", "failure"), "junit", zipped(a=REPORT + " " * 50_000))
    puller.limits = Limits(log_bytes=5000)
    assert puller.read().gaps == {"test_report_unreadable": 1}
    text = puller.documents()[str(job["id"])]["text"]
    assert "test_mul" in text
    assert "private words" not in text


def test_entities_in_a_test_report_do_not_multiply(github, puller):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(6))
    report = f'<!DOCTYPE a [<!ENTITY e0 "0123456789">{entities}]>' + REPORT.replace("1 &lt; 2", "&e6;")
    github.add_artifact(github.add_job(github.add_run(), "test", "failure"), "junit", zipped(a=report))
    puller.read()
    assert len(puller.column("text")[0]) < 1000


@needs_recordings
def test_reads_recorded_runs_jobs_and_logs(github, puller):
    (created,), rerun = (
        recorded_json("github-actions/runs-created.json")["workflow_runs"],
        recorded_json("github-actions/run-rerun.json"),
    )
    github.runs = {run["id"]: run for run in (created, rerun)}
    github.jobs[created["id"]] = recorded_json("github-actions/jobs.json")["jobs"]
    github.jobs[rerun["id"]] = recorded_json("github-actions/jobs-pytorch.json")["jobs"]
    github.logs[11421878319] = recorded("github-actions/job-log-2021.txt").body
    github.fail(r"/jobs/8756\d+/logs", recorded("github-actions/run-logs-deleted.json"), times=None)
    github.fail(r"/artifacts\?", recorded("github-actions/artifacts.json"), times=None)
    github.clock = None
    puller.settings |= {"since": datetime(2022, 1, 1, tzinfo=UTC), "passing_logs": 1.0}
    assert set(puller.read().gaps) == {"log_missing"}
    documents = puller.documents()
    assert len(documents) == len({job["id"] for jobs in github.jobs.values() for job in jobs})
    job = documents["11421878319"]
    assert (job["job_name"], job["duration_s"], job["runner"]) == ("test (Python 3.7)", 66, "GitHub Actions 2")
    assert job["text"] == github.logs[11421878319].decode("utf-8-sig")
    assert (documents["8756129191"]["conclusion"], documents["8756129191"]["runner"]) == ("skipped", None)

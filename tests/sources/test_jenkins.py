import re
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import pytest

from mining.pipeline.pull.runs import pull_runs
from mining.sources.jenkins.items import Item
from mining.sources.jenkins.revisions import change_of
from tests.sources.fake_jenkins import MULTIBRANCH, PIPELINE
from tests.sources.loopback import Response
from tests.sources.pulling import ago, needs_recordings, recorded, recorded_json


@pytest.fixture
def puller(jenkins_jobs):
    return jenkins_jobs


def caused_by(name):
    return {"causes": [{"_class": name}]}


def revision(commit, branch):
    return {"lastBuiltRevision": {"SHA1": commit, "branch": [{"name": branch}]}}


def test_results_and_logs(jenkins, puller):
    job = jenkins.add_item("gpu", "nightly", labelExpression="a100")
    actions = [None, {}, caused_by("hudson.triggers.TimerTrigger$TimerTriggerCause"), revision("c0ffee", "origin/main")]
    jenkins.add_build(job, "FAILURE", at=ago(days=31))
    jenkins.add_build(job, "UNSTABLE", at=ago(days=2), builtOn="box-1", actions=actions)
    for result in ("SUCCESS", "ABORTED", "NOT_BUILT", "FAILURE"):
        jenkins.add_build(job, result)
    jenkins.add_build(job, "ABORTED", actions=[caused_by("steps.TimeoutStepExecution$ExceededTimeout")])
    del jenkins.logs[job, 6]
    puller.read()
    assert puller.column("run_id", "conclusion", "log_status") == [
        ("2", "failure", "stored"),
        ("3", "success", "not_wanted"),
        ("4", "cancelled", "not_wanted"),
        ("5", "skipped", "not_wanted"),
        ("6", "failure", "expired"),
        ("7", "timed_out", "stored"),
    ]
    first = puller.column("run_id", "url", "event", "commit", "branch", "runner", "runner_labels", "duration_s")[0]
    assert first[1:] == (
        f"{jenkins.url}/ci/job/gpu/job/nightly/2/",
        "schedule",
        "c0ffee",
        "main",
        "box-1",
        ["a100"],
        1.5,
    )


def test_folders_branches_and_matrices(jenkins, puller):
    jenkins.add_item("gpu", "core", _class=MULTIBRANCH, jobs=[])
    for branch in ("release%2F2.1", "PR-7", "main"):
        actions = [revision("library", "master"), revision("own", unquote(branch))]
        jenkins.add_build(jenkins.add_item("gpu", "core", branch), "FAILURE", actions=actions)
    jenkins.add_build(jenkins.add_item("gpu", "matrix"), "FAILURE")
    jenkins.add_build(jenkins.add_item("gpu", "matrix", "arch=sm_90", under="activeConfigurations"), "FAILURE")
    puller.settings["branches"] = ("!main",)
    puller.read()
    assert puller.column("job_name", "branch", "event", "commit", "text") == [
        ("gpu/core", "PR-7", "pull_request", "own", "boom\n"),
        ("gpu/core", "release/2.1", None, "own", "boom\n"),
        ("gpu/matrix/arch=sm_90", None, None, None, "boom\n"),
    ]
    assert jenkins.asked("/job/release%252F2.1/1/consoleText")
    assert not jenkins.asked("/job/main/")


@pytest.mark.parametrize("shift", ["new builds", "discarded builds"])
def test_goes_past_the_latest_hundred_while_the_list_shifts(jenkins, puller, shift):
    job = jenkins.add_item("gpu", "nightly")
    for minutes in range(260, 0, -1):
        jenkins.add_build(job, "SUCCESS", at=ago(minutes=minutes))

    def change(request):
        for _ in range(5):
            jenkins.add_build(job, None) if shift == "new builds" else jenkins.builds[job].pop(0)

    jenkins.on("allBuilds", change)
    result = puller.pull()
    assert (result.seen, result.stored) == (260, 260)
    jenkins.requests.clear()
    puller.pull()
    assert not jenkins.asked("allBuilds")


def libraries(*versions):
    return {"libraries": [{"version": version} for version in versions]}


@pytest.mark.parametrize(
    ("actions", "expected"),
    [
        ([libraries("main"), revision("library", "main"), revision("own", "origin/dev")], ("own", "dev")),
        ([libraries("main"), revision("library", "main"), revision("own", "origin/main")], ("own", "main")),
        ([libraries("v2"), revision("own", "origin/main"), revision("library", "v2")], ("own", "main")),
        # The library came from the cache.
        ([libraries("main"), revision("own", "refs/remotes/origin/main")], ("own", "main")),
        ([libraries("main"), revision("library", "main")], (None, None)),
    ],
)
def test_a_shared_librarys_commit_is_not_the_builds(actions, expected):
    assert change_of(Item("/job/nightly"), {"actions": actions})[:2] == expected


@pytest.mark.parametrize("own", [{"pullHash": "head"}, {"origin": {"hash": "head"}}], ids=["GitHub", "GitLab"])
def test_a_pull_request_names_its_head_base_and_author(jenkins, puller, own):
    stated = own | {"target": {"hash": "base", "head": {"name": "release"}}}
    actions = [libraries("main"), revision("library", "main"), {"revision": stated}]
    changes = [
        {"items": [{"commitId": commit, "author": {"fullName": f"By {commit}"}}]} for commit in ("library", "head")
    ]
    jenkins.add_item("gpu", "core", _class=MULTIBRANCH, jobs=[])
    jenkins.add_build(jenkins.add_item("gpu", "core", "PR-7"), "FAILURE", actions=actions, changeSets=changes)
    puller.read()
    assert puller.column("commit", "branch", "author", "pull_request", "base_commit", "target_branch") == [
        ("head", "PR-7", "By head", 7, "base", "release")
    ]


def add_parallel_build(jenkins, job):
    build = jenkins.add_build(job, "FAILURE", _class=PIPELINE, log="mixed")
    jenkins.add_stage(job, build, "Build", "SUCCESS")
    test = jenkins.add_stage(job, build, "Test", "FAILURE")
    jenkins.add_stage(job, build, "CUDA", "FAILURE", "CUDA error", inside=test, is_parallel=True)
    rocm = jenkins.add_stage(job, build, "ROCm", "FAILURE", inside=test, is_parallel=True)
    jenkins.add_stage(job, build, "Setup", "SUCCESS", inside=rocm)
    unit = jenkins.add_stage(job, build, "Unit", "FAILURE", "HIP error", inside=rocm)
    jenkins.add_stage(job, build, "Publish", "NOT_BUILT")
    return build, unit


@pytest.mark.parametrize("api", ["stages", "pipeline-overview", "pipeline-console", "blue"])
def test_each_stage_is_a_job_with_its_own_log_and_tests(jenkins, puller, api):
    jenkins.stage_api = api
    job = jenkins.add_item("gpu", "core")
    _, unit = add_parallel_build(jenkins, job)
    cases = [{"name": "test_gemm", "status": "FAILED"}]
    jenkins.reports[job, 1] = {"suites": [{"enclosingBlocks": [unit["id"]], "cases": cases}]}
    puller.pull()
    assert [
        (name, result, text and text.split("\n")[0])
        for name, result, text in puller.column("job_name", "conclusion", "text")
    ] == [
        ("gpu/core / Build", "success", None),
        ("gpu/core / Test / CUDA", "failure", "CUDA error"),
        ("gpu/core / Test / ROCm / Setup", "success", None),
        ("gpu/core / Test / ROCm / Unit", "failure", "HIP error"),
        ("gpu/core / Publish", "skipped", None),
    ]
    assert [name for name, text in puller.column("job_name", "text") if "test_gemm" in (text or "")] == [
        "gpu/core / Test / ROCm / Unit"
    ]
    build = f"{jenkins.url.removeprefix('http://')}/ci/job/gpu/job/core/1"
    assert puller.column("links")[3] == [f"{build}#{unit['id']}", build]


def test_a_build_stays_whole_without_a_stage_api_and_is_not_counted_again_with_one(jenkins, puller):
    add_parallel_build(jenkins, jenkins.add_item("gpu", "core"))
    assert puller.pull().gaps == {"stages_unlisted": 1}
    jenkins.stage_api = "stages"
    puller.pull(since=ago(days=1))
    assert puller.column("job_name", "text") == [("gpu/core", "mixed")]


def test_a_failure_outside_every_stage_is_the_builds(jenkins, puller):
    jenkins.stage_api = "stages"
    job = jenkins.add_item("gpu", "core")
    jenkins.add_stage(job, jenkins.add_build(job, "FAILURE", _class=PIPELINE), "Build", "SUCCESS")
    puller.read()
    assert puller.column("job_name", "text") == [("gpu/core", "boom\n"), ("gpu/core / Build", None)]


@pytest.mark.parametrize("api", ["stages", "blue", "stages, with no list of steps"])
def test_a_stage_with_inner_stages_can_fail_by_itself(jenkins, puller, api):
    jenkins.stage_api = api.partition(",")[0]
    jenkins.fail("/steps", Response(404), times=api.count(",") and None)
    job = jenkins.add_item("gpu", "core")
    build = jenkins.add_build(job, "FAILURE", _class=PIPELINE)
    for name, result, log, inner in [
        ("CUDA", "FAILURE", "compile error", "SUCCESS"),
        ("ROCm", "FAILURE", "link error", "FAILURE"),
        ("XPU", "FAILURE", "", "FAILURE"),
        ("CPU", "SUCCESS", "", "SUCCESS"),
    ]:
        outer = jenkins.add_stage(job, build, name, result, log, is_parallel=True, steps=["FAILURE"] if log else [])
        jenkins.add_stage(job, build, "Test", inner, "known flake", inside=outer)
    assert puller.read().gaps == {}
    assert {name.removeprefix("gpu/core / "): text for name, text in puller.column("job_name", "text")} == {
        "CUDA": "compile error",
        "CUDA / Test": None,
        "ROCm": "link error",
        "ROCm / Test": "known flake",
        "XPU / Test": "known flake",
        "CPU": None,
        "CPU / Test": None,
    }


def test_an_unstable_stage_does_not_explain_a_failed_build_and_a_caught_one_is_allowed(jenkins, puller):
    jenkins.stage_api = "stages"
    job = jenkins.add_item("gpu", "core")
    for result, stage in (("FAILURE", "UNSTABLE"), ("SUCCESS", "FAILURE")):
        jenkins.add_stage(job, jenkins.add_build(job, result, _class=PIPELINE), "Test", stage, "flake")
    puller.read()
    assert puller.column("job_name", "text", "is_allowed_to_fail") == [
        ("gpu/core", "boom\n", None),
        ("gpu/core / Test", "flake", None),
        ("gpu/core / Test", "flake", True),
    ]


def test_a_pull_requests_commit_on_a_branch_is_its_own_and_a_running_build_is_stored_until_it_ends(jenkins, puller):
    jenkins.clock, jenkins.stage_api = None, "stages"
    jenkins.add_item("gpu", "core", _class=MULTIBRANCH, jobs=[])
    jobs = [jenkins.add_item("gpu", "core", branch) for branch in ("PR-7", "topic")]
    jenkins.add_build(jobs[0], "SUCCESS", actions=[{"revision": {"pullHash": "head"}}])
    build = jenkins.add_build(jobs[1], None, actions=[{"revision": {"hash": "head"}}], _class=PIPELINE)
    pull_runs(puller.config, pull_request=7)
    assert puller.column("pull_request", "state", "conclusion") == [(7, None, "success"), (7, "running", None)]
    build.update(result="FAILURE", building=False)
    jenkins.add_stage(jobs[1], build, "CUDA", "FAILURE", "boom")
    pull_runs(puller.config, pull_request=7)
    assert puller.column("pull_request", "state", "conclusion")[1:] == [(7, None, "failure"), (7, None, "skipped")]


def test_a_matrix_run_that_was_queued_during_a_pull_arrives(jenkins, puller):
    parent = jenkins.add_build(jenkins.add_item("gpu", "matrix"), None, at=ago(hours=3))
    configuration = jenkins.add_item("gpu", "matrix", "arch=sm_90", under="activeConfigurations")
    puller.pull()
    jenkins.add_build(configuration, "FAILURE", at=ago(hours=3))
    parent.update(result="FAILURE", building=False)
    puller.pull()
    assert puller.sql("select job_name, conclusion from jobs") == [("gpu/matrix/arch=sm_90", "failure")]
    assert puller.cursor.unfinished == ()


def test_the_timeout_plugin_is_known_by_the_log(jenkins, puller):
    job = jenkins.add_item("gpu", "nightly")
    jenkins.add_build(job, "ABORTED", log="Build timed out (after 180 minutes). Marking the build as aborted.\n")
    jenkins.add_build(job, "ABORTED", log="Build was aborted\n")
    puller.read()
    assert puller.column("conclusion", "log_status") == [("timed_out", "stored"), ("cancelled", "not_wanted")]


@pytest.mark.parametrize("selection", [{"run": "2"}, {"commit": "beef"}, {"pull_request": 7}])
def test_one_build_is_pulled_on_request(jenkins, puller, selection):
    jenkins.clock = None
    jenkins.add_item("gpu", "core", _class=MULTIBRANCH, jobs=[])
    job = jenkins.add_item("gpu", "core", "PR-7")
    for commit in ("aaaa", "beef01"):
        jenkins.add_build(job, "FAILURE", actions=[revision(commit, "PR-7")])
    assert pull_runs(puller.config, **selection).ok
    assert puller.column("run_id", "text") == [("2", "boom\n")]


def test_builds_that_finish_late_or_vanish(jenkins, puller):
    job = jenkins.add_item("gpu", "nightly")
    running = jenkins.add_build(job, None, at=ago(days=2))
    ending = jenkins.add_build(job, "SUCCESS", at=ago(days=2), inProgress=True)
    vanishing = jenkins.add_build(job, None, at=ago(days=2))
    jenkins.add_build(job, "SUCCESS", at=ago(days=1))
    assert puller.pull().stored == 4
    running.update(result="FAILURE", building=False)
    ending.update(result="UNSTABLE", inProgress=False)
    jenkins.builds[job].remove(vanishing)
    puller.pull()
    ended = puller.sql("select run_id, conclusion from jobs order by run_id")
    assert ended == [("1", "failure"), ("2", "failure"), ("4", "success")]
    assert puller.cursor.unfinished == ()


def test_a_job_made_again_does_not_overwrite_its_old_builds(jenkins, puller):
    job = jenkins.add_item("gpu", "nightly")
    jenkins.add_build(job, "FAILURE", at=ago(days=1), log="old")
    puller.pull()
    jenkins.builds[job].clear()
    jenkins.clock += timedelta(hours=1)
    jenkins.add_build(job, "FAILURE", log="new")
    puller.pull()
    assert puller.column("run_id", "text") == [("1", "old"), ("1", "new")]


@pytest.mark.parametrize("is_nested", [False, True])
def test_regressions_and_flakes_follow_the_log(jenkins, puller, is_nested):
    job = jenkins.add_item("gpu", "nightly")
    jenkins.add_build(job, "UNSTABLE")
    cases = [{"name": status, "status": status, "errorDetails": "NaN"} for status in ("REGRESSION", "FAILED", "FIXED")]
    cases.append({"name": "flake", "status": "PASSED", "flakyFailures": [{"message": "once"}]})
    report = {"suites": [{"cases": cases}]}
    jenkins.reports[job, 1] = {"childReports": [{"result": report}]} if is_nested else report
    puller.read()
    (text,) = puller.column("text")
    assert re.findall(r' name="(\w+)">\n<(\w+)', text) == [
        ("REGRESSION", "failure"),
        ("FAILED", "failure"),
        ("flake", "flakyFailure"),
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"token_env": None}, "answered 403.*Job/Read"), ({"project": "typo"}, "check url and project")],
)
def test_a_missing_login_or_job_is_an_error(puller, settings, message):
    puller.settings |= settings
    assert re.search(message, puller.read("failed").error)


def test_a_reply_with_neither_builds_nor_jobs_is_an_error(jenkins, puller):
    jenkins.fail("", Response(200, {"name": "gpu"}))
    assert "neither builds nor jobs" in puller.read("failed").error


@needs_recordings
def test_reads_recorded_builds(jenkins, puller):
    jenkins.items["gpu",] = recorded_json("jenkins/multibranch.json") | {"jobs": []}
    for name in ("pipeline-builds", "freestyle-builds", "allbuilds-tree"):
        reply = recorded_json(f"jenkins/{name}.json")
        jenkins.builds[jenkins.add_item("gpu", name)] = reply.get("builds") or reply["allBuilds"]
    jenkins.builds[jenkins.add_item("gpu", "single")] = [recorded_json("jenkins/build.json")]
    jenkins.fail("consoleText", recorded("jenkins/console-text.txt"), times=None)
    puller.settings["since"] = datetime(2015, 1, 1, tzinfo=UTC)
    puller.read()
    documents = puller.documents()
    assert len(documents) == sum(bool(build["result"]) for builds in jenkins.builds.values() for build in builds)
    timed_out = documents["gpu/allbuilds-tree#6@1711277456887"]
    assert (timed_out["conclusion"], timed_out["commit"][:7], timed_out["event"]) == ("timed_out", "aba5448", "push")
    assert timed_out["text"] == recorded("jenkins/console-text.txt").body.decode()

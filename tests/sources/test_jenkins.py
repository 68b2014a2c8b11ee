import base64
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import pytest

from tests.sources.loopback import FakeService, Response, route
from tests.sources.pulling import NOW, TOKEN, Puller, ago, needs_recordings, recorded, recorded_json

MULTIBRANCH = "org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject"
LOGIN = "Basic " + base64.b64encode(f"reader:{TOKEN}".encode()).decode()


class FakeJenkins(FakeService):
    """Items are keyed by their names. Its URLs name another host, as behind a proxy."""

    def __init__(self):
        super().__init__()
        self.items = {("gpu",): {"jobs": []}}
        self.builds, self.logs, self.reports = {}, {}, {}

    def add_item(self, *names, under="jobs", **fields):
        self.items[names] = fields
        self.items[names[:-1]].setdefault(under, []).append({"name": names[-1], "url": "http://inner.invalid/"})
        self.builds[names] = []
        return names

    def add_build(self, job, result, *, at=None, log="boom\n", **fields):
        number = self.builds[job][0]["number"] + 1 if self.builds[job] else 1
        build = {"number": number, "result": result, "building": result is None, "duration": 1500}
        self.builds[job].insert(0, build | {"timestamp": int((at or self.now).timestamp() * 1000)} | fields)
        self.logs[job, number] = log
        return self.builds[job][0]

    def refusal(self, request):
        return None if request.headers["Authorization"] == LOGIN else Response(403, "<html>Authentication required")

    @route(r"/ci(/job/.+?)(?:/(\d+))?/(api/json|consoleText|testReport/api/json)")
    def anything(self, request, path, number, page):
        names = tuple(unquote(name) for name in re.findall(r"/(?:job/)?([^/]+)", path))
        if number is None:
            return self._item(names, request.query["tree"]) if names in self.items else Response(404)
        build = next((build for build in self.builds[names] if build["number"] == int(number)), None)
        if build and page == "consoleText":
            return Response(200, self.logs.get((names, int(number)), "No such file: /var/jenkins/log"))
        return (build if page == "api/json" else self.reports.get((names, int(number)))) or Response(404)

    def _item(self, names, tree):
        if "jobs" in self.items[names]:
            return self.items[names]
        key, first, end = re.search(r"(allBuilds|builds)\[.*\]\{(\d+),(\d+)\}", tree).groups()
        builds = self.builds[names] if key == "allBuilds" else self.builds[names][:100]
        return self.items[names] | {key: builds[int(first) : int(end)]}


@pytest.fixture
def jenkins(monkeypatch):
    monkeypatch.setenv("THE_TOKEN", TOKEN)
    with FakeJenkins() as jenkins:
        jenkins.clock = NOW
        yield jenkins


@pytest.fixture
def puller(tmp_path, jenkins):
    login = {"user": "reader", "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="jenkins", url=f"{jenkins.url}/ci", project="gpu", since=ago(days=30), **login)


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
    puller.pull()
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
    puller.pull()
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


def test_builds_that_finish_late_or_vanish(jenkins, puller):
    job = jenkins.add_item("gpu", "nightly")
    running = jenkins.add_build(job, None, at=ago(days=2))
    ending = jenkins.add_build(job, "SUCCESS", at=ago(days=2), inProgress=True)
    vanishing = jenkins.add_build(job, None, at=ago(days=2))
    jenkins.add_build(job, "SUCCESS", at=ago(days=1))
    assert puller.pull().stored == 1
    running.update(result="FAILURE", building=False)
    ending.update(result="UNSTABLE", inProgress=False)
    jenkins.builds[job].remove(vanishing)
    puller.pull()
    assert puller.column("run_id", "conclusion") == [("1", "failure"), ("2", "failure"), ("4", "success")]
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
    puller.pull()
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
    assert re.search(message, puller.pull("failed").error)


def test_a_reply_with_neither_builds_nor_jobs_is_an_error(jenkins, puller):
    jenkins.fail("", Response(200, {"name": "gpu"}))
    assert "neither builds nor jobs" in puller.pull("failed").error


@needs_recordings
def test_reads_recorded_builds(jenkins, puller):
    jenkins.items["gpu",] = recorded_json("jenkins/multibranch.json") | {"jobs": []}
    for name in ("pipeline-builds", "freestyle-builds", "allbuilds-tree"):
        reply = recorded_json(f"jenkins/{name}.json")
        jenkins.builds[jenkins.add_item("gpu", name)] = reply.get("builds") or reply["allBuilds"]
    jenkins.builds[jenkins.add_item("gpu", "single")] = [recorded_json("jenkins/build.json")]
    jenkins.fail("consoleText", recorded("jenkins/console-text.txt"), times=None)
    puller.settings["since"] = datetime(2015, 1, 1, tzinfo=UTC)
    puller.pull()
    documents = puller.documents()
    assert len(documents) == sum(bool(build["result"]) for builds in jenkins.builds.values() for build in builds)
    timed_out = documents["gpu/allbuilds-tree#6@1711277456887"]
    assert (timed_out["conclusion"], timed_out["commit"][:7], timed_out["event"]) == ("timed_out", "aba5448", "push")
    assert timed_out["text"] == recorded("jenkins/console-text.txt").body.decode()

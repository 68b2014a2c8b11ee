import json
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

from mining import dates
from mining.pipeline.pull.sources import plan_pulls, pull_window
from tests.sources.loopback import Response
from tests.sources.pulling import NOW, TOKEN, Puller, ago, configure

# The real command, saving at every step.
EAGER_FAILMINE = "from mining.pipeline.pull import record; record.SAVE_EVERY_S = 0; from mining.cli import main; main()"


@pytest.fixture
def puller(tmp_path, github):
    place = {"url": github.url, "project": github.project, "token_env": "THE_TOKEN"}
    return Puller(tmp_path, type="github_actions", since=ago(days=20), **place)


def add_failures(github, days):
    return [github.add_job(github.add_run(at=ago(days=day)), "test", "failure", log=f"day {day}\n") for day in days]


def test_a_folder_is_pulled_once(failmine, puller):
    Path("logs").mkdir()
    Path("logs/a.log").write_text("RuntimeError: boom\n")
    assert "1 document, 1 new or changed" in failmine("pull", "logs").err
    assert "1 document, 0 new or changed" in failmine("pull", "./logs/", "logs").err
    row = puller.pulls()[-1]
    assert (row["source"], row["projects"], row["outcome"]) == (str(Path("logs").resolve()), ["local"], "done")
    assert row["stored_through"] == row["started_at"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "failmine init"),
        ([".", "typo"], "no file or folder typo"),
        ([".", "--since", "1d", "--until", "2d"], "must be before --until"),
        ([".", "--since", "soon"], "not a date"),
    ],
)
def test_wrong_usage_creates_nothing(failmine, arguments, message):
    assert message in failmine("pull", *arguments, code=2).err
    assert not list(Path().iterdir())


def test_a_bad_row_is_named_and_the_rest_is_stored(failmine, puller):
    Path("jobs.jsonl").write_text('{"id": 1, "body": "a"}\n{"id": 2, "bo\n{"id": 3, "body": "c"}\n')
    assert "jobs.jsonl" in failmine("pull", "jobs.jsonl", code=1).err.splitlines()[-1]
    assert len(puller.documents()) == 2


def test_one_failing_source_does_not_stop_the_others(failmine, github, puller, tmp_path):
    add_failures(github, [1])
    configure(tmp_path, puller.settings | {"name": "broken", "token_env": "UNSET_TOKEN"}, puller.settings)
    last_line = failmine("pull", code=1).err.splitlines()[-1]
    assert last_line.startswith("failmine: broken failed: UNSET_TOKEN is not set")
    assert "Actions: read" in last_line
    assert len(puller.documents()) == 1
    failmine("pull", "source")


def test_no_token_reaches_the_output_or_the_lake(failmine, github, puller, tmp_path):
    github.add_job(github.add_run(at=ago(days=1)), "test", "failure", log=f"token={TOKEN} and {TOKEN}")
    failed = add_failures(github, [2])[0]
    github.fail(f"/{failed['id']}/logs", Response(401, {"message": f"{TOKEN} is revoked"}))
    configure(tmp_path, puller.settings)
    outcome = failmine("pull", code=1)
    everything = outcome.out + outcome.err + str(puller.documents()) + str(puller.pulls())
    assert "is revoked" in puller.pulls()[0]["error"]
    assert len(puller.documents()) == 1
    assert TOKEN not in everything


def test_with_no_since_the_first_pull_takes_a_stated_recent_window(github, puller):
    github.clock = None
    for days in (8, 6):
        github.add_job(github.add_run(at=github.now - timedelta(days=days)), "test")
    puller.settings["since"] = None
    assert [puller.pull().stored for _ in range(2)] == [1, 0]
    assert ["7 days back" in notice for notice in puller.notices.said] == [True]


def test_a_backfill_takes_its_span_and_leaves_the_cursor_alone(github, puller):
    add_failures(github, [50, 40, 30, 10])
    puller.pull()
    before = puller.cursor
    github.clock += timedelta(days=1)
    assert puller.pull(since=ago(days=45), until=ago(days=30)).stored == 1
    assert puller.pull(since=ago(days=60)).stored == 2
    assert puller.cursor == before


def test_other_filters_or_an_earlier_since_do_not_reuse_the_cursor(github, puller):
    add_failures(github, [30, 10])
    puller.settings["jobs"] = ("lint",)
    assert puller.pull().stored == 0
    puller.settings["jobs"] = ()
    assert puller.pull().stored == 1
    puller.settings["since"] = ago(days=40)
    assert puller.pull().stored == 1
    puller.settings |= {"name": "renamed", "parallel_downloads": 2}
    assert puller.cursor.position == NOW


def test_windows_run_side_by_side_and_the_cursor_waits_for_the_earliest(github, puller):
    github.clock = None
    puller.settings["type"] = "github_issues"
    for days in range(-89, 20, 6):
        github.add_issue("Crash", at=ago(days=days))
    tasks = json.loads(json.dumps(plan_pulls(puller.config, windows=4)))
    assert {task["host"] for task in tasks} == {github.url.removeprefix("http://")}
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda task: pull_window(puller.config, task), [*tasks[1:], tasks[2]]))
    assert all(result.ok for result in results)
    assert puller.cursor.position == ago(days=20)
    pull_window(puller.config, tasks[0])
    assert abs(puller.cursor.position - dates.parse_time(tasks[-1]["until"])) <= timedelta(seconds=1)
    assert len(puller.documents()) == 19


def test_what_any_window_left_unfinished_is_taken_over(github, puller):
    github.clock = None
    runs = [github.add_run(at=github.now - timedelta(days=days), status="in_progress") for days in (8, 3)]
    puller.settings["since"] = github.now - timedelta(days=5)
    puller.pull()
    puller.settings["since"] -= timedelta(days=5)
    for task in plan_pulls(puller.config, windows=2):
        pull_window(puller.config, task)
    assert puller.cursor.unfinished == tuple(str(run["id"]) for run in runs)
    github.fail("", Response(401))
    puller.pull("failed")
    runs[0]["status"] = "completed"
    puller.pull()
    assert puller.cursor.unfinished == (str(runs[1]["id"]),)


@pytest.mark.parametrize(
    ("how", "code", "outcome"),
    [("SIGKILL", -9, "running"), pytest.param("SIGINT", 130, "paused", marks=pytest.mark.slow)],
)
def test_a_killed_pull_resumes_and_fetches_no_stored_log_again(github, puller, tmp_path, how, code, outcome):
    jobs = add_failures(github, range(12, 0, -1))
    configure(tmp_path, puller.settings | {"parallel_downloads": 1})
    reached, released = threading.Event(), threading.Event()
    github.on(f"/{jobs[5]['id']}/logs", lambda request: (reached.set(), released.wait(60)))
    command = [sys.executable, "-c", f"import signal; signal.signal(2, signal.default_int_handler); {EAGER_FAILMINE}"]
    with subprocess.Popen([*command, "pull"], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        assert reached.wait(60)
        process.send_signal(getattr(signal, how))
        # It ends although its download still hangs.
        assert process.wait(30) == code
    released.set()
    stored = set(puller.documents())
    assert 0 < len(stored) < 12
    assert puller.pulls()[0]["outcome"] == outcome
    ((_, stored_from),) = puller.cursor.holes
    assert ago(days=7) < stored_from < ago(days=1)
    github.requests.clear()
    puller.pull()
    assert sorted(row["text"] for row in puller.documents().values()) == sorted(f"day {day}\n" for day in range(1, 13))
    assert not stored & {request.path.split("/")[-2] for request in github.asked("/logs")}

"""The lake on SeaweedFS gives what a lake on the disk does."""

import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from infra import deployments, servers
from mining.cli.app import COMMANDS
from mining.config import load_config
from mining.pipeline.upkeep.compact import compact
from tests.dags.scenario import ERRORS, add_runs, contents, github_source, traceback
from tests.sources.fake_github import FakeGitHub

pytestmark = pytest.mark.cluster

FAILED_JOBS = 28


@pytest.fixture(scope="module")
def s3():
    with deployments.temporary_state() as state:
        state.processes.start(servers.seaweedfs(state))
        yield state
        # Asked nicely, it takes half a minute.
        state.processes.leader("seaweedfs").kill()


@pytest.fixture
def lake(s3, monkeypatch, request):
    for name, value in servers.s3_environment(s3).items():
        monkeypatch.setenv(name, value)
    return f"s3://{servers.BUCKET}/a team's läkes/{request.node.name}"


@pytest.fixture
def github(failmine):
    with FakeGitHub() as github:
        add_runs(github, FAILED_JOBS)
        Path("failmine.toml").write_text(github_source(github).replace('token_env = "CI_TOKEN"', ""))
        yield github


def start(*arguments, **environment):
    command = [sys.executable, "-m", "mining", *arguments]
    return subprocess.Popen(
        command, env=os.environ | environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def ended(process):
    """The exit code, and what went to standard error."""
    errors = process.communicate(timeout=600)[1]
    return process.returncode, errors


def assert_equals_an_undisturbed_run(failmine, lake):
    failmine("run")
    expected = contents(failmine, "lake")
    assert len(expected["failures"]) == FAILED_JOBS
    assert contents(failmine, lake) == expected
    failmine("verify", "--lake", lake)


@pytest.mark.builds
def test_every_command_answers_as_on_the_disk(failmine, github, lake):
    Path("new.log").write_text(traceback(ERRORS[1]))
    used = set()

    def on_both(*arguments):
        used.add(arguments[0])
        return [failmine(*arguments, "--lake", place) for place in (lake, "lake")]

    for command in ("pull", "mine", "run"):
        on_both(command)
    first, second = (row["family_id"] for row in failmine.sql("from families order by family_id limit 2"))
    on_both("family", "merge", first, second)
    for command in (
        ["top"],
        ["jobs", "--format", "csv"],
        ["tests", "--format", "csv"],
        ["sql", "from failures order by all"],
        ["match", "new.log"],
        ["show", second],
        ["logs", second],
        ["search", second],
    ):
        there, here = on_both(*command)
        assert there.out == here.out != ""
    (taught,) = failmine.sql("from failures where is_primary order by document_id limit 1")
    on_both("teach", taught["document_id"], "--line", taught["error_line"])
    for command in (["mine", "--all"], ["report"], ["redact"], ["compact"], ["verify"]):
        on_both(*command)
    assert all("ci" in outcome.out for outcome in on_both("status"))
    assert contents(failmine, lake) == contents(failmine, "lake")

    failmine("export", "copy", "--lake", lake)
    assert failmine.sql("from 'copy/failures.parquet' order by all") == contents(failmine, "lake")["failures"]
    assert (load_config(lake=lake).reports_location / "index.html").read_bytes()
    failmine("demo", "--lake", f"{lake}-demo")
    assert failmine("top", "--format", "jsonl", "--lake", f"{lake}-demo").rows
    there, here = (failmine("verdict", "new.log", "--job", "none", "--lake", place, code=4) for place in (lake, "lake"))
    assert there.out == here.out != ""
    assert set(COMMANDS) - used == {"export", "demo", "explain", "init", "serve", "verdict", "alert"}


def test_runs_at_once_lose_and_double_nothing(failmine, github, lake):
    for code, errors in map(ended, [start("run", "--lake", lake) for _ in range(3)]):
        assert code == 0, errors
    for code, errors in map(ended, [start(*words, "--lake", lake) for words in (["compact"], ["mine", "--all"])]):
        assert code == 0, errors
    assert_equals_an_undisturbed_run(failmine, lake)


def test_vacuum_deletes_only_files_that_no_table_uses(failmine, github, lake):
    failmine("run", "--lake", lake)
    failmine("mine", "--all", "--lake", lake)
    config = load_config(lake=lake)
    assert compact(config).files_deleted == 0
    assert compact(config, grace=timedelta(0)).files_deleted > 0
    assert_equals_an_undisturbed_run(failmine, lake)


def test_wrong_keys_are_one_clear_line(failmine, lake):
    code, errors = ended(start("top", "--lake", lake, AWS_SECRET_ACCESS_KEY="wrong"))
    (line,) = errors.splitlines()
    assert code == 1
    assert lake in line
    assert "ACCESS_DENIED" in line


def test_an_outage_is_a_clear_error_and_the_next_run_makes_up_for_it(failmine, github, lake, s3):
    github.on("/logs", lambda _: s3.processes.leader("seaweedfs").kill(), after=FAILED_JOBS // 2)
    code, errors = ended(start("run", "--lake", lake))
    s3.processes.stop("seaweedfs")
    s3.processes.start(servers.seaweedfs(s3))
    assert code == 1
    assert errors.splitlines()[-1].startswith("failmine: cannot ")
    assert lake in errors
    assert "Traceback" not in errors
    assert "\x1b" not in errors
    failmine("run", "--lake", lake)
    assert_equals_an_undisturbed_run(failmine, lake)

"""Starting and stopping, with small programs in the services' place."""

import socket
import subprocess
import sys

import psutil
import pytest
from click.testing import CliRunner

from infra import deployments, programs
from infra.__main__ import cluster
from infra.api import wait_for
from infra.processes import LaunchError, Service
from infra.state import LOOPBACK, State

# Like a Celery worker, it runs a task in a process group of its own.
WORKER = """
import subprocess, time
subprocess.Popen(["sleep", "600"], process_group=0)
print("ready", flush=True)
time.sleep(600)
"""


@pytest.fixture
def state():
    with deployments.temporary_state() as state:
        yield state


def service(state, name, script):
    return Service(name, [sys.executable, "-c", script], lambda: "ready" in state.processes.log(name).read_text())


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_another_command_stops_the_tasks_that_outlived_a_killed_worker(state):
    state.processes.start(service(state, "worker-1", WORKER))
    state.processes.leader("worker-1").kill()
    wait_for(lambda: not state.processes.leader("worker-1"), "the worker to die", 0.05)
    (task,) = state.processes.members("worker-1")
    deployments.stop(State(state.folder))
    assert has_ended(task)
    assert state.processes.names() == []


def test_a_process_id_that_has_been_given_to_another_program_is_left_alone(state):
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as stranger:
        record = state.subfolder("processes") / "redis.json"
        record.write_text(f'{{"pid": {stranger.pid}, "started": 1000, "stop_signal": 15}}')
        deployments.stop(state)
        survived = stranger.poll() is None
        stranger.kill()
    assert survived


def test_a_service_that_dies_is_named_with_the_end_of_its_log(state):
    with pytest.raises(LaunchError, match=r"(?s)redis has ended.*redis\.log.*no room on the disk"):
        state.processes.start(service(state, "redis", "raise SystemExit('no room on the disk')"))


def test_a_second_start_leaves_the_first_running(state, tmp_path):
    state.processes.start(service(state, "scheduler", WORKER))
    with pytest.raises(LaunchError, match="already running: scheduler"):
        deployments.start_single(state, tmp_path / "failmine.toml", state.port("ui"))
    assert state.processes.leader("scheduler")


def test_a_port_in_use_is_refused_at_once(state, tmp_path):
    with socket.create_server((LOOPBACK, 0)) as taken, pytest.raises(LaunchError, match="is in use"):
        deployments.start_single(state, tmp_path / "failmine.toml", taken.getsockname()[1])


def test_missing_programs_are_named_together_with_how_to_install_them(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "_search_path", lambda: str(tmp_path))
    (tmp_path / "failmine.toml").touch()
    result = CliRunner().invoke(cluster, [str(tmp_path / "cluster"), "--config", str(tmp_path / "failmine.toml")])
    assert result.exit_code == 1
    assert all(word in result.stderr for word in ("PostgreSQL", "Redis", "SeaweedFS", "infra/install-programs"))


def test_secrets_are_private_new_for_each_deployment_and_kept_across_starts(state, tmp_path):
    assert state.secret("postgres") == State(state.folder).secret("postgres") != State(tmp_path).secret("postgres")
    assert (state.folder / "state.json").stat().st_mode & 0o077 == 0

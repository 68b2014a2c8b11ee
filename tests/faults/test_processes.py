"""Real processes are killed, interrupted, starved of disk and raced. The next run must give the undisturbed result."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, families, job, mine, report, write_import

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
FAILMINE = [sys.executable, "-m", "mining"]
TONIGHT = [
    job("edited", ILLEGAL_ACCESS),
    job("now green"),
    report("thread", NO_DEVICE),
    *(job(f"new {n}", f"ValueError: tile {'of the grid ' * n}is not square", job_name=f"shard {n}") for n in range(5)),
]
STEPS = (["pull", "tonight.jsonl"], ["mine"], ["compact", "--grace-hours", "0"])


def start(command, **options):
    return subprocess.Popen(
        command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def finish(process):
    _, error = process.communicate(timeout=300)
    assert "Traceback" not in error
    return process.returncode, error


def sabotage(signal_name, commit, who, arguments):
    return finish(start([sys.executable, "-m", "tests.faults.sabotaged", signal_name, str(commit), who, *arguments]))


def state(failmine):
    views = {"documents": "document_id, text", "jobs": "*", "failures": "*", "families": "*"}
    return [failmine.sql(f"select {columns} from {view} order by all") for view, columns in views.items()]


def run_steps(failmine, steps):
    for step in steps:
        failmine(*step)


def restore(copy):
    shutil.rmtree("lake")
    shutil.copytree(copy, "lake")


@pytest.fixture
def undisturbed(failmine):
    """The state that tonight's run should give. The lake is left as it was last night."""
    mine(failmine, job("kept", OUT_OF_MEMORY), job("edited", NO_DEVICE), job("now green", NO_DEVICE))
    failmine("family", "link", failmine.sql("from failures where external_id = 'kept'")[0]["family_id"], "BUG-1")
    write_import(TONIGHT, "tonight.jsonl")
    shutil.copytree("lake", "last-night")
    run_steps(failmine, STEPS)
    expected = state(failmine)
    restore("last-night")
    return expected


@pytest.mark.slow
@pytest.mark.parametrize("step", range(len(STEPS)), ids=[step[0] for step in STEPS])
def test_a_kill_before_any_commit_is_mended_by_the_next_run(failmine, undisturbed, step):
    run_steps(failmine, STEPS[:step])
    shutil.copytree("lake", "before-the-kill")
    for commit in itertools.count(1):
        code, _ = sabotage("SIGKILL", commit, "main", STEPS[step])
        if code == 0:
            break
        assert code == -signal.SIGKILL
        failmine("verify")
        run_steps(failmine, STEPS[step:])
        assert state(failmine) == undisturbed, f"killed before commit {commit}"
        restore("before-the-kill")
    assert commit > 3


@pytest.mark.slow
@pytest.mark.parametrize("step", [0, 1], ids=["pull", "mine"])
def test_ctrl_c_says_so_and_loses_nothing(failmine, undisturbed, step):
    run_steps(failmine, STEPS[:step])
    code, error = sabotage("SIGINT", 2, "main", STEPS[step])
    assert (code, "interrupted" in error) == (130, True)
    run_steps(failmine, STEPS[step:])
    assert state(failmine) == undisturbed


@pytest.mark.slow
@pytest.mark.parametrize("step", [0, 1], ids=["pull", "mine"])
def test_a_disk_that_takes_no_more_is_named_and_loses_nothing(failmine, undisturbed, step):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (7000, 7000))

    run_steps(failmine, STEPS[:step])
    code, error = finish(start([*FAILMINE, *STEPS[step]], preexec_fn=limit_file_size))
    assert (code, "File too large" in error) == (1, True), error
    failmine("verify")
    run_steps(failmine, STEPS[step:])
    assert state(failmine) == undisturbed


@pytest.mark.slow
@pytest.mark.parametrize(("who", "code", "said"), [("worker", 0, "Mined"), ("workers", 1, "worker process died twice")])
def test_dead_workers(failmine, undisturbed, who, code, said):
    Path("failmine.toml").write_text("workers = 2")
    failmine(*STEPS[0])
    found, error = sabotage("SIGKILL", 1, who, ["mine"])
    assert (found, said in error, Path("sabotaged").exists()) == (code, True, True), error
    if code:
        failmine("mine")
    assert state(failmine) == undisturbed


@pytest.mark.slow
def test_runs_at_once_beside_compaction_and_a_reader(failmine, undisturbed):
    for step in STEPS[:2]:
        writers = [start([*FAILMINE, *command]) for command in (step, step, ["compact"])]
        while any(writer.poll() is None for writer in writers):
            (seen,) = failmine.sql(
                "select count(*) - count(distinct document_id) as doubled, count(text) as texts from documents"
            )
            assert seen in ({"doubled": 0, "texts": 3}, {"doubled": 0, "texts": 8})
        assert [finish(writer)[0] for writer in writers] == [0, 0, 0]
    assert state(failmine) == undisturbed
    failmine("verify")


def test_a_merge_that_is_killed_after_its_first_commit_says_so_and_can_be_repeated(failmine):
    mine(failmine, job("1", OUT_OF_MEMORY), job("2", NO_DEVICE))
    merge = ["family", "merge", *families(failmine).values()]
    assert sabotage("SIGKILL", 2, "main", merge)[0] == -signal.SIGKILL
    assert "Correction 1 was stopped halfway" in failmine("family", "list").err
    assert "Correction 1: merged" in failmine(*merge).out
    assert len(set(families(failmine).values())) == 1
    listed = failmine("family", "list", "--format", "jsonl")
    assert (len(listed.rows), listed.err) == (1, "")

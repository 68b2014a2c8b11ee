"""The step from format 1 to 2, on a lake that the last release of format 1 wrote.

It is `run` on DOCUMENTS, `family link` on the family of "nightly", then `compact` with `log_days = 1`.
"""

import itertools
import json
import shutil
import signal
from pathlib import Path

import pytest
from deltalake import DeltaTable

from mining.lake.schema.documents import DOCUMENTS as DOCUMENTS_TABLE
from mining.records import LAKE_MARKER
from tests.faults.test_processes import FAILMINE, finish, restore, sabotage, start
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, families, job, mine, report, write_import

GO_ZERO = "0001-01-01T00:00:00Z"
H100 = {"runner_labels": ["linux", "h100"], "duration_s": 900}
DOCUMENTS = [
    job("nightly", OUT_OF_MEMORY, workflow="nightly", attempt=2, **H100),
    job("nightly green", workflow="nightly", **H100),
    job("trunk green", workflow="trunk", **H100),
    job("never started", ILLEGAL_ACCESS, created_at=GO_ZERO),
    job("young", NO_DEVICE, created_at="2999-01-01"),
    report("issue", NO_DEVICE, created_at=GO_ZERO, labels=["bug"]),
]


@pytest.fixture(autouse=True)
def old_lake(failmine):
    shutil.unpack_archive(Path(__file__).with_name("format-1-with-workflows.zip"))


def state(failmine):
    views = ("documents", "jobs", "failures", "families", "stored.diagnoses", "stored.job_labels", "stored.corrections")
    return [failmine.sql(f"from {view} order by all") for view in views]


def test_jobs_get_the_keys_and_dates_that_a_new_lake_gives_them(failmine):
    failmine("pull", write_import(DOCUMENTS), "--lake", "new")
    failmine("mine", "--lake", "new")
    for view in ("jobs", "failures"):
        query = f"select distinct external_id, job_key, created_at, workflow, attempt, backend from {view} order by all"
        assert failmine.sql(query) == failmine.sql(query, "--lake", "new")
    jobs = {row["external_id"]: row for row in failmine.sql("from jobs")}
    assert jobs["nightly"]["job_key"] == jobs["nightly green"]["job_key"] != jobs["trunk green"]["job_key"]
    assert (jobs["trunk green"]["gpu_model"], jobs["never started"]["created_at"]) == ("H100", None)


def test_the_same_documents_again_are_neither_stored_nor_mined(failmine):
    before = state(failmine)
    failmine("pull", write_import(DOCUMENTS))
    assert "Nothing new" in failmine("mine").err
    assert state(failmine) == before


def test_a_log_that_retention_dropped_keeps_its_failures_and_ticket(failmine):
    before = families(failmine)
    assert failmine.sql("select text from documents where external_id = 'nightly'") == [{"text": None}]
    failmine("mine", "--all")
    mine(failmine, job("tonight", OUT_OF_MEMORY))
    assert families(failmine) == before | {"tonight": before["nightly"]}
    assert failmine.sql(f"select tickets from families where family_id = '{before['nightly']}'") == [
        {"tickets": ["BUG-1"]}
    ]


def test_other_readers_of_delta_see_the_new_columns(failmine):
    failmine("verify")
    assert {field.name for field in DeltaTable("lake/documents").schema().fields} == set(DOCUMENTS_TABLE.columns)


@pytest.mark.slow
def test_a_kill_before_any_commit_is_mended_by_the_next_command(failmine):
    shutil.copytree("lake", "format-1")
    undisturbed = state(failmine)
    for commit in itertools.count(1):
        restore("format-1")
        code, _ = sabotage("SIGKILL", commit, "main", ["verify"])
        if code == 0:
            break
        assert code == -signal.SIGKILL
        # An older failmine reads only this number, and so refuses the half migrated lake.
        assert json.loads(Path("lake", LAKE_MARKER).read_text())["format_version"] > 1
        assert state(failmine) == undisturbed, f"killed before commit {commit}"
        assert "Nothing new" in failmine("mine").err
    assert commit > 4


@pytest.mark.slow
def test_every_step_may_run_again_and_beside_itself(failmine):
    shutil.copytree("lake", "format-1")
    undisturbed = state(failmine)
    Path("lake", LAKE_MARKER).write_text('{"format_version": 2, "migrating_from": 1}')
    assert state(failmine) == undisturbed
    restore("format-1")
    assert [finish(run) for run in [start([*FAILMINE, "sql", "select 1"]) for _ in range(3)]] == [(0, "")] * 3
    assert state(failmine) == undisturbed


def test_a_damaged_file_is_not_copied_and_can_still_be_repaired(failmine):
    (file,) = Path("lake/failures").glob("*.parquet")
    file.write_bytes(file.read_bytes()[:100])
    assert f"{file.name} is damaged" in failmine("top", code=1).err
    assert f"{file.name} has 100 bytes" in failmine("verify", code=1).out
    failmine("verify", "--repair")
    assert len(failmine.sql("from documents")) == len(DOCUMENTS)

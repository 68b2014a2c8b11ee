import subprocess
import sys
from pathlib import Path

import pytest

import mining
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, families, job, mine, report, traceback

URL = "https://tracker.example.com/kiln/7"


@pytest.fixture
def ids(failmine):
    mine(
        failmine,
        job("memory", OUT_OF_MEMORY, runner_labels=["mi300"], created_at="2026-02-01"),
        report("thread", OUT_OF_MEMORY, url=URL, title="Big batches die", state="closed", resolution="fixed"),
        job("access", ILLEGAL_ACCESS),
        job("tile", "ValueError: the tile does not fit the grid of the blocked matrix"),
    )
    return families(failmine)


def test_a_known_error_comes_with_its_history_and_how_it_was_resolved(failmine, ids):
    failmine("family", "link", ids["memory"], "BUG-1")
    Path("job.log").write_text(traceback(OUT_OF_MEMORY.replace("20.00 MiB", "3.10 GiB"), "elsewhere"))
    before = sorted(Path("lake").rglob("*"))
    said = failmine("match", "job.log").out
    for words in ("Seen before", ids["memory"], "rocm 1", "2026-02-01 to 2026-03-04", "BUG-1", URL, "[closed, fixed]"):
        assert words in said
    assert sorted(Path("lake").rglob("*")) == before


def test_a_new_error_is_plainly_not_seen_before(failmine, ids):
    Path("job.log").write_text(traceback(NO_DEVICE))
    assert failmine("match", "job.log").out.endswith("Not seen before.\n")


def test_a_near_copy_is_matched_to_the_family_that_mining_gives_it(failmine, ids):
    error = "ValueError: the tile does not fit the grid of the blocked matrix layout"
    (row,) = mining.match(traceback(error))
    mine(failmine, job("new", error))
    assert (row["verdict"], row["family_id"]) == ("seen", families(failmine)["new"])
    assert 0 < row["score"] < 1
    assert row["shared_terms"]


def test_the_same_gpu_error_from_another_framework_is_pointed_out(ids):
    rows = mining.match(
        "cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorIllegalAddress: an illegal memory access was encountered"
    )
    assert [(row["verdict"], row["family_id"]) for row in rows] == [("not_seen", None), ("same_code", ids["access"])]


def test_a_match_follows_a_merge(failmine, ids):
    failmine("family", "merge", ids["tile"], ids["memory"])
    assert mining.match(OUT_OF_MEMORY)[0]["family_id"] == ids["tile"]


def test_text_with_no_failure_says_so(failmine, ids):
    Path("note.txt").write_text("Thanks, that works.")
    outcome = failmine("match", "note.txt", "--format", "jsonl")
    assert (outcome.rows, "No failure was found" in outcome.err) == ([], True)


def test_python_gives_what_the_commands_do(failmine, ids):
    Path("job.log").write_text(traceback(ILLEGAL_ACCESS))
    assert mining.explain(Path("job.log")) == failmine("explain", "job.log", "--format", "jsonl").rows
    assert mining.match(Path("job.log"))[0].keys() == failmine("match", "job.log", "--format", "jsonl").rows[0].keys()
    with mining.connect("lake") as connection:
        assert dict(connection.sql("select external_id, family_id from failures").fetchall()) == ids
    with pytest.raises(mining.FailmineError, match="no lake"):
        mining.connect("elsewhere")


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, mining; print(mining.__all__, {'duckdb', 'pyarrow', 'sklearn'} & set(sys.modules))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed == "['FailmineError', 'connect', 'explain', 'match'] set()\n"

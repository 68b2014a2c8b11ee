import subprocess
import sys
from pathlib import Path

import pytest

import mining
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.matching.lookup import joins_of
from tests.families.stored import families
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, job, mine, report, traceback
from tests.signatures.failures import signed, trace

URL = "https://tracker.example.com/kiln/7"


@pytest.fixture
def ids(lake_from):
    return lake_from(known_errors)


def known_errors(failmine):
    mine(
        failmine,
        job("memory", OUT_OF_MEMORY, runner_labels=["mi300"], created_at="2026-02-01"),
        report("thread", OUT_OF_MEMORY, url=URL, title="Big batches die", state="closed", resolution="fixed"),
        job("access", ILLEGAL_ACCESS),
        job("tile", "ValueError: the tile does not fit the grid of the blocked matrix"),
    )
    return families()


def test_a_known_error_comes_with_its_history_and_how_it_was_resolved(failmine, ids):
    failmine("family", "link", ids["memory"], "BUG-1")
    Path("job.log").write_text(traceback(OUT_OF_MEMORY.replace("20.00 MiB", "3.10 GiB"), "elsewhere"))
    before = sorted(Path("lake").rglob("*"))
    said = failmine("match", "job.log").out
    for words in ("Seen before", ids["memory"], "ROCm 1", "2026-02-01 to 2026-03-04", "BUG-1", URL, "[closed, fixed]"):
        assert words in said
    assert sorted(Path("lake").rglob("*")) == before


def test_a_new_error_is_plainly_not_seen_before(failmine, ids):
    Path("job.log").write_text(traceback(NO_DEVICE))
    assert failmine("match", "job.log").out.endswith("Not seen before.\n")


def test_a_near_copy_is_matched_to_the_family_that_mining_gives_it(failmine, ids):
    error = "ValueError: the tile does not fit the grid of the blocked matrix layout"
    (row,) = mining.match(traceback(error))
    mine(failmine, job("new", error))
    assert (row["verdict"], row["family_id"]) == ("seen", families()["new"])
    assert 0 < row["score"] < 1
    assert row["shared_terms"]


def test_the_same_gpu_error_from_another_framework_is_pointed_out(ids):
    rows = mining.match(
        "cupy_backends.cuda.api.runtime.CUDARuntimeError: cudaErrorIllegalAddress: an illegal memory access was encountered"
    )
    assert [(row["verdict"], row["family_id"]) for row in rows] == [("not_seen", None), ("same_code", ids["access"])]


UNPACK = "TypeError: cannot unpack non-iterable Plan object"
PYTEST_LOG = """\
=================================== FAILURES ===================================
_________________________________ test_read[8] _________________________________

    def test_read(size):
>       read(size)

tests/test_plan.py:4: in test_read
    read(size)
kiln/plan.py:9: in read
    rows, columns = plan
E   ValueError: the plan has no rows to read
=========================== short test summary info ============================
FAILED tests/test_plan.py::test_read[8] - ValueError: the plan has no rows to read
============================== 1 failed in 0.12s ===============================
"""


def test_a_few_pasted_words_get_the_verdict_that_they_bear(failmine):
    mine(
        failmine,
        job("unpack", UNPACK, "load", "prepare"),
        job("access", ILLEGAL_ACCESS, "scan"),
        job("bare", "AssertionError", "check"),
        job("remark", "ValueError: thanks for nothing", "greet"),
        job("test", conclusion="failure", body=PYTEST_LOG),
    )
    name_of = {family_id: name for name, family_id in families().items()}
    row = "FAILED tests/test_plan.py::test_read[8]"
    expected = {
        UNPACK: [("seen", "unpack")],
        UNPACK.removeprefix("TypeError: "): [("seen", "unpack")],
        ILLEGAL_ACCESS: [("seen", "access")],
        "thanks for nothing": [("seen", "remark")],
        traceback(UNPACK, "elsewhere"): [("not_seen", None), ("similar", "unpack")],
        "AssertionError:": [("too_little", None), ("similar", "bare")],
        "IndexError: list index out of range": [("too_little", None)],
        row: [("seen", "test")],
        f"{row} - ValueError: the plan has no rows to read": [("seen", "test")],
        f"{row} - ValueError: the plan has no ro...": [("seen", "test")],
        f"{row} - OSError: a lock file was left behind": [("not_seen", None), ("same_test", "test")],
        "FAILED tests/test_plan.py::test_write": [("too_little", None)],
    }
    found = {text: [(row["verdict"], name_of.get(row["family_id"])) for row in mining.match(text)] for text in expected}
    assert found == expected
    Path("line.txt").write_text("AssertionError:")
    assert "Too little to tell" in failmine("match", "line.txt").out


def test_a_family_that_shares_a_word_or_two_is_no_neighbour(ids):
    rows = mining.match(traceback("ValueError: the queue was closed by its owner", "elsewhere"))
    assert [row["verdict"] for row in rows] == ["not_seen"]


def test_a_signature_joins_the_stored_one_that_mining_would_join_it_to(ids):
    message = "ValueError: the tile does not fit the grid of the blocked matrix"
    stored, near, new = (signed(trace(text, "ops.py:forward")) for text in (message, f"{message} layout", NO_DEVICE))
    found = joins_of(Lake.open(Location.parse("lake")), [stored, near, new])
    assert {key: lead.signature_id for key, lead in found.items()} == {
        stored.signature_id: stored.signature_id,
        near.signature_id: stored.signature_id,
    }
    assert found[near.signature_id].score < found[stored.signature_id].score == 1


def test_a_match_follows_a_merge(failmine, ids):
    failmine("family", "merge", ids["tile"], ids["memory"])
    assert mining.match(OUT_OF_MEMORY)[0]["family_id"] == ids["tile"]


def test_a_match_follows_a_split_of_one_signature(failmine):
    logs = {step: f"now {step} the graph\n{traceback(ILLEGAL_ACCESS)}" for step in ("capturing", "replaying")}
    mine(failmine, *(job(step, conclusion="failure", body=log) for step, log in logs.items()))
    failmine("family", "split", families()["capturing"], "--near", "capturing")
    assert {step: mining.match(log)[0]["family_id"] for step, log in logs.items()} == families()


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
    assert printed == "['FailmineError', 'connect', 'explain', 'match', 'verdict'] set()\n"

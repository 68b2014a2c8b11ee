"""Exports with a row for each test."""

from datetime import UTC, datetime

import pytest

from mining.diagnosis.diagnose import diagnose
from tests.files.reading import LOG, TRACEBACK, jsonl, read, write

OOM = "torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB <of> 4 & more"


def row(test, status, job="7", **more):
    return {"job_id": job, "job_name": "rocm", "test_id": test, "status": status} | more


def causes(document):
    failures = diagnose(document).failures
    return {each.trace.test_id: each.trace.message for each in failures if each.identity.category != "unexplained"}


def test_the_rows_of_a_job_are_one_job_that_lists_every_test(tmp_path):
    rows = jsonl(
        row("t/test_a.py::test_fill", "passed", timestamp="2026-03-04T02:11:00Z", duration_s=3),
        row("t/test_a.py::test_fill", "passed", job="8"),
        row('t/test_a.py::test_big["<x>"]', "failed", failure_message=OOM, timestamp="2026-03-04T02:10:00Z"),
        row("t/test_a.py::test_step", "error", failure_message=TRACEBACK, duration_s=5),
        row("t/test_a.py::test_mps", "xfailed"),
    )
    jobs = read(write(tmp_path / "results.jsonl", rows)).by_id
    assert {name: job.conclusion for name, job in jobs.items()} == {"7": "failure", "8": "success"}
    red = jobs["7"]
    assert (red.job_name, red.created_at, red.duration_s) == ("rocm", datetime(2026, 3, 4, 2, 10, tzinfo=UTC), None)
    assert causes(red) == {
        't/test_a.py::test_big["<x>"]': OOM.partition(": ")[2],
        "t/test_a.py::test_step": "CUDA error: an illegal memory access was encountered",
    }
    assert red.text.startswith('<testsuite tests="4" failures="1" errors="1" skipped="1">\n')
    assert '\n<testcase name="t/test_a.py::test_fill"/>\n' in red.text
    assert '\n<testcase name="t/test_a.py::test_mps"><skipped/></testcase>\n' in red.text


@pytest.mark.parametrize(
    ("status", "own", "conclusion"),
    [
        ("passed", {"job_state": "failed"}, "failure"),
        ("passed", {"conclusion": "cancelled"}, "cancelled"),
        ("failed", {"conclusion": "success"}, "failure"),
        ("failed", {"job_status": "timed_out"}, "timed_out"),
        ("passed", {"build_status": "failed"}, "success"),
        ("flaky", {}, "success"),
    ],
)
def test_a_job_is_red_if_a_test_or_its_own_result_is(tmp_path, status, own, conclusion):
    assert read(write(tmp_path / "r.jsonl", jsonl(row("a", status, **own)))).only.conclusion == conclusion


@pytest.mark.parametrize("message", ["3 failures were not named", "The job failed (its log has no test output)"])
def test_a_row_that_names_no_test_turns_the_job_red_and_makes_no_family(tmp_path, message):
    unnamed = row("rocm::__others__", "failed", name="__others__ (3)", failure_message=message)
    job = read(write(tmp_path / "r.jsonl", jsonl(unnamed, row("a", "passed")))).only
    assert (job.conclusion, causes(job)) == ("failure", {})
    assert 'failures="3"' in job.text


def test_a_table_under_other_names_with_no_job_id(tmp_path):
    table = (
        "Build Number;Job;Class Name;Name;Outcome;Message\n4;cuda;Gemm;half;FAIL;Error: no\n5;cuda;Gemm;half;PASS;\n"
    )
    red, green = read(write(tmp_path / "r.csv", table)).documents
    assert (red.run_id, red.job_name, list(causes(red))) == ("4", "cuda", ["Gemm.half"])
    assert (green.run_id, green.conclusion) == ("5", "success")


def test_rows_in_several_files_join_the_job_s_own_row_and_log(tmp_path):
    write(tmp_path / "7.log", LOG)
    write(tmp_path / "a.jsonl", jsonl({"id": "7", "kind": "ci_job", "path": "7.log", "branch": "main"}))
    write(tmp_path / "b.jsonl", jsonl(row("a", "failed", failure_message=OOM), row("b", "passed")))
    write(tmp_path / "c.jsonl", jsonl(row("b", "passed"), row("c", "passed")))
    job = read(tmp_path).only
    assert (job.conclusion, job.branch) == ("failure", "main")
    assert job.text.startswith(f'{LOG}<testsuite tests="3" ')


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (row("b", "exploded"), "status: 'exploded' is not"),
        (row("b", None), "status: '' is not"),
        (row("b", "failed", job_name="cuda"), "the job_id '7' with another job_name"),
    ],
)
def test_a_job_with_a_bad_row_is_no_pass(tmp_path, bad, cause):
    found = read(write(tmp_path / "r.jsonl", jsonl(row("a", "passed"), bad, row("a", "passed", job="8"))))
    assert list(found.by_id) == ["8"]
    assert "line 2" in found.errors[0]
    assert cause in found.errors[0]
    assert "the job '7' is left out" in found.errors[1]


NO = "AssertionError: no"


@pytest.mark.parametrize(
    ("job", "failed", "passed"),
    [
        ({"buildid": 4}, {"testname": "t", "status": "Failed", "details": NO}, {"testname": "u", "status": "Passed"}),
        ({"job_number": 4}, {"test": "t", "passed": False, "error": {"message": NO}}, {"test": "u", "passed": True}),
        (
            {"build": {"id": 4}},
            {"id": 1, "automatedTestName": "t", "outcome": "Failed", "errorMessage": NO},
            {"id": 2, "automatedTestName": "u", "outcome": "Passed"},
        ),
        (
            {"job_id": 4},
            {"name": "t", "status": "broken", "failure_message": NO},
            {"name": "u", "status": "passed", "failure_message": None},
        ),
        (
            {"job_id": 4, "skipped": []},
            {"classname": "t", "name": "t", "failure": [], "error": [{"message": NO}]},
            {"classname": "u", "name": "u", "failure": [], "error": []},
        ),
        (
            {},
            {"test": "t", "status": "failed", "errorDetails": NO, "start": "2026-03-04T02:10:00Z"},
            {"test": "u", "status": "passed", "start": "2026-03-04T02:11:00Z"},
        ),
    ],
    ids=["no underscores", "yes or no", "rows with ids", "only a name", "junit's elements", "no job id"],
)
def test_other_systems_rows_are_one_job(tmp_path, job, failed, passed):
    rows = jsonl(*({"job_name": "rocm"} | job | test for test in (passed, failed)))
    found = read(write(tmp_path / "r.jsonl", rows)).only
    assert (found.job_name, found.conclusion, causes(found)) == ("rocm", "failure", {"t": "no"})
    assert '<testcase name="u"/>' in found.text


def test_jobs_that_name_the_suite_they_run_stay_jobs(tmp_path):
    jobs = ({"id": name, "run_id": 4, "job_name": "rocm", "test": name, "conclusion": "success"} for name in "ab")
    assert list(read(write(tmp_path / "r.jsonl", jsonl(*jobs))).by_id) == ["a", "b"]


def test_ctests_report_gives_the_assertion_that_a_case_printed(tmp_path):
    report = """\
<testsuite tests="1" failures="1">
<testcase name="Cast.Rounds&lt;half&gt;" status="fail"><failure message=""/>
<system-out>[ RUN      ] Cast/vec&lt;2&gt;.Rounds
cast_test.cc:6: Failure
Expected: (a) &lt; (b)

[  FAILED  ] Cast/vec&lt;2&gt;.Rounds, where TypeParam = half (0 ms)
</system-out></testcase></testsuite>
"""
    (failure,) = diagnose(read(write(tmp_path / "r.xml", report)).only).failures
    trace = failure.trace
    assert (trace.test_id, trace.message, trace.error_line) == ("Cast.Rounds<half>", "Expected: (a) < (b)", 4)

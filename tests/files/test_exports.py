"""Other systems' exports, read as imports."""

import json
from datetime import UTC, datetime
from operator import attrgetter

import pytest

from tests.files.reading import LOG, jsonl, read, write

WHEN = datetime(2026, 3, 14, 12, tzinfo=UTC)
TABLE = "id,job_name,conclusion,created_at,branch\n1,cuda,failure,2026-03-14T12:00:00Z,main\n2,rocm,success,,\n"


def fields(found, *names):
    assert found.errors == []
    return [attrgetter(*names)(document) for document in found.documents]


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace(",", ", "),
        "sep=|\n" + TABLE.replace(",", "|"),
        f"Nightly jobs,,\n\n{TABLE},,,,\n",
        TABLE + TABLE.partition("\n")[0],
        TABLE.replace("id,job_name,conclusion,created_at,branch", "Job ID,Name,Status,Started At,Ref"),
        TABLE.replace("T12:00:00Z", " 13:00:00 +0100 CET").replace("\n1,", "\n1.0,").replace("failure", "FAILED"),
    ],
    ids=lambda content: "",
)
def test_a_table_of_jobs(tmp_path, content):
    found = read(write(tmp_path / "jobs.csv", content))
    assert fields(found, "kind", "external_id", "job_name", "conclusion", "created_at", "branch", "text") == [
        ("ci_job", "1", "cuda", "failure", WHEN, "main", None),
        ("ci_job", "2", "rocm", "success", None, None, None),
    ]


def test_a_table_s_log_column_is_a_file_or_the_text(tmp_path):
    write(tmp_path / "logs/1.log", LOG)
    write(tmp_path / "jobs", 'build,job,result,log\n7,a,failed,logs/1.log\n7,b,failed,"Error: one\n""two"""\n')
    found = read(tmp_path)
    assert fields(found, "run_id", "text") == [("7", LOG), ("7", 'Error: one\n"two"')]
    assert len(found.by_id) == 2


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,x,failure,01/02/2026,", "day/month"),
        ("Total,,,,", "it is no job"),
        ("3,x,meh,,", "conclusion: 'meh'"),
        ("3,x,y,failure,,main", "6 cells under 5 columns"),
        ('3,"x,failure,,', "check its quotes"),
        ("1.23457E+11,x,failure,,", "lost digits"),
    ],
)
def test_a_table_s_bad_row_is_named(tmp_path, row, cause):
    found = read(write(tmp_path / "jobs.csv", TABLE + row))
    assert list(found.by_id) == ["1", "2"]
    assert ["jobs.csv, line 4: " in error and cause in error for error in found.errors] == [True]


@pytest.mark.parametrize(("other", "day"), [("14/03/2026", "2026-03-02"), ("3/14/2026 1:00 PM", "2026-02-03")])
def test_another_row_shows_whether_the_day_comes_first(tmp_path, other, day):
    found = read(write(tmp_path / "jobs.csv", f"job,status,date\na,failed,2/3/2026 9:00\na,failed,{other}\n"))
    assert [str(moment.date()) for moment in fields(found, "created_at")] == [day, "2026-03-14"]


def test_a_table_of_bugs_gives_reports(tmp_path):
    table = "Issue key,Summary,Status,Description,Created\nAB-1,Crash,Fixed,It broke,2026-03-14 12:00\n"
    found = read(write(tmp_path / "bugs.csv", table))
    assert fields(found, "kind", "external_id", "title", "text", "created_at") == [
        ("report", "AB-1", "Crash", "It broke", WHEN)
    ]


def test_gh_run_list(tmp_path):
    run = {"workflowName": "GPU", "displayTitle": "Fix", "headSha": "abc", "createdAt": "2026-03-14T12:00:00Z"}
    runs = [
        run | {"databaseId": 5, "conclusion": "failure", "status": "completed", "number": 1},
        run | {"databaseId": 6, "conclusion": "", "status": "in_progress", "number": 2},
    ]
    found = read(write(tmp_path / "runs.json", json.dumps(runs)))
    assert fields(found, "external_id", "job_name", "conclusion", "commit", "created_at") == [
        ("5", "GPU", "failure", "abc", WHEN)
    ]
    assert [gap.kind for gap in found.gaps] == ["unfinished_job"]


def test_jobs_take_what_they_lack_from_their_run(tmp_path):
    job = {"databaseId": 9, "name": "rocm", "conclusion": "failure", "labels": ["mi300"], "steps": [{"name": "x"}]}
    times = {"startedAt": "2026-03-14T12:00:00Z", "completedAt": "2026-03-14T12:01:00Z"}
    run = {"databaseId": 5, "name": "GPU", "conclusion": "failure", "headBranch": "main", "jobs": [job | times]}
    found = read(write(tmp_path / "run.json", json.dumps(run, indent=2)))
    assert fields(found, "external_id", "job_name", "run_id", "branch", "runner_labels", "duration_s") == [
        ("9", "rocm", "5", "main", ("mi300",), 60)
    ]


def test_pages_of_jobs_with_objects_in_them(tmp_path):
    job = {"name": "cuda", "status": "failed", "ref": "main", "commit": {"id": "abc"}, "pipeline": {"id": 3}}
    pages = json.dumps([job | {"id": 1}]) + json.dumps([job | {"id": 2, "runner": {"description": "box"}}])
    found = read(write(tmp_path / "jobs.json", pages))
    assert fields(found, "commit", "run_id", "runner") == [("abc", "3", None), ("abc", "3", "box")]


def test_an_array_too_long_to_sample(tmp_path):
    rows = [{"id": number, "body": "x" * 2**20} for number in range(3)]
    assert list(read(write(tmp_path / "rows", json.dumps(rows, indent=1))).by_id) == ["0", "1", "2"]


def test_jobs_that_do_not_say_so_get_one_warning(tmp_path):
    row = {"job_name": "cuda", "conclusion": "failure", "body": LOG}
    found = read(write(tmp_path / "rows.jsonl", jsonl(row | {"id": 1}, row | {"id": 2})))
    assert fields(found, "kind") == ["ci_job", "ci_job"]
    assert ["rows.jsonl, line 1" in gap.message and "kind" in gap.message for gap in found.gaps] == [True]


def test_in_our_own_format_another_name_is_never_an_error(tmp_path):
    rows = jsonl(
        {"id": 1, "kind": "ci_job", "status": "running", "date": "soon", "log": "gone.log", "name": "cuda"},
        {"id": 2, "body": "", "status": "fixed", "commit": "abc"},
    )
    found = read(write(tmp_path / "rows.jsonl", rows))
    assert fields(found, "kind", "conclusion", "job_name") == [("ci_job", None, "cuda"), ("report", None, None)]


def test_two_different_rows_with_one_id_are_an_error_and_equal_ones_are_one_job(tmp_path):
    rocm, cuda = ({"id": 41, "job": job, "result": result} for job, result in (("rocm", "failed"), ("cuda", "passed")))
    found = read(write(tmp_path / "builds.jsonl", jsonl(rocm, rocm, cuda, cuda | {"project": "other"})))
    assert [(job.project, job.job_name) for job in found.documents] == [("local", "rocm"), ("other", "cuda")]
    (error,) = found.errors
    assert "line 3: it differs from line 1, which has the id '41' too" in error


def test_a_later_file_may_update_a_job_but_not_give_its_id_to_another(tmp_path):
    for name, job, result in (("a", "rocm", "cancelled"), ("b", "rocm", "failed"), ("c", "cuda", "passed")):
        write(tmp_path / f"{name}.jsonl", jsonl({"id": 41, "job": job, "result": result}))
    found = read(tmp_path)
    assert (found.documents[-1].job_name, found.documents[-1].conclusion) == ("rocm", "failure")
    (error,) = found.errors
    assert "c.jsonl, line 1: the job 'rocm' in another file has the id '41' too" in error


def test_a_table_with_no_rows_gives_nothing(tmp_path):
    found = read(write(tmp_path / "jobs.csv", "id,job_name,conclusion\n"))
    assert not (found.documents or found.errors)


def test_steps_and_a_pull_request_s_facts_under_their_usual_names(tmp_path):
    steps = [
        {"name": "Build", "status": "completed", "conclusion": "failure", "startedAt": "1971-01-01T00:00:05Z"},
        {"name": "Test", "status": "pending", "conclusion": "", "startedAt": "0001-01-01T00:00:00Z"},
    ]
    job = {"name": "rocm", "conclusion": "failure"}
    rows = jsonl(
        job
        | {"id": 1, "steps": steps, "baseRefName": "main", "changed_files": [{"path": "a.cu"}], "soft_failed": True},
        job | {"id": 2, "steps": 12, "changed_files": 3, "allow_failure": False},
    )
    full, counts = read(write(tmp_path / "jobs.jsonl", rows)).documents
    assert full.steps == (("Build", "failure", 365 * 86400 + 5), ("Test", None, None))
    assert (full.target_branch, full.changed_paths, full.is_allowed_to_fail) == ("main", ("a.cu",), True)
    assert (counts.steps, counts.changed_paths, counts.is_allowed_to_fail) == ((), (), False)
    table = 'id,job,status,changed paths,allow failure,steps\n1,rocm,failed,"a.cu, b.py",TRUE,"[""Build""]"\n'
    job = read(write(tmp_path / "jobs.csv", table)).only
    assert (job.changed_paths, job.is_allowed_to_fail, job.steps) == (("a.cu", "b.py"), True, (("Build", None, None),))

import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from mining.assets import knowledge
from mining.errors import UsageError
from mining.records import LAKE_MARKER
from tests.files.reading import LOG, TRACEBACK, jsonl, read, tarred, write
from tests.sources.pulling import Puller


def test_a_loose_log_is_a_job_keyed_by_its_resolved_path(tmp_path):
    path = write(tmp_path / "run.log", LOG)
    (tmp_path / "link").symlink_to(path)
    job = read(tmp_path / "link").only
    assert (job.kind, job.external_id, job.text) == ("ci_job", str(path), LOG)
    assert job.created_at == datetime(2025, 3, 4, 10, 20, 30, tzinfo=UTC)


def test_a_note_is_a_report_dated_by_its_file(tmp_path):
    path = write(tmp_path / "note.md", f"Hi, I get this when I train my model:\n```\n{TRACEBACK}```\nThanks")
    os.utime(path, (0, 1_700_000_000))
    report = read(path).only
    assert (report.kind, report.created_at) == ("report", datetime.fromtimestamp(1_700_000_000, UTC))


@pytest.mark.parametrize(
    ("encoding", "named"), [("utf-8-sig", None), ("utf-16", None), ("utf-16-le", "utf-16"), ("cp437", "cp437")]
)
def test_encodings(tmp_path, encoding, named):
    assert read(write(tmp_path / "run.log", LOG.encode(encoding)), encoding=named).only.text == LOG


@pytest.mark.parametrize(("encoding", "statuses"), [("cp1252", ["undecoded"]), ("utf-16-le", []), ("utf-32", [])])
def test_a_file_that_does_not_decode_is_named_with_the_remedy(tmp_path, encoding, statuses):
    write(tmp_path / "run.log", LOG.encode(encoding))
    found = read(tmp_path)
    assert [document.log_status for document in found.documents] == statuses
    assert ["run.log: " in gap.message and "`encoding`" in gap.message for gap in found.gaps] == [True]


def test_a_replacement_character_in_a_valid_file_is_only_text(tmp_path):
    assert read(write(tmp_path / "run.log", LOG + "\ufffd")).only.log_status is None


NOT_LOGS = knowledge("sources/data/not_logs.toml")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((entry["example"], "fine\n") for entry in NOT_LOGS["names"]),
        *(("saved.txt", entry["example"]) for entry in NOT_LOGS["lines"]),
        ("metrics.csv", "step,loss\n1,0.5\n"),
        ("config.json", '{\n "name": "kiln",\n "message": "hello"\n}'),
        ("settings", '{"layers": 12}'),
        ("origins.jsonl", jsonl({"file": "a.log", "repo": "o/r", "commit": "abc", "url": "https://example.com"})),
        ("manifest.jsonl", jsonl({"file": "a.log", "path": "x/a.log", "commit": "a", "outcome": "failed", "n": 1})),
        ("train.py", 'raise RuntimeError("CUDA error: no device")'),
        ("coverage.xml", "<coverage/>"),
    ],
)
def test_settings_data_and_code_among_logs_are_counted_and_never_jobs(tmp_path, name, content):
    path = write(tmp_path / name, content)
    found = read(tmp_path)
    assert (found.documents, [gap.kind for gap in found.gaps], found.errors) == ([], ["not_a_log"], [])
    assert read(path).only.kind == "report"


def test_data_that_holds_an_error_is_kept_as_a_report(tmp_path):
    write(tmp_path / "result.json", jsonl({"trace": TRACEBACK}))
    assert read(tmp_path).only.kind == "report"


def test_a_structured_log_is_a_job(tmp_path):
    write(tmp_path / "server.jsonl", jsonl({"level": "info", "msg": "up"}, {"level": "error", "msg": "down"}))
    assert read(tmp_path).only.kind == "ci_job"


@pytest.mark.parametrize("line", ["2026-03-02 10:00:00 start", "[10:00:00] start", "[1/9] start"])
def test_a_log_may_begin_with_json(tmp_path, line):
    write(tmp_path / "run", jsonl({"layers": 12}, line))
    assert read(tmp_path).only.kind == "ci_job"


def test_only_a_source_that_says_so_is_complete(tmp_path):
    write(tmp_path / "run.log", LOG)
    assert [read(tmp_path, complete=said).only.in_complete_set for said in (True, False)] == [True, None]


@pytest.mark.parametrize(
    ("lines", "day"),
    [
        ("2026-03-02 10:00:00 start", "2026-03-02"),
        ("Date: Mon Jan 5 10:00:00 2026\n[2026-03-02T10:00:00.123Z] start", "2026-03-02"),
        ("\x1b[32mINFO 2026-03-02 10:00:00 start", "2026-03-02"),
        ("I20260302 10:00:00.000001 7 main.cc:1] start", "2026-03-02"),
        ("filler\n" * 9000 + "2026-03-02 10:00:00 start", "2026-03-02"),
        ("Python 3.10.12 (main, Nov 20 2023)\r2026-03-02 10:00:00 start", "2026-03-02"),
        ("[2026-03-02T00:01:00Z] 2026-03-01 23:59:00 relayed", "2026-03-02"),
        ("Image date: Tue Dec 5 19:58:13 UTC 2017\ntravis_time:end:0a:start=1772445600000000000,", "2026-03-02"),
        ("started on Mon Mar 2 10:00:00 2026", "2026-03-02"),
        ("Linux box 5.15.0-91-generic #101 SMP Tue Nov 14 13:30:08 UTC 2023", "2027-01-15"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_log_is_dated_by_its_run_and_not_by_a_program_s_banner(tmp_path, lines, day):
    path = write(tmp_path / "run.log", f"Python 3.10.12 (main, Nov 20 2023, 15:14:05) [GCC 11.4.0] on linux\n{lines}")
    os.utime(path, (0, 1_800_000_000))
    assert str(read(path).only.created_at.date()) == day


def test_line_ends_and_nuls_are_kept_so_that_no_line_moves(tmp_path):
    text = LOG.replace("\n", "\r\n") + "10%\r20%\n" + "\0" * 4096 + "end"
    assert read(write(tmp_path / "run.log", text)).only.text == text


def test_what_is_not_a_log_is_skipped_and_counted(tmp_path):
    write(tmp_path / "run.log", LOG)
    write(tmp_path / "core", b"\x7fELF\x02\x01")
    write(tmp_path / ".git/config", "[core]")
    write(tmp_path / "lake" / LAKE_MARKER, "{}")
    write(tmp_path / "lake/reports/index.html", "<html>")
    write(tmp_path / "failed-export.json", "[]\n")
    os.mkfifo(tmp_path / "pipe")
    for name, target in {"self": "self", "here": ".", "gone": "nowhere", "again.log": "run.log"}.items():
        (tmp_path / name).symlink_to(target)
    found = read(tmp_path)
    assert [document.text for document in found.documents] == [LOG]
    assert sorted(gap.kind for gap in found.gaps) == ["binary_file", *["broken_link"] * 3, "empty_file", "special_file"]
    assert found.errors == []


def test_a_link_out_of_the_folder_is_named_and_not_followed(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/other").symlink_to(write(tmp_path / "private.log", LOG))
    found = read(tmp_path / "logs")
    assert (found.documents, [gap.kind for gap in found.gaps]) == ([], ["link_outside"])


def test_a_target_that_cannot_be_read_is_an_error(tmp_path):
    assert "not text" in read(write(tmp_path / "core", b"\x7fELF")).errors[0]
    assert "--lake" in read(write(tmp_path / "lake" / LAKE_MARKER, "{}").parent).errors[0]
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "missing"):
        with pytest.raises(UsageError, match=name):
            read(tmp_path / name)


def test_odd_names_reach_the_lake(tmp_path):
    names = ["a b'c\".LOG", "-x", "日本語", "line\nbreak", "[*]?", os.fsdecode(b"caf\xe9"), os.fsdecode(b"caf\xe8")]
    for name in names:
        write(tmp_path / "logs" / name, LOG)
    assert Puller(tmp_path, type="files", path=tmp_path / "logs").pull().stored == len(names)


def test_pulling_again_changes_only_what_changed(tmp_path):
    log = write(tmp_path / "run.log", LOG)
    rows = write(tmp_path / "rows.jsonl", jsonl({"id": 1, "body": "one"}, {"id": 2, "body": "two"}))
    puller = Puller(tmp_path, type="files", path=tmp_path)
    assert puller.pull().stored == 3
    for path in (log, rows):
        os.utime(path, (0, 1_800_000_000))
    assert puller.pull().stored == 0
    write(rows, jsonl({"id": 1, "body": "one"}, {"id": 2, "body": "edited"}))
    assert puller.pull().stored == 1
    assert puller.documents()["2"]["text"] == "edited"


def test_the_command_names_a_bad_row_and_stores_the_rest(failmine):
    write(Path("rows.jsonl"), jsonl({"id": 1, "body": TRACEBACK}, "{oops", {"id": 2, "body": "fine"}))
    assert "rows.jsonl, line 2" in failmine("pull", "rows.jsonl", code=1).err
    assert failmine.sql("select count(*) as stored from documents") == [{"stored": 2}]


def test_the_locale_and_time_zone_change_nothing(failmine):
    write(Path("in/café.log"), LOG)
    write(Path("in/named é.log"), LOG)
    write(Path("in/logs.tar"), tarred({"é.log": TRACEBACK}))
    write(Path("in/rows.jsonl"), jsonl({"id": "é", "path": "named é.log", "created_at": "2025-03-04 10:00"}))
    foreign = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TZ": "Asia/Tokyo"}
    subprocess.run(
        [sys.executable, "-c", "import mining.cli; mining.cli.main()", "pull", "in"], env=foreign, check=True
    )
    again = Puller(Path.cwd(), type="files", path=Path("in")).pull()
    assert (again.seen, again.stored) == (3, 0)

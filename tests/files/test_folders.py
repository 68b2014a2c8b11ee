import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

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


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert read(write(tmp_path / "run.log", LOG.encode(encoding))).only.text == LOG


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
    write(rows, jsonl({"id": 1, "body": "one"}, {"id": 2, "body": "two"}, {"id": 2, "body": "edited"}))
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

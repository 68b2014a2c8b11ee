"""Unchanged files are not read again, and one log counts once however it is packed."""

import gzip
import os
import time

import pytest

from mining.pipeline.pull.reused_names import continues
from mining.sources.files import source, texts
from tests.files.reading import LOG, jsonl, write, zipped
from tests.sources.pulling import Puller

REPORT = '<testsuite><testcase name="t"/></testsuite>\n'
OTHER_REPORT = REPORT.replace('"t"', '"u"')


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def puller(tmp_path, logs):
    return Puller(tmp_path, type="files", path=logs)


def pull(puller):
    # A file that changed within its clock's last tick is read again.
    time.sleep(0.03)
    return puller.pull()


def test_only_what_changed_is_opened(puller, logs, monkeypatch):
    write(logs / "rows.jsonl", jsonl({"id": 1, "path": "named.log"}))
    for name, text in {"named.log": LOG, "a.log": LOG, "a.xml": REPORT, "b.log": LOG}.items():
        write(logs / name, text)
    assert pull(puller).stored == 3
    read, opened = set(), source.opened
    for module in (source, texts):
        monkeypatch.setattr(module, "opened", lambda file: read.add(file.name) or opened(file))
    again = pull(puller)
    assert (again.seen, again.stored, read & {"a.log", "b.log"}) == (3, 0, set())
    assert puller.pulls()[-1]["projects"] == ["local"]

    for name in ("named.log", "b.log"):
        before = (logs / name).stat()
        write(logs / name, LOG.replace("CUDA", "ROCm"))
        os.utime(logs / name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (pull(puller).stored, "a.log" in read) == (2, False)
    write(logs / "a.xml", REPORT * 2)
    assert pull(puller).stored == 1


def test_other_settings_read_the_files_again(puller, logs):
    write(logs / "a.log", LOG.encode("cp1252"))
    assert pull(puller).gaps == {"undecoded_file": 1}
    puller.settings["encoding"] = "cp1252"
    pull(puller)
    assert puller.column("text", "log_status") == [(LOG, "stored")]


def test_a_later_file_s_row_wins_every_time(puller, logs):
    for name in "ab":
        write(logs / name, name)
        write(logs / f"{name}.jsonl", jsonl({"id": 1, "path": name}))
    for _ in range(2):
        pull(puller)
        assert puller.column("text") == ["b"]


def test_a_log_that_is_compressed_between_pulls_keeps_its_row(puller, logs):
    log = write(logs / "a.log", LOG)
    pull(puller)
    log.unlink()
    write(logs / "a.log.gz", gzip.compress(f"{LOG}more".encode()))
    pull(puller)
    assert puller.column("external_id", "text") == [(str(log), f"{LOG}more")]
    second, third = (LOG.replace("03-04", day) for day in ("03-05", "03-06"))
    write(log, second)
    pull(puller)
    assert puller.column("text") == [f"{LOG}more", second]
    write(logs / "a.log.gz", gzip.compress(second.encode()))
    write(log, third)
    pull(puller)
    assert puller.column("text") == [f"{LOG}more", second, third]


@pytest.mark.parametrize("copy", ["run/a.log", "a.log", "elsewhere/a.log", "run/a.log.gz"])
@pytest.mark.parametrize("pulls_between", [False, True])
def test_an_archive_and_its_unpacked_copy_count_once(puller, logs, copy, pulls_between):
    write(logs / "run.zip", zipped({"a.log": LOG}))
    if pulls_between:
        pull(puller)
    write(logs / copy, gzip.compress(LOG.encode()) if copy.endswith(".gz") else LOG)
    for _ in range(2):
        assert (pull(puller).gaps, len(puller.documents())) == ({"copy": 1}, 1)


def test_two_runs_that_print_the_same_are_two_jobs(puller, logs):
    for run in "12":
        write(logs / run / "a.log.gz", gzip.compress(LOG.encode()))
        write(logs / f"{run}.zip", zipped({"b.log": LOG}))
    assert pull(puller).stored == 4


def test_a_log_that_arrives_after_its_junit_file_joins_it(puller, logs):
    write(logs / "a.xml", REPORT)
    pull(puller)
    write(logs / "a.log", LOG)
    for _ in range(2):
        pull(puller)
        assert puller.column("text") == [LOG + REPORT]


def test_another_run_under_the_same_name_is_another_job_and_a_log_that_grew_is_not(puller, logs):
    monday, tuesday, wednesday = (LOG.replace("03-04", f"03-0{day}") for day in "345")
    for text in (monday, tuesday, f"{tuesday}more\n", monday, wednesday):
        log = write(logs / "run.log", text)
        puller.pull()
    expected = [(str(log), monday), (f"{log}~2", f"{tuesday}more\n"), (f"{log}~3", wednesday)]
    assert puller.column("external_id", "text") == expected
    log.touch()
    assert puller.pull().stored == 0


@pytest.mark.parametrize(
    ("stored", "new", "is_same_run"),
    [
        ("a\nhalf", "a\nhalf a line\nb\n", True),
        ("a\r\ncaf\ufffd\r\n", "a\ncafé\nb\n", True),
        ("key [REDACTED:credential] variable\nb\n", "key unbound variable\nb\n", True),
        ("key  = opensesame\nb\n", "key  = [REDACTED:credential]\nb\n", True),
        ("a\n[failmine cut this log to 9 characters here]\ny\n", "a\nb\nc\n", True),
        (f"a\n{REPORT}", f"a\nb\n{OTHER_REPORT}", True),
        (f"a\n{REPORT}", "a\n", True),
        (f"a\n{REPORT}", f"a\n{OTHER_REPORT}", False),
        (REPORT, OTHER_REPORT, False),
        ("a\nexit 1\n", "a\nexit 137\n", False),
        ("a\nb\n", "a\n", False),
        ("10:00 key [REDACTED:credential]\n", "11:00 key [REDACTED:credential]\n", False),
    ],
)
def test_what_continues_a_stored_log(stored, new, is_same_run):
    assert continues(new.encode(), stored.encode()) == is_same_run

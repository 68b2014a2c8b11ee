"""What keeps a night cheap on a large lake, with the thresholds lowered until a few jobs count as many."""

import itertools
import resource
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest
from deltalake import DeltaTable

from mining.analytics.connection import open_views
from mining.config import load_config
from mining.digests import digest
from mining.lake import parquet
from mining.lake.bloom import Keys
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.lake.schema.failures import DIAGNOSES, FAILURES
from mining.pipeline.mine import batches, extract, pending
from tests.families.stored import families
from tests.faults.test_processes import FAILMINE, finish, sabotage, start
from tests.made_up import NO_DEVICE, OUT_OF_MEMORY, job, mine, write_import

MONTHS = [job(f"{month}", OUT_OF_MEMORY, created_at=f"2026-{month:02}-15") for month in (3, 6, 1, 5, 2, 4)]


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch, failmine):
    monkeypatch.setattr(pending, "_LEAST_TO_MARK", 1)


def lake():
    return Lake.open(load_config().location)


def six_months(failmine):
    mine(failmine, *MONTHS)


def two_nights(failmine):
    mine(failmine, *MONTHS[:3])
    mine(failmine, *MONTHS[3:])


def test_the_filters_find_every_key_and_agree_with_duckdb_on_the_rest(failmine, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 40_000)
    failmine("pull", write_import([job(str(number)) for number in range(600)]))
    table = lake()[DOCUMENTS]
    (file,) = table.snapshot().files
    groups = [part["document_id"].to_pylist() for part in table.files.read(file)]
    assert len(groups) > 3
    for group, ids in enumerate(groups):
        assert all(group in table.files._likely_groups(file, Keys(pa.array([one]))) for one in ids)
    assert table.files._likely_groups(file, Keys(pa.array([digest(str(number)) for number in range(200)]))) == []
    probe = "select row_group_id from parquet_bloom_probe(?, 'document_id', ?) where not bloom_filter_excludes"
    assert duckdb.execute(probe, [f"lake/documents/{file.name}", groups[2][0]]).fetchall() == [(2,)]


def test_a_night_reads_the_rows_of_no_earlier_night(failmine, lake_from):
    lake_from(six_months)
    before = families()
    # Their pages are wiped, and their filters and footers left.
    kept = {
        path: path.read_bytes() for spec in (DOCUMENTS, DIAGNOSES) for path in Path("lake", spec.name).glob("*.parquet")
    }
    for path, data in kept.items():
        ((pages,),) = duckdb.execute("select min(bloom_filter_offset) from parquet_metadata(?)", [str(path)]).fetchall()
        path.write_bytes(bytes(pages) + data[pages:])
    mine(failmine, job("tonight", OUT_OF_MEMORY))
    for path, data in kept.items():
        path.write_bytes(data)
    assert families() == before | {"tonight": before["1"]}


def test_an_edit_to_a_marked_document_is_mined(failmine, lake_from):
    lake_from(six_months)
    mine(failmine, job("1", NO_DEVICE, created_at="2027-01-01"), job("2"))
    found = families()
    assert (sorted(found), found["1"] != found["3"]) == (["1", "3", "4", "5", "6"], True)
    failmine("verify")


def test_a_text_is_stored_once_though_its_file_is_old(failmine):
    write_import([job("late", NO_DEVICE)], "late.jsonl")
    # Killed between the text's commit and the document's.
    for commit in itertools.count(1):
        sabotage("SIGKILL", commit, "main", ["pull", "late.jsonl"])
        if lake()[TEXTS].snapshot().files:
            break
    assert failmine.sql("from documents") == []
    for night in (MONTHS, [job("1", NO_DEVICE)], MONTHS, [job("late", NO_DEVICE)]):
        mine(failmine, *night)
    assert lake()[TEXTS].read().num_rows == len(MONTHS) + 2


def test_a_document_that_could_not_be_mined_is_not_marked(failmine, monkeypatch):
    failmine("pull", write_import(MONTHS))
    with monkeypatch.context() as broken:
        broken.setattr(extract, "diagnose", None)
        failmine("mine", code=1)
    failmine("mine")
    assert len(families()) == len(MONTHS)


def test_a_redo_that_was_killed_is_finished_by_a_plain_run(failmine, lake_from):
    lake_from(six_months)
    batches.plan_extraction(load_config(), redo=True)
    lake()[FAILURES].replace("external_id", ["1"])
    failmine("mine")
    assert "1" in families()


def test_compaction_checks_the_marked_files_again(failmine, lake_from):
    lake_from(six_months)
    lake()[FAILURES].replace("external_id", ["1"])
    failmine("compact")
    failmine("mine")
    assert "1" in families()


def test_compaction_parts_the_rows_by_time_and_tells_other_readers(failmine, lake_from, monkeypatch):
    lake_from(two_nights)
    monkeypatch.setattr(parquet.ParquetFiles, "is_small", lambda *_: True)
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 1)
    monkeypatch.setattr(parquet, "FILE_BYTES", 1)
    failmine("compact")
    for spec in (DOCUMENTS, FAILURES, DIAGNOSES):
        assert [file.spans[spec.dated_by][1].month for file in lake()[spec].snapshot().files] == [1, 2, 3, 4, 5, 6]
    latest = pa.table(DeltaTable("lake/documents").get_add_actions(flatten=True))["max.created_at"].to_pylist()
    assert max(latest) == datetime(2026, 6, 15, tzinfo=UTC)


def test_a_server_can_tell_that_the_lake_changed_and_reads_on_through_compaction(failmine, lake_from):
    lake_from(two_nights)
    with open_views(lake()) as database:
        assert database.is_current()
        mine(failmine, job("7", OUT_OF_MEMORY))
        failmine("compact")
        assert not database.is_current()
        assert database.execute("select count(*) from failures join documents using (document_id)").fetchone() == (6,)


def test_compaction_frees_space_on_a_disk_that_takes_nothing(failmine, lake_from):
    lake_from(six_months)
    mine(failmine, job("1", NO_DEVICE))
    before, files = families(), len(list(Path("lake").rglob("*.zstd.parquet")))
    command = [*FAILMINE, "compact", "--grace-hours", "0"]
    code, error = finish(start(command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))))
    assert (code, "stopped after deleting" in error) == (1, True), error
    assert len(list(Path("lake").rglob("*.zstd.parquet"))) < files
    assert families() == before

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from mining.lake import log, parquet
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.schema import COLUMNS, TABLES
from mining.lake.schema.pulls import MARKS
from mining.pipeline.upkeep.files import join_small_files, vacuum
from mining.warehouse.database import reading


def mark(name, value="1"):
    return {"name": name, "value": value, "stored_at": None}


def values(table):
    return sorted((row["name"], row["value"]) for row in table.read().to_pylist())


@pytest.fixture
def lake(tmp_path):
    return Lake.open_or_create(Location.parse(tmp_path / "it's [a] lake #1 *?"))


def test_upsert_replaces_by_key(lake):
    lake[MARKS].upsert([mark("a"), mark("b")])
    lake[MARKS].upsert([mark("b", "2"), mark("c")])
    assert values(lake[MARKS]) == [("a", "1"), ("b", "2"), ("c", "1")]


def test_insert_missing_keeps_what_is_there_and_commits_nothing_needless(lake):
    lake[MARKS].insert_missing([mark("a")])
    lake[MARKS].insert_missing([mark("a", "2"), mark("b")])
    version = lake[MARKS].snapshot().version
    lake[MARKS].insert_missing([mark("b", "3")])
    assert values(lake[MARKS]) == [("a", "1"), ("b", "1")]
    assert lake[MARKS].snapshot().version == version


def test_update_changes_only_the_named_rows(lake):
    lake[MARKS].upsert([mark("a"), mark("b")])
    lake[MARKS].update("name", ["b"], {"value": "9"})
    assert values(lake[MARKS]) == [("a", "1"), ("b", "9")]


@pytest.mark.parametrize("rows", [[mark("a"), mark("a")], [mark(None)], [{"name": "a"}]])
def test_a_bad_write_is_refused(lake, rows):
    with pytest.raises(ValueError, match="rows for marks"):
        lake[MARKS].upsert(rows)
    assert values(lake[MARKS]) == []


def test_concurrent_writers_neither_lose_nor_double_a_key(lake):
    def write(writer):
        table = Lake.open(lake.location)[MARKS]
        for step in range(4):
            table.upsert([mark("shared", str(writer)), mark(f"{writer}-{step}")])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    expected = [f"{writer}-{step}" for writer in range(4) for step in range(4)]
    assert [name for name, _ in values(lake[MARKS])] == [*expected, "shared"]


def test_a_commit_that_landed_is_known_when_it_is_tried_again(lake):
    table = lake[MARKS]
    table.upsert([mark("a")])
    first, again = table.snapshot(), table.snapshot()
    added = table.write_files([mark("b")])
    assert log.commit(table.location, first, added, [], changes=True)
    assert log.commit(table.location, again, added, [], changes=True)
    assert values(table) == [("a", "1"), ("b", "1")]


def test_big_writes_are_cut_into_files_and_row_groups(lake, monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP_BYTES", 2_000)
    monkeypatch.setattr(parquet, "FILE_BYTES", 8_000)
    lake[MARKS].upsert([mark(f"{number:03}", "x" * 100) for number in range(300)])
    assert len(lake[MARKS].snapshot().files) > 3
    assert sorted(lake[MARKS].find("name", ["007", "299", "nope"], ["name"])["name"].to_pylist()) == ["007", "299"]


def test_tables_are_zstd_parquet_that_a_plain_delta_reader_opens(tmp_path):
    table = Lake.open_or_create(Location.parse(tmp_path))[MARKS]
    table.upsert([mark("a")])
    delta = DeltaTable(tmp_path / "marks")
    assert pq.read_table(delta.file_uris()).to_pylist() == [mark("a")]
    assert pq.read_metadata(delta.file_uris()[0]).row_group(0).column(0).compression == "ZSTD"


def test_a_reader_keeps_its_snapshot_through_a_write_and_compaction(lake):
    lake[MARKS].upsert([mark("a")])
    with reading(lake, [MARKS]) as database:
        lake[MARKS].upsert([mark("a", "2")])
        lake[MARKS].upsert([mark("b")])
        assert join_small_files(lake, lake[MARKS]) == 1
        assert vacuum(lake[MARKS], timedelta(hours=1)) == 0
        assert database.execute("select name, value from stored.marks").fetchall() == [("a", "1")]


def test_vacuum_deletes_replaced_files_and_a_killed_writers(lake):
    table = lake[MARKS]
    table.upsert([mark("a")])
    table.upsert([mark("a", "2")])
    table.write_files([mark("never committed")])
    assert vacuum(table, timedelta(0)) == 2
    assert values(table) == [("a", "2")]


def test_every_declared_column_is_in_use():
    assert set(COLUMNS) == {column for spec in TABLES for column in spec.columns}

"""The derived tables that mining builds never change an answer."""

import shutil
from pathlib import Path

import pytest

from mining.analytics.connection import fetch, open_views, reading_views
from mining.analytics.queue import queue
from mining.assets import bundled
from mining.config import Config
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.lake.schema.documents import DOCUMENTS
from mining.pipeline.building import build_answers
from mining.warehouse import catalog, derived
from mining.warehouse.settings import ViewSettings
from tests.analytics.conftest import story  # noqa: F401
from tests.analytics.history import at
from tests.made_up import NO_DEVICE, OUT_OF_MEMORY, families, job, mine, write_import

FOLDER = Path("lake", derived.FOLDER)
JOBS = [job("1", OUT_OF_MEMORY, branch="main"), job("2", NO_DEVICE, branch="main")]

pytestmark = pytest.mark.builds


def opened(*trunk_branches, **options):
    return reading_views(Lake.open(Location.parse("lake")), ViewSettings(trunk_branches=trunk_branches), **options)


def ranked(*trunk_branches):
    with opened(*trunk_branches) as database:
        return queue(database).all_rows


def is_built(*trunk_branches, **options):
    with opened(*trunk_branches, **options) as database:
        return bool(database.built)


def test_built_tables_have_the_rows_and_types_of_those_computed_in_memory(failmine, story):  # noqa: F811
    shutil.copytree(story, "lake", ignore=shutil.ignore_patterns(derived.FOLDER))
    computed = open_views(Lake.open(Location.parse("lake")))
    build_answers(Config())
    with opened() as built:
        assert built.built
        assert not computed.built
        for name in catalog.derived_tables():
            for query in (f"from {name} order by all", f"select column_name, column_type from (describe from {name})"):
                assert fetch(built, query) == fetch(computed, query), name
        assert not fetch(built, "select * from duckdb_tables()")
    assert is_built(as_of=at(60))
    assert is_built(as_of=at(7))
    assert not is_built(as_of=at(3))


def test_no_statement_outside_the_build_reads_a_table_that_is_not_kept():
    files, kept = catalog.definitions(), catalog.derived_tables()
    of_the_build = ("derived/", "interim/", "views/internal/")
    paths = [path.relative_to(bundled("sql")).as_posix() for path in bundled("sql").rglob("*.sql")]
    for name in (path.removesuffix(".sql") for path in paths if not path.startswith(of_the_build)):
        used = catalog.in_order_of_need(catalog.sources_in(catalog.statement(name)), kept.__contains__)
        assert not [each for each in used if each in files and files[each].folder == "interim"], name


def test_only_what_changes_a_count_makes_them_stale_and_no_reader_writes(failmine):
    mine(failmine, *JOBS)
    first, second = families(failmine).values()
    failmine("family", "resolve", first)
    failmine("family", "mute", second)
    failmine("pull", write_import(JOBS))
    assert is_built()
    assert {row["family_id"]: (row["state"], row["rank"]) for row in ranked()}[first] == ("resolved", 1)
    assert not is_built("release")
    assert ranked("release")[1]["reason"] == "off_trunk"

    failmine("pull", write_import([job("3", OUT_OF_MEMORY, branch="main")]))
    assert not is_built()
    assert "3 failed jobs" in failmine("top").out
    assert len(list(FOLDER.iterdir())) == 1

    failmine("mine")
    failmine("family", "merge", first, second)
    assert is_built()
    assert [row["incidents"] for row in ranked()] == [3]
    failmine("compact", "--grace-hours", 0)
    assert is_built()
    assert len(list(FOLDER.iterdir())) == 1


def test_a_damaged_build_is_named_by_verify_and_costs_nothing(failmine):
    mine(failmine, *JOBS)
    first = ranked()
    for path in FOLDER.rglob("*.parquet"):
        path.write_bytes(path.read_bytes()[:100])
    assert "failmine verify" in failmine("top", code=1).err
    assert "nothing is lost" in failmine("verify", code=1).out
    failmine("verify", "--repair")
    assert ranked() == first


def test_two_runs_that_build_at_once_leave_a_whole_build(failmine, story):  # noqa: F811
    shutil.copytree(story, "lake", ignore=shutil.ignore_patterns(derived.FOLDER))
    with opened() as first, opened() as second:
        # Other bytes for the same build, which DuckDB's threads give only by chance.
        second.narrow(DOCUMENTS, [])
        derived.build(first)
        (marker,) = FOLDER.rglob("built.json")
        of_the_first = marker.read_bytes()
        derived.build(second)
    assert marker.read_bytes() != of_the_first
    assert not list(derived.damaged_builds(Location.parse("lake")))
    marker.write_bytes(of_the_first)
    assert not list(derived.damaged_builds(Location.parse("lake")))


def test_a_run_leaves_a_report_alone_until_its_data_changes(failmine):
    page = Path(failmine("run", write_import(JOBS)).out.rpartition("Report: ")[2].strip())
    written = page.stat().st_mtime_ns
    failmine("run", write_import(JOBS))
    assert page.stat().st_mtime_ns == written
    failmine("family", "rename", families(failmine)["1"], "Too large a batch")
    failmine("run", write_import(JOBS))
    assert "Too large a batch" in page.read_text()

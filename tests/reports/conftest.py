import contextlib
import io
import shutil
from datetime import timedelta

import pytest

from mining import dates
from mining.analytics.connection import reading_views
from mining.cli.app import invoke
from mining.lake.lake import Lake
from mining.lake.location import Location
from mining.warehouse import derived
from tests.browser import browser  # noqa: F401
from tests.made_up import ILLEGAL_ACCESS, OUT_OF_MEMORY, job, report, write_import
from tests.reports import hostile


def run_in(folder, *commands):
    """What the commands print."""
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
        assert [invoke(list(map(str, command))) for command in commands] == [0] * len(commands)
    return printed.getvalue()


def mined(folder, documents, *weeks):
    """With the derived tables built as of the end of those weeks too, which each report would else compute anew."""
    run_in(folder, ["pull", write_import(documents, folder / "documents.jsonl")], ["mine"])
    for week in weeks:
        end = dates.parse_time(dates.parse_week(week) + timedelta(weeks=1))
        with reading_views(Lake.open(Location.parse(folder / "lake")), as_of=end) as database:
            derived.build(database)
    return folder / "lake"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder, and what it printed."""
    folder = tmp_path_factory.mktemp("demo")
    return folder, run_in(folder, ["demo", folder])


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A lake of two weeks, with no report yet. Tests only read it."""
    trunk = {"branch": "main", "duration_s": 1800}
    documents = [
        *(job(f"old {n}", OUT_OF_MEMORY if n == 0 else None, created_at="2026-02-24", **trunk) for n in range(10)),
        *(job(f"memory {n}", OUT_OF_MEMORY, **trunk) for n in range(3)),
        job("access", ILLEGAL_ACCESS, **trunk),
        job("silent", conclusion="failure", branch="main"),
        *(job(f"green {n}", created_at="2026-03-03T11:00:00Z", **trunk) for n in range(15)),
        report("thread", OUT_OF_MEMORY),
    ]
    return mined(tmp_path_factory.mktemp("small"), documents, "2026-W09", "2026-W10")


@pytest.fixture
def small_lake(failmine, small):
    shutil.copytree(small, "lake")


@pytest.fixture(scope="session")
def hostile_lake(tmp_path_factory):
    """With its report written. Tests only read it."""
    lake = mined(tmp_path_factory.mktemp("hostile"), hostile.DOCUMENTS, "2026-W10")
    family_id = run_in(lake.parent, ["sql", "select family_id from failures limit 1", "--format", "csv"]).split()[1]
    run_in(lake.parent, *hostile.corrections(family_id), ["report"])
    return lake

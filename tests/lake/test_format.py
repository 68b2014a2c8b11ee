import json
import shutil
from pathlib import Path

import pytest

from mining.lake import schema
from mining.records import LAKE_MARKER
from tests.lake.freeze import RELEASED
from tests.made_up import OUT_OF_MEMORY, families, job, mine, write_import


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_newer_lake_is_refused_untouched(failmine):
    mine(failmine, job("1", OUT_OF_MEMORY))
    Path("lake", LAKE_MARKER).write_text(json.dumps({"format_version": schema.FORMAT_VERSION + 1}))
    before = contents("lake")
    for command in (["pull", "documents.jsonl"], ["mine"], ["top"], ["compact"], ["verify"]):
        assert "upgrade failmine" in failmine(*command, code=1).err
        assert contents("lake") == before


@pytest.mark.parametrize("version", range(1, schema.FORMAT_VERSION))
def test_an_older_lake_is_migrated_once(failmine, version):
    shutil.unpack_archive(RELEASED / f"format-{version}.zip")
    before = families(failmine)
    assert json.loads(Path("lake", LAKE_MARKER).read_text()) == {"format_version": schema.FORMAT_VERSION}
    migrated = contents("lake")
    assert families(failmine) == before
    assert contents("lake") == migrated


def test_a_damaged_marker_is_named(failmine):
    failmine("pull", write_import([job("1")]))
    Path("lake", LAKE_MARKER).write_text("")
    assert f"{LAKE_MARKER} is damaged" in failmine("mine", code=1).err


def test_no_lake_says_what_to_do_and_makes_none(failmine):
    assert "failmine run" in failmine("mine", code=2).err
    assert not Path("lake").exists()


@pytest.mark.parametrize("place", ["gs://bucket/lake", "s3://", "my%20lake"])
def test_a_place_that_cannot_hold_a_lake_is_refused(failmine, place):
    assert failmine("pull", write_import([job("1")]), "--lake", place, code=2).err.count("\n") == 1

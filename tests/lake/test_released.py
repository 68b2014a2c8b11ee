"""Lakes as each released format wrote them, with what their views held."""

import json
import shutil
from pathlib import Path

import pytest

from tests.lake.freeze import RELEASED, TILE
from tests.made_up import NO_DEVICE, families, job, mine


@pytest.fixture(params=sorted(RELEASED.glob("*.zip")), ids=lambda archive: archive.stem)
def views(request, failmine):
    shutil.unpack_archive(request.param)
    return json.loads(Path("views.json").read_text())


def values(rows, columns):
    return sorted(json.dumps([row[column] for column in columns]) for row in rows)


def recorded_families(views):
    return {row["external_id"]: row["family_id"] for row in views["failures"] if row["is_primary"]}


def test_it_opens_whole(failmine, views):
    for view, rows in views.items():
        # Format 2 adds the workflow and shard to a job's key, and format 3 structured frames to a correction's examples.
        columns = rows[0].keys() - {"job_key", "examples"}
        assert values(failmine.sql(f"from {view}"), columns) == values(rows, columns), view
    failmine("verify")
    assert "Attention kernel reads past its tile" in failmine("top").out


def test_ids_and_corrections_outlive_a_redo_and_a_compaction(failmine, views):
    failmine("mine", "--all")
    failmine("compact")
    assert families(failmine) == recorded_families(views)
    corrected = ["family_id", "is_muted", "owner", "tickets"]
    assert values(failmine.sql("from families"), corrected) == values(views["families"], corrected)


def test_the_same_input_again_doubles_nothing(failmine, views):
    failmine("pull", "documents.jsonl")
    assert values(failmine.sql("from documents"), ["document_id"]) == values(views["documents"], ["document_id"])


def test_new_failures_join_the_old_families(failmine, views):
    mine(failmine, job("new device", NO_DEVICE), job("new layout", TILE + " layout"))
    before = recorded_families(views)
    assert families(failmine) == before | {"new device": before["device"], "new layout": before["layout"]}

"""`failmine teach` on a lake."""

import json
from pathlib import Path

import pytest

from mining.analytics.connection import open_views
from mining.config import load_config
from mining.lake.lake import Lake
from mining.lake.schema.corrections import CORRECTIONS
from mining.pipeline.curate import correct
from mining.pipeline.mine import teaching
from mining.pipeline.mine.batches import plan_extraction
from mining.pipeline.mine.extract import extract_batch
from tests.families.stored import rows
from tests.teaching.logs import DRIFT, FIRST, OTHER_DRIFT, TRACEBACK, UPLOAD, job, log, stored

UNTAUGHT = {"first": None, "second": None, "crash": "'sun'", "upload": UPLOAD, "abroad": None}
TAUGHT = UNTAUGHT | {"first": DRIFT, "second": OTHER_DRIFT}


def untaught(failmine):
    stored(
        failmine,
        Path(),
        job("green", log(DRIFT).partition("##[error]")[0], 1, conclusion="success"),
        job("first", log(DRIFT), 2),
        job("second", log(OTHER_DRIFT), 3),
        job("crash", log(TRACEBACK), 4, job_name="light"),
        job("upload", log(UPLOAD), 5, job_name="send"),
        job("abroad", log(DRIFT), 5, project="other"),
    )


@pytest.fixture
def config(lake_from):
    lake_from(untaught)
    return load_config()


def with_a_lesson(failmine):
    untaught(failmine)
    failmine("teach", "first", "--line", FIRST, "--by", "ada")


def primaries():
    said = "select external_id, if(category = 'unexplained', null, message) as said from failures where is_primary"
    return {row["external_id"]: row["said"] for row in rows(said)}


def families():
    return rows("select external_id, family_id, role from failures order by all")


def test_a_lesson_is_previewed_applied_listed_kept_and_undone(failmine, config, tmp_path):
    before = families()
    tried = failmine("teach", "first", "--line", FIRST, "--dry-run")
    assert "It changes 2 stored jobs.\n  2 had: unexplained\nNothing was changed." in tried.out
    assert "also occurs in 1 of the 1 passing job" in tried.err
    assert primaries() == UNTAUGHT

    for _ in range(2):
        assert "Correction 1" in failmine("teach", "first", "--line", FIRST, "--by", "ada").out
    assert primaries() == TAUGHT
    (listed,) = failmine("family", "list", "--format", "jsonl").rows
    assert (listed["action"], listed["made_by"], listed["value"]) == ("teach", "ada", f"the cause in atlas: {DRIFT}")
    status = failmine("status").out
    assert "mine --all" not in status
    assert "orrection 1" not in status

    taught = families()
    failmine("mine", "--all")
    assert families() == taught
    failmine("family", "undo", 1)
    assert families() == before
    failmine("show", next(row["family_id"] for row in taught if row not in before and row["role"] == "cause"))


def test_other_commands_and_later_jobs_use_it(failmine, lake_from, tmp_path):
    lake_from(with_a_lesson)
    (tmp_path / "new.log").write_text(log(OTHER_DRIFT))
    assert "cause: lesson 1, by ada, says" in failmine("explain", "new.log", "--project", "atlas").out
    assert "lesson" not in failmine("explain", "new.log", "--project", "other").out
    assert "--project" in failmine("explain", "new.log").err
    assert "no project 'atlantis'" in failmine("explain", "new.log", "--project", "atlantis", code=2).err
    assert failmine("match", "new.log", "--format", "jsonl").rows[0]["verdict"] == "seen"
    asked = ("verdict", "new.log", "--project", "atlas", "--job", "bake", "--base", "03" * 20)
    assert "drifts" in failmine(*asked).out
    stored(failmine, tmp_path, job("later", log(OTHER_DRIFT), 9))
    assert primaries()["later"] == OTHER_DRIFT


def test_the_next_run_mends_a_kill_and_mines_only_what_has_the_line(failmine, config):
    correct.teach(config, teaching.draft(config, "first", FIRST, is_noise=False), by="ada")
    assert "stopped halfway" in failmine("family", "list").err
    # As a DAG's first task does, which is then all that ran.
    assert [batch["documents"] for batch in plan_extraction(config)] == [2]
    assert "Mined 2 documents" in failmine("mine").err
    assert (primaries(), failmine("family", "list").err) == (TAUGHT, "")
    assert "Nothing new" in failmine("mine").err


def test_a_job_that_was_mined_without_the_lesson_meanwhile_gets_it(failmine, lake_from, tmp_path, monkeypatch):
    lake_from(with_a_lesson)
    config = load_config()
    (tmp_path / "late.jsonl").write_text(json.dumps(job("late", log(OTHER_DRIFT), 9)))
    failmine("pull", "late.jsonl")
    with monkeypatch.context() as earlier:
        earlier.setattr("mining.pipeline.mine.extract.lessons_in_force", lambda database: {})
        extract_batch(config, *plan_extraction(config))
    failmine("mine")
    assert primaries()["late"] == OTHER_DRIFT


def test_it_outlasts_new_rules_and_the_text_of_its_log(failmine, lake_from, tmp_path):
    lake_from(with_a_lesson)
    (tmp_path / "failmine.toml").write_text('[retention]\nlog_days = 1\n[[rules.errors]]\nname = "a"\npattern = "zz"\n')
    failmine("compact")
    assert "no text" in failmine("teach", "second", "--line", FIRST, code=2).err
    stored(failmine, tmp_path, job("later", log(OTHER_DRIFT), 9))
    failmine("mine", "--all")
    assert primaries() == TAUGHT | {"later": OTHER_DRIFT}


@pytest.mark.builds
def test_the_family_of_noise_keeps_its_id_and_hands_it_to_no_other(failmine, config):
    (family,) = (row["family_id"] for row in families() if row["external_id"] == "upload" and row["role"] == "cause")
    assert "It changes 1 stored job." in failmine("teach", "upload", "--line", FIRST, "--noise").out
    with open_views(Lake.open(config.location)) as database:
        assert database.built
    assert primaries() == UNTAUGHT | {"upload": None}
    assert [row["role"] for row in families() if row["family_id"] == family] == ["survived"]
    assert rows("select is_accounted_for from jobs where external_id = 'upload'") == [{"is_accounted_for": False}]


def test_redact_covers_a_lesson(failmine, lake_from):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    lake_from(with_a_lesson)
    table = Lake.open(load_config().location)[CORRECTIONS]
    (row,) = table.read().to_pylist()
    table.upsert([row | {"lesson": row["lesson"].replace("manifest", token)}])
    assert token in failmine("family", "list").out
    failmine("redact")
    assert token not in failmine("family", "list").out


def test_bad_input_changes_nothing(failmine, config):
    assert "no document has the id 'nope'" in failmine("teach", "nope", "--line", 1, code=2).err
    assert "did not fail" in failmine("teach", "green", "--line", FIRST, code=2).err
    assert "no line 999" in failmine("teach", "first", "--line", 999, code=2).err
    assert correct.corrections(config) == []

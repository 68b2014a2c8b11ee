"""Corrections of families that began together, and what takes a correction back."""

import pytest

from mining.analytics.connection import fetch, reading_views
from mining.config import Config
from mining.errors import UsageError
from mining.lake.lake import Lake
from mining.pipeline.curate import correct
from tests.analytics.history import History, at

OUTBREAK = ["aa", "bb", "cc"]


@pytest.fixture
def config(tmp_path):
    history = History()
    history.job(at(0), commit="good")
    for day in (1, 2):
        history.job(at(0, day), *OUTBREAK, commit=f"bad{day}")
    history.job(at(0), "zz", name="other")
    history.write(tmp_path / "lake")
    return Config(lake=str(tmp_path / "lake"))


def noted(config, column):
    with reading_views(Lake.open(config.location)) as database:
        rows = fetch(database, f"select family_id, {column} as value from internal.family_notes")
    return {row["family_id"]: row["value"] for row in rows if row["value"]}


def test_assigning_one_family_assigns_its_outbreak_but_takes_none_from_another_owner(config):
    correct.assign(config, "cc", "ben", by="ben", is_alone=True)
    made = correct.assign(config, "bb", "ana", by="ana")
    assert made.in_words() == "assigned bb and 1 other family of its outbreak to ana"
    assert noted(config, "owner") == {"aa": "ana", "bb": "ana", "cc": "ben"}
    assert [one.correction_id for one in correct.corrections(config, "aa")] == [2]
    correct.undo(config, made.correction_id, by="ana")
    assert noted(config, "owner") == {"cc": "ben"}


def test_unmute_takes_back_every_mute_of_the_family(config, failmine):
    failmine("family", "mute", "aa", "--alone", "--until", "7d")
    correct.mute(config, "bb", by="ana")
    assert sorted(noted(config, "is_muted")) == OUTBREAK
    assert failmine("family", "unmute", "aa").out.count("Undid correction") == 2
    assert noted(config, "is_muted") == {}
    with pytest.raises(UsageError, match="aa is not muted"):
        correct.unmute(config, "aa", by="ana")


def test_reopen_takes_back_the_resolve_of_an_outbreak(config, failmine):
    correct.resolve(config, "aa", by="ana")
    assert sorted(noted(config, "resolved_at")) == OUTBREAK
    failmine("family", "reopen", "cc")
    assert noted(config, "resolved_at") == {}

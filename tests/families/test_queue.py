"""Owners, tickets, notes, timed mutes and resolving."""

from datetime import UTC, datetime, timedelta

import pytest

from mining import dates
from mining.config import load_config
from mining.pipeline.curate import correct
from tests.families.stored import families, noted, rows
from tests.families.test_lasting_corrections import LOCK, TILE, configure
from tests.made_up import NO_DEVICE, OUT_OF_MEMORY, job, mine

FIX = "https://code.example.com/kiln/pull/12"


def four_families(failmine):
    mine(
        failmine,
        *(job("memory", OUT_OF_MEMORY), job("device", NO_DEVICE), job("lock", LOCK, job_name="cache")),
        *(job("tile", TILE), job("tile 2", TILE), job("tile 3", TILE, job_name="cache")),
    )
    return families()


@pytest.fixture
def ids(lake_from):
    return lake_from(four_families)


def issue(number, body, **fields):
    return {"id": str(number), "url": f"https://tracker.example.com/{number}", "state": "open", "body": body} | fields


def test_a_timed_mute_runs_out(failmine, ids, monkeypatch):
    failmine("family", "mute", "--alone", ids["lock"], "--until", "7d")
    until = noted(ids["lock"])["muted_until"]
    assert timedelta(days=6) < until - dates.now() <= timedelta(days=7)
    assert noted(ids["lock"])["is_muted"]
    with monkeypatch.context() as patch:
        patch.setattr(dates, "now", lambda: datetime(2020, 1, 1, tzinfo=UTC))
        failmine("family", "mute", "--alone", ids["tile"], "--until", "2020-01-02")
    assert not noted(ids["tile"])["is_muted"]
    failmine("family", "mute", "--alone", ids["tile"])
    assert noted(ids["tile"])["is_muted"]


def test_a_merge_keeps_the_notes_of_both_in_order_but_resolves_nothing(failmine, ids, capsys):
    config = load_config()
    correct.note(config, ids["memory"], "Seen  on\nthe new runners", by="ana")
    correct.note(config, ids["device"], "Driver?", by="ben")
    correct.resolve(config, ids["device"], by="ben", commit="9B1E7C4", is_alone=True)
    assert capsys.readouterr() == ("", "")
    assert {"resolved_by": "ben", "resolved_commit": "9b1e7c4"}.items() <= noted(ids["device"]).items()
    failmine("family", "merge", ids["memory"], ids["device"])
    row = noted(ids["memory"])
    assert [note[11:] for note in row["notes"]] == ["ana: Seen on the new runners", "ben: Driver?"]
    assert row["resolved_at"] is None


def test_rules_give_owners_to_the_families_that_they_mostly_match_unless_a_person_has(failmine, ids):
    def owners():
        found = {row["family_id"]: row["owner"] for row in rows("from internal.family_notes")}
        return [found[ids[name]] for name in ("memory", "device", "lock", "tile")]

    failmine("family", "assign", "--alone", ids["device"], "ana")
    configure(
        "[[owners]]\nowner = 'allocator'\ncategory = 'out_of_memory'\njob = 'unit'\n",
        "[[owners]]\nowner = 'cache-team'\njob = '^cache$'\n",
    )
    failmine("mine")
    assert owners() == ["allocator", "ana", "cache-team", None]
    configure("[[owners]]\nowner = 'first'\njob = 'cache'\n[[owners]]\nowner = 'rest'\njob = '.'\n")
    failmine("mine")
    assert owners() == ["rest", "ana", "first", "rest"]
    mine(failmine, job("moved", TILE, job_name="cache", created_at="2026-06-01"))
    assert owners() == ["rest", "ana", "first", "first"]
    configure()
    failmine("mine")
    assert owners() == [None, "ana", None, None]


def test_an_issue_that_names_an_id_is_its_ticket_and_tells_how_it_was_fixed(failmine, ids):
    failmine("family", "link", ids["tile"], "https://tracker.example.com/4")
    failmine("family", "merge", ids["memory"], ids["device"])
    mine(
        failmine,
        issue(1, f"failmine family `{ids['lock'].upper()}`"),
        issue(2, "Runners lose the GPU", title=f"[{ids['device']}] no device"),
        issue(3, "This week's ranking:\n" + "\n".join(ids.values()) + f"\ncommit {ids['tile']}00"),
        issue(4, "Tiles", state="closed", fixed_by=FIX),
    )
    assert noted(ids["memory"])["tickets"] == [
        "https://tracker.example.com/2",
        "https://tracker.example.com/3",
    ]
    assert noted(ids["tile"])["fixes"] == [FIX]
    failmine("family", "undo", 2)
    assert noted(ids["memory"])["tickets"] == []
    assert noted(ids["lock"])["tickets"] == ["https://tracker.example.com/1"]
    mine(failmine, issue(1, ids["lock"], state="closed", fixed_by=FIX), issue(2, "Wrong id, sorry"))
    assert noted(ids["lock"])["fixes"] == [FIX]
    assert noted(ids["device"])["tickets"] == []


def test_a_mail_or_a_longer_number_is_no_ticket(failmine, ids):
    mine(failmine, issue(1, ids["lock"], state=None), issue(2, f"commit {ids['lock']}ab"))
    assert noted(ids["lock"])["tickets"] == []

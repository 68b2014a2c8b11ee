"""Ids and corrections, through new data and changes of rules."""

from pathlib import Path

import pytest

from mining.lake.table import Table
from tests.families.stored import families, primaries, rows
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, job, mine

TILE = "ValueError: the tile does not fit the grid of the blocked matrix"
# Alike enough for one family, under two signatures.
TILE_AGAIN = TILE + " layout"


def change_rules(failmine, *names):
    """Rules under which these errors get other signatures and hard keys."""
    patterns = {"tile": "tile does not fit", "layout": "matrix layout", "memory": "out of memory", "device": "no CUDA"}
    rules = (
        f'[[rules.errors]]\nname = "{name}"\npattern = "{patterns[name]}"\ncategory = "{name}"\n' for name in names
    )
    Path("failmine.toml").write_text("".join(rules))
    before = signatures()
    failmine("mine", "--all")
    assert signatures() != before


def signatures():
    return primaries("signature_id")


def family_row(family_id):
    (row,) = rows(f"from families where family_id = '{family_id}'")
    return row


def aliases():
    return {row["old_family_id"]: row["family_id"] for row in rows("from family_aliases")}


@pytest.fixture
def ids(lake_from):
    return lake_from(three_families)


def three_families(failmine):
    mine(
        failmine,
        *(job("tile", TILE), job("tile 2", TILE), job("layout", TILE_AGAIN)),
        *(job("memory", OUT_OF_MEMORY), job("device", NO_DEVICE)),
    )
    found = families()
    assert found["tile"] == found["layout"]
    assert signatures()["tile"] != signatures()["layout"]
    return found


@pytest.fixture
def split_id(failmine, ids):
    failmine("family", "split", ids["tile"][:6], signatures()["layout"][:6])
    found = families()
    assert found["tile"] == ids["tile"] != found["layout"]
    return found["layout"]


def test_ids_survive_older_data_and_a_redo(failmine, ids):
    mine(failmine, job("early", TILE + " here", created_at="2020-01-01"), job("new", ILLEGAL_ACCESS))
    failmine("mine", "--all")
    assert ids.items() <= families().items()


def test_ids_survive_changes_of_rules(failmine, ids):
    for names in (["tile", "memory"], ["device"], []):
        change_rules(failmine, *names)
        assert families() == ids


def test_when_new_rules_part_a_family_its_id_stays_with_most_of_it(failmine, ids):
    change_rules(failmine, "layout", "tile")
    found = families()
    assert found["tile"] == ids["tile"] != found["layout"]


def test_a_crash_after_ids_were_handed_on_does_not_hand_them_on_twice(failmine, ids, monkeypatch):
    Path("failmine.toml").write_text('[[rules.errors]]\nname = "bare"\npattern = "blocked matrix$"')
    replace = Table.replace

    def dying(table, column, *rest, **keywords):
        if column == "batch_id":
            raise OSError("killed")
        replace(table, column, *rest, **keywords)

    with monkeypatch.context() as patch:
        patch.setattr(Table, "replace", dying)
        assert "killed" in failmine("mine", "--all", code=1).err
    handed_on = families()
    failmine("mine")
    assert families() == handed_on
    assert handed_on["tile"] == ids["tile"] != handed_on["layout"]


def test_a_merge_binds_later_runs_and_can_be_undone(failmine, ids):
    failmine("family", "merge", ids["memory"], ids["device"].upper()[:7])
    mine(failmine, job("later", NO_DEVICE))
    change_rules(failmine, "memory", "device")
    found = families()
    assert found["memory"] == found["device"] == found["later"] == ids["memory"]
    assert aliases()[ids["device"]] == ids["memory"]
    failmine("family", "undo", 1)
    assert families() == ids | {"later": ids["device"]}


def test_a_merged_family_stays_whole_when_new_rules_would_part_it(failmine, ids):
    failmine("family", "merge", ids["memory"], ids["tile"])
    change_rules(failmine, "layout")
    assert families()["layout"] == ids["memory"]


def test_a_retired_id_works_in_a_correction(failmine, ids):
    failmine("family", "merge", ids["memory"], ids["device"])
    failmine("family", "assign", ids["device"], "drivers")
    assert family_row(ids["memory"])["owner"] == "drivers"
    assert len(failmine("family", "list", ids["device"], "--format", "jsonl").rows) == 2


def test_what_was_split_never_merges_again(failmine, ids, split_id):
    mine(failmine, job("later", TILE_AGAIN), job("follower", TILE_AGAIN + " today"))
    expected = ids | dict.fromkeys(["layout", "later", "follower"], split_id)
    assert families() == expected
    change_rules(failmine, "tile")
    assert {key: families()[key] for key in ids} == ids | {"layout": split_id}


def test_the_id_of_an_undone_split_still_resolves(failmine, ids, split_id):
    failmine("family", "undo", 1)
    assert families() == ids
    assert aliases() == {split_id: ids["tile"]}


def test_notes_outlast_a_change_of_rules_and_can_be_undone(failmine, ids):
    family_id = ids["memory"]
    for correction in (
        ["rename", "It's  big"],
        ["mute", "--alone"],
        ["link", "BUG-1"],
        ["link", "BUG-2"],
        ["assign", "alloc", "--alone"],
    ):
        failmine("family", correction[0], family_id, *correction[1:])
    change_rules(failmine, "memory")
    noted = {"title": "It's big", "is_muted": True, "tickets": ["BUG-1", "BUG-2"], "owner": "alloc"}
    assert noted.items() <= family_row(family_id).items()
    for number in (1, 2, 3):
        failmine("family", "undo", number)
    assert "out of memory" in family_row(family_id)["title"]
    undone = {"is_muted": False, "tickets": ["BUG-2"]}
    assert undone.items() <= family_row(family_id).items()
    listed = failmine("family", "list", "--format", "jsonl").rows
    assert [bool(row["undone_at"]) for row in listed] == [True, True, True, False, False]


def test_a_merge_keeps_tickets_but_does_not_spread_a_mute(failmine, ids):
    failmine("family", "mute", ids["device"], "--alone")
    failmine("family", "link", ids["device"], "BUG-1")
    failmine("family", "merge", ids["memory"], ids["device"])
    assert {"is_muted": False, "tickets": ["BUG-1"]}.items() <= family_row(ids["memory"]).items()


def test_contradictions_are_refused_with_the_reason_and_change_nothing(failmine, ids, split_id):
    failmine("family", "merge", ids["memory"], split_id)
    before, held = families(), signatures()
    refusals = [
        (
            ["merge", ids["tile"], ids["memory"]],
            "were split on purpose; to join them again, undo correction 1",
        ),
        (["merge", ids["memory"], split_id], "already"),
        (["split", ids["memory"], held["layout"]], "merged on purpose; instead, undo correction 2"),
        (["split", ids["device"], held["device"]], "must leave at least one"),
        (["split", ids["device"], "zzz"], f"it has {held['device']}"),
        (["undo", 1], "undo correction 2 first"),
        (["undo", 9], "no correction 9"),
        (["mute", "zzzz"], "no family has the id"),
        (["rename", ids["tile"], " "], "nothing to rename"),
    ]
    for arguments, reason in refusals:
        assert reason in failmine("family", *arguments, code=2).err
    assert families() == before
    assert len(failmine("family", "list", "--format", "jsonl").rows) == 2

"""Corrections, through edits, retention and changes of rules."""

import json
from pathlib import Path

import pytest

from tests.families.stored import families, noted, primaries, rows, unplaced
from tests.made_up import NO_DEVICE, OUT_OF_MEMORY, job, mine, traceback

TILE = "ValueError: the tile does not fit the grid of the blocked matrix"
LOCK = "TimeoutError: the lock of the weights cache was not released"
# One family under two signatures, which differ only in the frames of the harness.
STAYS, LEAVES = ("serve", "plan", "pack", "tile_grid"), ("warm_up", "plan", "pack", "tile_grid")
SKIP_HARNESS = "[rules]\nskip_frames = ['^(serve|warm_up)$']\n"
RETENTION = "[retention]\nlog_days = 1\n"


def error_rules(**patterns):
    return "".join(f"[[rules.errors]]\nname = '{name}'\npattern = '{text}'\n" for name, text in patterns.items())


def configure(*parts):
    Path("failmine.toml").write_text("".join(parts))


def signatures():
    return primaries("signature_id")


def jobs(suffix=""):
    errors = {"stays": (TILE, *STAYS), "leaves": (TILE, *LEAVES), "memory": (OUT_OF_MEMORY,), "device": (NO_DEVICE,)}
    return [job(name + suffix, *error) for name, error in (errors | {"lock": (LOCK,)}).items()]


def drop_logs(failmine):
    configure(RETENTION)
    failmine("compact", "--grace-hours", "0")
    assert rows("select count(*) as texts from stored.texts") == [{"texts": 0}]


def corrected(failmine):
    """After a split, a merge, a mute and a rename."""
    mine(failmine, *jobs())
    found = families()
    assert found["stays"] == found["leaves"]
    failmine("family", "split", found["stays"], signatures()["leaves"])
    failmine("family", "merge", found["memory"], found["device"])
    failmine("family", "mute", found["lock"], "--alone", "--by", "ana")
    failmine("family", "rename", found["lock"], "Stale lock")
    found = families()
    assert len(set(found.values())) == 4
    return found


@pytest.fixture
def ids(lake_from):
    return lake_from(corrected)


def again(ids, suffix=" again"):
    return ids | {name + suffix: family_id for name, family_id in ids.items()}


def test_a_split_outlasts_an_edit_and_rules_that_give_both_sides_one_signature(failmine, ids):
    configure(SKIP_HARNESS, error_rules(lock="was not released"))
    mine(failmine, *(each | {"body": "Starting\n" + each["body"]} for each in jobs()))
    failmine("mine", "--all")
    assert signatures()["stays"] == signatures()["leaves"]
    assert families() == ids
    mine(failmine, *jobs(" again"))
    assert families() == again(ids)
    configure(SKIP_HARNESS, error_rules(tile="does not fit"))
    mine(failmine, *jobs(" later"))
    assert families() == again(ids) | again(ids, " later")
    assert unplaced() == {}


@pytest.mark.parametrize("tile_rules", [SKIP_HARNESS, error_rules(tile="does not fit")], ids=["frames", "errors"])
def test_errors_that_recur_after_retention_and_new_rules_keep_their_corrections(failmine, ids, tile_rules):
    drop_logs(failmine)
    configure(tile_rules, error_rules(memory="out of memory", device="no CUDA", lock="was not released"))
    mine(failmine, *jobs(" again"))
    found = signatures()
    assert all(found[name] != found[f"{name} again"] for name in ids)
    assert families() == again(ids)
    assert {"title": "Stale lock", "is_muted": True}.items() <= noted(ids["lock"]).items()
    assert unplaced() == {}


def test_they_outlast_two_changes_of_rules_before_the_errors_recur(failmine, ids):
    drop_logs(failmine)
    for version in ("first", "second"):
        configure(
            error_rules(**{f"{version} {words}": words for words in ("not fit", "of memory", "no CUDA", "lock of")})
        )
        failmine("mine", "--all")
    mine(failmine, *jobs(" again"))
    assert families() == again(ids)


def test_they_bind_new_failures_before_the_old_ones_are_mined_again(failmine, ids):
    configure(error_rules(tile="does not fit", memory="out of memory", lock="was not released"))
    mine(failmine, *jobs(" again"))
    assert families() == again(ids)
    failmine("mine", "--all")
    assert families() == again(ids)


def test_a_correction_whose_failures_were_edited_away_is_named_and_waits_for_them(failmine, ids):
    mine(failmine, job("lock", OUT_OF_MEMORY))
    status = " ".join(failmine("status").out.split())
    assert f"Correction 3 (mute of {ids['lock']}, by ana)" in status
    assert f"has no effect: no failure in the lake belongs to {ids['lock']} any more" in status
    configure(error_rules(lock="was not released"))
    mine(failmine, job("lock again", LOCK))
    assert families()["lock again"] == ids["lock"]
    assert unplaced() == {}


@pytest.mark.parametrize("has_logs", [True, False])
def test_a_mute_that_new_rules_would_spread_is_named_instead(failmine, has_logs):
    other = "TimeoutError: the scheduler sent no heartbeat"
    mine(failmine, job("a", other), job("b", other), job("muted", "OSError: the scheduler sent no heartbeat", "poll"))
    ids = families()
    assert ids["a"] != ids["muted"]
    failmine("family", "mute", ids["muted"], "--alone")
    if not has_logs:
        drop_logs(failmine)
    configure(error_rules(heartbeat="no heartbeat"))
    failmine("mine", "--all")
    assert not noted(ids["a"])["is_muted"]
    assert f"to {ids['a']}" in unplaced()[1]


def test_the_corrections_of_an_error_that_is_no_longer_found_do_not_pass_to_its_stand_in(failmine):
    configure(error_rules(watchdog="WATCHDOG tick"))
    mine(failmine, job("both", TILE, body="WATCHDOG tick\n" + "step done\n" * 30 + traceback(TILE)))
    found = {row["error_line"] == 1: row["family_id"] for row in rows("from failures")}
    failmine("family", "rename", found[True], "Watchdog")
    configure()
    failmine("mine", "--all")
    assert rows("from family_aliases") == [{"old_family_id": found[True], "family_id": found[False]}]
    assert noted(found[False])["title"] != "Watchdog"
    assert list(unplaced()) == [1]


def test_status_names_each_rule_that_matches_nothing(failmine):
    configure(
        "[rules]\nskip_frames = ['^serve$', 'ops\\.py$', 'our_harness/']\n",
        error_rules(tile="does not fit", typo="does nto fit"),
        "[[rules.runners]]\npattern = '^big-box$'\nbackend = 'cuda'\n",
        "[[rules.runners]]\npattern = '^small-box$'\nbackend = 'cuda'\n",
        "[[owners]]\nowner = 'unit'\njob = 'unit'\n[[owners]]\nowner = 'docs'\njob = 'unit'\ntest = '^docs/'\n",
    )
    mine(failmine, job("tile", TILE, *STAYS, runner_labels=["big-box"]))
    named = [line.split(" matches nothing")[0] for line in failmine("status", "--format", "json").err.splitlines()]
    assert [line.partition("The rule ")[2] for line in named if "The rule" in line] == [
        "rules.errors 'typo'",
        "owners[2] 'docs'",
        "rules.runners '^small-box$'",
        "rules.skip_frames 'our_harness/'",
    ]


def test_each_correction_records_who_made_and_undid_it(failmine, ids, monkeypatch):
    monkeypatch.setenv("LOGNAME", "login")
    failmine("family", "note", ids["lock"], "Seen before")
    monkeypatch.setenv("FAILMINE_USER", "ana")
    failmine("family", "assign", ids["lock"], "cache-team", "--alone")
    failmine("family", "undo", 5, "--by", "ben")
    listed = json.loads(failmine("family", "list", "--format", "json").out)[4:]
    assert [(row["made_by"], row["undone_by"]) for row in listed] == [("login", "ben"), ("ana", None)]

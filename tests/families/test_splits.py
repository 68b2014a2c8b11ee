"""Splits by job, test, time and nearby text, and merges of several families."""

from pathlib import Path

import pytest

from mining.pipeline.curate import splits
from tests.families.test_lasting_corrections import LOCK, TILE, configure, drop_logs, error_rules, family_row
from tests.made_up import NO_DEVICE, OUT_OF_MEMORY, families, job, mine, traceback


def failing(name, job_name="unit", test="test_add", doing="Serving", day=3):
    """One error, with one signature, in different situations."""
    heading = f"{'=' * 70}\nERROR: {test} (ops.OpsTest.{test})\n{'-' * 70}\n"
    body = f"\x1b[32m{doing}\x1b[0m\n" + "step done\n" * 25 + heading + traceback(OUT_OF_MEMORY)
    return job(name, OUT_OF_MEMORY, body=body, job_name=job_name, created_at=f"2026-03-{day:02}T10:00:00Z")


ODD = {"job_name": "gpu (mi300, 1/2)", "test": "test_matmul", "doing": "Capturing  batches", "day": 9}
CONDITIONS = [
    ("--job", "(mi300, 1/"),
    ("--job", r"mi\d+"),
    ("--test", "matmul"),
    ("--since", "2026-03-08"),
    ("--near", "capturing batches"),
]


def one_signature(failmine):
    mine(failmine, failing("plain"), failing("odd", **ODD))
    assert failmine.sql("select count(distinct signature_id) as found from failures") == [{"found": 1}]
    return families(failmine)["plain"]


@pytest.fixture
def source(lake_from):
    return lake_from(one_signature)


def split(failmine, source, *condition):
    failmine("family", "split", source, *condition)
    return failmine("family", "list", "--format", "jsonl").rows[-1]["other_family_id"]


@pytest.mark.parametrize("condition", CONDITIONS, ids=" ".join)
def test_it_parts_one_signature_and_binds_later_failures(failmine, source, condition):
    new = split(failmine, source, *condition)
    mine(failmine, failing("plain 2"), failing("odd 2", **ODD))
    assert families(failmine) == {"plain": source, "plain 2": source, "odd": new, "odd 2": new}
    assert condition[1] in family_row(failmine, new)["title"]


def test_it_outlasts_retention_new_rules_and_other_corrections(failmine, source):
    new = split(failmine, source, "--near", "Capturing batches")
    drop_logs(failmine)
    configure(error_rules(memory="out of memory"))
    mine(failmine, failing("plain 2"), failing("odd 2", **ODD), job("lock", LOCK))
    failmine("family", "merge", source, families(failmine)["lock"])
    assert families(failmine) == {"plain": source, "plain 2": source, "lock": source, "odd": new, "odd 2": new}
    failmine("family", "undo", 1)
    assert set(families(failmine).values()) == {source}


def test_the_id_stays_with_the_rest_when_new_rules_part_what_was_split_off(failmine):
    other = TILE + " layout"
    mine(failmine, job("rest", TILE), *(job(f"odd {n}", other, job_name="nightly") for n in range(3)))
    split(failmine, families(failmine)["rest"], "--job", "nightly")
    before = families(failmine)
    configure(error_rules(layout="matrix layout"))
    failmine("mine", "--all")
    assert families(failmine) == before


def test_splits_apply_in_their_order_and_can_be_split_again(failmine, source):
    mine(failmine, failing("early", **ODD | {"day": 1}), failing("late", day=9))
    by_job = split(failmine, source, "--job", "mi300")
    by_time = split(failmine, source, "--since", "2026-03-08")
    by_both = split(failmine, by_job, "--since", "2026-03-08", "--test", "matmul")
    assert families(failmine) == {"plain": source, "early": by_job, "late": by_time, "odd": by_both}


def test_a_night_reads_only_the_new_logs(failmine, source, monkeypatch):
    split(failmine, source, "--near", "Capturing batches")
    read, read_log = [], splits.read_log
    monkeypatch.setattr(splits, "read_log", lambda text: read.append(str(text)) or read_log(text))
    mine(failmine, failing("tonight", doing="Tonight"))
    assert ["Tonight" in text for text in read] == [True]


def test_it_says_when_logs_could_not_be_searched(failmine, source):
    drop_logs(failmine)
    mine(failmine, failing("odd 2", **ODD))
    assert "2 of those that stayed have no log" in failmine("family", "split", source, "--near", "Capturing").err


def test_bad_input_is_refused_by_name_and_changes_nothing(failmine, source):
    mine(failmine, job("lock", LOCK))
    lock = families(failmine)["lock"]
    files = sorted(Path("lake").rglob("*.json"))
    refusals = [
        (["split", source, "--job", "rocm("], "--job 'rocm(' is part of no name, and not a valid RE2 pattern"),
        (["split", source, "--job", "rocm"], "matches job rocm; its jobs are: gpu (mi300, 1/2), unit"),
        (["split", source, "--job", "mi300", "--test", "test_add"], "no failure of"),
        (["split", source, "--near", "step done"], "every failure of"),
        (["split", source, "--near", " "], "--near takes from 1 to 500 characters"),
        (["split", source, "--since", "soon"], "'soon' is not a date"),
        (["split", source], "either by signatures, or by --job"),
        (["split", source, "ab", "--job", "unit"], "either by signatures, or by --job"),
        (["split", "zzzz", "--job", "unit"], "no family has the id 'zzzz'"),
        (["merge", source, lock, "zzzz"], "no family has the id 'zzzz'"),
        (["merge", source, lock, lock], "already"),
        (["mute", source, "--until", "2020-01-01"], "which has passed"),
        (["mute", source, "--until", "soon"], "'soon' is not a date"),
        (["resolve", source, "--commit", "main"], "'main' is not a commit"),
        (["note", source, "x" * 2001], "at most 2,000"),
        (["note", source, "hello", "--by", " "], "who makes the change is empty"),
    ]
    for arguments, reason in refusals:
        assert reason in " ".join(failmine("family", *arguments, code=2).err.split())
    assert sorted(Path("lake").rglob("*.json")) == files


def test_several_families_merge_at_once_and_each_can_be_taken_back(failmine):
    mine(failmine, job("memory", OUT_OF_MEMORY), job("device", NO_DEVICE), job("lock", LOCK))
    ids = families(failmine)
    failmine("family", "merge", ids["memory"], ids["device"], ids["lock"])
    assert set(families(failmine).values()) == {ids["memory"]}
    failmine("family", "undo", 2)
    assert families(failmine) == ids | {"device": ids["memory"]}

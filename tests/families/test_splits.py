"""Splits by job, test, time and nearby text, and merges of several families."""

from pathlib import Path

import pytest

from mining.config import Config, load_config
from mining.pipeline.curate import correct, splits
from mining.pipeline.curate.selecting import Wanted
from tests.analytics.history import History, at, fault
from tests.families.stored import families, noted, rows
from tests.families.test_lasting_corrections import LOCK, TILE, configure, drop_logs, error_rules
from tests.made_up import NO_DEVICE, OUT_OF_MEMORY, job, mine, traceback


def failing(name, job_name="unit", test="test_add", doing="Serving", day=3):
    """One error, with one signature, in different situations."""
    heading = f"{'=' * 70}\nERROR: {test} (ops.OpsTest.{test})\n{'-' * 70}\n"
    body = f"\x1b[32m{doing}\x1b[0m\n" + "step done\n" * 25 + heading + traceback(OUT_OF_MEMORY)
    return job(name, OUT_OF_MEMORY, body=body, job_name=job_name, created_at=f"2026-03-{day:02}T10:00:00Z")


ODD = {"job_name": "gpu (mi300, 1/2)", "test": "test_matmul", "doing": "Capturing  batches", "day": 9}


def one_signature(failmine):
    mine(failmine, failing("plain"), failing("odd", **ODD))
    assert rows("select count(distinct signature_id) as found from failures") == [{"found": 1}]
    return families()["plain"]


@pytest.fixture
def source(lake_from):
    return lake_from(one_signature)


def split(failmine, source, *condition):
    failmine("family", "split", source, *condition)
    return correct.corrections(load_config())[-1].other_family_id


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """A lake with one family, in jobs and tests whose names hold each other. Its tests change nothing."""
    history = History()
    for name, test, place in [
        ("unit", "test_add", {}),
        ("unit", "test_add", {"workflow": "Nightly", "shard": "2"}),
        ("unit  (mi300, 1/2)", "test_add_many", {"workflow": "Nightly"}),
        ("unit-long", "test_matmul", {}),
    ]:
        history.job(at(0), fault("aa", test_id=test), name=name, **place)
    folder = tmp_path_factory.mktemp("named") / "lake"
    history.write(folder)
    return Config(lake=str(folder))


@pytest.mark.parametrize(
    ("wanted", "moved"),
    [
        ({"job": "UNIT"}, ["unit"]),
        ({"job": "Nightly / unit, shard 2"}, ["Nightly / unit, shard 2"]),
        ({"job": "unit (MI300, 1/2)"}, ["Nightly / unit  (mi300, 1/2)"]),
        ({"job": "(mi300, 1/"}, ["Nightly / unit  (mi300, 1/2)"]),
        ({"job": "nightly /"}, ["Nightly / unit  (mi300, 1/2)", "Nightly / unit, shard 2"]),
        ({"job": r"mi\d+"}, ["Nightly / unit  (mi300, 1/2)"]),
        ({"test": "test_add"}, ["Nightly / unit, shard 2", "unit"]),
        ({"test": "matmul"}, ["unit-long"]),
    ],
    ids=str,
)
def test_a_whole_name_takes_no_longer_one_and_a_part_takes_all_that_hold_it(named, wanted, moved):
    _, leaving, staying = correct.preview_split(named, "aa", Wanted(**wanted))
    assert leaving.jobs == [(name, 1) for name in moved]
    assert (leaving.occurrences, staying.occurrences) == (len(moved), 4 - len(moved))


def test_each_condition_parts_one_signature_and_binds_later_failures(failmine, source):
    conditions = {
        "job_name": ("--job", "(mi300, 1/"),
        "test": ("--test", "matmul"),
        "day": ("--since", "2026-03-08"),
        "doing": ("--near", "capturing batches"),
    }

    def odd_in_one_way(suffix):
        return [failing(name + suffix, **{name: ODD[name]}) for name in conditions]

    mine(failmine, *odd_in_one_way(""))
    new = {name: split(failmine, source, *condition) for name, condition in conditions.items()}
    mine(failmine, failing("plain 2"), *odd_in_one_way(" 2"))
    expected = new | {"plain": source}
    assert families() == expected | {f"{name} 2": expected[name] for name in expected} | {"odd": new["job_name"]}
    titles = {row["family_id"]: row["title"] for row in rows("from internal.family_notes")}
    assert all(text in titles[new[name]] for name, (_, text) in conditions.items())


def test_a_dry_run_shows_what_would_move_and_changes_nothing(failmine, source):
    told = failmine("family", "split", source, "--job", "mi300", "--dry-run").out
    assert told.startswith("To move: 1 failure in 1 occurrence\n  job gpu (mi300, 1/2) (1)\n")
    assert correct.corrections(load_config()) == []


def test_undoing_a_split_keeps_the_notes_of_the_part_but_not_its_title_and_owner(failmine, source):
    config, before = load_config(), noted(source)
    part = correct.split(config, source, Wanted(job="mi300"), by="ana").other_family_id
    correct.rename(config, part, "Only the MI300", by="ana")
    correct.assign(config, part, "rocm-team", by="ana", is_alone=True)
    correct.link(config, part, "BUG-7", by="ana")
    correct.undo(config, 1, by="ana")
    assert noted(source) == before | {"tickets": ["BUG-7"]}


def test_it_outlasts_retention_new_rules_and_other_corrections(failmine, source):
    new = split(failmine, source, "--near", "Capturing batches")
    drop_logs(failmine)
    configure(error_rules(memory="out of memory"))
    mine(failmine, failing("plain 2"), failing("odd 2", **ODD), job("lock", LOCK))
    failmine("family", "merge", source, families()["lock"])
    assert families() == {"plain": source, "plain 2": source, "lock": source, "odd": new, "odd 2": new}
    failmine("family", "undo", 1)
    assert set(families().values()) == {source}


def test_the_id_stays_with_the_rest_when_new_rules_part_what_was_split_off(failmine):
    other = TILE + " layout"
    mine(failmine, job("rest", TILE), *(job(f"odd {n}", other, job_name="nightly") for n in range(3)))
    split(failmine, families()["rest"], "--job", "nightly")
    before = families()
    configure(error_rules(layout="matrix layout"))
    failmine("mine", "--all")
    assert families() == before


def test_splits_apply_in_their_order_and_can_be_split_again(failmine, source):
    mine(failmine, failing("early", **ODD | {"day": 1}), failing("late", day=9))
    by_job = split(failmine, source, "--job", "mi300")
    by_time = split(failmine, source, "--since", "2026-03-08")
    by_both = split(failmine, by_job, "--since", "2026-03-08", "--test", "matmul")
    assert families() == {"plain": source, "early": by_job, "late": by_time, "odd": by_both}


def test_a_night_reads_only_the_new_logs(failmine, source, monkeypatch):
    split(failmine, source, "--near", "Capturing batches")
    read, read_log = [], splits.read_log
    monkeypatch.setattr(splits, "read_log", lambda text: read.append(str(text)) or read_log(text))
    mine(failmine, failing("tonight", doing="Tonight"))
    assert ["Tonight" in text for text in read] == [True]


def test_it_says_when_logs_could_not_be_searched(failmine, source):
    drop_logs(failmine)
    mine(failmine, failing("odd 2", **ODD))
    split = failmine("family", "split", source, "--near", "Capturing")
    assert "The logs of 2 failures that stay are gone" in split.err


def test_bad_input_is_refused_by_name_and_changes_nothing(failmine, source):
    mine(failmine, job("lock", LOCK))
    lock = families()["lock"]
    files = sorted(Path("lake").rglob("*.json"))
    refusals = [
        (["split", source, "--job", "rocm("], "the job 'rocm(' is part of no name, and not a valid RE2 pattern"),
        (["split", source, "--job", "rocm"], "matches job rocm; its jobs are: gpu (mi300, 1/2), unit"),
        (["split", source, "--job", "mi300", "--test", "test_add"], "no failure of"),
        (["split", source, "--near", "step done"], "every failure of"),
        (["split", source, "--near", " "], "nearby text must have from 1 to 500 characters"),
        (["split", source, "--since", "soon"], "'soon' is not a date"),
        (["split", source], "either by signatures, or by a job"),
        (["split", source, "ab", "--job", "unit"], "either by signatures, or by a job"),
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
    ids = families()
    failmine("family", "merge", ids["memory"], ids["device"], ids["lock"])
    assert set(families().values()) == {ids["memory"]}
    failmine("family", "undo", 2)
    assert families() == ids | {"device": ids["memory"]}

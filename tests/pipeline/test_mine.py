import json
from pathlib import Path

import pytest

from mining.config import load_config
from mining.lake.lake import Lake
from mining.lake.schema import TABLES
from mining.pipeline.grouping import group_keys, plan_grouping
from mining.pipeline.mine import batches, extract
from mining.pipeline.mine.batches import plan_extraction
from mining.pipeline.mine.extract import extract_batch
from mining.pipeline.mine.finish import finish_mining
from tests.families.stored import families
from tests.made_up import ILLEGAL_ACCESS, NO_DEVICE, OUT_OF_MEMORY, job, mine, report, traceback, write_import


def versions():
    lake = Lake.open(load_config().location)
    return {spec.name: lake[spec].snapshot().version for spec in TABLES if spec.name != "pulls"}


def test_the_same_input_again_changes_nothing(failmine):
    documents = [job("1", OUT_OF_MEMORY), job("2"), report("3", NO_DEVICE)]
    mine(failmine, *documents)
    before = versions()
    mine(failmine, *documents)
    assert versions() == before


def test_a_changed_document_replaces_its_failures(failmine):
    mine(failmine, job("1", OUT_OF_MEMORY), job("2", OUT_OF_MEMORY))
    mine(failmine, job("1", ILLEGAL_ACCESS), job("2"))
    assert failmine.sql("select external_id, category from failures") == [
        {"external_id": "1", "category": "illegal_access"}
    ]


def test_a_job_and_a_report_of_one_fault_share_a_family(failmine):
    mine(failmine, job("1", OUT_OF_MEMORY, "train"), report("2", OUT_OF_MEMORY, "sample"), job("3", NO_DEVICE))
    found = families()
    assert found["1"] == found["2"] != found["3"]


def test_a_failed_job_with_no_log_is_unexplained(failmine):
    mine(failmine, job("1", conclusion="timed_out"))
    assert failmine.sql("select category, error_line, is_primary from failures") == [
        {"category": "unexplained", "error_line": None, "is_primary": True}
    ]


def test_no_secret_reaches_the_lake_and_no_line_moves(failmine):
    secret = "ghp_" + "a1B2" * 9
    body = f"+ git clone https://x:{secret}@example.com/kiln\n" + traceback(f"ValueError: bad token {secret}")
    mine(failmine, job("1", OUT_OF_MEMORY, body=body, title=secret, url=f"https://example.com/?token={secret}"))
    lake = Lake.open(load_config().location)
    assert secret not in repr([lake[spec].read().to_pylist() for spec in TABLES])
    assert failmine.sql("select error_line from failures") == [{"error_line": 5}]


def test_an_oversized_log_keeps_its_end_and_is_marked_cut(failmine):
    Path("failmine.toml").write_text("[limits]\nlog_bytes = 20000")
    mine(failmine, job("1", OUT_OF_MEMORY, body=f"compiling {'.' * 70}\n" * 1000 + traceback(OUT_OF_MEMORY)))
    assert failmine.sql("select log_status, error_line from jobs join failures using (document_id)") == [
        {"log_status": "cut", "error_line": 1004}
    ]


def test_a_document_that_cannot_be_mined_is_named_and_waits(failmine, monkeypatch):
    diagnose = extract.diagnose
    with monkeypatch.context() as patch:
        patch.setattr(
            extract,
            "diagnose",
            lambda doc, *rest, **named: 1 / (doc.external_id != "odd") and diagnose(doc, *rest, **named),
        )
        failmine("pull", write_import([job("odd", NO_DEVICE), job("2", OUT_OF_MEMORY)]))
        assert "odd: could not be mined: ZeroDivisionError" in failmine("mine", code=1).err
        assert set(families()) == {"2"}
    failmine("mine")
    assert set(families()) == {"odd", "2"}


@pytest.mark.parametrize("order", [list, reversed])
def test_tasks_in_any_order_and_run_twice_give_what_one_pass_does(failmine, monkeypatch, order):
    errors = [OUT_OF_MEMORY, NO_DEVICE, *(f"ValueError: tile {name} is not square" for name in ("a", "b c", "d"))]
    mine(failmine, *(job(str(n), errors[n % 5], f"op{n % 3}", created_at=f"2026-03-{n + 1:02}") for n in range(15)))
    expected = families()
    monkeypatch.setenv("FAILMINE_LAKE", "other")
    monkeypatch.setattr(batches, "_LEAST_BATCH_COST", 1)
    failmine("pull", "documents.jsonl")
    config = load_config()
    planned = json.loads(json.dumps(plan_extraction(config, workers=1)))
    assert [batch["documents"] for batch in planned] == [5, 5, 5]
    for batch in order(planned * 2):
        extract_batch(config, batch)
    for keys in order(plan_grouping(config, tasks=3) * 2):
        group_keys(config, keys)
    finish_mining(config)
    assert families() == expected


@pytest.mark.parametrize(
    "body",
    [
        "$ python train.py\nSegmentation fault (core dumped)\n",
        traceback(
            "subprocess.CalledProcessError: Command '['cmake', '--build', '.']' returned non-zero exit status 2."
        ),
    ],
    ids=["crash", "command"],
)
def test_a_failure_that_says_nothing_ties_no_two_threads_together(failmine, body):
    mine(
        failmine,
        *(
            {"id": name, "kind": "report", "body": body, "url": f"https://example.com/{name[0]}"}
            for name in ("a1", "a2", "b1")
        ),
        *(job(name, conclusion="failure", body=body) for name in ("monday", "tuesday")),
    )
    found = families()
    assert found["a1"] == found["a2"] != found["b1"]
    assert found["monday"] == found["tuesday"]

from multiprocessing import active_children
from pathlib import Path

from mining.config import load_config
from mining.pipeline.mine import batches
from mining.pipeline.mine.steps import mine
from mining.pipeline.mine.workers import Workers
from mining.pipeline.pull.sources import pull
from tests.made_up import NO_DEVICE, OUT_OF_MEMORY, job, write_import


def test_mining_begins_during_a_pull_and_takes_each_document_once(failmine, monkeypatch):
    monkeypatch.setattr(batches, "_LEAST_BATCH_COST", 1)
    Path("failmine.toml").write_text("workers = 2\n")
    first = write_import([job("1", OUT_OF_MEMORY), job("2", OUT_OF_MEMORY)], "first.jsonl")
    second = write_import([job("3", NO_DEVICE)], "second.jsonl")
    config, others = load_config(), set(active_children())
    with Workers(config) as workers:
        pull(config, [str(first), str(second)], on_stored=workers.take_pending)
        assert set(active_children()) - others
        assert workers.documents == 3
        assert mine(config, workers=workers).documents == 3
    assert failmine.sql("select count(*) as n from failures where family_id is not null") == [{"n": 3}]


def test_run_says_how_many_failures_it_left_out(failmine):
    Path("failmine.toml").write_text("[limits]\nfailures_per_document = 2\n")
    Path("job.log").write_text("".join(f"FAILED t.py::test_{name} - ValueError: bad\n" for name in "abcde"))
    assert "Left out 3 failures" in failmine("run", "job.log").err

import pytest

from mining.config import load_config
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.pipeline.pull import store
from mining.records import Document, Limits


@pytest.fixture
def lake(failmine, monkeypatch):
    monkeypatch.setattr(store, "_FLUSH_DOCUMENTS", 2)
    return Lake.open_or_create(load_config().location)


def log(name, text="a log"):
    return Document(origin="ci.example.com", external_id=name, project="kiln", kind="ci_job", text=text)


def test_batches_land_in_order_and_are_seen_while_they_are_written(lake):
    writer = store.DocumentWriter(lake, "ci", Limits(), keeps_text=False)
    for document in (log("a", "first"), log("b"), log("a", "the second"), log("c")):
        writer.add(document)
    assert writer.log_statuses("ci.example.com", ["c", "d"]) == {"c": "stored"}
    writer.flush()
    sizes = {row["external_id"]: row["text_bytes"] for row in lake[DOCUMENTS].read().to_pylist()}
    assert sizes == {"a": 10, "b": 5, "c": 5}


def test_no_flush_succeeds_once_a_batch_was_lost(lake):
    def refuse(rows, **options):
        del lake[TEXTS].upsert
        raise OSError("no space left")

    writer = store.DocumentWriter(lake, "ci", Limits(), keeps_text=False)
    lake[TEXTS].upsert = refuse
    writer.add(log("a"))
    writer.add(log("b"))
    for _ in range(2):
        with pytest.raises(OSError, match="no space left"):
            writer.flush()

import shutil
from pathlib import Path

import pytest

from mining.config import load_config
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.lake.schema.failures import DIAGNOSES, FAILURES
from mining.lake.schema.signatures import MEMBERS, SIGNATURES
from tests.families.stored import families, rows
from tests.made_up import NO_DEVICE, OUT_OF_MEMORY, job, mine, report, write_import

DOCUMENTS_IN = [job("1", OUT_OF_MEMORY), job("2"), report("3", NO_DEVICE)]


def three_documents(failmine):
    mine(failmine, *DOCUMENTS_IN)


@pytest.fixture
def mined(lake_from):
    lake_from(three_documents)


def table(spec):
    return Lake.open(load_config().location)[spec]


def a_file_of(spec):
    return Path("lake", spec.name, table(spec).snapshot().files[0].name)


def failures():
    return rows("from failures order by failure_id")


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 8] ^= 0xFF
    path.write_bytes(data)


def test_compaction_changes_no_row_and_drops_replaced_text(failmine):
    for documents in ([job("1", NO_DEVICE)], DOCUMENTS_IN, [job("4", NO_DEVICE)]):
        mine(failmine, *documents)
    before = failures()
    failmine("compact")
    assert table(TEXTS).read().num_rows == 4
    failmine("compact", "--grace-hours", 0)
    assert table(TEXTS).read().num_rows == 3
    assert len(list(Path("lake/failures").glob("*.parquet"))) == 1
    assert failures() == before
    assert "is sound" in failmine("verify").out


def test_retention_drops_old_logs_but_not_their_failures(failmine):
    mine(failmine, *DOCUMENTS_IN, job("young", NO_DEVICE, created_at="2999-01-01"))
    before = failures()
    Path("failmine.toml").write_text("[retention]\nlog_days = 1")
    assert "1 log past retention" in failmine("compact").out
    assert table(TEXTS).read().num_rows == 2
    mine(failmine, *DOCUMENTS_IN)
    failmine("mine", "--all")
    assert failures() == before
    with_text = rows("select external_id from documents where text is not null order by 1")
    assert [row["external_id"] for row in with_text] == ["3", "young"]
    failmine("verify")


@pytest.mark.parametrize(
    ("spec", "harm", "fault"),
    [
        (DOCUMENTS, Path.unlink, "is missing"),
        (TEXTS, flip_a_byte, "is damaged"),
        (FAILURES, lambda path: path.write_bytes(b"PAR1"), "has 4 bytes"),
        (DIAGNOSES, Path.unlink, "is missing"),
        (SIGNATURES, flip_a_byte, "is damaged"),
        (MEMBERS, Path.unlink, "is missing"),
    ],
)
def test_verify_names_a_bad_file_and_its_advice_restores_the_lake(failmine, mined, spec, harm, fault):
    before, path = failures(), a_file_of(spec)
    harm(path)
    said = failmine("verify", code=1).out
    assert f"{path} {fault}" in said
    assert "--repair" in said
    failmine("verify", "--repair", code=int(spec in (DOCUMENTS, SIGNATURES)))
    failmine("pull", write_import(DOCUMENTS_IN))
    failmine("mine", "--all")
    failmine("verify")
    assert failures() == before
    assert len(rows("from documents where text is not null")) == 2


def test_lost_text_does_not_cost_its_failures(failmine, mined):
    before = families()
    a_file_of(TEXTS).unlink()
    failmine("verify", "--repair")
    failmine("mine", "--all")
    assert families() == before
    assert "Nothing new" in failmine("mine").err


def test_a_query_on_a_missing_file_points_to_verify(failmine, mined):
    a_file_of(FAILURES).unlink()
    for command in (["mine"], ["top"], ["sql", "from failures"]):
        assert "failmine verify" in failmine(*command, code=1).err


def test_a_lost_log_is_found(failmine, mined):
    shutil.rmtree("lake/members/_delta_log")
    assert "has files but no log" in failmine("verify", code=1).out

from collections import defaultdict
from pathlib import Path

import pytest

from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.lake import rows
from mining.pipeline.curate.examples import EXAMPLE_COLUMNS, signature_of
from mining.pipeline.upgrade.old_failures import filled_in
from mining.records import Document
from tests.extraction.reading import FIXTURES

TESTS = Path(__file__).parent.parent
# The last has a kernel's assertion that lies outside its excerpt.
LOGS = [*sorted(TESTS.glob("*/printed/*.txt")), TESTS / "extraction/fixtures/pytest_sticky_error.log"]
BESIDE_LOGS = {
    "finding": ("ci_job", 'app/grid.py:7: error: "Grid" has no attribute "sum"  [attr-defined]\n'),
    "status": ("ci_job", "##[error]Process completed with exit code 1.\n"),
    "one frame": ("ci_job", "[ RUN      ] Grid.Sums\ngrid_test.cc:12: Failure\nValue of: full\n[  FAILED  ] Grid.Sums (1 ms)\n"),
    "bare crash": ("report", "It stops.\n```\nSegmentation fault (core dumped)\n```\n"),
}  # fmt: skip


def stored(text, kind="ci_job"):
    conclusion = "failure" if kind == "ci_job" else None
    document = Document(origin="", external_id="", kind=kind, project="", conclusion=conclusion, text=text)
    return rows.failure_rows(defaultdict(str), diagnose(document), "")


def signed_again(row):
    return signature_of({name: row[name] for name in EXAMPLE_COLUMNS}, Config()).signature_id


@pytest.mark.parametrize("log", [*LOGS, *FIXTURES], ids=lambda log: log.stem)
def test_a_stored_failure_is_signed_again_as_its_log_was(log):
    for row in stored(log.read_text()):
        assert signed_again(row) == row["signature_id"]


@pytest.mark.parametrize("name", BESIDE_LOGS)
def test_so_is_one_whose_signature_is_not_made_of_its_own_words_alone(name):
    kind, text = BESIDE_LOGS[name]
    (row,) = stored(text, kind)
    assert signed_again(row) == row["signature_id"]


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log.stem)
def test_a_failure_of_an_older_format_is_signed_from_the_text_of_its_frames(log):
    for row in stored(log.read_text()):
        assert signed_again(filled_in(row | {"signed_from": None})) == row["signature_id"]

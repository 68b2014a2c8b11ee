from collections import defaultdict
from pathlib import Path

import pytest

from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.lake import rows
from mining.pipeline.curate.examples import EXAMPLE_COLUMNS, signature_of
from mining.records import Document

TESTS = Path(__file__).parent.parent
# The last has a kernel's assertion that lies outside its excerpt.
LOGS = [*sorted(TESTS.glob("*/printed/*.txt")), TESTS / "extraction/fixtures/pytest_sticky_error.log"]


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log.stem)
def test_a_stored_failure_is_signed_again_as_its_log_was(log):
    job = Document(origin="", external_id="", kind="ci_job", project="", conclusion="failure", text=log.read_text())
    for row in rows.failure_rows(defaultdict(str), diagnose(job), ""):
        assert signature_of({name: row[name] for name in EXAMPLE_COLUMNS}, Config()).signature_id == row["signature_id"]

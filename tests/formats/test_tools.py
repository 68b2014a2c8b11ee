"""Whole jobs that fail in one tool or another, most with no parser of their own. In tools/, "»" marks the lines that say why."""

from pathlib import Path

import pytest

from mining.diagnosis.diagnose import diagnose
from mining.records import Document
from tests.formats.test_telling_lines import NOISE, travis

OUTPUTS = dict(
    part.rstrip("\n").split("\n", 1)
    for path in sorted(Path(__file__).parent.glob("tools/*.txt"))
    for part in path.read_text(encoding="utf-8").split("@@@ ")[1:]
)


@pytest.mark.parametrize("tool", OUTPUTS)
def test_the_primary_failure_says_why(tool):
    log = travis(("./setup", NOISE, 0), ("./check", OUTPUTS[tool], 1))
    job = Document(
        origin="ci", project="tiles", external_id="1", kind="ci_job", conclusion="failure", text=log.replace("»", "")
    )
    (primary,) = [failure for failure in diagnose(job).failures if failure.is_primary]
    assert log.split("\n")[primary.trace.error_line - 1].startswith("»")

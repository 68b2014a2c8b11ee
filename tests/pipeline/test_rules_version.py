"""The rules' version changes with their results, and not with a comment.

After a change of the rules or the fixtures, record them again: `python -m tests.pipeline.test_rules_version`.
"""

import json
import shutil
import sys
from collections import defaultdict
from pathlib import Path

from mining.assets import PACKAGE
from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.digests import digest
from mining.lake import rows
from mining.pipeline import rules
from mining.records import Document
from tests.extraction.reading import FIXTURES

RECORD = Path(__file__).with_name("rules_version.json")
LOGS = [*FIXTURES, *sorted(Path(__file__).parents[1].glob("*/printed/*.txt"))]
RAISE_IT = "the code gives these logs other results under the same version: raise RULES_VERSION"


def result_of(log):
    job = Document(origin="", external_id="", kind="ci_job", project="", conclusion="failure", text=log.read_text())
    diagnosis, document = diagnose(job), defaultdict(str)
    stored = [rows.diagnosis_row(document, diagnosis, ""), *rows.failure_rows(document, diagnosis, "")]
    return digest(json.dumps(stored, sort_keys=True), length=8)


def today():
    return {
        "rules": rules.built_in_rules(),
        "results": {f"{log.parents[1].name}/{log.name}": result_of(log) for log in LOGS},
    }


def changed_unannounced(recorded, found):
    if recorded["rules"] != found["rules"]:
        return []
    return [name for name, result in found["results"].items() if recorded["results"].get(name, result) != result]


def test_results_change_only_with_the_version():
    recorded, found = json.loads(RECORD.read_text()), today()
    assert not changed_unannounced(recorded, found), RAISE_IT
    assert recorded == found, "record the rules again: python -m tests.pipeline.test_rules_version"


def test_a_data_file_changes_the_version_and_a_comment_does_not(tmp_path, monkeypatch):
    shutil.copytree(PACKAGE / "traces", tmp_path / "traces")
    monkeypatch.setattr(rules, "PACKAGE", tmp_path)

    def version_after(file, added):
        with (tmp_path / "traces" / file).open("a") as stream:
            stream.write(added)
        rules.built_in_rules.cache_clear()
        return rules.rules_hash(Config())

    try:
        before = version_after("reader.py", "")
        assert version_after("reader.py", "# Why.\n") == version_after("data/statements.toml", "\n# Why.\n") == before
        assert version_after("data/statements.toml", "more = []\n") != before
    finally:
        rules.built_in_rules.cache_clear()


if __name__ == "__main__":
    found = today()
    if changed := changed_unannounced(json.loads(RECORD.read_text()), found):
        sys.exit(f"{RAISE_IT}: {', '.join(changed)}")
    RECORD.write_text(json.dumps(found, indent=1) + "\n")

"""Redacts a lake again, with today's patterns. No id changes, so families and corrections stay as they are."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

import pyarrow as pa

from mining import dates
from mining.config import Config
from mining.errors import UsageError
from mining.lake.lake import Lake
from mining.lake.log import Snapshot
from mining.lake.schema import COLUMNS, TABLES
from mining.lake.schema.documents import DOCUMENTS, TEXTS
from mining.lake.schema.failures import FAILURES
from mining.lake.table import Change, Table
from mining.pipeline.building import build_answers
from mining.pipeline.publish.report import report
from mining.pipeline.upkeep.files import vacuum
from mining.progress import Progress
from mining.records import REPORT_MARKER
from mining.text.credentials import looks_random
from mining.text.redaction import redact, secrets_in, without_pieces
from mining.warehouse import derived

# Mining cuts, splits and masks what it puts in these, so a piece of a secret can be there without its name.
_MINED_TEXT = frozenset(
    """message excerpt title template terms shared_terms repro_command frames signature_frames test_id suite step
    platform_evidence hard_key headline split_title shared_title sample_titles examples anchors detail
    lesson ending unaccounted suites_ran test_ids failed_tests retried_tests""".split()  # noqa: SIM905
)
# A connector's paging tokens are no secrets, and it needs them.
_LEFT_ALONE = frozenset({"resume_state", "unfinished"})
_MAY_BE_JSON = frozenset({"anchors", "examples", "condition", "value", "lesson"})
_WEEK_FOLDER = re.compile(r"\d{4}-W\d\d")

# The secrets that were found, by the id of a document or signature that had them.
# Under `_ANY_ROW` are those that are sought in a table with neither id: the ones that share no piece with a word.
_ANY_ROW = ""
_Secrets = Mapping[str, Collection[str]]


@dataclass
class Redacted:
    texts: int = 0
    other_rows: int = 0
    files_deleted: int = 0
    reports: int = 0


def redact_lake(config: Config, *, progress: Progress | None = None) -> Redacted:
    """Nothing else may use the lake meanwhile, since old files are deleted at once. It is safe to run again."""
    progress = progress or Progress()
    lake = Lake.open(config.location)
    progress.begin("Looking for secrets")
    secrets = _secrets(lake)
    done = Redacted()
    progress.begin("Redacting tables", len(TABLES))
    # Texts go last: until then, a run that was killed finds the secrets again.
    for spec in sorted(TABLES, key=lambda spec: (spec is TEXTS, spec is DOCUMENTS)):
        changed = _redact_table(lake[spec], {} if spec in (TEXTS, DOCUMENTS) else secrets)
        done.texts += changed * (spec is TEXTS)
        done.other_rows += changed * (spec is not TEXTS)
        done.files_deleted += vacuum(lake[spec], timedelta(0))
        progress.advance()
    (config.location / derived.FOLDER).delete_folder()
    build_answers(config)
    progress.begin("Writing reports again")
    done.reports = _rewrite_reports(config, progress)
    return done


def _secrets(lake: Lake) -> _Secrets:
    found: dict[str, set[str]] = defaultdict(set)
    for spec, column in ((TEXTS, "text"), (DOCUMENTS, "title")):
        for file in lake[spec].snapshot().files:
            for part in lake[spec].files.read(file, ["document_id", column]):
                for document_id, text in zip(
                    part["document_id"].to_pylist(), part[column].cast(pa.binary()), strict=True
                ):
                    for secret in secrets_in(text.as_py() or b""):
                        found[document_id].add(secret)
    for failure in lake[FAILURES].find("document_id", list(found), ["document_id", "signature_id"]).to_pylist():
        found[failure["signature_id"]] |= found[failure["document_id"]]
    return {**found, _ANY_ROW: {secret for each in found.values() for secret in each if looks_random(secret.encode())}}


def _redact_table(table: Table, secrets: _Secrets) -> int:
    """Gives how many rows changed. A file with none is left as it is."""
    changed: dict[str, int] = {}

    def plan(snapshot: Snapshot) -> Change:
        changed.clear()
        for file in snapshot.files:
            changed[file.name] = sum(_redacted(part, secrets)[1] for part in table.files.read(file))
        touched = [file for file in snapshot.files if changed[file.name]]
        parts = ((_redacted(part, secrets)[0] for part in table.files.read(file)) for file in touched)
        return [new for of_file in parts for new in table.files.write(of_file)], touched

    table.transact(plan)
    return sum(changed.values())


def _redacted(part: pa.Table, secrets: _Secrets) -> tuple[pa.Table, int]:
    ids = [part[name].to_pylist() for name in part.column_names if name in ("document_id", "signature_id")]
    rows = zip(*ids, strict=True) if ids else [(_ANY_ROW,)] * part.num_rows
    known = [[secret for each in row for secret in secrets.get(each, ())] for row in rows]
    changed: set[int] = set()
    for index, name in enumerate(part.column_names):
        if not COLUMNS[name][0].startswith("VARCHAR") or name in _LEFT_ALONE:
            continue
        old = part[name].to_pylist()
        new = list(_redacted_column(name, old, known))
        if new != old:
            changed.update(at for at, value in enumerate(new) if value != old[at])
            part = part.set_column(index, part.field(index), pa.array(new, part.field(index).type))
    return part, len(changed)


def _redacted_column(name: str, values: list[Any], known: list[list[str]]) -> Iterator[Any]:
    for value, secrets in zip(values, known, strict=True):
        clean = partial(_clean, secrets=secrets) if secrets and name in _MINED_TEXT else redact
        yield _each_text(value, partial(_redacted_json, clean=clean) if name in _MAY_BE_JSON else clean)


def _clean(text: str, secrets: Collection[str]) -> str:
    return without_pieces(redact(text), secrets)


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    if isinstance(value, dict):
        return {key: _each_text(item, change) for key, item in value.items()}
    return change(value) if isinstance(value, str) else value


def _redacted_json(text: str, clean: Callable[[str], str] = redact) -> str:
    """Redacting it as text could take away a quote's escape."""
    try:
        value = json.loads(text)
    except ValueError:
        return clean(text)
    cleaned = _each_text(value, clean)
    return text if cleaned == value else json.dumps(cleaned)


def _rewrite_reports(config: Config, progress: Progress) -> int:
    """Charts and workbooks cannot be edited as text, so each week is deleted and made anew."""
    out, count = config.reports_location, 0
    weeks = [
        name for name in sorted(out.names()) if _WEEK_FOLDER.fullmatch(name) and (out / name / REPORT_MARKER).exists()
    ]
    for name in weeks:
        for file in (out / name).names():
            if file != REPORT_MARKER and file.startswith(("report.", "chart.", "failmine-")):
                (out / name / file).delete()
        # It holds titles too, yet must stay, so that a run that is killed here comes back to this week.
        marker = out / name / REPORT_MARKER
        marker.write_bytes(_redacted_json((marker.read_bytes() or b"").decode()).encode())
    for name in weeks:
        try:
            report(config, dates.parse_week(name))
            count += 1
        except UsageError as error:
            (out / name / REPORT_MARKER).delete()
            progress.notice(f"the report of {name} is deleted, and cannot be written again: {error}")
    return count

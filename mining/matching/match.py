"""Answers "have we seen this?" without changing the lake."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence

from mining.analytics import summaries
from mining.analytics.connection import reading_views
from mining.analytics.lessons import lessons_to_match
from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.lake.lake import Lake
from mining.matching.lookup import Lead, Lookup
from mining.records import UNEXPLAINED, Document, Failure, Lesson, Platform, Row, Trace
from mining.signatures.identity import identify
from mining.signatures.signature import sign
from mining.warehouse.database import Database

_FAMILY_FIELDS = ("family_id", "title", "platforms", "incidents", "first_seen", "last_seen", "owner", "tickets")
COLUMNS = (
    *("error_line", "error", "failures", "verdict", "score", "shared_terms"),
    *(*_FAMILY_FIELDS, "linked_reports", "matched_by"),
)
_BARE_CLASS = re.compile(r"([\w.]{1,200}(?:Error|Exception)):?")


def match(config: Config, document: Document, limit: int, project: str | None = None) -> list[Row]:
    """Rows of `COLUMNS` for each distinct cause, the primary one first. Its first row says whether it was seen."""
    with reading_views(Lake.open(config.location), config.views) as database:
        return match_in(config, database, document, limit, project)


def match_in(
    config: Config, database: Database, document: Document, limit: int, project: str | None = None
) -> list[Row]:
    """As `match`, in a database that is open already."""
    causes = _causes(config, document, lessons_to_match(database, project))
    found = causes or _line_as_failure(config, (document.text or "").strip())
    counts = Counter(map(_question, found))
    failures = list({_question(failure): failure for failure in reversed(found)}.values())
    failures.sort(key=lambda failure: (not failure.is_primary, failure.trace.error_line))
    answers = Lookup(database, failures, document.text or "", limit).answers()
    ids = {family_id for answer in answers for _, family_id in answer if family_id}
    known = summaries.family_summaries(database, sorted(ids))
    rows = [
        _row(failure, counts[_question(failure)], lead, known.get(family_id or ""))
        for failure, answer in zip(failures, answers, strict=True)
        for lead, family_id in answer
    ]
    is_an_error = causes or (rows and (rows[0]["verdict"] == "seen" or found[0].trace.error_type))
    return rows if is_an_error else []


def _question(failure: Failure) -> tuple[str, str | None]:
    """Failures with one answer. Where the signature does not say what broke, each test has its own."""
    signature = failure.signature
    return signature.signature_id, None if signature.frames or signature.headline else failure.trace.test_id


def _causes(config: Config, document: Document, lessons: Sequence[Lesson]) -> list[Failure]:
    failures = diagnose(document, config.rules, config.limits, lessons=lessons).failures
    if not any(failure.role == "cause" for failure in failures):
        # Whoever asks has seen it fail, though an excerpt may not show that.
        failed = dataclasses.replace(document, kind="ci_job", conclusion="failure")
        failures = diagnose(failed, config.rules, config.limits, lessons=lessons).failures
    explained = [failure for failure in failures if failure.identity.category != UNEXPLAINED or failure.trace.test_id]
    return [failure for failure in explained if failure.role == "cause"] or explained


def _line_as_failure(config: Config, text: str) -> list[Failure]:
    """A single line that no parser takes for an error may still be a known failure's message."""
    if not text or "\n" in text:
        return []
    error_type, message = (bare[1], "") if (bare := _BARE_CLASS.fullmatch(text)) else (None, text)
    trace = Trace(format="pasted", line_start=1, line_end=1, error_line=1, error_type=error_type, message=message)
    identity = identify(trace, config.rules)
    return [Failure(trace=trace, identity=identity, signature=sign(trace, identity, config.rules), platform=Platform())]


def _row(failure: Failure, count: int, lead: Lead, family: summaries.FamilySummary | None) -> Row:
    about = dataclasses.asdict(family) if family else {}
    return {
        "error_line": failure.trace.error_line,
        "error": failure.signature.title,
        "failures": count,
        "verdict": lead.verdict,
        "score": lead.score,
        "shared_terms": list(lead.shared_terms),
        **{name: about.get(name) for name in (*_FAMILY_FIELDS, "linked_reports")},
        "matched_by": lead.basis,
    }

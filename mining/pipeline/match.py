"""Answers "have we seen this?" for one log, without changing the lake."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from mining.analytics import summaries
from mining.analytics.connection import Connection, Row, reading_views
from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.families.grouping import Neighbour, nearest
from mining.lake.lake import Lake
from mining.pipeline.group import known_signatures
from mining.records import UNEXPLAINED, Document, Failure

# seen: mining would put it in this family. similar: the same kind of error, but not that close.
# same_code: the same decoded GPU error from another layer or call site. not_seen: it would found a family.
Verdict = Literal["seen", "similar", "same_code", "not_seen"]

_FAMILY_FIELDS = ("family_id", "title", "platforms", "incidents", "first_seen", "last_seen", "owner", "tickets")
COLUMNS = ("error_line", "error", "failures", "verdict", "score", "shared_terms", *_FAMILY_FIELDS, "linked_reports")
_VIEWS = (*summaries.VIEWS, "failures", "families", "internal.signature_families")
# More clusters than families are wanted, since merges join some and others have no failures left.
_CLUSTERS_A_FAMILY = 5

_FAMILIES_OF = """
select signature_id, family_id from internal.signature_families
where signature_id in (select unnest($ids::varchar[])) and family_id in (select family_id from failures)
"""
_WITH_CODE = """
select error_code, family_id from families where error_code in (select unnest($codes::varchar[]))
order by incidents desc, family_id
"""


class _Candidate(NamedTuple):
    verdict: Verdict
    family_id: str | None = None
    neighbour: Neighbour | None = None


def match(config: Config, document: Document, limit: int) -> list[Row]:
    """Rows of `COLUMNS` for each distinct cause, the primary one first. Its first row says `seen` or `not_seen`."""
    lake = Lake.open(config.location)
    causes = _causes(config, document)
    counts = Counter(failure.signature.signature_id for failure in causes)
    distinct = list({failure.signature.signature_id: failure for failure in reversed(causes)}.values())
    distinct.sort(key=lambda failure: (not failure.is_primary, failure.trace.error_line))
    with reading_views(lake, config.trunk_branches, _VIEWS) as connection:
        found = _candidates(lake, connection, distinct, limit)
        ids = {candidate.family_id for candidates in found for candidate in candidates if candidate.family_id}
        known = summaries.family_summaries(connection, sorted(ids))
    return [
        _row(failure, counts[failure.signature.signature_id], candidate, known.get(candidate.family_id or ""))
        for failure, candidates in zip(distinct, found, strict=True)
        for candidate in candidates
    ]


def _causes(config: Config, document: Document) -> list[Failure]:
    failures = diagnose(document, config.rules, config.limits).failures
    if not any(failure.role == "cause" for failure in failures):
        # Whoever asks has seen it fail, though an excerpt may not show that.
        failed = dataclasses.replace(document, kind="ci_job", conclusion="failure")
        failures = diagnose(failed, config.rules, config.limits).failures
    explained = [failure for failure in failures if failure.identity.category != UNEXPLAINED]
    return [failure for failure in explained if failure.role == "cause"] or explained


def _candidates(lake: Lake, connection: Connection, failures: list[Failure], limit: int) -> list[list[_Candidate]]:
    signatures = [failure.signature for failure in failures]
    known = known_signatures(lake, sorted({signature.hard_key for signature in signatures}))
    near = [nearest(known[one.hard_key], one, limit * _CLUSTERS_A_FAMILY) for one in signatures]
    ids = [neighbour.signature_id for neighbours in near for neighbour in neighbours]
    family_of = dict(connection.execute(_FAMILIES_OF, {"ids": ids}).fetchall())
    coded = connection.execute(_WITH_CODE, {"codes": [failure.identity.error_code for failure in failures]}).fetchall()
    found = []
    for failure, neighbours in zip(failures, near, strict=True):
        same_code = [family_id for code, family_id in coded if code == failure.identity.error_code]
        candidates = list(_ranked(neighbours, family_of, same_code))[:limit]
        is_seen = bool(candidates) and candidates[0].verdict == "seen"
        found.append(candidates if is_seen else [_Candidate("not_seen"), *candidates])
    return found


def _ranked(neighbours: list[Neighbour], family_of: dict[str, str], same_code: list[str]) -> Iterator[_Candidate]:
    given: set[str] = set()
    for neighbour in neighbours:
        if (family_id := family_of.get(neighbour.signature_id)) and family_id not in given:
            given.add(family_id)
            yield _Candidate("seen" if neighbour.would_join else "similar", family_id, neighbour)
    yield from (_Candidate("same_code", family_id) for family_id in same_code if family_id not in given)


def _row(failure: Failure, count: int, candidate: _Candidate, family: summaries.FamilySummary | None) -> Row:
    neighbour = candidate.neighbour
    about = dataclasses.asdict(family) if family else {}
    return {
        "error_line": failure.trace.error_line,
        "error": failure.signature.title,
        "failures": count,
        "verdict": candidate.verdict,
        "score": round(neighbour.score, 3) if neighbour else None,
        "shared_terms": list(neighbour.shared_terms) if neighbour else [],
        **{name: about.get(name) for name in (*_FAMILY_FIELDS, "linked_reports")},
    }

"""Works out which of a family's failures a new split takes, and refuses one that takes none or all."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from mining.errors import UsageError
from mining.families.anchors import Anchor
from mining.families.conditions import LINES_AFTER, LINES_BEFORE, Condition, plain
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS
from mining.lake.schema.failures import FAILURES
from mining.patterns import PatternError, compiled
from mining.pipeline.curate.splits import JUDGED_COLUMNS, find_near
from mining.text.decoding import well_formed
from mining.text.redaction import redact

_CANDIDATES_SHOWN = 8
_MOST_CHARS = 500


@dataclass(frozen=True)
class Selection:
    staying: list[Anchor]
    leaving: list[Anchor]
    condition: Condition | None = None
    # The condition as the person gave it.
    words: str | None = None
    # Failures that stay although only their excerpt could be searched: retention has dropped their logs.
    unsearched: int = 0


def select_by_signature(family_id: str, failures: Sequence[Anchor], signatures: Sequence[str]) -> Selection:
    """Each signature is named by its id or a unique prefix."""
    held = sorted({failure.signature_id for failure in failures})
    leaving = {_resolve_signature(typed, held, family_id) for typed in signatures}
    if len(leaving) == len(held):
        raise UsageError(
            f"those are all the signatures of {family_id}; a split must leave at least one. "
            "To part failures with one signature, use --job, --test, --since or --near"
        )
    return Selection(*_parted(failures, {one.failure_id for one in failures if one.signature_id in leaving}))


def select_by_condition(
    lake: Lake,
    family_id: str,
    failures: Sequence[Anchor],
    *,
    job: str | None,
    test: str | None,
    since: datetime | None,
    near: str | None,
) -> Selection:
    job, test, near = _cleaned("--job", job), _cleaned("--test", test), _cleaned("--near", near)
    rows = lake[FAILURES].find("failure_id", [failure.failure_id for failure in failures], JUDGED_COLUMNS).to_pylist()
    jobs, tests = ({row[column] for row in rows if row[column]} for column in ("job_name", "test_id"))
    condition = Condition(
        job=job and _pattern("--job", job, jobs),
        test=test and _pattern("--test", test, tests),
        since=since,
        near=near and plain(near),
    )
    found = find_near(lake, rows, [condition.near] if condition.near else [])
    meeting = {row["failure_id"] for row in rows if condition.holds(row, found.get(row["failure_id"], ()))}
    when = since and f"{since:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    given = {"job": job, "test": test, "since": when, "near": near and f'"{near}"'}
    words = ", ".join(f"{name} {value}" for name, value in given.items() if value)
    staying, leaving = _parted(failures, meeting)
    if not leaving:
        hints = (
            job and f"its jobs are: {_listed(sorted(jobs))}",
            test and f"its tests are: {_listed(sorted(tests))}",
            near and f"--near looks from {LINES_BEFORE} lines before a failure to {LINES_AFTER} after it",
        )
        raise UsageError("; ".join([f"no failure of {family_id} matches {words}", *filter(None, hints)]))
    if not staying:
        raise UsageError(f"every failure of {family_id} matches {words}; a split must leave at least one")
    return Selection(staying, leaving, condition, words, _without_logs(lake, staying) if near else 0)


def _parted(failures: Sequence[Anchor], leaving: Collection[str]) -> tuple[list[Anchor], list[Anchor]]:
    return (
        [failure for failure in failures if failure.failure_id not in leaving],
        [failure for failure in failures if failure.failure_id in leaving],
    )


def _cleaned(flag: str, text: str | None) -> str | None:
    if text is None:
        return None
    if not text.strip() or len(text) > _MOST_CHARS:
        raise UsageError(f"{flag} takes from 1 to {_MOST_CHARS} characters")
    return redact(well_formed(text)).strip()


def _pattern(flag: str, typed: str, names: Collection[str]) -> str:
    """Names are full of brackets, so text that occurs in one stands for itself."""
    if any(typed in name for name in names):
        return re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", typed)
    try:
        compiled(typed)
    except PatternError as error:
        raise UsageError(f"{flag} {typed!r} is part of no name, and not a valid RE2 pattern: {error}") from None
    return typed


def _without_logs(lake: Lake, failures: Sequence[Anchor]) -> int:
    rows = lake[DOCUMENTS].find("document_id", {one.document_id for one in failures}, ["document_id", "text_dropped"])
    dropped = {row["document_id"] for row in rows.to_pylist() if row["text_dropped"]}
    return sum(failure.document_id in dropped for failure in failures)


def _resolve_signature(typed: str, held: Sequence[str], family_id: str) -> str:
    prefix = typed.strip().lower()
    matches = [signature_id for signature_id in held if prefix and signature_id.startswith(prefix)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise UsageError(f"{typed!r} starts {len(matches)} signatures of {family_id}: {_listed(matches)}")
    raise UsageError(f"{family_id} has no signature {typed!r}; it has {_listed(held)}")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_CANDIDATES_SHOWN]) + ", ..." * (len(names) > _CANDIDATES_SHOWN) or "none"

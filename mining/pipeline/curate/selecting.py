"""Works out which of a family's failures a new split takes, and refuses one that takes none or all."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from mining.errors import UsageError
from mining.families.anchors import Anchor
from mining.families.conditions import CONDITION_COLUMNS, LINES_AFTER, LINES_BEFORE, Condition, plain
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS
from mining.lake.schema.failures import FAILURES
from mining.patterns import PatternError, compiled
from mining.pipeline.curate.splits import JUDGED_COLUMNS, find_near
from mining.records import Row
from mining.text.decoding import well_formed
from mining.text.figures import counted
from mining.text.job_names import shown_name
from mining.text.redaction import redact

_CANDIDATES_SHOWN = 8
_MOST_CHARS = 500


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What a person asks to split off: the failures with these signatures, or those that meet every condition."""

    signatures: Sequence[str] = ()
    job: str | None = None
    test: str | None = None
    since: datetime | None = None
    near: str | None = None


@dataclass(frozen=True)
class Selection:
    staying: list[Anchor]
    leaving: list[Anchor]
    condition: Condition | None = None
    # The condition as the person gave it.
    words: str | None = None
    # Failures that stay although only their excerpt could be searched: retention has dropped their logs.
    unsearched: int = 0


@dataclass(frozen=True)
class Share:
    """One side of a split, counted. An occurrence is a job or report, which may have several failures."""

    failures: int
    occurrences: int
    reports: int
    # Each name with its occurrences, the commonest first.
    jobs: list[tuple[str, int]]
    tests: list[tuple[str, int]]

    def in_words(self) -> str:
        return f"{counted(self.failures, 'failure')} in {counted(self.occurrences, 'occurrence')}"


def select(lake: Lake, family_id: str, failures: Sequence[Anchor], wanted: Wanted) -> Selection:
    if bool(wanted.signatures) == any(
        each is not None for each in (wanted.job, wanted.test, wanted.since, wanted.near)
    ):
        raise UsageError("a split goes either by signatures, or by a job, a test, a time or nearby text")
    if wanted.signatures:
        return _by_signature(family_id, failures, wanted.signatures)
    return _by_condition(lake, family_id, failures, wanted)


def share_of(lake: Lake, failures: Sequence[Anchor]) -> Share:
    ids = [failure.failure_id for failure in failures]
    rows = lake[FAILURES].find("failure_id", ids, ("document_id", "kind", *CONDITION_COLUMNS)).to_pylist()

    def commonest(seen: set[tuple[str, str]]) -> list[tuple[str, int]]:
        return Counter(sorted(name for name, _ in seen if name)).most_common()

    return Share(
        failures=len(failures),
        occurrences=len({row["document_id"] for row in rows}),
        reports=len({row["document_id"] for row in rows if row["kind"] == "report"}),
        jobs=commonest({(shown_name(row), row["document_id"]) for row in rows}),
        tests=commonest({(row["test_id"], row["document_id"]) for row in rows}),
    )


def _by_signature(family_id: str, failures: Sequence[Anchor], signatures: Sequence[str]) -> Selection:
    """Each signature is named by its id or a unique prefix."""
    held = sorted({failure.signature_id for failure in failures})
    leaving = {_resolve_signature(typed, held, family_id) for typed in signatures}
    if len(leaving) == len(held):
        raise UsageError(
            f"those are all the signatures of {family_id}; a split must leave at least one. "
            "To part failures that have the same signature, split by a job, a test, a time or nearby text"
        )
    return Selection(*_parted(failures, {one.failure_id for one in failures if one.signature_id in leaving}))


def _by_condition(lake: Lake, family_id: str, failures: Sequence[Anchor], wanted: Wanted) -> Selection:
    job, test, near = _cleaned("job", wanted.job), _cleaned("test", wanted.test), _cleaned("nearby text", wanted.near)
    rows = lake[FAILURES].find("failure_id", [failure.failure_id for failure in failures], JUDGED_COLUMNS).to_pylist()
    tests, since = {row["test_id"] for row in rows if row["test_id"]}, wanted.since
    own_job, shown_job = _job_patterns(job, rows) if job else (None, None)
    condition = Condition(
        job=own_job,
        shown_job=shown_job,
        test=test and (_whole(test, tests) or _part(test, tests) or _pattern("test", test)),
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
            job and f"its jobs are: {_listed(sorted(set(filter(None, map(shown_name, rows)))))}",
            test and f"its tests are: {_listed(sorted(tests))}",
            near and f"nearby text is sought from {LINES_BEFORE} lines before a failure to {LINES_AFTER} after it",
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


def _cleaned(what: str, text: str | None) -> str | None:
    if text is None:
        return None
    if not text.strip() or len(text) > _MOST_CHARS:
        raise UsageError(f"the {what} must have from 1 to {_MOST_CHARS} characters")
    return redact(well_formed(text)).strip()


def _job_patterns(typed: str, rows: Sequence[Row]) -> tuple[str | None, str | None]:
    """A pattern for the job's own name, or else one for its name as it is shown."""
    own, shown = {row["job_name"] for row in rows if row["job_name"]}, set(map(shown_name, rows))
    for pattern_for in (_whole, _part):
        in_own, in_shown = pattern_for(typed, own), pattern_for(typed, shown)
        # A whole name as it is shown means that job, not those of the same name in another workflow or shard.
        if in_shown and (pattern_for is _whole or not in_own):
            return None, in_shown
        if in_own:
            return in_own, None
    return _pattern("job", typed), None


def _whole(typed: str, names: Collection[str]) -> str | None:
    """A whole name takes no longer ones."""
    return f"(?i)^{_literal(typed)}$" if plain(typed) in map(plain, names) else None


def _part(typed: str, names: Collection[str]) -> str | None:
    """Names are full of brackets, so text that occurs in one stands for itself."""
    return f"(?i){_literal(typed)}" if any(plain(typed) in plain(name) for name in names) else None


def _literal(text: str) -> str:
    """A page shows several spaces as one."""
    return r"\s+".join(re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", word) for word in text.split())


def _pattern(what: str, typed: str) -> str:
    try:
        compiled(typed)
    except PatternError as error:
        raise UsageError(f"the {what} {typed!r} is part of no name, and not a valid RE2 pattern: {error}") from None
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

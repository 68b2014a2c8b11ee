"""Says what failed in one document, why, and where it ran. The same document and rules always give the same answer."""

from dataclasses import replace

from mining.diagnosis.cases import Case, assessor
from mining.diagnosis.folding import folded
from mining.diagnosis.gathering import gather
from mining.diagnosis.reproducing import Hints
from mining.diagnosis.roles import assign_roles
from mining.diagnosis.settling import settle_failed_job, settle_report, settle_unfailed_job
from mining.diagnosis.verdict import verdict
from mining.platforms.detect import PLATFORM_VERSION, PlatformReader
from mining.records import (
    FAILED_CONCLUSIONS,
    Diagnosis,
    Document,
    Failure,
    Limits,
    Rules,
    Trace,
)
from mining.signatures.signature import SIGNATURE_VERSION
from mining.text.lines import Lines
from mining.traces.steps import failed_steps

# Raise it when a change to text/, traces/ or diagnosis/ can change a result, so that stored documents are mined again.
EXTRACTION_VERSION = 1
RULES_VERSION = f"{EXTRACTION_VERSION}.{SIGNATURE_VERSION}.{PLATFORM_VERSION}"

EXCERPT_ABOVE, EXCERPT_BELOW, EXCERPT_CHARS = 12, 5, 3000

_NO_RULES, _DEFAULT_LIMITS = Rules(), Limits()


def diagnose(document: Document, rules: Rules = _NO_RULES, limits: Limits = _DEFAULT_LIMITS) -> Diagnosis:
    text = document.text or ""
    # With bare CRs for line ends the whole text is line 1, but it must read as it would with LFs.
    is_one_line = "\r" in text and text.find("\n") in (-1, len(text) - 1)
    lines = Lines(text.replace("\r", "\n") if is_one_line else text, limits.line_chars)
    cases = folded(gather(lines, rules, assessor(rules)))
    is_job = document.kind == "ci_job"
    conclusion = (document.conclusion or (verdict(cases, lines) if document.text else None)) if is_job else None
    steps = failed_steps(lines) if conclusion in FAILED_CONCLUSIONS else []
    assign_roles(cases, steps, is_job=is_job)
    if not is_job:
        cases, primary = settle_report(cases, document, lines, assessor(rules))
    elif conclusion in FAILED_CONCLUSIONS:
        cases, primary = settle_failed_job(cases, steps, lines, assessor(rules))
    else:
        cases, primary = settle_unfailed_job(cases, has_passed=conclusion == "success")
    kept = _within_limit(cases, primary, limits.failures_per_document)
    platforms = PlatformReader(replace(document, text=lines.data.decode(errors="replace")), rules)
    failures = _failures(kept, primary, lines, platforms)
    return Diagnosis(
        failures=tuple(replace(each, trace=_on_first_line(each.trace)) for each in failures)
        if is_one_line
        else failures,
        platform=platforms.overall(),
        conclusion=conclusion,
        failures_left_out=len(cases) - len(kept),
    )


def _on_first_line(trace: Trace) -> Trace:
    line = min(trace.error_line, 1)
    return replace(
        trace, line_start=line, line_end=line, error_line=line, chain=tuple(map(_on_first_line, trace.chain))
    )


def _within_limit(cases: list[Case], primary: Case | None, limit: int) -> list[Case]:
    if len(cases) <= limit:
        return cases
    kept = set(sorted(cases, key=lambda case: (case is not primary, case.role != "cause"))[:limit])
    return [case for case in cases if case in kept]


def _failures(cases: list[Case], primary: Case | None, lines: Lines, platforms: PlatformReader) -> tuple[Failure, ...]:
    if not cases:
        return ()
    hints = Hints(lines)
    index_of: dict[Case | None, int] = {case: index for index, case in enumerate(cases)}
    return tuple(
        Failure(
            trace=case.trace,
            identity=case.identity,
            signature=case.signature,
            platform=platforms.near(case.trace, case.identity),
            role=case.role,
            role_reason=case.reason or "nothing earlier explains it",
            cause_index=index_of.get(_root(case)) if case.role in ("wrapper", "victim") else None,
            is_primary=case is primary,
            repeats=case.repeats,
            excerpt=_excerpt(case.trace, lines),
            repro_command=hints.command(case.trace),
            seed=hints.seed(case.trace),
        )
        for case in cases
    )


def _root(case: Case) -> Case | None:
    """The cause at the end of a line of wrappers and victims."""
    seen, cause = {case}, case.cause
    while cause and cause.role != "cause":
        if cause in seen:
            return None
        seen.add(cause)
        cause = cause.cause
    return cause


def _excerpt(trace: Trace, lines: Lines) -> str:
    if not trace.error_line:
        return ""
    first = max(trace.line_start, trace.error_line - EXCERPT_ABOVE)
    last = max(trace.error_line, min(trace.line_end, trace.error_line + EXCERPT_BELOW))
    return lines.passage(first, trace.error_line, last, EXCERPT_CHARS)

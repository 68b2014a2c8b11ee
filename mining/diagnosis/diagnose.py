"""Says what failed in one document, why, and where it ran. The same document and rules always give the same answer."""

from dataclasses import replace

from mining.diagnosis.cases import Assessor, Case, assessor
from mining.diagnosis.folding import folded
from mining.diagnosis.gathering import gather
from mining.diagnosis.primary import primary_of_job, primary_of_report
from mining.diagnosis.reproducing import Hints, disabled_test
from mining.diagnosis.roles import assign_roles
from mining.diagnosis.verdict import verdict
from mining.platforms.detect import PLATFORM_VERSION, PlatformReader
from mining.records import (
    FAILED_CONCLUSIONS,
    UNEXPLAINED,
    Conclusion,
    Diagnosis,
    Document,
    Failure,
    Identity,
    Limits,
    Rules,
    Trace,
)
from mining.signatures.signature import SIGNATURE_VERSION, sign
from mining.text.lines import Lines

# Raise it when a change to text/, traces/ or diagnosis/ can change a result, so that stored documents are mined again.
EXTRACTION_VERSION = 1
RULES_VERSION = f"{EXTRACTION_VERSION}.{SIGNATURE_VERSION}.{PLATFORM_VERSION}"

EXCERPT_ABOVE, EXCERPT_BELOW, EXCERPT_CHARS = 12, 5, 3000

_NO_RULES, _DEFAULT_LIMITS = Rules(), Limits()


def diagnose(document: Document, rules: Rules = _NO_RULES, limits: Limits = _DEFAULT_LIMITS) -> Diagnosis:
    lines = Lines(document.text or "", limits.line_chars)
    judge = assessor(rules)
    cases = folded(gather(lines, rules, judge))
    assign_roles(cases, is_job=document.kind == "ci_job")
    conclusion = None
    if document.kind == "report":
        cases, primary = _settle_report(cases, document)
    else:
        conclusion = document.conclusion or (verdict(cases, lines) if document.text else None)
        cases, primary = _settle_job(cases, conclusion, lines, judge, rules)
    kept = _within_limit(cases, primary, limits.failures_per_document)
    platforms = PlatformReader(document, rules)
    return Diagnosis(
        failures=_failures(kept, primary, lines, platforms),
        platform=platforms.overall(),
        conclusion=conclusion,
        failures_left_out=len(cases) - len(kept),
    )


def _settle_report(cases: list[Case], document: Document) -> tuple[list[Case], Case | None]:
    """Someone wrote the report about a failure, so with no clear cause even a warning or a mention is one."""
    if not cases:
        return cases, None
    causes = [case for case in cases if case.role == "cause" and case.standing != "guessed"]
    primary = primary_of_report(causes or cases, document.title)
    if not causes:
        primary.becomes("cause", "the report shows no other error")
    if not primary.trace.test_id and (test_id := disabled_test(document.title, document.text or "")):
        primary.trace = replace(primary.trace, test_id=test_id)
    return _without_guesses(cases, primary), primary


def _settle_job(
    cases: list[Case], conclusion: Conclusion | None, lines: Lines, judge: Assessor, rules: Rules
) -> tuple[list[Case], Case | None]:
    if conclusion not in FAILED_CONCLUSIONS:
        cases = [case for case in cases if case.standing != "guessed" and case.role != "wrapper"]
        if conclusion == "success":
            for case in cases:
                case.becomes("survived", "the job passed")
        return cases, None
    causes = [case for case in cases if case.role == "cause" and case.standing != "guessed"]
    if causes:
        primary = primary_of_job(causes, len(lines))
    else:
        primary = _last_resort(cases, lines, judge) or _unexplained(rules)
        cases = cases if primary in cases else sorted([*cases, primary], key=lambda case: case.trace.line_start)
        for case in cases:
            if case.role == "wrapper" and primary.identity.category != UNEXPLAINED:
                case.cause = primary
    return _without_guesses(cases, primary), primary


def _last_resort(cases: list[Case], lines: Lines, judge: Assessor) -> Case | None:
    found = next((case for case in cases if case.role == "wrapper" and case.standing != "wrapper"), None)
    if found:
        found.becomes("cause", "the job failed, and no line says more about why")
    return found


def _unexplained(rules: Rules) -> Case:
    trace = Trace(
        format=UNEXPLAINED,
        line_start=0,
        line_end=0,
        error_line=0,
        message="The job failed, and its log does not say why",
    )
    identity = Identity(category=UNEXPLAINED)
    return Case(trace, identity, sign(trace, identity, rules), "guessed", reason="the job failed")


def _without_guesses(cases: list[Case], primary: Case) -> list[Case]:
    return [case for case in cases if case.standing != "guessed" or case is primary]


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

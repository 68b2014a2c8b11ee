"""Says what failed in one document, why, and where it ran. The same document and rules always give the same answer."""

from bisect import insort
from collections.abc import Sequence
from dataclasses import replace

from mining.diagnosis import reproducing
from mining.diagnosis.assessing import NO_REASON, assessor
from mining.diagnosis.candidates import Candidate, candidates_of, placed, start_of
from mining.diagnosis.choosing import Choice, all_survived, choose
from mining.diagnosis.conclusion import Outcome, outcome_of
from mining.diagnosis.endings import ending_of
from mining.diagnosis.evidence import Evidence
from mining.diagnosis.failures import failures_of
from mining.diagnosis.joining import findings_in, scanners
from mining.diagnosis.lessons import TOO_MANY, excuse_noise, left_over, taught_lines, with_taught
from mining.diagnosis.passages import with_telling_lines
from mining.diagnosis.reports import is_snapshot, note_prominence
from mining.diagnosis.stages import stage_reached, suites_ran
from mining.outline.outline import SCANNERS, Outline
from mining.outline.steps import runner_named
from mining.platforms.detect import PlatformReader
from mining.records import (
    FAILED_CONCLUSIONS,
    UNEXPLAINED,
    Diagnosis,
    Document,
    Identity,
    Lesson,
    Limits,
    Rules,
)
from mining.text.figures import counted
from mining.text.lines import Lines, read_log, read_report
from mining.text.passed_tests import without_passed_tests
from mining.traces.python.pytest_runs import pytest_runs
from mining.traces.python.pytest_tests import STOPPED

_NO_RULES, _DEFAULT_LIMITS = Rules(), Limits()


def diagnose(
    document: Document,
    rules: Rules = _NO_RULES,
    limits: Limits = _DEFAULT_LIMITS,
    *,
    lessons: Sequence[Lesson] = (),
    utf8: bytes | None = None,
) -> Diagnosis:
    """`utf8` stands in for the document's text: as a string, one emoji makes a log four times as large."""
    is_job, text = document.kind == "ci_job", utf8 or (document.text or "").encode(errors="replace")
    text = without_passed_tests(text)
    lines = (read_log if is_job else read_report)(text, limits.line_chars)
    lines.scan_for(*scanners(), *SCANNERS, reproducing.SCANNER)
    known, runs = assessor(rules), pytest_runs(lines)
    findings = [
        each for each in findings_in(lines, runs, rules) if is_job or not is_snapshot(each.trace, document.title)
    ]
    outline = Outline(lines, findings, runs, document.steps, text)
    candidates = candidates_of(findings, outline, known)

    conclusion, gap, open_errors = _outcome(document, candidates, lines, outline)
    if is_job and not conclusion and taught_lines(Choice({}), lessons, document, lines, outline, known):
        conclusion = "failure"
    if not is_job:
        candidates, _ = with_telling_lines(candidates, lines, outline)
        note_prominence(candidates, document.title)
        excuse_noise(candidates, lessons, lines)
        choice = choose(candidates, lines, outline)
        choice = with_taught(choice, taught_lines(choice, lessons, document, lines, outline, known), lines)
    elif conclusion in FAILED_CONCLUSIONS:
        candidates, is_all_read = with_telling_lines(candidates, lines, outline)
        excuse_noise(candidates, lessons, lines)
        choice = choose(_with_silent_steps(candidates, outline), lines, outline)
        taught = taught_lines(choice, lessons, document, lines, outline, known)
        gap = left_over(document, choice, taught, lines, outline) if is_all_read else TOO_MANY
        choice = with_taught(choice, taught, lines)
    else:
        excuse_noise(candidates, lessons, lines)
        choice = _of_unfailed_job(
            candidates, open_errors, lines, outline, ends_well=conclusion == "success" or bool(gap)
        )

    platforms = PlatformReader(document, rules, lines.source)
    failures, left_out = failures_of(choice, document, lines, outline, platforms, known, limits.failures_per_document)
    if left_out and conclusion in FAILED_CONCLUSIONS:
        gap = gap or f"{counted(left_out, 'failure')} beyond limits.failures_per_document"
    return Diagnosis(
        failures=failures,
        platform=platforms.overall(),
        conclusion=conclusion,
        failures_left_out=left_out,
        is_accounted_for=not gap,
        unaccounted=gap,
        runner=runner_named(lines) if is_job else None,
        stage_reached=stage_reached(failures, outline) if is_job else None,
        tests_finished=outline.progress.tests_finished if is_job else None,
        suites_ran=suites_ran(failures, outline) if is_job else None,
        ending=ending_of(choice, lines, outline) if conclusion in FAILED_CONCLUSIONS else None,
    )


def _outcome(document: Document, candidates: list[Candidate], lines: Lines, outline: Outline) -> Outcome:
    if document.kind != "ci_job":
        return Outcome(None)
    if document.conclusion or not lines.source:
        return Outcome(document.conclusion)
    return outcome_of(candidates, lines, outline, is_whole=document.log_status not in ("cut", "undecoded"))


def _of_unfailed_job(
    candidates: list[Candidate], open_errors: Sequence[Candidate], lines: Lines, outline: Outline, *, ends_well: bool
) -> Choice:
    """No error is blamed in a log that ends well. A job that was cancelled keeps those that it had by then."""
    errors = [each for each in candidates if each.trace.test_id or not each.evidence.says_only_that]
    errors = [each for each in errors if each.trace.format != STOPPED]
    if not ends_well:
        return Choice(choose(errors, lines, outline).judgements)
    return all_survived(sorted(dict.fromkeys([*errors, *open_errors]), key=start_of), set(open_errors))


def _with_silent_steps(candidates: list[Candidate], outline: Outline) -> list[Candidate]:
    """A failed step, or job, that prints not even a status has failed all the same."""
    heard = {each.step for each in candidates if not each.evidence.excuse}
    whole = list(candidates)
    for step in outline.failed_parts:
        if step not in heard:
            at = step.last if step else 0
            trace = replace(NO_REASON, line_start=at, line_end=at, error_line=at)
            status = placed(trace, Identity(category=UNEXPLAINED), Evidence("status"), "", outline)
            silent = replace(status, evidence=status.evidence._replace(excuse=""), test=None, target=None)
            insort(whole, silent, key=start_of)
    return whole

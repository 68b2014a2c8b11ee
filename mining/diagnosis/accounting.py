"""Holds a failed job's errors against what its log itself counts as failed."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator

from mining.diagnosis.candidates import Candidate
from mining.diagnosis.choosing import Choice
from mining.diagnosis.commands import silent_commands
from mining.diagnosis.evidence import BURST_LINES
from mining.outline.outline import Outline
from mining.outline.steps import FailedStep
from mining.records import FAILED_CONCLUSIONS, Document
from mining.text.figures import counted
from mining.text.lines import Lines
from mining.traces.counts import count_in
from mining.traces.findings import FINDING
from mining.traces.python.pytest_tests import STOPPED
from mining.traces.python.unittest import TOTALS

_FAILED_CHECK = re.compile(r"^\W*(?:FAIL(?:ED)?\b|[✗✖✘] )|\bFAIL(?:ED)?\W*$")
_NAME_CHARS = 80
_MOST_COMPARED = 200


def unaccounted(document: Document, choice: Choice, lines: Lines, outline: Outline) -> str | None:
    """The first thing that failed and that no error covers, in words."""
    if document.log_status in ("cut", "undecoded"):
        return "part of the log is missing" if document.log_status == "cut" else "part of the log did not decode"
    if document.log_status in ("missing", "expired", "not_wanted") and not document.steps:
        return "its log is not stored"
    gaps = (
        *_steps(document, choice, outline),
        *_counts(choice, outline),
        *_findings(choice),
        *_targets(choice, outline),
        *_units(choice, outline),
        *_ending(choice, outline),
        *_checks(choice),
        *(f'nothing explains "{each.trace.message[:_NAME_CHARS]}"' for each in silent_commands(choice, lines, outline)),
    )
    return next(iter(gaps), None)


def _steps(document: Document, choice: Choice, outline: Outline) -> Iterator[str]:
    for each, judged in choice.judgements.items():
        is_silent_step = judged.role == "cause" and _gives_no_reason(each)
        if is_silent_step or (each is choice.primary and choice.confidence == "status_only"):
            name = each.step.name[:_NAME_CHARS] if each.step else ""
            yield (
                f'the step "{name}" failed and does not say why' if name else "the log does not say why the job failed"
            )
    stated = sum(step.conclusion in FAILED_CONCLUSIONS for step in document.steps)
    shown = max(len(outline.failed_steps), 1)
    if stated > shown:
        yield f"{stated} steps failed, and the log shows {shown}"


def _gives_no_reason(cause: Candidate) -> bool:
    """A guess may be any line of a program that failed in silence. A crash's stack tells such failures apart."""
    said = cause.evidence
    if said.is_guess:
        return said.ending != "crash"
    return said.says_only_that and not (said.quotes_error or cause.test)


def _ending(choice: Choice, outline: Outline) -> Iterator[str]:
    progress = outline.progress
    if progress.has_unnamed_failures:
        yield "a test run ended before it said why its tests failed"
    if progress.unfinished_from and not any(
        each.trace.line_end >= progress.unfinished_from and judged.role != "survived" and _can_end_run(each)
        for each, judged in choice.judgements.items()
    ):
        yield "the log ends in the middle of a build or test run"


def _can_end_run(candidate: Candidate) -> bool:
    said, trace = candidate.evidence, candidate.trace
    if trace.format == STOPPED or (candidate.test and candidate.test.result):
        return False
    return said.kind in ("death", "follower", "traced") or candidate.identity.is_sticky


def _counts(choice: Choice, outline: Outline) -> Iterator[str]:
    """Each total, against what its test or else its step names. A test runner's totals add up, and count only tests."""
    in_step: Counter[FailedStep | None] = Counter()
    in_test: Counter[str] = Counter()
    tests: Counter[FailedStep | None] = Counter()
    for each, judged in choice.judgements.items():
        is_report = bool(each.trace.test_id and each.trace.format != STOPPED)
        errors = (judged.role in ("cause", "victim") and not each.evidence.says_only_that) * (1 + each.further_cases)
        tests[each.step] += is_report
        in_step[each.step] += max(is_report, errors)
        # One runner's test may be a program of another's.
        around = (each.test, *outline.outputs.around(each.trace.line_start, each.process))
        in_test.update(dict.fromkeys({test.name for test in around if test}, errors))
    totals: Counter[FailedStep | None] = Counter()
    for each in _summaries(choice):
        count, named = (
            count_in(each.trace.message),
            max(in_test[each.test.name], 1) if each.test else in_step[each.step],
        )
        if each.trace.format == TOTALS:
            totals[each.step] += 0 if each.test else count
        elif count > named:
            yield f"the log counts {counted(count, 'failure')} and names {named:,}"
    for step, total in totals.items():
        if total > tests[step]:
            yield f"the log counts {counted(total, 'failed test')} and names {tests[step]:,}"


def _findings(choice: Choice) -> Iterator[str]:
    """A linter counts only its own findings, which are those since the count before."""
    named = 0
    for each in choice.judgements:
        if each.trace.format == FINDING:
            named += 1
        elif named and each.evidence.kind == "summary" and (count := count_in(each.trace.message)):
            if count > named and each.counts_as_failed and not (each.test or each.trace.format == TOTALS):
                yield f"the log counts {counted(count, 'failure')} and names {named:,}"
            named = 0
        elif each.evidence.is_self_standing and each.evidence.kind != "complaint":
            named += bool(named)


def _summaries(choice: Choice) -> Iterable[Candidate]:
    """Each once: a builder may replay the last lines of its failed command."""
    return {
        (each.step, each.test, each.trace.message): each
        for each, judged in choice.judgements.items()
        if each.evidence.says_only_that and not each.trace.error_type and each.counts_as_failed
        if judged.role != "survived" or each.trace.format == TOTALS
    }.values()


def _checks(choice: Choice) -> Iterator[str]:
    """A check that some script marks as failed needs an error beside it, or a cause in the same words."""
    live = {each: judged.role for each, judged in choice.judgements.items() if judged.role != "survived"}
    errors = [each.trace for each, role in live.items() if role == "cause" or each.trace.error_type]
    errors.sort(key=lambda trace: trace.line_start)
    for each in choice.judgements:
        at, words = each.trace.line_start, each.trace.message.strip()
        if each.evidence.kind != "check" or each.test or not (each.counts_as_failed and _FAILED_CHECK.search(words)):
            continue
        above = bisect(errors, at + BURST_LINES, key=lambda trace: trace.line_start)
        is_beside = above and errors[above - 1].line_end >= at - BURST_LINES
        if not is_beside and not any(trace.message and trace.message in words for trace in errors[:_MOST_COMPARED]):
            yield f'nothing explains "{words[:_NAME_CHARS]}"'


def _separate_errors(choice: Choice) -> Iterator[Candidate]:
    """Each can explain one failed target: a cause, a failed test, or a cause's error as it comes again."""
    for each, judged in choice.judgements.items():
        trace, first = each.trace, (judged.cause or each).trace
        # Compilers that run side by side garble each other's words.
        is_at_same_line = bool(trace.frames and first.frames) and trace.frames[0].line == first.frames[0].line
        is_own = first.message in trace.message or is_at_same_line or trace.test_id
        if judged.role != "survived" and is_own and (each.test or not each.evidence.says_only_that):
            yield each


def _units(choice: Choice, outline: Outline) -> Iterator[str]:
    for (step, kind, _), units in outline.failed_units.items():
        own = {unit.line for unit in units}
        errors = (each.trace.line_start for each in _separate_errors(choice) if each.step == step)
        starts = sorted(at for at in errors if at not in own)
        for previous, unit in zip([0, *sorted(own)], units, strict=False):
            if unit.ends_output and bisect(starts, previous) == bisect(starts, unit.line):
                yield f'"{unit.name[:_NAME_CHARS]}", one of its {kind}, failed and does not say why'
        if len(units) > max(len(starts), 1):
            yield f"{len(units)} {kind} failed, and the log has {counted(len(starts), 'error')}"


def _targets(choice: Choice, outline: Outline) -> Iterator[str]:
    """What a builder declares failed stays so, however much follows."""
    errors = [each for each, judged in choice.judgements.items() if judged.role != "survived"]
    errors = [each for each in errors if not (each.evidence.says_only_that or each.names_target)]
    explained = {span for each in errors for span in outline.builders.around(each.trace.line_start, each.process)}
    for each in choice.judgements:
        if each.target and each.names_target and each.counts_as_failed and each.target not in explained:
            yield f'the target "{each.target.name[:_NAME_CHARS]}" failed and does not say why'

"""Settles what a document's failures come to: which is the primary one, and what stands in where none was found."""

import re
from dataclasses import replace
from itertools import islice

from mining.diagnosis.cases import Assessor, Case
from mining.diagnosis.primary import primary_of_job, primary_of_report
from mining.diagnosis.reproducing import disabled_test
from mining.diagnosis.roles import TEST_RUNNERS
from mining.records import UNEXPLAINED, Document, Trace
from mining.signatures.signature import confined
from mining.text.lines import Line, Lines
from mining.traces.fallback import more_telling_than, most_telling
from mining.traces.python import traceback
from mining.traces.python.pytest_runs import STOPPED
from mining.traces.quoting import is_prose, is_quoted_code
from mining.traces.running import running_test
from mining.traces.statements import ERROR_LINE, statement

Settled = tuple[list[Case], Case | None]

_ABOUT_A_HANG = re.compile(r"(?i)\b(?:hang(?:s|ing)?|hung|dead-?lock\w*|lock(?:s|ed)? ?-?up|freez\w+|stuck)\b")
_ERROR_WORD = re.compile(rb"(?i)error|fatal|\[E:|\bE\d* |FAIL :")
_STATES_AN_ERROR = re.compile(
    r"(?:^\s*|: |\] )(?:\S+ ){0,3}?(?:[Ee]rror|ERROR|[Ff]atal|FATAL)(?: \w*\d+| )?[:!\]] +\S.{9}|\[E:\w+|Error\] : \d"
)
_TWO_WORDS = re.compile(r"[a-z]{2} [a-z]{2}")
_MOST_CANDIDATES = 200


def settle_report(cases: list[Case], document: Document, lines: Lines, assessor: Assessor) -> Settled:
    """Someone wrote the report about a failure, so with no clear cause even a warning or a mention is one."""
    cases = [case for case in cases if not _is_snapshot(case, document.title)]
    causes = [case for case in cases if case.is_cause]
    if not causes and (trace := _pasted_error(lines, cases)):
        cases = _in_order([*cases, assessor.case(trace, "guessed")])
    if not cases:
        return cases, None
    primary = primary_of_report(causes or cases, document.title)
    for case in cases:
        if case.signature.is_bare_crash or (case is primary and case.role == "wrapper" and not case.identity.is_gpu):
            # That two people's programs crashed, or that their builds failed, does not make it one problem.
            case.signature = confined(case.signature, document.thread_id or document.document_id)
    if not causes:
        primary.becomes("cause", "the report shows no clearer error")
    if not primary.trace.test_id and (test_id := disabled_test(document.title, document.text or "")):
        primary.trace = replace(primary.trace, test_id=test_id)
    return _without_guesses(cases, primary), primary


def _is_snapshot(case: Case, title: str | None) -> bool:
    """Whether someone stopped a program to see where it was. That is no crash, nor is a pasted part of a run."""
    trace = case.trace
    if trace.format == STOPPED or trace.error_type == "SIGINT":
        return True
    return case.is_only_stack and bool(_ABOUT_A_HANG.search(title or ""))


def _pasted_error(lines: Lines, cases: list[Case]) -> Trace | None:
    """A line outside what parsers have read on which a program says "error": the most telling, else the first."""
    offsets = [found.start() for found in islice(_ERROR_WORD.finditer(lines.data), _MOST_CANDIDATES)]
    telling = most_telling(lines) if offsets else None
    for number in dict.fromkeys([*([telling.error_line] if telling else ()), *lines.numbers_at(offsets).tolist()]):
        if not any(case.trace.line_start <= number <= case.trace.line_end for case in cases):
            for line in filter(_is_pasted_error, lines.at(number)):
                return statement(ERROR_LINE, line, line.text)
    return None


def _is_pasted_error(line: Line) -> bool:
    says_so = line.level in ("error", "fatal") or _STATES_AN_ERROR.search(line.text, 0, 400)
    return bool(says_so and _TWO_WORDS.search(line.text, 0, 400)) and not is_prose(line, 0) and not is_quoted_code(line)


def settle_unfailed_job(cases: list[Case], *, has_passed: bool) -> Settled:
    cases = [
        case for case in cases if case.standing != "guessed" and case.role != "wrapper" and case.trace.format != STOPPED
    ]
    for case in cases if has_passed else ():
        case.becomes("survived", case.reason if case.role == "survived" else "the job passed")
    return cases, None


def settle_failed_job(cases: list[Case], steps: list[range], lines: Lines, assessor: Assessor) -> Settled:
    inside = [case for case in cases if not steps or not case.is_cause or case.is_in(steps)]
    if any(case.is_cause for case in inside):
        primary = primary_of_job(inside)
        if _is_only_logged(primary) and (better := more_telling_than(lines, primary.trace)):
            primary = _as_cause(_case_of(better, cases, assessor))
    elif any(case.is_cause and (case.trace.test_id or case.identity.is_sticky) for case in cases):
        # One step runs the tests whatever happens, and a later one fails on their results.
        primary = primary_of_job(cases)
    else:
        primary = _last_resort(cases, lines, assessor)
        for case in cases:
            if case.role == "wrapper" and primary.identity.category != UNEXPLAINED:
                case.cause = primary
    cases = cases if primary in cases else _in_order([*cases, primary])
    if not primary.trace.test_id and (primary.is_crash or primary.identity.is_sticky):
        primary.trace = replace(primary.trace, test_id=running_test(lines, primary.trace.line_start))
    return _without_guesses(cases, primary), primary


def _is_only_logged(case: Case) -> bool:
    """Outside Python, programs print the stacks of errors that they handle."""
    is_weak = case.standing == "stated" and not case.identity.is_gpu and not case.trace.test_id
    return is_weak and case.trace.format not in (traceback.FORMAT, STOPPED, ERROR_LINE)


def _last_resort(cases: list[Case], lines: Lines, assessor: Assessor) -> Case:
    if trace := most_telling(lines):
        return _as_cause(_case_of(trace, cases, assessor))
    if any(case.is_cause for case in cases):
        return primary_of_job(cases)
    wrapper = next((case for case in cases if case.role == "wrapper" and case.standing != "wrapper"), None)
    return _as_cause(wrapper) if wrapper else assessor.unexplained()


def _case_of(trace: Trace, cases: list[Case], assessor: Assessor) -> Case:
    known = next((case for case in cases if case.trace.error_line == trace.error_line), None)
    return known or assessor.case(trace, "guessed")


def _as_cause(case: Case) -> Case:
    case.becomes("cause", "the job failed, and no other line says more about why")
    return case


def _in_order(cases: list[Case]) -> list[Case]:
    return sorted(cases, key=lambda case: case.trace.line_start)


def _without_guesses(cases: list[Case], primary: Case) -> list[Case]:
    """Also without a test runner's totals, which matter only for the verdict."""
    return [case for case in cases if case is primary or not (case.standing == "guessed" or _is_total(case))]


def _is_total(case: Case) -> bool:
    return case.standing == "wrapper" and case.trace.format in TEST_RUNNERS

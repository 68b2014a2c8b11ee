"""Whether a job failed, where nobody says so but its log. A pass must account for every error too."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from mining.diagnosis.candidates import Candidate, line_candidate, start_of
from mining.diagnosis.chatter import excuse_early_tries, is_clean_up
from mining.outline.outline import Outline
from mining.outline.spans import Span, Spans
from mining.patterns import compiled
from mining.records import Conclusion
from mining.text.lines import Lines
from mining.traces.statements import is_harmless
from mining.traces.telling_lines import TellingLine, kind_of, telling_lines
from mining.traces.wording import tells_of_success

# How much of a log's end is searched for the runner's own verdict.
_TAIL_BYTES = 4000
# The last word of whatever ran the whole job. Builds that test compilers or test runners print failures and pass.
_JOB_PASSED = re.compile(rb"(?:Your build exited with 0|Job succeeded|Finished: SUCCESS).*(?:\s++.++){0,2}\s*$")
# GitHub Actions, Azure and Buildkite: what a job prints as it ends, what shows the service, and its mark of a failure.
_SERVICES = (
    (b"Cleaning up orphan processes", b"##[group]", re.compile(rb"##\[error\]")),
    (b"Finishing: Finalize Job", b"##[section]", re.compile(rb"##\[error\]")),
    (b" pre-exit hook", b"~~~ Running ", re.compile("🚨|Error: The command|command error|Received cancel".encode())),
)
# A service that starts a log so also ends it with its verdict.
_SERVICE_STARTS = re.compile(
    rb"Current runner version: |Starting: Initialize job|Running with gitlab-runner|Start of Pipeline|travis_fold:start"
)
_NEXT_STEP = re.compile(rb"##\[group\]Run |##\[section\]Starting: ")
_PYTEST_PASSED = rb"= \d+ passed(?:, \d+ (?!failed|error)\w+)* in [^\n]{0,200}"
_UNITTEST_PASSED = rb"\nOK(?: \(\w+=\d+.{0,80}\))?"
_TESTS_PASSED = re.compile(
    rb"100%% tests passed|(?:%s|%s|\[  PASSED  \] \d+ tests?\.)\s*$" % (_PYTEST_PASSED, _UNITTEST_PASSED)
)
_BUILD_RESULT = re.compile(rb"BUILD (SUCCESS|FAIL)")
_BUILD_STARTS = re.compile(rb"Scanning for projects|\n(?:Buildfile: |> Task :|> Configure project )")
# The first and last line of a test run that went well. unittest has no first line but the echo of its command.
_GREEN_RUNS = (
    (b"= test session starts =", re.compile(_PYTEST_PASSED)),
    (b"Test project ", re.compile(rb"100% tests passed")),
    (b"[==========] Running ", re.compile(rb"\[  PASSED  \] ")),
    (b" -m unittest", re.compile(_UNITTEST_PASSED + rb"(?!\S)")),
)
# Its parser has read all of it, and knows which of its tests passed on retry.
_RED_PYTEST_RUN = (b"= test session starts =", re.compile(rb"= \d+ failed[^\n]* in "))
_EXIT_STATUS = rb"(?i:exit(?:ed with)?[ _]?(?:code|status)\"?[:=]? ?[1-9])|(?:Result|Status|RESULT): FAIL"
_SCRIPT_FAILED = re.compile(_EXIT_STATUS + rb"|\+ exit [1-9]\d*\s*$")
# No label marks these, yet each says that a command failed.
_COMMAND_FAILED = _EXIT_STATUS + rb"|(?m:^)[\w./-]+: .*: No such file or directory"
_SCRIPT_PASSED = re.compile(
    rb"(?i:exit(?:ed with)? (?:code|status)[:=]? ?0\b)|(?:Result|Status|RESULT): (?:PASS|SUCCESS)|\+ exit 0\s*$"
)
_SOME_TESTS_PASSED = re.compile(
    rb"\b[1-9]\d* (?:tests? )?pass(?:ed|ing)\b|\[  PASSED  \]|\b0 failures\b|Failures: 0, Errors: 0|</testsuites?>\s*$"
    rb"|Success: no issues found"
)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{8,}")
_LAST_LINES = 10
_ERROR_KINDS = ("error", "check", "mismatch", "finding", "death", "status")
_IS_PARTIAL = "the log does not show the whole job"


class Outcome(NamedTuple):
    # None where the log shows neither. No error is not yet a pass: the log may be cut, or its error unknown to us.
    conclusion: Conclusion | None
    # Why a log that ends well is not called passed, and the errors that nothing shows to be handled.
    doubt: str | None = None
    open_errors: tuple[Candidate, ...] = ()


def outcome_of(candidates: list[Candidate], lines: Lines, outline: Outline, *, is_whole: bool) -> Outcome:
    """`is_whole`: no part of the log was left out, or failed to decode."""
    tail = lines.data[-_TAIL_BYTES:]
    # Words that no rule can read may say that it failed, so only what follows them speaks for a pass.
    readable = _after_foreign_words(tail)
    if _JOB_PASSED.search(readable) and _last_word([], lines, 0) != "failure":
        return Outcome("success")
    for ending, sign, failure in _SERVICES:
        if ending in readable and sign in lines.source:
            has_failed = failure.search(lines.source)
            return Outcome("failure") if has_failed else Outcome("success") if is_whole else Outcome(None, _IS_PARTIAL)
    builds = list(_builds(lines))
    built = builds[-1].last if builds and builds[-1].result == "passed" else 0
    errors = [each for each in candidates if not (each.evidence.excuse or _is_shutdown(each, lines))]
    tested = _line_of_last(_TESTS_PASSED, tail, lines)
    last_word = _last_word(candidates, lines, max(built, tested))
    if last_word == "failure" or _has_failed(errors, built, tested) or (not built and _SCRIPT_FAILED.search(tail)):
        return Outcome("failure")
    is_stated = _SCRIPT_PASSED.search(readable) or _TESTS_PASSED.search(readable) or (built and readable is tail)
    # "Done" may be only the clean-up's word, and tests that passed may be only one suite's.
    is_hinted = _SOME_TESTS_PASSED.search(readable) or (last_word == "success" and readable is tail)
    if not (is_stated or (is_hinted and not _ends_in_complaint(lines))):
        return Outcome(None)
    green = Spans([*(each for each in builds if each.result == "passed"), *_runs(_GREEN_RUNS, lines)])
    if open_errors := _open_errors(errors, candidates, green, lines, outline):
        return _in_doubt(open_errors, lines) if is_stated else Outcome(None)
    if not is_whole or _ends_early(lines, outline, max(built, tested)):
        return Outcome(None, _IS_PARTIAL)
    return Outcome("success")


def _has_failed(errors: list[Candidate], built: int, tested: int) -> bool:
    """Tests that pass take back no tool's verdict. A good build may be the second try of one that failed."""
    return any(
        each.trace.line_end > tested or each.evidence.is_final or each.evidence.says_only_that
        for each in errors
        if each.trace.line_end > built and each.trace.message != "Killed"
    )


def _in_doubt(open_errors: list[Candidate], lines: Lines) -> Outcome:
    # No job gets over a linter's finding or a wrong result, so whoever asks about such a log has it judged by those.
    if any(each.is_item for each in open_errors):
        return Outcome(None)
    line = lines.source_number(open_errors[0].trace.error_line)
    return Outcome(None, f"nothing shows that the error on line {line} was handled", tuple(open_errors))


def _open_errors(
    errors: list[Candidate], parsed: list[Candidate], green: Spans, lines: Lines, outline: Outline
) -> list[Candidate]:
    """A run that went well vouches only for what was printed within it."""
    reports = (Span(each.trace.line_start, each.trace.line_end, "", None) for each in parsed)
    read = Spans([*reports, *_runs([_RED_PYTEST_RUN], lines)])
    told = {each.line.number: each for each in telling_lines(lines, 1, len(lines), wants_complaints=False)[0]}
    unlabelled = [each.end() - 1 for each in compiled(_COMMAND_FAILED).finditer(lines.data)]
    for line in map(lines.at, lines.numbers_at(unlabelled).tolist()):
        if kind_of(line, lines) not in ("noise", "advice", "warning") and not is_clean_up(line.text):
            told.setdefault(line.number, TellingLine(line, "status"))
    loose = [
        line_candidate(each, lines, outline)
        for number, each in sorted(told.items())
        if not (green.around(number) or read.around(number) or is_harmless(each.line.text))
    ]
    excuse_early_tries(loose, lines)
    outside = [each for each in errors if not green.around(each.trace.error_line)]
    return sorted((each for each in (*outside, *loose) if not each.evidence.excuse), key=start_of)


def _runs(marks: Iterable[tuple[bytes, re.Pattern[bytes]]], lines: Lines) -> Iterator[Span]:
    for opening, closing in marks:
        previous = 0
        for end in (each.end() - 1 for each in closing.finditer(lines.data)):
            start = lines.data.rfind(opening, previous, end)
            first, last = lines.numbers_at([end if start < 0 else start, end]).tolist()
            yield Span(first, last, "", None)
            previous = end


def _builds(lines: Lines) -> Iterator[Span]:
    """Those of Maven, Gradle and Ant."""
    previous = 0
    for result in _BUILD_RESULT.finditer(lines.data):
        start = _BUILD_STARTS.search(lines.data, previous, result.start()) or result
        first, last = lines.numbers_at([start.end() - 1, result.start()]).tolist()
        yield Span(first, last, "", "passed" if result[1] == b"SUCCESS" else "failed")
        previous = result.end()


def _ends_early(lines: Lines, outline: Outline, passed_at: int) -> bool:
    """Something has begun, and the log does not show its end. GitHub Actions cleans up only after the last step."""
    if b"Post job cleanup." in lines.data:
        return False
    rest = lines.data[lines.end_of(passed_at) :] if passed_at else b""
    has_begun = _SERVICE_STARTS.search(lines.source, 0, _TAIL_BYTES) or _NEXT_STEP.search(rest)
    return bool(has_begun or _BUILD_STARTS.search(rest) or outline.progress.unfinished_from)


def _line_of_last(pattern: re.Pattern[bytes], tail: bytes, lines: Lines) -> int:
    ends = [each.start() + 1 for each in pattern.finditer(tail)]
    return int(lines.numbers_at([len(lines.data) - len(tail) + ends[-1]])[0]) if ends else 0


def _ends_in_complaint(lines: Lines) -> bool:
    """After the last word of success."""
    closing = reversed(list(lines.between(len(lines) - _LAST_LINES, len(lines))))
    after = takewhile(lambda line: not tells_of_success(line.text), closing)
    return any(kind_of(line, lines) in ("complaint", "remark") for line in after)


def _after_foreign_words(tail: bytes) -> bytes:
    if tail.isascii():
        return tail
    text = tail.decode(errors="replace")
    ends = [run.end() for run in _NOT_ASCII.finditer(text) if any(map(str.isalpha, run[0]))]
    return text[ends[-1] :].encode() if ends else tail


def _last_word(candidates: list[Candidate], lines: Lines, passed_at: int) -> Conclusion | None:
    """In a format that no parser knows, only the log's last lines count."""
    parsed = max((each.trace.line_end for each in candidates), default=0)
    for line in reversed(list(lines.between(max(len(lines) - _LAST_LINES, passed_at, parsed) + 1, len(lines)))):
        kind = kind_of(line, lines)
        if kind in _ERROR_KINDS or (kind == "summary" and "fail" in line.text.lower()):
            return "failure"
        if tells_of_success(line.text):
            return "success"
    return None


def _is_shutdown(candidate: Candidate, lines: Lines) -> bool:
    """An asyncio server prints this whenever it is asked to stop, and a script kills the server that it started."""
    trace = candidate.trace
    if trace.message == "Killed":
        return any(
            is_clean_up(line.text) for line in lines.between(trace.line_start - _LAST_LINES, trace.line_start - 1)
        )
    return not candidate.evidence.is_final and (trace.error_type or "").endswith("CancelledError")

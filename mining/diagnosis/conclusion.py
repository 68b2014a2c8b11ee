"""Whether a job failed, where nobody says so but its log. A pass must account for every error too."""

import re
from itertools import takewhile
from typing import NamedTuple

from mining.diagnosis.candidates import Candidate, line_candidate, start_of
from mining.diagnosis.chatter import excuse_early_tries, is_clean_up
from mining.diagnosis.passes import good_builds, green_runs, has_build_after, has_green_run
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
# GitHub Actions, Azure and Buildkite give no verdict. Each has a line that ends a job, and a mark for a failure.
_SERVICES = (
    (b"Cleaning up orphan processes", re.compile(rb"##\[error\]")),
    (b"Finishing: Finalize Job", re.compile(rb"##\[error\]")),
    (b" pre-exit hook", re.compile("🚨|Error: The command|command error|Received cancel".encode())),
)
# A service that starts a log so also marks its end.
_SERVICE_STARTS = re.compile(
    rb"Current runner version: |Starting: Initialize job|Running with gitlab-runner|Start of Pipeline|travis_fold:start"
    rb"|~~~ (?:Preparing working directory|Running (?:commands?|script|.* (?:environment|command) hook)\b)"
)
_NEXT_STEP = re.compile(rb"##\[group\]Run |##\[section\]Starting: ")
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
    # Words that no rule can read may say that it failed, so only what follows them speaks for a pass.
    readable = _after_foreign_words(lines.data[-_TAIL_BYTES:])
    if _JOB_PASSED.search(readable) and _last_word([], lines, 0) != "failure":
        return Outcome("success")
    if failure := next((mark for ending, mark in _SERVICES if ending in readable), None):
        if failure.search(lines.source):
            return Outcome("failure")
        # The mark may be in what a paste of the log's tail leaves out.
        if _SERVICE_STARTS.search(lines.source):
            return Outcome("success") if is_whole else Outcome(None, _IS_PARTIAL)
        is_whole = False
    return _of_script(candidates, lines, outline, readable, is_whole=is_whole)


def _of_script(
    candidates: list[Candidate], lines: Lines, outline: Outline, readable: bytes, *, is_whole: bool
) -> Outcome:
    tail, builds = lines.data[-_TAIL_BYTES:], good_builds(lines)
    built = builds[-1].last if builds and not has_build_after(builds[-1].last, lines) else 0
    runs = green_runs(lines) if has_green_run(tail) else []
    passed_at = max([built, *(each.last for each in runs)])
    green = Spans([*builds, *runs])
    errors = [each for each in candidates if not (each.evidence.excuse or _is_shutdown(each, lines))]
    errors = [each for each in errors if not green.around(each.trace.error_line)]
    last_word = _last_word(candidates, lines, passed_at)
    exits = lines.numbers_at([len(lines.data) - len(tail) + each.start() for each in _SCRIPT_FAILED.finditer(tail)])
    has_exited = any(number > built and not green.around(number) for number in exits.tolist())
    if last_word == "failure" or has_exited or any(_fails_job(each, built, passed_at) for each in errors):
        return Outcome("failure")
    is_stated = _SCRIPT_PASSED.search(readable) or has_green_run(readable) or (built and readable == tail)
    # "Done" may be only the clean-up's word, and tests that passed may be only one suite's.
    is_hinted = _SOME_TESTS_PASSED.search(readable) or (last_word == "success" and readable == tail)
    if not (is_stated or is_hinted) or _ends_in_complaint(lines, passed_at):
        return Outcome(None)
    if open_errors := sorted([*errors, *_open_lines(candidates, green, lines, outline)], key=start_of):
        return _in_doubt(open_errors, lines) if is_stated else Outcome(None)
    return Outcome("success") if is_whole and not _ends_early(lines, outline, passed_at) else Outcome(None, _IS_PARTIAL)


def _fails_job(error: Candidate, built: int, passed_at: int) -> bool:
    """Tests that pass take back no tool's verdict. A good build may be the second try of one that failed."""
    is_verdict = (error.evidence.is_final or error.evidence.says_only_that) and error.trace.line_end > built
    return error.trace.message != "Killed" and (is_verdict or error.trace.line_end > passed_at)


def _in_doubt(open_errors: list[Candidate], lines: Lines) -> Outcome:
    # No job gets over a linter's finding or a wrong result, so whoever asks about such a log has it judged by those.
    if any(each.is_item for each in open_errors):
        return Outcome(None)
    line = lines.source_number(open_errors[0].trace.error_line)
    return Outcome(None, f"nothing shows that the error on line {line} was handled", tuple(open_errors))


def _open_lines(parsed: list[Candidate], green: Spans, lines: Lines, outline: Outline) -> list[Candidate]:
    """The errors in no known format that nothing shows to be handled."""
    told = {each.line.number: each for each in telling_lines(lines, 1, len(lines), wants_complaints=False)[0]}
    unlabelled = [each.end() - 1 for each in compiled(_COMMAND_FAILED).finditer(lines.data)]
    for line in map(lines.at, lines.numbers_at(unlabelled).tolist()):
        if kind_of(line, lines) not in ("noise", "advice", "warning") and not is_clean_up(line.text):
            told.setdefault(line.number, TellingLine(line, "status"))
    reports = (Span(each.trace.line_start, each.trace.line_end, "", None) for each in parsed)
    settled = Spans([*reports, *outline.pytest_spans, *green])
    loose = [
        line_candidate(each, lines, outline)
        for number, each in sorted(told.items())
        if not (settled.around(number) or is_harmless(each.line.text))
    ]
    excuse_early_tries(loose, lines)
    return [each for each in loose if not each.evidence.excuse]


def _ends_early(lines: Lines, outline: Outline, passed_at: int) -> bool:
    """Something has begun, and the log does not show its end. GitHub Actions cleans up only after the last step."""
    if b"Post job cleanup." in lines.data:
        return False
    rest = lines.data[lines.end_of(passed_at) :] if passed_at else b""
    has_begun = _SERVICE_STARTS.search(lines.source, 0, _TAIL_BYTES) or _NEXT_STEP.search(rest)
    return bool(has_begun or has_build_after(passed_at, lines) or outline.progress.unfinished_from)


def _ends_in_complaint(lines: Lines, passed_at: int) -> bool:
    """After the last word of success."""
    closing = reversed(list(lines.between(max(len(lines) - _LAST_LINES, passed_at + 1), len(lines))))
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

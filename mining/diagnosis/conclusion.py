"""Whether a job failed, where nobody says so but its log."""

import re
from collections import deque
from itertools import takewhile

from mining.diagnosis.candidates import Candidate
from mining.records import Conclusion
from mining.text.lines import Lines
from mining.traces.telling_lines import kind_of, telling_lines
from mining.traces.wording import tells_of_success

# How much of a log's end is searched for the runner's own verdict.
_TAIL_BYTES = 4000
# The last word of whatever ran the whole job. Builds that test compilers or test runners print failures and pass.
_JOB_PASSED = re.compile(rb"Your build exited with 0|Job succeeded|Finished: SUCCESS")
_BUILD_RESULT = re.compile(rb"BUILD (SUCCESS|FAIL)")
_TESTS_PASSED = re.compile(
    rb"100% tests passed|\nOK(?: \(\w+=\d+.{0,80}\))?\s*$"
    rb"|= \d+ passed(?:, \d+ (?!failed|error)\w+)* in [^\n]{0,200}\s*$"
)
_SCRIPT_FAILED = re.compile(
    rb"(?i:exit(?:ed with)?[ _]?(?:code|status)\"?[:=]? ?[1-9])|(?:Result|Status|RESULT): FAIL|\+ exit [1-9]\d*\s*$"
)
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
# A script may go on to its tests after a linter has failed. So many of the last lines are searched for that.
_FINDING_REACH = 2000
# GitHub Actions, Azure and Buildkite: what a job prints as it ends, what shows the service, and its mark of a failure.
_SERVICES = (
    (b"Cleaning up orphan processes", b"##[group]", re.compile(rb"##\[error\]")),
    (b"Finishing: Finalize Job", b"##[section]", re.compile(rb"##\[error\]")),
    (b" pre-exit hook", b"~~~ Running ", re.compile("🚨|Error: The command|command error|Received cancel".encode())),
)


def conclusion_of(candidates: list[Candidate], lines: Lines) -> Conclusion | None:
    """None where the log shows neither. No error is not yet a pass: the log may be cut, or its error unknown to us."""
    tail = lines.data[-_TAIL_BYTES:]
    # Words that no rule can read may say that it failed, so only what follows them speaks for a pass.
    readable = _after_foreign_words(tail)
    if _JOB_PASSED.search(readable):
        return "success"
    for ending, sign, failure in _SERVICES:
        if ending in readable and sign in lines.source:
            return "failure" if failure.search(lines.source) else "success"
    built = _last_good_build(lines)
    errors = [each.evidence for each in candidates if each.trace.line_end > built and not _is_shutdown(each)]
    errors = [each for each in errors if not each.excuse]
    if any(each.is_final or each.says_only_that for each in errors) or (not built and _SCRIPT_FAILED.search(tail)):
        return "failure"
    last_word = _last_word(candidates, lines, built)
    if (errors or last_word == "failure") and not _TESTS_PASSED.search(tail):
        return "failure"
    if _SCRIPT_PASSED.search(readable) or (built and readable is tail):
        return "success"
    if _TESTS_PASSED.search(readable):
        return None if _has_finding(lines) else "success"
    # "Done" may be only the clean-up's word, and tests that passed may be only one suite's.
    hints_at_pass = _SOME_TESTS_PASSED.search(readable) or (last_word == "success" and readable is tail)
    return "success" if hints_at_pass and not (_has_error_line(lines) or _ends_in_complaint(lines)) else None


def _has_finding(lines: Lines) -> bool:
    told, _ = telling_lines(lines, max(len(lines) - _FINDING_REACH, 1), len(lines), wants_complaints=False)
    return any(each.kind in ("finding", "mismatch") for each in told)


def _ends_in_complaint(lines: Lines) -> bool:
    """After the last word of success."""
    closing = reversed(list(lines.between(len(lines) - _LAST_LINES, len(lines))))
    after = takewhile(lambda line: not tells_of_success(line.text), closing)
    return any(kind_of(line, lines) in ("complaint", "remark") for line in after)


def _has_error_line(lines: Lines) -> bool:
    told, _ = telling_lines(lines, 1, len(lines), wants_complaints=False)
    return any(each.kind in (*_ERROR_KINDS, "summary") for each in told)


def _after_foreign_words(tail: bytes) -> bytes:
    if tail.isascii():
        return tail
    text = tail.decode(errors="replace")
    ends = [run.end() for run in _NOT_ASCII.finditer(text) if any(map(str.isalpha, run[0]))]
    return text[ends[-1] :].encode() if ends else tail


def _last_word(candidates: list[Candidate], lines: Lines, built: int) -> Conclusion | None:
    """In a format that no parser knows, only the log's last lines count."""
    parsed = max((each.trace.line_end for each in candidates), default=0)
    for line in reversed(list(lines.between(max(len(lines) - _LAST_LINES, built, parsed) + 1, len(lines)))):
        kind = kind_of(line, lines)
        if kind in _ERROR_KINDS or (kind == "summary" and "fail" in line.text.lower()):
            return "failure"
        if tells_of_success(line.text):
            return "success"
    return None


def _is_shutdown(candidate: Candidate) -> bool:
    """An asyncio server prints this whenever it is asked to stop, and a script kills the server that it started."""
    is_cancelled = not candidate.evidence.is_final and (candidate.trace.error_type or "").endswith("CancelledError")
    return is_cancelled or candidate.trace.message == "Killed"


def _last_good_build(lines: Lines) -> int:
    """The line on which Maven, Gradle or Ant last gave its result, if that was success; else 0."""
    last = deque(_BUILD_RESULT.finditer(lines.data), maxlen=1)
    return int(lines.numbers_at([last[0].start()])[0]) if last and last[0][1] == b"SUCCESS" else 0

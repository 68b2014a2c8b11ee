"""Whether a job failed, where nobody says so but its log."""

import re
from collections import deque

from mining.diagnosis.cases import Case
from mining.records import Conclusion
from mining.text.lines import Lines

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
    rb"(?i:exit(?:ed with)? (?:code|status)[:=]? ?[1-9])|(?:Result|Status|RESULT): FAIL|\+ exit [1-9]\d*\s*$"
)
_GITHUB_FINISHED = b"Cleaning up orphan processes"


def verdict(cases: list[Case], lines: Lines) -> Conclusion:
    tail = lines.data[-_TAIL_BYTES:]
    if _JOB_PASSED.search(tail):
        return "success"
    if _GITHUB_FINISHED in tail and b"##[group]" in lines.data:
        # GitHub Actions marks every failed step.
        return "failure" if b"##[error]" in lines.data else "success"
    built = _last_good_build(lines)
    standings = {case.standing for case in cases if case.last_line > built and not _is_shutdown(case)}
    if standings & {"fatal", "wrapper"} or (not built and _SCRIPT_FAILED.search(tail)):
        return "failure"
    return "failure" if "stated" in standings and not _TESTS_PASSED.search(tail) else "success"


def _is_shutdown(case: Case) -> bool:
    """An asyncio server prints this whenever it is asked to stop."""
    return case.standing == "stated" and (case.trace.error_type or "").endswith("CancelledError")


def _last_good_build(lines: Lines) -> int:
    """The line on which Maven, Gradle or Ant last gave its result, if that was success; else 0."""
    last = deque(_BUILD_RESULT.finditer(lines.data), maxlen=1)
    return int(lines.numbers_at([last[0].start()])[0]) if last and last[0][1] == b"SUCCESS" else 0

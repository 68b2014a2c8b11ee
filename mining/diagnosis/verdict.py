"""Whether a job failed, where nobody says so but its log."""

import re

from mining.diagnosis.cases import Case
from mining.records import Conclusion
from mining.text.lines import Lines

# How much of a log's end is searched for the runner's own verdict.
_TAIL_BYTES = 4000
_ENDED_WELL = re.compile(
    rb"Your build exited with 0|Job succeeded|Finished: SUCCESS|BUILD SUCCESS|100% tests passed|\nOK(?: \(\w+=\d+.*\))?\s*$"
    rb"|= \d+ passed(?:, \d+ (?!failed|error)\w+)* in [^\n]*\s*$|(?i:exit (?:code|status):? 0\b)"
)
# GitHub Actions and Azure mark every failed step.
_MARKS_FAILURES = re.compile(rb"##\[(?:group|section)\]")


def verdict(cases: list[Case], lines: Lines) -> Conclusion:
    standing = [case for case in cases if case.standing in ("fatal", "wrapper", "stated")]
    if (
        _MARKS_FAILURES.search(lines.data, 0, 10 * _TAIL_BYTES)
        and b"Cleaning up orphan processes" in lines.data[-_TAIL_BYTES:]
    ):
        return "failure" if b"##[error]" in lines.data else "success"
    if any(case.standing != "stated" for case in standing):
        return "failure"
    if _ENDED_WELL.search(lines.data[-_TAIL_BYTES:]):
        return "success"
    return "failure" if standing else "success"

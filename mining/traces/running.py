"""Names the test that was running when a process died."""

import re

from mining.text.lines import Lines
from mining.traces.runners import gtest

# A test's own output may lie between its name and its death.
_LINES_ABOVE = 5

_STARTED = re.compile(r"\s*(?:(\S+\.py::\S+)|(test\w*) \(([\w.]+)\) \.\.\.)(?: |$)")
_ENDED = re.compile(r"\b(?:PASSED|FAILED|SKIPPED|XFAIL|XPASS)\b|\.\.\. (?:ok|skipped|expected failure|FAIL|ERROR)\b")


def running_test(lines: Lines, number: int) -> str | None:
    """The test of pytest, unittest or gtest that had started, and not ended, at this line."""
    for line in reversed(list(lines.between(number - _LINES_ABOVE, number))):
        if _ENDED.search(line.text):
            break
        if started := _STARTED.match(line.text):
            return started[1] or f"{started[3].removesuffix('.' + started[2])}.{started[2]}"
    return gtest.running_test(lines, number)

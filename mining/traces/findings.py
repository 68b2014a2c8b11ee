"""Gives the findings of all linters and type checkers one form: a file, a line, and what is wrong there."""

import re
from dataclasses import replace
from functools import cache

from mining.assets import knowledge
from mining.records import Trace
from mining.text.lines import Lines
from mining.traces.nearby import ahead, behind, first_match, frame_of, stripped

FINDING = "finding"
FINDINGS = "traces/data/findings.toml"
# One file's findings are listed under its name.
_LONGEST_LIST = 500


def as_finding(trace: Trace, lines: Lines) -> Trace:
    """The trace itself, unless its line is a finding."""
    line = lines.at(trace.error_line)
    for pattern, above, below in _forms():
        if not (found := pattern.match(stripped(line))):
            continue
        place = frame_of(found)
        if beside := above or below:
            named = first_match(beside, behind(lines, line, _LONGEST_LIST) if above else ahead(lines, line, 1))
            if not named:
                continue
            place = frame_of(named[1])._replace(line=place.line or frame_of(named[1]).line)
        return replace(trace, format=FINDING, error_type=None, message=found["message"], frames=(place,), detail="")
    return trace


@cache
def _forms() -> list[tuple[re.Pattern[str], re.Pattern[str] | None, re.Pattern[str] | None]]:
    def optional(pattern: str | None) -> re.Pattern[str] | None:
        return re.compile(pattern) if pattern else None

    entries = knowledge(FINDINGS)["findings"]
    return [(re.compile(each["pattern"]), optional(each.get("above")), optional(each.get("below"))) for each in entries]

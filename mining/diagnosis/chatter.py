"""Tests log errors on purpose. Under an unknown runner, the verdicts between the lines show whose they are."""

import re

from mining.diagnosis.candidates import Candidate, start_of
from mining.diagnosis.evidence import BURST_LINES
from mining.diagnosis.shapes import shape_of
from mining.text.lines import Lines

_PASSED = re.compile(r"(?:\.\.\. ?|\S  +|: )(?:ok|OK|PASS(?:ED)?|[Pp]assed)(?: \(.*\))?$|^\s*(?:✓|✔|ok \d|PASS:? )")
_FAILED = re.compile(r"\s*(?:[✗✖✘×]|not ok|\W*FAIL)")
_MOST_ERRORS = 200


def note_logged_by_passes(candidates: list[Candidate], lines: Lines) -> None:
    """An error line just above a passed test's verdict does not explain the check that fails further down."""
    first_failed = next((start_of(each) for each in candidates if _is_verdict(each)), 0)
    if not first_failed:
        return
    errors = [each for each in candidates if each.evidence.kind == "labelled" and not each.is_item]
    errors = [each for each in errors[:_MOST_ERRORS] if not _is_verdict(each)]
    shapes = {shape_of(each.trace.message) for each in errors if _is_above_pass(each, first_failed, lines)}
    for each in errors if shapes else ():
        if shape_of(each.trace.message) in shapes:
            each.evidence = each.evidence._replace(is_logged_by_passes=True)


def _is_verdict(each: Candidate) -> bool:
    kind = each.evidence.kind
    return kind == "check" or (kind == "labelled" and bool(_FAILED.match(each.trace.message)))


def _is_above_pass(error: Candidate, first_failed: int, lines: Lines) -> bool:
    below = lines.between(error.trace.line_end + 1, min(error.trace.line_end + BURST_LINES, first_failed))
    return any(_PASSED.search(line.text[-300:]) for line in below)

"""Errors that the output around them shows to tell little: those of passing tests, early tries and cleaning up."""

import re
from collections.abc import Iterator
from itertools import groupby

from mining.diagnosis.candidates import Candidate, start_of
from mining.diagnosis.evidence import BURST_LINES
from mining.diagnosis.messages import parts_in, parts_of
from mining.diagnosis.shapes import shape_of
from mining.text.lines import Line, Lines
from mining.traces.wording import tells_of_success

_PASSED = re.compile(r"(?:\.\.\. ?|\S  +|: )(?:ok|OK|PASS(?:ED)?|[Pp]assed)(?: \(.*\))?$|^\s*(?:✓|✔|ok \d|PASS:? )")
_FAILED = re.compile(r"\s*(?:[✗✖✘×]|not ok|\W*FAIL)")
_TRIES_AGAIN = re.compile(r"(?i)\b(?:retry(?:ing)?|try(?:ing)? again|waiting for)\b")
_IS_READY = re.compile(r"(?i)\bis (?:now )?(?:up|ready|healthy)\b")
_MOST_ERRORS = 200
_LAST_ERRORS = 30


def excuse_early_tries(candidates: list[Candidate], lines: Lines) -> None:
    """A script that polls or retries prints the same error until the first try that works."""
    errors = [each for each in candidates if each.evidence.kind == "labelled" and not each.is_item][-_MOST_ERRORS:]
    if not any(_is_tried_again(each, lines) for each in errors):
        return
    for _, group in groupby(errors, key=lambda each: shape_of(each.trace.message)):
        tries = list(group)
        if _is_tried_again(tries[0], lines) and _ends_well(tries[-1], lines):
            for each in tries:
                each.evidence = each.evidence._replace(excuse="it was tried again, and that worked")


def _is_tried_again(error: Candidate, lines: Lines) -> bool:
    return any(_TRIES_AGAIN.search(line.text, 0, 300) for line in _below(error, lines, 2))


def _ends_well(last_try: Candidate, lines: Lines) -> bool:
    """The first thing said after it, but for the next try, is a success."""
    said = (
        line.text for line in _below(last_try, lines, 4) if line.text and not _TRIES_AGAIN.search(line.text, 0, 300)
    )
    text = next(said, "")
    return tells_of_success(text) or bool(_IS_READY.search(text, 0, 300))


def _below(error: Candidate, lines: Lines, most: int) -> Iterator[Line]:
    return lines.between(error.trace.line_end + 1, error.trace.line_end + most)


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


def note_aftermath(candidates: list[Candidate], lines: Lines) -> None:
    """A script that has failed goes on to collect its results and clean up, and that fails too."""
    reason: Candidate | None = None
    ending: Candidate | None = None
    for each in candidates[-_LAST_ERRORS:]:
        said = each.evidence
        if said.excuse or each.test:
            continue
        if said.kind == "death" or (said.says_only_that and _is_just_above(reason, each)):
            ending = each
        elif _is_aftermath(each, ending, lines):
            each.evidence = said._replace(is_aftermath=True)
            ending = each if _is_just_above(ending, each) else None
        elif said.is_self_standing and said.kind != "complaint":
            reason = each


def _is_just_above(earlier: Candidate | None, later: Candidate) -> bool:
    return bool(earlier and earlier.step == later.step and start_of(later) - earlier.trace.line_end <= BURST_LINES)


def _is_aftermath(each: Candidate, ending: Candidate | None, lines: Lines) -> bool:
    said = each.evidence
    is_cancelled = said.kind == "follower" and said.has_stack and not each.trace.message
    is_slight = said.is_line or said.is_in_passing or is_cancelled
    if not (is_slight or ending) or said.is_final or each.target or each.identity.is_gpu or said.says_only_that:
        return False
    parts = parts_of(each.trace)
    # What a builder replays of its failed command is indented.
    if "missing_file" in parts and _is_just_above(ending, each) and not lines.at(start_of(each)).text.startswith(" "):
        return True
    if not is_slight or "clean_up" in parts:
        return is_slight
    above = lines.at(max(start_of(each) - 1, 1)).text
    return (is_cancelled or above.startswith(("+", "$"))) and is_clean_up(above)


def is_clean_up(text: str) -> bool:
    return "clean_up" in parts_in(text[:300])

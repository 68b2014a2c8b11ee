"""Catch2 and doctest: a failure for each failed assertion, in the test and section that the heading above it names."""

import re
from itertools import dropwhile, takewhile

from mining.text.lines import Line, Lines
from mining.traces.nearby import ahead, behind, frame_of, joined, spanning, stripped
from mining.traces.parser import Parsed, Parser, one

_ASSERTION = re.compile(
    r"(?P<file>(?:[A-Z]:)?[^\s:(]+)[:(](?P<line>\d{1,9})\)?: (?:FAILED:$|(?:FATAL )?ERROR: (?P<message>.+))"
)
_MESSAGE_END = re.compile(rf"$|[-=]{{5}}|{_ASSERTION.pattern}")
_MACROS = ("CHECK", "REQUIRE")
_DOTS, _DASHES, _EQUALS = (sign * 79 for sign in ".-=")
_DOCTESTS_HEADING = re.compile(
    r"\n(?:TEST CASE: |(?=Scenario: ))(?P<test>.+)(?P<subcases>(?:\n.+)*)(?:\n\nDEEPEST .+(?P<deepest>(?:\n.+)*))?"
)
_LONGEST_MESSAGE, _LONGEST_HEADING = 10, 20
_LONGEST_OUTPUT = 200_000
# Catch2 wraps a name so that it fits this width.
_WIDTH = 79


def _parse(lines: Lines, line: Line) -> Parsed | None:
    if not (found := _ASSERTION.match(stripped(line))):
        return None
    message = found["message"]
    names = _doctests_heading(lines, line) if message else _catch2s_heading(lines, line)
    # Other programs say "ERROR:" after a place too.
    if message and not names and not message.startswith(_MACROS):
        return None
    said = list(ahead(lines, line, _LONGEST_MESSAGE, _MESSAGE_END))
    trace = spanning(
        "catch2",
        line,
        max([line, *said]),
        message=joined([message, *(each.text for each in said)]),
        frames=[frame_of(found)],
        test_id=_test_id(*names) if names else None,
    )
    return one(trace, max([line, *said]), "fatal")


def _test_id(test: str, *sections: str) -> str:
    """The sections stand where pytest has a test's parameters."""
    return " ".join((f"{test} [{' / '.join(map(str.strip, sections))}]" if sections else test).split())


def _catch2s_heading(lines: Lines, line: Line) -> list[str]:
    """It stands between two rules of dashes, over the test's place and a rule of dots."""
    dots = _rule_above(lines, line, _DOTS, _EQUALS)
    above = dropwhile(lambda each: stripped(each) != _DASHES, behind(lines, dots, _LONGEST_HEADING) if dots else ())
    inside = list(takewhile(lambda each: stripped(each) != _DASHES, list(above)[1:]))[::-1]
    names: list[str] = []
    for before, each in zip([None, *inside], inside, strict=False):
        is_wrapped = before and len(before.text) + 1 + len(stripped(each).partition(" ")[0]) > _WIDTH
        if before and (is_wrapped or not each.text.startswith(" ")):
            names[-1] += f" {each.text}"
        else:
            names.append(each.text)
    return names


def _doctests_heading(lines: Lines, line: Line) -> list[str]:
    """It stands under a rule and the test's place. Subcases that have ended are listed below an empty line."""
    rule = _rule_above(lines, line, _EQUALS)
    below = "\n".join(map(stripped, ahead(lines, rule, _LONGEST_HEADING, _ASSERTION) if rule else ()))
    found = _DOCTESTS_HEADING.search(below)
    return [found["test"], *(found["deepest"] or found["subcases"]).split("\n")[1:]] if found else []


def _rule_above(lines: Lines, line: Line, rule: str, unless: str = "") -> Line | None:
    """The nearest one, unless that other rule is nearer."""
    end = lines.start_of(line.number)
    start = lines.data.rfind(rule.encode(), max(end - _LONGEST_OUTPUT, 0), end)
    is_ended = start >= 0 and unless and lines.data.find(unless.encode(), start, end) >= 0
    return None if start < 0 or is_ended else lines.at_offset(start)


ASSERTION = Parser("Catch2 and doctest", (r"\d\)?: (FAILED:|(FATAL )?ERROR: )",), _parse)

"""Finds the tests and builds that a tool brackets with an opening and a closing line, as `data/brackets.toml` lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from mining.assets import knowledge
from mining.outline.spans import Result, Span
from mining.records import Stage
from mining.text.lines import Lines
from mining.text.scanner import Numbers, Scanner
from mining.traces.python.unittest import test_id_of

_FILE = "outline/data/brackets.toml"
_NAME_CHARS = 300

Kind = Literal["test", "builder"]


@dataclass(frozen=True, kw_only=True)
class Bracket:
    kind: Kind
    name: str
    example: str
    example_result: Result
    opens: str
    passed: str = ""
    failed: str = ""
    until: str = ""
    result: Result = None
    stage: Stage | None = None

    def spans(self, lines: Lines, opens: Numbers, passed: Numbers, failed: Numbers, until: Numbers) -> Iterator[Span]:
        """Given the lines on which each of the four patterns matches."""
        if "<process>" in self.opens:
            yield from self._interleaved(lines, opens, passed, failed)
            return
        # The first of the lines that could end each span, and which kind of line that is.
        beyond = len(lines) + 1
        found_at = [np.searchsorted(marks, opens + 1) for marks in (until, opens)]
        found_at += [np.searchsorted(marks, opens) for marks in (passed, failed)]
        ends = [
            np.append(marks, beyond)[at] for marks, at in zip((until, opens, passed, failed), found_at, strict=True)
        ]
        kinds, lasts = np.argmin(ends, axis=0), np.min(ends, axis=0)
        results: tuple[Result, ...] = (self.result, self.result, "passed", "failed")
        # Most tests print nothing, and there may be a hundred thousand.
        has_output = (kinds < 2) | (lasts > opens)
        for first, last, kind in zip(*(each[has_output].tolist() for each in (opens, lasts, kinds)), strict=True):
            if found := re.search(self.opens, lines.at(first).text):
                yield Span(first, last - (kind < 2), self._named(found), results[kind], stage=self.stage)

    def _interleaved(self, lines: Lines, opens: Numbers, passed: Numbers, failed: Numbers) -> Iterator[Span]:
        patterns: dict[Result, tuple[str, Numbers]] = {
            None: (self.opens, opens),
            "passed": (self.passed, passed),
            "failed": (self.failed, failed),
        }
        marks = {number: result for result, (_, numbers) in patterns.items() for number in numbers.tolist()}
        running: dict[str, Span] = {}
        for number, result in sorted(marks.items()):
            found = re.search(patterns[result][0], lines.at(number).text)
            if found and not result:
                span = Span(number, len(lines), self._named(found), None, found["process"], self.stage)
                running.setdefault(found["process"], span)
            elif found and found["process"] in running:
                yield running.pop(found["process"])._replace(last=number, result=result)
        yield from running.values()

    def _named(self, opening: re.Match[str]) -> str:
        return test_id_of(opening["name"]) if self.kind == "test" else opening["name"][:_NAME_CHARS]


BRACKETS = [Bracket(kind=kind, **entry) for kind in get_args(Kind) for entry in knowledge(_FILE)[kind]]
_MARKS = ("opens", "passed", "failed", "until")
SCANNER = Scanner([list(filter(None, [getattr(bracket, mark)])) for bracket in BRACKETS for mark in _MARKS])


def bracketed(lines: Lines) -> dict[Kind, list[Span]]:
    spans: dict[Kind, list[Span]] = {"test": [], "builder": []}
    numbers, groups = lines.hits(SCANNER)
    owners, marks = np.divmod(groups, len(_MARKS))
    for at in sorted(set(owners[marks == 0].tolist())):
        found = (numbers[(owners == at) & (marks == mark)] for mark in range(len(_MARKS)))
        spans[BRACKETS[at].kind] += BRACKETS[at].spans(lines, *found)
    return spans

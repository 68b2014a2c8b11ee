"""Parsers for the formats that a few patterns describe. `data/formats/README.md` explains the fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile
from typing import Any, get_args

from mining.assets import knowledge
from mining.errors import FailmineError
from mining.records import Frame, Trace
from mining.text.lines import Line, Lines
from mining.traces.native.stacks import stack_below
from mining.traces.nearby import Found, ahead, first_match, frame_of, joined, spanning, stripped
from mining.traces.parser import Parsed, Parser, Says, Severity, one
from mining.traces.quoting import is_prose, is_quoted_code

_PATTERN_FIELDS = ("pattern", "prefix", "until", "continues", "frame", "through")
_MOST_CONTINUED_LINES = 6
_BEFORE_WORD = re.compile(r"[\s`]+")
_MOST_WORDS_BEFORE_TRIGGER = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class DeclaredFormat:
    name: str
    format: str
    triggers: list[str]
    pattern: re.Pattern[str]
    example: str
    prefix: re.Pattern[str] | None = None
    severity: Severity = "error"
    says: Says = "why"
    anywhere: bool = False
    error_type: str | None = None
    within: int = 0
    until: re.Pattern[str] | None = None
    below: tuple[re.Pattern[str], ...] = ()
    needs_below: bool = False
    continues: re.Pattern[str] | None = None
    frame: re.Pattern[str] | None = None
    needs_frame: bool = False
    stack_within: int = 0
    through: re.Pattern[str] | None = None
    detail: bool = False

    def parse(self, lines: Lines, line: Line) -> Parsed | None:
        heading = self.pattern.match(stripped(line)) or (self._after_other_text(line) if self.anywhere else None)
        stamp = self.prefix.search(line.prefix) if heading and self.prefix else heading
        if not heading or not stamp:
            return None
        body = list(self._body(lines, line))
        stated = next(filter(None, (first_match(pattern, body) for pattern in self.below)), None)
        if (self.needs_below and not stated) or (self.needs_frame and self.frame and not first_match(self.frame, body)):
            return None
        trace, last = self._trace(lines, line, body, [(line, stamp), (line, heading), *([stated] if stated else [])])
        says = "that" if self.below and not stated and trace.test_id else self.says
        is_mentioned = heading.start() and is_prose(lines, line, heading.start())
        return one(trace, last, "mentioned" if is_mentioned else self.severity, says)

    def _after_other_text(self, line: Line) -> re.Match[str] | None:
        """A program that dies in mid-line leaves its error behind whatever it was printing."""
        text = stripped(line)
        trigger = re.search("|".join(self.triggers), text)
        if not trigger or is_quoted_code(line):
            return None
        words = [word.end() for word in _BEFORE_WORD.finditer(text, 0, trigger.start())][-_MOST_WORDS_BEFORE_TRIGGER:]
        return next(filter(None, (self.pattern.match(text, start) for start in [*words, trigger.start()])), None)

    def _body(self, lines: Lines, line: Line) -> Iterator[Line]:
        below = ahead(lines, line, self.within, self.until)
        return takewhile(lambda each: not self.pattern.match(stripped(each)), below)

    def _trace(self, lines: Lines, line: Line, body: list[Line], matches: list[Found]) -> tuple[Trace, Line]:
        fields = {name: value for _, found in matches for name, value in found.groupdict().items() if value}
        error = matches[-1][0]
        continued = self._continued(lines, error)
        frames, last = self._frames(lines, body, continued[-1] if continued else error)
        if closing := self.through and first_match(self.through, body):
            last = max(last, closing[0])
        places = [frame_of(found) for _, found in matches if found.groupdict().get("file")]
        trace = spanning(
            self.format,
            line,
            last,
            error=error,
            error_type=fields.get("type", self.error_type),
            message=joined([fields.get("message"), *(each.text for each in continued)]),
            # A native stack starts in the logger or in abort(), so the reported place goes on top of it.
            frames=[*places[-1:], *frames] if self.stack_within else frames or places[-1:],
            detail=joined(each.text for each in body if self.detail and each <= last),
            test_id=".".join(fields[name].strip() for name in ("suite", "test") if name in fields) or None,
        )
        return trace, last

    def _continued(self, lines: Lines, error: Line) -> list[Line]:
        if not (pattern := self.continues):
            return []
        below = ahead(lines, error, _MOST_CONTINUED_LINES, self.pattern)
        return list(takewhile(lambda each: pattern.match(stripped(each)), below))

    def _frames(self, lines: Lines, body: list[Line], last: Line) -> tuple[list[Frame], Line]:
        """The stack, and the last line that belongs to the failure."""
        if self.frame:
            found = [(each, match) for each in body if (match := self.frame.match(stripped(each)))]
            return [frame_of(match) for _, match in found], max(last, found[-1][0]) if found else last
        stack = stack_below(lines, last, self.stack_within)[0] if self.stack_within else None
        return (stack.frames, stack.last) if stack else ([], last)


def declared_formats(topic: str) -> list[DeclaredFormat]:
    return [checked(_file(topic), entry) for entry in knowledge(_file(topic))["format"]]


def declared_parsers(topic: str) -> list[Parser]:
    return [_parser(_file(topic), entry) for entry in knowledge(_file(topic))["format"]]


def _file(topic: str) -> str:
    return f"traces/data/formats/{topic}.toml"


def _parser(file: str, entry: dict[str, Any]) -> Parser:
    """Its patterns are compiled when a text first has its trigger: all of them take a tenth of `explain`'s time."""
    declared = cache(partial(checked, file, entry))
    return Parser(entry["name"], tuple(entry["triggers"]), lambda lines, line: declared().parse(lines, line))


def checked(file: str, entry: dict[str, Any]) -> DeclaredFormat:
    """One entry of a data file, or an error that names it."""
    try:
        compiled: dict[str, Any] = {field: re.compile(entry[field]) for field in _PATTERN_FIELDS if field in entry}
        compiled["below"] = tuple(map(re.compile, entry.get("below", ())))
        declared = DeclaredFormat(**(entry | compiled))
    except (re.error, TypeError) as error:
        raise FailmineError(f"{file}: the format {entry.get('name')!r} is not valid: {error}") from error
    if declared.severity not in get_args(Severity) or declared.says not in get_args(Says):
        raise FailmineError(f"{file}: the format {declared.name!r} has an unknown `severity` or `says`")
    return declared

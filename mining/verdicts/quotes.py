"""The lines of an error's report that tell it from another with the same message: where it arose, and in what code."""

import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

from mining.text.lines import Line, Lines
from mining.traces.nearby import ahead, behind
from mining.traces.telling_lines import FORMAT
from mining.verdicts.records import Passage

PLACED = re.compile(r"\s*\S*\.\w+:\d+(?::\d+)?: (?!in |note)[^\s/\\]+ [^/\\]+")

_LONGEST_REPORT = 200
_PLACE = r"\s*(?P<file>(?:[A-Z]:)?[^\s:(]+\.\w+)(?P<line>(?::\d+)+|\([\d,]+\))?: +"
_DIAGNOSTIC = re.compile(rf"{_PLACE}(?:fatal )?(?P<label>error|warning|note)?")
_NOTE = re.compile(rf"(?:{_PLACE}|\s*)(?:note|help):")
_GUTTER = re.compile(r"[\s\d+]*\|")
# Buildkite's mark for "open this group" points at nothing.
_CARET = re.compile(r"[\s|~]*\^(?!\^\^ \+\+\+)")
_INCLUDED = re.compile(r"\s*(?:In file included )?from \S+:\d")
_NAMES_PLACE = re.compile(r'\w\.[A-Za-z]{1,4}(?::\d|", line \d)')
_PYTHON_FRAME = re.compile(r'\s*File "|\S+:\d+: in \S+$')
_LIBRARY = re.compile(r"(?:site|dist)-packages|(?i:lib[/\\]python)|node_modules|\s/usr/(?:lib|include|local)|/rustc/")
_LINK = re.compile(r"(?:E +|Caused by: )?[\w.$]*(?:Error|Exception)\b(?::|$)")
_CAPTURED = re.compile(r"-+ Captured ")


class Quote(NamedTuple):
    """A witness must have this line, word for word."""

    line: Line
    is_code: bool = True


def quotes_of(lines: Lines, error: Line, passage: Passage, *, is_steady: bool) -> Iterator[Quote]:
    """`error` is any copy of the passage's error line. `is_steady`: it arises at the same statement every time."""
    if passage.format == FORMAT and error.text.startswith(("diff ", "--- ")):
        yield from map(Quote, _changed_lines(lines, error))
    elif passage.format == "compiler":
        yield from map(Quote, (*_headings(lines, error), *_notes(lines, error)))
    elif PLACED.match(error.text):
        below = list(ahead(lines, error, max(passage.last - passage.error_line, 2 if passage.test else 4)))
        yield from map(Quote, _pointed_at(below)[:1])
        # A test that goes on after a failed check lists the next one under it.
        yield from (Quote(line, is_code=False) for line in below if passage.test and PLACED.match(line.text))
    if is_steady:
        yield from _trail(error, _report(lines, error, passage))


def _headings(lines: Lines, error: Line) -> Iterator[Line]:
    """Above its errors, GCC names their function, and the instantiations that led there."""
    own = _DIAGNOSTIC.match(error.text)
    for line in behind(lines, error, _LONGEST_REPORT) if own else ():
        found = _DIAGNOSTIC.match(line.text)
        if not found and not _GUTTER.match(line.text):
            return
        if found and not found["label"]:
            yield line
        is_other_error = found and found["label"] == "error"
        if found and own and (is_other_error or not found["line"] or (found["label"] and found["file"] != own["file"])):
            return


def _notes(lines: Lines, error: Line) -> list[Line]:
    """Below an error, a compiler shows the code, and adds notes or indented lines."""
    below = list(ahead(lines, error, _LONGEST_REPORT))
    code = _pointed_at(below) + [line for line in below[:1] if _GUTTER.match(line.text)]
    margin = _indent(error)

    def belongs(line: Line) -> bool:
        is_marked = any(mark.match(line.text) for mark in (_NOTE, _GUTTER, _CARET, _INCLUDED))
        return is_marked or line in code or _indent(line) > margin

    said = (line for line in takewhile(belongs, below) if not _INCLUDED.match(line.text))
    return [line for line in said if line in code or not (_GUTTER.match(line.text) or _CARET.match(line.text))]


def _pointed_at(report: list[Line]) -> list[Line]:
    """Another compiler's line may have come between the code and its caret. That has no margin."""
    marked = ((above, under) for above, under in pairwise(report) if _CARET.match(under.text))
    return [above for above, under in marked if _GUTTER.match(above.text) or not _GUTTER.match(under.text)]


def _report(lines: Lines, error: Line, passage: Passage) -> list[Line]:
    """Without the output that pytest captured. Of a further copy, only the stack is known, by its indentation."""

    def is_inside(line: Line) -> bool:
        if lines.source_number(error.number) != passage.error_line:
            return _indent(line) > _indent(error)
        return passage.first <= lines.source_number(line.number) <= passage.last

    above, below = (takewhile(is_inside, way(lines, error, _LONGEST_REPORT)) for way in (behind, ahead))
    return list(takewhile(lambda line: not _CAPTURED.match(line.text), [*reversed(list(above)), error, *below]))


def _trail(error: Line, report: list[Line]) -> Iterator[Quote]:
    """The statement that pytest marks, the other errors of a chain, and each place in the project's own code."""
    yield from [Quote(line) for line in report if line.text.startswith(">   ")][:1]
    for line, under in pairwise([*report, error]):
        is_place = _NAMES_PLACE.search(line.text) and not _LIBRARY.search(line.text)
        if line != error and (is_place or _LINK.match(line.text)):
            yield Quote(line, is_code=False)
        if is_place and _PYTHON_FRAME.match(line.text) and _indent(under) > _indent(line):
            yield Quote(under)


def _changed_lines(lines: Lines, header: Line) -> Iterator[Line]:
    hunks = dropwhile(lambda line: not line.text.startswith("@@"), ahead(lines, header, _LONGEST_REPORT))
    inside = takewhile(lambda line: line.text[:1] in "@+- \\" or line.text.startswith(("diff ", "index ")), hunks)
    return (line for line in inside if line.text.startswith(("+", "-")))


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())

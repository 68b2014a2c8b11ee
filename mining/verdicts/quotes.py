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
_CARET = re.compile(r"[\s|~]*\^")
_INCLUDED = re.compile(r"\s*(?:In file included )?from \S+:\d")
_FRAME = re.compile(r'\s*File "(?!<)|\S+:\d+: in \S+$')
_LIBRARY = re.compile(r"(?:site|dist)-packages|(?i:lib[/\\]python)")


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
        yield from map(Quote, _statements(lines, error, passage))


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
    code, margin = _pointed_at(below), _indent(error)

    def belongs(line: Line) -> bool:
        is_marked = any(mark.match(line.text) for mark in (_NOTE, _GUTTER, _CARET, _INCLUDED))
        return is_marked or line in code or _indent(line) > margin

    said = (line for line in takewhile(belongs, below) if not _INCLUDED.match(line.text))
    return [line for line in said if line in code or not (_GUTTER.match(line.text) or _CARET.match(line.text))]


def _pointed_at(report: list[Line]) -> list[Line]:
    """Another compiler's line may have come between the code and its caret. That has no margin."""
    marked = ((above, under) for above, under in pairwise(report) if _CARET.match(under.text))
    return [above for above, under in marked if _GUTTER.match(above.text) or not _GUTTER.match(under.text)]


def _statements(lines: Lines, error: Line, passage: Passage) -> Iterator[Line]:
    """The project's own frames in a Python stack, with their code. pytest marks the test's statement."""
    above = behind(lines, error, passage.error_line - passage.first if passage.test else _LONGEST_REPORT)
    stack = list(above if passage.test else takewhile(lambda line: _indent(line) > _indent(error), above))[::-1]
    yield from [line for line in stack if line.text.startswith(">   ")][:1]
    for frame, under in pairwise([*stack, error]):
        if _FRAME.match(frame.text) and not _LIBRARY.search(frame.text):
            yield from (frame, under) if _indent(under) > _indent(frame) else (frame,)


def _changed_lines(lines: Lines, header: Line) -> Iterator[Line]:
    hunks = dropwhile(lambda line: not line.text.startswith("@@"), ahead(lines, header, _LONGEST_REPORT))
    inside = takewhile(lambda line: line.text[:1] in "@+- \\" or line.text.startswith(("diff ", "index ")), hunks)
    return (line for line in inside if line.text.startswith(("+", "-")))


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())

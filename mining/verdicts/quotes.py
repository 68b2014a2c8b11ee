"""The lines of an error's report that tell it from another with the same message: where it arose, and in what code."""

import re
from collections.abc import Iterator
from itertools import chain, islice, pairwise, takewhile
from typing import Literal, NamedTuple

from mining.text.lines import Line, Lines
from mining.traces.nearby import ahead, behind
from mining.traces.python import doctest
from mining.verdicts.records import Passage
from mining.verdicts.wordings import wording_of

# What an error has in common with each run's: the statement at which it arises, or its whole message too.
Steadiness = Literal["statement", "message"] | None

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
_PYTHON_FRAME = re.compile(r'[\s|]*File "|\S+:\d+: in \S+$')
_LIBRARY = re.compile(r"(?:site|dist)-packages|(?i:lib[/\\]python)|node_modules|\s/usr/(?:lib|include|local)|/rustc/")
_LINK = re.compile(r"(?:E +|Caused by: )?[\w.$]*(?:Error|Exception)\b(?::|$)")
_VALUES = re.compile(
    r"dtype=|(?:array|tensor)\(|<shape>|<bytes>|\bb['\"]|<n>j?\]+[,)]*$|(?:(?:<n>|True|False)\]* *,[^,]*){2}"
)
_HAS_WORD = re.compile(r"(?!^E )(?<![\w<])[^\W\d]")
_HUNK = re.compile(r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_CAPTURED = re.compile(r"-+ Captured ")


class Quote(NamedTuple):
    """A witness must have this line, word for word."""

    line: Line
    is_code: bool = True


def quotes_of(lines: Lines, error: Line, passage: Passage, steadiness: Steadiness) -> Iterator[Quote]:
    """`error` is any copy of the passage's error line."""
    if passage.format == doctest.FORMAT:
        yield Quote(error)
    elif passage.format == "compiler":
        yield from map(Quote, (*_headings(lines, error), *_notes(lines, error)))
    elif PLACED.match(error.text):
        below = list(ahead(lines, error, max(passage.last - passage.error_line, 2 if passage.test else 4)))
        yield from map(Quote, _pointed_at(below)[:1])
        # A test that goes on after a failed check lists the next one under it.
        yield from (Quote(line, is_code=False) for line in below if passage.test and PLACED.match(line.text))
    if not steadiness:
        return
    report = _report(lines, error, passage)
    yield from _trail(error, report)
    if steadiness == "message" and passage.format != "compiler":
        yield from _message([line for line in report if line > error], passage)


def changed_lines(lines: Lines, hunk: Line) -> Iterator[Quote]:
    """What a diff takes out and puts in, and the name of its file."""
    named = (line for line in behind(lines, hunk, 1) if line.text.startswith("+++ "))
    yield from (Quote(line, is_code=False) for line in named)
    found = _HUNK.search(hunk.text)
    # A shell's trace below it starts with a plus too, so its stated length decides. A line of context counts twice.
    left = sum(int(length or 1) for length in found.groups()) if found else 0
    for line in takewhile(lambda line: line.text[:1] in "+- \\", lines.after(hunk)):
        if left <= 0:
            return
        if line.text.startswith(("+", "-")):
            yield Quote(line)
        left -= {"+": 1, "-": 1, "\\": 0}.get(line.text[:1], 2)


def head_of(lines: Lines, line: Line) -> Line:
    """The line that it goes on from, as quoted code or by its indentation; else itself."""
    under = next(lines.after(line), line)
    for each in islice(chain([line], lines.before(line)), _LONGEST_REPORT):
        is_code = _CARET.match(under.text) or _GUTTER.match(each.text)
        if not (is_code or each.text[:1] in "+- \t") or _DIAGNOSTIC.match(each.text):
            return each
        under = each
    return line


def _headings(lines: Lines, error: Line) -> Iterator[Line]:
    """Above its errors, GCC names their function, and the instantiations that led there. Warnings may lie between."""
    if not (own := _DIAGNOSTIC.match(error.text)):
        return
    for line in behind(lines, error, _LONGEST_REPORT):
        if _GUTTER.match(line.text):
            continue
        found = _DIAGNOSTIC.match(line.text)
        if not found or found["label"] == "error" or (found["label"] == "warning" and found["file"] != own["file"]):
            return
        if not found["label"]:
            yield line
        if not found["line"]:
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

    most = max(passage.last - passage.first, _LONGEST_REPORT)
    above, below = (takewhile(is_inside, way(lines, error, most)) for way in (behind, ahead))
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


def _message(below: list[Line], passage: Passage) -> Iterator[Quote]:
    """The rest of it, but for arrays, which are wrapped by their values. gtest's report holds the test's output too."""
    said = takewhile(lambda line: line.text or passage.format != "gtest", below)
    for line in takewhile(lambda line: not _NAMES_PLACE.search(line.text), said):
        words = wording_of(line.text, False).words
        if _HAS_WORD.search(words) and not _VALUES.search(words):
            yield Quote(line, is_code=False)


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip(" \t|"))

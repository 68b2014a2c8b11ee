"""Finds the lines of a failed step that say more than its mined errors do, and so need a witness of their own."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from mining.assets import knowledge
from mining.diagnosis.shapes import likeness, shape_of, words_in
from mining.outline.outline import Outline
from mining.outline.spans import Span, Spans
from mining.text.lines import Line, Lines
from mining.traces import wording
from mining.traces.counts import count_in
from mining.traces.findings import FINDING
from mining.traces.nearby import ahead
from mining.traces.python.pytest_runs import pytest_runs
from mining.traces.telling_lines import FORMAT, WARNINGS, complains, kind_of, telling_lines
from mining.verdicts.quotes import PLACED, Quote, Steadiness, changed_lines, head_of, quotes_of
from mining.verdicts.records import Passage
from mining.verdicts.wordings import Wordings

# An unknown tool may word its next failure in any way. It prints it beside the last one, or as it ends.
_BESIDE_LINES, _CLOSING_LINES, _LATE_LINES = 5, 10, 100
_MOST_COPIES, _SUMMED_UP_WITHIN = 200, 1000
_VERDICTS = ("mismatch", "finding", "error", "check")
_BAD_WORDS = "|".join(knowledge("verdicts/data/closing_lines.toml")["bad_words"].split())
# One report of theirs lists all that is missing.
_LISTING_FORMATS = ("linker", "cmake")
_BAD_RESULT = re.compile(rf"\s(?:TIMEOUT|CRASH|UNRESOLVED)\s|(?i:(?<![\w./'-])(?:{_BAD_WORDS})(?![\w/=-]|\.\w))")
_LIST_HEADING = re.compile(rf"(?i)\b(?:not|fail\w*|{_BAD_WORDS})\b[\w ]*:$")
_ASIDE = [re.compile(pattern) for pattern, _ in knowledge("verdicts/data/closing_lines.toml")["asides"]]
_TOOL = re.compile(r"^\S+: ")
_LABELLED_WARNING = re.compile(r"(?:^|: )warning: ")
_ON_WARNINGS = re.compile(r"(?i)\bwarnings?\b")
_NAME = re.compile(r"\w+")
# After a plain word, a number is more often an id.
_COUNT = re.compile(
    rb"(?im)(?:^[^\w\n]*|[:,;] +|\b(?:found|with|after) )(\d{1,4}) ((?:[a-z()]+ ){0,2}"
    rb"(?:not\b|fail|error|regress|missing|broken|wrong|leak|mismatch|timed|crash))"
)
_HUNK = "@@ -"


class Count(NamedTuple):
    """So many things went wrong, by all the lines that say so in these words. `line` is the last of them."""

    words: str
    number: int
    line: Line


class Suspects:
    """The passages count lines as the document does."""

    def __init__(self, lines: Lines, passages: Sequence[Passage]) -> None:
        self._lines, self.wordings = lines, Wordings(lines)
        self._outline = Outline(lines, [], pytest_runs(lines), (), lines.source)
        failed = self._outline.failed_parts
        self._steps = [(step.first, step.exit or step.last) if step else (1, len(lines)) for step in failed]
        # Of an error in no known format, only its own line has been compared.
        self._covered = Spans(
            Span(*((each.error_line,) * 2 if each.format == FORMAT else (each.first, each.last)), "", None)
            for each in passages
        )
        self._survived = Spans(Span(each.first, each.last, "", None) for each in passages if each.role == "survived")
        self._named = sum(each.role in ("cause", "victim") for each in passages)
        self._tests = {_short_name(each.test) for each in passages if each.test}
        # A compilation's second error may be a second fault.
        causes = (
            each for each in passages if each.role == "cause" or (each.role, each.format) == ("victim", "compiler")
        )
        self._causes = [(each, self._line(each.error_line)) for each in causes if each.error_line]
        self._fails_on_warnings = any(
            cause.format == FINDING or (cause.format == FORMAT and _ON_WARNINGS.search(line.text))
            for cause, line in self._causes
        )

    def lines(self, *, is_alike: bool) -> Iterator[Line]:
        """A witness must have a line like each of these."""
        told = [each for step in self._steps for each in telling_lines(self._lines, *step)[0]]
        labelled = (line for line, kind in told if kind in _VERDICTS and kind_of(line, self._lines) == kind)
        yield from filter(self._is_open, labelled)
        if not is_alike:
            return
        others = [each.line for each in told] + [line for line in self._late() if _BAD_RESULT.search(line.text)]
        others += (
            line for step in self._steps for line in self._closing(*step) if len(words_in(shape_of(line.text))) > 1
        )
        others += self._beside_unknown_errors()
        for cause, error in self._causes:
            if cause.format in _LISTING_FORMATS:
                last = error.number + cause.last - cause.error_line + _BESIDE_LINES
                yield from filter(self._may_tell, self._lines.between(error.number + 1, last))
            elif cause.format != FORMAT:
                yield from (line for line in self._rest_of_message(cause, error) if complains(line.text))
        yield from filter(self._may_tell, filter(self._is_open, others))

    def counts(self) -> Iterator[Count]:
        """Those that the mined errors do not reach."""
        beyond = (each for each in counts_in(self._lines) if each.number > self._named and self._may_tell(each.line))
        return (each for each in beyond if self._is_in_step(each.line) and self._is_open(each.line))

    def loose_quotes(self) -> Iterator[Quote]:
        """Outside the errors' reports: what is said of a place in the code, listed as bad, or changed by a diff."""
        headings = (line for line in self._late() if _LIST_HEADING.search(line.text) and not _is_aside(line))
        for heading in filter(self._is_open, headings):
            listed = takewhile(lambda line: line.text.startswith((" ", "\t")), ahead(self._lines, heading, _LATE_LINES))
            yield from (Quote(line, is_code=False) for line in listed if self._is_open(line))
        # Beside an unknown tool's error, a line that is the only one of its kind may name what failed.
        for line in filter(self._may_tell, filter(self._is_open, self._beside_unknown_errors())):
            if not any(islice(likeness(line.text).lines_in(self._lines), 1, None)):
                yield Quote(line, is_code=False)
        placed = (line for line in self._late() if PLACED.fullmatch(line.text))
        yield from (Quote(line, is_code=False) for line in placed if self._is_open(line) and self._may_tell(line))
        for hunk in filter(self._is_open, filter(self._is_in_step, self._holding(_HUNK))):
            yield from changed_lines(self._lines, hunk)

    def quotes(self, steady: Mapping[int, Steadiness]) -> Iterator[Quote]:
        """From the reports of the errors on these lines."""
        for cause, error in self._reported(steady):
            for copy in self._copies(cause, error):
                yield from quotes_of(self._lines, copy, cause, steady.get(cause.error_line))

    def about_files(self, error_lines: Collection[int], files: Iterable[str]) -> Iterator[Line]:
        """The lines of those errors that name a path. Some linters give a finding's file on a line of its own."""
        yield from (line for file in files for line in self._holding(file) if len(line.text.split()) <= 2)
        for cause, error in self._reported(error_lines):
            said = (*self._copies(cause, error), *self._rest_of_message(cause, error))
            yield from (line for line in said if "/" in line.text or "\\" in line.text)

    def _beside_unknown_errors(self) -> Iterator[Line]:
        for cause, error in self._causes:
            if cause.format == FORMAT:
                yield from self._lines.between(error.number - _BESIDE_LINES, error.number + _BESIDE_LINES)

    def _reported(self, error_lines: Collection[int]) -> Iterator[tuple[Passage, Line]]:
        """A compiler's errors count wherever they are: a verdict takes those of one wording and file for one cause."""
        return (
            (each, line) for each, line in self._causes if each.error_line in error_lines or each.format == "compiler"
        )

    def _copies(self, cause: Passage, error: Line) -> list[Line]:
        """Mining keeps only the first copy of an error. The others may be about another folder or instantiation."""
        like = () if cause.test else self.wordings.like(error.text)[:_MOST_COPIES]
        live = (line for line in like if not self._survived.around(self._lines.source_number(line.number)))
        return [error, *(line for line in live if self._is_in_step(line) and not self._is_in_what_passed(line))]

    def _rest_of_message(self, cause: Passage, error: Line) -> Iterator[Line]:
        """Only its first line has been compared. A test's report goes on with the test's own output."""
        rest = self._lines.between(error.number + 1, error.number + min(cause.last - cause.error_line, _BESIDE_LINES))
        return takewhile(lambda line: line.text.startswith("E ") or not cause.test, rest)

    def _line(self, source_number: int) -> Line:
        return self._lines.at(min(self._lines.numbers_from(source_number), default=len(self._lines)))

    def _holding(self, text: str) -> Iterator[Line]:
        return map(self._lines.at, self._lines.numbers_holding(text.encode()))

    def _late(self) -> Iterator[Line]:
        for first, last in self._steps:
            yield from self._lines.between(max(first, last - _LATE_LINES), last)

    def _closing(self, first: int, last: int) -> Iterator[Line]:
        """What follows the last error, or the count with which its tool ended."""
        backwards = (line for line in map(self._lines.at, range(last, first - 1, -1)) if line.text.strip())
        after = takewhile(lambda line: not (self._is_covered(line) or is_count(line, self._lines)), backwards)
        return islice(after, _CLOSING_LINES)

    def _may_tell(self, line: Line) -> bool:
        text, kind = line.text, kind_of(line, self._lines)
        # A sentence that ends in a semicolon is no source code.
        is_noise = kind == "noise" and not (text.endswith(";") and wording.is_statement(text))
        is_aside = is_noise or kind == "advice" or line.level == "info" or "notice" in line.prefix
        if is_aside or _is_aside(line):
            return False
        head = head_of(self._lines, line).text
        is_warning = kind in WARNINGS or _ON_WARNINGS.search(text) or _LABELLED_WARNING.search(head)
        if head.startswith(_HUNK) or (is_warning and not self._fails_on_warnings):
            return False
        said = _TOOL.sub("", text)
        return wording.has_words(text) and not (wording.narrates(said) or wording.recounts(said))

    def _is_covered(self, line: Line) -> bool:
        return bool(self._covered.around(self._lines.source_number(line.number)))

    def _is_in_step(self, line: Line) -> bool:
        return any(first <= line.number <= last for first, last in self._steps)

    def _is_open(self, line: Line) -> bool:
        # A runner's report on its last test may run on into a plugin's verdict on the whole run.
        is_covered = self._is_covered(line) and not (line.text.startswith("FAIL ") and self._tests)
        words = _NAME.findall(line.text)
        names_test = not self._tests.isdisjoint([*zip(words), *pairwise(words)])
        return not (is_covered or names_test or self._is_in_what_passed(line))

    def _is_in_what_passed(self, line: Line) -> bool:
        outline = self._outline
        around = outline.outputs.around(line.number, line.process) + outline.builders.around(line.number, line.process)
        return any(span.result == "passed" for span in around)


def counts_in(lines: Lines) -> Iterator[Count]:
    """In the log's end, where tools sum up."""
    counts: dict[str, Count] = {}
    for found in _COUNT.finditer(lines.data, lines.start_of(len(lines) - _SUMMED_UP_WITHIN)):
        words, line = found[2].decode().lower().replace("s ", " "), lines.at_offset(found.end(1))
        counts[words] = Count(words, int(found[1]) + (counts[words].number if words in counts else 0), line)
    return iter(counts.values())


def is_count(line: Line, lines: Lines) -> bool:
    return kind_of(line, lines) == "summary" and count_in(line.text) > 0


def _is_aside(line: Line) -> bool:
    return any(aside.search(line.text) for aside in _ASIDE)


def _short_name(test_id: str) -> tuple[str, ...]:
    """What other lines call a test: its function, or the last two words of a name that is a sentence."""
    name = re.split(r" ?\[| \(", test_id)[0]
    return tuple(_NAME.findall(name)[-2 if " " in name else -1 :])

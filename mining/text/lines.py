"""A document as clean lines, each with the prefix that it had and the process that wrote it.

Clean lines are numbered from 1. One line of the document gives several where it has bare CRs or a folded stack, and
`source_number` leads back to the document's own numbers.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from mining.records import Limits
from mining.text import margins, unfolding
from mining.text.line_starts import line_starts
from mining.text.markup import without_broken_colours, without_control_codes, without_markup
from mining.text.prefixes import Level, Prefixes, level_in, prefixes
from mining.text.redaction import redact_utf8
from mining.text.scanner import Numbers, Scanner, combined

# How many lines of other processes may lie between two lines of one.
LONGEST_INTERRUPTION = 200
CUT_MARK = " [...] "
_LINE_CHARS = Limits().line_chars
_MOST_ANCHORS = 200
_MOST_INDENTED = 2000
_FOLDED, _COLOURED, _RESET, _MARKED_UP, _ANCHOR, _REPLAYED = range(6)


class Line(NamedTuple):
    """One clean line. Lines compare by their place in the text."""

    number: int
    # Indentation is kept; trailing space is not.
    text: str
    prefix: str = ""
    # The rank, worker or container that the prefix names; "" where it names none.
    process: str = ""

    @property
    def level(self) -> Level:
        return level_in(self.prefix)


def read_log(text: str | bytes, line_chars: int = _LINE_CHARS) -> "Lines":
    """A program's output. Markup is left alone: `test_escape[<b>]` is a test's name."""
    data, learnt = margins.without_margins(b"\n" + without_control_codes(unfolding.unwrapped(_utf8(text))))
    return _read(data, learnt, line_chars, is_report=False)


def read_report(text: str | bytes, line_chars: int = _LINE_CHARS) -> "Lines":
    """What a person wrote, with the output that they pasted."""
    return _read(b"\n" + without_control_codes(_utf8(text)), (), line_chars, is_report=True)


def read_quoted(text: str) -> "Lines":
    """A passage of clean lines that holds lines of its own, as a message may hold a traceback."""
    return Lines(b"\n" + _utf8(text), prefixes(), _LINE_CHARS, is_report=False)


class Lines:
    """Get one from the functions above."""

    def __init__(self, data: bytes, known: Prefixes, line_chars: int, *, is_report: bool) -> None:
        self.is_report = is_report
        # With its prefixes and the document's own line numbers.
        self.source = data[1:]
        self._known, self._line_chars = known, line_chars
        self._continuing = _lines_after_returns(data)
        self.has_parts = bool(self._continuing)
        parts = known.at_line_starts.split(data.replace(b"\r", b"\n"))
        self._prefixes, rests = parts[1::2], parts[::2]
        self.data = b"\n".join(rests)[1:] if self._prefixes or self._continuing else self.source
        self._starts = line_starts(self.data)
        self._start_of = self._starts.data.__getitem__
        self._count = len(self._starts) - 1
        self._prefixed = self.numbers_at(np.cumsum(np.fromiter(map(len, rests), np.int64, len(rests)) + 1)[:-1] - 1)
        self._prefixed_numbers: list[int] = self._prefixed.tolist()
        self._prefix_of = dict(zip(self._prefixed_numbers, self._prefixes, strict=True))
        self._read: dict[int, Line] = {}
        self._scanned: dict[Scanner, tuple[Numbers, Numbers]] = {}

    def __len__(self) -> int:
        return self._count

    def at(self, number: int) -> Line:
        line = self._read.get(number)
        if line is None:
            text = self.data[self._start_of(number - 1) : self._start_of(number) - 1].decode(errors="replace").rstrip()
            if len(text) > self._line_chars:
                # Errors get glued to the end of progress bars.
                half = self._line_chars // 2
                text = text[:half] + CUT_MARK + text[len(text) - half :]
            prefix = self._prefix_of[number].decode(errors="replace") if number in self._prefix_of else ""
            line = self._read[number] = Line(number, text, prefix, prefix and self._known.split(prefix)[1])
        return line

    def passage(self, first: int, last: int) -> str:
        """Every process's lines from `first` to `last`, as one string."""
        return self.data[self.start_of(first) : self.end_of(last)].decode(errors="replace")

    def holds(self, words: bytes, first: int, last: int) -> bool:
        """Whether any process's lines from `first` to `last` have the words. It is much quicker than reading them."""
        return self.data.find(words, self.start_of(first), self.end_of(last)) >= 0

    def start_of(self, number: int) -> int:
        """The offset into `data` of the line's first byte."""
        return self._start_of(min(max(number, 1), self._count) - 1)

    def end_of(self, number: int) -> int:
        """The offset into `data` of the line's break."""
        return self._start_of(min(number, self._count)) - 1

    def numbers_at(self, offsets: list[int] | Numbers) -> Numbers:
        """The line that holds each offset into `data`."""
        return np.searchsorted(self._starts, offsets, side="right")

    def at_offset(self, offset: int) -> Line:
        """The line that holds this offset into `data`."""
        return self.at(int(self.numbers_at([offset])[0]))

    def numbers_holding(self, *pieces: bytes) -> list[int]:
        """The lines whose text has any of these, in order."""
        offsets = [found.start() for piece in pieces for found in re.finditer(re.escape(piece), self.data)]
        return sorted(set(self.numbers_at(offsets).tolist()))

    def scan_for(self, *scanners: Scanner) -> None:
        """Makes one pass over the text for all of them, which `hits` then answers from."""
        numbers, groups = self.hits(combined(scanners))
        for scanner in scanners:
            own = (groups >= 0) & (groups < scanner.groups)
            self._scanned[scanner] = numbers[own], groups[own]
            groups = groups - scanner.groups

    def hits(self, scanner: Scanner, first: int = 1, last: int | None = None) -> tuple[Numbers, Numbers]:
        """The lines whose text or prefix matches, each beside a group that does; sorted, each pair once."""
        last = last or self._count
        if scanned := self._scanned.get(scanner):
            within = slice(*np.searchsorted(scanned[0], [first, last + 1]).tolist())
            return scanned[0][within], scanned[1][within]
        start = self.start_of(first)
        offsets, groups = scanner.matches(self.data[start : self.end_of(last) + 1])
        pairs = self.numbers_at(offsets + start) * scanner.groups + groups
        low, high = np.searchsorted(self._prefixed, [first, last + 1]).tolist()
        if low < high:
            joined = b"\n".join(self._prefixes[low:high])
            offsets, groups = scanner.matches(joined)
            numbers = self._prefixed[np.searchsorted(line_starts(joined), offsets, side="right") + low - 1]
            pairs = np.append(pairs, numbers * scanner.groups + groups)
        pairs.sort()
        is_first = np.ones(len(pairs), bool)
        is_first[1:] = pairs[1:] != pairs[:-1]
        return np.divmod(pairs[is_first], scanner.groups)

    def with_prefixes(self) -> Iterator[Line]:
        return map(self.at, self._prefixed_numbers)

    def has_prefix_between(self, first: int, last: int) -> bool:
        at = bisect_left(self._prefixed_numbers, first)
        return at < len(self._prefixed_numbers) and self._prefixed_numbers[at] <= last

    def between(self, first: int, last: int) -> Iterator[Line]:
        """Every process's lines from `first` to `last`, as far as the text has them."""
        return map(self.at, range(max(first, 1), min(last, self._count) + 1))

    def after(self, line: Line) -> Iterator[Line]:
        """The following lines, without those that another process wrote."""
        return self._of_process(line.process, self.between(line.number + 1, self._count))

    def before(self, line: Line) -> Iterator[Line]:
        """The preceding lines, nearest first, without those that another process wrote."""
        return self._of_process(line.process, map(self.at, range(line.number - 1, 0, -1)))

    def _of_process(self, process: str, lines: Iterator[Line]) -> Iterator[Line]:
        # A parent's lines stay in: many loggers stamp only the first line of a message.
        skipped = 0
        for line in lines:
            if process.startswith(line.process):
                skipped = 0
                yield line
            elif (skipped := skipped + 1) > LONGEST_INTERRUPTION:
                return

    def written_by(self, process: str, after: int, before: int) -> int:
        """How many of the document's lines between these two a process and its children wrote."""
        # A document whose lines end in bare CRs is all line 1.
        if not process and self.source_number(self._count - 1) > 1:
            return self.source_number(before) - self.source_number(after) - 1
        if not process:
            return before - after - 1
        numbers = self._numbers_by_process.get(process, [])
        return bisect_left(numbers, before) - bisect_right(numbers, after)

    def flush_left_between(self, after: int, before: int) -> int:
        """How many lines between these two are neither indented nor empty. In a very long stretch, all count."""
        count = self.written_by("", after, before)
        if count <= 0 or count > _MOST_INDENTED:
            return count
        start, end = self.end_of(after), self.end_of(before - 1) + 1
        return count - sum(self.data.count(opening, start, end) for opening in (b"\n ", b"\n\t", b"\n\n"))

    def source_number(self, number: int) -> int:
        """The line of the document, split on LF only, that a clean line comes from."""
        return number - bisect_right(self._continuing, number)

    def numbers_from(self, source_number: int) -> range:
        """The clean lines that one line of the document became."""
        numbers = range(1, self._count + 1)
        first = bisect_left(numbers, source_number, key=self.source_number)
        return numbers[first : bisect_right(numbers, source_number, key=self.source_number)]

    def text_at(self, source_number: int) -> str:
        """The clean text of one line of the document."""
        return " ".join(line.text for line in map(self.at, self.numbers_from(source_number)) if line.text)

    def source_passage(self, first: int, last: int) -> str:
        """The document's own lines from `first` to `last`, with their prefixes but not its margin."""
        starts = self._source_starts
        first, last = min(first, len(starts) - 1), min(last, len(starts) - 1)
        return self.source[starts[first - 1] : starts[last] - 1].decode(errors="replace")

    @cached_property
    def _source_starts(self) -> Numbers:
        return line_starts(self.source)

    @cached_property
    def _numbers_by_process(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = defaultdict(list)
        for number, prefix in self._prefix_of.items():
            process = self._known.split(prefix.decode(errors="replace"))[1]
            while process:
                numbers[process].append(number)
                process = process[: process.rfind(" ", 0, -1) + 1]
        return numbers


def are_related(process: str, other: str) -> bool:
    """Whether they are one process, or one started the other."""
    return process.startswith(other) or other.startswith(process)


def _read(data: bytes, learnt: tuple[str, ...], line_chars: int, *, is_report: bool) -> Lines:
    offsets, kinds = _damage(is_report).matches(data)
    if _REPLAYED in kinds and not is_report:
        learnt = (*learnt, margins.REPLAY_PREFIX)
    known = prefixes(learnt, quoting=is_report)
    if local := margins.local_margins(_anchors(data, offsets[kinds == _ANCHOR], known)):
        known = prefixes((*learnt, *local), quoting=is_report)
    # In a log, "[1m" is a colour only if something resets it: it could be a test's parameter.
    is_coloured = is_report or _RESET in kinds
    wanted = (kinds == _FOLDED) | ((kinds == _COLOURED) & is_coloured) | (kinds == _MARKED_UP)
    pieces, end = [], 0
    for offset in np.sort(offsets[wanted]).tolist():
        if offset >= end:
            start = data.rfind(b"\n", 0, offset) + 1
            pieces.append(data[end:start])
            end = _end_of_line(data, offset)
            drawn = data[start:end].decode(errors="replace").split("\r")
            mended = (_mended(each, known, is_coloured=is_coloured, is_report=is_report) for each in drawn)
            pieces.append("\r".join(mended).encode())
    # Cleaning can lay a secret bare, and all that is shown of a failure comes from these lines.
    return Lines(redact_utf8(b"".join([*pieces, data[end:]])), known, line_chars, is_report=is_report)


@cache
def _damage(is_report: bool) -> Scanner:
    anchors = (r"[^\s] ?Traceback \(most", r'[^\s]   File "')
    markup = [r"[<&`]|\{[a-z{]|\*\*"] if is_report else []
    colours, resets = [r"\[(\d+[;m]|0?K)"], [r"\[(0|00|39|22)m|\[0K"]
    return Scanner([unfolding.TRIGGERS, colours, resets, markup, anchors, [margins.REPLAYED]])


def _anchors(data: bytes, offsets: Numbers, known: Prefixes) -> Iterator[tuple[str, str]]:
    """Lines of tracebacks that something leads, each with the line under it, both without the prefixes known so far."""
    for offset in islice(offsets[:: len(offsets) // _MOST_ANCHORS + 1].tolist(), _MOST_ANCHORS):
        end = _end_of_line(data, offset)
        start = max(data.rfind(b"\n", 0, offset) + 1, offset - 1000)
        line, below = data[start : offset + 1], data[end + 1 : end + 500].lstrip(b"\n").partition(b"\n")[0]
        yield known.split(line.decode(errors="replace"))[2], known.split(below.decode(errors="replace"))[2]


def _mended(text: str, known: Prefixes, *, is_coloured: bool, is_report: bool) -> str:
    """The line without markup, with a CR wherever it should break. Each part keeps the line's prefix."""
    prefix, _, rest = known.split(without_broken_colours(text) if is_coloured else text)
    parts = unfolding.unfolded(rest)
    return "\r".join(prefix + (without_markup(part) if is_report else part) for part in parts)


def _utf8(text: str | bytes) -> bytes:
    return text.encode(errors="replace") if isinstance(text, str) else text


def _end_of_line(data: bytes, offset: int) -> int:
    end = data.find(b"\n", offset)
    return end if end >= 0 else len(data)


def _lines_after_returns(data: bytes) -> list[int]:
    """The numbers of the clean lines that a bare CR starts. `data` starts with a line break."""
    if b"\r" not in data:
        return []
    codes = np.frombuffer(data, dtype=np.uint8)
    breaks = codes[np.flatnonzero(codes <= ord("\r"))]
    breaks = breaks[(breaks == ord("\n")) | (breaks == ord("\r"))]
    return list((np.flatnonzero(breaks == ord("\r")) + 1).tolist())

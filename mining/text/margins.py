"""Learns the prefixes that no list can know from their repetition: on nearly every line, or all along a traceback."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from mining.text.line_starts import without_line_starts
from mining.text.prefixes import listed_patterns, prefixes

_MOST_MARGINS = 3
_SAMPLED_LINES = 48
_HEAD_BYTES = 240
_FEWEST_LINES = 4
_SHARE_OF_LINES = 0.9
_MOST_PROCESSES = 64
_MOST_LOCAL_MARGINS = 8

_TOKEN = re.compile(r"[A-Za-z0-9]+| +|.")
_NUMBER = r"[A-Za-z]*+\d[A-Za-z0-9]*+"
_NAME = r"[A-Za-z0-9]++"
_STREAM = "std(?:out|err)"
_SPACES = " ++"
_IN_CLOCK = re.compile(r"\d:\d\d|\d\.\d{3}")
_TIME = re.compile(r"\d\d:\d\d:\d\d|\d\.\d{3}|\d{10}")
# The tool's own words, which parsers need: an error, a sanitizer's or debugger's mark, or pytest's "E".
_NO_MARGIN = re.compile(
    r"(?i)(?<!std)err|fail|fatal|exception|warn|nvrm|amdgpu|^\W*$|^=+\d*=+|^\W*(?:e|at|frame|#\d+|\[bt\])(?: |$)"
    # A measured value is no time.
    r"| = \d+\.\d"
)
_ONLY_MARKS = re.compile(r" ?[|>:]+")
_ANCHOR = re.compile(r'(.{1,200}?)(?: ?Traceback \(most| {3}File ")')
# BuildKit replays a failed step under a rule, each line led by its seconds.
REPLAYED = r"\n------\n > [^\n]*:\n\d+\.\d+ "
REPLAY_PREFIX = r"\d{1,5}\.\d{1,3}(?: |$)"


class Margin(NamedTuple):
    pattern: str
    # It names a process, which its groups capture, or may give a level. So it stays with its line.
    is_kept: bool = False


def without_margins(data: bytes) -> tuple[bytes, tuple[str, ...]]:
    """A log without what leads nearly all its lines, and the learnt prefixes that are still to be taken off.

    `data` starts with a line break.
    """
    learnt: list[str] = []
    for _ in range(_MOST_MARGINS):
        heads = _sample(data)
        margin = _stamp_of(heads) or _repeated_in(heads, data)
        if not margin:
            break
        if margin.is_kept:
            learnt.append(margin.pattern)
            break
        data = without_line_starts(data, re.compile(margin.pattern.encode(), re.MULTILINE), heads)
    return data, tuple(learnt)


def local_margins(pairs: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """The patterns of what leads both a line of a traceback and the line under it."""
    found: dict[str, None] = {}
    for line, below in pairs:
        anchor = _ANCHOR.match(line)
        margin = anchor[1].rstrip() if anchor else ""
        if not _NO_MARGIN.search(margin) or _TIME.search(margin):
            pattern = re.sub(r"\d+", r"\\d++", re.escape(margin)) + "(?: |$)"
            if re.match(pattern, below):
                found[pattern] = None
        if len(found) == _MOST_LOCAL_MARGINS:
            break
    return tuple(found)


def _sample(data: bytes) -> list[str]:
    """The starts of lines from all over the text, and of its last ones, where a failure would be."""
    step = max(len(data) // _SAMPLED_LINES, 1)
    starts = {data.find(b"\n", at) + 1 for at in range(0, len(data), step)}
    end = len(data)
    for _ in range(_SAMPLED_LINES // 2):
        starts.add((end := max(data.rfind(b"\n", 0, end), 0)) + 1)
    heads = (data[start : start + _HEAD_BYTES].partition(b"\n")[0] for start in sorted(starts - {0}))
    return [head.decode(errors="ignore") for head in heads if head]


def _stamp_of(heads: list[str]) -> Margin | None:
    for pattern in listed_patterns("stamps"):
        if 2 * sum(map(bool, map(re.compile(pattern).match, heads))) > len(heads):
            return Margin(pattern)
    return None


def _repeated_in(heads: list[str], data: bytes) -> Margin | None:
    """The longest run of shared tokens that something shows to be a margin, and not the program's own first words."""
    first_marks = Counter("a" if head[0].isalnum() else head[0] for head in heads)
    if len(heads) < _FEWEST_LINES or max(first_marks.values()) < _SHARE_OF_LINES * len(heads):
        return None
    shapes, rows = _shared_tokens(heads)
    # A margin may open as a listed prefix does. Then only what goes beyond that is in question.
    listed = len(prefixes().split("".join(rows[0]))[0].rstrip()) if _mostly_prefixed(heads) else 0
    ends = [n for n in range(1, len(shapes) + 1) if shapes[n - 1] == _SPACES or n == len(shapes)]
    ends = [n for n in ends if len("".join(rows[0][:n]).rstrip()) > listed]
    ends = ends[: next((at + 1 for at, n in enumerate(ends) if _mostly_prefixed(_rests(rows, n))), len(ends))]
    for end in reversed(ends):
        is_spaced = shapes[end - 1] == _SPACES
        kept = shapes[: end - is_spaced]
        example, rests = "".join(rows[0][: len(kept)])[listed:], _rests(rows, end)
        is_whole_line = 5 * sum(map(bool, rests)) < len(rests)
        is_programs = _NO_MARGIN.search(example) and not (listed and _ONLY_MARKS.fullmatch(example))
        if not kept or is_whole_line or is_programs or (not is_spaced and example[-1].isalnum()):
            continue
        # Programs print empty and indented lines, but not behind their own first words.
        bare_or_indented = f"(?m)\n{''.join(kept)}(?: ?$|{' ' * is_spaced}(?:  |\t))"
        is_timed = _TIME.search(example) and not listed
        if is_timed or _stamp_of(rests) or re.search(bare_or_indented.encode(), data):
            processes = [at for at, shape in enumerate(kept) if shape != _STREAM and _names_process(rows, at)]
            named = "".join(f"({shape})" if at in processes else shape for at, shape in enumerate(kept))
            return Margin(named + ("(?: |$)" if is_spaced else ""), bool(processes or listed))
    return None


def _mostly_prefixed(heads: list[str]) -> bool:
    return 2 * sum(bool(prefixes().split(head)[0]) for head in heads) > len(heads)


def _rests(rows: list[list[str]], count: int) -> list[str]:
    return ["".join(row[count:]) for row in rows]


def _shared_tokens(heads: list[str]) -> tuple[list[str], list[list[str]]]:
    """A pattern for each token that the lines start with, and the tokens of those lines."""
    rows = [_TOKEN.findall(head) for head in heads]
    least = _SHARE_OF_LINES * len(rows)
    shapes: list[str] = []
    while True:
        at = len(shapes)
        # A line that ends here is a margin whose last space was trimmed.
        tokens = [row[at] if at < len(row) else " " for row in rows]
        shape, count = Counter(map(_shape, tokens)).most_common(1)[0]
        # Words that differ from line to line are the program's, unless a mark closes each, as in "web: " and "db: ".
        if count < least and all(re.match(r"[A-Za-z0-9]+[^\w\s]", "".join(row[at : at + 2])) for row in rows):
            shape, count = _NAME, len(rows)
        if count < least or all(at >= len(row) for row in rows):
            while shapes and shapes[-1] in (_NAME, _NUMBER):
                shapes.pop()
            return shapes, rows
        rows = [row for row, token in zip(rows, tokens, strict=True) if shape in (_NAME, _shape(token))]
        shapes.append(shape)
        least = len(rows)


def _shape(token: str) -> str:
    if token.startswith(" "):
        return _SPACES
    if token in ("stdout", "stderr"):
        return _STREAM
    if token.isascii() and token.isalnum():
        return token if token.isalpha() else _NUMBER
    return re.escape(token)


def _names_process(rows: list[list[str]], at: int) -> bool:
    """A rank or a pod takes turns with a few others. A counter never comes back, and a clock has its colons."""
    values = [row[at] for row in rows if at < len(row)]
    turns = sum(1 for _ in groupby(values))
    is_in_clock = _IN_CLOCK.search("".join(rows[0][max(at - 2, 0) : at + 3]))
    return values[0].isalnum() and len(set(values)) < turns and len(set(values)) <= _MOST_PROCESSES and not is_in_clock

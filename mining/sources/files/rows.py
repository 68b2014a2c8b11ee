"""Splits JSON Lines, a JSON array or pretty-printed objects into rows. A bad row costs only itself."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any, NamedTuple

from mining.sources.files.streams import CHUNK_BYTES

_SPANS_LINES = re.compile(r"\s*(?:\[|\{\s*$|\{[^\n]*[,\[{]\s*$)")
_COMMENT = re.compile(r"[ \t]*(?:#|//|```).{0,1000}\n?")
_RUN_TOGETHER = re.compile(r'\}\s*\{\s*"')
_STRUCTURE = re.compile(r'[{}"\n]')
_REST_OF_STRING = re.compile(r'[^"\\\n]*(?:\\[^\n][^"\\\n]*)*')
_BETWEEN_ROWS = " \t\n,[]\0\x1a\ufeff"


class Fraction(str):
    """A JSON number with a point or an exponent, as it was written."""


class Row(NamedTuple):
    line: int
    fields: dict[str, Any]
    problem: str | None = None


def rows_in(text: IO[str], longest: int) -> Iterator[Row]:
    """`text` must translate line ends. A row of more than `longest` characters is skipped unread."""
    pieces = _pieces(text)
    opening: list[str] = []
    while sum(1 for piece in opening if piece.strip()) < 2 and len(opening) < 1000 and (piece := next(pieces, "")):
        opening.append(piece)
    split = _objects if _spans_lines([piece for piece in opening if piece.strip()]) else _lines
    for line, source in split(chain(opening, pieces), longest):
        if source is None:
            yield Row(line, {}, f"it is longer than {longest:,} characters; put the text in a file and give its path")
        elif (row := _parsed(line, source)).problem and split is _lines and _RUN_TOGETHER.search(source):
            # `cat` of files that lack a last line end puts two rows on one line.
            yield from (_parsed(line, part or "") for _, part in _objects([source], longest))
        else:
            yield row


def _pieces(text: IO[str]) -> Iterator[str]:
    """Lines, long ones in parts, with comments and Markdown fences made blank."""
    starts_line = True
    while piece := text.readline(CHUNK_BYTES):
        yield "\n" if starts_line and _COMMENT.fullmatch(piece) else piece
        starts_line = piece.endswith("\n")


def _spans_lines(opening: list[str]) -> bool:
    first, second = (*opening, "", "")[:2]
    if first.lstrip().startswith("["):
        return True
    return first.endswith("\n") and bool(_SPANS_LINES.match(first)) and not second.startswith("{")


def _parsed(line: int, source: str) -> Row:
    try:
        # Numbers stay as written, so that an id of 1.10 or a commit of 12e34 is not changed.
        value = json.loads(source, strict=False, parse_int=str, parse_float=Fraction, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        cause = f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
        return Row(line + error.lineno - 1, {}, f"it is not valid JSON ({cause})")
    except RecursionError:
        return Row(line, {}, "it is nested too deeply")
    return Row(line, value) if isinstance(value, dict) else Row(line, {}, "it is not a JSON object")


class _Held:
    """The pieces of one row, dropped once they are too many."""

    def __init__(self, longest: int) -> None:
        self._longest = longest
        self._pieces: list[str] = []
        self._size = 0

    def add(self, piece: str) -> None:
        self._size += len(piece)
        if self._size <= self._longest:
            self._pieces.append(piece)
        else:
            self._pieces.clear()

    def take(self) -> str | None:
        whole = "".join(self._pieces).strip(" \t\n,\0\x1a\ufeff") if self._size <= self._longest else None
        self._pieces, self._size = [], 0
        return whole


def _lines(pieces: Iterable[str], longest: int) -> Iterator[tuple[int, str | None]]:
    held, line = _Held(longest), 1
    for piece in chain(pieces, ["\n"]):
        held.add(piece)
        if piece.endswith("\n"):
            if (source := held.take()) != "":
                yield line, source
            line += 1


def _objects(pieces: Iterable[str], longest: int) -> Iterator[tuple[int, str | None]]:
    held, line, first_line, depth = _Held(longest), 1, 1, 0
    for token, is_structure in _tokens(pieces):
        step = is_structure * ((token == "{") - (token == "}"))
        if depth or step > 0:
            first_line = first_line if depth else line
            depth += step
            held.add(token)
            if not depth:
                yield first_line, held.take()
        elif token.strip(_BETWEEN_ROWS):
            yield line, token
        line += token == "\n"
    if depth:
        yield first_line, held.take()


def _tokens(pieces: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each brace outside a string and each line end, marked True, and the text between."""
    in_string, carried = False, ""
    for piece in pieces:
        piece, carried = carried + piece, ""
        start = at = 0
        while at < len(piece):
            if in_string:
                at = _REST_OF_STRING.match(piece, at).end()  # type: ignore[union-attr]
                if piece[at:] == "\\":
                    piece, carried = piece[:at], "\\"
                in_string = at == len(piece)
                at += piece.startswith('"', at)
            elif not (found := _STRUCTURE.search(piece, at)):
                break
            elif found[0] == '"':
                in_string, at = True, found.end()
            else:
                yield from ((piece[start : found.start()], False), (found[0], True))
                start = at = found.end()
        yield piece[start:], False

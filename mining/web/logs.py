"""A stored text, held with the place of each line and step, so that a page can take any few lines of it."""

import re
import threading
from typing import NamedTuple

import numpy as np

from mining.config import Config
from mining.lake.lake import Lake
from mining.lake.schema.documents import TEXTS
from mining.outline.steps import step_openings
from mining.text.lines import read_log
from mining.web.terminal import Piece, pieces_of

_MOST_STEPS = 400
_LINE_BYTES = 3000
_HELD_BYTES = 160 * 2**20
_HELD_LOGS = 32
_SCANNED_BYTES = 2**24
_STAMP = re.compile(r"\ufeff?\d{4}-\d\d-\d\dT(\d\d:\d\d:\d\d)\.\d+Z ?")


class Line(NamedTuple):
    number: int
    # The time of day of the service's stamp, which is taken off the text.
    time: str
    pieces: list[Piece]


class Step(NamedTuple):
    first: int
    last: int
    name: str


class Log:
    """Lines are split on LF and count from 1, as those of failures do."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        codes = np.frombuffer(data, np.uint8)
        blocks = range(0, len(data), _SCANNED_BYTES)
        breaks = [np.flatnonzero(codes[at : at + _SCANNED_BYTES] == ord("\n")) + (at + 1) for at in blocks]
        self._starts = np.concatenate([[0], *breaks, [len(data) + 1]], dtype=np.int32 if len(data) < 2**30 else int)
        self.size = len(self._starts) - 1 - data.endswith(b"\n")
        self.steps = self._steps()

    def lines(self, first: int, last: int, marked: str | None = None) -> list[Line]:
        return [self._line(number, marked) for number in range(first, last + 1)]

    def _line(self, number: int, marked: str | None) -> Line:
        start, end = int(self._starts[number - 1]), int(self._starts[number]) - 1
        raw = self.data[start : min(end, start + _LINE_BYTES)]
        if end - start > _LINE_BYTES:
            # Errors get glued to the end of progress bars.
            half = _LINE_BYTES // 2
            raw = (
                raw[:half] + f" [{end - start - _LINE_BYTES:,} bytes left out] ".encode() + self.data[end - half : end]
            )
        text = raw.decode(errors="replace")
        stamp = _STAMP.match(text)
        return Line(number, stamp[1] if stamp else "", pieces_of(text[stamp.end() :] if stamp else text, marked))

    def _steps(self) -> list[Step]:
        """They cover the whole text. One that marks no steps is a single step with no name."""
        marks = step_openings(read_log(self.data), _MOST_STEPS)
        names = {1: "Start of the log" if marks else ""} | marks
        ends = [*(number - 1 for number in list(names)[1:]), self.size]
        return [Step(first, last, name) for (first, name), last in zip(names.items(), ends, strict=True)]


class Logs:
    """The texts that were opened last."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._held: dict[str, Log] = {}
        self._lock = threading.Lock()

    def get(self, text_id: str) -> Log | None:
        """A text's id is a digest of it, so what is held is never out of date."""
        with self._lock:
            log = self._held.pop(text_id, None) or self._read(text_id)
            if log:
                self._held[text_id] = log
            while len(self._held) > 1 and self._is_full():
                del self._held[next(iter(self._held))]
            return log

    def _read(self, text_id: str) -> Log | None:
        found = Lake.open(self._config.location)[TEXTS].find("text_id", [text_id], ("text_id", "text"))["text"]
        return Log(found[0].as_buffer().to_pybytes()) if len(found) else None

    def _is_full(self) -> bool:
        return len(self._held) > _HELD_LOGS or sum(len(log.data) for log in self._held.values()) > _HELD_BYTES

"""Finds a failure again after its document was edited or mined under other rules.

An anchor records where a failure was, so that a correction can find that failure again.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from mining.digests import digest

WORDING_COLUMNS = ("error_type", "message", "frames")
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")
_WORDING_CHARS = 300
_WORDING_FRAMES = 8


def wording_of(failure: Mapping[str, Any]) -> str:
    """A digest of an error and its stack as printed, less numbers. No rule bears on it, and corrections store it."""
    parts = (failure["error_type"], failure["message"], *(failure["frames"] or ())[:_WORDING_FRAMES])
    return digest(_NUMBER.sub("0", "\n".join((part or "")[:_WORDING_CHARS] for part in parts)))


class Anchor(NamedTuple):
    """Where a failure was. The fields are the lake's columns, and corrections store them by name."""

    failure_id: str
    document_id: str
    text_id: str | None
    signature_id: str
    test_id: str | None
    line_start: int
    line_end: int
    error_line: int
    # Empty where it was not read.
    wording: str = ""

    @classmethod
    def of(cls, failure: Mapping[str, Any], text_id: str | None, wording: str = "") -> "Anchor":
        """From a row of the failures table."""
        lines = {name: failure[name] or 0 for name in ("line_start", "line_end", "error_line")}
        fields: dict[str, Any] = {name: failure[name] for name in ANCHOR_COLUMNS} | lines
        return cls(**fields, text_id=text_id, wording=wording)


ANCHOR_COLUMNS = tuple(name for name in Anchor._fields if name not in ("text_id", "wording"))


class FailureFinder:
    """Looks among the failures that documents have now."""

    def __init__(self, failures: Iterable[Anchor]) -> None:
        self._by_test: dict[tuple[str, str | None], list[Anchor]] = defaultdict(list)
        self._by_document: dict[str, list[Anchor]] = defaultdict(list)
        self._by_id: dict[str, Anchor] = {}
        for failure in failures:
            self._by_test[failure.document_id, failure.test_id].append(failure)
            self._by_document[failure.document_id].append(failure)
            self._by_id[failure.failure_id] = failure

    def find(self, anchor: Anchor) -> Anchor | None:
        """The same failure: by its id, wording, signature, line or test, in that order of trust."""
        if (same := self._by_id.get(anchor.failure_id)) and same.text_id == anchor.text_id:
            return same
        return next((_nearest(anchor, found) for found in self._candidates(anchor) if found), None)

    def overlapping(self, anchor: Anchor) -> Anchor | None:
        """A failure that has some of the anchor's lines. It may be the same error, or one that swallowed it."""
        found = [
            other
            for other in self._by_document.get(anchor.document_id, [])
            if other.text_id == anchor.text_id
            and other.line_start <= anchor.line_end
            and anchor.line_start <= other.line_end
        ]
        return _nearest(anchor, found) if found else None

    def _candidates(self, anchor: Anchor) -> Iterator[list[Anchor]]:
        same_test = self._by_test.get((anchor.document_id, anchor.test_id), [])
        yield [other for other in same_test if anchor.wording and other.wording == anchor.wording]
        yield [other for other in same_test if other.signature_id == anchor.signature_id]
        # Lines and tests say nothing once the text itself has changed.
        named = [other for other in same_test if anchor.test_id and other.text_id == anchor.text_id]
        yield [other for other in named if other.error_line == anchor.error_line] or named
        yield [
            other
            for other in self._by_document.get(anchor.document_id, [])
            if other.text_id == anchor.text_id and other.error_line == anchor.error_line
        ]


def _nearest(anchor: Anchor, found: Sequence[Anchor]) -> Anchor:
    return min(found, key=lambda failure: (abs(failure.error_line - anchor.error_line), failure.failure_id))

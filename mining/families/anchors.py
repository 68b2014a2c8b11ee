"""Finds a failure again after its document was edited or mined under other rules."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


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

    @classmethod
    def of(cls, failure: Mapping[str, Any], text_id: str | None) -> "Anchor":
        """From a row of the failures table."""
        lines = {name: failure[name] or 0 for name in ("line_start", "line_end", "error_line")}
        fields: dict[str, Any] = {name: failure[name] for name in ANCHOR_COLUMNS} | lines
        return cls(**fields, text_id=text_id)


ANCHOR_COLUMNS = tuple(name for name in Anchor._fields if name != "text_id")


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
        """The failure with the anchor's id, signature, lines or test, in that order of trust."""
        if (same := self._by_id.get(anchor.failure_id)) and same.text_id == anchor.text_id:
            return same
        same_test = self._by_test.get((anchor.document_id, anchor.test_id), [])
        found = [failure for failure in same_test if failure.signature_id == anchor.signature_id]
        if not found:
            # Lines and tests say nothing once the text itself has changed.
            candidates = same_test if anchor.test_id and same_test else self._by_document.get(anchor.document_id, [])
            found = [other for other in candidates if other.text_id == anchor.text_id and _coincide(anchor, other)]
        return min(found, key=lambda failure: (abs(failure.error_line - anchor.error_line), failure), default=None)


def _coincide(first: Anchor, second: Anchor) -> bool:
    same_test = first.test_id is not None and first.test_id == second.test_id
    return same_test or (first.line_start <= second.line_end and second.line_start <= first.line_end)

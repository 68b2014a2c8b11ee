"""Tells apart the families of one hard key whose founders have the same title."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

_ID_DIGITS = 6
_MARK_CHARS = 50


def distinct_titles(known: pa.Table, new: pa.Table, founds: Sequence[bool]) -> list[str]:
    """Each new signature's title. A founder whose title is taken gets a term that no earlier such founder has."""
    titles: list[str] = new["title"].to_pylist()
    founders = [row for row, is_founder in enumerate(founds) if is_founder]
    taken = _terms_of_known_founders(known, {titles[row] for row in founders})
    first_with: dict[str, int] = {}
    for row in founders:
        title = titles[row]
        if title not in taken and first_with.setdefault(title, row) == row:
            continue
        if title not in taken:
            taken[title] = set(new["terms"][first_with[title]].as_py())
        terms = new["terms"][row].as_py()
        mark = _mark([term for term in terms if term not in taken[title]])
        titles[row] = f"{title}, {mark}" if mark else f"{title} #{new['signature_id'][row].as_py()[:_ID_DIGITS]}"
        taken[title].update(terms)
    return titles


def _terms_of_known_founders(known: pa.Table, titles: set[str]) -> dict[str, set[str]]:
    terms: dict[str, set[str]] = defaultdict(set)
    for row in _rows_titled(known["title"], titles) if titles else ():
        if not known["nearest_signature_id"][row].is_valid:
            terms[known["title"][row].as_py()].update(known["terms"][row].as_py())
    return terms


def _rows_titled(column: pa.ChunkedArray, titles: set[str]) -> list[int]:
    if not len(column):
        return []
    return list(pc.indices_nonzero(pc.is_in(column, pa.array(titles, column.type))).to_pylist())


def _mark(terms: list[str]) -> str | None:
    """The innermost frame among the terms, else the first word."""
    for channel, wording in (("frame:", "via {}"), ("suite:", "of {}"), ("word:", 'with "{}"')):
        for term in terms:
            if term.startswith(channel) and not term.endswith("*"):
                return wording.format(term.removeprefix(channel)[-_MARK_CHARS:])
    return None

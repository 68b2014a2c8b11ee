"""Puts the new signatures of one hard key into clusters. Known signatures never move."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from mining.families.naming import distinct_titles
from mining.families.plain_space import PlainSpace
from mining.records import Signature

# From 0.6 to 0.75, F1 on each of three trackers' duplicates moves by 0.015 at most, while precision rises.
# The shares in signatures/terms.py are set around it.
THRESHOLD = 0.7

_CLUSTER_ID_DIGITS = 12
_SHARED_TERMS = 5
# Up to here a key is scored in a fraction of the time that scikit-learn takes to import.
_FEW_SIGNATURES = 1000
_NOBODY = -1

_TEXTS = pa.list_(pa.string())
_COMPARED = pa.schema([("terms", _TEXTS), ("weights", pa.list_(pa.float64())), ("signature_frames", _TEXTS)])
_MEMBERS = pa.schema(
    [
        ("signature_id", pa.string()),
        ("cluster_id", pa.string()),
        ("title", pa.string()),
        ("nearest_signature_id", pa.string()),
        ("score", pa.float64()),
        ("shared_terms", _TEXTS),
    ]
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Neighbour:
    """A cluster, by its member that is most like a given signature."""

    cluster_id: str
    signature_id: str
    score: float
    shared_terms: tuple[str, ...]
    would_join: bool


class _Space(Protocol):
    """The TF-IDF vectors of some rows. A score is a cosine."""

    def scores_before(self, row: int) -> list[float]:
        """The row's score with each earlier row."""

    def nearest_earlier(self, first: int, threshold: float, has_stack: Sequence[bool]) -> tuple[list[int], list[float]]:
        """For each row from `first` on, the nearest earlier row that reaches the threshold (else -1), and its score.

        A row with a stack prefers others with a stack.
        """

    def shared_terms(self, these: Sequence[int], those: Sequence[int], count: int) -> pa.Array:
        """For each pair of rows, the terms that add most to its score."""


class _Assignment:
    """Known rows, then new ones; each new row with its cluster and the earlier row that it joined by."""

    def __init__(self, known: pa.Table, new: pa.Table, new_ids: list[str]) -> None:
        self._known, self._first, self._new_ids = known, len(known), new_ids
        self._rows = pa.concat_tables(_compared_columns(table) for table in (known, new))
        self._has_stack = pc.list_value_length(self._rows["signature_frames"]).to_numpy() > 0
        self._gained_a_stack: set[str] = set()
        self.space = self._space()
        self.joined_by, self.scores = self.space.nearest_earlier(self._first, THRESHOLD, self._has_stack)
        self.clusters: list[str] = []
        for position, has_stack in enumerate(self._has_stack[self._first :].tolist()):
            self._assign(position, has_stack)

    def _space(self) -> _Space:
        if len(self._rows) <= _FEW_SIGNATURES:
            return PlainSpace(self._rows)
        from mining.families.sparse_space import SparseSpace  # scikit-learn takes a second to import

        return SparseSpace(self._rows)

    def _assign(self, position: int, has_stack: bool) -> None:
        other = self.joined_by[position]
        # A message that was pasted without its stack resembles every call site. It may not bridge two of them.
        if (
            other != _NOBODY
            and has_stack
            and not self._has_stack[other]
            and self._shows_a_stack(self.cluster_of(other))
        ):
            other = self.joined_by[position] = _NOBODY
        cluster = self._new_ids[position][:_CLUSTER_ID_DIGITS] if other == _NOBODY else self.cluster_of(other)
        self.clusters.append(cluster)
        if has_stack:
            self._gained_a_stack.add(cluster)

    @cached_property
    def _known_with_a_stack(self) -> set[str]:
        return set(self._known["cluster_id"].filter(pa.array(self._has_stack[: self._first])).unique().to_pylist())

    def _shows_a_stack(self, cluster: str) -> bool:
        return cluster in self._gained_a_stack or cluster in self._known_with_a_stack

    def cluster_of(self, row: int) -> str:
        return self.clusters[row - self._first] if row >= self._first else self._known["cluster_id"][row].as_py()

    def id_of(self, row: int) -> str:
        return self._new_ids[row - self._first] if row >= self._first else self._known["signature_id"][row].as_py()


def _compared_columns(table: pa.Table) -> pa.Table:
    columns = table.select(_COMPARED.names)
    return columns if columns.schema == _COMPARED else columns.cast(_COMPARED)


def group(known: pa.Table, new: pa.Table) -> pa.Table:
    """One row for each new signature: it joins the cluster of the most similar signature before it, or founds one.

    Both tables have the columns of `signatures`; `known` also has `cluster_id` and `nearest_signature_id`.
    IDF is taken over both, once.
    """
    ids = new["signature_id"].to_pylist()
    if not ids:
        return _MEMBERS.empty_table()
    if len(known) + len(ids) == 1:
        return pa.table([ids, [ids[0][:_CLUSTER_ID_DIGITS]], new["title"], [None], [None], [[]]], schema=_MEMBERS)
    done = _Assignment(known, new, ids)
    founds = [other == _NOBODY for other in done.joined_by]
    joiners = [len(known) + position for position, is_founder in enumerate(founds) if not is_founder]
    shared = done.space.shared_terms(joiners, [other for other in done.joined_by if other != _NOBODY], _SHARED_TERMS)
    columns = [
        ids,
        done.clusters,
        distinct_titles(known, new, founds),
        [None if other == _NOBODY else done.id_of(other) for other in done.joined_by],
        [None if is_founder else score for is_founder, score in zip(founds, done.scores, strict=True)],
        _with_empty_lists(shared, founds),
    ]
    return pa.table(columns, schema=_MEMBERS)


def _with_empty_lists(lists: pa.Array, is_empty: list[bool]) -> pa.Array:
    ends, starts = iter(lists.offsets.to_pylist()[1:]), [0]
    for empty in is_empty:
        starts.append(starts[-1] if empty else next(ends))
    return pa.ListArray.from_arrays(pa.array(starts, pa.int32()), lists.values)


def nearest(known: pa.Table, signature: Signature, limit: int) -> list[Neighbour]:
    """The clusters most like the signature, among those of its hard key. One that it would join comes first."""
    wanted = pa.table([[signature.terms], [signature.weights], [signature.frames]], schema=_COMPARED)
    done = _Assignment(known, wanted, [signature.signature_id])
    # Others may score as high as the signature itself, but if it is known it has its cluster.
    itself = known["signature_id"].index(signature.signature_id).as_py()
    joined_by = done.joined_by[0] if itself == _NOBODY else itself
    scores, clusters = done.space.scores_before(len(known)), known["cluster_id"].to_pylist()
    best: dict[str, int] = {}
    for row in sorted(range(len(known)), key=lambda row: (row != joined_by, -scores[row])):
        if len(best) == limit or not scores[row]:
            break
        best.setdefault(clusters[row], row)
    rows = list(best.values())
    shared = done.space.shared_terms([len(known)] * len(rows), rows, _SHARED_TERMS).to_pylist()
    return [
        Neighbour(
            cluster_id=clusters[row],
            signature_id=done.id_of(row),
            score=scores[row],
            shared_terms=tuple(terms),
            would_join=row == joined_by,
        )
        for row, terms in zip(rows, shared, strict=True)
    ]

"""Links each new signature to the most similar one before it: in plain Python for a few, with SciPy for many."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mining.families.vectors import Matrix, Vector, few_vectors, matrix

_SHARED_TERMS = 5
# Up to about here, plain Python costs less than setting up the matrices.
_FEW_SIGNATURES = 100
_FEW_PAIRS = 1000


class Link(NamedTuple):
    row: int
    score: float
    shared_terms: list[str]


def links_to_earlier(rows: pa.Table, first: int, threshold: float) -> list[Link | None]:
    """For each row from `first` on, the nearest earlier row, if that reaches the threshold."""
    if len(rows) > _FEW_SIGNATURES or len(rows) * (len(rows) - first) > _FEW_PAIRS:
        return _many_links(matrix(rows["terms"], rows["weights"]), first, threshold)
    vectors = few_vectors(rows["terms"].to_pylist(), rows["weights"].to_pylist())
    return [_best_link(vectors[at], vectors[:at], threshold) for at in range(first, len(rows))]


def links_from_last(rows: pa.Table) -> list[Link]:
    """From the last row to each other one that shares a term with it, the nearest first."""
    if len(rows) <= _FEW_SIGNATURES:
        *others, last = few_vectors(rows["terms"].to_pylist(), rows["weights"].to_pylist())
        links = [_link(last, other, row) for row, other in enumerate(others)]
    else:
        vectors = matrix(rows["terms"], rows["weights"])
        scores = (vectors.rows[:-1] @ vectors.rows[[-1]].toarray()[0]).astype(np.float64).round(4).clip(max=1)
        others = np.flatnonzero(scores)
        shared = _shared_terms(vectors, np.full(len(others), len(rows) - 1), others)
        links = list(map(Link, others.tolist(), scores[others].tolist(), shared))
    return sorted((link for link in links if link.score), key=lambda link: -link.score)


def _score(one: Vector, other: Vector) -> float:
    return round(sum(weight * other[term] for term, weight in one.items() if term in other), 4)


def _link(one: Vector, other: Vector, row: int) -> Link:
    shared = sorted((term for term in one if term in other), key=lambda term: -one[term] * other[term])
    return Link(row, _score(one, other), shared[:_SHARED_TERMS])


def _best_link(vector: Vector, earlier: list[Vector], threshold: float) -> Link | None:
    scores = [_score(vector, other) for other in earlier]
    if not scores or max(scores) < threshold:
        return None
    row = scores.index(max(scores))
    return _link(vector, earlier[row], row)


def _many_links(vectors: Matrix, first: int, threshold: float) -> list[Link | None]:
    from mining.families.neighbours import nearest_earlier

    nearest, scores = nearest_earlier(vectors.rows, first, threshold)
    linked = np.flatnonzero(nearest >= 0)
    found = map(
        Link, nearest[linked].tolist(), scores[linked].tolist(), _shared_terms(vectors, linked + first, nearest[linked])
    )
    return [next(found) if row >= 0 else None for row in nearest.tolist()]


def _shared_terms(vectors: Matrix, these: "np.ndarray", those: "np.ndarray") -> list[list[str]]:
    from mining.families.neighbours import best_of_each, products

    added = products(vectors.rows, these, those)
    counts = np.diff(added.indptr)
    most = best_of_each(np.repeat(np.arange(len(these)), counts), added.data, _SHARED_TERMS)
    starts = np.concatenate([[0], np.cumsum(counts.clip(max=_SHARED_TERMS))]).astype(np.int32)
    return list(pa.ListArray.from_arrays(starts, vectors.terms.take(added.indices[most])).to_pylist())

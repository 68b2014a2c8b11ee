"""Puts the new signatures of one hard key into clusters. Known signatures never move."""

from dataclasses import dataclass

import pyarrow as pa

from mining.families.vectors import Vector, few_vectors
from mining.records import Signature

THRESHOLD = 0.65
_CLUSTER_ID_DIGITS = 12
_SHARED_TERMS = 5
_RESULT = pa.schema(
    [
        ("signature_id", pa.string()),
        ("cluster_id", pa.string()),
        ("title", pa.string()),
        ("nearest_signature_id", pa.string()),
        ("score", pa.float64()),
        ("shared_terms", pa.list_(pa.string())),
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


def _compare(one: Vector, other: Vector) -> tuple[float, list[str]]:
    products = {term: weight * other[term] for term, weight in one.items() if term in other}
    return round(sum(products.values()), 4), sorted(products, key=lambda term: -products[term])[:_SHARED_TERMS]


def group(known: pa.Table, new: pa.Table) -> pa.Table:
    ids, titles, terms, weights = (
        known[name].to_pylist() + new[name].to_pylist() for name in ("signature_id", "title", "terms", "weights")
    )
    vectors, clusters, rows = few_vectors(terms, weights), known["cluster_id"].to_pylist(), []
    for at in range(len(known), len(ids)):
        scores = [_compare(vectors[at], vector) for vector in vectors[:at]]
        best = max(range(at), key=lambda other: scores[other][0], default=None)
        row = {"signature_id": ids[at], "cluster_id": ids[at][:_CLUSTER_ID_DIGITS], "title": titles[at]}
        if best is not None and scores[best][0] >= THRESHOLD:
            score, shared = scores[best]
            row |= {
                "cluster_id": clusters[best],
                "nearest_signature_id": ids[best],
                "score": score,
                "shared_terms": shared,
            }
        clusters.append(row["cluster_id"])
        rows.append(row)
    return pa.Table.from_pylist(rows, _RESULT)


def nearest(known: pa.Table, signature: Signature, limit: int) -> list[Neighbour]:
    *vectors, wanted = few_vectors(
        [*known["terms"].to_pylist(), signature.terms], [*known["weights"].to_pylist(), signature.weights]
    )
    scored = zip(
        known["cluster_id"].to_pylist(),
        known["signature_id"].to_pylist(),
        (_compare(wanted, v) for v in vectors),
        strict=True,
    )
    found: dict[str, Neighbour] = {}
    for cluster, member, (score, shared) in sorted(scored, key=lambda row: -row[2][0]):
        if score and cluster not in found:
            joins = not found and score >= THRESHOLD
            found[cluster] = Neighbour(
                cluster_id=cluster, signature_id=member, score=score, shared_terms=tuple(shared), would_join=joins
            )
    return list(found.values())[:limit]

"""Puts new signatures into clusters, each within its hard key. Known signatures never move."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# From 0.6 to 0.75, F1 on each of three trackers' duplicates moves by 0.015 at most, while precision rises.
# The shares in signatures/terms.py are set around it.
THRESHOLD = 0.7

_CLUSTER_ID_DIGITS = 12
_SHARED_TERMS = 5
_NOBODY = -1

_TEXTS = pa.list_(pa.string())
COMPARED = pa.schema(
    [
        ("signature_id", pa.string()),
        ("hard_key", pa.string()),
        ("headline", pa.string()),
        ("signature_frames", _TEXTS),
        ("terms", _TEXTS),
        ("weights", pa.list_(pa.float64())),
    ]
)
_MEMBERS = pa.schema(
    [
        ("signature_id", pa.string()),
        ("hard_key", pa.string()),
        ("cluster_id", pa.string()),
        ("nearest_signature_id", pa.string()),
        ("score", pa.float64()),
        ("shared_terms", _TEXTS),
    ]
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Neighbour:
    """A cluster, by its member that is most like a given signature."""

    signature_id: str
    score: float
    shared_terms: tuple[str, ...]


def group(known: pa.Table, new: pa.Table) -> pa.Table:
    """One row for each new signature: it joins the cluster of the most similar signature before it, or founds one.

    Both tables have the columns of `COMPARED`, and `known` also has `cluster_id`. IDF is taken over both, once.
    """
    rows, first = _together(known, new), len(known)
    if not len(new) or len(rows["hard_key"].unique()) == len(rows):
        return _founders(new)
    # Imported only where there is something to compare: scikit-learn takes a second to load.
    from mining.families.neighbours import nearest_earlier
    from mining.families.tfidf import Vectors

    vectors = Vectors(rows)
    has_stack = pc.list_value_length(rows["signature_frames"]).to_numpy() > 0
    joined_by, scores = nearest_earlier(vectors.matrix, vectors.idf, first, THRESHOLD, has_stack)
    same_line = _first_with_headline(rows["headline"], first, vectors.keys, has_stack)
    by_line = np.flatnonzero((joined_by == _NOBODY) & (same_line != _NOBODY))
    joined_by[by_line], scores[by_line] = same_line[by_line], vectors.scores(by_line + first, same_line[by_line])
    clusters = _assign(known, new, joined_by, has_stack)
    founds = joined_by == _NOBODY
    joiners = np.flatnonzero(~founds)
    shared = vectors.shared_terms(joiners + first, joined_by[joiners], _SHARED_TERMS)
    shared_starts = shared.offsets.take(np.concatenate([[0], np.cumsum(~founds)]))
    columns = [
        new["signature_id"],
        new["hard_key"],
        clusters,
        rows["signature_id"].take(pa.array(joined_by, mask=founds)),
        pa.array(scores, mask=founds),
        pa.ListArray.from_arrays(shared_starts, shared.values),
    ]
    return pa.table(columns, schema=_MEMBERS)


def nearest(known: pa.Table, wanted: pa.Table, limit: int, least_score: float) -> list[list[Neighbour]]:
    """For each wanted signature, the known clusters of its hard key that are most like it, the best first."""
    from mining.families.tfidf import Vectors, numbered

    vectors, found = Vectors(_together(known, wanted)), []
    clusters, _ = numbered(known["cluster_id"])
    for row in range(len(known), len(known) + len(wanted)):
        scores = vectors.scores_with_first(row, len(known))
        near = np.flatnonzero(scores >= least_score)
        near = near[np.argsort(-scores[near], kind="stable")]
        best = near[np.sort(np.unique(clusters[near], return_index=True)[1])[:limit]]
        shared = vectors.shared_terms(np.full(len(best), row), best, _SHARED_TERMS).to_pylist()
        found.append(
            [
                Neighbour(
                    signature_id=known["signature_id"][at].as_py(), score=scores[at].item(), shared_terms=(*terms,)
                )
                for at, terms in zip(best.tolist(), shared, strict=True)
            ]
        )
    return found


def _founders(new: pa.Table) -> pa.Table:
    """Each signature starts a cluster of its own."""
    clusters = pc.utf8_slice_codeunits(new["signature_id"], 0, _CLUSTER_ID_DIGITS)
    nobody = pa.nulls(len(new))
    return pa.table([new["signature_id"], new["hard_key"], clusters, nobody, nobody, [[]] * len(new)], schema=_MEMBERS)


def _together(known: pa.Table, new: pa.Table) -> pa.Table:
    return pa.concat_tables(table.select(COMPARED.names).cast(COMPARED) for table in (known, new))


def _first_with_headline(
    texts: pa.ChunkedArray, start: int, keys: NDArray[np.int32], has_stack: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """From `start` on, the first earlier row with each row's key and headline, where one of the two has no stack.

    A short message scores too little against itself with a stack, though all that both have is equal.
    """
    from mining.families.tfidf import numbered

    headlines = pc.index_in(texts, texts[start:], skip_nulls=True).fill_null(-1).to_numpy()
    lines, distinct = numbered(pa.array((keys.astype(np.int64) << 32) + headlines))
    positions = np.arange(len(texts))
    first, first_bare = np.full((2, len(distinct)), len(texts))
    np.minimum.at(first, lines, positions)
    np.minimum.at(first_bare, lines[~has_stack], positions[~has_stack])
    found = np.where(has_stack, first_bare[lines], first[lines])
    return np.where((found < positions) & (headlines >= 0), found, _NOBODY)[start:]


def _assign(known: pa.Table, new: pa.Table, joined_by: NDArray[np.intp], has_stack: NDArray[np.bool_]) -> list[str]:
    """The cluster of each new row. Where a row may not join after all, `joined_by` is changed to say so."""
    first = len(known)
    joined_known = np.unique(joined_by[(joined_by != _NOBODY) & (joined_by < first)])
    their_clusters = known["cluster_id"].take(joined_known)
    cluster_of = dict(zip(joined_known.tolist(), their_clusters.to_pylist(), strict=True))
    known_with_stack = known["cluster_id"].filter(pa.array(has_stack[:first]))
    with_stack = set(known_with_stack.filter(pc.is_in(known_with_stack, their_clusters)).unique().to_pylist())
    clusters = []
    for row, (signature_id, other, shows_stack) in enumerate(
        zip(new["signature_id"].to_pylist(), joined_by.tolist(), has_stack[first:].tolist(), strict=True), first
    ):
        # A message that was pasted without its stack resembles every call site. It may not bridge two of them.
        if other == _NOBODY or (shows_stack and not has_stack[other] and cluster_of[other] in with_stack):
            joined_by[row - first], cluster = _NOBODY, signature_id[:_CLUSTER_ID_DIGITS]
        else:
            cluster = cluster_of[other]
        cluster_of[row] = cluster
        clusters.append(cluster)
        if shows_stack:
            with_stack.add(cluster)
    return clusters

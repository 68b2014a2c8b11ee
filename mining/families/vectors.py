"""TF-IDF vectors of the signatures of one hard key.

IDF moves weight between the terms of a channel (the prefix of a term), but never from one channel to another:
how much the message counts against the stack is the signature's to say.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Vector = dict[str, float]


@dataclass(frozen=True)
class Matrix:
    """Unit rows. Columns are in order of rarity, the rarest first."""

    rows: "csr_array"
    terms: pa.Array


def _channel(term: str) -> str:
    return term.partition(":")[0]


def few_vectors(terms: Sequence[Sequence[str]], weights: Sequence[Sequence[float]]) -> list[Vector]:
    """What `matrix` gives, without scikit-learn's cost for each call."""
    holders = Counter(term for row in terms for term in row)
    idf = {term: math.log((1 + len(terms)) / (1 + count)) + 1 for term, count in holders.items()}
    return [_vector(dict(zip(*row, strict=True)), idf) for row in zip(terms, weights, strict=True)]


def _vector(weights: Vector, idf: Vector) -> Vector:
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    for term, weight in weights.items():
        before[_channel(term)] += weight**2  # type: ignore[assignment]
        after[_channel(term)] += (weight * idf[term]) ** 2  # type: ignore[assignment]
    scales = {channel: math.sqrt(before[channel] / after[channel] / before.total()) for channel in before}
    return {term: weight * idf[term] * scales[_channel(term)] for term, weight in weights.items()}


def matrix(terms: pa.ChunkedArray, weights: pa.ChunkedArray) -> Matrix:
    import pyarrow.compute as pc
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfTransformer

    encoded = pc.dictionary_encode(pc.list_flatten(terms)).combine_chunks()
    vocabulary, columns = encoded.dictionary, encoded.indices.to_numpy()
    lengths = pc.list_value_length(terms).to_numpy()
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    plain = pc.list_flatten(weights).to_numpy().astype(np.float32)
    shape = (len(terms), len(vocabulary))
    idf = TfidfTransformer(norm=None).fit(csr_array((plain, columns, starts), shape=shape)).idf_
    weighted = plain * idf[columns]

    channels = pc.dictionary_encode(pc.list_element(pc.split_pattern(vocabulary, ":", max_splits=1), 0))
    count = len(channels.dictionary)
    cells = np.repeat(np.arange(len(terms)) * count, lengths) + channels.indices.to_numpy()[columns]
    before = np.bincount(cells, plain**2, len(terms) * count).reshape(-1, count)
    after = np.bincount(cells, weighted**2, len(terms) * count).reshape(-1, count)
    scales = np.sqrt(before / np.maximum(after * before.sum(axis=1, keepdims=True), 1e-30)).astype(np.float32)
    weighted *= scales.ravel()[cells]

    by_rarity = np.argsort(-idf, kind="stable")
    ranks = np.empty(len(by_rarity), np.int32)
    ranks[by_rarity] = np.arange(len(by_rarity))
    return Matrix(csr_array((weighted, ranks[columns], starts), shape=shape), vocabulary.take(by_rarity))

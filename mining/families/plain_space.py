"""TF-IDF without matrices, for the many hard keys that hold too few signatures to repay scikit-learn's set-up.

It gives the scores that `sparse_space` gives.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Vector = dict[str, float]

# Words get their whole IDF, which hushes boilerplate. Other terms get its square root, and of no more than this:
# where one fault fills its hard key, the callers that differ would else outweigh all the frames that its copies share.
MOST_STACK_IDF = 3
WORDS = "word:"


def rounded(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return scores.astype(np.float64).round(3).clip(max=1)


def _idf(term: str, holders: int, rows: int) -> float:
    idf = math.log((1 + rows) / (1 + holders)) + 1
    return idf if term.startswith(WORDS) else math.sqrt(min(idf, MOST_STACK_IDF))


def _vector(weights: Vector, idf: Vector) -> Vector:
    channels = {term: term.partition(":")[0] for term in weights}
    before: Vector = defaultdict(float)
    after: Vector = defaultdict(float)
    for term, weight in weights.items():
        before[channels[term]] += weight**2
        after[channels[term]] += (weight * idf[term]) ** 2
    scales = {channel: math.sqrt(before[channel] / after[channel] / sum(before.values())) for channel in before}
    return {term: weight * idf[term] * scales[channels[term]] for term, weight in weights.items()}


class PlainSpace:
    def __init__(self, rows: pa.Table) -> None:
        terms, weights = rows["terms"].to_pylist(), rows["weights"].to_pylist()
        holders = Counter(term for row in terms for term in row)
        idf = {term: _idf(term, count, len(terms)) for term, count in holders.items()}
        self._vectors = [_vector(dict(zip(*row, strict=True)), idf) for row in zip(terms, weights, strict=True)]
        held: dict[str, dict[int, float]] = defaultdict(dict)
        for row, vector in enumerate(self._vectors):
            for term, weight in vector.items():
                held[term][row] = weight
        # For each term that two rows share: those rows, and its weight in each.
        self._shared = {
            term: (np.array(list(by_row)), np.array(list(by_row.values())))
            for term, by_row in held.items()
            if len(by_row) > 1
        }

    def _products(self, this: int, that: int) -> Vector:
        other = self._vectors[that]
        return {term: weight * other[term] for term, weight in self._vectors[this].items() if term in other}

    def scores_before(self, row: int) -> list[float]:
        scores = np.zeros(len(self._vectors))
        for term, weight in self._vectors[row].items():
            if term in self._shared:
                holders, weights = self._shared[term]
                scores[holders] += weight * weights
        return list(rounded(scores[:row]).tolist())

    def nearest_earlier(self, first: int, threshold: float, has_stack: Sequence[bool]) -> tuple[list[int], list[float]]:
        rows, best = [], []
        for row in range(first, len(self._vectors)):
            scores = self.scores_before(row)
            ranked = [
                (has_stack[row] and has_stack[at], score, -at) for at, score in enumerate(scores) if score >= threshold
            ]
            _, score, nearest = max(ranked, default=(False, 0.0, 1))
            rows.append(-nearest)
            best.append(score)
        return rows, best

    def shared_terms(self, these: Sequence[int], those: Sequence[int], count: int) -> pa.Array:
        products = (self._products(*pair) for pair in zip(these, those, strict=True))
        most = [sorted(added, key=added.__getitem__, reverse=True)[:count] for added in products]
        return pa.array(most, pa.list_(pa.string()))

"""TF-IDF vectors of the signatures of one hard key.

IDF moves weight between the terms of a channel (the prefix of a term), but never from one channel to another:
how much the message counts against the stack is the signature's to say.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer

from mining.families.neighbours import best_of_each, nearest_earlier, products, row_of_each_entry
from mining.families.plain_space import MOST_STACK_IDF, WORDS, rounded


def _channels(vocabulary: pa.Array) -> NDArray[np.int8]:
    """A number for each term's channel. There are few channels, and many terms."""
    numbers = np.zeros(len(vocabulary), np.int8)
    while not numbers.all():
        first = int(numbers.argmin())
        prefix = "".join(vocabulary[first].as_py().partition(":")[:2])
        numbers[pc.starts_with(vocabulary, prefix).to_numpy(zero_copy_only=False)] = numbers.max() + 1
    return numbers


def _unit_rows(plain: csr_array, idf: NDArray[np.float32], channels: NDArray[np.int8]) -> csr_array:
    """A signature lists the terms of each channel together, so sums over runs are sums over channels."""
    weighted, channel = plain.data * idf[plain.indices], channels[plain.indices]
    starts_run = np.concatenate([[True], channel[1:] != channel[:-1]])
    starts_run[plain.indptr[:-1]] = True
    runs = np.flatnonzero(starts_run)
    first_runs = np.searchsorted(runs, plain.indptr)
    before, after = np.add.reduceat(plain.data**2, runs), np.add.reduceat(weighted**2, runs)
    totals = np.repeat(np.add.reduceat(before, first_runs[:-1]), np.diff(first_runs))
    weighted *= np.repeat(np.sqrt(before / (after * totals)), np.diff(runs, append=len(weighted)))
    return csr_array((weighted, plain.indices, plain.indptr), shape=plain.shape)


class SparseSpace:
    def __init__(self, rows: pa.Table) -> None:
        encoded = pc.dictionary_encode(pc.list_flatten(rows["terms"]))
        self._vocabulary = encoded.chunks[-1].dictionary
        columns = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
        starts = np.concatenate([[0], np.cumsum(pc.list_value_length(rows["terms"]).to_numpy())]).astype(np.int32)
        weights = pc.list_flatten(rows["weights"]).to_numpy().astype(np.float32)
        plain = csr_array((weights, columns, starts), shape=(len(rows), len(self._vocabulary)))
        self._idf = TfidfTransformer(norm=None).fit(plain).idf_
        is_word = pc.starts_with(self._vocabulary, WORDS).to_numpy(zero_copy_only=False)
        tempered = np.where(is_word, self._idf, np.sqrt(self._idf.clip(max=MOST_STACK_IDF)))
        self.vectors = _unit_rows(plain, tempered, _channels(self._vocabulary))

    def scores_before(self, row: int) -> list[float]:
        return list(rounded(self.vectors[:row] @ self.vectors[[row]].toarray()[0]).tolist())

    def nearest_earlier(self, first: int, threshold: float, has_stack: Sequence[bool]) -> tuple[list[int], list[float]]:
        rows, scores = nearest_earlier(self.vectors, self._idf, first, threshold, np.asarray(has_stack))
        return rows.tolist(), scores.tolist()

    def shared_terms(self, these: Sequence[int], those: Sequence[int], count: int) -> pa.Array:
        added = products(self.vectors, np.array(these, np.intp), np.array(those, np.intp))
        most = best_of_each(row_of_each_entry(added), added.data, count)
        starts = np.concatenate([[0], np.cumsum(np.diff(added.indptr).clip(max=count))]).astype(np.int32)
        return pa.ListArray.from_arrays(starts, self._vocabulary.take(added.indices[most]))

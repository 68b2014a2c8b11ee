"""Grouping beside scikit-learn's cosine DBSCAN, on made-up signatures: under one hard key, and under 2,000.

    python -m benchmarks.grouping [--size 20000]

DBSCAN is handed finished TF-IDF vectors, while grouping is timed from its tables. Times are CPU seconds.
"""

import random
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, islice
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc
from sklearn.cluster import DBSCAN
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

from benchmarks.measuring import arguments_of, holds
from mining.digests import digest
from mining.families.grouping import COMPARED, THRESHOLD, group
from mining.families.tfidf import Vectors
from mining.signatures.kinds import ErrorKind
from mining.signatures.sites import CallSite
from mining.signatures.terms import weigh

T = TypeVar("T")

KIND = ErrorKind(name="exception", category="exception")
LARGE_FACTOR = 5
VOCABULARY = 50_000
# Words that differ only in their digits would be one word.
AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
MEMORY_TARGET_GB = 1.5
SMALL_KEYS = 2000
SIGNATURES_A_KEY = 10


def _draw(rng: random.Random, popularity: list[float], prefix: str, count: int) -> list[str]:
    return [
        prefix + str(rank).translate(AS_LETTERS)
        for rank in rng.choices(range(VOCABULARY), cum_weights=popularity, k=count)
    ]


def _variant(rng: random.Random, parts: list[str], spare: list[str]) -> list[str]:
    """The same fault from another caller, or with another word in its message."""
    changed = list(parts)
    changed[rng.randrange(len(parts) // 2, len(parts))] = spare[0]
    return list(dict.fromkeys(changed))


def made_up_signatures(keys: int) -> Iterator[dict[str, object]]:
    """Words and frames follow Zipf's law. Two in five signatures are new faults, and popular faults recur most."""
    rng = random.Random(0)
    draw = partial(_draw, rng, list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1))))
    history: list[tuple[list[str], list[str], str]] = []
    while True:
        if len(history) < keys or rng.random() < 0.4:
            fault = (draw("w", rng.randint(2, 14)), draw("f", rng.randint(4, 16)), f"key{len(history) % keys}")
        else:
            fault = rng.choice(history)
        history.append(fault)
        words, frames = _variant(rng, fault[0], draw("w", 1)), _variant(rng, fault[1], draw("f", 1))
        weights = weigh("error", " ".join(words), CallSite(tuple(frames)), KIND)
        yield {
            "signature_id": digest(str(len(history))),
            "hard_key": fault[2],
            "headline": " ".join(words),
            "signature_frames": frames,
            "terms": list(weights),
            "weights": list(weights.values()),
        }


def _table(count: int, keys: int = 1) -> pa.Table:
    signatures = made_up_signatures(keys)
    parts = (list(islice(signatures, min(5000, count - at))) for at in range(0, count, 5000))
    return pa.concat_tables(pa.Table.from_pylist(part, COMPARED) for part in parts)


def _as_known(signatures: pa.Table, members: pa.Table) -> pa.Table:
    return signatures.append_column("cluster_id", members["cluster_id"]).sort_by("signature_id")


def _timed(work: Callable[[], T]) -> tuple[T, float]:
    """The best of three: a first call also pays for fresh memory, which swings from run to run."""
    seconds = []
    for _ in range(3):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return result, min(seconds)


def _peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def _fit_each_key(terms_by_key: list[list[list[str]]]) -> None:
    """The plain way to use scikit-learn on many keys. It only scores the pairs, and assigns nothing."""
    for terms in terms_by_key:
        vectors = TfidfVectorizer(analyzer=list).fit_transform(terms)
        vectors @ vectors.T


def _small_keys(nothing: pa.Table) -> list[bool]:
    count = SMALL_KEYS * SIGNATURES_A_KEY
    signatures = _table(count + count // 100, SMALL_KEYS)
    first, night = signatures[:count], signatures[count:]
    members, all_seconds = _timed(lambda: group(nothing, first))
    # As the pipeline does, a night reads only the keys that it adds to.
    known = _as_known(first, members).filter(pc.field("hard_key").isin(night["hard_key"].unique()))
    _, night_seconds = _timed(lambda: group(known, night))
    terms_by_key = defaultdict(list)
    for row in first.to_pylist():
        terms_by_key[row["hard_key"]].append(row["terms"])
    _, peer_seconds = _timed(lambda: _fit_each_key(list(terms_by_key.values())))
    print(f"a TfidfVectorizer for each of {len(terms_by_key):,} keys, {count:,} signatures: {peer_seconds:.2f} s")
    print(f"failmine: {all_seconds:.2f} s; {len(night):,} more: {night_seconds:.3f} s")
    return [
        holds("small keys, times as fast as a vectorizer each", peer_seconds / all_seconds, 5, at_least=True),
        holds("small keys, 1% more over grouping them all", night_seconds / all_seconds, 0.25),
    ]


def main() -> int:
    parser = arguments_of(__doc__)
    parser.add_argument(
        "--size", type=int, default=20_000, help="signatures for DBSCAN; the large run has five times as many"
    )
    size = parser.parse_args().size
    large, added = size * LARGE_FACTOR, size * LARGE_FACTOR // 100
    signatures = _table(large + added)
    nothing = _as_known(signatures[:0], pa.table({"cluster_id": pa.array([], pa.string())}))
    group(nothing, signatures[:200])  # imports are not part of the work

    small, small_seconds = _timed(lambda: group(nothing, signatures[:size]))
    members, large_seconds = _timed(lambda: group(nothing, signatures[:large]))
    known = _as_known(signatures[:large], members)
    _, added_seconds = _timed(lambda: group(known, signatures[large:]))
    peak = _peak_gb()  # before DBSCAN, which needs more

    vectors = Vectors(signatures[:size]).matrix
    labels, peer_seconds = _timed(
        lambda: DBSCAN(eps=1 - THRESHOLD, min_samples=1, metric="cosine").fit_predict(vectors)
    )
    agreement = adjusted_rand_score(labels, small["cluster_id"].to_pylist())

    print(f"DBSCAN, {size:,} signatures: {peer_seconds:.2f} s, {len(set(labels)):,} clusters")
    print(f"failmine, {size:,}: {small_seconds:.2f} s, {len(small['cluster_id'].unique()):,} clusters")
    print(f"failmine, {large:,}: {large_seconds:.2f} s; {added:,} more: {added_seconds:.2f} s")
    print(f"agreement with DBSCAN (adjusted Rand index): {agreement:.3f}")
    print(f"1% more takes {added_seconds / large_seconds:.2f} of the time for them all")
    held = [
        holds(f"times as fast as DBSCAN at {size:,}", peer_seconds / small_seconds, 10, at_least=True),
        holds(f"{large:,} over DBSCAN's time for {size:,}", large_seconds / peer_seconds, 2),
        holds("peak memory in GB", peak, MEMORY_TARGET_GB),
        *_small_keys(nothing),
    ]
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())

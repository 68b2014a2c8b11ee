"""The weighted terms that TF-IDF compares.

A term's prefix names its channel. The squares of a channel's weights add up to its share of the similarity.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from mining.signatures.kinds import Site

Weights = dict[str, float]

_WORD = re.compile(r"<\w+>|([^\W\d]\w*|\d+)")
_MOST_WORDS = 60
P = dict(half=4.0, top=0.85, msg=0.85, late=0.3, decay=0.75, latedecay=0.25, wdecay=12.0, pair=0.7, file=0.5, low=0.15)


@lru_cache(maxsize=4096)
def words_of(template: str) -> tuple[str, ...]:
    return tuple(filter(None, _WORD.findall(template.lower())))[:_MOST_WORDS]


def _word_weights(words: Sequence[str]) -> Weights:
    """Early words weigh more: a message states its error first, and its circumstances after."""
    weights: Weights = {}
    for position, word in enumerate(words):
        weights.setdefault(f"word:{word}", 1 / (1 + position / P["wdecay"]))
    for position, (first, second) in enumerate(pairwise(words)):
        weights.setdefault(f"word:{first} {second}", P["pair"] / (1 + position / P["wdecay"]))
    return weights


def _frame_weights(frames: Sequence[str], site: Site) -> Weights:
    decay = P["latedecay"] if site == "late" else P["decay"]
    weights: Weights = {}
    for depth, name in enumerate(frames, start=1):
        weights.setdefault(f"frame:{name}", depth**-decay)
        if owner := name.rpartition(".")[0]:
            weights.setdefault(f"frame:{owner}.*", P["file"] * depth**-decay)
    return weights


def _message_share(words: int, site: Site) -> float:
    """The more a message says, the less the stack has to."""
    if site == "late":
        return P["late"]
    most = P["msg"] if site == "message" else P["top"]
    half = P["half"] / 4 if site == "message" else P["half"]
    return max(P["low"], most * words**2 / (words**2 + half**2))


def _scaled(weights: Weights, share: float) -> Weights:
    scale = math.sqrt(share / sum(weight * weight for weight in weights.values())) if weights else 0
    return {term: round(weight * scale, 4) for term, weight in weights.items()}


def weigh(hard_key: str, said: str, frames: Sequence[str], site: Site) -> Weights:
    """`said` is what the message adds to the hard key."""
    words = words_of(said)
    if site == "ignored" or not (words or frames):
        return {f"error:{hard_key}": 1.0}
    share = _message_share(len(set(words)), site) if words and frames else float(bool(words))
    return _scaled(_word_weights(words), share) | _scaled(_frame_weights(frames, site), 1 - share)

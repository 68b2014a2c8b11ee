"""The weighted terms that TF-IDF compares.

A term's prefix names its channel. The squares of a channel's weights add up to its share of the similarity, and a
signature lists each channel's terms together. docs/grouping.md gives the evidence for the constants.
"""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from mining.signatures.kinds import ErrorKind, Site
from mining.signatures.masks import without_stock_phrases
from mining.signatures.sites import CallSite, FailedTest

Weights = dict[str, float]

_WORD = re.compile(r"<\w+>|(\w+(?:(?:::|\.)\w+)*)")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MOST_WORDS = 30
_LIBRARY_ENDINGS = (".so", ".dll", ".dylib")

# A message's share rises with its words toward a ceiling: (ceiling, the number of words that gets half of it).
# At 0.55, just under the threshold for joining, one message at unrelated call sites stays apart.
_MESSAGE_SHARE: dict[Site, tuple[float, float]] = {"counts": (0.55, 3), "caller": (0.55, 3), "message": (0.85, 1)}
_LEAST_MESSAGE_SHARE = 0.15
_WORD_OF_HALF_WEIGHT = 12
_PAIR_WEIGHT = 0.7
_FRAME_DECAY = 0.6
_LIBRARY_WEIGHT = 0.6
_FILE_WEIGHT = 0.5
# The innermost frame's part of the stack's share. For a GPU error it is enough to join, whoever the callers were.
_INNERMOST_PART = 0.3
_INNERMOST_PART_ON_GPU = 0.6


def _words(template: str) -> list[str]:
    """A qualified name is one word, and a placeholder none."""
    return list(filter(None, _WORD.findall(template.lower())))[:_MOST_WORDS]


def _word_weights(template: str) -> Weights:
    """Early words weigh more: a message states its error first, and its circumstances after."""
    words = _words(template)
    weights: Weights = {}
    for position, word in enumerate(words):
        weights.setdefault(f"word:{word}", 1 / (1 + position / _WORD_OF_HALF_WEIGHT))
    for position, (first, second) in enumerate(pairwise(words), start=1):
        weights.setdefault(f"word:{first} {second}", _PAIR_WEIGHT / (1 + position / _WORD_OF_HALF_WEIGHT))
    return weights


def _frame_weights(frames: Sequence[str]) -> Weights:
    weights: Weights = {}
    position = 1.0
    for name in frames:
        is_library = name.endswith(_LIBRARY_ENDINGS)
        part = _LIBRARY_WEIGHT if is_library else 1
        weights[f"frame:{name}"] = part * position**-_FRAME_DECAY
        if not is_library and (owner := name.rpartition(".")[0]):
            weights.setdefault(f"frame:{owner}.*", _FILE_WEIGHT * position**-_FRAME_DECAY)
        position += part
    return weights


def _stack_weights(frames: Sequence[str], share: float, innermost_part: float) -> Weights:
    """The innermost frame has a channel of its own, so that IDF cannot let its callers outweigh it."""
    if not frames:
        return {}
    innermost = _scaled({f"site:{frames[0]}": 1.0}, share * innermost_part)
    return innermost | _scaled(_frame_weights(frames), share * (1 - innermost_part))


def _test_weights(test: FailedTest, share: float) -> Weights:
    """Neighbours with like names tend to fail for one reason. A file or class alone never joins two tests."""
    parts = [part.lower() for part in _NAME_PART.findall(test.name.removeprefix("test"))] or [test.name]
    name = dict.fromkeys((f"test:{part}" for part in parts), 1.0)
    suite = {f"suite:{test.file}": 1.0, f"suite:{test.suite or test.file}": 1.0}
    return _scaled(name, share / 2) | _scaled(suite, share / 2)


def _message_share(said: str, site: Site) -> float:
    """The more a message says, the less the stack has to."""
    words = len(set(_words(without_stock_phrases(said))))
    most, half = _MESSAGE_SHARE[site]
    return max(_LEAST_MESSAGE_SHARE, most * words**2 / (words**2 + half**2))


def _scaled(weights: Weights, share: float) -> Weights:
    scale = math.sqrt(share / sum(weight * weight for weight in weights.values())) if weights else 0
    return {term: round(weight * scale, 4) for term, weight in weights.items()}


def weigh(hard_key: str, said: str, site: CallSite, kind: ErrorKind) -> Weights:
    """`said` is what the message adds to the hard key."""
    words, frames = _word_weights(said), site.frames[:1] if site.is_stated else site.frames
    if kind.site == "ignored" or not (words or frames):
        return {f"error:{hard_key}": 1.0}
    share = _message_share(said, kind.site) if words and frames else float(bool(words))
    if site.test:
        return _scaled(words, share) | _test_weights(site.test, 1 - share)
    return _scaled(words, share) | _stack_weights(
        frames, 1 - share, _INNERMOST_PART_ON_GPU if kind.is_gpu else _INNERMOST_PART
    )

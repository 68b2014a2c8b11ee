"""Finds the framework that reported an error."""

from collections.abc import Sequence
from functools import cache, lru_cache

from mining.records import Frame
from mining.signatures.frames import place_of
from mining.signatures.patterns import PatternSet, data_file


@cache
def _table(field: str) -> tuple[PatternSet, list[str]]:
    layers = [layer for layer in data_file("layers")["layer"] if field in layer]
    patterns = PatternSet([(f"layers.toml, {layer['name']}", layer[field]) for layer in layers])
    return patterns, [layer["name"] for layer in layers]


@lru_cache(maxsize=4096)
def _look_up(field: str, text: str) -> str | None:
    patterns, names = _table(field)
    found = patterns.first(text)
    return None if found is None else names[found]


def layer_of(text: str, frames: Sequence[Frame]) -> str | None:
    if layer := _look_up("wording", text):
        return layer
    return next(filter(None, (_look_up("frames", place_of(frame)) for frame in frames)), None)

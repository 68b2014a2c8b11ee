"""Finds the framework that reported an error."""

import re
from collections.abc import Sequence
from functools import cache

from mining.patterns import PatternSet
from mining.records import Frame
from mining.signatures.frames import place_of
from mining.signatures.patterns import data_file

_INSTALLED_PACKAGE = re.compile(r"(?:site|dist)-packages/(\w+)/")


@cache
def _table(field: str) -> tuple[PatternSet, list[str]]:
    entries = [(layer["name"], entry[0]) for layer in data_file("layers")["layer"] for entry in layer.get(field, ())]
    return PatternSet([(f"layers.toml, {name}", pattern) for name, pattern in entries]), [name for name, _ in entries]


def _look_up(field: str, text: str) -> str | None:
    patterns, names = _table(field)
    found = patterns.first(text)
    return None if found is None else names[found]


def layer_of(text: str, frames: Sequence[Frame], origin: str | None) -> str | None:
    """By its wording, else its frames, else the GPU stack that it comes from, else the package that raised it."""
    if layer := _look_up("wording", text):
        return layer
    if layer := next(filter(None, (_look_up("frames", place_of(frame)) for frame in frames)), None):
        return layer
    if origin and (layer := data_file("layers")["origins"].get(origin, origin)):
        return str(layer)
    package = _INSTALLED_PACKAGE.search(place_of(frames[0])) if frames else None
    return package[1] if package else None

"""Fills in what formats 1 and 2 did not store of a failure, so that it can be signed like any other."""

import re
from functools import lru_cache
from typing import Any

from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.families.corrections import Example
from mining.lake.rows import signed_from
from mining.records import Document, Frame

_FRAME = re.compile(r"(?:(?P<function>.*) \((?=[^()]*\)$))?(?P<place>.*?)(?::(?P<line>\d+))?(?(function)\))", re.DOTALL)
_LIBRARY = re.compile(r"\.(?:so|dll|dylib)\b")


def filled_in(old: Example) -> dict[str, Any]:
    """A row of `failures` or a correction's example, with `signed_from`."""
    return {**old, "signed_from": old.get("signed_from") or _signed_from(tuple(old["frames"] or ()))}


def detail_in(excerpt: str | None, error_type: str | None, config: Config) -> str | None:
    """The lines that state the fault more exactly were not stored in format 1, but the excerpt often has them."""
    job = Document(origin="", external_id="", kind="ci_job", project="", conclusion="failure", text=excerpt)
    found = (failure.trace for failure in diagnose(job, config.rules, config.limits).failures)
    return next((other.detail or None for other in found if other.error_type == error_type), None)


@lru_cache(maxsize=10_000)
def _signed_from(frames: tuple[str, ...]) -> str:
    return signed_from([_frame(text) for text in frames])


def _frame(text: str) -> Frame:
    """The reverse of how the `frames` column spells a frame."""
    parts = _FRAME.fullmatch(text)
    assert parts
    function, place, line = parts["function"], parts["place"], parts["line"]
    if _LIBRARY.search(place) and not line:
        return Frame(function, module=place)
    if function or line or "/" in place:
        return Frame(function, place, int(line) if line else None)
    return Frame(None if place == "?" else place)

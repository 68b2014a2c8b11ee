"""Says what went wrong in an error whose origin is known. `data/symptoms.toml` holds the words."""

from functools import cache
from typing import NamedTuple

from mining.patterns import PatternSet
from mining.signatures.kinds import ErrorKind, kind_from
from mining.signatures.origins import Origins, Sign, with_names
from mining.signatures.patterns import data_file, patterns_of


class _Entry(NamedTuple):
    pattern: str
    needs: Sign
    purpose: str | None
    kind: ErrorKind

    def fits(self, origins: Origins) -> bool:
        return any(sign >= self.needs and self.purpose in (None, origin.purpose) for origin, sign in origins.items())


@cache
def _searcher() -> tuple[list[_Entry], PatternSet]:
    entries = [
        _Entry(f"(?i){with_names(pattern)}", Sign[sign.upper()], symptom.get("purpose"), kind)
        for symptom in data_file("symptoms")["symptom"]
        for kind in [kind_from(symptom, is_gpu=True)]
        for sign, listed in symptom["signs"].items()
        for pattern in patterns_of(listed)
    ]
    return entries, PatternSet([(f"symptoms.toml, {entry.kind.name}", entry.pattern) for entry in entries])


def symptom_in(text: str, origins: Origins) -> ErrorKind | None:
    if not origins:
        return None
    entries, patterns = _searcher()
    # A constant such as ERROR_INCOMPATIBLE_DRIVER says it in words too.
    found = patterns.matching(f"{text.replace('_', ' ')}\n{text}")
    return next((entries[at].kind for at in found if entries[at].fits(origins)), None)

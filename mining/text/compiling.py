"""Compiles patterns for Hyperscan once a machine. The largest set takes a second to compile, and 0.2 ms to load."""

import platform
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import hyperscan
from platformdirs import user_cache_path

from mining.digests import digest
from mining.errors import FailmineError


def database(patterns: Sequence[tuple[str, int]], flags: int) -> hyperscan.Database:
    """Each pattern comes with the number that its matches report."""
    key = digest(repr(patterns), str(flags), hyperscan.__version__, platform.machine())  # type: ignore[attr-defined]
    place = user_cache_path("failmine") / f"{key}.hyperscan"
    # Hyperscan refuses a file that is damaged, or was compiled for a CPU with other features.
    with suppress(OSError, hyperscan.error):
        loaded = hyperscan.loadb(place.read_bytes(), hyperscan.HS_MODE_BLOCK)
        loaded.scratch = hyperscan.Scratch(loaded)
        return loaded
    compiled = _compiled(patterns, flags)
    # The home folder may be read-only.
    with suppress(OSError):
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=place.parent, delete=False) as file:
            file.write(hyperscan.dumpb(compiled))
        Path(file.name).replace(place)
    return compiled


def _compiled(patterns: Sequence[tuple[str, int]], flags: int) -> hyperscan.Database:
    compiled = hyperscan.Database()
    try:
        compiled.compile(
            expressions=[pattern.encode() for pattern, _ in patterns],
            ids=[number for _, number in patterns],
            flags=flags,
        )
    except hyperscan.error as error:
        if len(patterns) == 1:
            raise FailmineError(f"the pattern {patterns[0][0]!r} cannot be scanned for: {error}") from error
        # Hyperscan does not say which one it refused.
        for pattern in patterns:
            _compiled([pattern], flags)
        raise
    return compiled

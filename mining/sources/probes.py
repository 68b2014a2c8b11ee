"""What a connector offers to `pull --check`: a request or two for each thing that a pull needs."""

from collections.abc import Callable
from typing import NamedTuple

from mining.errors import SourceError


class Doubt(SourceError):
    """There was nothing to try it on, or it works only in part."""


class Probe(NamedTuple):
    subject: str
    # Says what it found, or raises SourceError.
    attempt: Callable[[], str]
    # Whether a pull fails without it. Otherwise it only has gaps.
    is_needed: bool = True

"""What the lake already has from files: which need no reading, which were renamed, and which are copies."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from mining.digests import digest
from mining.sources.files.folders import COMPRESSED_SUFFIXES, uncompressed
from mining.sources.files.streams import File

# Raise this when a file would give other documents than before.
_READING_VERSION = "3"
# With the number that a later run under the same name is given when it is stored.
_PACKING = re.compile(r"(?:\.(?:zip|tar|tgz|txz|tbz2|gz|xz|zst|bz2))+(?=/|$)|~\d+$")

_Mark = tuple[str, str | bool]


class Stamp(NamedTuple):
    """Goes on a file's last document, so that a pull that dies half way through a file reads it again."""

    state: str | None
    documents: int = 1
    # A digest of a loose file's name and text.
    content: str = ""
    is_member: bool = False
    has_reports: bool = False

    @property
    def written(self) -> str:
        return f"{self.state or ''} {self.documents} {self.content} {self.is_member:d} {self.has_reports:d}"

    @classmethod
    def read(cls, written: str) -> "Stamp":
        state, documents, content, is_member, has_reports = written.split(" ")
        return cls(state or None, int(documents), content, is_member == "1", has_reports == "1")


class StoredFiles:
    def __init__(self, stored: Sequence[tuple[str, str, str | None]], settings: str) -> None:
        """`settings` is all else that decides what a file gives."""
        # The documents that were not read again, by project.
        self.skipped: Counter[str] = Counter()
        self._settings = _READING_VERSION + settings
        self._stamps: dict[str, Stamp] = {}
        self._states: dict[str | None, tuple[str, Stamp]] = {}
        for key, project, written in stored:
            stamp = self._stamps[key] = Stamp.read(written) if written else Stamp(None)
            if stamp.state:
                self._states[stamp.state] = project, stamp

    def state_of(self, name: str, files: Iterable[File]) -> str | None:
        """None where a change to one of the files could go unnoticed."""
        states = [file.state for file in files]
        return digest("\0".join([self._settings, name, *states])) if all(states) else None

    def has(self, state: str | None) -> bool:
        """Whether the lake has what the files in that state give."""
        return state in self._states

    def has_reports(self, state: str | None) -> bool:
        return self._states[state][1].has_reports

    def skips(self, state: str | None) -> bool:
        """As `has`, and counts the documents."""
        if found := self._states.get(state):
            self.skipped[found[0]] += found[1].documents
        return bool(found)

    def key_of(self, file: File, reports: Sequence[File]) -> str:
        """Its own, unless the lake knows it from before it was compressed or unpacked, or by its test report."""
        if file.key in self._stamps or not self._stamps:
            return file.key
        spellings = () if file.depth else (uncompressed(file.key) + suffix for suffix in COMPRESSED_SUFFIXES)
        earlier = [key for key in spellings if key in self._stamps and not os.path.lexists(key)]
        return next(iter(earlier + [report.key for report in reports if report.key in self._stamps]), file.key)

    def original_of(self, key: str, stamp: Stamp) -> str | None:
        """The key of the same file, packed otherwise. With none, this one is noted as an original."""
        own, sought = _marks(key, stamp)
        for mark in () if key in self._stamps else sought:
            if original := self._originals.get(mark):
                return original
        self._originals.update(dict.fromkeys(own, key))
        self._stamps[key] = stamp
        return None

    @cached_property
    def _originals(self) -> dict[_Mark, str]:
        return {mark: key for key, stamp in self._stamps.items() if stamp.content for mark in _marks(key, stamp)[0]}


def _marks(key: str, stamp: Stamp) -> tuple[list[_Mark], list[_Mark]]:
    """What a file is known by, and what its original would be known by.

    Equal text alone makes no copy, since two runs can print the same. The paths must be equal but for their packing, or
    one must be in an archive and the other outside, since an archive is unpacked anywhere.
    """
    by_path = (stamp.content, _PACKING.sub("", key))
    return [by_path, (stamp.content, stamp.is_member)], [by_path, (stamp.content, not stamp.is_member)]

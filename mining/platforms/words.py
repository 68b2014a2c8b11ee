"""Finds many short words in a text, in one native pass."""

import re
import threading
from collections.abc import Sequence
from typing import NamedTuple

import hyperscan

from mining.text import compiling

# "8xH100" has a word boundary after its count.
_COUNT = re.compile(rb"[1-9]x", re.IGNORECASE)
# Words this short are inside many others, as "npu" is in "input", and each match costs a call to Python.
_SHORT = 3


class Word(NamedTuple):
    """A pattern that matches a fixed number of bytes, so that its end gives its start."""

    pattern: str
    length: int
    # Checked after the scan: boundaries in the patterns make them four times as slow to compile.
    starts_a_word: bool
    ends_a_word: bool = False


def parse_word(spelled: str) -> Word:
    """A literal word. A space at either end asks for a word boundary there."""
    bare = spelled.strip()
    return Word(re.escape(bare), len(bare.encode()), spelled.startswith(" "), spelled.endswith(" "))


def word_then(first: str, separators: str, initials: str) -> Word:
    """A word at a boundary, one of the separators if there are any, and one of the initials."""
    between = f"[{re.escape(separators)}]" if separators else ""
    return Word(f"{first}{between}[{initials}]", len(first) + bool(separators) + 1, starts_a_word=True)


def _scanned_for(word: Word) -> str:
    return rf"(?:^|[^a-z0-9]|[1-9]x){word.pattern}" if word.starts_a_word and word.length <= _SHORT else word.pattern


class WordFinder:
    def __init__(self, words: Sequence[Word]) -> None:
        self._words = words
        numbered = [(_scanned_for(word), index) for index, word in enumerate(words)]
        self._database = compiling.database(numbered, hyperscan.HS_FLAG_CASELESS)
        # A database has one scratch space, which two threads may not share.
        self._lock = threading.Lock()

    def find(self, data: bytes, most_of_each: int) -> list[tuple[int, int]]:
        """The first places of each word, in order, as offset and the word's index."""
        places: list[tuple[int, int]] = []
        words, left = self._words, [most_of_each] * len(self._words)

        def note(word: int, _start: int, end: int, _flags: int, _context: object) -> None:
            if left[word]:
                _, length, starts_a_word, ends_a_word = words[word]
                start = end - length
                if starts_a_word and data[start - 1 : start].isalnum() and not _COUNT.match(data, max(0, start - 2)):
                    return
                if not (ends_a_word and data[end : end + 1].isalnum()):
                    left[word] -= 1
                    places.append((start, word))

        with self._lock:
            self._database.scan(data, match_event_handler=note)
        return sorted(places)

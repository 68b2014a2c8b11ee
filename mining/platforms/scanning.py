"""Finds the facts in a text.

A native scan finds each clue's words, and Python looks only at a bounded window around each, a bounded number of
times. So the time is linear in the text, whatever the patterns.
"""

import re
import string
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation

from mining.platforms.clues import Clue, load_clues
from mining.platforms.facts import Fact, Strength
from mining.platforms.gpus import catalogue, gpu_facts
from mining.platforms.names import read_name
from mining.records import Kind, RunnerLabel

_COLOUR = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_KEPT = string.ascii_letters + string.digits
# Lower case, with a space for every other character: a space in a clue's word is any word boundary.
_FOLD = bytes(ord(chr(code).lower()) if chr(code) in _KEPT else ord(" ") for code in range(256))
_BLOCK_CHARS = 1 << 18
_OVERLAP_CHARS = 64
_WINDOW_CHARS = 160
# How often one word is looked at. A log is one machine, so a fact that it repeats uses up more looks.
_LOOKS = 400
_REPEAT_COST = {"ci_job": 80, "report": 2}


@cache
def text_clues() -> tuple[Clue, ...]:
    return load_clues("backends.toml", "systems.toml", "versions.toml", "named.toml")


class _WordIndex:
    """Every word that is worth a look in one kind of document. A clue of None stands for the GPU catalogue."""

    def __init__(self, kind: Kind) -> None:
        by_word: dict[str, list[Clue | None]] = defaultdict(list)
        for clue in text_clues():
            if clue.only_in in (None, kind):
                for word in clue.words:
                    by_word[word].append(clue)
        gpu_words = catalogue().words
        for word in sorted(gpu_words):
            if not any(word[:length] in gpu_words for length in range(len(word))):
                by_word[word].append(None)
        self.words = list(by_word)
        self.clues = list(by_word.values())
        folded = [word.encode().translate(_FOLD) for word in by_word]
        self.automaton = BytesAhoCorasick(folded, implementation=Implementation.DFA)


_word_index = cache(_WordIndex)


class TextScan:
    """One pass over one text."""

    def __init__(self, text: str, kind: Kind, rules: tuple[RunnerLabel, ...]) -> None:
        self._text = _COLOUR.sub("", text) if "\x1b" in text else text
        self._kind = kind
        self._rules = rules
        self._index = _word_index(kind)
        self._looks_left = [_LOOKS] * len(self._index.words)
        self._mention_end = 0

    def facts(self) -> list[Fact]:
        known: set[tuple[str, str, Strength]] = set()
        placed: dict[tuple[int, str, str, Strength], Fact] = {}
        line, counted_to = 1, 0
        for word, position in self._hits():
            found = list(self._look(word, position))
            claims = {(fact.aspect, fact.value, fact.strength) for fact in found}
            self._looks_left[word] -= _REPEAT_COST[self._kind] if claims and claims <= known else 1
            if found:
                known |= claims
                line += self._text.count("\n", counted_to, position) - self._text.count("\n", position, counted_to)
                counted_to = position
            for fact in found:
                placed.setdefault((line, *fact[:3]), fact._replace(field="", line=line))
        return list(placed.values())

    def _hits(self) -> Iterator[tuple[int, int]]:
        """Each word that has looks left, and the position of its first letter."""
        looks_left, words = self._looks_left, self._index.words
        for offset in range(0, len(self._text), _BLOCK_CHARS):
            before = self._text[offset - 1] if offset else " "
            block = f"{before}{self._text[offset : offset + _BLOCK_CHARS + _OVERLAP_CHARS]} "
            # One byte for each character, so that positions carry over.
            folded = block.encode("ascii", "replace").translate(_FOLD)
            for word, start, _ in self._index.automaton.find_matches_as_indexes(folded, overlapping=True):
                if looks_left[word] > 0:
                    start += words[word][0] not in _KEPT
                    if 0 < start <= _BLOCK_CHARS:
                        yield word, offset + start - 1

    def _look(self, word: int, position: int) -> Iterator[Fact]:
        text = self._text
        earliest = max(0, position - _WINDOW_CHARS)
        start = text.rfind("\n", earliest, position) + 1 or earliest
        line = text[start : position + _WINDOW_CHARS].partition("\n")[0]
        for clue in self._index.clues[word]:
            if clue:
                yield from self._by_clue(clue, line, position - start)
            elif position >= self._mention_end:
                yield from self._by_catalogue(line, start, position - start)

    def _by_clue(self, clue: Clue, line: str, column: int) -> Iterator[Fact]:
        for match in clue.pattern.finditer(line):
            # The word itself must be in the match, or one match would count for each word of its line.
            if match.start() <= column < match.end() and not (clue.unless and clue.unless.search(line)):
                yield from clue.facts(match)
                if clue.holds_name:
                    named = read_name(clue.holds_name, match[1], self._rules)
                    yield from (
                        fact
                        if fact.strength is Strength.RULE
                        else fact._replace(strength=min(fact.strength, clue.strength))
                        for fact in named
                    )

    def _by_catalogue(self, line: str, line_start: int, column: int) -> Iterator[Fact]:
        gpus = catalogue()
        if mention := gpus.mention_at(line, column):
            self._mention_end = line_start + mention.end
            heading = self._text[max(0, line_start - _WINDOW_CHARS) : line_start].rstrip().rpartition("\n")[2]
            if strength := gpus.strength(mention, line, heading, is_log=self._kind == "ci_job"):
                yield from gpu_facts(mention.gpu, strength, line[mention.start : mention.end])

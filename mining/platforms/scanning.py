"""Finds the facts in a text.

A native scan finds each clue's words, and Python looks only at a bounded window around each, a bounded number of
times. So the time is linear in the text, whatever the patterns.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from mining.platforms.asides import is_aside, is_in_diff
from mining.platforms.clues import Clue, load_clues
from mining.platforms.facts import SOME_GPU, Aspect, Fact, Strength
from mining.platforms.gpus import catalogue, gpu_facts
from mining.platforms.names import apply_rules, read_name
from mining.platforms.packages import listings, packages_at
from mining.platforms.words import Word, WordFinder, parse_word
from mining.records import Kind, RunnerLabel

_COLOUR = re.compile(rb"\x1b\[[0-9;?]{0,40}+[A-Za-z]")
_WINDOW_BYTES = 200
# How often one word is looked at. A log is one machine, so a fact that it repeats uses up more looks.
_LOOKS = {"ci_job": 40, "report": 300}
_REPEAT_COST = {"ci_job": 14, "report": 1}


@cache
def text_clues() -> tuple[Clue, ...]:
    return load_clues(
        "backends.toml",
        "accelerators.toml",
        "choices.toml",
        "systems.toml",
        "versions.toml",
        "named.toml",
        "images.toml",
    )


@cache
def _word_index(kind: Kind) -> tuple[WordFinder, list[list[Clue | None]]]:
    """The words worth a look in one kind of document, and the clues of each. None stands for the GPU catalogue.

    The words of package listings come first.
    """
    by_word: dict[Word, list[Clue | None]] = defaultdict(list, {word: [] for word in listings()})
    for clue in text_clues():
        if clue.only_in in (None, kind):
            for word in clue.words:
                by_word[parse_word(word)].append(clue)
    for gpu_word in catalogue().words(with_numbers=kind == "report"):
        by_word[gpu_word].append(None)
    return WordFinder(list(by_word)), list(by_word.values())


def _claims_hardware(fact: Fact) -> bool:
    return fact.aspect in ("backend", "gpu_model", "gpu_arch") and fact.strength is not Strength.ABSENCE


class TextScan:
    """One pass over one text."""

    def __init__(self, text: bytes, kind: Kind, rules: tuple[RunnerLabel, ...]) -> None:
        self._text = _COLOUR.sub(b"", text) if b"\x1b" in text else text
        self._kind = kind
        self._is_log = kind == "ci_job"
        self._rules = rules
        self._mention_end = 0
        self._listed_at: list[tuple[int, Word]] = []
        self._strongest: dict[Aspect, int] = defaultdict(int)

    def facts(self) -> list[Fact]:
        """In the order of their lines. A log gives each observation once, a report once for each line."""
        finder, clues = _word_index(self._kind)
        listing_words = list(listings())
        looks_left = [_LOOKS[self._kind]] * len(clues)
        facts: dict[tuple[object, ...], Fact] = {}
        claims: set[tuple[str, str, Strength]] = set()
        line, counted_to = 1, 0
        for position, word in finder.find(self._text, _LOOKS[self._kind]):
            if word < len(listing_words):
                self._listed_at.append((position, listing_words[word]))
            if looks_left[word] <= 0:
                continue
            if not (useful := [clue for clue in clues[word] if self._could_matter(clue)]):
                looks_left[word] = 0
                continue
            found = self._look(useful, position)
            is_repeat = found and all(fact[:3] in claims for fact in found)
            looks_left[word] -= _REPEAT_COST[self._kind] if is_repeat else 1
            for fact in found:
                line += self._text.count(b"\n", counted_to, position)
                counted_to = position
                claims.add(fact[:3])
                if fact.value != SOME_GPU:
                    self._strongest[fact.aspect] = max(self._strongest[fact.aspect], fact.strength)
                facts.setdefault((*fact[:3], fact.seen if self._is_log else line), fact._replace(field="", line=line))
        return list(facts.values())

    def packages(self) -> tuple[str, ...]:
        """After `facts`: each listed package as name==version. A later listing has the last word."""
        versions = dict(package for place, word in self._listed_at for package in packages_at(self._text, place, word))
        return tuple(f"{name}=={version}" for name, version in sorted(versions.items()))

    def _believed(self, facts: list[Fact], line: str, column: int, position: int) -> list[Fact]:
        if not self._is_log:
            # A report that names a CPU machine or image does not say that its failure ran there.
            return [fact for fact in facts if fact.value != "cpu"]
        if is_in_diff(self._text, position):
            return []
        return [fact for fact in facts if not (_claims_hardware(fact) and is_aside(line, column, fact.strength))]

    def _could_matter(self, clue: Clue | None) -> bool:
        """A log is one machine, so nothing is learnt from a clue that is weaker than what is known."""
        if clue is None or clue.holds_name or not self._is_log:
            return True
        return any(self._strongest[aspect] <= clue.strength for aspect, _ in clue.shows)

    def _look(self, clues: list[Clue | None], position: int) -> list[Fact]:
        earliest = max(0, position - _WINDOW_BYTES)
        start = self._text.rfind(b"\n", earliest, position) + 1 or earliest
        before = self._decoded(start, position)
        window = before + self._decoded(position, position + _WINDOW_BYTES)
        line = window.partition("\n")[0]
        facts: list[Fact] = []
        for clue in clues:
            if clue:
                facts += self._by_clue(clue, window if clue.spans_lines else line, len(before))
            elif position >= self._mention_end:
                facts += self._by_catalogue(line, start, len(before))
        return facts and self._believed(facts, line, len(before), position)

    def _decoded(self, start: int, end: int) -> str:
        return self._text[max(start, 0) : end].decode(errors="replace")

    def _by_clue(self, clue: Clue, line: str, column: int) -> Iterator[Fact]:
        for match in clue.pattern.finditer(line):
            # The word itself must be in the match, or one match would count for each word of its line.
            if match.start() <= column < match.end() and not (clue.unless and clue.unless.search(line)):
                yield from clue.facts(match)
                if clue.holds_name:
                    yield from apply_rules([(clue.holds_name, match[1])], self._rules)
                    yield from (fact.at_most(clue.strength) for fact in read_name(clue.holds_name, match[1]))

    def _by_catalogue(self, line: str, line_start: int, column: int) -> Iterator[Fact]:
        gpus = catalogue()
        if mention := gpus.mention_at(line, column):
            self._mention_end = line_start + len(line[: mention.end].encode())
            heading = self._decoded(line_start - _WINDOW_BYTES, line_start).rstrip().rpartition("\n")[2]
            if strength := gpus.strength(mention, line, heading, is_log=self._is_log):
                yield from gpu_facts(mention.gpu, strength, line[mention.start : mention.end])

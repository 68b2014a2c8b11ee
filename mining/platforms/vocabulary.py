"""The last resort for a log that shows no backend: which stack's names it uses. See `data/vocabulary.toml`."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

from mining.assets import knowledge
from mining.platforms.asides import is_in_diff, is_inventory
from mining.platforms.clues import shorten
from mining.platforms.facts import Fact, Strength
from mining.platforms.words import Word, WordFinder, parse_word
from mining.records import Trace

_ERROR_CHARS, _ERROR_FRAMES = 300, 3
_LOOKS, _WINDOW_BYTES = 200, 200
# One line near the error is enough. Elsewhere it takes several.
_LINES_BEFORE, _LINES_AFTER, _ENOUGH = 40, 10, 3
# A project for several stacks names them all, wherever it runs.
_CLEAR_LEAD = 2
# ROCm's logs say "cuda" as well, and Ascend's "npu".
_BORROWED = {"rocm": "cuda", "ascend": "other"}
# Also the starts of "barracuda" and "libicudata".
_NEGATED = re.compile(
    rb"(?:(?<![a-z])non?[-_]?|(?:\bnot|without|disable|bare)[-_ ]?|~|barra|\b(?:l|lib)?i)$", re.IGNORECASE
)
_SWITCHED_OFF = re.compile(
    rb"[\w -]{0,30}[ .'\"]*(?:=|: |:BOOL=)[ '\"]*(?:0|off|false|no(?! \w)|none|n/a|disabled)(?![\w.])", re.IGNORECASE
)


@cache
def _index() -> tuple[WordFinder, list[tuple[Word, str]]]:
    stacks = knowledge("platforms/data/vocabulary.toml")
    words = [(parse_word(word), stack) for stack, entry in stacks.items() for word in entry["words"]]
    return WordFinder([word for word, _ in words]), words


def _names(text: bytes) -> Iterator[tuple[int, Fact]]:
    """Each name that is not negated, and its offset."""
    finder, words = _index()
    for start, index in finder.find(text, _LOOKS):
        word, stack = words[index]
        end = start + word.length
        if not (_NEGATED.search(text, max(0, start - 9), start) or _SWITCHED_OFF.match(text, end)):
            strength = Strength.WORDING if stack == "cuda" else Strength.WORD
            yield start, Fact("backend", stack, strength, shorten(text[start:end].decode()))


def _line_around(text: bytes, position: int) -> tuple[str, int]:
    before = text[max(0, position - _WINDOW_BYTES) : position].rpartition(b"\n")[2].decode(errors="replace")
    return before + text[position : position + _WINDOW_BYTES].partition(b"\n")[0].decode(errors="replace"), len(before)


def _in_error(trace: Trace) -> Fact | None:
    places = (frame.file or "" for frame in trace.frames[:_ERROR_FRAMES])
    text = "\n".join(each[:_ERROR_CHARS] for each in (trace.message, trace.test_id or "", *places))
    facts = [fact._replace(line=trace.error_line) for _, fact in _names(text.encode(errors="replace"))]
    return max(facts, key=lambda fact: (fact.strength, fact.value != "other"), default=None)


class Vocabulary:
    """The names in one log, which is read only if an error has none of its own."""

    def __init__(self, text: bytes) -> None:
        self._text = text

    def stack_of(self, trace: Trace) -> Fact | None:
        """A linter reads every platform's files on one machine, so its findings name none."""
        return None if trace.format == "finding" else _in_error(trace) or self._most_named(trace)

    @cached_property
    def _facts(self) -> list[Fact]:
        """One for each stack that a line names."""
        facts: dict[tuple[int, str], Fact] = {}
        line, counted_to = 1, 0
        for position, fact in _names(self._text):
            line += self._text.count(b"\n", counted_to, position)
            counted_to = position
            if (line, fact.value) not in facts and not self._is_quoted(position):
                facts[line, fact.value] = fact._replace(line=line)
        return list(facts.values())

    def _is_quoted(self, position: int) -> bool:
        return is_inventory(*_line_around(self._text, position)) or is_in_diff(self._text, position)

    def _most_named(self, trace: Trace) -> Fact | None:
        near = range(trace.line_start - _LINES_BEFORE, trace.line_end + _LINES_AFTER)
        votes: Counter[str] = Counter()
        for fact in self._facts:
            votes[fact.value] += _ENOUGH if fact.line in near else 1
        for stack, borrowed in _BORROWED.items():
            if votes[stack] >= max(_ENOUGH, votes[borrowed] / _CLEAR_LEAD):
                del votes[borrowed]
        (stack, most), (_, next_most), *_ = *votes.most_common(2), ("", 0), ("", 0)
        if most < max(_ENOUGH, _CLEAR_LEAD * next_most):
            return None
        return min((fact for fact in self._facts if fact.value == stack), key=lambda f: abs(f.line - trace.error_line))

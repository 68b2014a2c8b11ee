"""Picks the most telling line of a failed log in which no parser found a cause."""

import re
from dataclasses import dataclass
from functools import cache
from math import log2
from typing import Any

import re2

from mining.assets import knowledge
from mining.errors import FailmineError
from mining.records import Trace
from mining.text.lines import Line, Lines
from mining.text.scanner import Scanner
from mining.traces.nearby import spanning
from mining.traces.steps import failed_steps

FORMAT = "telling-line"
WEIGHTS = "traces/data/telling_lines.toml"

# Of a step's candidates, so many at each end are scored. That bounds the cost of any log.
_CANDIDATES_AT_EACH_END = 100
_CLOSING_LINES = 8
_MOST_STEPS = 4
_SCORED_CHARS = 400
_LETTER = re.compile(r"[^\W\d_]")
_FEWEST_LETTERS = 6


@dataclass(frozen=True, slots=True)
class Weights:
    candidates: Scanner
    signals: Any
    points: list[float]
    is_reason: list[bool]
    place: dict[str, float]

    def of_words(self, text: str) -> float:
        """The best reason that the line gives, and all that adds to or takes from it."""
        matched = self.signals.Match(text[:_SCORED_CHARS].encode()) or ()
        reason = max((self.points[index] for index in matched if self.is_reason[index]), default=0.0)
        return reason + sum(self.points[index] for index in matched if not self.is_reason[index])


def most_telling(lines: Lines) -> Trace | None:
    """None where no line scores enough, so that the job counts as unexplained."""
    weights = _weights()
    steps = failed_steps(lines)[:_MOST_STEPS]
    numbers, _ = weights.candidates.hits(lines)
    best, most = None, weights.place["least_score"]
    for order, step in enumerate(steps or [range(1, len(lines) + 1)]):
        for line, score in _scored(lines, step, numbers, weights, is_marked=bool(steps)):
            if (score := score + order * weights.place["each_later_step"]) > most:
                best, most = line, score
    return spanning(FORMAT, best, best, message=best.text) if best else None


def _scored(
    lines: Lines, step: range, hits: list[int], weights: Weights, *, is_marked: bool
) -> list[tuple[Line, float]]:
    inside = [number for number in hits if number in step]
    chosen = {*inside[:_CANDIDATES_AT_EACH_END], *inside[-_CANDIDATES_AT_EACH_END:], *step[-_CLOSING_LINES:]}
    scored = [
        (line, weights.of_words(_with_level(line)))
        for number in sorted(chosen)
        for line in lines.at(number)[-_CLOSING_LINES:]
        if len(_LETTER.findall(line.text, 0, 80)) >= _FEWEST_LETTERS
    ]
    place = weights.place
    # A tool that says nothing like an error still gives its reason last.
    closing = [line for line, score in scored if score >= 0 and line.number in step[-_CLOSING_LINES:]]
    last_words = closing[-1] if closing and is_marked else None
    return [
        (
            line,
            score
            + place["last_words"] * (line is last_words)
            + place["each_doubling_of_distance"] * log2(1 + (step.stop - line.number) // place["near_end"]),
        )
        for line, score in scored
    ]


def _with_level(line: Line) -> str:
    """The logger's level is part of what a line says, in one spelling."""
    level = line.level
    return f"{line.text.strip()[: _SCORED_CHARS - 12]}\n@{level}" if level else line.text.strip()


@cache
def _weights() -> Weights:
    return weights_from(knowledge(WEIGHTS))


def weights_from(data: dict[str, Any]) -> Weights:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 64 << 20
    signals, rules = re2.Set.SearchSet(options), data["reason"] + data["modifier"]
    for rule in rules:
        try:
            signals.Add(b"(?m)" + rule["pattern"].encode())
        except re2.error as error:
            raise FailmineError(f"{WEIGHTS}: the pattern of {rule['name']!r} is not valid") from error
    signals.Compile()
    is_reason = [index < len(data["reason"]) for index in range(len(rules))]
    return Weights(Scanner([data["candidates"]]), signals, [rule["points"] for rule in rules], is_reason, data["place"])

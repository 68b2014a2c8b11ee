"""Picks the most telling line of a failed log in which no parser found a cause."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from math import log2
from typing import Any, NamedTuple

import re2

from mining.assets import knowledge
from mining.errors import FailmineError
from mining.records import Trace
from mining.text.lines import Line, Lines
from mining.text.scanner import Scanner
from mining.traces.nearby import ahead, behind, spanning
from mining.traces.steps import failed_steps

FORMAT = "telling-line"
WEIGHTS = "traces/data/telling_lines.toml"

# Of a step's candidates of each kind, so many at each end are scored. That bounds the cost of any log.
_CANDIDATES_AT_EACH_END = 40
_CLOSING_LINES = 8
_LINES_UNDER_HEADING = 4
_LINES_ABOVE_SUMMARY = 12
_MOST_STEPS = 4
_SCORED_CHARS = 300
_HAS_WORDS = re.compile(r"(?:[\W\d_]*+[^\W\d_]){6}")


class Worded(NamedTuple):
    """What a line's own words say."""

    line: Line
    points: float
    reason: str | None
    # "below" for a heading over a list of failures, "above" for the summary under one.
    points_at: str | None


@dataclass(frozen=True, slots=True)
class Weights:
    candidates: Scanner
    # An RE2 set of the patterns of `rules`, in which the reasons come first, best first.
    patterns: Any
    rules: list[dict[str, Any]]
    reasons: int
    place: dict[str, float]

    def worded(self, line: Line) -> Worded:
        text = f"{line.text.strip()[:_SCORED_CHARS]}\n@{line.level if line.prefix else ''}"
        matched = sorted(self.patterns.Match(text.encode()) or ())
        reason = [self.rules[index] for index in matched[:1] if index < self.reasons]
        modifiers = [self.rules[index] for index in matched if index >= self.reasons]
        return Worded(
            line,
            sum(rule["points"] for rule in reason + modifiers),
            reason[0]["name"] if reason else None,
            next((rule["points_at"] for rule in modifiers if "points_at" in rule), None),
        )


def most_telling(lines: Lines) -> Trace | None:
    """None where no line scores enough, so that the job counts as unexplained."""
    weights = _weights()
    return _best(lines, weights, weights.place["least_score"])


def more_telling_than(lines: Lines, logged: Trace) -> Trace | None:
    """A line that is a likelier reason than an error which was only logged, perhaps long before the job failed."""
    weights = _weights()
    end = next((step.stop for step in failed_steps(lines) if logged.error_line in step), len(lines) + 1)
    distance = _for_distance(max(end - logged.line_end, 0), weights.place)
    best = _best(lines, weights, weights.place["logged_stack" if logged.frames else "logged_error"] + distance)
    return best if best and best.error_line > logged.line_end else None


def _best(lines: Lines, weights: Weights, least: float) -> Trace | None:
    numbers, kinds = weights.candidates.hits(lines)
    by_kind = [[number for number, of in zip(numbers, kinds, strict=True) if of == kind] for kind in set(kinds)]
    steps = failed_steps(lines)[:_MOST_STEPS]
    best, most = None, least
    for order, step in enumerate(steps or [range(1, len(lines) + 1)]):
        for line, score in _scored(lines, step, _candidates(lines, step, by_kind), weights, is_marked=bool(steps)):
            if (score := score + order * weights.place["each_later_step"]) > most:
                best, most = line, score
    return spanning(FORMAT, best, best, message=best.text) if best else None


def _candidates(lines: Lines, step: range, by_kind: list[list[int]]) -> Iterator[Line]:
    numbers = set(step[-_CLOSING_LINES:])
    for hits in by_kind:
        inside = hits[bisect_left(hits, step.start) : bisect_left(hits, step.stop)]
        numbers.update(inside[:_CANDIDATES_AT_EACH_END], inside[-_CANDIDATES_AT_EACH_END:])
    return _readable(line for number in numbers for line in lines.at(number)[-_CLOSING_LINES:])


def _scored(
    lines: Lines, step: range, candidates: Iterable[Line], weights: Weights, *, is_marked: bool
) -> Iterator[tuple[Line, float]]:
    worded = {line: weights.worded(line) for line in candidates}
    bonuses = _pointed_at(lines, worded.values(), weights.place)
    worded |= {line: weights.worded(line) for line in bonuses if line not in worded}
    in_order = [worded[line] for line in sorted(worded) if line.number in step]
    if is_marked and (last := _last_words(in_order, step, weights.place)):
        room = max(weights.place["last_words_up_to"] - last.points, 0.0)
        bonuses[last.line] = bonuses.get(last.line, 0.0) + min(weights.place["last_words"], room)
    previous = None
    for each in in_order:
        yield each.line, each.points + bonuses.get(each.line, 0.0) + _for_place(each, previous, step, weights.place)
        previous = each if each.points > 0 else previous


def _pointed_at(lines: Lines, worded: Iterable[Worded], place: dict[str, float]) -> dict[Line, float]:
    above: list[Line] = []
    below: dict[Line, float] = {}
    for each in worded:
        if each.points_at == "below":
            for order, line in enumerate(_readable(ahead(lines, each.line, _LINES_UNDER_HEADING))):
                below[line] = place["under_heading"] + order * place["each_further_under_heading"]
        elif each.points_at == "above":
            above += behind(lines, each.line, _LINES_ABOVE_SUMMARY)
    return dict.fromkeys(_readable(above), place["above_summary"]) | below


def _last_words(worded: list[Worded], step: range, place: dict[str, float]) -> Worded | None:
    """The last thing that the step said, if it complains, or if the step said little else."""
    said = [each for each in worded if each.points >= 0 and each.line.number in step[-_CLOSING_LINES:-1]]
    return said[-1] if said and (said[-1].reason or len(step) <= place["short_step"]) else None


def _for_place(each: Worded, previous: Worded | None, step: range, place: dict[str, float]) -> float:
    number = each.line.number
    is_near = previous and number - previous.line.number <= place["run"]
    is_in_run = is_near and previous and (previous.reason == each.reason or previous.points >= place["clear_error"])
    return place["later_in_run"] * bool(is_in_run) + _for_distance(step.stop - number, place)


def _for_distance(lines_to_end: int, place: dict[str, float]) -> float:
    return place["each_doubling_of_distance"] * log2(1 + lines_to_end / place["near_end"])


def _readable(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if _HAS_WORDS.match(line.text, 0, _SCORED_CHARS))


@cache
def _weights() -> Weights:
    return weights_from(knowledge(WEIGHTS))


def weights_from(data: dict[str, Any]) -> Weights:
    rules = sorted(data["reason"], key=lambda rule: -rule["points"]) + data["modifier"]
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 64 << 20
    patterns = re2.Set.SearchSet(options)
    for rule in rules:
        try:
            patterns.Add(b"(?m)" + rule["pattern"].encode())
        except re2.error as error:
            raise FailmineError(f"{WEIGHTS}: the pattern of {rule['name']!r} is not valid") from error
    patterns.Compile()
    return Weights(Scanner(list(data["candidates"].values())), patterns, rules, len(data["reason"]), data["place"])

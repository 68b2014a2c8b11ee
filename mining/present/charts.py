"""Figures over time, in periods that suit the span. `shared.html` draws them on a page, and `pictures` as a PNG."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, groupby
from typing import NamedTuple

from mining import dates
from mining.present import phrases
from mining.records import Row
from mining.text.figures import joined

COLOURS = 8
# So that a single incident does not fill a trend line.
_LOWEST_TOP = 3
_MOST_LABELS = 12
_OWN_COLOURS = tuple(phrases.PLATFORMS)


@dataclass(frozen=True)
class Chart:
    """Counts as stacked bars, or percentages as lines."""

    caption: str
    # One for each period.
    labels: Sequence[str]
    # By backend, a value for each period; None where there is none.
    series: Mapping[str, Sequence[float | None]]
    is_share: bool = False
    # Names the backend `other`.
    accelerator: str | None = None

    @property
    def top(self) -> int:
        height = max if self.is_share else sum
        return axis_top(math.ceil(max(height([0, *self.values_at(n).values()]) for n in range(len(self.labels)))))

    @property
    def names_each_period(self) -> bool:
        return len(self.labels) <= _MOST_LABELS and all(len(label.split()[0]) < 5 for label in self.labels)

    @property
    def shown_labels(self) -> Sequence[str]:
        labels = self.labels
        return labels if self.names_each_period else [labels[0], labels[len(labels) // 2], labels[-1]]

    def values_at(self, place: int) -> dict[str, float]:
        return {name: value for name, values in self.series.items() if (value := values[place])}

    def written(self, value: float) -> str:
        return f"{value:,.0f}{'%' * self.is_share}"

    def hint(self, place: int) -> str:
        each = (
            f"{self.written(value)} on {phrases.platforms([name], self.accelerator)}"
            for name, value in self.values_at(place).items()
        )
        return f"{self.labels[place]}: {joined(*each)}"

    def stack(self, place: int) -> Iterator[tuple[str, float, float]]:
        """Each backend's part of a bar, with its bottom and its top."""
        values = {} if self.is_share else self.values_at(place)
        for name, high in zip(values, accumulate(values.values()), strict=True):
            yield name, high - values[name], high

    def curves(self) -> Iterator[tuple[str, list[tuple[float, float]]]]:
        """Each backend's points. A period with no value breaks the line."""
        for name, values in self.series.items() if self.is_share else ():
            for _, run in groupby(enumerate(values), lambda each: each[1] is None):
                if points := [(place + 0.5, value) for place, value in run if value is not None]:
                    yield name, points


class Periods(NamedTuple):
    start: datetime
    # The length of each.
    days: int
    size: int

    @property
    def starts(self) -> list[datetime]:
        """With one more, where the last period ends."""
        return [self.start + timedelta(days=self.days * place) for place in range(self.size + 1)]

    @property
    def unit(self) -> str:
        return {1: "day", 7: "week"}.get(self.days, f"{self.days // 7} weeks")


def periods(first: datetime, last: datetime, most: int) -> Periods:
    """Days if at most `most` of them cover the span, else whole weeks."""
    span = (last.date() - first.date()).days + 1
    start, days = (first.date(), 1) if span <= most else (dates.monday_of(first), 7 * math.ceil(span / 7 / most))
    return Periods(dates.parse_time(start), days, (last.date() - start).days // days + 1)


def series(rows: Iterable[Row], over: Periods) -> dict[str, dict[str, list[int]]]:
    """From rows of `web/history`: by platform and family, the incidents of each period."""
    found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0] * over.size))
    for row in rows:
        found[row["platform"]][row["family_id"]][row["period"]] = row["incidents"]
    return {platform: dict(families) for platform, families in found.items()}


def totals(stacked: Iterable[list[int]]) -> list[int]:
    return [sum(values) for values in zip(*stacked, strict=True)]


def bars(values: list[int]) -> str:
    """An SVG path in a box of one unit for each value by 100 units. No value that is above 0 is too low to see."""
    top = max([*values, _LOWEST_TOP])
    return "".join(f"M{x}.1 100v-{max(100 * value // top, 9)}h.8V100z" for x, value in enumerate(values) if value)


def axis_top(highest: int) -> int:
    """A round number from `highest` up, whose half is whole."""
    power: int = 10 ** max(len(str(highest)) - 2, 0)
    steps = (2, 4, 6, 8, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100)
    return next(step * power for step in steps if step * power >= highest)


def colour(platform: str) -> str:
    """The class that colours a backend the same on every page."""
    return f"c{_OWN_COLOURS.index(platform)}" if platform in _OWN_COLOURS else f"c{COLOURS - 1}"

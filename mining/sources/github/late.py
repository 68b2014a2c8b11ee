"""Finds the runs from before a pull's window that it must read: those re-run since, and those listed late.

A re-run keeps its run's place in the list. And the list comes from a search index, which can lag by days.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from mining import dates
from mining.records import Row
from mining.sources.base import Gap, Window
from mining.sources.ci.builds import Remember
from mining.sources.github.runs import RunList
from mining.sources.http.listing import stamp
from mining.sources.http.source import span_of

# Most re-runs come within days, and none after a month.
_USUAL_RERUN = timedelta(days=2)
_LATEST_RERUN = timedelta(days=30)
# A pull sweeps this many runs, or this many times the length of its window.
_LEAST_RUNS_SWEPT = 2000
_SWEEP_SPEED = 4
_SWEEP_KEYS = ("swept_at", "sweep_began_at", "sweep_position")
_MOST_REMEMBERED = 5000


def was_rerun(run: Row) -> bool:
    return bool((run["run_attempt"] or 1) > 1)


def sweep_state(swept_at: datetime, began_at: str | None = None, position: str | None = None) -> Remember:
    return Remember(dict(zip(_SWEEP_KEYS, [stamp(swept_at), began_at, position], strict=True)))


class LateRuns:
    def __init__(
        self,
        window: Window,
        run_list: Callable[[Mapping[str, Any] | None], RunList],
        admits: Callable[[Row], bool],
        stored: Callable[[Sequence[str], datetime], Collection[str]],
    ) -> None:
        self._window = window
        self._start = span_of(window)[0]
        self._run_list = run_list
        self._admits = admits
        self._stored = stored
        # The runs that were read because the lake lacked them. It always will, if `jobs` admits none of theirs.
        self._looked_up: list[int] = list(window.resume.get("looked_up") or ())

    def recent(self, history_start: datetime) -> Iterator[Row | Remember | Gap]:
        run_list = self._run_list(self._window.resume.get("etags"))
        runs = run_list.between(max(history_start, self._start - _USUAL_RERUN), self._start, newest_first=True)
        yield from self._late_among(runs, self._start)
        yield Remember({"etags": run_list.pages})

    def swept(self, history_start: datetime, through: datetime) -> Iterator[Row | Remember | Gap]:
        """The rest of the month. In a big repository one round of it is spread over several pulls."""
        swept_at, began_at, position = (dates.parse_optional_time(self._window.resume.get(key)) for key in _SWEEP_KEYS)
        swept_at, began_at = swept_at or history_start, began_at or through
        position = position or max(history_start, swept_at - _LATEST_RERUN)
        far_enough = stamp(position + _SWEEP_SPEED * (through - self._start))
        runs: list[Row | Gap] = []
        state = sweep_state(began_at)
        for run in self._run_list(None).between(position, self._start - _USUAL_RERUN, newest_first=False):
            if not isinstance(run, Gap) and len(runs) >= _LEAST_RUNS_SWEPT and run["created_at"] > far_enough:
                state = sweep_state(swept_at, stamp(began_at), run["created_at"])
                break
            runs.append(run)
        yield from self._late_among(runs, span_of(Window(swept_at))[0])
        yield state

    def _late_among(self, listing: Iterable[Row | Gap], rerun_since: datetime) -> Iterator[Row | Remember | Gap]:
        others = []
        for run in listing:
            if isinstance(run, Gap):
                yield run
            elif not self._admits(run):
                continue
            elif was_rerun(run) and dates.parse_time(run["updated_at"]) >= rerun_since:
                yield run
            elif self._should_be_stored(run):
                others.append(run)
        missed = self._missed(others)
        yield from missed
        self._looked_up = sorted([*self._looked_up, *(run["id"] for run in missed)])[-_MOST_REMEMBERED:]
        yield Remember({"looked_up": self._looked_up})

    def _should_be_stored(self, run: Row) -> bool:
        created_at = dates.parse_time(run["created_at"])
        return not any(since <= created_at < until for since, until in self._window.holes)

    def _missed(self, runs: Sequence[Row]) -> list[Row]:
        # Ids grow with time, so those below a full list have dropped out of it.
        lowest = self._looked_up[0] if len(self._looked_up) >= _MOST_REMEMBERED else 0
        known = set(self._looked_up)
        runs = [run for run in runs if run["id"] > lowest and run["id"] not in known]
        if not runs:
            return []
        since = dates.parse_time(min(run["created_at"] for run in runs))
        stored = self._stored([str(run["id"]) for run in runs], since)
        return [run for run in runs if str(run["id"]) not in stored]

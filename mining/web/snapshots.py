"""Keeps a database open over the lake, and replaces it when the lake has changed."""

import threading
import time
from collections.abc import Callable
from datetime import datetime
from typing import Self, TypeVar

from mining.analytics.connection import open_views
from mining.analytics.health import Health, health_of
from mining.config import Config
from mining.errors import LakeError
from mining.lake.lake import Lake
from mining.pipeline.rules import rules_hash
from mining.records import Row
from mining.warehouse import derived
from mining.warehouse.database import lake_errors

_Result = TypeVar("_Result")

# While a run commits every few seconds, nothing is built, and a large lake would be computed for each request.
_SLOW_SECONDS = 5
_KEPT_FOR_TIMES_ITS_COST = 4


class Snapshot:
    """The lake at one moment."""

    def __init__(self, config: Config, as_of: datetime | None) -> None:
        self._config = config
        self.database = open_views(Lake.open(config.location), config.views, as_of=as_of)
        self.kept_until = 0.0

    @property
    def projects(self) -> list[Row]:
        return self.database.rows("web/projects")

    @property
    def health(self) -> Health:
        return health_of(self.database, rules_hash(self._config))

    def serves(self) -> bool:
        """False once the lake has changed, or mining has built what this would have to compute."""
        if not self.database.built and derived.found_for(self.database):
            return False
        return time.monotonic() < self.kept_until or self.database.is_current()


class Snapshots:
    """One piece of work at a time: DuckDB gives each all the cores, and memory does not grow with the readers.

    It holds the present, and the past moment that was asked for last.
    """

    def __init__(self, config: Config, slow_s: float = _SLOW_SECONDS) -> None:
        """After work that took longer than `slow_s`, other processes' changes wait a while."""
        self._config, self._slow_s = config, slow_s
        self._open: dict[datetime | None, Snapshot] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._close(list(self._open))

    def read(self, work: Callable[[Snapshot], _Result], as_of: datetime | None = None) -> _Result:
        with self._lock:
            try:
                return self._timed(work, as_of)
            except LakeError:
                # Upkeep may have deleted files of the snapshot.
                self._close(list(self._open))
                return self._timed(work, as_of)

    def write(self, work: Callable[[], _Result]) -> _Result:
        """The next reader sees what it has changed."""
        with self._lock:
            for snapshot in self._open.values():
                snapshot.kept_until = 0
            return work()

    def _timed(self, work: Callable[[Snapshot], _Result], as_of: datetime | None) -> _Result:
        started = time.monotonic()
        with lake_errors():
            snapshot = self._current(as_of)
            result = work(snapshot)
        ended = time.monotonic()
        if ended - started > self._slow_s:
            snapshot.kept_until = max(snapshot.kept_until, ended + _KEPT_FOR_TIMES_ITS_COST * (ended - started))
        return result

    def _current(self, as_of: datetime | None) -> Snapshot:
        old = self._open.get(as_of)
        if old and old.serves():
            return old
        self._close([moment for moment in self._open if moment or not as_of])
        self._open[as_of] = Snapshot(self._config, as_of)
        return self._open[as_of]

    def _close(self, moments: list[datetime | None]) -> None:
        for as_of in moments:
            self._open.pop(as_of).database.connection.close()

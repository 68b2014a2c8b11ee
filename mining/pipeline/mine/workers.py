"""Runs extraction batches on this machine's cores."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Self

from mining.config import Config
from mining.errors import FailmineError
from mining.lake.lake import Lake
from mining.lake.schema.documents import DOCUMENTS
from mining.pipeline.mine.batches import Batch, Extracted, plan_extraction

# Parsing makes many small objects and hardly a cycle. At Python's default, the search for cycles costs 7% of the time.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


class Workers:
    """They start only once there is more than one batch: starting them costs more than a small one does."""

    def __init__(self, config: Config) -> None:
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._count = config.workers or usable or 1
        self._config = config
        self._pool: ProcessPoolExecutor | None = None
        self._other_children = set(multiprocessing.active_children())
        self._running: dict[Future[Extracted], Batch] = {}
        self._unstarted: list[Batch] = []
        self._last_started: Batch | None = None
        # The version of the documents' table.
        self._planned_at: int | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    @property
    def documents(self) -> int:
        return sum(batch["documents"] for batch in [*self._running.values(), *self._unstarted])

    def take_pending(self, *, redo: bool = False) -> None:
        """Take on the documents that were stored since the last call. A pull may call this as it goes."""
        stored = Lake.open(self._config.location)[DOCUMENTS].snapshot().version
        if self._planned_at == stored and not redo:
            return
        self._unstarted = plan_extraction(self._config, redo=redo, workers=self._count, after=self._last_started)
        self._planned_at = stored
        if self._unstarted and self._count > 1 and (self._pool or len(self._unstarted) > 1):
            self._last_started = self._unstarted[-1]
            self._start(self._unstarted)
            self._unstarted = []

    def results(self, meanwhile: Callable[[], None]) -> Iterator[tuple[Batch, Extracted]]:
        """Each batch with its result, as they finish. If a worker dies, the rest are tried once more.

        `meanwhile` is called, perhaps more than once, while the last batches run: a core is then about to fall idle.
        """
        yield from ((batch, _extract(self._config, batch)) for batch in self._unstarted)
        try:
            yield from self._finished(meanwhile)
        except BrokenProcessPool:
            left, self._running = list(self._running.values()), {}
            self._stop()
            self._start(left)
            try:
                yield from self._finished(meanwhile)
            except BrokenProcessPool as error:
                raise FailmineError(
                    "a worker process died twice, perhaps for lack of memory. What it had mined is stored; "
                    "set `workers = 1` or a lower `limits.log_bytes`, and run `failmine mine` again"
                ) from error
        self._stop()

    def _start(self, batches: list[Batch]) -> None:
        # Spawned, because deltalake's threads do not survive a fork.
        self._pool = self._pool or ProcessPoolExecutor(self._count, multiprocessing.get_context("spawn"), _start_worker)
        for batch in batches:
            try:
                future = self._pool.submit(_extract, self._config, batch)
            except BrokenProcessPool as error:
                future = Future()
                future.set_exception(error)
            self._running[future] = batch

    def _finished(self, meanwhile: Callable[[], None]) -> Iterator[tuple[Batch, Extracted]]:
        futures = as_completed(list(self._running))
        while self._running:
            if len(self._running) <= self._count:
                meanwhile()
            future = next(futures)
            extracted = future.result()
            yield self._running.pop(future), extracted

    def _stop(self) -> None:
        if self._pool:
            # Every commit is atomic, so there is nothing to wait for; and a worker takes long to free its caches.
            for worker in set(multiprocessing.active_children()) - self._other_children:
                worker.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _extract(config: Config, batch: Batch) -> Extracted:
    from mining.pipeline.mine.extract import extract_batch

    return extract_batch(config, batch)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

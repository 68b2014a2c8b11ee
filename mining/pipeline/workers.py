"""Runs extraction batches on this machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from mining.config import Config
from mining.errors import FailmineError
from mining.memory import collect_seldom
from mining.pipeline.extract import Batch, Extracted, extract_batch


def worker_count(config: Config) -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return config.workers or usable or 1


def extract_batches(config: Config, batches: Sequence[Batch]) -> Iterator[tuple[Batch, Extracted]]:
    """Each batch with its result, as they finish. If a worker dies, the rest are tried once more."""
    workers = min(worker_count(config), len(batches))
    if workers <= 1:
        yield from ((batch, extract_batch(config, batch)) for batch in batches)
        return
    waiting = dict(enumerate(batches))
    try:
        yield from _in_pool(config, waiting, workers)
    except BrokenProcessPool:
        try:
            yield from _in_pool(config, waiting, workers)
        except BrokenProcessPool as error:
            raise FailmineError(
                "a worker process died twice, perhaps for lack of memory. What it had mined is stored; "
                "set `workers = 1` or a lower `limits.log_bytes`, and run `failmine mine` again"
            ) from error


def _in_pool(config: Config, waiting: dict[int, Batch], workers: int) -> Iterator[tuple[Batch, Extracted]]:
    # Spawned, because deltalake's threads do not survive a fork.
    context = multiprocessing.get_context("spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, context, _start_worker)
    try:
        futures = {pool.submit(extract_batch, config, batch): number for number, batch in waiting.items()}
        for future in as_completed(futures):
            extracted = future.result()
            yield waiting.pop(futures[future]), extracted
    finally:
        # Every commit is atomic, so there is nothing to wait for; and a worker takes half a second to free its caches.
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_seldom()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)

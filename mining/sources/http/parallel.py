"""An ordered `map` on threads that holds only a few results at a time."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

from mining.errors import SourceError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_AHEAD = 5000


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, only: Callable[[Item], bool]
) -> Iterator[Result]:
    slots = threading.Semaphore(threads)
    ahead: deque[Any] = deque()
    working = 0
    try:
        for item in _until_error(items):
            is_work = not isinstance(item, SourceError) and only(item)
            ahead.append(_started(work, item, slots) if is_work else item)
            working += is_work
            while ahead and (working >= 2 * threads or len(ahead) > _MOST_AHEAD or _is_ready(ahead[0])):
                working -= isinstance(ahead[0], Future)
                yield _result(ahead.popleft())
        while ahead:
            yield _result(ahead.popleft())
    finally:
        for entry in ahead:
            if isinstance(entry, Future):
                entry.cancel()


def _started(work: Callable[[Any], Result], item: object, slots: threading.Semaphore) -> Future[Result]:
    """Not on a ThreadPoolExecutor: Python waits for those at exit, so Ctrl-C would hang on a stalled download."""
    future: Future[Result] = Future()

    def run() -> None:
        with slots:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(item))
                except BaseException as error:
                    future.set_exception(error)

    threading.Thread(target=run, name="failmine-download", daemon=True).start()
    return future


def _until_error(items: Iterable[Item]) -> Iterator[Item | SourceError]:
    try:
        yield from items
    except SourceError as error:
        yield error


def _is_ready(entry: object) -> bool:
    return not isinstance(entry, Future) or entry.done()


def _result(entry: Any) -> Any:
    if isinstance(entry, SourceError):
        raise entry
    return entry.result() if isinstance(entry, Future) else entry

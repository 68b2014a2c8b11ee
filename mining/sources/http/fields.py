"""The objects of a JSON reply, which know where they came from, and what becomes of a row that lacks a field.

A connector reads a field that it needs as `row[name]`, and any other as `row.get(name)`. Null is the same as absent.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

from mining.errors import SourceError
from mining.sources.base import Gap

Item = TypeVar("Item")
Result = TypeVar("Result")


class MissingField(SourceError):
    """A reply lacks a field that a connector needs."""


class Fields(dict[str, Any]):
    __slots__ = ("_path", "_reply", "_row_id")

    def __init__(self, reply: str, path: str, row_id: object) -> None:
        self._reply, self._path, self._row_id = reply, path, row_id

    def __missing__(self, name: str) -> NoReturn:
        row = "" if self._row_id is None else f" (id {self._row_id})"
        raise MissingField(f"{self._reply} lacks the field {self._path}{name}{row}")


def with_origin(value: Any, reply: str, path: str = "", row_id: object = None) -> Any:
    """Parsed JSON, with each object as `Fields`. `reply` names the service and the request."""
    if isinstance(value, list):
        return [with_origin(item, reply, path, row_id) for item in value]
    if not isinstance(value, dict):
        return value
    row_id = row_id or value.get("id") or value.get("number")
    fields = Fields(reply, path, row_id)
    for name, inner in value.items():
        if inner is not None:
            is_nested = isinstance(inner, (dict, list))
            fields[name] = with_origin(inner, reply, f"{path}{name}.", row_id) if is_nested else inner
    return fields


class OddRows:
    """A row that lacks a field is left out and reported, and the rest is read. Threads may share this."""

    def __init__(self) -> None:
        self.count = 0
        self._gaps: deque[Gap] = deque()

    @contextmanager
    def left_out(self) -> Iterator[None]:
        try:
            yield
        except MissingField as error:
            self.count += 1
            message = f"{error}; that row is left out until a backfill with --since can read it"
            self._gaps.append(Gap("field_missing", message, is_error=True))

    def attempt(self, read: Callable[[Item], Result], row: Item) -> Result | None:
        with self.left_out():
            return read(row)
        return None

    def each(self, read: Callable[[Item], Result | None], rows: Iterable[Item]) -> Iterator[Result]:
        """`map`, without the odd rows and those for which `read` gives None."""
        return (result for row in rows if (result := self.attempt(read, row)) is not None)

    def take_gaps(self) -> Iterator[Gap]:
        while self._gaps:
            yield self._gaps.popleft()

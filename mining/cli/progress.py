"""Progress bars on standard error, on a terminal only."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from mining.cli.output import warn
from mining.progress import Progress
from mining.text.cells import terminal_text

if TYPE_CHECKING:
    from rich.progress import Progress as Bars


class Notices(Progress):
    def notice(self, message: str) -> None:
        warn(message)


class _Drawn(Notices):
    def __init__(self, bars: "Bars") -> None:
        self._bars = bars
        self._task = bars.add_task("Starting", total=None)

    def begin(self, stage: str, total: int | None = None) -> None:
        self._bars.remove_task(self._task)
        self._task = self._bars.add_task(terminal_text(stage), total=total)

    def advance(self, steps: int = 1) -> None:
        self._bars.advance(self._task, steps)


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield Notices()
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        yield _Drawn(bars)

"""The base of every connector that talks to a service."""

import base64
import dataclasses
import os
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import ClassVar

from mining import dates
from mining.errors import SourceError
from mining.records import Document
from mining.sources.base import Checkpoint, Context, Pulled, Source, Window
from mining.sources.budget import Pace
from mining.sources.http.client import Client
from mining.sources.http.parallel import Item, Result, ordered_map
from mining.sources.http.transport import Credentials, Login
from mining.sources.probes import Probe
from mining.sources.settings import SourceSettings

# Listings lag behind writes, and clocks differ, so a pull starts this long before its window.
OVERLAP = timedelta(minutes=5)


class HttpSource(Source):
    """A connector implements `fetch` with `self.client`, and overrides `credentials` if the default does not fit."""

    # Sent to the service only.
    HEADERS: ClassVar[Mapping[str, str]] = {}
    PACES: ClassVar[Sequence[Pace]] = ()

    def __init__(self, settings: SourceSettings, context: Context) -> None:
        super().__init__(settings, context)
        self.client = Client(settings, context, self.login(), self.HEADERS, self.PACES)
        self.odd_rows = self.client.odd_rows

    def login(self) -> Login:
        token = secret_of(self.settings)
        if not (token.isascii() and token.isprintable()):
            variable = self.settings.token_variable
            raise SourceError(f"the token in {variable} holds a line break or another character that no token has")
        return Login(dataclasses.replace(self.credentials(token), token=token) if token else None)

    def credentials(self, token: str) -> Credentials:
        """Basic authentication where there is a `user`, else a bearer token."""
        if self.settings.user is None:
            return Credentials({"Authorization": f"Bearer {token}"})
        pair = base64.b64encode(f"{self.settings.user}:{token}".encode()).decode()
        return Credentials({"Authorization": f"Basic {pair}"})

    @abstractmethod
    def fetch(self, window: Window) -> Iterator[Pulled]: ...

    @abstractmethod
    def probes(self) -> list[Probe]:
        """The listing first."""

    def pull(self, window: Window) -> Iterator[Pulled]:
        return self.given(self.fetch(window))

    def given(self, items: Iterable[Pulled]) -> Iterator[Pulled]:
        """The items, with a gap for each odd row. The client is closed after them."""
        has_documents = False
        try:
            for item in items:
                yield from self.odd_rows.take_gaps()
                has_documents = has_documents or isinstance(item, Document)
                if not isinstance(item, Checkpoint):
                    yield item
                # Where no row at all can be read, the service has changed, and the cursor must not pass them.
                elif has_documents or not self.odd_rows.count:
                    # What changed in mid-pull may be in one listing and not in another.
                    yield dataclasses.replace(item, through=min(item.through, self.client.started_at))
            yield from self.odd_rows.take_gaps()
        finally:
            self.client.close()

    def end_of(self, window: Window) -> datetime:
        """How far a pull that has read the whole window has come. Ask after the first request."""
        return min(window.until or self.client.started_at, self.client.started_at)

    def in_parallel(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        *,
        only: Callable[[Item], bool] = lambda item: True,
    ) -> Iterator[Result]:
        """`map` on `parallel_downloads` threads: in order, and only a little ahead of the reader.

        `items` is read in the caller's thread. If it raises, the results before that are still given.
        An item that `only` refuses is its own result.
        """
        return ordered_map(work, items, self.settings.parallel_downloads, only)


def span_of(window: Window) -> tuple[datetime, datetime]:
    """Bounds to ask a service for. An open end is a little ahead, in case the service's clock is."""
    start = window.since - OVERLAP if window.since else datetime.fromtimestamp(0, UTC)
    return start, window.until or max(dates.now(), start) + timedelta(hours=1)


def secret_of(settings: SourceSettings) -> str:
    """Empty where the source's default variable is not set."""
    variable = settings.token_variable
    secret = os.environ.get(variable or "", "").strip()
    if not secret and settings.token_env:
        wanted = "the App's private key" if settings.app_id else f"a token with {settings.service.scope}"
        raise SourceError(f"{variable} is not set: set it to {wanted}")
    return secret

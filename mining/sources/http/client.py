"""GETs from one service, with retries and waits. One client may be shared by threads."""

import random
import socket
import ssl
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from mining import dates
from mining.errors import SourceError
from mining.sources.base import Context, Paused
from mining.sources.budget import Pace
from mining.sources.durations import spoken
from mining.sources.http.fields import Fields, MissingField, OddRows, with_origin
from mining.sources.http.pacing import QUOTA_HEADERS, Gate, is_rate_limit, server_time, wait_asked
from mining.sources.http.reply import NotJsonError, Reply, place_of
from mining.sources.http.transport import Login, Params, Request, Transport
from mining.sources.settings import SourceSettings

_FIRST_BACKOFF_S = 1.0
_MOST_RATE_LIMITS = 6
_MOST_BYTES = 256 * 2**20
_PASSING_STATUSES = frozenset({408, 500, 502, 503, 504, 520, 521, 522, 523, 524})
_NETWORK_ERRORS = (requests.RequestException, urllib3.exceptions.HTTPError)


class HttpError(SourceError):
    """A request failed for good. `status` is None where no whole reply came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_pass(self) -> bool:
        """Whether the same request may well work later."""
        return self.status is None or self.status in _PASSING_STATUSES


class Client:
    """A `path` is appended to the source's url; a whole URL is taken as it is. A status in `allow` is not an error."""

    def __init__(
        self,
        settings: SourceSettings,
        context: Context,
        login: Login,
        headers: Mapping[str, str],
        paces: Sequence[Pace],
    ) -> None:
        self.login = login
        # The requests that counted against the service's quota, and how many GitHub allows in an hour.
        self.requests_made = 0
        self.hourly_quota: int | None = None
        # What the service last said of its limit.
        self.requests_left: int | None = None
        self.last_wait_s = 0.0
        self.odd_rows = OddRows()
        self._most_tries = context.budget.most_tries
        self._settings = settings
        self._progress = context.progress
        self._transport = Transport(settings, headers)
        self._gate = Gate(context.budget, settings.host, paces)
        self._slots = threading.Semaphore(settings.parallel_downloads)
        self._created_at = dates.now()
        self._first_reply_at: datetime | None = None

    @property
    def has_token(self) -> bool:
        return self.login.has_token

    @property
    def started_at(self) -> datetime:
        """The server's time at its first reply. Whatever changed before it is in every listing of this pull."""
        return self._first_reply_at or self._created_at

    def get(
        self,
        path: str,
        params: Params | None = None,
        *,
        allow: Collection[int] = (),
        headers: Mapping[str, str] | None = None,
        max_bytes: int | None = None,
        query_body: Any = None,
        tries: int | None = None,
        check: Callable[[Reply], None] = lambda reply: None,
    ) -> Reply:
        """A body over `max_bytes` is truncated and marked; with no `max_bytes`, a huge one is an error.

        `check` sees each good reply, and raises NotJsonError to have it asked for again.
        """
        url = path if urlsplit(path).scheme else self._settings.base_url + path
        request = Request(url, params or {}, headers or {}, max_bytes or _MOST_BYTES, query_body)
        failures = 0
        while True:
            try:
                reply = self._unlimited(request)
                self._accept(reply, allow, may_truncate=max_bytes is not None)
                if reply.ok:
                    check(reply)
                return reply
            except (HttpError, NotJsonError) as error:
                failures += 1
                if isinstance(error, HttpError) and not error.may_pass:
                    raise
                if failures >= (tries or self._most_tries):
                    status = error.status if isinstance(error, HttpError) else None
                    raise HttpError(f"{error} ({failures} tries); the next pull tries again", status) from None
            self._gate.sleep(_FIRST_BACKOFF_S * 2 ** (failures - 1) * random.uniform(0.75, 1.25))

    def get_json(self, path: str, params: Params | None = None, *, shape: type | str = dict, **options: Any) -> Reply:
        """As `get`, with the parsed body in `data`. `shape` is `list`, `dict`, or a key that the object must have."""

        def parse(reply: Reply) -> None:
            origin = f"{self._settings.service.name}'s reply to {reply.place}"
            reply.data = with_origin(reply.json(), origin)
            problem = f"{origin} has another shape than expected"
            if type(reply.data) is not (list if shape is list else Fields):
                raise SourceError(f"{problem} ({reply.explanation()}): check url")
            if isinstance(shape, str) and shape not in reply.data:
                raise MissingField(f"{problem}, and lacks the field {shape} ({reply.explanation()}): check url")

        return self.get(path, params, check=parse, **options)

    def json(self, path: str, params: Params | None = None, *, shape: type | str = dict, **options: Any) -> Any:
        """The parsed body; None for a status in `allow`."""
        return self.get_json(path, params, shape=shape, **options).data

    def replies(self, path: str, params: Params | None = None, **options: Any) -> Iterator[Reply]:
        """As `get_json`, for each page that the Link header leads to. A status in `allow` ends them."""
        url: str | None = path
        visited = set()
        while url:
            reply = self.get_json(url, params, **options)
            if not reply.ok:
                return
            yield reply
            visited.add(url)
            url, params = self._next_page(reply), None
            if url in visited:
                raise SourceError(f"{reply.place} links to a page that it gave before")

    def rows(self, path: str, params: Params | None = None, *, key: str | None = None, **options: Any) -> list[Any]:
        """The rows of all pages. They are the body, or are under `key`."""
        pages = self.replies(path, params, shape=key or list, **options)
        return [row for page in pages for row in (page.data[key] if key else page.data)]

    def token_advice(self) -> str:
        """What to do about a refusal."""
        variable, scope = self._settings.token_variable, self._settings.service.scope
        if self._settings.app_id:
            return f"check app_id and the key in {variable}, and that the App is installed there and has {scope}"
        if self.has_token:
            return f"check that the token in {variable} is valid and has {scope}"
        if variable:
            return f"set {variable} to a token with {scope}"
        return f"name in token_env a variable that holds a token with {scope}"

    def close(self) -> None:
        self._gate.stop(Paused("the pull has ended"))
        self._transport.close()

    def _next_page(self, reply: Reply) -> str | None:
        if reply.next_link is None:
            return None
        link = urljoin(reply.url, reply.next_link)
        if self._transport.is_service(link):
            return link
        # Behind a proxy a service links to its own idea of its name. Only the query says which page is next.
        return urlsplit(reply.url)._replace(query=urlsplit(link).query).geturl()

    def _unlimited(self, request: Request) -> Reply:
        """The first reply that is not a rate limit."""
        times_limited, has_renewed = 0, False
        while True:
            try:
                with self._slots:
                    self._gate.enter()
                    reply = self._transport.get(request, self.login.credentials(), self._gate.check)
            except _NETWORK_ERRORS as error:
                raise _network_error(request.url, error, self._settings) from None
            self._note(reply)
            if reply.status == 401 and reply.is_from_service and not has_renewed and self.login.drop(reply.token):
                has_renewed = True
                continue
            if not is_rate_limit(reply):
                return reply
            self._wait(wait_asked(reply, times_limited), gives_up=times_limited >= _MOST_RATE_LIMITS)
            times_limited += 1

    def _note(self, reply: Reply) -> None:
        self.requests_made += reply.status != 304
        # GraphQL has a quota of its own.
        if reply.is_from_service and not reply.url.endswith("/graphql"):
            self._first_reply_at = self._first_reply_at or server_time(reply)
            if (quota := reply.headers.get("X-RateLimit-Limit", "")).isdecimal():
                self.hourly_quota = int(quota)
            lefts = (reply.headers.get(f"{name}-Remaining", "") for name in QUOTA_HEADERS)
            self.requests_left = min((int(left) for left in lefts if left.isdecimal()), default=self.requests_left)

    def _wait(self, seconds: float, *, gives_up: bool) -> None:
        settings, self.last_wait_s = self._settings, seconds
        limited = f"{settings.host} is limiting requests"
        if gives_up or seconds > settings.max_wait_s:
            how_long = "again and again" if gives_up else f"for {spoken(seconds)}, which is over max_wait_s"
            more = "" if self.has_token else f". For a higher limit, {self.token_advice()}"
            self._gate.stop(Paused(f"{limited} {how_long}; the next pull goes on from here{more}"))
            self._gate.check()
        if self._gate.hold(seconds):
            self._progress.notice(f"{settings.name}: {limited}; waiting {spoken(seconds)}")

    def _accept(self, reply: Reply, allow: Collection[int], *, may_truncate: bool) -> None:
        if reply.is_truncated and not may_truncate:
            raise SourceError(f"{reply.place} gave more than {_MOST_BYTES:,} bytes in one reply")
        if reply.ok or reply.status in allow:
            return
        said = reply.explanation()
        problem = f"{reply.place} answered {reply.status}" + (f" ({said})" if said else "")
        if reply.status in (401, 403) and not reply.is_from_service:
            # A signed link lasts a minute. Asking again gets a new one.
            raise HttpError(f"{problem} after a redirect, which gets no token; if the service has moved, change url")
        if reply.status in (401, 403):
            problem += f": {self.token_advice()}"
        elif reply.status == 404:
            problem += f": check url and project; if it is private, {self.token_advice()}"
        raise HttpError(problem, reply.status)


def _network_error(url: str, error: Exception, settings: SourceSettings) -> SourceError:
    """Names the cause in our own words, because the library's hold the URL with its query."""
    place, causes = place_of(url), list(_causes(error))

    def is_from(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if is_from(ssl.SSLCertVerificationError):
        return SourceError(f"the certificate of {place} is not trusted: check url, or name your CA's file in ca_file")
    if isinstance(error, requests.exceptions.ProxyError):
        cause = "the proxy failed; check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
    elif isinstance(error, requests.exceptions.SSLError):
        cause = "TLS failed"
    elif is_from(requests.Timeout, TimeoutError):
        cause = f"no answer in time (timeout_s is {settings.timeout_s:g})"
    elif is_from(socket.gaierror):
        cause = "the host's name is not known; check url and the network"
    elif is_from(urllib3.exceptions.NewConnectionError):
        cause = "no connection; check url and the network"
    elif isinstance(error, ValueError):
        return SourceError(f"{place} is, or redirects to, an address that is not valid")
    else:
        cause = "the connection was dropped before the reply ended"
    return HttpError(f"cannot read {place}: {cause}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__

"""When the next request may go: each service's way of saying "slow down", and one gate that all threads wait at."""

import re
import threading
import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime

from mining import dates
from mining.sources.base import OutOfTime, Paused
from mining.sources.budget import Budget, Pace
from mining.sources.http.reply import Reply

QUOTA_HEADERS = ("X-RateLimit", "RateLimit", "RateLimit-User")
_LIMIT_WORDS = re.compile(r"rate limit|abuse detection", re.IGNORECASE)
_UNSTATED_WAIT_S = 60.0
# A reset below this is a number of seconds (Buildkite); above it, a time since 1970 (GitHub, GitLab).
_EARLIEST_EPOCH = 10**9


class Clock:
    """Tests replace this, so that nothing really waits."""

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float, stop: threading.Event) -> None:
        stop.wait(seconds)


CLOCK = Clock()


class Gate:
    def __init__(self, budget: Budget, host: str, paces: Sequence[Pace]) -> None:
        self._deadline = budget.deadline
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._pause: Paused | None = None
        self._opens_at = 0.0
        self._sent = [(budget.latest_requests(host, pace), pace[1]) for pace in paces]

    def enter(self) -> None:
        """Return when a request may go."""
        while True:
            self._stop_if_late(0)
            with self._lock:
                now = CLOCK.monotonic()
                full = (sent[0] + seconds for sent, seconds in self._sent if len(sent) == sent.maxlen)
                wait = max([self._opens_at, *full]) - now
                if wait <= 0 and not self._stop.is_set():
                    for sent, _ in self._sent:
                        sent.append(now)
                    return
            self.sleep(max(wait, 0))

    def hold(self, seconds: float) -> bool:
        """Let nothing through for that long. True unless another thread has just asked the same."""
        with self._lock:
            now = CLOCK.monotonic()
            was_open = self._opens_at <= now
            self._opens_at = max(self._opens_at, now + seconds)
            return was_open

    def sleep(self, seconds: float) -> None:
        self._stop_if_late(seconds)
        CLOCK.sleep(seconds, self._stop)
        self.check()

    def check(self) -> None:
        if self._pause:
            raise self._pause

    def stop(self, pause: Paused) -> None:
        """Wake every thread that waits, and make it raise this."""
        self._pause = self._pause or pause
        self._stop.set()

    def _stop_if_late(self, wait_s: float) -> None:
        if self._deadline and dates.now() + timedelta(seconds=wait_s) >= self._deadline:
            self.stop(OutOfTime())


def is_rate_limit(reply: Reply) -> bool:
    # GraphQL refuses with a 200.
    is_refused_query = reply.ok and reply.url.endswith("/graphql") and b'"errors"' in reply.head()
    if reply.status == 403 or is_refused_query:
        is_spent = reply.headers.get("X-RateLimit-Remaining") == "0"
        return is_spent or "Retry-After" in reply.headers or bool(_LIMIT_WORDS.search(reply.explanation()))
    return reply.status == 429 or (reply.status == 503 and "Retry-After" in reply.headers)


def wait_asked(reply: Reply, times_limited: int) -> float:
    """Seconds to wait after a rate limit, by the server's clock."""
    now = server_time(reply) or dates.now()
    stated = _seconds(reply.headers.get("Retry-After"), now)
    if stated is None:
        resets = [_seconds(reply.headers.get(f"{name}-Reset"), now) for name in _spent_quotas(reply)]
        stated = max((reset for reset in resets if reset is not None), default=_wait_in_body(reply))
    if stated is None:
        return float(_UNSTATED_WAIT_S * 2**times_limited)
    # Clocks tick in whole seconds. A service that still refuses after its own wait gets a longer one.
    return float(max(stated, 0) + 2**times_limited)


def server_time(reply: Reply) -> datetime | None:
    try:
        return _moment(reply.headers["Date"])
    except (KeyError, ValueError):
        return None


def _spent_quotas(reply: Reply) -> list[str]:
    return [name for name in QUOTA_HEADERS if reply.headers.get(f"{name}-Remaining", "0") == "0"]


def _wait_in_body(reply: Reply) -> float | None:
    found = re.search(rb'"(?:wait_seconds|reset)":\s*(\d{1,6})\b', reply.head())
    return float(found[1]) if found else None


def _seconds(value: str | None, now: datetime) -> float | None:
    if value is None:
        return None
    try:
        if re.fullmatch(r"\d+(\.\d+)?", value) and float(value) < _EARLIEST_EPOCH:
            return float(value)
        return (_moment(value) - now) / timedelta(seconds=1)
    except ValueError:
        return None


def _moment(value: str) -> datetime:
    return dates.parse_time(parsedate_to_datetime(value) if value.endswith("GMT") else value)

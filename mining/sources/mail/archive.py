"""The `apache_mail` source: a list in a Pony Mail archive, such as lists.apache.org."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from mining import dates
from mining.errors import SourceError
from mining.records import Document
from mining.sources.base import Checkpoint, Gap, Pulled, Window
from mining.sources.http.reply import Reply
from mining.sources.http.source import HttpSource
from mining.sources.mail.documents import documents_in
from mining.sources.mail.mbox import mails_in
from mining.sources.probes import Doubt, Probe
from mining.sources.windows import is_within

# stats.lua stops counting just past a cap, which is this by default.
_LOWEST_HIT_CAP = 5000
_TRIES_FOR_A_WHOLE_MONTH = 3


class ApacheMailSource(HttpSource):
    """Reads whole months. A month is fetched again only where its count has changed."""

    # The ASF blocks addresses that pull hard.
    PACES = ((20, 10.0),)

    def fetch(self, window: Window) -> Iterator[Pulled]:
        counted = {name: count for name, count in window.resume.items() if name not in window.unfinished}
        short = set(window.unfinished)
        for month, least, expected in self._months(window):
            name = _name(month)
            if expected and counted.get(name) != expected:
                is_whole = yield from self._read(month, least, expected, window)
                short = short - {name} if is_whole else short | {name}
            if not (window.until and window.until < _start(month + 1)):
                counted[name] = expected
            yield Checkpoint(min(_start(month + 1), self.end_of(window)), dict(counted), tuple(short))
        yield Checkpoint(self.end_of(window), counted, tuple(short))

    def probes(self) -> list[Probe]:
        return [Probe("listing", self._probe_listing)]

    def _probe_listing(self) -> str:
        month = max(self._active_months(_month(dates.now())), default=_month(dates.now()))
        reply = self.client.get("/api/mbox.lua", self._query(month), max_bytes=4096)
        _check_is_mail(reply)
        if not reply.head().strip():
            raise Doubt(f"it shows no mail in {_name(month)}")
        return f"read the start of the mails of {_name(month)}"

    def _active_months(self, month: int) -> dict[int, int]:
        overview = self._stats(month)
        active = {_month_named(name): count for name, count in (overview.get("active_months") or {}).items() if count}
        if not active and not overview["hits"] and int(overview.get("firstYear") or 0) <= 1970:
            raise SourceError(f"{self.settings.host} has no public list {self.settings.project}: check project")
        return active

    def _months(self, window: Window) -> Iterator[tuple[int, int, int]]:
        """Each month to look at, with the least and the most mails that it should hold.

        `hits` stops at a cap, and `active_months` counts hidden mails, which the mbox leaves out.
        """
        active = self._active_months(_month(window.until or dates.now()))
        first = _month(window.since) if window.since else min(active, default=_month(self.end_of(window)))
        # Mail is filed by its sender's date, so a late one lands in a month that was read before.
        if window.catch_up_from:
            first = max(first - 1, _month(window.catch_up_from))
        last = _month(self.end_of(window))
        for month in sorted({*range(first, last + 1), *map(_month_named, window.unfinished)}):
            if month in active or not active or month == last:
                hits = int(self._stats(month)["hits"])
                yield month, hits, hits if hits < _LOWEST_HIT_CAP else max(hits, active.get(month, 0))

    def _read(self, month: int, least: int, expected: int, window: Window) -> Generator[Pulled, None, bool]:
        place = f"{self.settings.project} {_name(month)}"
        reply, found, is_whole = self._mbox(month, least, expected)
        since = window.catch_up_from or window.since
        for raw in mails_in(reply.file, reply.head()):
            for item in documents_in(raw, place, self.settings.project, ""):
                if not isinstance(item, Document):
                    yield item
                elif is_within(item.created_at, since, window.until):
                    yield replace(item, url=item.url or self._link(item))
            if raw.was_cut:
                yield Gap("log_cut", f"{place}, line {raw.line}: this mail is too long, so only its ends are kept")
        if not is_whole:
            problem = f"the archive sent {found:,} of {expected:,} mails; the next pull asks again"
            yield Gap("short_mbox", f"{place}: {problem}", is_error=True)
        elif found < expected:
            yield Gap("mails_hidden", f"{place}: the archive counts {expected - found:,} mails that it does not show")
        return is_whole

    def _mbox(self, month: int, least: int, most: int) -> tuple[Reply, int, bool]:
        """The fullest try, its number of mails, and whether that is all.

        The server drops mails without a sign when a write is slow. That is unlikely to give the same number twice.
        """
        tries: list[tuple[Reply, int]] = []
        for _ in range(_TRIES_FOR_A_WHOLE_MONTH):
            reply = self.client.get("/api/mbox.lua", self._query(month), max_bytes=self.context.limits.archive_bytes)
            if reply.is_truncated:
                raise SourceError(f"the mbox of {_name(month)} is too large; raise archive_bytes under [limits]")
            _check_is_mail(reply)
            tries.append((reply, sum(1 for _ in mails_in(reply.file, reply.head()))))
            fullest, found = max(tries, key=lambda tried: tried[1])
            if found >= most or (found >= least and [count for _, count in tries].count(found) > 1):
                return fullest, found, True
        return fullest, found, False

    def _stats(self, month: int) -> Any:
        # `quick` leaves out the mails' summaries, and on some servers the counts too.
        stats = self.client.json("/api/stats.lua", self._query(month) | {"quick": "1"})
        if stats.keys() >= {"hits", "firstYear"}:
            return stats
        return self.client.json("/api/stats.lua", self._query(month), shape="hits")

    def _query(self, month: int) -> dict[str, str]:
        name, _, domain = str(self.settings.project).lower().partition("@")
        return {"list": name, "domain": domain, "d": _name(month)}

    def _link(self, document: Document) -> str:
        message_id = document.external_id.partition(" ")[0]
        # A Message-ID is looked up only within a list.
        list_id = str(self.settings.project).lower().replace("@", ".")
        return f"{self.settings.base_url}/thread/{quote(f'<{message_id}>', safe='@')}?{quote(f'<{list_id}>')}"


def _check_is_mail(reply: Reply) -> None:
    if reply.head().strip() and not reply.head().lstrip().startswith(b"From "):
        raise SourceError(f"{reply.place} gave {'HTML' if reply.is_html else 'text'} in place of mail: check url")


def _month(moment: datetime) -> int:
    """Months are counted from the year 0, so that they can be added to."""
    return moment.year * 12 + moment.month - 1


def _month_named(name: str) -> int:
    year, month = name.split("-")[:2]
    return int(year) * 12 + int(month) - 1


def _start(month: int) -> datetime:
    return datetime(month // 12, month % 12 + 1, 1, tzinfo=UTC)


def _name(month: int) -> str:
    return f"{_start(month):%Y-%m}"

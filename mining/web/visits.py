"""What a screen is asked: the fields of an address or a form, checked as they are read."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

from mining import dates
from mining.config import Config
from mining.errors import UsageError
from mining.records import Row
from mining.web.snapshots import Snapshots

# What a screen gives.
Data = dict[str, Any]

DAYS = {"1": "24 hours", "7": "7 days", "30": "30 days", "90": "90 days", "all": "All time"}
_MOST_DIGITS = 12


class Fields:
    """An empty field counts as absent, since a form sends all of its fields."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._pairs = [(name, value) for name, value in pairs if value.strip()]

    def __iter__(self) -> Any:
        return iter(self._pairs)

    def all(self, name: str) -> list[str]:
        return [value for key, value in self._pairs if key == name]

    def text(self, name: str) -> str | None:
        return next((value.strip() for value in reversed(self.all(name))), None)

    def flag(self, name: str) -> bool:
        return self.text(name) not in (None, "0", "false")

    def number(self, name: str) -> int | None:
        text = self.text(name)
        digits = text and text.removeprefix("#")
        if text and not (digits and digits.isdecimal() and len(digits) <= _MOST_DIGITS and int(digits)):
            raise UsageError(f"{name} must be a whole number from 1, not {text[:80]!r}")
        return int(digits) if digits else None

    def moment(self, name: str, parse: Callable[[str], datetime] = dates.parse_moment) -> datetime | None:
        text = self.text(name)
        try:
            return parse(text) if text else None
        except (ValueError, OverflowError) as error:
            raise UsageError(f"{name}: {error}") from None

    def choice(self, name: str, choices: Collection[str], default: str | None = None) -> str:
        """In any letter case. Without a default, the first choice is the default."""
        text = self.text(name) or default or next(iter(choices))
        if (chosen := spelled_as(text, choices)) not in choices:
            raise UsageError(f"{name} must be one of {', '.join(choices)}, not {text[:80]!r}")
        return chosen

    def changed(self, **changes: object) -> str:
        """The query string with these fields replaced, or removed by None. It goes back to the first page."""
        kept = [(name, value) for name, value in self._pairs if name not in (*changes, "page", "after", "done")]
        return "?" + urlencode(kept + [(name, value) for name, value in changes.items() if value is not None])


@dataclass(frozen=True)
class Visit:
    config: Config
    snapshots: Snapshots
    fields: Fields
    # The parts of the path that its route names.
    path: Mapping[str, str]


class Window(NamedTuple):
    since: datetime | None
    until: datetime | None
    # A key of DAYS; None where the address gives its own bounds.
    days: str | None
    # The first and the latest document of the chosen projects.
    oldest: datetime | None
    newest: datetime | None


class Page(NamedTuple):
    number: int
    size: int

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size


def spelled_as(text: str, names: Collection[str]) -> str:
    """The name that differs from the text only in letter case, else the text."""
    return text if text in names else next((name for name in names if name.casefold() == text.casefold()), text)


def page_of(fields: Fields, size: int) -> Page:
    return Page(fields.number("page") or 1, size)


def window_of(fields: Fields, projects: list[Row], default_days: str = "7") -> Window:
    """`days` counts back from the newest document, so that a lake that is not pulled daily still shows something."""
    name = (fields.text("project") or "").lower()
    chosen = [row for row in projects if row["project"].lower() == name] or projects
    dated = [row for row in chosen if row["newest_job"]] or [row for row in chosen if row["newest"]]
    newest = max((row["newest_job"] or row["newest"] for row in dated), default=None)
    oldest = min((row["oldest"] for row in chosen if row["oldest"]), default=None)
    since, until = fields.moment("since"), fields.moment("until")
    if since and until and since >= until:
        raise UsageError(f"since ({since:%Y-%m-%d %H:%M}) must be before until ({until:%Y-%m-%d %H:%M})")
    if since or until:
        return Window(since, until, None, oldest, newest)
    is_narrow = fields.text("commit") or fields.text("run") or not any(row["newest_job"] for row in chosen)
    days = fields.choice("days", DAYS, "all" if is_narrow else default_days)
    if newest and days != "all":
        # To the minute, as the page shows it, so that the same time typed anywhere else selects the same jobs.
        since = newest.replace(second=0, microsecond=0) - timedelta(days=int(days))
    return Window(since, None, days, oldest, newest)

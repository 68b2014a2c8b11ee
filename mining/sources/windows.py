"""Which dates a pull wants."""

from datetime import datetime


def is_within(moment: datetime | None, since: datetime | None = None, until: datetime | None = None) -> bool:
    """`since` is included and `until` is not. What has no date is in every window, or no pull would store it."""
    return moment is None or ((since is None or since <= moment) and (until is None or moment < until))

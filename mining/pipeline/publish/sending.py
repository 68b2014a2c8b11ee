"""Lets one run at a time post a message, and keeps what has been sent in the lake's marks."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from mining import dates
from mining.errors import FailmineError
from mining.lake.log import Snapshot
from mining.lake.table import Change, Table
from mining.reports.webhook import ReplyLost, Webhook

# How long a run may take to post before another takes it for dead.
_LEASE = timedelta(minutes=3)


def recalled(marks: Table, name: str) -> str | None:
    return next(iter(marks.find("name", [name])["value"].to_pylist()), None)


def remember(marks: Table, name: str, value: str) -> None:
    marks.upsert([{"name": name, "value": value, "stored_at": dates.now()}])


def deliver(marks: Table, webhook: Webhook, text: str, what: str, *, record: Callable[[], None]) -> None:
    """Posts, then calls `record`. After a lost reply the next run posts again, but never a third time."""
    name = f"no reply to {what}"
    was_lost = recalled(marks, name)
    try:
        webhook.post(text, what)
    except ReplyLost as error:
        if not was_lost:
            remember(marks, name, "once")
            raise FailmineError(f"{error}, and the next run sends it once more") from None
        record()
        marks.replace("name", [name])
        raise FailmineError(f"{error}; as this is the second time, it is not sent again") from None
    record()
    if was_lost:
        marks.replace("name", [name])


@contextmanager
def sole_sender(marks: Table, what: str) -> Iterator[None]:
    name = f"sending {what}"

    def claim(snapshot: Snapshot) -> Change:
        held = marks.find("name", [name], at=snapshot)["stored_at"].to_pylist()
        if held and dates.now() - held[0] < _LEASE:
            raise FailmineError(f"another run is sending {what}; try again in three minutes if it does not arrive")
        return marks.replacing(snapshot, "name", [name], [{"name": name, "value": "sending", "stored_at": dates.now()}])

    marks.transact(claim)
    try:
        yield
    finally:
        marks.replace("name", [name])

"""Lets one run at a time post a message, and keeps what has been sent in the lake's marks."""

from collections.abc import Iterator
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


def deliver(marks: Table, webhook: Webhook, text: str, what: str, *, mark: str, value: str) -> None:
    """Posts, then gives `mark` the value that says so. After a lost reply, that waits until the second post."""
    tried_before = recalled(marks, _unanswered(mark))
    try:
        webhook.post(text, what)
    except ReplyLost as error:
        if tried_before:
            # Only what both posts held has had its two chances.
            remember(marks, mark, tried_before)
        remember(marks, _unanswered(mark), value)
        outlook = "what has now gone out twice is not sent again" if tried_before else "the next run sends it once more"
        raise ReplyLost(f"{error}; {outlook}") from None
    settle(marks, mark, value)


def settle(marks: Table, mark: str, value: str) -> None:
    """Nothing is left to send."""
    marks.replace("name", [mark, _unanswered(mark)], [{"name": mark, "value": value, "stored_at": dates.now()}])


def _unanswered(mark: str) -> str:
    return f"unanswered {mark}"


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

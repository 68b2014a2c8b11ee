"""The words for a row of `match`."""

from typing import Any

from mining.present import phrases
from mining.text.figures import counted, day

NO_FAILURE = "No failure was found in this text, so there is nothing to match."
VERDICTS = {"seen": "Seen before", "similar": "Similar", "same_test": "Same test", "same_code": "Same code"}
UNMATCHED = {
    "not_seen": "Not seen before.",
    "too_little": "Too little to tell: many unrelated errors read like this. Add its stack or its test's name.",
}
_BASES = {"signature": " (same signature)", "message": " (same message)", "test": " (this test failed with it)"}


def why(row: dict[str, Any]) -> str:
    """To follow the family's title."""
    return (
        f" (similarity {row['score']:.2f})" if row["matched_by"] == "similarity" else _BASES.get(row["matched_by"], "")
    )


def spread(row: dict[str, Any]) -> str:
    platforms = ", ".join(
        f"{phrases.platform(backend)} {incidents:,}" for backend, incidents in row["platforms"].items()
    )
    period = f", {day(row['first_seen'])} to {day(row['last_seen'])}" if row["first_seen"] else ""
    return f"{counted(row['incidents'], 'incident')} ({platforms}){period}"

"""How fresh and how complete the lake is, and which corrections and rules have no effect on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from mining import dates
from mining.analytics.connection import Database
from mining.records import Row, Rules

# A nightly pull that has missed a night.
_STALE_AFTER = timedelta(hours=48)


@dataclass(frozen=True)
class Health:
    totals: Row
    # The rows of the view `sources`.
    sources: list[Row]
    stale: dict[str, datetime]
    unplaced_corrections: list[Row]


def stale_sources(database: Database) -> dict[str, datetime]:
    """The services that a pull has not caught up with for two days, each with the time it got to.

    Files are never stale: nothing says that there is more of them.
    """
    cutoff = dates.now() - _STALE_AFTER
    pulled = database.run("status/pulled_through").fetchall()
    return {source: through for source, through in pulled if through and through < cutoff}


def health_of(database: Database, rules_hash: str) -> Health:
    """`rules_hash` is that of the rules in force."""
    (totals,) = database.rows("status/totals", rules=rules_hash)
    unplaced = database.rows("status/unplaced_corrections")
    return Health(totals, database.rows("status/sources"), stale_sources(database), unplaced)


def unused_rules(database: Database, rules: Rules, owners: Sequence[Mapping[str, str | None]]) -> list[str]:
    """The user's rules that match nothing in the lake, named as in the configuration."""
    patterns = {
        "errors": [rule.name for rule in rules.errors],
        "skip_frames": list(rules.skip_frames),
        "runners": [rule.pattern for rule in rules.runners],
    }
    if not owners and not any(patterns.values()):
        return []
    names = {kind: [f"rules.{kind} '{each}'" for each in listed] for kind, listed in patterns.items()}
    names["owners"] = [f"owners[{place}] '{rule['owner']}'" for place, rule in enumerate(owners, 1)]
    found = database.run("status/unused_rules", **patterns, owners=list(owners)).fetchall()
    return [names[kind][place - 1] for kind, place in found]

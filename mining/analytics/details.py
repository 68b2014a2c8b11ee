"""All that is known about one family."""

from mining.analytics.connection import Database, Row

Details = dict[str, list[Row]]

_OF_ANY = ("rankings", "states", "weeks", "notes", "linked_jobs", "retired_ids")
# These need jobs.
_OF_JOBS = ("flakiness", "onsets", "outbreak", "suspect_runners", "runner_evidence")


def family_details(database: Database, family_id: str) -> Details:
    """Rows by topic, the most telling first. Each topic is a statement in `sql/details/`, or a column of `failures`
    there; `examples` and `reproductions` have at most one row each, of `example`.
    """
    (own,) = database.rows("details/failures", family=family_id)
    chosen = {"examples": own.pop("example_id"), "reproductions": own.pop("reproduction_id")}
    examples = {failure: database.rows("details/example", failure=failure) for failure in set(chosen.values()) - {None}}
    asked = (*_OF_ANY, *_OF_JOBS) if own.pop("in_jobs") else _OF_ANY
    return {
        **{topic: examples.get(failure, []) for topic, failure in chosen.items()},
        **{topic: rows or [] for topic, rows in own.items()},
        **{topic: [] for topic in _OF_JOBS},
        **{topic: database.rows(f"details/{topic}", family=family_id) for topic in asked},
    }

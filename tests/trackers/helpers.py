from datetime import UTC, datetime

from tests.trackers.fakes import START

LONG_AGO = datetime(2010, 1, 1, tzinfo=UTC)


def facts(row):
    return row["state"], row["resolution"], row["duplicate_of"], row["labels"]


def edit_in_bulk(service):
    for row in service.threads.values():
        row.updated = START

"""Each job or post that shows a family, with the lines around its error."""

from dataclasses import dataclass
from datetime import datetime

from mining.analytics.connection import Database
from mining.analytics.passages import NumberedLine, lines_around, stored_texts
from mining.records import Kind, Role


@dataclass(frozen=True, kw_only=True)
class Occurrence:
    """A document that shows the family, told by its first such failure."""

    created_at: datetime | None
    kind: Kind
    project: str
    job_name: str | None
    title: str | None
    branch: str | None
    commit: str | None
    pull_request: int | None
    runner: str | None
    backend: str
    gpu_model: str | None
    role: Role
    test_id: str | None
    # How many of the document's failures are in the family.
    failures: int
    error_line: int
    error_type: str | None
    message: str
    # Empty where retention has dropped the text; the excerpt outlasts it.
    context: list[NumberedLine]
    excerpt: str
    url: str | None
    external_id: str
    document_id: str
    workflow: str | None
    shard: str | None
    accelerator: str | None


@dataclass(frozen=True)
class Occurrences:
    page: list[Occurrence]
    # On all pages; 0 for a page past the end.
    total: int


def occurrences(
    database: Database,
    family_id: str,
    *,
    context: int | None = 3,
    since: datetime | None = None,
    until: datetime | None = None,
    project: str | None = None,
    job: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> Occurrences:
    """Newest first. `job` is a job's whole name or part of one. With `context` None no text is read."""
    filters = {"since": since, "until": until, "project": project, "job": job}
    rows = database.rows("search/occurrences", family_id=family_id, limit=limit, offset=offset, **filters)
    contexts: dict[str, list[NumberedLine]] = {}
    if context is not None:
        line_of = {row["text_id"]: row["error_line"] for row in rows if row["text_id"] and row["error_line"]}
        for text_id, text in stored_texts(database.lake, list(line_of)):
            contexts[text_id] = lines_around(text, line_of[text_id], context)
    page = [
        Occurrence(
            context=contexts.get(row["text_id"], []),
            **{name: value for name, value in row.items() if name not in ("text_id", "total")},
        )
        for row in rows
    ]
    return Occurrences(page, rows[0]["total"] if rows else 0)

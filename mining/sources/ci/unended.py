"""Jobs that have not ended. A verdict needs those of a pull request or of a run that is asked for, and no others."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from mining.records import Document
from mining.sources.ci.builds import Build


def unended_jobs(
    build: Build, waiting: Sequence[Document], stored: Collection[str], *, is_asked_for: bool
) -> Iterator[Document]:
    """`waiting` are the build's jobs with no conclusion. One stored as running is always brought up to date."""
    stand_in = build.stand_in
    if stand_in and (stand_in.conclusion or stand_in.external_id in stored or not waiting):
        waiting = [*waiting, stand_in]
    for document in waiting:
        if document.conclusion is None:
            # A finished build did without this job. A blocked one still needs every job that may not fail.
            is_awaited = not build.is_finished or (build.is_blocked and not document.is_allowed_to_fail)
            document = replace(document, state="running") if is_awaited else replace(document, conclusion="skipped")
        is_needed = is_asked_for or document.pull_request is not None
        if document.external_id in stored or (is_needed and document.conclusion != "skipped"):
            yield replace(document, log_status="missing" if document.conclusion == "failure" else "not_wanted")

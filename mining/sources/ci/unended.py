"""Jobs that have not ended, and the row that stands for a whole run. Without them, half a run would pass for all."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from mining.records import FAILED_CONCLUSIONS, Conclusion, Document
from mining.sources.ci.builds import Build


def unended_jobs(build: Build, waiting: Sequence[Document], stored: Collection[str]) -> Iterator[Document]:
    """`waiting` are the build's wanted jobs with no conclusion. One that is stored is always brought up to date."""
    # All that a gate holds back is listed, so a user who leaves those jobs out does not wait for them.
    listed = [job.document for job in build.jobs] if build.is_blocked and build.is_finished else waiting
    is_shown_as_unended = any(_is_awaited(job, build) for job in listed)
    stand_in = build.stand_in
    if stand_in and (stand_in.conclusion or stand_in.external_id in stored or not is_shown_as_unended):
        waiting = [*waiting, replace(stand_in, is_whole_run=True)]
    for document in waiting:
        if _is_awaited(document, build):
            document = replace(document, state="running")
        elif document.conclusion is None:
            document = replace(document, conclusion="skipped")
        if document.external_id in stored or document.conclusion != "skipped":
            yield replace(document, log_status="missing" if document.conclusion == "failure" else "not_wanted")


def unexplained(result: Conclusion | None, last_attempts: Iterable[Document]) -> Conclusion | None:
    """The run's result, if it did not pass and none of its jobs accounts for that."""
    found = {job.conclusion for job in last_attempts if not job.is_allowed_to_fail}
    is_explained = found & {*FAILED_CONCLUSIONS, "cancelled"}
    return result if result in ("failure", "cancelled") and not is_explained else None


def _is_awaited(job: Document, build: Build) -> bool:
    """A finished build did without the job. A blocked one still needs every job that may not fail."""
    return job.conclusion is None and (not build.is_finished or (build.is_blocked and not job.is_allowed_to_fail))

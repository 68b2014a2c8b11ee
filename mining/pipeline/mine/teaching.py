"""Tries a lesson on the stored documents, stores it, and mines what it changes. Bad input raises UsageError."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mining.analytics.lessons import lessons_in_force
from mining.config import Config
from mining.diagnosis.diagnose import diagnose
from mining.diagnosis.lessons import reason_of
from mining.diagnosis.teaching import has_line, lesson_on
from mining.errors import UsageError
from mining.families.corrections import Correction
from mining.lake.lake import Lake
from mining.lake.rows import document_of
from mining.lake.schema.documents import DOCUMENTS
from mining.lake.schema.failures import FAILURES
from mining.pipeline.curate import correct
from mining.pipeline.mine.pending import with_texts
from mining.pipeline.mine.steps import MineSummary, mine
from mining.progress import Progress
from mining.records import FAILED_CONCLUSIONS, UNEXPLAINED, Diagnosis, Failure, Lesson, Row
from mining.text.figures import counted
from mining.warehouse.database import reading

_CANDIDATES_SHOWN = 5


class Changed(NamedTuple):
    document_id: str
    name: str
    is_job: bool
    # The titles of its primary failure without and with the lesson. None where it is unexplained.
    before: str | None
    after: str | None
    line: int | None


@dataclass
class Preview:
    """What a lesson would do."""

    lesson: Lesson
    changed: list[Changed] = field(default_factory=list)
    # The passing jobs that have a log, and those of them that have such a line.
    passing_jobs: int = 0
    passing_with_line: int = 0
    without_text: int = 0
    # What the person should know about the document that they chose.
    remarks: list[str] = field(default_factory=list)

    @property
    def in_words(self) -> str:
        jobs = sum(each.is_job for each in self.changed)
        reports = len(self.changed) - jobs
        return f"It changes {counted(jobs, 'stored job')}" + (f" and {counted(reports, 'report')}." if reports else ".")

    @property
    def moves(self) -> list[tuple[str, int]]:
        """What the changed documents' main cause was, commonest first."""
        was = (
            "this main cause already; only its certainty or its other causes change"
            if each.before == each.after
            else each.before
            for each in self.changed
        )
        return Counter(each or UNEXPLAINED for each in was).most_common()

    @property
    def warnings(self) -> list[str]:
        warnings = list(self.remarks)
        if self.passing_with_line and not self.lesson.is_noise:
            share = f"{self.passing_with_line:,} of the {counted(self.passing_jobs, 'passing job')}"
            warnings.insert(
                0, f"Such a line also occurs in {share} with a stored log, so it may not be why a job fails."
            )
        if self.without_text:
            warnings.append(f"It cannot change {counted(self.without_text, 'document')} whose text has been deleted.")
        return warnings


def draft(config: Config, typed: str, line: int, *, is_noise: bool) -> Lesson:
    """`typed` is a document's id or the start of that, the id that its service gave it, or its address."""
    lake = Lake.open(config.location)
    ((row, text),) = with_texts(lake, [_document(lake, typed)])
    if text is None:
        raise UsageError(f"the lake has no text for {row['external_id']}; teach with a job that still has its log")
    if not is_noise and row["conclusion"] not in (None, *FAILED_CONCLUSIONS):
        raise UsageError(
            f"{row['external_id']} did not fail (its conclusion is {row['conclusion']}), so it has no cause"
        )
    earlier = _lessons(lake, row["project"])
    return lesson_on(document_of(row), text, line, config.rules, config.limits, earlier, is_noise=is_noise)


def preview(config: Config, lesson: Lesson, progress: Progress | None = None) -> Preview:
    """It changes nothing."""
    lake, progress, found = Lake.open(config.location), progress or Progress(), Preview(lesson)
    earlier = _lessons(lake, lesson.project)
    lesson = replace(lesson, number=max((each.number for each in earlier), default=0) + 1)
    with reading(lake) as database:
        stored = {row["document_id"]: row for row in database.rows("lessons/project_texts", project=lesson.project)}
    found.without_text = sum(row["text_dropped"] and not row["has_passed"] for row in stored.values())
    documents = lake[DOCUMENTS].find("document_id", {*stored, lesson.document_id}).to_pylist()
    progress.begin("Trying the lesson", len(documents))
    touched = []
    for row, text in with_texts(lake, documents):
        progress.advance()
        document, has_passed = document_of(row), bool(stored.get(row["document_id"], {}).get("has_passed"))
        is_there = text is not None and has_line(document, text, [lesson], config.limits)
        found.passing_jobs += has_passed and text is not None
        found.passing_with_line += has_passed and is_there
        if is_there and not has_passed:
            after = diagnose(document, config.rules, config.limits, lessons=(*earlier, lesson), utf8=text)
            if row["document_id"] == lesson.document_id:
                found.remarks = list(_remarks(lesson, after))
            if any(each.role_reason == reason_of(lesson) for each in after.failures):
                touched.append(_Outcome.of(row, after))
    place = {document_id: at for at, document_id in enumerate(stored)}
    found.changed = sorted(_changed(lake, touched), key=lambda each: place.get(each.document_id, 0))
    return found


def teach(
    config: Config, lesson: Lesson, *, by: str, progress: Progress | None = None
) -> tuple[Correction, MineSummary]:
    """Teaching the same again stores nothing, and completes what a kill left undone."""
    taught = [one for one in correct.corrections(config) if one.lesson and not one.undone_at]
    # Only the latest word on a line holds.
    latest = next((one for one in reversed(taught) if one.lesson and one.lesson.text == lesson.text), None)
    is_repeated = latest and latest.lesson and replace(latest.lesson, number=0, made_by="") == lesson
    made = latest if latest and is_repeated else correct.teach(config, lesson, by=by)
    return made, mine(config, progress=progress)


def undo(config: Config, correction_id: int, *, by: str, progress: Progress | None = None) -> Correction:
    """Take back any correction. After a lesson, the documents that it changed are mined again."""
    undone = correct.undo(config, correction_id, by=by)
    if undone.lesson:
        mine(config, progress=progress)
    return undone


class _Outcome(NamedTuple):
    """The little of a diagnosis that is compared with the stored one."""

    change: Changed
    # The line of each, and for the primary one its confidence.
    causes: set[tuple[int | None, str | None]]

    @classmethod
    def of(cls, document: Row, diagnosis: Diagnosis) -> "_Outcome":
        primary = next((each for each in diagnosis.failures if each.is_primary), None)
        name, line = document["job_name"] or document["title"], primary.trace.error_line if primary else None
        title = primary.signature.title if primary and primary.identity.category != UNEXPLAINED else None
        change = Changed(
            document["document_id"],
            name or document["external_id"],
            document["kind"] == "ci_job",
            None,
            title,
            line or None,
        )
        return cls(change, {(each.trace.error_line or None, each.confidence) for each in _causes(diagnosis)})


def _changed(lake: Lake, touched: Sequence[_Outcome]) -> Iterator[Changed]:
    columns = ["document_id", "error_line", "is_primary", "confidence", "role", "category", "title"]
    stored: dict[str, list[Row]] = defaultdict(list)
    for row in lake[FAILURES].find("document_id", [each.change.document_id for each in touched], columns).to_pylist():
        if row["role"] == "cause" and row["category"] != UNEXPLAINED:
            stored[row["document_id"]].append(row)
    for change, causes in touched:
        before = stored[change.document_id]
        if causes != {(row["error_line"], row["confidence"]) for row in before}:
            yield change._replace(before=next((row["title"] for row in before if row["is_primary"]), None))


def _causes(diagnosis: Diagnosis) -> list[Failure]:
    return [each for each in diagnosis.failures if each.role == "cause" and each.identity.category != UNEXPLAINED]


def _remarks(lesson: Lesson, after: Diagnosis) -> Iterator[str]:
    others = [each for each in _causes(after) if each.role_reason != reason_of(lesson)]
    if lesson.is_noise and any(each.trace.error_line == lesson.line for each in others):
        yield f"Line {lesson.line:,} stays a cause: a test failed with it, and no lesson hides a failed test."
    if others and not lesson.is_noise:
        first = others[0]
        yield (
            f"This log keeps {counted(len(others), 'other cause')}, since a lesson hides no failure. "
            f"Line {first.trace.error_line:,} is one: {first.signature.title}"
        )
    if after.unaccounted:
        yield f"This job is still not fully explained: {after.unaccounted}."


def _lessons(lake: Lake, project: str) -> tuple[Lesson, ...]:
    with reading(lake) as database:
        return lessons_in_force(database).get(project, ())


def _document(lake: Lake, typed: str) -> Row:
    with reading(lake) as database:
        found = database.rows("lessons/named_documents", typed=typed.strip())
    if not found:
        raise UsageError(
            f"no document has the id {typed[:200]!r}; it is the document_id or external_id of the view `jobs`"
        )
    if len(found) > 1:
        named = "; ".join(
            f"{row['document_id']} ({row['project']} {row['external_id']})" for row in found[:_CANDIDATES_SHOWN]
        )
        raise UsageError(f"{typed!r} names {len(found):,} documents, such as {named}")
    rows: list[Row] = lake[DOCUMENTS].find("document_id", [found[0]["document_id"]]).to_pylist()
    return rows[0]

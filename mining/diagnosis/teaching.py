"""Makes a lesson of a line that a person has chosen."""

from collections.abc import Sequence
from dataclasses import replace

from mining.diagnosis.diagnose import diagnose
from mining.diagnosis.lessons import line_at
from mining.diagnosis.shapes import SHAPE_CHARS, likeness
from mining.errors import UsageError
from mining.records import Document, Lesson, Limits, Rules
from mining.text.figures import counted
from mining.text.lines import Lines, read_log, read_report
from mining.text.markup import without_control_codes


def lesson_on(
    document: Document,
    text: bytes,
    number: int,
    rules: Rules,
    limits: Limits,
    earlier: Sequence[Lesson],
    *,
    is_noise: bool,
) -> Lesson:
    """`earlier` has the project's lessons. The new one has neither its number nor its author yet."""
    lines = _lines(document, text, limits)
    size = text.count(b"\n") + (not text.endswith(b"\n"))
    if not 1 <= number <= size:
        raise UsageError(f"there is no line {number:,}: the text has {counted(size, 'line')}")
    if not (said := _text_at(lines, number)):
        raise UsageError(f"line {number:,} is empty")
    lesson = Lesson(
        project=document.project, text=said, is_noise=is_noise, document_id=document.document_id, line=number
    )
    if is_noise:
        return lesson

    def pick(of: Document, lessons: Sequence[Lesson]) -> str:
        failures = diagnose(of, rules, limits, lessons=lessons, utf8=text).failures
        return _text_at(lines, next((each.trace.error_line for each in failures if each.is_primary), 0))

    noise = [each for each in earlier if each.is_noise]
    lesson = replace(lesson, instead_of=pick(document, noise))
    # Would the lesson find its line in a copy of this document?
    trial = replace(lesson, number=max((each.number for each in noise), default=0) + 1, document_id="")
    return replace(lesson, is_elsewhere=not likeness(said).holds_for(pick(document, [*noise, trial])))


def has_line(document: Document, text: bytes, lessons: Sequence[Lesson], limits: Limits) -> bool:
    """Whether it has a line like that of one of the lessons, anywhere."""
    # A colour may begin in the middle of a word.
    plain = without_control_codes(text)
    likely = [like for each in lessons if (like := likeness(each.text)).may_be_in(plain)]
    lines = _lines(document, text, limits) if likely else None
    return lines is not None and any(any(like.lines_in(lines)) for like in likely)


def _lines(document: Document, text: bytes, limits: Limits) -> Lines:
    return (read_log if document.kind == "ci_job" else read_report)(text, limits.line_chars)


def _text_at(lines: Lines, number: int) -> str:
    line = line_at(lines, number) if number else None
    return line.text.strip()[:SHAPE_CHARS] if line else ""

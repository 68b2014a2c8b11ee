"""Applies what people have taught. Noise is excused before the choice, and a taught line is held against its winner.

The other errors keep the roles that they have without the taught line, so that it cannot pass one off as its victim.
"""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mining.diagnosis.accounting import unaccounted
from mining.diagnosis.assessing import Assessor
from mining.diagnosis.candidates import Candidate, placed
from mining.diagnosis.choosing import Choice, Judgement
from mining.diagnosis.evidence import OUTLIVED_LINES, Evidence
from mining.diagnosis.shapes import likeness, shape_of, words_in
from mining.outline.outline import Outline
from mining.outline.steps import FailedStep
from mining.records import Document, Lesson
from mining.text.figures import counted
from mining.text.lines import Line, Lines
from mining.traces import statements
from mining.traces.counts import count_in
from mining.traces.telling_lines import kind_of

TOO_MANY = "the log has too many errors to read them all"
_MOST_LINES = 1000
# Noise in fewer words, such as "Error: NAME", would take in any error if it held for other names.
_WORDS_OF_GENERAL_NOISE = 3


class Taught(NamedTuple):
    """A line that a lesson calls a cause."""

    lesson: Lesson
    candidate: Candidate
    # It is the very line that the person chose.
    is_chosen: bool
    # The rules take the same line for the cause as they did where the person corrected them.
    is_same_miss: bool
    # It is a count, a status or a bare kill, which explains nothing, whoever chose it.
    says_only_that: bool


def reason_of(lesson: Lesson) -> str:
    return f"lesson {lesson.number}, by {lesson.made_by}, says that such a line is {lesson.claim}"


def line_at(lines: Lines, source_number: int) -> Line | None:
    """Of a line that was drawn over or unfolded, the last part that has words."""
    parts = [line for line in map(lines.at, lines.numbers_from(source_number)) if line.text.strip()]
    return next((line for line in reversed(parts) if words_in(shape_of(line.text))), parts[-1] if parts else None)


def excuse_noise(candidates: list[Candidate], lessons: Sequence[Lesson], lines: Lines) -> None:
    """A failed test, a count and an exit status are facts, whatever anyone says of their words."""
    noise = [each for each in lessons if each.is_noise and likeness(each.text).may_be_in(lines.data)]
    for each in candidates if noise else ():
        if each.trace.test_id or each.evidence.says_only_that:
            continue
        line = lines.at(each.trace.error_line)
        lesson = next((lesson for lesson in reversed(noise) if _is_noise(each, line, lesson)), None)
        if lesson and not any(
            not later.is_noise and likeness(later.text).holds_for(line.text) for later in _after(lesson, lessons)
        ):
            # As no mere line it keeps its row, and with that its family.
            each.evidence = each.evidence._replace(excuse=reason_of(lesson), is_line=False, is_mentioned=False)


def taught_lines(
    choice: Choice, lessons: Sequence[Lesson], document: Document, lines: Lines, outline: Outline, known: Assessor
) -> list[Taught]:
    """In the order of the text. Of two lessons on one line, the later one holds."""
    found: dict[int, Taught] = {}
    causes = [each for each in lessons if not each.is_noise]
    stated = {each.trace.error_line: each for each in choice.judgements} if causes else {}
    picked = _picked(choice, lines)
    for lesson in causes:
        noise = [later for later in _after(lesson, lessons) if later.is_noise]
        is_same_miss = likeness(lesson.instead_of).holds_for(picked) if lesson.instead_of else not picked
        own = _own(lesson, document, lines)
        for line in {*deque(likeness(lesson.text).lines_in(lines), _MOST_LINES), *own}:
            candidate, says_only_that = _candidate(line, stated.get(line.number), lines, outline, known)
            is_chosen = line in own
            one = Taught(lesson, candidate, is_chosen, is_same_miss, says_only_that)
            is_kept = line.number in found and found[line.number].is_chosen and not is_chosen
            is_noise = any(_is_noise(candidate, line, later) for later in noise)
            if not (is_kept or is_noise) and (is_chosen or _applies(one, choice, lines)):
                found[line.number] = one
    return [found[number] for number in sorted(found)]


def with_taught(choice: Choice, taught: Sequence[Taught], lines: Lines) -> Choice:
    """Each is a cause, and the best one is the primary failure unless the rules are sure of another."""
    if not taught:
        return choice
    judged = dict(choice.judgements)
    for lesson, each, *_ in taught:
        said = each.evidence._replace(is_taught=True, is_mentioned=False, excuse="")
        judged[each] = Judgement("cause", reason_of(lesson), said)
    # Of several that were chosen, the latest lesson's. Otherwise the earliest line, as ever.
    best = max(taught, key=lambda one: (one.is_chosen and one.lesson.number + 1, one.is_same_miss))
    explained = dict(_explained(choice, taught, best, lines))
    judged |= {
        each: was._replace(cause=explained[was.cause].cause) for each, was in judged.items() if was.cause in explained
    }
    judged |= explained
    ordered = dict(sorted(judged.items(), key=lambda pair: pair[0].trace.line_start))
    is_right = any(one.candidate is choice.primary for one in taught)
    if not best.is_chosen and is_right:
        return Choice(ordered, choice.primary)
    is_taken_over = best.is_chosen or best.is_same_miss or _is_in_doubt(choice) or choice.primary in explained
    return Choice(ordered, best.candidate) if is_taken_over else choice._replace(judgements=ordered)


def left_over(
    document: Document, choice: Choice, taught: Sequence[Taught], lines: Lines, outline: Outline
) -> str | None:
    """As `unaccounted`. A taught line counts only in a step with no other reason: else it may be that one reworded."""
    explained = {
        each.step for each, judged in choice.judgements.items() if judged.role == "cause" and not _gives_no_reason(each)
    }
    counting = [one for one in taught if not one.says_only_that and _step_of(one, choice) not in explained]
    if len(taught) >= _MOST_LINES:
        return TOO_MANY
    return unaccounted(document, with_taught(choice, counting, lines), lines, outline) or _beyond(
        counting, choice, lines
    )


def _beyond(counting: Sequence[Taught], choice: Choice, lines: Lines) -> str | None:
    """A tool that no rule knows may count its errors in unknown words too, so whatever reads as a count is one."""
    for step, named in Counter(_step_of(one, choice) for one in counting).items():
        first, last = (step.first, step.last) if step else (1, len(lines))
        closing = [*lines.between(max(first, last - OUTLIVED_LINES), last)]
        own = [lines.at(one.candidate.trace.error_line) for one in counting if _step_of(one, choice) == step]
        if (count := max(count_in(line.text) for line in (*own, *closing))) > named:
            return f"the log counts {counted(count, 'failure')} and names {named:,}"
    return None


def _is_in_doubt(choice: Choice) -> bool:
    return not choice.primary or choice.confidence in (None, "status_only", "low")


def _picked(choice: Choice, lines: Lines) -> str:
    number = choice.primary.trace.error_line if choice.primary else 0
    line = line_at(lines, lines.source_number(number)) if number else None
    return line.text if line else ""


def _own(lesson: Lesson, document: Document, lines: Lines) -> list[Line]:
    """The line that the person chose, unless the document has changed since."""
    line = line_at(lines, lesson.line) if document.document_id == lesson.document_id else None
    return [line] if line and likeness(lesson.text).holds_for(line.text) else []


def _after(lesson: Lesson, lessons: Sequence[Lesson]) -> Iterator[Lesson]:
    return (each for each in lessons if each.number > lesson.number)


def _is_noise(candidate: Candidate, line: Line, lesson: Lesson) -> bool:
    """To silence a real error costs more than to miss some noise, so fewer lines are alike here than for a cause."""
    is_general = len(words_in(shape_of(lesson.text))) >= _WORDS_OF_GENERAL_NOISE
    is_known = candidate.evidence.has_stack or candidate.identity.is_gpu or bool(candidate.trace.error_type)
    taught, found = (
        shape_of(text, keeps_names=is_known or not is_general, keeps_codes=True) for text in (lesson.text, line.text)
    )
    return taught == found and likeness(lesson.text).holds_for(line.text)


def _candidate(
    line: Line, stated: Candidate | None, lines: Lines, outline: Outline, known: Assessor
) -> tuple[Candidate, bool]:
    """One that a parser has read keeps its frames and its test. A count stays beside it, to be held against the job."""
    if stated and not stated.evidence.says_only_that:
        return stated, _gives_no_reason(stated)
    trace = replace(stated.trace, format=statements.USER) if stated else statements.user_statement(line)
    evidence = Evidence("stated", is_final=True, has_stack=bool(stated and stated.evidence.has_stack))
    says_only_that = bool(stated) or kind_of(line, lines) in ("status", "summary", "death")
    return placed(trace, known.identity(trace), evidence, line.process, outline), says_only_that


def _applies(one: Taught, choice: Choice, lines: Lines) -> bool:
    """Whether a line that is like the taught one also stands where a cause would."""
    each, said = one.candidate, one.candidate.evidence
    if (not each.step and said.step != "first_failed") or (each.test and each.test.result == "passed"):
        return one.is_same_miss and one.lesson.is_elsewhere
    if one.is_same_miss:
        return True
    if said.excuse or said.is_after_exit or one.says_only_that or not words_in(shape_of(one.lesson.text)):
        return False
    if each in choice.judgements and choice.judgements[each].role == "victim" and not _is_in_doubt(choice):
        return False
    end = each.step.last if each.step else len(lines)
    return lines.is_report or lines.written_by(each.process, each.trace.line_end, end) < OUTLIVED_LINES


def _step_of(one: Taught, choice: Choice) -> FailedStep | None:
    """What stands outside the failed steps explains the first of them."""
    return one.candidate.step or (choice.primary.step if choice.primary else None)


def _gives_no_reason(cause: Candidate) -> bool:
    said = cause.evidence
    return not cause.test and (said.says_only_that or (said.kind == "death" and not said.has_stack))


def _explained(
    choice: Choice, taught: Sequence[Taught], best: Taught, lines: Lines
) -> Iterator[tuple[Candidate, Judgement]]:
    """The causes that a taught line takes over: a bare status of its step, and the guess that the person corrected."""
    by_step = {_step_of(one, choice): one for one in (*reversed(taught), best)}
    own = {one.candidate for one in taught}
    for each, judged in choice.judgements.items():
        if each in own or judged.role != "cause" or not (one := by_step.get(each.step)):
            continue
        said, is_corrected = judged.evidence, each is choice.primary and (one.is_chosen or one.is_same_miss)
        is_consequence = said.kind in ("death", "follower") and each.trace.line_start > one.candidate.trace.line_start
        is_guess = is_corrected and not each.test and (said.kind == "complaint" or is_consequence)
        if is_guess or (said.says_only_that and not each.test):
            # As no mere line, a guess keeps its row, and with that its family.
            each.evidence = each.evidence._replace(is_line=each.evidence.is_line and not is_guess)
            where = f"line {lines.source_number(one.candidate.trace.error_line)}"
            reason = f"lesson {one.lesson.number} puts its cause on {where}"
            yield each, Judgement("victim" if is_consequence else "wrapper", reason, said, one.candidate)

"""Looks behind each ending that nothing explains, such as a signal or an exit status, at what its process said last."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import NamedTuple

from mining.diagnosis.candidates import WARNING, Candidate, line_candidate, start_of
from mining.diagnosis.chatter import is_clean_up
from mining.diagnosis.evidence import BURST_LINES, OUTLIVED_LINES, Ending
from mining.diagnosis.problems import CRASH_LINES, ECHO_LINES
from mining.outline.outline import Outline
from mining.outline.spans import Span
from mining.outline.steps import FailedStep
from mining.records import Trace
from mining.text.lines import Line, Lines
from mining.traces import telling_lines as telling
from mining.traces import wording
from mining.traces.nearby import behind
from mining.traces.python.traceback import CUT_OFF
from mining.traces.quoting import is_quoted_code
from mining.traces.statements import is_harmless

# So many lines that say something are looked at, among no more than so many of any sort.
_CLOSING_LINES, _MOST_LINES = 8, 40
# A step of at most so many lines that fails has given its reason last, in whatever words.
_SHORT_STEP = 20
_ADVICE_LINES = 3
_MOST_ENDINGS = 100
_PATH = re.compile(r"\w/\w+\.\w|^\s*\d+:\d")
_BOXED = re.compile(r"\s*([|│*#!]) [^|│]*\1\s*$")
_ENDINGS = ("status", "summary", "death", "follower")

_Said = tuple[Line, telling.Kind | None]


class _End(NamedTuple):
    """What is looked at lies above `line`."""

    line: int
    how: Ending
    # The program chose to end, and so has mostly said why. It has no say in a segmentation fault or a time limit.
    is_chosen: bool
    step: FailedStep | None
    test: Span | None = None
    process: str = ""


def with_last_words(candidates: list[Candidate], lines: Lines, outline: Outline) -> list[Candidate]:
    """In the order of the text."""
    live = [each for each in candidates if not (each.evidence.excuse or each.evidence.is_aftermath)]
    reasons = [each for each in live if each.evidence.is_self_standing and not each.opens_target]
    explained = {each.test.name if each.test else None for each in reasons if each.evidence.kind != "complaint"}
    decided = {each.step for each in live if each.test} | {each.step for each in reasons if each.evidence.is_final}
    last_reason = {each.step: start_of(each) for each in reasons}
    whole = list(candidates)
    for end in list(_ends(live, lines, outline))[-_MOST_ENDINGS:]:
        is_passed_on = end.how == "exit" and (end.step in decided or end.line < last_reason.get(end.step, 0))
        if end.test.name in explained if end.test else is_passed_on:
            continue
        near = _above(end, whole)
        if found := _last_words(end, near, lines, outline):
            found.evidence = found.evidence._replace(ending=end.how, excuse="")
            if found not in near:
                whole.insert(bisect_left(whole, start_of(found), key=start_of), found)
    return whole


def _ends(live: list[Candidate], lines: Lines, outline: Outline) -> Iterator[_End]:
    endings = [each for each in live if each.evidence.kind in _ENDINGS and each.counts_as_failed]
    endings = [each for each in endings if not each.evidence.is_after_exit]
    # A stack with no words of its own may be a debugger's or a watchdog's.
    endings = [each for each in endings if each.trace.message or each.trace.error_type]
    outputs = {span.name: span for span in outline.outputs} if any(each.test for each in endings) else {}
    for each in endings:
        said, trace = each.evidence, each.trace
        how: Ending = "exit" if said.says_only_that else "crash" if said.has_stack else "death"
        is_chosen = (how == "exit" and trace.message != CUT_OFF) or each.is_abort
        if said.kind == "follower":
            how, is_chosen = "crash", False
        elif how == "exit" and each.is_abort and not trace.frames:
            how = "death"
        if not trace.test_id and not said.quotes_error and not (said.kind == "follower" and trace.error_type):
            yield _End(trace.line_start, how, is_chosen, each.step, each.test, each.process)
        elif output := outputs.get(trace.test_id or ""):
            yield _End(output.last + 1, how, is_chosen, each.step, output)
    for step in outline.failed_parts:
        if not any(each.step == step and each.evidence.kind != "summary" for each in endings):
            # A log that marks no steps may have been cut, unless it gets as far as cleaning up.
            closing = () if step else lines.between(max(len(lines) - _CLOSING_LINES, 1), len(lines))
            is_whole = bool(step) or any(is_clean_up(line.text) for line in closing)
            yield _End(step.last if step else len(lines) + 1, "exit", is_whole, step)


def _above(end: _End, candidates: list[Candidate]) -> list[Candidate]:
    last = bisect_left(candidates, end.line, key=start_of)
    first = bisect_left(candidates, end.line - OUTLIVED_LINES, key=start_of)
    near = (each for each in candidates[max(first - 1, 0) : last] if each.trace.line_end > end.line - OUTLIVED_LINES)
    test = end.test and end.test.name
    return [each for each in near if each.step == end.step and (not test or (each.test and each.test.name == test))]


def _last_words(end: _End, near: list[Candidate], lines: Lines, outline: Outline) -> Candidate | None:
    reasons = [each for each in near if each.evidence.is_self_standing and not each.evidence.excuse]
    reasons = [each for each in reasons if not (each.opens_target or _is_beside_the_point(each, near, end, lines))]
    if any(each.evidence.ending or each.evidence.states_error or each.evidence.is_final for each in reasons):
        return None
    if any(_is_same_ending(each, end) for each in near):
        return None
    end = end._replace(line=telling.before_usage(lines, end.line)) if end.how == "exit" else end
    said = _in_frame(end, near, lines) or _before_advice(list(islice(_said(end, near, lines), _CLOSING_LINES)))
    if not said or (not end.is_chosen and lines.written_by(end.process, said[0][0].number, end.line) >= ECHO_LINES):
        return None
    last = said[0][0]
    stated = next((each for each in reasons if start_of(each) <= last.number <= each.trace.line_end), None)
    if labelled := [each for each in reasons if each.evidence.kind != "complaint"]:
        first = next((each for each in labelled if last.number - start_of(each) < BURST_LINES), stated)
        return first if stated in labelled and end.how != "exit" else None
    if handled := _not_got_over(end, near, said, lines):
        return handled
    if (reasons and end.how == "exit") or _likes(said) > _CLOSING_LINES // 2:
        return None
    if stated:
        return stated
    head = _from_head(said)
    has_details = end.how != "exit" or head[0][0].text.endswith(":")
    if not (line := _telling(end, said, lines) or (has_details and _telling(end, head, lines))):
        return None
    found = line_candidate(telling.TellingLine(line, "complaint"), lines, outline)
    found.evidence = found.evidence._replace(is_guess=telling.kind_of(line, lines) in (None, "remark"))
    return found


def _is_beside_the_point(error: Candidate, near: list[Candidate], end: _End, lines: Lines) -> bool:
    """It came of cleaning up, or is a mere line that much output follows before anything ends."""
    if not error.is_loose_error or error.evidence.is_aftermath:
        return error.evidence.is_aftermath
    endings = (start_of(each) for each in near if each.evidence.kind in _ENDINGS and start_of(each) > start_of(error))
    return lines.written_by("", error.trace.line_end, next(endings, end.line)) >= _MOST_LINES


def _is_same_ending(earlier: Candidate, end: _End) -> bool:
    """The process was already dying, and what it printed since is its crash report."""
    said = earlier.evidence
    is_death = said.kind == "death" and not (said.is_line or said.excuse or earlier.trace.test_id)
    return is_death and end.line - earlier.trace.line_end < CRASH_LINES


def _said(end: _End, near: list[Candidate], lines: Lines) -> Iterator[_Said]:
    """The lines above it that say anything but that it is ending, nearest first."""
    first = max(end.step.first if end.step else 1, end.test.first + 1 if end.test else 1)
    endings = [each.trace for each in near if each.evidence.kind in _ENDINGS or each.evidence.is_aftermath]
    # A launcher, or the step itself, ends for what one of its ranks said.
    of_all = map(lines.at, range(end.line - 1, max(end.line - 1 - _MOST_LINES, 0), -1))
    own = behind(lines, Line(end.line, "", process=end.process), _MOST_LINES)
    for line in of_all if end.how == "exit" and not end.process else own:
        if line.number < first:
            return
        is_ending = any(each.line_start <= line.number <= _end_of_words(each) for each in endings)
        is_promised = line.number > first and lines.at(line.number - 1).text.endswith(":")
        is_ending |= line.text.startswith(" ") and " 0x" in line.text
        if wording.has_words(line.text) and not is_ending and not (is_promised and " " not in line.text.strip()):
            kind = telling.kind_of(line, lines)
            if kind not in (*_ENDINGS, "advice") and not is_clean_up(line.text):
                yield line, kind


def _end_of_words(ending: Trace) -> int:
    """An exception may quote the reason below itself. One with no message has only its own report there."""
    return ending.line_end if ending.error_type and not ending.message else ending.error_line


def _in_frame(end: _End, near: list[Candidate], lines: Lines) -> list[_Said]:
    """The first sentence of a notice that a program framed just before it chose to end."""
    first = max(end.step.first if end.step else 1, end.line - _MOST_LINES)
    is_framed = end.is_chosen and any(wording.is_rule(line.text) for line in lines.between(end.line - 3, end.line - 1))
    above = [line for line in lines.between(first, end.line - 1) if line.text.strip()] if is_framed else []
    rules = [at for at, line in enumerate(above) if wording.is_rule(line.text)]
    inside = above[rules[-2] + 1 : -1] if len(rules) > 1 and rules[-1] == len(above) - 1 else []
    if not inside or any(start_of(each) >= inside[0].number and each.evidence.kind in _ENDINGS for each in near):
        return []
    if all(_BOXED.match(line.text) for line in inside):
        inside = [line._replace(text=line.text.strip()[1:-1].strip()) for line in inside]
    elif not wording.is_statement(inside[0].text):
        return []
    sentences: list[_Said] = [(line, None) for line in inside if wording.is_statement(line.text)]
    return sentences[:1]


def _before_advice(said: list[_Said]) -> list[_Said]:
    """What to do about a failure comes after what it was. With nothing else said, the advice tells."""
    at = max((at for at, (line, _) in enumerate(said[:_ADVICE_LINES]) if wording.instructs(line.text)), default=-1)
    rest = _from_head(said[at + 1 :])
    return rest if at >= 0 and rest and wording.is_statement(rest[0][0].text) else said


def _not_got_over(end: _End, near: list[Candidate], said: list[_Said], lines: Lines) -> Candidate | None:
    """An error that was only warned of, or tried again, with no word of success between it and the end."""
    since = next((line.number + 1 for line, _ in said if wording.tells_of_success(line.text)), 0)
    handled = [each for each in near if each.evidence.excuse == WARNING and not each.evidence.says_only_that]
    handled = [each for each in handled if each.trace.line_end >= since and not _is_harmless(each, lines)]
    handled = [each for each in handled if lines.flush_left_between(each.trace.line_end, end.line) < _CLOSING_LINES]
    first_try = next((each for each in handled if each.trace.message == handled[-1].trace.message), None)
    if first_try:
        first_try.evidence = first_try.evidence._replace(was_handled=True)
    return first_try


def _is_harmless(each: Candidate, lines: Lines) -> bool:
    """What is said of a traceback stands above it."""
    return any(
        is_harmless(line.text) for line in lines.between(start_of(each) - each.evidence.has_stack, start_of(each))
    )


def _telling(end: _End, said: list[_Said], lines: Lines) -> Line | None:
    last, kind = said[0]
    if end.how == "exit" and end.is_chosen:
        placed_warnings = [line for line, kind in said if kind in telling.WARNINGS and _PATH.search(line.text)]
        if remarks := placed_warnings[-1:] or [line for line, kind in said if kind == "remark"]:
            return remarks[0]
    if kind in ("error", "complaint") or (kind == "warning" and end.is_chosen and telling.complains(last.text)):
        return None if is_harmless(last.text) else last
    if not end.is_chosen or kind not in (None, "remark") or last.level == "info" or wording.narrates(last.text):
        return None
    if is_quoted_code(last) or last.text.lstrip().startswith(("#", "[command]")):
        return None
    is_unusual = wording.is_phrase(last.text) and _likes(said) == 1 and not wording.recounts(last.text)
    if is_unusual or wording.is_statement(last.text):
        return last
    if end.how != "exit":
        return last if kind else None
    return last if _is_short(end, lines) or any(map(telling.opens_usage, lines.between(end.line, end.line))) else None


def _is_short(end: _End, lines: Lines) -> bool:
    """Where the log marks no steps, the echo of a command shows how much that command printed."""
    if end.step:
        return end.step.last <= min(end.line, end.step.first + _SHORT_STEP)
    return any(line.text.startswith("$ ") for line in lines.between(end.line - _SHORT_STEP, end.line - 1))


def _from_head(said: list[_Said]) -> list[_Said]:
    """Without the details that are indented under a message."""
    return list(dropwhile(lambda each: each[0].text.startswith("  "), said)) or said


def _likes(said: list[_Said]) -> int:
    """How many different lines open as the last one does, as those for each step of a training do."""
    opening = wording.opening(said[0][0].text)
    return len({line.text for line, _ in said if wording.opening(line.text) == opening})

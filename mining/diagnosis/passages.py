"""Adds the errors in no known format, from the passages of a document that its parsers have not explained."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from heapq import merge
from typing import Literal, NamedTuple

from mining.diagnosis.candidates import Candidate, line_candidate, start_of
from mining.diagnosis.chatter import excuse_early_tries, note_aftermath, note_logged_by_passes
from mining.diagnosis.last_words import with_last_words
from mining.outline.outline import Outline
from mining.outline.spans import Span, Spans
from mining.outline.steps import FailedStep
from mining.text.lines import Line, Lines
from mining.traces import telling_lines as telling
from mining.traces.quoting import is_prose, is_quoted_code
from mining.traces.statements import is_harmless

# Further tests are still causes, under their runner's verdict.
_MOST_TESTS_READ = 1000
_NAMED_CHARS = 500
_NAME = re.compile(r"[A-Za-z][\w-]{3,}")
_CASE = re.compile(r"\(\w+=\S*\):|(?<![\w.])-?\d[\d.e+-]*")
_LABEL = re.compile(
    r"(?:^\s*|: |\] )(?:\S+ ){0,3}?(?:[Ee]rror|ERROR|[Ff]atal|FATAL)(?: \w*\d+| )?[:!\]] +\S.{9}"
    r"|\[E:\w+|Error\] : \d"
    # A function that signs its own complaint. Healthy programs fail to find things all the time.
    r"|^\s*(?:[a-z]+_\w+(?:\(\))?: (?:error|failed to allocate|invalid|not enough)|[a-z]+: error [a-z]+ing) \S.{9}"
)
# "beside_tests" is the rest of a step whose failed tests are known.
_Part = Literal["test", "beside_tests", "other"]


class _Passage(NamedTuple):
    first: int
    last: int
    part: _Part


def with_telling_lines(candidates: list[Candidate], lines: Lines, outline: Outline) -> tuple[list[Candidate], bool]:
    """In the order of the text; and whether every line that might tell was read."""
    passages = list(_in_report(candidates, lines) if lines.is_report else _in_log(candidates, lines, outline))
    taken = Spans(map(_read_by_parser, candidates if passages else ()))
    tests = {each.trace.test_id.partition("[")[0] for each in candidates if each.trace.test_id}
    names = {name for test in tests for name in _names(test) if name not in ("test", "tests")}
    files = {each.trace.frames[0].file for each in candidates if each.trace.test_id and each.trace.frames}
    found: dict[int, Candidate] = {}
    is_all_read = True
    for first, last, part in passages:
        told, is_whole = telling.telling_lines(lines, first, last, wants_complaints=part != "beside_tests")
        is_all_read &= is_whole
        told = [each for each in told if not (taken.around(each.line.number) or _is_persons(each.line, lines))]
        told = [each for each in told if not (_adds_nothing(each, part, names) or _heads_tests(each, files))]
        own = list(_candidates(told, lines, outline))
        excuse_early_tries(own, lines)
        note_logged_by_passes(own, lines)
        found |= {each.trace.line_start: each for each in own}
    whole = list(merge(candidates, map(found.__getitem__, sorted(found)), key=start_of))
    if lines.is_report:
        return whole, is_all_read
    note_aftermath(whole, lines)
    return with_last_words(whole, lines, outline), is_all_read


def _adds_nothing(told: telling.TellingLine, part: _Part, test_names: set[str]) -> bool:
    """Outside its own output, a line that names a failed test only says again that it failed."""
    if (part == "beside_tests" and told.kind == "complaint") or (told.kind == "error" and is_harmless(told.line.text)):
        return True
    may_restate = told.kind in ("check", "error") if part == "beside_tests" else told.kind == "check" and part != "test"
    return may_restate and not test_names.isdisjoint(_names(told.line.text))


def _heads_tests(told: telling.TellingLine, files: set[str | None]) -> bool:
    """As "FAIL src/grid.test.js" does, it names only the file of a failed test."""
    return told.kind == "check" and any(word.removeprefix("./") in files for word in told.line.text.split()[1:2])


def _names(text: str) -> list[str]:
    return _NAME.findall(text, 0, _NAMED_CHARS)


def _candidates(told: list[telling.TellingLine], lines: Lines, outline: Outline) -> Iterator[Candidate]:
    """One wrong kernel fails hundreds of cases, which differ only in their arguments and numbers."""
    first_cases: dict[tuple[object, str], Candidate] = {}
    for each in told:
        if each.kind != "mismatch":
            yield line_candidate(each, lines, outline)
            continue
        check = outline.test_at(each.line.number, each.line.process), _CASE.sub("", each.line.text[:_NAMED_CHARS])
        if check in first_cases:
            first_cases[check].further_cases += 1
        else:
            yield first_cases.setdefault(check, line_candidate(each, lines, outline))


def _read_by_parser(candidate: Candidate) -> Span:
    """A test's report may go on, below its error, with the test's own output."""
    trace = candidate.trace
    return Span(trace.line_start, trace.error_line if trace.test_id else trace.line_end, "", None)


def _is_persons(line: Line, lines: Lines) -> bool:
    """People write of errors too, so in a report only a program's own label counts."""
    if not lines.is_report:
        return False
    is_labelled = line.level in ("error", "fatal") or _LABEL.search(line.text, 0, 400)
    return not is_labelled or is_prose(lines, line, 0) or is_quoted_code(line)


def _says_why(candidate: Candidate) -> bool:
    return candidate.evidence.states_error or candidate.evidence.kind == "follower"


def _in_report(candidates: list[Candidate], lines: Lines) -> Iterator[_Passage]:
    said = (each.evidence for each in candidates)
    if all(each.says_only_that or each.is_mentioned or each.excuse for each in said):
        yield _Passage(1, len(lines), "other")


def _in_log(candidates: list[Candidate], lines: Lines, outline: Outline) -> Iterator[_Passage]:
    reports = [each for each in candidates if each.trace.test_id and not each.evidence.excuse]
    explained = {each.trace.test_id for each in reports if _says_why(each)}
    # A subtest's id is its test's, and then its parameters.
    with_reason = explained | {(name or "").partition(" ")[0] for name in explained if outline.outputs}
    outputs = [span for span in outline.outputs if span.result == "failed" and span.name not in with_reason]
    # CTest's XML reports a GoogleTest case under another name than the case's own output has.
    asserted = sorted(each.trace.error_line for each in reports if each.trace.format == "gtest" and _says_why(each))
    outputs = [span for span in outputs if bisect_left(asserted, span.first) == bisect_right(asserted, span.last)]
    outputs += [each.test for each in reports if each.test and each.trace.test_id not in explained]
    printed = [span for span in outputs if span.last > span.first]
    yield from (_Passage(span.first, span.last, "test") for span in printed[:_MOST_TESTS_READ])
    by_step: dict[FailedStep | None, list[Candidate]] = defaultdict(list)
    for each in reports:
        by_step[each.step] += [each] * (each.trace.test_id in explained or bool(outline.outputs))
    if outline.fails_at_gate:
        before, end = by_step[None], outline.failed_steps[0].first - 1
        yield from _beside_tests([each for each in before if each.trace.line_end <= end], 1, end, outline)
    for step in outline.failed_parts:
        first, last = (step.first, step.last) if step else (1, len(lines))
        if by_step[step]:
            yield from _beside_tests(by_step[step], first, last, outline)
        else:
            yield _Passage(first, last, "other")
        if step and step.verdict:
            yield _Passage(step.verdict, step.verdict, "other")


def _beside_tests(reports: list[Candidate], first: int, last: int, outline: Outline) -> Iterator[_Passage]:
    """A script may run other tools before and after its tests, and go on when one fails."""
    starts, ends = outline.progress.run_starts, outline.progress.run_ends
    runs: dict[int, tuple[int, int]] = {}
    for trace in (each.trace for each in reports):
        run = outline.run_at(trace.line_start)
        # A runner that marks no start may have printed anything above its first failure.
        start, end = runs.get(run) or (starts[run - 1] if run else trace.line_start, 0)
        runs[run] = start, max(end, trace.line_end)
    for start, end in sorted(runs.values()):
        if first < start:
            yield _Passage(first, start - 1, "beside_tests")
        closing = next((number for number in ends if end < number <= last), end + 1)
        first = max(first, closing)
    if first <= last:
        yield _Passage(first, last, "beside_tests")

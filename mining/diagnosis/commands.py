"""Finds the commands that a script reports as failed, and that printed no error. Another one's is not theirs."""

import re
from bisect import bisect
from collections.abc import Iterator

from mining.diagnosis.candidates import Candidate, start_of
from mining.diagnosis.choosing import Choice, Judgement
from mining.diagnosis.evidence import BURST_LINES
from mining.diagnosis.problems import BUILD_ERRORS
from mining.outline.outline import Outline
from mining.text.lines import Lines
from mining.traces.counts import count_in
from mining.traces.telling_lines import status_words

_READ_CHARS = 200
_WORD = re.compile(r"[a-z][\w-]*[a-z]")
_NO_NAME = re.compile(r"\S*/|\.\w+|\d+")
# A script that stops its servers gets 130 or 143 from them.
_STATUS = re.compile(r"(?i)\b(?:code|status|exit|exited with)\W+(?!130|143)([1-9]\d*)")
_FAILED = re.compile(r"(?i)\bfail(?:ed|ure)?\b")
_OF_FAILURE = re.compile(r"(?i)fail|exit|err")
_ONLY_PRINTS = ("echo", "printf", "cat ", "tail ")
# Longer lines are a tool's own sentences.
_MOST_NAMES, _MOST_WORDS = 3, 10
_MOST_VERDICTS = 40
_HEADING_LINES = 40


def silent_commands(choice: Choice, lines: Lines, outline: Outline) -> Iterator[Candidate]:
    """The script's verdict on each."""
    verdicts = [each for each in choice.judgements if _is_verdict(each)][-_MOST_VERDICTS:]
    for step in dict.fromkeys(each.step for each in verdicts):
        errors = [each for each, judged in choice.judgements.items() if each.step == step and _is_error(each, judged)]
        script = _Script(errors, [each for each in verdicts if each.step == step], lines, outline)
        yield from filter(script.is_silent, script.verdicts)


def _is_error(each: Candidate, judged: Judgement) -> bool:
    is_weak = each.evidence.says_only_that or each.evidence.kind == "complaint" or judged.role == "survived"
    return judged.role == "cause" or judged.may_have_failed or bool(each.trace.test_id) or not is_weak


def _is_verdict(each: Candidate) -> bool:
    said, text = each.evidence, each.trace.message
    if not (said.is_line and said.kind == "summary" and each.counts_as_failed):
        return False
    is_short = len(_names(text)) <= _MOST_NAMES and len(_words(text)) <= _MOST_WORDS
    is_scripts = is_short and not (said.is_after_exit or each.target or each.test or "::" in text)
    return is_scripts and bool(_STATUS.search(text) or _FAILED.search(text) or count_in(text))


def _words(text: str) -> list[str]:
    return _WORD.findall(_NO_NAME.sub(" ", text[:_READ_CHARS].lower()))


def _names(text: str) -> set[str]:
    return set(_words(text)) - status_words()


def _is_heading(text: str, names: set[str]) -> bool:
    """Or the echo of a command."""
    return bool(text) and names <= _names(text) and len(_words(text)) <= _MOST_WORDS and not _OF_FAILURE.search(text)


class _Script:
    """The errors and verdicts of one step, in order."""

    def __init__(self, errors: list[Candidate], verdicts: list[Candidate], lines: Lines, outline: Outline) -> None:
        self.verdicts, self._errors, self._lines, self._outline = verdicts, errors, lines, outline

    def is_silent(self, verdict: Candidate) -> bool:
        """A verdict is on the last error above it, unless something shows that its command began after that."""
        text, at = verdict.trace.message, bisect(self._errors, start_of(verdict), key=start_of)
        if not at:
            return bool(self._errors and _STATUS.search(text)) and self._went_on_from(verdict, self._errors[0])
        error, names = self._errors[at - 1], _names(text)
        end = error.trace.line_end
        earlier = [each for each in self.verdicts if end < start_of(each) < start_of(verdict)]
        # The step's heading, just above its output, may be all that names the command.
        above = self._naming(names, verdict.step.first - _HEADING_LINES if verdict.step else 1, end)
        below = self._naming(names, end + 1, start_of(verdict) - 1)
        has_heading = _is_heading(below, names)
        if has_heading != bool(above):
            return has_heading
        if count_in(text):
            return self._is_second_count(verdict, earlier, error)
        is_far = self._lines.flush_left_between(end, start_of(verdict)) >= BURST_LINES
        is_stranger = is_far and bool(names) and not (above or below or earlier)
        is_next = any(self._is_next(verdict, each, has_spare_error=at > 1) for each in earlier)
        return bool(_STATUS.search(text)) and (is_stranger or is_next)

    def _naming(self, names: set[str], first: int, last: int) -> str:
        """The first of these lines that has the longest of the names."""
        lines, name = self._lines, max(sorted(names), key=len, default="")
        pattern = re.compile(rb"(?i)(?<![a-z])%s(?![a-z])" % name.encode())
        found = name and pattern.search(lines.data, lines.start_of(first), lines.end_of(last))
        return lines.at_offset(found.start()).text if found else ""

    def _ran_between(self, earlier: Candidate, later: Candidate) -> bool:
        command = self._outline.command_between(earlier.trace.line_end, start_of(later))
        return bool(command) and not command.startswith(_ONLY_PRINTS)

    def _went_on_from(self, verdict: Candidate, error: Candidate) -> bool:
        """And did not print the command's log, with its error, below the verdict."""
        run_at = self._outline.run_at
        return run_at(start_of(verdict)) != run_at(start_of(error)) or self._ran_between(verdict, error)

    def _is_second_count(self, verdict: Candidate, earlier: list[Candidate], error: Candidate) -> bool:
        """A tool counts its errors once. Compilers count side by side, and any report may count what failed again."""
        counts = [each for each in earlier if count_in(each.trace.message)]
        has_totals = any(error.trace.line_end < end < start_of(verdict) for end in self._outline.progress.run_ends)
        if _FAILED.search(verdict.trace.message) or not (counts or has_totals):
            return False
        is_named = bool(_names(verdict.trace.message)) and error.trace.format not in BUILD_ERRORS
        return is_named or error.is_item or any(self._ran_between(each, verdict) for each in counts)

    def _is_next(self, verdict: Candidate, earlier: Candidate, *, has_spare_error: bool) -> bool:
        """A script words its verdicts alike. Those that stand in a row are its closing table, of errors further up."""
        text, before = verdict.trace.message, earlier.trace.message
        words, its_words = _words(text), _words(before)
        if len(words) != len(its_words) or (has_spare_error and start_of(verdict) == start_of(earlier) + 1):
            return False
        if words == its_words:
            return _STATUS.findall(text) != _STATUS.findall(before) or self._ran_between(earlier, verdict)
        return len(set(words) - set(its_words)) == 1 and bool(_names(text) - _names(before))

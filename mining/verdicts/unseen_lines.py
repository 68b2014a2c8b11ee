"""Holds the rest of a failed step against the witnesses' logs. That takes no knowledge of the tool that printed it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mining.diagnosis.shapes import Shape, likeness, shape_of
from mining.text.lines import Line, Lines
from mining.verdicts.errors import ASSERTIONS, GENERIC
from mining.verdicts.quotes import Steadiness
from mining.verdicts.records import Cause, Judgement, Passage
from mining.verdicts.suspects import Count, Suspects, counts_in, is_count
from mining.verdicts.wordings import Wordings

_DIGITS = b"0123456789"


def unseen_line(
    log: Lines, passages: Sequence[Passage], excuses: Sequence[Judgement], witnesses: Iterable[Lines]
) -> Line | None:
    """The first line that may tell of a further failure, and that is like none of the witnesses' lines."""
    # One outage is worded in many ways, and a job that passed on retry has no failed step.
    alike = [
        one for one in excuses if one.label != "infrastructure" and one.witness and one.witness.conclusion != "success"
    ]
    ends_alike = bool(alike) and all(one.label != "infrastructure" for one in excuses)
    suspects = Suspects(log, passages)
    sought: list[_ByShape | _ByWording | _ByCount] = [
        _ByShape(suspects.lines(is_alike=ends_alike), log),
        _ByWording(suspects, alike, ends_alike=ends_alike),
        _ByCount(suspects.counts() if ends_alike else ()),
    ]
    for witness in witnesses:
        if not (sought := [each for each in sought if not each.are_all_seen_with(witness)]):
            break
    return min((line for each in sought for line in each.unseen()), default=None)


class _ByShape:
    """Lines whose names and paths may differ from run to run. One more line of a kind is one more failure."""

    def __init__(self, lines: Iterable[Line], log: Lines) -> None:
        self._log = log
        self._own: dict[Shape, dict[bytes, Line]] = defaultdict(dict)
        self._seen: dict[Shape, set[bytes]] = defaultdict(set)
        for line in lines:
            self._own[shape_of(line.text)].setdefault(_bare(line), line)

    def are_all_seen_with(self, witness: Lines) -> bool:
        data = witness.data.translate(None, _DIGITS) if self._own else b""
        for shape, own in list(self._own.items()):
            seen = self._seen[shape]
            seen |= {bare for bare in own if bare in data}
            if len(seen) < len(own):
                near = likeness(next(iter(own.values())).text).lines_in(witness)
                seen |= {_bare(line) for line in near if shape_of(line.text) == shape}
            if len(seen) >= len(own):
                del self._own[shape]
        return not self._own

    def unseen(self) -> list[Line]:
        """A count has been held against the errors, and its words change with its numbers. Only one more tells."""
        return [
            line
            for shape, own in self._own.items()
            for bare, line in own.items()
            if bare not in self._seen[shape] and (self._seen[shape] or not is_count(line, self._log))
        ]


class _ByWording:
    """Lines that a witness must have word for word, and about the same files."""

    def __init__(self, suspects: Suspects, excuses: Sequence[Judgement], *, ends_alike: bool) -> None:
        causes = [one.cause for one in excuses if one.cause]
        steady = {one.cause.error_line: _steadiness(one, one.cause) for one in excuses if one.cause}
        files = {file for cause in causes if cause.is_finding for file in cause.files}
        self._log = suspects.wordings
        self._quotes = {*suspects.quotes(steady), *(suspects.loose_quotes() if ends_alike else ())}
        self._errors = set(suspects.about_files(steady, files))
        self._about_other_files: set[Line] = set()

    def are_all_seen_with(self, witness: Lines) -> bool:
        theirs = Wordings(witness)
        self._quotes -= {each for each in self._quotes if theirs.has(each.line.text, self._log, is_code=each.is_code)}
        self._errors -= {line for line in self._errors if theirs.has(line.text, self._log, is_about_file=True)}
        # The errors' words have been compared, with more leeway than here. Only their files' folders are left.
        self._about_other_files.update(line for line in self._errors if theirs.like(line.text))
        return not (self._quotes or self._errors)

    def unseen(self) -> list[Line]:
        return [*(each.line for each in self._quotes), *self._errors & self._about_other_files]


class _ByCount:
    """Lines that count more failures than the log names. A witness counts at least as many."""

    def __init__(self, counts: Iterable[Count]) -> None:
        self._counts = list(counts)

    def are_all_seen_with(self, witness: Lines) -> bool:
        theirs = {words: number for words, number, _ in counts_in(witness)} if self._counts else {}
        self._counts = [each for each in self._counts if each.number > theirs.get(each.words, 0)]
        return not self._counts

    def unseen(self) -> list[Line]:
        return [each.line for each in self._counts]


def _steadiness(excuse: Judgement, cause: Cause) -> Steadiness:
    """A flake's values vary. A test may run out of memory or time anywhere, and each time by another amount."""
    is_exhaustion, is_broken = cause.category in GENERIC - ASSERTIONS, excuse.label == "broken_on_trunk"
    if excuse.reason == "error_varies" or (is_exhaustion and cause.test_id):
        return None
    if is_broken and not is_exhaustion:
        return "message"
    return "statement" if is_broken or cause.category in ASSERTIONS else None


def _bare(line: Line) -> bytes:
    return line.text.encode().translate(None, _DIGITS).strip()

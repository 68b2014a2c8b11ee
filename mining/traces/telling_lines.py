"""Says of the lines that no parser knows what kind of thing each states. `data/lines.toml` has the kinds."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import dropwhile, islice, takewhile
from typing import Literal, NamedTuple, get_args

from mining.assets import knowledge
from mining.patterns import PatternSet
from mining.records import Trace
from mining.text.lines import Line, Lines
from mining.text.prefixes import Level
from mining.text.scanner import Scanner
from mining.traces import wording
from mining.traces.counts import not_passed, strict_count
from mining.traces.nearby import ahead, behind, explanation_below, joined, spanning

FORMAT = "telling-line"
MISMATCH = "mismatch"
LINES = "traces/data/lines.toml"

Kind = Literal[
    "advice",
    "noise",
    "death",
    "status",
    "summary",
    "heading",
    "mismatch",
    "finding",
    "error",
    "check",
    "placed_warning",
    "warning",
    "complaint",
    "remark",
]

# So many lines at each end of a passage count whatever their kind. Between those, only a tool's errors and verdicts do.
_READ_AT_EACH_END = 300
_VERDICTS = ("mismatch", "finding", "error", "check")
# That bounds the cost of any log.
_MOST_READ = 20_000
_READ_CHARS = 300
_INDENT = " \t│┃"
WARNINGS = ("placed_warning", "warning")
_REASONS = ("mismatch", "finding", "error", "check", "complaint")
_LINES_UNDER_HEADING = 4
_LINES_ABOVE_SUMMARY = 12
_LINES_IN_BANNER = 10
# Only so many of the last lines with a trigger may be the title of one.
_MOST_BANNERS = 12
_TITLES_ERROR = re.compile(r"(?i)(?!.*\b(?:end|code|exit|no|0)\b).*(?:(?:error|exception|abort)\b|fatal)")
# Healthy programs complain all the time. That tells something only so near the end.
_COMPLAINT_REACH = 60
_NAMES = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*[`']|\S*[\d/\\_@=]\S*|\w+(?:(?:\.|::?)\w+)+""")
_TOOL = re.compile(r"^\S+:(?= )")
_COUNTS = re.compile(r"\S*=\S*|(?<!\w)\d+(?!\w)")
_WORD = re.compile(r"[a-z]{2,}")
_FAILURE_WORD = re.compile(r"(?i)fail|err|abort|exit|fatal|unsuccess|could not|cannot|halted|stopped|bailing")
_COULD_NOT = re.compile(r"(?i)failed to|unable to|cannot|could not")
_COUNTS_PROBLEMS = re.compile(
    r"(?i)\b[1-9]\d* (?:\w+ )?(?:error|problem|offense|violation|issue|broken|dead)"
    r"|found:? [1-9]|^\^-|\bwarning|werror|\bstrict"
)
_COMPILERS_COUNT = re.compile(r"\d (?:warning|error)s? generated")
_CHAIN = re.compile(r"\s*Caused by:$")
_ON_WARNINGS = re.compile(r"(?i)warning|werror|strict")
_WARNS = re.compile(rb"(?<![A-Za-z])(?:WARNING|[Ww]arning|(?<=: )(?:ERROR|CRITICAL)): ")
_ONLY_WARNINGS = re.compile(r"\b0 errors")
_OPENS = re.compile(r"\s*[^\W_]| +[-*] \w")
_ACTIVITY = re.compile(r"(?i)\W*(?:fatal |error\W* )+(?:while |when )?[a-z]+ing [^:,]*$")
_PLACE = re.compile(r"(?i)<\S+>|\b(?:called|file|line|function|(?:sub)?routine|module|rank)\b")
_USAGE = re.compile(r"(?i)(?:usage|synopsis):")
_LONGEST_USAGE = 150
_FAILED_ROW = re.compile(r"(?i)(?!.*\| *pass)\|.*\w.*\| *(?:fail(?:ed)?(?: [-(:][^|]*)?|[❌✗✖][^|]*) *\|")
_HUNK = "@@ "
_OWN_LABEL = re.compile(r"(?i)\W{0,4}(?:error|fatal|(?P<warning>warn(?:ing)?)): (?!DATA RACE)")


class TellingLine(NamedTuple):
    line: Line
    kind: Kind

    @property
    def is_marked(self) -> bool:
        """Whether its own words or annotation make it of its kind, and not its logger's level or a heading over it."""
        text = self.line.text.lstrip(_INDENT)[:_READ_CHARS]
        is_annotated = self.kind == "error" and is_annotation(self.line)
        return is_annotated or (_kind_of_text(text, "") == self.kind and not text.startswith("diff "))

    def trace(self, lines: Lines) -> Trace:
        """With the lines that complete it. If it only leads up to one of them, that one states the error."""
        below = explanation_below(lines, self.line)
        reason = reason_among(below, self.line, lines) if self.kind == "error" else None
        if self.kind == "error" and not below and (reason := _reason_under(self.line, lines)):
            below = [reason]
        return spanning(
            MISMATCH if self.kind == "mismatch" else FORMAT,
            self.line,
            below[-1] if below else self.line,
            error=reason,
            message=f"{self.line.text} {reason.text.strip()}" if reason else self.line.text,
            detail=joined(each.text for each in below),
        )


def is_annotation(line: Line) -> bool:
    return "##[error]" in line.prefix


def reason_among(below: list[Line], header: Line, lines: Lines) -> Line | None:
    """The end of a chain of causes, or what a colon promises where the words before it say next to nothing."""
    if not below or not (_CHAIN.match(below[0].text) or _only_leads_up(header.text[-_READ_CHARS:])):
        return None
    telling = (each for each in below if kind_of(each, lines) in (None, *WARNINGS, "remark", *_REASONS))
    reasons = [each for each in telling if _may_be_reason(each.text)]
    return (reasons[-1] if _CHAIN.match(below[0].text) else reasons[0]) if reasons else None


def _reason_under(header: Line, lines: Lines) -> Line | None:
    """An error that says only where it arose, or what the program was doing, may go on in a sentence of its own."""
    text = header.text.lstrip(_INDENT)[:_READ_CHARS]
    placeless, places = _PLACE.subn(" ", text)
    if not (_ACTIVITY.match(text) or (places and is_vague(placeless, most_other_words=0))) or complains(text):
        return None
    under = next((each for each in ahead(lines, header, _LINES_UNDER_HEADING) if wording.has_words(each.text)), None)
    if not under or kind_of(under, lines) not in (None, "complaint", "remark") or wording.narrates(under.text):
        return None
    return under if complains(under.text) or wording.is_statement(under.text) else None


def _may_be_reason(text: str) -> bool:
    """And not the input that an error quotes, or a further header."""
    is_said = complains(text) or wording.is_statement(text) or (wording.is_phrase(text) and bool(_OPENS.match(text)))
    return is_said and not (text.endswith(":") or wording.sets_the_scene(text))


def _only_leads_up(text: str) -> bool:
    return text.endswith(":") and (is_vague(text, most_other_words=3) or wording.sets_the_scene(text))


def is_only_header(trace: Trace) -> bool:
    """Whether it stands over a reason, or among the lines of one, and gives none itself."""
    text = trace.message
    return trace.error_line == trace.line_start and wording.sets_the_scene(text) and not complains(text)


def telling_lines(
    lines: Lines, first: int, last: int, *, wants_complaints: bool = True
) -> tuple[list[TellingLine], bool]:
    """The lines from `first` to `last` that say something about a failure, in order; and whether that is all."""
    numbers = lines.hits(_scanner(), first, last)[0].tolist()
    ends, middle = (
        numbers[:_READ_AT_EACH_END] + numbers[-_READ_AT_EACH_END:],
        numbers[_READ_AT_EACH_END:-_READ_AT_EACH_END],
    )
    kinds = {line: kind for line in map(lines.at, set(ends)) if (kind := kind_of(line, lines))}
    kinds |= {
        line: kind
        for line in map(lines.at, middle[:_MOST_READ])
        if (kind := kind_of(line, lines)) and kind in _VERDICTS
    }
    ending = max((line.number for line, kind in kinds.items() if kind in ("status", "summary")), default=last)
    kinds = {line: kind for line, kind in kinds.items() if kind != "complaint"}
    for end in {before_usage(lines, ending), before_usage(lines, last)} if wants_complaints else ():
        kinds |= {
            line: kind
            for line in lines.between(max(end - _COMPLAINT_REACH, first), end)
            if (kind := kind_of(line, lines))
        }
    for line, kind in sorted(kinds.items()):
        if kind == "heading":
            kinds |= _first_under(lines, line)
        elif kind == "summary" and not _COUNTS_PROBLEMS.search(line.text) and _leads_to_reason(lines, line):
            kinds[line] = "error"
        elif kind == "summary":
            kinds |= _strict_warnings(lines, line, first) or _findings_above(lines, line)
        elif kind == "check" and _HUNK in line.text and line.text.lstrip().startswith(_HUNK):
            del kinds[line]
            kinds |= _diff_header(lines, line)
    for line in map(lines.at, numbers[-_MOST_BANNERS:] if wants_complaints else ()):
        if kinds.get(line) in (None, "summary", "remark") and _is_banner(line, lines):
            kinds |= _reason_in_banner(lines, line)
    told = (TellingLine(line, kind) for line, kind in sorted(kinds.items()) if first <= line.number <= last)
    return [each for each in told if each.kind in (*_REASONS, "death", "status", "summary")], len(middle) <= _MOST_READ


def before_usage(lines: Lines, end: int) -> int:
    """Where a program's help text starts, if that is the last thing above this line. The reason stands over it."""
    start, stop = lines.start_of(max(end - _LONGEST_USAGE, 1)), lines.end_of(max(end - 1, 1))
    if all(lines.data.find(word, start, stop) < 0 for word in (b"sage:", b"SAGE:", b"ynopsis:")):
        return end
    for line in behind(lines, Line(end, ""), _LONGEST_USAGE):
        if opens_usage(line):
            return line.number
        is_help = not line.text or line.text[0].isspace() or line.text.endswith(":")
        if not is_help and kind_of(line, lines) not in ("advice", "status", "summary"):
            break
    return end


def opens_usage(line: Line) -> bool:
    return bool(_USAGE.match(line.text))


def kind_of(line: Line, lines: Lines) -> Kind | None:
    text = line.text.lstrip(_INDENT)[:_READ_CHARS]
    return _kind_of_text(text, line.level if line.prefix and not _goes_on(line, lines) else "")


# A job prints the same lines every night: this saves 6% of diagnosing a history of builds.
@lru_cache(maxsize=16_384)
def _kind_of_text(text: str, level: Level) -> Kind | None:
    patterns, kinds = _kinds()
    label = _OWN_LABEL.match(text)
    # A line that ends as source code does is none if it opens with a label.
    kind = next((kinds[at] for at in patterns.matching(text.rstrip(";{") if label else text)), None)
    if label and label["warning"] and kind in ("error", "check"):
        return "warning"
    if kind == "noise" and not_passed(text):
        return "summary"
    if kind == "noise" and _FAILED_ROW.match(text):
        return "check"
    if level and kind in (None, "complaint", "remark", "error"):
        by_level: dict[str, Kind | None] = {"fatal": "error", "error": "error", "warning": "warning"}
        kind = by_level.get(level, kind) if wording.has_words(text) else None
    if kind in ("error", "complaint", "remark") and _FAILURE_WORD.search(text) and is_vague(text, most_other_words=1):
        return "summary"
    if kind == "error" and _passes_on_verdict(text):
        return "summary"
    return "summary" if kind == "check" and _names_no_check(text) else kind


def _goes_on(line: Line, lines: Lines) -> bool:
    """A logger may repeat its whole prefix, time included, on each line of one long message."""
    return ":" in line.prefix and line.number > 1 and lines.at(line.number - 1).prefix == line.prefix


def is_vague(text: str, most_other_words: int) -> bool:
    """Whether it says that something failed, and little else but which thing."""
    words = _NAMES.sub(" ", text).lower()
    others = set(_WORD.findall(_TOOL.sub("", words))) - status_words()
    return len(others) <= most_other_words and bool(_FAILURE_WORD.search(words)) and not _names_a_fault(text)


def _passes_on_verdict(text: str) -> bool:
    """As "Failed to run the goal verify: There are test failures" does, it quotes only a verdict on what is above."""
    own, _, quoted = text.rpartition(": ")
    is_verdict = " " in quoted and not _NAMES.search(quoted) and is_vague(quoted, most_other_words=0)
    return is_verdict and bool(_COULD_NOT.search(own)) and not _names_a_fault(own)


def _names_no_check(text: str) -> bool:
    return is_vague(_NAMES.sub("name", _COUNTS.sub("", text)), most_other_words=0)


def _names_a_fault(text: str) -> bool:
    return "assert" in text.lower() or complains(_COULD_NOT.sub("", text))


def complains(text: str) -> bool:
    """Whether its words say that something went wrong, whatever its label."""
    patterns, kinds = _kinds()
    return any(kinds[at] == "complaint" for at in patterns.matching(text[:_READ_CHARS]))


def _first_under(lines: Lines, heading: Line) -> dict[Line, Kind]:
    below = islice(_said(ahead(lines, heading, _LINES_UNDER_HEADING), lines), 1)
    return {line: "check" for line, kind in below if kind in (None, *WARNINGS, "complaint", "remark")}


def _leads_to_reason(lines: Lines, line: Line) -> bool:
    return bool(reason_among(explanation_below(lines, line), line, lines))


def _is_banner(line: Line, lines: Lines) -> bool:
    """The framed title of an error's report."""
    is_framed = wording.is_rule(line.text) or (line.number > 1 and wording.is_rule(lines.at(line.number - 1).text))
    return is_framed and bool(_TITLES_ERROR.match(line.text, 0, _READ_CHARS))


def _reason_in_banner(lines: Lines, title: Line) -> dict[Line, Kind]:
    """Among the places and values that such a report lists, one line is a sentence."""
    inside = takewhile(lambda line: not wording.is_rule(line.text), ahead(lines, title, _LINES_IN_BANNER))
    said = [(line, kind) for line, kind in _said(inside, lines) if kind not in ("status", "summary", "death")]
    first = [(line, kind) for line, kind in said if _may_be_reason(line.text)][:1]
    return {line: "complaint" for line, kind in first if kind in (None, "remark")}


def _diff_header(lines: Lines, hunk: Line) -> dict[Line, Kind]:
    """A formatter's diff stands for its file once, whether or not a line such as "diff --git" leads it."""
    above = list(behind(lines, hunk, 4))
    is_first = [line.text.lstrip()[:4] for line in above[:2]] == ["+++ ", "--- "]
    return {above[1]: "check"} if is_first and not any(line.text.startswith("diff ") for line in above) else {}


def _strict_warnings(lines: Lines, summary: Line, first: int) -> dict[Line, Kind]:
    """A tool that counts its warnings and fails for them has printed each as it went, however far above."""
    if not (count := strict_count(summary.text)):
        return {}
    start = lines.start_of(max(first, summary.number - _MOST_READ))
    offsets = _WARNS.finditer(lines.data, start, lines.start_of(summary.number))
    numbers = lines.numbers_at([each.start() for each in offsets][-count:])
    return dict.fromkeys(map(lines.at, numbers.tolist()), "finding")


def _findings_above(lines: Lines, summary: Line) -> dict[Line, Kind]:
    """What a count of problems counts, where the tool gave them no label."""
    # A compiler labels its errors, also those that were warnings. Its other warnings fail nothing.
    if not _COUNTS_PROBLEMS.search(summary.text) or _COMPILERS_COUNT.search(summary.text):
        return {}
    said = dropwhile(lambda each: each[1] == "summary", _said(behind(lines, summary, _LINES_ABOVE_SUMMARY), lines))
    # What is above an earlier count is another tool's.
    above = list(takewhile(lambda each: each[1] != "summary", said))
    counted = [
        line for line, kind in above if kind == "placed_warning" or (kind == "warning" and "fail" not in line.text)
    ]
    if counted and _ON_WARNINGS.search(summary.text) and not _ONLY_WARNINGS.search(summary.text):
        return dict.fromkeys(counted, "check")
    counted += [line for line, kind in above if kind == "remark"]
    is_labelled = any(kind in _REASONS for _, kind in above)
    nearest = [line for line, kind in above[:1] if not (kind or is_labelled or wording.narrates(line.text))]
    return dict.fromkeys(counted or nearest, "complaint")


def _said(candidates: Iterable[Line], lines: Lines) -> Iterator[tuple[Line, Kind | None]]:
    for line in candidates:
        if wording.has_words(line.text) and (kind := kind_of(line, lines)) not in ("advice", "noise"):
            yield line, kind


@cache
def _kinds() -> tuple[PatternSet, list[Kind]]:
    data = knowledge(LINES)
    entries = [(kind, entry["pattern"]) for kind in get_args(Kind) for entry in data[kind]]
    return PatternSet([(LINES, pattern) for _, pattern in entries]), [kind for kind, _ in entries]


@cache
def status_words() -> frozenset[str]:
    return frozenset(knowledge(LINES)["status_words"].split())


@cache
def _scanner() -> Scanner:
    return Scanner([knowledge(LINES)["triggers"]])

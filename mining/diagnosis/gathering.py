"""Finds every error in a text, and makes one case of the pieces that belong together."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain

import re2

from mining.diagnosis.cases import Assessor, Case
from mining.diagnosis.wording import headline, reason_to_be
from mining.errors import UsageError
from mining.records import ErrorPattern, Rules, Trace
from mining.signatures.identity import GPU_ERROR_PATTERNS
from mining.text.lines import Lines
from mining.traces import statements
from mining.traces.parser import Finding
from mining.traces.python.pytest_runs import assembled
from mining.traces.python.traceback import TRACEBACK
from mining.traces.reader import Reader
from mining.traces.registry import parsers

# Blank lines and advice may part an error from the native stack under it.
STACK_DISTANCE = 6
_MOST_DETAILS = 4


def gather(lines: Lines, rules: Rules, assessor: Assessor) -> list[Case]:
    """The cases in the order of the text, copies included."""
    findings = _with_stacks(_reader().read(lines))
    if rules.errors:
        findings = _with_users_errors(findings, lines, rules.errors)
    findings = assembled(findings, lines)
    cases = [assessor.case(_telling_link(trace, assessor), standing, stream) for trace, standing, stream in findings]
    return _with_kernel_assertions(_with_next_lines(cases, assessor), assessor)


@cache
def _reader() -> Reader:
    return Reader(parsers(GPU_ERROR_PATTERNS))


def _with_stacks(findings: Iterable[Finding]) -> list[Finding]:
    """Puts a native stack that states no error of its own inside the error just above it."""
    joined: list[Finding] = []
    latest: dict[str, int] = {}
    for finding in findings:
        stack = finding.trace
        if not stack.message and not stack.error_type and stack.frames:
            index = latest.get(finding.stream, len(joined) - 1)
            if (
                joined
                and joined[index].standing not in ("guessed", "wrapper")
                and stack.line_start - joined[index].trace.line_end <= STACK_DISTANCE
            ):
                above = joined[index].trace
                whole = replace(above, frames=stack.frames + above.frames, line_end=max(above.line_end, stack.line_end))
                joined[index] = joined[index]._replace(trace=whole)
                continue
        latest[finding.stream] = len(joined)
        joined.append(finding)
    return joined


def _with_users_errors(findings: list[Finding], lines: Lines, patterns: tuple[ErrorPattern, ...]) -> list[Finding]:
    """Adds the lines that match a user's pattern. One that a parser has read keeps its frames and its test."""
    numbers = set(_matching_lines(lines, patterns))
    findings = [f for f in findings if f.standing != "guessed" or f.trace.error_line not in numbers]
    for finding in findings:
        for link in (finding.trace, *finding.trace.chain):
            numbers.difference_update(range(link.error_line, link.error_line + link.message.count("\n") + 1))
    for number in numbers:
        parts = lines.at(number)
        line = next(
            (part for part in parts if any(_compiled(p).search(part.text.encode()) for p in patterns)), parts[-1]
        )
        findings.append(Finding(statements.user_statement(line), "fatal", line.stream))
    return sorted(findings, key=lambda finding: finding.trace.line_start)


def _matching_lines(lines: Lines, patterns: tuple[ErrorPattern, ...]) -> Iterator[int]:
    for pattern in patterns:
        # "^" and "$" mean the ends of the clean line, so they are left out of the search through the raw text.
        loose = replace(pattern, pattern=_unanchored(pattern.pattern))
        offsets = [found.start() for found in _compiled(loose).finditer(lines.data) if found.end() > found.start()]
        for number in dict.fromkeys(lines.numbers_at(offsets).tolist()):
            if any(
                _compiled(pattern).search(text.encode())
                for line in lines.at(number)
                for text in (line.text, line.prefix + line.text)
            ):
                yield number


def _unanchored(pattern: str) -> str:
    flags = "(?i)" if pattern.startswith("(?i)") else ""
    inner = pattern.removeprefix(flags).removeprefix("^")
    return flags + (inner if inner.endswith("\\$") else inner.removesuffix("$"))


@cache
def _compiled(rule: ErrorPattern) -> "re2._Regexp":
    options = re2.Options()
    options.log_errors = False
    options.never_nl = True
    try:
        return re2.compile(b"(?m)" + rule.pattern.encode(), options)
    except re2.error as error:
        raise UsageError(f"the error pattern {rule.name!r} is not valid: {error}") from error


def _telling_link(trace: Trace, assessor: Assessor) -> Trace:
    """A chain, described by its first GPU error, else by its root, unless that was only a probe or a wrapper."""
    if not trace.chain:
        return trace
    links = [*trace.chain, replace(trace, chain=())]
    telling = [link for link in links if link.error_type and not _only_wraps(link)] or links
    on_gpu = (link for link in telling if assessor.identity(link).is_gpu)
    decoded = (link for link in links if assessor.identity(link).error_code)
    unhandled = (link for link in telling if not reason_to_be("probe", link))
    chosen = next(chain(on_gpu, decoded, unhandled), telling[-1])
    # A pool raises its worker's exception again, without the worker's frames.
    chosen = next(link for link in links if headline(link) == headline(chosen))
    others = tuple(link for link in links if link is not chosen)
    return replace(
        chosen,
        format=trace.format,
        line_start=trace.line_start,
        line_end=trace.line_end,
        test_id=trace.test_id,
        chain=others,
    )


def _only_wraps(link: Trace) -> bool:
    return TRACEBACK in link.message or bool(reason_to_be("wrapper", link))


def _with_next_lines(cases: list[Case], assessor: Assessor) -> list[Case]:
    """A GPU library says on one line which call failed, and on the next with what status."""
    joined: list[Case] = []
    for case in cases:
        above = joined[-1] if joined else case
        is_next = (
            case.trace.line_start - above.trace.line_end == 1
            and above.trace.line_end - above.trace.line_start < _MOST_DETAILS
        )
        if (
            is_next
            and _is_bare_gpu_line(above)
            and _is_bare_gpu_line(case)
            and above.signature != case.signature
            and not above.identity.error_code
        ):
            detail = f"{above.trace.detail}\n{case.trace.message}".strip()
            joined[-1] = assessor.case(
                replace(above.trace, detail=detail, line_end=case.trace.line_end), "stated", above.stream
            )
        else:
            joined.append(case)
    return joined


def _is_bare_gpu_line(case: Case) -> bool:
    return case.trace.format == statements.ERROR_LINE and case.standing == "stated" and case.identity.is_gpu


def _with_kernel_assertions(cases: list[Case], assessor: Assessor) -> list[Case]:
    """Joins each "device-side assert triggered" with the nearest assertion of a kernel, above or below it."""
    assertions = [case for case in cases if case.trace.format == statements.DEVICE_ASSERT]
    if not assertions:
        return cases
    places = [case.trace.error_line for case in assertions]
    joined: list[Case] = []
    used: set[Case] = set()
    for case in cases:
        trace = case.trace
        if (
            case.identity.category == "device_assert"
            and trace.format != statements.DEVICE_ASSERT
            and case.standing != "guessed"
        ):
            at = bisect_left(places, trace.error_line)
            nearest = min(assertions[max(at - 1, 0) : at + 1], key=lambda other: _distance(trace, other.trace))
            used.add(nearest)
            case = assessor.case(replace(trace, detail=nearest.trace.message), case.standing, case.stream)
        joined.append(case)
    return [case for case in joined if case not in used]


def _distance(one: Trace, other: Trace) -> int:
    return max(one.line_start - other.line_end, other.line_start - one.line_end, 0)

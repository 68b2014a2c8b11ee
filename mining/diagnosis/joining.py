"""Runs the parsers, and makes one finding of the pieces that belong to one error."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import chain, islice

from mining.diagnosis.assessing import Assessor, assessor
from mining.diagnosis.messages import headline, parts_of
from mining.diagnosis.user_patterns import with_users_errors
from mining.records import Rules, Trace
from mining.signatures.identity import GPU_ERROR_PATTERNS
from mining.text.lines import Lines
from mining.text.scanner import Scanner
from mining.traces import statements
from mining.traces.findings import as_finding
from mining.traces.nearby import ahead, behind, first_match, joined
from mining.traces.parser import Finding
from mining.traces.python.pytest_runs import SCANNER as PYTEST_SCANNER
from mining.traces.python.pytest_runs import Run
from mining.traces.python.pytest_tests import assembled
from mining.traces.python.traceback import TRACEBACK
from mining.traces.reader import Reader
from mining.traces.registry import parsers

# Blank lines and advice may part an error from the native stack under it.
_STACK_DISTANCE = 6
_MOST_DETAILS = 4
_TARGET_DISTANCE = 40
_MOST_TARGETS = 20
_TARGET_BELOW = re.compile(r".*(?:detected in the compilation of|generated when compiling for|\*\*\* \[)")
_TARGET_ABOVE = re.compile(r"FAILED: \S|ERROR: .* Compiling \S+ failed")
_TARGET_JUST_ABOVE = re.compile(r"\[[ \d/%]+\] Building ")


def findings_in(lines: Lines, pytest_runs: list[Run], rules: Rules) -> list[Finding]:
    """In the order of the text, copies included."""
    known = assessor(rules)
    findings = _with_stacks(_reader().read(lines))
    if rules.errors:
        findings = with_users_errors(findings, lines, rules.errors)
    findings = assembled(findings, pytest_runs, lines)
    findings = [
        each._replace(trace=_telling_link(each.trace, known)) if each.trace.chain else each for each in findings
    ]
    if not lines.is_report:
        # Type checkers print as compilers do.
        findings = [_as_finding(each, lines) if each.trace.format == "compiler" else each for each in findings]
    for finding in islice((each for each in findings if each.trace.format == "compiler"), _MOST_TARGETS):
        finding.trace.detail = finding.trace.detail or _build_target(finding.trace, lines)
    return _with_kernel_assertions(_with_next_lines(findings, known), list(_assertion_reader().read(lines)), known)


def scanners() -> tuple[Scanner, ...]:
    """All that `findings_in` and its pytest runs search the whole text with."""
    return _reader().scanner, _assertion_reader().scanner, PYTEST_SCANNER


@cache
def _reader() -> Reader:
    return Reader(parsers(GPU_ERROR_PATTERNS))


@cache
def _assertion_reader() -> Reader:
    """A kernel prints from the device, so its assertion can land inside any other report."""
    return Reader([statements.DEVICE_ASSERTS])


def _as_finding(finding: Finding, lines: Lines) -> Finding:
    trace = as_finding(finding.trace, lines)
    return finding if trace is finding.trace else finding._replace(trace=trace, severity="fatal")


def _with_stacks(findings: Iterable[Finding]) -> list[Finding]:
    """Puts a native stack that states no error of its own inside the error just above it."""
    whole: list[Finding] = []
    latest: dict[str, int] = {}
    for finding in findings:
        stack = finding.trace
        if whole and not stack.message and not stack.error_type and stack.frames:
            above = whole[latest.get(finding.process, -1)]
            can_own = above.severity != "mentioned" and above.says != "that"
            if can_own and stack.line_start - above.trace.line_end <= _STACK_DISTANCE:
                above.trace.frames = stack.frames + above.trace.frames
                above.trace.line_end = max(above.trace.line_end, stack.line_end)
                continue
        latest[finding.process] = len(whole)
        whole.append(finding)
    return whole


def _telling_link(trace: Trace, known: Assessor) -> Trace:
    """A chain, described by its first GPU error, else by its root, unless that is empty, a probe or a wrapper."""
    links = [*trace.chain, replace(trace, chain=())]
    telling = [link for link in links if link.error_type and not _only_wraps(link)] or links
    telling = [link for link in telling if link.message] or telling
    on_gpu = (link for link in telling if known.identity(link).is_gpu)
    decoded = (link for link in links if known.identity(link).error_code)
    unhandled = (link for link in telling if "probe" not in parts_of(link))
    chosen = next(chain(on_gpu, decoded, unhandled), telling[-1])
    # A pool raises its worker's exception again, without the worker's frames.
    chosen = next(link for link in links if headline(link) == headline(chosen))
    return replace(
        chosen,
        format=trace.format,
        line_start=trace.line_start,
        line_end=trace.line_end,
        test_id=trace.test_id,
        chain=tuple(link for link in links if link is not chosen),
    )


def _only_wraps(link: Trace) -> bool:
    return TRACEBACK in link.message or "wrapper" in parts_of(link)


def _build_target(trace: Trace, lines: Lines) -> str:
    """The line that names what was being compiled: an error in a header does not show that it was a kernel."""
    line = lines.at(trace.error_line)
    found = (
        first_match(_TARGET_ABOVE, behind(lines, line, _TARGET_DISTANCE))
        or first_match(_TARGET_BELOW, ahead(lines, line, _TARGET_DISTANCE))
        or first_match(_TARGET_JUST_ABOVE, behind(lines, line, 1))
    )
    return found[0].text.strip()[:300] if found else ""


def _with_next_lines(findings: list[Finding], known: Assessor) -> list[Finding]:
    """A GPU library says on one line which call failed, and on the next with what status."""

    def is_bare_gpu_line(finding: Finding) -> bool:
        is_line = finding.trace.format == statements.ERROR_LINE and finding.severity == "error"
        return is_line and known.identity(finding.trace).is_gpu

    whole: list[Finding] = []
    for finding in findings:
        above, trace = whole[-1].trace if whole else finding.trace, finding.trace
        if (
            trace.line_start - above.line_end == 1
            and above.line_end - above.line_start < _MOST_DETAILS
            and is_bare_gpu_line(finding)
            and is_bare_gpu_line(whole[-1])
            and not known.identity(above).error_code
            and re.sub(r"\d+", "", above.message) != re.sub(r"\d+", "", trace.message)
        ):
            above.detail, above.line_end = joined([above.detail, trace.message, trace.detail]), trace.line_end
        else:
            whole.append(finding)
    return whole


def _with_kernel_assertions(findings: list[Finding], assertions: list[Finding], known: Assessor) -> list[Finding]:
    """Joins each "device-side assert triggered" with the nearest assertion of a kernel, above or below it."""
    if not assertions:
        return findings
    places = [each.trace.error_line for each in assertions]
    used = set()
    for trace in (each.trace for each in findings if each.severity != "mentioned"):
        if known.identity(trace).category == "device_assert":
            at = bisect_left(places, trace.error_line)
            nearest = min(assertions[max(at - 1, 0) : at + 1], key=lambda other: _distance(trace, other.trace))
            trace.detail = nearest.trace.message
            used.add(nearest.trace.frames)
    unused = [each for each in assertions if each.trace.frames not in used]
    return sorted([*findings, *unused], key=lambda finding: finding.trace.line_start) if unused else findings


def _distance(one: Trace, other: Trace) -> int:
    return max(one.line_start - other.line_end, other.line_start - one.line_end, 0)

"""Puts a pytest run together: each failure's section with its test's id, reruns, and runs that never end."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from mining.records import Frame, Trace
from mining.text.lines import Lines
from mining.traces.parser import Finding
from mining.traces.python import pytest_report
from mining.traces.python.pytest_outcomes import BANNER, OUTCOME

STOPPED = "stopped"
_START = "test session starts"
_EXPECTED = ("PASSES", "XPASSES", "XFAILURES")
_SOME_FAILED = re.compile(r"\b[1-9]\d* (?:failed|errors?)\b|Interrupt")
_PASSED = re.compile(rb"PASSED")
_TEST_ID = re.compile(r"[^\s:]+\.py::\S+")
_PROGRESS = re.compile(r"(\S+\.py)(::\S+)?(?: |$)")
# How far above its end a stopped run is searched for the test that was running.
_PROGRESS_LINES = 2000


def assembled(findings: Iterable[Finding], lines: Lines) -> list[Finding]:
    """The findings, with pytest's pieces joined into one for each report of a failed test."""
    runs: list[list[Finding]] = [[]]
    for finding in findings:
        if finding.trace.format == BANNER and finding.trace.error_type == _START:
            runs.append([])
        runs[-1].append(finding)
    joined = [found for index, run in enumerate(runs) for found in _joined(run, f"run{index} " if index > 1 else "")]
    if len(runs) > 2:
        joined = _with_retries(joined, lines)
    if len(runs) > 1 and not any(f.trace.error_type in ("totals", "short test summary info") for f in runs[-1]):
        joined.append(_stopped(lines, runs[-1][0].trace.line_start))
    return joined


def _joined(run: list[Finding], process: str) -> Iterator[Finding]:
    outcomes = _outcomes(run)
    by_title: defaultdict[str, deque[str]] = defaultdict(deque)
    for test_id in outcomes:
        by_title[_title_of(test_id)].append(test_id)
    shown: set[str] = set()
    rest: list[Finding] = []
    banner = None
    for trace, standing, stream in run:
        if trace.format == BANNER:
            banner = trace.error_type
            if banner == "totals" and _SOME_FAILED.search(trace.message):
                rest.append(Finding(replace(trace, format=pytest_report.FORMAT, error_type=None), "wrapper"))
        elif trace.format == pytest_report.FORMAT and trace.test_id:
            test_id = _take(by_title.get(trace.test_id.replace("::", ".")), keep=banner == "RERUNS") or trace.test_id
            passed_later = banner == "RERUNS" and (test_id not in outcomes or outcomes[test_id].standing == "survived")
            if banner not in _EXPECTED:
                shown.add(test_id)
                rest.append(Finding(_named(trace, test_id), "survived" if passed_later else standing, process + stream))
        elif trace.format != OUTCOME:
            rest.append(Finding(trace, standing, process + stream))
    unshown = [outcome._replace(stream=process) for test_id, outcome in outcomes.items() if test_id not in shown]
    return iter(sorted(_with_names(rest, unshown), key=lambda finding: finding.trace.line_start))


def _outcomes(run: list[Finding]) -> dict[str, Finding]:
    """Each test's last word: the summary says more than the progress line, and a failure ends its reruns."""
    outcomes: dict[str, Finding] = {}
    for finding in run:
        test_id = finding.trace.test_id
        if finding.trace.format == OUTCOME and test_id and (finding.standing == "fatal" or test_id not in outcomes):
            outcomes[test_id] = finding
    return outcomes


def _title_of(test_id: str) -> str:
    """How a section's title spells the id."""
    return (test_id.partition("::")[2] or test_id).replace("::", ".")


def _take(test_ids: deque[str] | None, *, keep: bool) -> str | None:
    """Tests of one name in several files are reported in the summary's order."""
    if not test_ids:
        return None
    return test_ids[0] if keep or len(test_ids) == 1 else test_ids.popleft()


def _named(trace: Trace, test_id: str | None) -> Trace:
    # Spelled out because `replace` takes three times as long, and a run can hold thousands.
    return Trace(
        format=trace.format,
        line_start=trace.line_start,
        line_end=trace.line_end,
        error_line=trace.error_line,
        error_type=trace.error_type,
        message=trace.message,
        frames=trace.frames,
        test_id=test_id,
        chain=trace.chain,
    )


def _with_names(findings: list[Finding], outcomes: list[Finding]) -> list[Finding]:
    """Gives errors that have no title (`--tb=line`, a cut-off head) to the tests that have no section."""
    if not outcomes:
        return findings
    nameless = [
        i
        for i, f in enumerate(findings)
        if f.trace.format in ("pytest", "python") and not f.trace.test_id and f.trace.error_type
    ]
    marked = [index for index in nameless if findings[index].trace.format == "pytest"]
    by_error = {_opening(findings[index].trace): index for index in nameless}
    for place, outcome in enumerate(outcomes):
        index = marked[place] if len(marked) == len(outcomes) else by_error.pop(_opening(outcome.trace), None)
        if index is None:
            findings.append(_unexplained_test(outcome))
        else:
            named = _named(findings[index].trace, outcome.trace.test_id)
            findings[index] = Finding(named, outcome.standing, findings[index].stream)
    return findings


def _opening(trace: Trace) -> tuple[str | None, str]:
    """As much of an error as survives in the summary, which cuts it to the terminal's width."""
    return trace.error_type, trace.message.partition("\n")[0].removesuffix("...")[:20]


def _unexplained_test(outcome: Finding) -> Finding:
    if outcome.trace.error_type:
        return outcome
    return outcome._replace(
        trace=replace(outcome.trace, error_type="Failed", message="The test failed, and the log does not say why")
    )


def _with_retries(findings: list[Finding], lines: Lines) -> list[Finding]:
    """Marks the failures of tests that passed in a later run of the same job."""
    failed_at = {f.trace.test_id: f.trace.line_end for f in findings if f.standing == "fatal" and f.trace.test_id}
    if not failed_at:
        return findings
    offsets = [found.start() for found in _PASSED.finditer(lines.data, lines.end_of(min(failed_at.values())))]
    recovered = set()
    for number in dict.fromkeys(lines.numbers_at(offsets).tolist()):
        named = _TEST_ID.search(lines.raw(number), 0, 1000)
        if named and failed_at.get(named[0], number) < number:
            recovered.add(named[0])
    if not recovered:
        return findings
    all_recovered = len(recovered) == len(failed_at)
    return [
        finding._replace(standing="survived") if finding.trace.test_id in recovered else finding
        for finding in findings
        if not (all_recovered and finding.standing == "wrapper" and finding.trace.format == pytest_report.FORMAT)
    ]


def _stopped(lines: Lines, start: int) -> Finding:
    """The last run has no closing line: the process was killed, or the log was."""
    end = next((n for n in range(len(lines), start, -1) if lines.raw(n).strip()), start)
    above = (lines.at(number)[0] for number in range(end, max(start, end - _PROGRESS_LINES), -1))
    number, running = next(
        ((line.number, found) for line in above if (found := _PROGRESS.match(line.text))), (end, None)
    )
    trace = Trace(
        format=STOPPED,
        line_start=number,
        line_end=end,
        error_line=number if running and running[2] else end,
        error_type="RunStopped",
        message="pytest stopped before the end of its run",
        frames=(Frame(file=running[1]),) if running else (),
        test_id=running[1] + running[2] if running and running[2] else None,
    )
    return Finding(trace, "stated")

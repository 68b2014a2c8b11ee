"""Puts pytest's pieces together: each failure's section with its test's id, reruns, and runs that never end."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from dataclasses import replace
from itertools import islice

from mining.records import Frame, Trace
from mining.text.lines import Lines
from mining.traces.parser import Finding
from mining.traces.python import pytest_sections, traceback
from mining.traces.python.pytest_outcomes import OUTCOME
from mining.traces.python.pytest_runs import Run
from mining.traces.python.unittest import TOTALS

STOPPED = "stopped"
_EXPECTED = ("PASSES", "XPASSES", "XFAILURES")
_SOME_FAILED = re.compile(r"\b[1-9]\d* (?:failed|errors?)\b")
# Each costs a search through the log, and a job that retries its tests has few to retry.
_MOST_RETRIED = 100
_MOST_SKIPPED = 50
_PROGRESS = re.compile(r"(\S+\.py)(::\S+)?(?: |$)")
# How far above its end a stopped run is searched for the test that was running.
_PROGRESS_LINES = 2000


def assembled(findings: list[Finding], runs: list[Run], lines: Lines) -> list[Finding]:
    """The findings, with pytest's pieces joined into one for each report of a failed test."""
    firsts = [run.first for run in runs]
    by_run: list[list[Finding]] = [[] for _ in runs]
    for finding in findings:
        by_run[bisect_right(firsts, finding.trace.line_start) - 1].append(finding)
    joined = [found for run, own in zip(runs, by_run, strict=True) for found in _joined(run, own) + _totals(run)]
    started = [run for run in runs if run.started]
    if len(started) > 1:
        ends = [number for run in runs for number in run.totals]
        joined = _with_retries(joined, lines, [run.first for run in started], ends)
    for run in started:
        if interrupt := next((at for at, reason in run.cut_short.items() if reason == "KeyboardInterrupt"), None):
            joined.append(_stopped(lines, run.first, interrupt, "was interrupted"))
        elif not run.has_ended and run is runs[-1]:
            joined.append(_stopped(lines, run.first, len(lines), "stopped"))
    # A run stops after all that it printed.
    joined.sort(key=lambda f: f.trace.line_end + 0.5 if f.trace.format == STOPPED else f.trace.line_start)
    return joined


def _totals(run: Run) -> list[Finding]:
    return [
        Finding(Trace(format=TOTALS, line_start=at, line_end=at, error_line=at, message=totals), "fatal", "that")
        for at, totals in run.totals.items()
        if _SOME_FAILED.search(totals)
    ]


def _joined(run: Run, findings: list[Finding]) -> list[Finding]:
    outcomes = _outcomes(findings)
    by_title: defaultdict[str, deque[str]] = defaultdict(deque)
    for test_id in outcomes:
        by_title[_title_of(test_id)].append(test_id)
    has_other_parts = any(heading in (*_EXPECTED, "RERUNS") for heading in run.headings.values())
    shown: set[str] = set()
    rest: list[Finding] = []
    for finding in findings:
        trace = finding.trace
        heading = run.heading_over(trace.line_start) if has_other_parts else None
        if trace.format == pytest_sections.FORMAT and trace.test_id:
            test_id = _take(by_title.get(_as_title(trace.test_id)), keep=heading == "RERUNS") or trace.test_id
            passed_later = heading == "RERUNS" and (test_id not in outcomes or outcomes[test_id].severity == "handled")
            if heading not in _EXPECTED:
                shown.add(test_id)
                trace.test_id = test_id
                rest.append(finding._replace(severity="handled") if passed_later else finding)
        elif trace.format != OUTCOME:
            rest.append(finding._replace(severity="handled") if heading in _EXPECTED else finding)
    return _with_names(rest, [outcome for test_id, outcome in outcomes.items() if test_id not in shown])


def _outcomes(run: list[Finding]) -> dict[str, Finding]:
    """Each test's last word: the summary says more than the progress line, and a failure ends its reruns."""
    outcomes: dict[str, Finding] = {}
    for finding in run:
        test_id = finding.trace.test_id
        if finding.trace.format == OUTCOME and test_id and (finding.severity == "fatal" or test_id not in outcomes):
            outcomes[test_id] = finding
    return outcomes


def _title_of(test_id: str) -> str:
    """How a section's title spells the id. For a file that could not be collected, the two paths may differ."""
    return test_id.partition("::")[2].replace("::", ".") or test_id.rpartition("/")[2]


def _as_title(name: str) -> str:
    return _title_of(name) if ".py::" in name or name.endswith(".py") else name.replace("::", ".")


def _take(test_ids: deque[str] | None, *, keep: bool) -> str | None:
    """Tests of one name in several files are reported in the summary's order."""
    if not test_ids:
        return None
    return test_ids[0] if keep or len(test_ids) == 1 else test_ids.popleft()


def _with_names(findings: list[Finding], outcomes: list[Finding]) -> list[Finding]:
    """Gives errors that have no title (`--tb=line`, a cut-off head) to the tests that have no section."""
    if not outcomes:
        return findings
    if sum(_is_untitled(finding.trace) for finding in findings) > len(outcomes):
        findings = _with_untitled_chains(findings)
    nameless = [index for index, finding in enumerate(findings) if _could_be_named(finding.trace)]
    marked = [index for index in nameless if _is_untitled(findings[index].trace)]
    waiting = deque(marked or nameless)
    is_one_each = len(marked) == len(outcomes)
    for outcome in outcomes:
        index = waiting.popleft() if is_one_each else _take_matching(waiting, findings, outcome.trace)
        if index is None:
            findings.append(outcome)
        else:
            named = replace(findings[index].trace, test_id=outcome.trace.test_id)
            findings[index] = findings[index]._replace(trace=named, severity=outcome.severity)
    return findings


def _with_untitled_chains(findings: list[Finding]) -> list[Finding]:
    """With `--tb=line` only a failure's last link has a place, so errors with none are links of the next."""
    joined: list[Finding] = []
    for finding in findings:
        above = joined[-1].trace if joined else None
        if above and _is_untitled(above) and not above.frames and _is_untitled(finding.trace):
            links = (*above.chain[: traceback.MOST_LINKS], replace(above, chain=()), *finding.trace.chain)
            joined[-1] = finding._replace(trace=replace(finding.trace, line_start=above.line_start, chain=links))
        else:
            joined.append(finding)
    return joined


def _is_untitled(trace: Trace) -> bool:
    return trace.format == pytest_sections.FORMAT and _could_be_named(trace)


def _could_be_named(trace: Trace) -> bool:
    return trace.format in (pytest_sections.FORMAT, traceback.FORMAT) and bool(trace.error_type) and not trace.test_id


def _take_matching(waiting: deque[int], findings: list[Finding], outcome: Trace) -> int | None:
    """The next error that starts as the summary's does, which is cut to the terminal's width."""
    said = _opening(outcome).removesuffix("...")
    for index in islice(waiting, _MOST_SKIPPED) if said else ():
        if _opening(findings[index].trace).startswith(said):
            waiting.remove(index)
            return index
    return None


def _opening(trace: Trace) -> str:
    return ": ".join(filter(None, (trace.error_type, trace.message.partition("\n")[0])))


def _with_retries(findings: list[Finding], lines: Lines, starts: list[int], ends: list[int]) -> list[Finding]:
    """Marks the failures of tests that a later run of the same job ran again without failing."""
    failed_at = {f.trace.test_id: f.trace.line_end for f in findings if f.severity == "fatal" and f.trace.test_id}
    recovered = set()
    for test_id, number in failed_at.items() if len(failed_at) <= _MOST_RETRIED else ():
        next_run = bisect_right(starts, number)
        if next_run < len(starts) and _ran_again(lines, test_id, starts[next_run], max(ends, default=0)):
            recovered.add(test_id)
    if not recovered:
        return findings
    all_recovered = len(recovered) == len(failed_at)
    return [
        finding._replace(severity="handled") if finding.trace.test_id in recovered else finding
        for finding in findings
        if not (all_recovered and finding.trace.format == TOTALS)
    ]


def _ran_again(lines: Lines, test_id: str, first: int, last_end: int) -> bool:
    """A test's output can part its name from "PASSED", so it is enough that it started and that its run ended."""
    name = test_id.encode()
    at = max(lines.data.rfind(words, lines.end_of(first)) for words in (name + b" ", b"PASSED " + name))
    if at < 0:
        return False
    line = lines.at_offset(at)
    return "PASSED" in line.text or (
        line.text.startswith(test_id) and "SKIPPED" not in line.text and line.number < last_end
    )


def _stopped(lines: Lines, start: int, end: int, how: str) -> Finding:
    """A run that did not reach its last test: a timer or the system killed it, or the log was cut."""
    end = next((number for number in range(end, start, -1) if lines.at(number).text), start)
    above = (lines.at(number) for number in range(end, max(start, end - _PROGRESS_LINES), -1))
    number, running = next(
        ((line.number, found) for line in above if (found := _PROGRESS.match(line.text))), (end, None)
    )
    trace = Trace(
        format=STOPPED,
        line_start=number,
        line_end=end,
        error_line=number,
        error_type="RunStopped",
        message=f"pytest {how} before the end of its run",
        frames=(Frame(file=running[1]),) if running else (),
        test_id=running[1] + running[2] if running and running[2] else None,
    )
    return Finding(trace, "error", "how")

"""Puts a pytest run together: each failure's section with its test's id, reruns, and runs that never end."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from mining.records import Frame, Trace
from mining.text.lines import Lines
from mining.traces.parser import Finding, moved
from mining.traces.python import pytest_report, traceback
from mining.traces.python.pytest_outcomes import BANNER, OUTCOME

STOPPED = "stopped"
_START = "test session starts"
_INTERRUPT = "KeyboardInterrupt"
_EXPECTED = ("PASSES", "XPASSES", "XFAILURES")
_SOME_FAILED = re.compile(r"\b[1-9]\d* (?:failed|errors?)\b|Interrupt")
# Each costs a search through the log, and a job that retries its tests has few to retry.
_MOST_RETRIED = 100
_MOST_SKIPPED = 50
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
        starts = [run[0].trace.line_start for run in runs[1:]]
        totals = [f.trace.line_start for run in runs for f in run if f.trace.error_type == "totals"]
        joined = _with_retries(joined, lines, starts, totals)
    for run in runs[1:]:
        ends = [f.trace for f in run if f.trace.error_type in ("totals", "short test summary info")]
        if interrupt := next((end for end in ends if end.message == _INTERRUPT), None):
            joined.append(_stopped(lines, run[0].trace.line_start, interrupt.line_start, "was interrupted"))
        elif not ends and run is runs[-1]:
            joined.append(_stopped(lines, run[0].trace.line_start, len(lines), "stopped"))
    # A run stops after all that it printed.
    joined.sort(key=lambda f: f.trace.line_end + 0.5 if f.trace.format == STOPPED else f.trace.line_start)
    return joined


def _joined(run: list[Finding], process: str) -> list[Finding]:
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
            test_id = _take(by_title.get(_as_title(trace.test_id)), keep=banner == "RERUNS") or trace.test_id
            passed_later = banner == "RERUNS" and (test_id not in outcomes or outcomes[test_id].standing == "survived")
            if banner not in _EXPECTED:
                shown.add(test_id)
                rest.append(
                    Finding(moved(trace, test_id=test_id), "survived" if passed_later else standing, process + stream)
                )
        elif trace.format != OUTCOME:
            rest.append(Finding(trace, "survived" if banner in _EXPECTED else standing, process + stream))
    unshown = [outcome._replace(stream=process) for test_id, outcome in outcomes.items() if test_id not in shown]
    return _with_names(rest, unshown)


def _outcomes(run: list[Finding]) -> dict[str, Finding]:
    """Each test's last word: the summary says more than the progress line, and a failure ends its reruns."""
    outcomes: dict[str, Finding] = {}
    for finding in run:
        test_id = finding.trace.test_id
        if finding.trace.format == OUTCOME and test_id and (finding.standing == "fatal" or test_id not in outcomes):
            outcomes[test_id] = finding
    return outcomes


def _title_of(test_id: str) -> str:
    """How a section's title spells the id. For a file that could not be collected, the two paths may differ."""
    return test_id.partition("::")[2].replace("::", ".") or test_id.rpartition("/")[2]


def _as_title(name: str) -> str:
    return name.rpartition("/")[2] if name.endswith(".py") else name.replace("::", ".")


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
            findings.append(_unexplained_test(outcome))
        else:
            named = moved(findings[index].trace, test_id=outcome.trace.test_id)
            findings[index] = Finding(named, outcome.standing, findings[index].stream)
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
    return trace.format == pytest_report.FORMAT and _could_be_named(trace)


def _could_be_named(trace: Trace) -> bool:
    return trace.format in (pytest_report.FORMAT, traceback.FORMAT) and bool(trace.error_type) and not trace.test_id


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


def _unexplained_test(outcome: Finding) -> Finding:
    if outcome.trace.error_type:
        return outcome
    return outcome._replace(
        trace=replace(outcome.trace, error_type="Failed", message="The test failed, and the log does not say why")
    )


def _with_retries(findings: list[Finding], lines: Lines, starts: list[int], ends: list[int]) -> list[Finding]:
    """Marks the failures of tests that a later run of the same job ran again without failing."""
    failed_at = {f.trace.test_id: f.trace.line_end for f in findings if f.standing == "fatal" and f.trace.test_id}
    recovered = set()
    for test_id, number in failed_at.items() if len(failed_at) <= _MOST_RETRIED else ():
        next_run = bisect_right(starts, number)
        if next_run < len(starts) and _ran_again(lines, test_id, starts[next_run], max(ends, default=0)):
            recovered.add(test_id)
    if not recovered:
        return findings
    all_recovered = len(recovered) == len(failed_at)
    return [
        finding._replace(standing="survived") if finding.trace.test_id in recovered else finding
        for finding in findings
        if not (all_recovered and finding.standing == "wrapper" and finding.trace.format == pytest_report.FORMAT)
    ]


def _ran_again(lines: Lines, test_id: str, first: int, last_end: int) -> bool:
    """A test's output can part its name from "PASSED", so it is enough that it started and that its run ended."""
    name = test_id.encode()
    at = max(lines.data.rfind(words, lines.end_of(first)) for words in (name + b" ", b"PASSED " + name))
    if at < 0:
        return False
    line = lines.at(int(lines.numbers_at([at])[0]))[-1]
    return "PASSED" in line.text or (
        line.text.startswith(test_id) and "SKIPPED" not in line.text and line.number < last_end
    )


def _stopped(lines: Lines, start: int, end: int, how: str) -> Finding:
    """A run that did not reach its last test: a timer or the system killed it, or the log was cut."""
    end = next((number for number in range(end, start, -1) if lines.raw(number).strip()), start)
    above = (lines.at(number)[0] for number in range(end, max(start, end - _PROGRESS_LINES), -1))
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
    return Finding(trace, "stated")

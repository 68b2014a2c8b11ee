"""How far a job's tests got, and which suites ran to their end. A rate needs both: no test fails that never ran."""

import re
from typing import NamedTuple, get_args

from mining.records import Stage, Trace
from mining.text.lines import Lines
from mining.text.scanner import Scanner
from mining.traces.python.pytest_runs import Run

# A line that says a suite has ended, with its name.
_SUITE_ENDS = (
    r"Test +#\d+: (\S+) \.*[A-Za-z ]*(?:Passed|\*\*\*(?:Failed|Exception|Timeout))",
    r"\[-{10}\] \d+ tests? from ([\w/]+) \(",
    r"^test\w* \(([\w.]+?)(?:\.test\w*)?\) \.\.\. (?:ok|FAIL|ERROR)",
    r"^(@{0,2}[\w.+~-]*//\S+) +(?:\(cached\) )?(?:PASSED|FAILED|TIMEOUT|FLAKY)",
)
_CUT_SHORT = re.compile("(?:Exception|Timeout|TIMEOUT)$")
_RUN_STARTS = (r"^Test project ", r"\[={10}\] Running \d+ test", r"^running \d+ tests?$")
_RUN_ENDS = (
    r"^\d+% tests passed",
    r"\[={10}\] \d+ tests? from .* ran\.",
    r"^Ran [1-9]\d* tests? in ",
    r"^Executed \d+ out of \d+ tests?",
    r"^test result: ",
)
SCANNER = Scanner([*([pattern] for pattern in _SUITE_ENDS), _RUN_STARTS, _RUN_ENDS, ["while loading conftest"]])
_STARTED, _ENDED, _CONFTEST = range(len(_SUITE_ENDS), len(_SUITE_ENDS) + 3)
# What a builder prints as it goes along. One that ends, well or not, says something else last.
_BUILDING = re.compile(
    r"\s*(?:\[ *\d\d?%\] (?:Building|Linking|Built|Generating)|\[(\d+)/(?!\1\])\d+\] (?:Building|Linking|Compiling)"
    r"|\[[\d,]+ / [\d,]+\] Compiling|Compiling \S+ v\d|-- (?:Detecting|Performing|Check) )"
)
_LAST_LINES = 5
# A file's name, and then a test of it that was not skipped: as a mark of progress, or by its id.
_PYTEST_FILE = re.compile(
    rb"\n(?:\[gw\d+\] (?:\[ *\d+%\] )?(?:PASSED|FAILED|ERROR|XFAIL|XPASS) )?([^\s:]++)(?<=\.py)"
    rb"(?:::(?![^\n]* SKIPPED)| [s\s\[\]%\d]*+[.FExXR])"
)
_PYTEST_FAILED_FILE = re.compile(rb"\n([^\s:]++)(?<=\.py) [.sxXR\s\[\]%\d]*+[FE](?![a-z])")
_TESTS_RAN = re.compile(r"[1-9]\d* (?:passed|failed|xfailed|xpassed)")


class Progress(NamedTuple):
    # None where the log shows no test runner.
    stage: Stage | None
    tests_finished: bool | None
    suites: tuple[str, ...] | None
    # These, and those that crashed or hung on the way.
    named_suites: frozenset[str]
    # The lines on which a runner starts. Each run is a process of its own.
    run_starts: list[int]
    # And those on which one gives its totals.
    run_ends: list[int]
    # The line of a build or test run that the log ends in; else 0.
    unfinished_from: int
    # pytest marked tests as failed, and died before it named them.
    has_unnamed_failures: bool


def progress_of(lines: Lines, pytest_runs: list[Run]) -> Progress:
    suites: dict[str, None] = {}
    # Whether the tests had come to their end, by the line that shows it.
    finished: dict[int, bool] = {}
    named: set[str] = set()
    starts: list[int] = []
    stages: set[Stage] = set()
    for number, group in zip(*(found.tolist() for found in lines.hits(SCANNER)), strict=True):
        stages.add("collection" if group in (_CONFTEST, _STARTED) else "test")
        if group >= _STARTED:
            finished[number] = group == _ENDED
            starts += [number] * (group != _ENDED)
        elif found := re.search(_SUITE_ENDS[group], lines.at(number).text):
            named.add(found[1])
            if not _CUT_SHORT.search(found[0]):
                suites[found[1]] = None
    ends = [number for number, has_ended in finished.items() if has_ended]
    has_unnamed_failures = False
    for run in (run for run in pytest_runs if run.started or run.has_ended):
        files = _files(_PYTEST_FILE, lines, run)
        is_whole = finished[max(run.totals, default=run.first)] = bool(run.totals) and not run.cut_short
        # A run that died before its report never says how its tests failed, so those files show nothing.
        unreported = () if run.has_ended else _files(_PYTEST_FAILED_FILE, lines, run)
        has_unnamed_failures |= bool(unreported)
        suites |= dict.fromkeys(file for file in (files if is_whole else files[:-1]) if file not in unreported)
        stages.add("test" if files or any(map(_TESTS_RAN.search, run.totals.values())) else "collection")
        starts.append(run.first)
        ends += [max([*run.totals, *run.cut_short] or [run.last])] * run.has_ended
    building = _building_at_end(lines)
    stages.update(["build"] if building else [])
    return Progress(
        stage=next((stage for stage in reversed(get_args(Stage)) if stage in stages), None),
        # More tests may have been meant to follow that build.
        tests_finished=finished[max(finished)] and not building if finished else None,
        suites=tuple(suites) or None,
        named_suites=frozenset(named),
        run_starts=sorted(starts),
        run_ends=sorted(ends),
        unfinished_from=building or (max(starts) if max(starts, default=0) > max(ends, default=0) else 0),
        has_unnamed_failures=has_unnamed_failures,
    )


def _building_at_end(lines: Lines) -> int:
    last = [line for line in lines.between(len(lines) - _LAST_LINES, len(lines)) if line.text][-1:]
    return next((line.number for line in last if _BUILDING.match(line.text)), 0)


def suite_of(trace: Trace, listed: frozenset[str]) -> str | None:
    """The name under which `Progress.suites` would list the failed test's suite."""
    test_id = trace.test_id or ""
    if ".py::" in test_id:
        return test_id.partition("::")[0]
    if test_id in listed or trace.format == "ctest":
        return test_id
    in_class = re.split(r"[ \[]", test_id)[0].rpartition(".")[0]
    return in_class if in_class and (in_class in listed or trace.format in ("gtest", "unittest")) else None


def _files(pattern: re.Pattern[bytes], lines: Lines, run: Run) -> list[str]:
    """Those that the pattern finds in the run's progress, which ends where its report begins."""
    end = min([*run.headings, *run.totals, run.last + 1])
    found = pattern.findall(lines.data, lines.start_of(run.first), lines.end_of(end - 1))
    return [file.decode(errors="replace") for file in dict.fromkeys(found)]

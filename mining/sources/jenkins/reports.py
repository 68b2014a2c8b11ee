"""The cases of a build's test report, and the stage that each belongs to."""

from collections.abc import Callable, Iterator, Sequence

from mining.records import Row
from mining.sources.ci import junit
from mining.sources.http.client import Client
from mining.sources.jenkins.stages import Stage

_CASES = "cases[className,name,status,errorDetails,errorStackTrace,flakyFailures[message,type,stackTrace]]"
_SUITES = f"suites[enclosingBlocks,enclosingBlockNames,{_CASES}]"


def suites_of(client: Client, build_path: str) -> list[Row]:
    tree = {"tree": f"{_SUITES},childReports[result[{_SUITES}]]"}
    report = client.json(f"{build_path}/testReport/api/json", tree, allow=(404,)) or {}
    results = [report, *(child.get("result") or {} for child in report.get("childReports", ()))]
    return [suite for result in results for suite in result.get("suites", ())]


def cases_of_stage(
    stage: Stage, stages: Sequence[Stage], failed: Sequence[Stage], suites: Callable[[], list[Row]]
) -> list[junit.Case]:
    """A report that was published outside every stage goes to the first that failed."""
    innermost_first = sorted((other for other in stages if other.log_path), key=lambda other: -len(other.names))

    def owner(suite: Row) -> Stage | None:
        names = set(suite.get("enclosingBlockNames") or ())
        by_id = (other for other in innermost_first if other.id in (suite.get("enclosingBlocks") or ()))
        by_name = (other for other in innermost_first if names.issuperset(other.names))
        return next(by_id, None) or next(by_name, None) or next(iter(failed), None)

    return cases_in([suite for suite in suites() if owner(suite) is stage])


def cases_in(suites: Sequence[Row]) -> list[junit.Case]:
    return [element for suite in suites for case in suite["cases"] for element in _elements(case)]


def _elements(case: Row) -> Iterator[junit.Case]:
    names = case.get("className") or "", case["name"]
    # A test that passed last time is a REGRESSION, and FIXED is a pass.
    if case["status"] in ("FAILED", "REGRESSION"):
        yield junit.case(*names, case.get("errorDetails") or "", case.get("errorStackTrace") or "")
    elif case["status"] in ("PASSED", "FIXED") and not case.get("flakyFailures"):
        yield junit.passed(*names)
    for flake in case.get("flakyFailures") or ():
        message, trace, error_type = (flake.get(key) or "" for key in ("message", "stackTrace", "type"))
        yield junit.case(*names, message, trace, "flakyFailure", error_type)

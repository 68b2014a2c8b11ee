"""Where in a job a failure struck: in its set-up, its build, the collection of its tests, or a test."""

from typing import get_args

from mining.diagnosis.candidates import SOFT_ASSERTIONS, Candidate
from mining.outline.outline import Outline
from mining.records import Failure, Stage

_STAGE_OF_FORMAT: dict[str, Stage] = {
    **dict.fromkeys(("compiler", "linker", "cmake", "build"), "build"),
    **dict.fromkeys(("pip", "npm"), "setup"),
}
_CHECKS = ("mismatch", "finding", *SOFT_ASSERTIONS)


def stage_of(candidate: Candidate, outline: Outline) -> Stage | None:
    trace = candidate.trace
    if candidate.test or trace.test_id:
        # pytest names a file that it could not collect, and no test.
        return "collection" if (trace.test_id or "").endswith(".py") else "test"
    if outline.run_at(trace.line_start) and trace.format not in _STAGE_OF_FORMAT:
        return outline.progress.stage
    builders = outline.builders.around(trace.line_start, candidate.process)
    return _STAGE_OF_FORMAT.get(trace.format) or next((each.stage for each in builders if each.result), None)


def stage_reached(failures: tuple[Failure, ...], outline: Outline) -> Stage | None:
    """The furthest that the log shows. A log that shows neither a test runner nor a failed build does not say."""
    shown = {outline.progress.stage, *(each.stage for each in failures if each.role == "cause")}
    return next((stage for stage in reversed(get_args(Stage)) if stage in shown), None)


def suites_ran(failures: tuple[Failure, ...], outline: Outline) -> tuple[str, ...] | None:
    """A test that is a whole program did not run to its end if it failed of anything but its own checks."""
    listed = outline.progress.suites
    died = {
        each.suite
        for each in failures
        if each.role == "cause" and each.suite == each.trace.test_id and each.trace.format not in _CHECKS
    }
    return listed and tuple(suite for suite in listed if suite not in died)

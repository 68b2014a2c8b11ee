"""Every parser, in the order in which they are offered a line."""

from collections.abc import Sequence

from mining.traces import foreign, statements
from mining.traces.parser import Parser
from mining.traces.python import faulthandler, pytest_outcomes, pytest_report, traceback, unittest


def parsers(gpu_error_patterns: Sequence[str]) -> tuple[Parser, ...]:
    return (
        # Test runners come first: their reports hold the other formats, and add the test's name.
        pytest_report.SECTION,
        pytest_outcomes.BANNERS,
        pytest_outcomes.OUTCOMES,
        pytest_report.FRAGMENT,
        unittest.PARSER,
        faulthandler.PARSER,
        traceback.PARSER,
        # Before the C library's assertions, which look the same but for the thread.
        statements.DEVICE_ASSERTS,
        *foreign.PARSERS,
        # These take any line with the right words, so they come last.
        statements.EXCEPTIONS,
        statements.error_lines(gpu_error_patterns),
    )

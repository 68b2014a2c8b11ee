"""Every parser, in the order in which they are offered a line."""

from collections.abc import Sequence

from mining.traces import statements
from mining.traces.declared import declared_parsers
from mining.traces.languages import dotnet, go, javascript, jvm, rust
from mining.traces.native import debuggers, stacks, symbol_lists, uncaught
from mining.traces.parser import Parser
from mining.traces.python import doctest, faulthandler, pytest_outcomes, pytest_sections, traceback, unittest
from mining.traces.runners import catch2, ctest, gtest, junit, mocha

# Test runners come first: their reports hold the other formats, and add the test's name.
FORMATS: tuple[Parser, ...] = (
    junit.REPORT,
    pytest_sections.SECTION,
    pytest_outcomes.OUTCOMES,
    pytest_sections.FRAGMENT,
    unittest.PARSER,
    doctest.EXAMPLE,
    faulthandler.PARSER,
    # Its heading holds that of a Python traceback.
    symbol_lists.PADDLE,
    traceback.PARSER,
    ctest.RESULT,
    gtest.ASSERTION,
    gtest.FAILED_TEST,
    catch2.ASSERTION,
    mocha.FAILURE,
    *declared_parsers("tests"),
    # Before the compilers, whose shape an internal compiler error shares.
    rust.PANIC,
    rust.INTERNAL_ERROR,
    go.PANIC,
    jvm.FATAL_ERROR,
    uncaught.EXCEPTION,
    debuggers.SIGNAL,
    debuggers.CRASH_REPORT,
    symbol_lists.TVM,
    *declared_parsers("crashes"),
    *declared_parsers("kernel"),
    *declared_parsers("builds"),
    *declared_parsers("ci"),
    jvm.EXCEPTION,
    dotnet.EXCEPTION,
    javascript.ERROR,
    # Stacks that no error above has claimed.
    rust.BACKTRACE,
    debuggers.BACKTRACE,
    stacks.LONE_STACK,
    symbol_lists.TENSORFLOW,
)


def parsers(gpu_error_patterns: Sequence[str]) -> tuple[Parser, ...]:
    # The last two take any line with the right words.
    return (*FORMATS, statements.EXCEPTIONS, statements.error_lines(gpu_error_patterns))

"""The parsers for everything but Python, in the order in which they are offered a line."""

from mining.traces.declared import declared_parsers
from mining.traces.languages import dotnet, go, javascript, jvm, rust
from mining.traces.native import debuggers, stacks, symbol_lists, uncaught
from mining.traces.parser import Parser
from mining.traces.runners import ctest, gtest, junit, mocha

PARSERS: tuple[Parser, ...] = (
    # Test runners come first: their reports hold the other formats, and add the test's name.
    junit.REPORT,
    ctest.RESULT,
    gtest.ASSERTION,
    gtest.FAILED_TEST,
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
    symbol_lists.PADDLE,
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

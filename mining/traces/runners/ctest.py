"""CTest. Its tests are programs, so where their output is shown, that says more than CTest does."""

import re

from mining.text.lines import Line, Lines
from mining.traces.nearby import ahead, holds_only_excerpt, spanning, stripped
from mining.traces.parser import Parsed, Parser, one

_RESULT = re.compile(
    r"\d+/\d+ +Test +#\d+: (?P<test>\S+) \.*(?P<signal>(?:Subprocess|Child) \w+|Bus error)?"
    r"\*\*\*(?P<message>Failed|Exception: ?[A-Za-z]*|Timeout|Not Run(?! \(Dis))"
)
_LISTED = re.compile(
    r"\d+ - (?P<test>\S+) \((?P<message>Failed|SEGFAULT|Timeout|ILLEGAL|Not Run|(?:Subprocess|Child) \w+|NUMERICAL"
    r"|OTHER_FAULT|BAD_COMMAND|Exit code \w+)"
)
_OWN_LINE = re.compile(r"$|Start +\d+: |\d+/\d+ +Test +#|test \d+$|\d+% tests passed")


def _parse(lines: Lines, line: Line) -> Parsed | None:
    found = _RESULT.match(stripped(line)) or _LISTED.match(stripped(line))
    if not found:
        return None
    if found.re is _LISTED and not holds_only_excerpt(lines, without=(b" Test ",)):
        return Parsed((), line)
    message = found.groupdict().get("signal") or found["message"]
    if message == "Failed" and found.re is _RESULT and _shows_output(lines, line):
        return one(spanning("ctest", line, line, message=f"{found['test']} failed"), line, "wrapper")
    return one(spanning("ctest", line, line, message=message, test_id=found["test"]), line, "fatal")


def _shows_output(lines: Lines, result: Line) -> bool:
    """`--verbose` puts it above, behind the test's number; `--output-on-failure` puts it below."""
    is_verbose = result.number > 1 and lines.at(result.number - 1)[0].stream != result.stream
    return is_verbose or any(not _OWN_LINE.match(stripped(line)) for line in ahead(lines, result, 2))


RESULT = Parser("CTest", (r"\*\*\*(Failed|Exception|Timeout|Not Run)", r"\d - \S+ \([A-Z]"), _parse)

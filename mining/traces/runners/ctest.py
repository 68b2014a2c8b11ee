"""CTest's verdict on a test. Its tests are programs, so their own output says more than CTest does."""

import re

from mining.text.lines import Line, Lines
from mining.traces.nearby import holds_only_excerpt, spanning, stripped
from mining.traces.parser import Parsed, Parser, one

_RESULT = re.compile(
    # A name may have spaces, as those of typed and parameterised GoogleTest cases do.
    r"\d+/\d+ +Test +#\d+: (?P<test>\S.*?) \.*+(?P<signal>(?:Subprocess|Child) \w+|Bus error|Exit code 0x\w+)? ?"
    # On Windows the line may break after the code.
    r"(?:\*\*\*(?P<message>Failed|Exception: ?[A-Za-z]*|Timeout|Not Run(?! \(Dis))|(?<=0x\w{8})$)"
)
_LISTED = re.compile(
    r"\d+ - (?P<test>\S.*?) \((?P<message>Failed|SEGFAULT|Timeout|ILLEGAL|Not Run|(?:Subprocess|Child) \w+|NUMERICAL"
    r"|OTHER_FAULT|BAD_COMMAND|Exit code \w+)"
)
_SAYS_NOTHING_MORE = re.compile(r"Failed|Not Run|Exit code|\w+ aborted")


def _parse(lines: Lines, line: Line) -> Parsed | None:
    found = _RESULT.match(stripped(line)) or _LISTED.match(stripped(line))
    if not found:
        return None
    if found.re is _LISTED and not holds_only_excerpt(lines, without=(b" Test ",)):
        return Parsed((), line.number)
    message = found.groupdict().get("signal") or found["message"]
    trace = spanning("ctest", line, line, message=message, test_id=found["test"])
    return one(trace, line, "fatal", "that" if _SAYS_NOTHING_MORE.match(message) else "how")


RESULT = Parser("CTest", (r"\*\*\*(Failed|Exception|Timeout|Not Run)", "Exit code 0x", r"\d - \S+ \([A-Z]"), _parse)

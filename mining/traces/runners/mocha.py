"""Mocha, Jasmine and Playwright: a numbered title, over one line or several, and then a JavaScript error."""

import re
from dataclasses import replace

from mining.text.lines import Line, Lines
from mining.traces.languages.at_stacks import chained
from mining.traces.languages.javascript import JAVASCRIPT
from mining.traces.nearby import ahead, spanning, stripped
from mining.traces.parser import Parsed, Parser, one

_NUMBERED = re.compile(r"\d{1,4}\)(?: (?P<title>.*)|$)")
_DEEPEST_SUITE = 8
# A diff of the values may stand between the error and its stack.
_REPORTED = replace(JAVASCRIPT, message_lines=200)


def _parse(lines: Lines, line: Line) -> Parsed | None:
    numbered = _NUMBERED.match(stripped(line))
    if not numbered:
        return None
    title = [numbered["title"] or ""]
    for below in ahead(lines, line, _DEEPEST_SUITE, _NUMBERED):
        text = stripped(below)
        # While tests run, a failed one is only numbered. In the report, its title ends in a colon or a rule.
        if title[-1].endswith((":", "─")) and JAVASCRIPT.heading.search(text):
            test = " ".join(part for part in title if part != "Message:").strip(" :─")
            return _failure(lines, line, below, test)
        if text:
            title.append(text)
    return None


def _failure(lines: Lines, first: Line, error: Line, test: str) -> Parsed | None:
    if links := _REPORTED.links_at(lines, error):
        return one(
            replace(chained(links), format="mocha", line_start=first.number, test_id=test), links[-1].last, "fatal"
        )
    found = JAVASCRIPT.heading.search(stripped(error))
    if not found:
        return None
    message = found["message"] or ""
    trace = spanning("mocha", first, error, error=error, error_type=found["type"], message=message, test_id=test)
    return one(trace, error, "fatal")


FAILURE = Parser("Mocha", (r"(^|  )\d+\)\s",), _parse)

"""JUnit XML. It is read tag by tag, so a damaged file still gives its failures and no entity is ever resolved."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest

from mining.records import Trace
from mining.text.lines import Line, Lines, read_log
from mining.traces.languages import dotnet, javascript, jvm, rust
from mining.traces.nearby import LONGEST_READ, frame_of, stripped
from mining.traces.parser import Finding, Parsed, Parser, Says
from mining.traces.python import pytest_sections, traceback
from mining.traces.python.unittest import TOTALS
from mining.traces.reader import Reader
from mining.traces.runners import gtest

_OPENING = re.compile(r"(?:<\?xml[^<>]*>\s*)?<test(?:suites?|case)(?:[\s>]|$)")
_MARKUP = re.compile(
    r"<!\[CDATA\[(?:.*?\]\]>|.*)|<!--(?:.*?-->|.*)|<(?P<closes>/?)"
    r"(?P<name>test(?:suites?|case)|failure|error|rerun(?:Failure|Error)?|flaky(?:Failure|Error))"
    r"""(?P<attributes>(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+)\s*+(?P<empty>/?)>""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""\s([\w:.-]++)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_ESCAPED = re.compile(
    r"<!\[CDATA\[(?P<literal>.*?)(?:\]\]>|\Z)|</?stackTrace>|&(?:lt|gt|amp|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});",
    re.DOTALL,
)
_TYPED = re.compile(r"(?P<type>[\w.]{0,200}(?:Error|Exception|Failed)): (?P<message>.*)", re.DOTALL)
_OUTPUT = re.compile(r"\s*<system-out>(?P<text>[^<]*)")
_GTEST_PLACE = re.compile(r"(?:(?P<file>\S+):(?P<line>\d{1,9})|unknown file)\n")
_TEST_MODULE = re.compile(r"^test_|_test$")
_LINES_OF_A_TAG = 20
_NO_REASON = "The test failed, and the log does not say why"
_FINAL = ("failure", "error")


@dataclass(frozen=True, slots=True)
class _Outcome:
    """A `failure`, `error`, `rerun` or `flakyFailure` element."""

    name: str
    attributes: dict[str, str]
    first_line: int
    body_line: int
    last_line: int
    body: str
    output: str = ""


@dataclass(frozen=True, slots=True)
class _Tag:
    found: re.Match[str]
    first_line: int
    last_line: int


def _parse(lines: Lines, line: Line) -> Parsed | None:
    if not _OPENING.match(stripped(line)) or not _MARKUP.search(_opening_text(lines, line)):
        return None
    text = lines.passage(line.number, _root_end(lines, line))
    if not (markup := list(_markup(text, line.number))):
        return None
    tags = [each for each in markup if each.found["name"]]
    findings = [_finding(test, each) for test, outcomes in _tests(text, tags) for each in _telling(outcomes)]
    end, counted = markup[-1].last_line, _counted(tags)
    if counted > len(findings):
        totals = Trace(format=TOTALS, line_start=end, line_end=end, error_line=end, message=f"{counted} failed")
        findings.append(Finding(totals, "fatal", "that"))
    return Parsed(findings, end)


def _counted(tags: list[_Tag]) -> int:
    """The failures that the outermost suites say they hold."""
    totals, depth = {"testsuites": 0, "testsuite": 0}, 0
    for found in (tag.found for tag in tags if tag.found["name"] in totals):
        if not found["closes"] and not depth:
            counts = (_attributes(found).get(name, "")[:9] for name in ("failures", "errors"))
            totals[found["name"]] += sum(int(count) for count in counts if count.isdecimal())
        if found["name"] == "testsuite" and not found["empty"]:
            depth += -1 if found["closes"] else 1
    return max(totals.values())


def _opening_text(lines: Lines, line: Line) -> str:
    """Enough to hold the first tag, whose attributes may each have a line."""
    return lines.passage(line.number, min(line.number + _LINES_OF_A_TAG, len(lines)))


def _root_end(lines: Lines, line: Line) -> int:
    closing = b"</testsuites>" if "<testsuites" in line.text else b"</testsuite>"
    at = lines.data.find(closing, lines.end_of(line.number - 1) if line.number > 1 else 0)
    return int(lines.numbers_at([at])[0]) if at >= 0 else len(lines)


def _markup(text: str, line: int) -> Iterator[_Tag]:
    """The tags that we know, and the comments and literal sections in which none counts."""
    counted = 0
    for found in _MARKUP.finditer(text):
        line += text.count("\n", counted, found.start())
        counted = found.start()
        yield _Tag(found, line, line + found[0].count("\n"))


def _tests(text: str, tags: list[_Tag]) -> Iterator[tuple[str | None, list[_Outcome]]]:
    """An element ends at the next tag that we know, so one that was never closed loses nothing."""
    test: str | None = None
    outcomes: list[_Outcome] = []
    for tag, following in zip_longest(tags, tags[1:]):
        found = tag.found
        if found["name"].startswith("test"):
            yield test, outcomes
            test, outcomes = _test_id(found) if found["name"] == "testcase" else None, []
        elif not found["closes"]:
            body = "" if found["empty"] else text[found.end() : following.found.start() if following else None]
            last = tag.last_line + body.count("\n")
            outcome = _Outcome(found["name"], _attributes(found), tag.first_line, tag.last_line, last, body)
            is_bare = found["empty"] and outcome.attributes.get("message", "") in ("", "Failed")
            outcomes.append(_with_output(outcome, text, found.end()) if is_bare else outcome)
    yield test, outcomes


def _with_output(outcome: _Outcome, text: str, start: int) -> _Outcome:
    """CTest leaves the element empty, and puts what the test printed beside it."""
    found = _OUTPUT.match(text, start)
    if not found:
        return outcome
    first = outcome.last_line + text.count("\n", start, found.start("text"))
    return replace(outcome, body_line=first, last_line=first + found["text"].count("\n"), output=found["text"])


def _test_id(testcase: re.Match[str]) -> str | None:
    attributes = _attributes(testcase)
    suite, name = attributes.get("classname", "").strip(), attributes.get("name", "").strip()
    return (name if name.startswith(suite) else f"{suite}.{name}") or None


def _attributes(tag: re.Match[str]) -> dict[str, str]:
    return {name: _unescaped(double or single) for name, double, single in _ATTRIBUTE.findall(tag["attributes"])}


def _unescaped(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        return html.unescape(found[0]) if found[0].startswith("&") else found["literal"] or ""

    return _ESCAPED.sub(plain, text)


def _telling(outcomes: list[_Outcome]) -> list[_Outcome]:
    """A test that has only reruns passed in the end."""
    return [each for each in outcomes if each.name in _FINAL] or outcomes[:1]


def _finding(test: str | None, outcome: _Outcome) -> Finding:
    body = _unescaped(outcome.body)
    trace = _from_stack(outcome, body) or _from_output(outcome) or _from_attributes(outcome, body)
    if test and trace.format == pytest_sections.FORMAT:
        test = _as_pytest_names_it(test)
    # pytest's own report of the test must give the same signature.
    format_name = trace.format if trace.format in (pytest_sections.FORMAT, "gtest") else "junit"
    trace = replace(trace, format=format_name, line_start=outcome.first_line, line_end=outcome.last_line, test_id=test)
    says: Says = "that" if trace.message == _NO_REASON and not trace.error_type else "why"
    return Finding(trace, "fatal" if outcome.name in _FINAL else "handled", says)


def _as_pytest_names_it(test: str) -> str:
    """A job may hold both its log and its report, and the test should be one failure."""
    dotted, bracket, parameters = test.partition("[")
    names = dotted.split(".")
    module = max((index for index, name in enumerate(names[:-1]) if _TEST_MODULE.search(name)), default=None)
    if module is None or "::" in dotted:
        return test
    return "::".join(["/".join(names[: module + 1]) + ".py", *names[module + 1 :]]) + bracket + parameters


def _from_stack(outcome: _Outcome, body: str) -> Trace | None:
    """The same trace as the runner's console output gives, so that both land in one family."""
    if "\n" not in body:
        return None
    # pytest leaves out the section's title, and the indentation of its first line.
    title = "___ test ___\n" + "    " * body.startswith("def ") if "\nE  " in f"\n{body}" else "\n"
    lines = read_log(title + body)
    traces = (finding.trace for finding in _stack_reader().read(lines))
    trace = next((each for each in traces if each.error_type), None)
    return _moved(trace, lines, outcome) if trace else None


def _from_output(outcome: _Outcome) -> Trace | None:
    if not outcome.output:
        return None
    lines = read_log("\n" + _unescaped(outcome.output))
    return next((_moved(finding.trace, lines, outcome) for finding in _output_reader().read(lines)), None)


def _moved(trace: Trace, body: Lines, outcome: _Outcome) -> Trace:
    # Line breaks written as character references put several of the body's lines on one of the file's.
    line = min(outcome.body_line + body.source_number(trace.error_line) - 2, outcome.last_line)
    chain = tuple(_moved(link, body, outcome) for link in trace.chain)
    return replace(trace, line_start=outcome.first_line, line_end=outcome.last_line, error_line=line, chain=chain)


def _from_attributes(outcome: _Outcome, body: str) -> Trace:
    message = (outcome.attributes.get("message") or body).strip()[:LONGEST_READ]
    place, typed = _GTEST_PLACE.match(message), _TYPED.match(message)
    return Trace(
        format="junit",
        line_start=outcome.first_line,
        line_end=outcome.last_line,
        error_line=outcome.first_line,
        error_type=typed["type"] if typed else outcome.attributes.get("type") or None,
        message=typed["message"] if typed else message[place.end() if place else 0 :] or _NO_REASON,
        frames=(frame_of(place),) if place and place["file"] else (),
    )


@cache
def _stack_reader() -> Reader:
    return Reader(
        (pytest_sections.SECTION, traceback.PARSER, rust.PANIC, jvm.EXCEPTION, dotnet.EXCEPTION, javascript.ERROR)
    )


@cache
def _output_reader() -> Reader:
    return Reader((gtest.ASSERTION,))


REPORT = Parser("JUnit XML", ("<testsuite", "<testcase"), _parse)

"""Finds each test's result in a job's text."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

from mining.assets import knowledge
from mining.text.markup import without_control_codes
from mining.text.scanner import Scanner

DATA = "results/data/results.toml"

# No runner's line about one test is longer.
_LINE_BYTES = 2000
_ESCAPE = 0x1B
# With --verbose, CTest shows every test's output as it comes, after the test's number.
_LIVE = re.compile(r"(?<!\S)\d+: ")
_TESTCASE = re.compile(rb"""((?:\s++[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))++)\s*+(/?)>""")
_ATTRIBUTE = re.compile(r"""([\w:.-]++)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_LITERAL = re.compile(rb"<!\[CDATA\[.*?(?:\]\]>|\Z)", re.DOTALL)
_ELEMENT = re.compile(rb"<(?:(?P<failed>failure|error)|(?P<skipped>skipped)|(?P<rerun>rerun|flaky)\w*)[\s/>]")


@dataclass
class Results:
    """A test's last result counts. A skipped test is in none of the sets."""

    passed: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    # Failed, and then passed in the same job.
    retried: set[str] = field(default_factory=set)
    is_listed: bool = False

    def add(self, test: str, result: str) -> None:
        self.is_listed = True
        if result == "failed":
            self.passed.discard(test)
            self.retried.discard(test)
            self.failed.add(test)
        elif result == "rerun" or (result == "passed" and (test in self.failed or test in self.retried)):
            self.passed.discard(test)
            self.failed.discard(test)
            self.retried.add(test)
        elif result == "passed":
            self.passed.add(test)


def read_results(text: bytes) -> Results:
    results = Results()
    for test, result in chain(_in_log(text), _in_junit(text)):
        results.add(test, result)
    return results


def key_of(test: str) -> str:
    """The same for a test's id in pytest's log and in its JUnit report. `internal.test_key` is this in SQL."""
    return test.replace(".py::", ".").replace("::", ".").replace("/", ".")


def _in_log(text: bytes) -> Iterator[tuple[str, str]]:
    """Replayed results are left out: the log of a run in which they pass would not list them."""
    (*_, words, replaying), started, is_replay = _formats(), None, False
    for found in _matches(text):
        groups = found.groupdict()
        test, result = groups.get("test"), groups.get("result")
        if found.re.pattern in replaying:
            is_replay = words.get(result or "") == "failed"
        elif is_replay and not _LIVE.search(found.string, 0, found.start()):
            continue
        if test and groups.get("suite"):
            test = f"{groups['suite']}.{test}"
        if result and (ended := test or started):
            yield ended, words[result]
        started = None if result else test


def _matches(text: bytes) -> Iterator[re.Match[str]]:
    """For each line that has a mark, the first pattern with that mark that fits."""
    scanner, patterns, *_ = _formats()
    offsets, groups = scanner.matches(text)
    end, line = 0, ""
    for offset, group in sorted(zip(offsets.tolist(), groups.tolist(), strict=True)):
        if offset >= end:
            start, end = text.rfind(b"\n", 0, offset) + 1, text.find(b"\n", offset) + 1 or len(text)
            raw = text[start:end] if end - start <= _LINE_BYTES else b""
            line = (without_control_codes(raw) if _ESCAPE in raw else raw).decode(errors="replace").rstrip()
        for pattern in patterns[group] if line else ():
            if found := pattern.search(line):
                line = ""
                yield found
                break


@cache
def _formats() -> tuple[Scanner, list[list[re.Pattern[str]]], dict[str, str], set[str]]:
    """The marks, the patterns of each mark, the words for results, and the patterns of runners that replay."""
    data = knowledge(DATA)
    marks: dict[str, list[re.Pattern[str]]] = {}
    for line in data["line"]:
        marks.setdefault(line["mark"], []).append(re.compile(line["pattern"]))
    replaying = {line["pattern"] for line in data["line"] if line.get("replays")}
    return Scanner([[mark] for mark in marks]), list(marks.values()), data["words"], replaying


def _in_junit(text: bytes) -> Iterator[tuple[str, str]]:
    if b"<testcase" not in text:
        return
    for part in _LITERAL.sub(b"", text).split(b"<testcase")[1:]:
        if not (tag := _TESTCASE.match(part)):
            continue
        found = _ATTRIBUTE.findall(tag[1].decode(errors="replace"))
        attributes = {name: html.unescape(double or single).strip() for name, double, single in found}
        suite, name = attributes.get("classname", ""), attributes.get("name", "")
        body, closed, _ = (b"", b"/", b"") if tag[2] else part[tag.end() :].partition(b"</testcase>")
        elements = {each.lastgroup for each in _ELEMENT.finditer(body)}
        # GoogleTest and CTest say in an attribute that a test did not run. One that was cut off has no result.
        has_run = closed and attributes.get("status") not in ("notrun", "disabled")
        result = next((each for each in ("failed", "skipped", "rerun") if each in elements), None)
        if name:
            yield name if name.startswith(suite) else f"{suite}.{name}", result or ("passed" if has_run else "skipped")

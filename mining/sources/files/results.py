"""A job that an export gives as a row for each test. Its text is a JUnit report with one test a line."""

import re
from collections import Counter
from collections.abc import Mapping
from html import escape
from typing import Any

from mining.records import FAILED_CONCLUSIONS, Conclusion
from mining.sources.files.fields import read_values
from mining.sources.files.words import meanings, word

# Rows that differ in one of these are of different jobs, whatever their job_id.
_IDENTITY = ("workflow", "job_name", "shard", "run_id", "attempt", "commit")
# A row such as `__job_level__` or `__passed__ (168)` stands for tests that its exporter could not name.
_NO_TEST = re.compile(r"__[a-z_]+__(?: \((\d{1,9})\))?")
_FAILED = ("failure", "error")


class JobResults:
    def __init__(self) -> None:
        # What the rows say of the job, as `document_of` takes it.
        self.fields: dict[str, Any] = {}
        self._values: dict[str, Any] = {}
        self._varying: set[str] = set()
        self._last_job: Mapping[str, Any] | None = None
        # Each line of the report, with its JUnit element and the number of tests that it stands for.
        self._lines: dict[str, tuple[str, int]] = {}
        self._has_bad_row = False

    def add(self, test: Mapping[str, Any], job: Mapping[str, Any]) -> None:
        """Raises ValueError for a bad row."""
        try:
            if job != self._last_job:
                self._add_facts(job)
                self._last_job = job
            self._add_test(test)
        except ValueError:
            self._has_bad_row = True
            raise

    def conclusion(self, own: Conclusion | None) -> Conclusion:
        """`own` is the job's result, where the export has one."""
        if any(element in _FAILED for element, _ in self._lines.values()):
            return own if own in FAILED_CONCLUSIONS else "failure"
        if self._has_bad_row and not own:
            raise ValueError(f"the job {self._values.get('id')!r} is left out, as its bad row may be a failure")
        return own or "success"

    def report(self) -> str:
        counts: Counter[str] = Counter()
        for element, count in self._lines.values():
            counts[element] += count
        totals = f'failures="{counts["failure"]}" errors="{counts["error"]}" skipped="{counts["skipped"]}"'
        # Failures first, where a cut for length spares them.
        lines = sorted(self._lines, key=lambda line: self._lines[line][0] not in _FAILED)
        return "\n".join([f'<testsuite tests="{counts.total()}" {totals}>', *lines, "</testsuite>\n"])

    def _add_facts(self, job: Mapping[str, Any]) -> None:
        """The job began with its first test. Any other value that changes from row to row is the tests' own."""
        values = {key: value for key, value in read_values(job).items() if value is not None}
        differing = {key for key in values.keys() & self._values.keys() if values[key] != self._values[key]}
        if key := next((key for key in _IDENTITY if key in differing), None):
            raise ValueError(
                f"an earlier row has the job_id {values['id']!r} with another {key}; give each job its own"
            )
        self._varying |= differing - {"created_at", "conclusion"}
        for key, value in values.items():
            is_earlier = key == "created_at" and key in differing and value < self._values[key]
            if key not in self._values or is_earlier or (key == "conclusion" and value in FAILED_CONCLUSIONS):
                self._values[key], self.fields[key] = value, job[key]
        for key in self._varying:
            self.fields.pop(key, None)

    def _add_test(self, test: Mapping[str, Any]) -> None:
        status = "" if test.get("status") is None else str(test["status"])
        element = meanings("test_status").get(word(status))
        if element is None:
            raise ValueError(f"status: {status[:50]!r} is not passed, failed, error or skipped")
        name, message, trace = _name(test), _text(test.get("message")), _text(test.get("trace"))
        if unnamed := _NO_TEST.fullmatch(_text(test.get("name")) or name.rpartition("::")[2]):
            remark = escape(" ".join(f"{unnamed[0]} {status} {message}".split())).replace("--", "- -")
            self._lines[f"<!-- {remark} -->"] = (element, int(unnamed[1] or element in _FAILED))
        else:
            self._lines[_testcase(name, element, message, trace)] = (element, 1)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(_text(each) if isinstance(each, dict) else str(each) for each in value)
    if isinstance(value, dict):
        return _text(value.get("text") or value.get("message"))
    return str(value or "").strip()


def _name(test: Mapping[str, Any]) -> str:
    name, suite = _text(test.get("test_id")), _text(test.get("suite"))
    # A database numbers its tests.
    if not name or name.isdecimal():
        name = _text(test.get("name")) or name
    if name.startswith(suite) or "::" in name:
        return name
    return f"{suite}{'::' if suite.endswith('.py') else '.'}{name}"


def _testcase(name: str, element: str, message: str, trace: str) -> str:
    opening = f'<testcase name="{_attribute(name)}"'
    if element == "passed":
        return f"{opening}/>"
    if element == "skipped":
        return f"{opening}><skipped/></testcase>"
    stated = f' message="{_attribute(message)}"' if message and trace else ""
    return f"{opening}><{element}{stated}>{escape(trace or message, quote=False)}</{element}></testcase>"


def _attribute(text: str) -> str:
    return escape(text, quote=False).replace('"', "&quot;").replace("\n", "&#10;")

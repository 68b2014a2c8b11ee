"""The flaky tests, in the form in which each test runner takes the tests to skip. Each skips exactly those named."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mining.present import health
from mining.records import Row
from mining.text.figures import counted, day, joined

# pytest's own --deselect takes a prefix, so that test_add would take test_add_scalar with it.
_PYTEST_PLUGIN = '''\
"""Skips the tests that failmine found flaky. Load it with `python -m pytest -p THIS_MODULE`."""

import pytest

FLAKY = {{
{entries}}}


def _key(test_id):
    """JUnit reports write an id with dots."""
    return test_id.replace(".py::", ".").replace("::", ".").replace("/", ".")


def pytest_collection_modifyitems(config, items):
    reasons = {{_key(test_id): reason for test_id, reason in FLAKY.items()}}
    for item in items:
        for test_id in (item.nodeid, config.cwd_relative_nodeid(item.nodeid)):
            if _key(test_id) in reasons:
                item.add_marker(pytest.mark.skip(reason=reasons[_key(test_id)]))
'''
_CMAKE_SPECIAL = re.compile(r"[\\^$.\[\]*+?|()]")


class Runner(NamedTuple):
    # The ids that it could have.
    ids: re.Pattern[str]
    write: Callable[[Mapping[str, str]], str]


def _pytest(tests: Mapping[str, str]) -> str:
    entries = "".join(f"    {test!a}:\n        {reason!a},\n" for test, reason in tests.items())
    return _PYTEST_PLUGIN.format(entries=entries).rstrip()


def _gtest(tests: Mapping[str, str]) -> str:
    """A colon parts the names and cannot be escaped, so one in a type's name is matched as any character."""
    return "*" + "-" * bool(tests) + ":".join(test.replace(":", "?") for test in tests)


def _ctest(tests: Mapping[str, str]) -> str:
    names = "|".join(_CMAKE_SPECIAL.sub(r"\\\g<0>", test) for test in tests)
    return f"^({names})$" if tests else "^$"


RUNNERS = {
    "pytest": Runner(re.compile(r"[^\s:]+\.py::.+|\w+(?:\.\w+)+(?:\[.*\])?", re.DOTALL), _pytest),
    "gtest": Runner(re.compile(r"\w+(?:/[^.]*)?\.(?!py$)[\w/]+"), _gtest),
    "ctest": Runner(re.compile(r"(?!.*\.py::)[ -~]+"), _ctest),
}


def with_evidence(runner: str, flaky: Mapping[str, Sequence[Row]]) -> dict[str, str]:
    """Those of the tests that the runner could have, each with why it is flaky."""
    return {test: _evidence(rows) for test, rows in flaky.items() if RUNNERS[runner].ids.fullmatch(test)}


def _evidence(rows: Sequence[Row]) -> str:
    row = rows[0]
    results = row["results"].replace("-", "")
    failed, retried = results.count("X"), results.count("r")
    how = joined(failed and f"failed {failed:,}", retried and f"needed a rerun in {retried:,}", between=" and ")
    others = len(rows) > 1 and f"Also flaky in {counted(len(rows) - 1, 'other job')}."
    return joined(
        f"Flaky in {health.job_name(row)}: {how} of its last {len(results):,} runs ({results}),",
        f"up to {day(row['last_run_at'])}.",
        others,
        row["family_id"] and f"Cause: {health.cause(row)}",
        between=" ",
    )

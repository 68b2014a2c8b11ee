"""Tests' results, from the lines of each runner and from real pytest."""

import subprocess
import sys

import pytest

from mining.assets import knowledge
from mining.results.reading import DATA, key_of, read_results

SUITE = """
import pytest

def test_quiet(): pass
def test_talks(): print("PASSED? not yet\\nloading")
def test_fails(): assert 1 == 2, "tests/test_it.py::test_other PASSED"[:5]
@pytest.mark.skip(reason="no GPU")
def test_skipped(): pass
@pytest.mark.xfail
def test_expected(): assert False
class TestShapes:
    @pytest.mark.parametrize("shape", ["2 x [3]", "a/b<c"])
    def test_each(self, shape): pass
"""
PASSED = {
    f"test_it.py::{name}"
    for name in ("test_quiet", "test_talks", "TestShapes::test_each[2 x [3]]", "TestShapes::test_each[a/b<c]")
}


def by_test(text):
    found = read_results(text.encode())
    return {test: name for name in ("passed", "failed", "retried") for test in getattr(found, name)}


@pytest.mark.parametrize("line", knowledge(DATA)["line"], ids=lambda line: line["name"])
def test_each_example_gives_its_result(line):
    expected = {line["example_test"]: line["example_result"]} if "example_test" in line else {}
    assert by_test(line["example"]) == expected


def test_real_pytest_is_read_alike_from_its_coloured_log_and_its_report(tmp_path):
    (tmp_path / "test_it.py").write_text(SUITE)
    command = [sys.executable, "-m", "pytest", "-vs", "--color=yes", "--junitxml=report.xml"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}).stdout
    from_log, from_report = read_results(log), read_results((tmp_path / "report.xml").read_bytes())
    assert (from_log.passed, from_log.failed) == (PASSED, {"test_it.py::test_fails"})
    assert set(map(key_of, from_report.passed)) == set(map(key_of, PASSED))
    assert from_report.failed == {"test_it.test_fails"}


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("a.py::t RERUN [ 1%]\na.py::t PASSED [ 1%]", "retried"),
        ("a.py::t RERUN [ 1%]\na.py::t FAILED [ 1%]", "failed"),
        ("a.py::t FAILED [ 1%]\na.py::t PASSED [ 1%]\nPASSED a.py::t", "retried"),
        ("a.py::t PASSED [ 1%]\na.py::t ERROR [ 1%]", "failed"),
        ("a.py::t ERROR 01-05 no device, using the CPU\nPASSED", "passed"),
        ("a.py::t Fatal Python error: Aborted", None),
        ('<testcase name="a.py::t"><flakyFailure message="x"/></testcase>', "retried"),
        ('<testcase name="a.py::t"><system-out><![CDATA[<failure>]]></system-out></testcase>', "passed"),
        ('<testcase name="a.py::t" status="notrun"/>', None),
        ('<testcase name="a.py::t"><system-out>cut off he', None),
    ],
)
def test_the_last_word_on_a_test_counts(text, result):
    assert by_test(text).get("a.py::t") == result


@pytest.mark.parametrize(
    ("log", "failed"),
    [
        ("1/2 Test #1: ops ...***Failed\n[  FAILED  ] Grid.Sum (1 ms)\n[       OK ] Grid.Fill (1 ms)\n", {"ops"}),
        ("1/2 Test #1: ops ...***Failed\n2: [  FAILED  ] Grid.Sum (1 ms)\n", {"ops", "Grid.Sum"}),
        ("1/1 Test #1: ops ...***Failed\n0% tests passed, 1\n[  FAILED  ] Grid.Sum (1 ms)\n", {"ops", "Grid.Sum"}),
        ("1/1 Test #1: Cast.Rounds<pair<int, 2> > ...***Failed\n", {"Cast.Rounds<pair<int, 2> >"}),
        ("[  FAILED  ] Cast/pair<int, 2>.Rounds, where TypeParam = int (0 ms)\n", {"Cast/pair<int, 2>.Rounds"}),
    ],
    ids=["shown only on failure", "shown live", "after ctest", "ctest's typed", "gtest's typed"],
)
def test_a_run_lists_the_results_that_it_would_list_if_they_passed(log, failed):
    results = read_results(log.encode())
    assert (results.failed, results.passed) == (failed, set())

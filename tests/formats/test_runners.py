from dataclasses import replace

import pytest

from mining.diagnosis.diagnose import diagnose
from mining.records import Document, Frame
from tests.formats.reading import findings, functions, only, printed

GTEST = """\
[ RUN      ] Grid.Sums
grid_test.cc:12: Failure
Expected equality of these values:
  sum(grid)
    Which is: 2
grid_test.cc:13: Failure
Failed
[  FAILED  ] Grid.Sums (3 ms)
[ RUN      ] Grid.Fills
[       OK ] Grid.Fills (0 ms)
[ RUN      ] Sizes/Grid.Throws/1
unknown file: Failure
C++ exception with description "no rows" thrown in the test body.
[  FAILED  ] Sizes/Grid.Throws/1, where GetParam() = 8 (0 ms)
[  FAILED  ] 2 tests, listed below:
[  FAILED  ] Grid.Sums
[  FAILED  ] Sizes/Grid.Throws/1, where GetParam() = 8
"""


def causes(text):
    document = Document(origin="test", external_id="1", kind="ci_job", project="tiles", text=text, conclusion="failure")
    return [failure for failure in diagnose(document).failures if failure.role == "cause"]


def test_gtest_gives_a_failure_for_each_assertion():
    sums, next_one, throws = (finding.trace for finding in findings(GTEST))
    assert (sums.test_id, sums.frames) == ("Grid.Sums", (Frame(None, "grid_test.cc", 12),))
    assert sums.message == "Expected equality of these values:\nsum(grid)\nWhich is: 2"
    assert (next_one.test_id, next_one.frames[0].line) == ("Grid.Sums", 13)
    assert (throws.test_id, throws.error_line) == ("Sizes/Grid.Throws/1", 13)


def test_gtest_on_windows_is_no_compiler_error():
    trace = only("[ RUN      ] Grid.Sums\nC:\\src\\grid_test.cc(12): error: Expected: (a) < (b), actual: 2 vs 1")
    assert (trace.format, trace.test_id) == ("gtest", "Grid.Sums")


def test_gtests_closing_list_counts_where_it_is_all_there_is():
    assert only("[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Grid.Sums").test_id == "Grid.Sums"
    assert findings("[  FAILED  ] 0 tests") == []


DASHES, DOTS, EQUALS = (sign * 79 for sign in "-.=")
LONG = "a name that goes on and on and on, until Catch2 has to wrap it at the width of"
CATCH2 = f"""\
{DASHES}
pool grows
  on the device
  twice
{DASHES}
pool_test.cpp:4
{DOTS}

pool_test.cpp:9: FAILED:
  CHECK( size == 4 )
with expansion:
  3 == 4

pool_test.cpp:10: FAILED:
  CHECK( is_open )

{DASHES}
{LONG}
its report
{DASHES}
pool_test.cpp:20
{DOTS}

pool_test.cpp:20: FAILED:
due to unexpected exception with message:
  no device

{EQUALS}
test cases: 8 | 6 passed | 2 failed
assertions: 9 | 6 passed | 3 failed
"""
DOCTEST = f"""\
{EQUALS}
pool_test.cpp:4:
TEST CASE:  pool grows
  on the device

DEEPEST SUBCASE STACK REACHED (DIFFERENT FROM THE CURRENT ONE):
  on the device
  twice

pool_test.cpp:9: ERROR: CHECK( size == 4 ) is NOT correct!
  values: CHECK( 3 == 4 )

pool_test.cpp:10: FATAL ERROR: REQUIRE( is_open ) is NOT correct!

{EQUALS}
pool_test.cpp:20:
TEST CASE:  {LONG} its report

pool_test.cpp:20: ERROR: test case THREW exception: no device

{EQUALS}
[doctest] test cases: 8 | 6 passed | 2 failed | 0 skipped
"""
SECTIONS = [*["pool grows [on the device / twice]"] * 2, f"{LONG} its report"]


@pytest.mark.parametrize("output", [CATCH2, DOCTEST], ids=["catch2", "doctest"])
def test_each_failed_assertion_is_a_cause_in_the_section_above_it(output):
    assert [cause.trace.test_id for cause in causes(output)] == SECTIONS
    assert causes(output)[-1].trace.message.endswith("no device")


def test_an_assertion_with_no_heading_is_in_no_test():
    assert causes(f"{CATCH2}\ngrid_test.cpp:12: FAILED:\n  REQUIRE( sum == 3 )")[-1].trace.test_id is None
    assert not [each for each in findings(f"{EQUALS}\napi.rst:4: ERROR: no title") if each.trace.format == "catch2"]


def test_the_counts_of_a_program_that_ctest_ran_are_held_against_its_own_tests():
    text = CTEST.format(CATCH2)
    document = Document(origin="test", external_id="1", kind="ci_job", project="tiles", text=text, conclusion="failure")
    assert diagnose(document).is_accounted_for
    assert not diagnose(replace(document, text=text.replace("3 failed", "5 failed"))).is_accounted_for


EXAMPLES = """\
File "grid.py", line 3, in grid.total
Failed example:
    total([1])
Expected:
    1
Got:
    0
**********
File "grid.py", line 5, in grid.total
Failed example:
    total([1, 2])
Expected:
    3
Got nothing
**********
File "api.rst", line ?, in default
Failed example:
    fill(9)
Exception raised:
    Traceback (most recent call last):
      File "<doctest default[1]>", line 1, in <module>
        fill(9)
    KeyError: 'rows'
**********
***Test Failed*** 3 failures.
"""


def test_each_of_pythons_failed_examples_is_a_cause():
    found = [(each.trace.test_id, each.trace.error_type, each.trace.error_line) for each in causes(EXAMPLES)]
    assert found == [("grid.total", None, 3), ("grid.total", None, 11), ("default", "KeyError", 23)]


CTEST = "    Start 1: grid\n1/2 Test #1: grid .......***Failed    0.01 sec\n{}    Start 2: fill\n2/2 Test #2: fill .......***Exception: SegFault  0.1 sec\n\nThe following tests FAILED:\n\t  1 - grid (Failed)\n\t  2 - fill (SEGFAULT)\n"


@pytest.mark.parametrize(
    ("output", "tests"),
    [("", ["grid", "fill"]), (GTEST, ["Grid.Sums", "Grid.Sums", "Sizes/Grid.Throws/1", "fill"])],
    ids=["quiet", "shown"],
)
def test_ctest_yields_to_its_tests_own_output(output, tests):
    assert [cause.trace.test_id for cause in causes(CTEST.format(output))] == tests


@pytest.mark.parametrize("name", ["Cast.Rounds<vector<int, pool<int> >>", "Sizes/Mul.Wide/n1  # GetParam() = (1, 2)"])
@pytest.mark.parametrize(
    "log",
    [
        "1/1 Test #1: {0} .....***Failed    0.01 sec\nerror: the grid has no rows\n0% tests passed",
        "    Start 1: {0}\n1: error: the grid has no rows\n1/1 Test #1: {0} .....***Failed    0.01 sec",
    ],
    ids=["on failure", "verbose"],
)
def test_a_ctest_name_may_have_spaces(log, name):
    found = [(cause.trace.test_id, cause.trace.message) for cause in causes(log.format(name))]
    assert found == [(name, "error: the grid has no rows")]


def test_a_typed_gtest_suite_may_be_named_after_its_type():
    name = "Cast/pair<int, 2>.Rounds"
    log = f"[ RUN      ] {name}\nt.cc:2: Failure\nFailed\n[  FAILED  ] {name}, where TypeParam = int (0 ms)\n"
    assert only(log).test_id == name


def test_mocha_reads_its_report_and_not_its_progress():
    trace = only("""
          Grid
            1) sums its cells
            ✓ fills

          1 failing

          1) Grid
               sums its cells:
             AssertionError: expected 2 to equal 3
              at Context.<anonymous> (test/grid.js:12:20)
    """)
    assert (trace.test_id, trace.error_type, trace.error_line) == ("Grid sums its cells", "AssertionError", 9)


def test_nodes_tap():
    trace = printed("node-tap")
    assert (trace.test_id, trace.message) == ("adds tiles", "Expected values to be strictly equal:")


JUNIT = """\
<?xml version="1.0"?>
<testsuites><testsuite name="tiles">
<testcase classname="tests.test_grid" name="test_fills"><system-out>RuntimeError: handled</system-out></testcase>
<testcase classname="tests.test_grid" name="test_sums"><failure message="ValueError: 2 &lt; 3">def test_sums():
&gt;       check(2)
E       ValueError: 2 &lt; 3

tests/test_grid.py:12: ValueError</failure></testcase>
<testcase classname="org.example.GridTest" name="sums"><error type="java.io.IOException"><![CDATA[java.io.IOException: <failure>
\tat org.example.Grid.load(Grid.java:9)]]></error></testcase>
<testcase classname="Grid" name="Fills"><failure message="grid_test.cc:7&#x0A;Value of: full"/><failure message="next"/></testcase>
<testcase name="flaky"><rerun message="TimeoutError: slow"/></testcase>
<!-- <testcase name="commented"><failure/></testcase> -->
</testsuite></testsuites>
"""


def test_junit_reads_each_failure_in_its_own_language():
    found = [
        (each.trace.test_id, each.trace.error_type, each.trace.message, each.trace.error_line, each.severity)
        for each in findings(JUNIT)
    ]
    assert found == [
        ("tests/test_grid.py::test_sums", "ValueError", "2 < 3", 6, "fatal"),
        ("org.example.GridTest.sums", "java.io.IOException", "<failure>", 9, "fatal"),
        ("Grid.Fills", None, "Value of: full", 11, "fatal"),
        ("Grid.Fills", None, "next", 11, "fatal"),
        ("flaky", "TimeoutError", "slow", 12, "handled"),
    ]  # fmt: skip
    assert functions(findings(JUNIT)[0].trace) == ["test_sums"]


def test_junit_and_the_console_give_one_failure():
    console = "___ test_sums ___\n\n    def test_sums():\n>       check(2)\nE       ValueError: 2 < 3\n\ntests/test_grid.py:12: ValueError\n"
    summary = "=== short test summary info ===\nFAILED tests/test_grid.py::test_sums - ValueError: 2 < 3\n=== 1 failed in 0.1s ===\n"
    assert causes(JUNIT)[0].signature == causes(console)[0].signature
    assert [cause.repeats for cause in causes(console + summary + JUNIT) if "test_sums" in cause.trace.test_id] == [2]


def test_junit_that_was_cut_off_or_is_malformed():
    trace = only('<testsuite><testcase name="a & b"><failure>rows < 0 && cut he')
    assert (trace.test_id, trace.message) == ("a & b", "rows < 0 && cut he")


def test_junit_never_resolves_entities(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    text = f'<!DOCTYPE t [<!ENTITY x SYSTEM "{secret.as_uri()}"><!ENTITY y "more">]>\n<testsuite><testcase name="a"><failure>&x; &y;</failure></testcase></testsuite>'
    assert only(text).message == "&x; &y;"


def test_a_log_goes_on_after_an_embedded_report():
    assert [each.trace.format for each in findings(JUNIT + "free(): invalid pointer\n")][-2:] == ["junit", "glibc"]

"""Errors that no pattern knows are found by where they stand. In unknown_errors.txt, "»" marks the line that says why."""

from pathlib import Path

import pytest

from tests.extraction.reading import job, primary, traceback
from tests.extraction.test_choosing import GOING_ON
from tests.formats.test_telling_lines import github

TEXT = Path(__file__).with_name("unknown_errors.txt").read_text(encoding="utf-8")
LOGS = dict(part.split("\n", 1) for part in TEXT.split("@@@ ")[1:])


@pytest.mark.parametrize("name", LOGS)
def test_the_primary_failure_is_the_line_that_says_why(name):
    log = GOING_ON + LOGS[name]
    failure = primary(job(log.replace("»", "")))
    assert log.split("\n")[failure.trace.error_line - 1].startswith("»")
    assert failure.confidence != "status_only" or name.startswith(("signal", "no last words"))


@pytest.mark.parametrize("last", ["Loaded the last shard", "Removing the old files", "End of the run", "rows=4 cols=9"])
def test_progress_is_no_reason_for_an_exit(last):
    assert primary(job(github(("./train", GOING_ON + last, 1)))).identity.category == "unexplained"


def test_a_retried_error_stands_if_no_try_works():
    tries = "error: the mirror sent no index\nRetrying in 5 s\n" * 2 + "error: the mirror sent no index\nCleaning up"
    assert primary(job(github(("./fetch", tries, 1)))).trace.message == "error: the mirror sent no index"


def test_what_a_tool_lists_as_failed_is_of_high_confidence():
    assert primary(job(github(("./test", "Failed tests:\n  sums its cells", 1)))).confidence == "high"


def test_the_signal_is_a_victim_of_the_last_words():
    diagnosis = job(LOGS["last words: kokkos"].replace("»", ""))
    assert [each.role for each in diagnosis.failures if each.trace.message == "Aborted"] == ["victim"]


def test_a_guess_is_of_low_confidence_and_accounts_for_nothing():
    diagnosis = job(github(("./train", GOING_ON + "the palette has only 3 colours", 1)))
    assert (primary(diagnosis).confidence, diagnosis.is_accounted_for) == ("low", False)


def test_a_complaint_that_every_case_makes_does_not_explain_an_abort():
    cases = "".join(f"POOL(rows={rows}): not supported here\n" for rows in range(9))
    assert primary(job(cases + "/src/pool.cpp:7: GGML_ASSERT(false) failed\n")).trace.format == "ggml"


@pytest.mark.parametrize("error", [traceback("KeyError: 'a'"), "error: the index has no closing bracket\n"])
@pytest.mark.parametrize("between", [30, 250])
def test_an_error_that_only_more_output_follows_may_have_failed(error, between):
    output = error + "".join(GOING_ON.splitlines(keepends=True)[:between]) + traceback("OSError: no runtime", "start")
    first = job(github(("./ci", output, 1))).failures[0]
    assert (first.role, first.may_have_failed) == ("survived", True)


@pytest.mark.parametrize(
    ("earlier", "failed"),
    [
        (traceback("KeyError: 'a'"), ""),
        ("", "[WARNING] KeyError: 'a'\n"),
        ("", "tests/test_pool.py::test_limit\n" + traceback("KeyError: 'a'") + "PASSED\n"),
    ],
    ids=["its step passed", "a warning", "its test passed"],
)
def test_an_error_is_proven_survived_by_what_the_log_says_of_it(earlier, failed):
    log = github(("./setup", earlier, 0), ("./ci", failed + GOING_ON + traceback("OSError: no runtime", "start"), 1))
    assert [each.may_have_failed for each in job(log).failures if each.role == "survived"] == [False]


def test_gtests_count_is_no_second_cause():
    log = "[ RUN      ] Grid.Sum\ngrid_test.cc:12: Failure\nValue of: rows\n[  FAILED  ] Grid.Sum (1 ms)\n"
    log += "[==========] 1 test ran.\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Grid.Sum\n"
    assert [each.role for each in job(github(("./test", log, 1))).failures].count("cause") == 1


@pytest.mark.parametrize(("listed", "is_its_own"), [("app.py", True), ("other_app.py", False)])
def test_a_traceback_explains_the_program_that_a_later_table_lists_as_failed(listed, is_its_own):
    stack = 'Traceback (most recent call last):\n  File "/t/app.py", line 3, in run\n    get()\nKeyError: 7\n'
    failure = primary(job(github(("./all", f"{stack}{GOING_ON}{listed} | ✖ Failed | 2 s", 1))))
    assert (failure.trace.error_type == "KeyError") == is_its_own


def test_an_error_line_among_passed_tests_may_still_have_failed():
    log = "error: the pool has lost its second peer\nreconnects ... ok\nsums its cells ... FAIL"
    first, second = job(github(("./test", log, 1))).failures[:2]
    assert (first.may_have_failed, second.is_primary) == (True, True)

import pytest

from mining.outline.brackets import BRACKETS, bracketed
from mining.outline.steps import Steps
from mining.text.lines import read_log
from tests.extraction.reading import job, primary, traceback
from tests.extraction.test_choosing import ctest
from tests.formats.test_telling_lines import github, travis

START = "==== test session starts ====\n"
FAILURE = "==== FAILURES ====\n____ test_b ____\nE   ValueError: bad\n==== short test summary info ====\nFAILED b.py::test_b\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (travis(("a", "one", 0), ("b", "two", 2), ("c", "three", 1)), {"b": "two", "c": "three"}),
        (travis(("case x in\n*) error ;;\nesac", "one", 1)), {"case x in": "one"}),
        ("travis_time:start:1\r$ a\none\nNo output has been received in the last 10m0s\n", {"a": "one"}),
        ("travis_time:start:1\r$ a\none\ntravis_time:end:1\ntravis_time:start:2\r$ b\ntwo\nthree", {"b": "two"}),
        (github(("a", "one", 0), ("b", "two", 1), ("c", "three", 0)), {"b": "two"}),
        ("one\n##[error]Process completed with exit code 1.\n", {"": "one"}),
        ("##[section]Starting: a\none\n##[section]Starting: b\ntwo\n##[error]Bash exited with code '1'.\n", {"b": "two"}),
        ("section_start:1:step_script\n$ a\none\n$ b\ntwo\nsection_end:2:step_script\nthree\nERROR: Job failed: exit code 1\n", {"b": "two"}),
        ("~~~ Preparing\none\n~~~ Running commands\ntwo\n🚨 Error: The command exited with status 1\n", {"": "two"}),
        ("one\ntwo\n", {}),
    ],
    ids=["travis", "long command", "stalled", "exit", "github", "excerpt", "azure", "gitlab", "buildkite", "unmarked"],
)  # fmt: skip
def test_failed_steps(text, said):
    lines = read_log(text)
    assert {step.name: lines.at(step.first).text for step in Steps(lines).failed if step.last > step.first} == said


@pytest.mark.parametrize("bracket", BRACKETS, ids=lambda bracket: bracket.name)
def test_each_brackets_example_gives_its_span(bracket):
    spans = bracketed(read_log(bracket.example))[bracket.kind]
    assert [span.result for span in spans if span.first == 1] == [bracket.example_result]


@pytest.mark.parametrize(
    ("log", "progress"),
    [
        (f"{START}a.py ..s\nb.py F\nc.py ss\n{FAILURE}==== 1 failed, 2 passed in 1.0s ====", ("test", True, ("a.py", "b.py"))),
        (f"{START}a.py ..\nb.py F\n{FAILURE}==== xdist: maximum crashed workers reached: 8 ====\n==== 1 failed in 1.0s ====", ("test", False, ("a.py",))),
        (f"{START}a.py ..\nb.py F\n{FAILURE}!!!! stopping after 1 failures !!!!\n==== 1 failed in 1.0s ====", ("test", False, ("a.py",))),
        (f"{START}a.py::test_a PASSED\nb.py::test_b SKIPPED\nc.py::test_c PASSED\nd.py::test_d ", ("test", False, ("a.py", "c.py"))),
        (f"{START}a.py ..\nb.py .. [ 10%]\n.F. [ 20%]\nc.py ..\nFatal Python error: Aborted", ("test", False, ("a.py",))),
        (f"{START}==== ERRORS ====\n____ ERROR collecting a.py ____\nE   ImportError: no kiln\n!!!! Interrupted: 1 error during collection !!!!\n==== 1 error in 0.1s ====", ("collection", False, None)),
        (ctest(("grid", "   Passed", ""), ("fill", "***Failed", "NORM: NMSE = 0.4 > 0.1 FAIL\n"), ("load", "***Failed", "error: the grid has no rows\n"), ("sum", "***Not Run", ""), ("pool", "***Timeout", "")), ("test", True, ("grid", "fill"))),
        ("a.cu:3:1: error: unknown type name 'half'\n", ("build", None, None)),
        ("[ 17%] Building CXX object a.cpp.o\n[ 18%] Building CXX object b.cpp.o\n", ("build", None, None)),
        (ctest(("grid", "   Passed", "")) + "[3/90] Building CXX object a.cpp.o\n", ("test", False, ("grid",))),
        ("ERROR: Could not find a version that satisfies the requirement kiln\n", ("setup", None, None)),
        (traceback("ValueError: bad shape"), (None, None, None)),
    ],
    ids=["whole", "workers crashed", "stopped early", "killed", "died before its report", "collection", "ctest", "build", "cut in a build", "cut in a second build", "setup", "unknown"],
)  # fmt: skip
def test_how_far_the_job_got(log, progress):
    diagnosis = job(log)
    assert (diagnosis.stage_reached, diagnosis.tests_finished, diagnosis.suites_ran) == progress


def test_a_failure_names_its_suite_as_the_job_lists_it():
    assert primary(job(f"{START}b.py F\n{FAILURE}==== 1 failed in 1.0s ====")).suite == "b.py"
    assert primary(job(ctest(("fill", "***Timeout", "error: the grid has no rows\n")))).suite == "fill"

"""A log that is said to have passed gives exit code 0 in a verdict, so doubt must not read as a pass."""

import pytest

from mining.assets import knowledge
from mining.diagnosis.diagnose import diagnose
from mining.diagnosis.passes import PASSES
from mining.records import Document
from tests.extraction.reading import job, roles, traceback
from tests.extraction.test_choosing import GOING_ON

GREEN = "=== test session starts ===\ntests/test_a.py ... [100%]\n=== 3 passed in 1.20s ===\n"
FINDING = "kiln/a.py:4:80: E501 line too long (91 > 79 characters)\n"
HANDLED = traceback("ModuleNotFoundError: No module named 'pynvml'")
AZURE = "##[section]Starting: Initialize job\n{}##[section]Finishing: Check\n##[section]Finishing: Finalize Job\n"
BUILDKITE = "~~~ Running commands\n{}~~~ Running global pre-exit hook\n"


@pytest.mark.parametrize(
    ("log", "conclusion"),
    [
        (GREEN, "success"),
        ("Success: no issues found in 9 source files\n", "success"),
        (f"{GREEN}+ flake8\n{FINDING}", "failure"),
        (FINDING + GREEN, None),
        (f"{GREEN}+ ./check.sh\nThese files are missing a header:\n  src/a.cu\n", None),
        (AZURE.format(HANDLED), "success"),
        (AZURE.format("##[error]Bash exited with code '1'.\n"), "failure"),
        (BUILDKITE.format(HANDLED), "success"),
        (BUILDKITE.format(f"{GREEN}🚨 Error: The command exited with status 1\n"), "failure"),
    ],
)
def test_a_log_decides_only_where_it_is_clear(log, conclusion):
    assert job(log, conclusion=None).conclusion == conclusion


# Each is a run that went well, with a place for what it printed.
RUNS = {entry["name"][:10]: entry["example"] for entries in knowledge(PASSES).values() for entry in entries}
ERRORS = (
    HANDLED,
    "grid.cpp:14:9: error: 'rows' was not declared in this scope\n",
    "FAILED t.py::test_b - KeyError: 'a'\n=== 1 failed in 1.00s ===\n",
    f"=== test session starts ===\n{HANDLED}",
    f"+ python -m unittest\n{HANDLED}+ ./next\n",
    "ERROR: the symbol tile_sum was removed\n",
    "cp: cannot stat 'tiles.so': No such file or directory\n",
    "./ci.sh: line 9:  4242 Killed      ./bench\n",
    "step generate: exit code 2\n",
)


@pytest.mark.parametrize("ending", [*RUNS.values(), "docs ended with exit code 0\n", "Result: PASS\n", "Done.\n"])
def test_a_good_ending_does_not_vouch_for_an_error_outside_its_run(ending):
    green = ending.format("")
    assert job(GOING_ON + green, conclusion=None).conclusion == "success"
    for error in ERRORS:
        for log in (error + green, error + GOING_ON + green, green + error):
            assert job(log, conclusion=None).conclusion != "success", log


@pytest.mark.parametrize("tool", RUNS)
def test_a_run_that_went_well_vouches_for_what_it_printed(tool):
    log = "starting\n" + RUNS[tool].format(HANDLED + "ERROR: the grid is refused, as the test expects\n")
    assert job(log, conclusion=None).conclusion == "success"


@pytest.mark.parametrize(
    "handled",
    [
        "WARNING: ConnectionError: reset. Retrying in 2 s\n",
        "curl: (7) Failed to connect to port 80\nwaiting for the server\nThe server is ready\n",
        "+ kill -9 4242\n./ci.sh: line 9:  4242 Killed      ./serve\n",
    ],
)
def test_an_error_that_was_handled_leaves_a_pass(handled):
    assert job(handled + GREEN, conclusion=None).conclusion == "success"


def test_a_log_in_doubt_blames_no_error_and_says_which_is_open():
    diagnosis = job(HANDLED + GREEN, conclusion=None)
    assert (diagnosis.conclusion, roles(diagnosis)) == (None, [(4, "survived")])
    assert diagnosis.unaccounted == "nothing shows that the error on line 4 was handled"


@pytest.mark.parametrize(
    ("log", "log_status"),
    [
        (f"Current runner version: '2.317.0'\n##[group]Run pytest\n{GREEN}", None),
        (f"Running with gitlab-runner 17.0.0\n{GREEN}", None),
        (RUNS["CTest"].format("") + "##[group]Run ./bench\nwarming up\n", None),
        ("starting\n[INFO] Scanning for projects...\nTests run: 4, Failures: 0, Errors: 0\n", None),
        (AZURE.format(""), "cut"),
        (f"##[group]Run pytest\n{GREEN}Post job cleanup.\nCleaning up orphan processes\n", None),
        ("Post job cleanup.\nCache saved successfully\nCleaning up orphan processes\n", None),
        (f"{GREEN}~~~ Running global pre-exit hook\n", None),
    ],
)
def test_part_of_a_log_shows_no_pass(log, log_status):
    document = Document(origin="t", external_id="1", kind="ci_job", project="p", text=log, log_status=log_status)
    assert diagnose(document).unaccounted == "the log does not show the whole job"


def test_the_verdict_of_a_job_that_this_one_started_is_not_its_own():
    assert job(f"Finished: SUCCESS\n{HANDLED}ERROR: Job failed: exit code 1\n", conclusion=None).conclusion == "failure"

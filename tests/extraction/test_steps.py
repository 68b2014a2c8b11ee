"""The primary failure is in the first failed step."""

from datetime import UTC, datetime

import pytest

from mining.assets import knowledge
from mining.diagnosis.diagnose import diagnose
from mining.outline.steps import STEPS
from mining.patterns import compiled
from mining.records import Document, Step
from tests.extraction.reading import job, primary, traceback
from tests.extraction.test_choosing import causes
from tests.extraction.test_diagnosis import pytest_run
from tests.formats.test_telling_lines import github

SUMMARY = ("python summary.py", traceback("ModuleNotFoundError: No module named 'tabulate'"), 1)
EARLIER = pytest_run(("test_a", "KeyError: 'a'")), traceback("RuntimeError: CUDA error: an illegal memory access")
START = datetime(2026, 3, 2, 10, tzinfo=UTC).timestamp()


def with_steps(text, *steps):
    return diagnose(
        Document(origin="t", external_id="1", kind="ci_job", project="p", text=text, conclusion="failure", steps=steps)
    )


def stamped(*outputs):
    """Each output is printed in a second of its own."""
    return "".join(f"2026-03-02T10:00:0{n}.5Z {line}\n" for n, each in enumerate(outputs) for line in each.splitlines())


def test_a_later_step_is_a_cause_but_never_the_primary_one():
    diagnosis = job(github(("./install", "could not reach the mirror", 1), SUMMARY))
    assert primary(diagnosis).trace.message == "could not reach the mirror"
    assert (len(causes(diagnosis)), diagnosis.is_accounted_for) == (2, True)


def test_a_first_step_that_gives_no_reason_is_unexplained():
    diagnosis = job(github(("./prepare", "preparing the workspace", 1), SUMMARY))
    assert (primary(diagnosis).identity.category, primary(diagnosis).step) == ("unexplained", "./prepare")
    assert diagnosis.unaccounted == 'the step "./prepare" failed and does not say why'


def after_a_passed_step(output, script):
    echo = f"##[group]Run {script.splitlines()[0]}\n{script}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n"
    return job(github(("./ci || true", output, 0)) + echo + "##[error]Process completed with exit code 1.\n")


@pytest.mark.parametrize("output", EARLIER, ids=["test", "GPU error"])
@pytest.mark.parametrize(
    "script",
    ["./gate", "exit 1", "python check_test_results.py", 'if [ "failure" != success ]; then\n  exit 1\nfi'],
)
def test_a_gate_fails_on_the_results_of_an_earlier_step(output, script):
    assert primary(after_a_passed_step(output, script)).step == "./ci || true"


@pytest.mark.parametrize("output", EARLIER, ids=["test", "GPU error"])
@pytest.mark.parametrize(
    "script",
    ["./build-wheel", "git diff --quiet || exit 1", "if [ ! -f dist/a.whl ]; then\n  exit 1\nfi", "./propagate"],
)
def test_no_earlier_step_explains_a_silent_step_that_does_work(output, script):
    diagnosis = after_a_passed_step(output, script)
    assert (primary(diagnosis).identity.category, diagnosis.is_accounted_for) == ("unexplained", False)


@pytest.mark.parametrize(
    "afterword",
    [
        "##[error]Executing the custom container implementation failed. Please contact your administrator.",
        "##[error]The pod was recycled; ask the cluster's keepers if this goes on",
        "##[error]The runner has received a shutdown signal.",
    ],
)
def test_what_the_runner_says_after_a_step_has_ended_does_not_explain_it(afterword):
    diagnosis = job(github(("./check", "spelling.........Failed", 1)) + afterword)
    assert causes(diagnosis) == [(None, "spelling.........Failed")]


def test_a_script_that_annotates_an_error_and_passes_has_not_failed():
    passed = "##[group]Run ./advise\nshell: bash\n##[endgroup]\n##[error]the cache is cold\n"
    assert causes(job(passed + github(SUMMARY))) == [(None, "No module named 'tabulate'")]


@pytest.mark.parametrize("is_timed", [True, False])
def test_the_service_says_which_step_was_allowed_to_fail_and_names_the_other(is_timed):
    log = stamped(github(("./probe", "error: no second card", 1)), github(SUMMARY))
    times = (START, START + 1) if is_timed else (None, None)
    diagnosis = with_steps(log, Step("Run ./probe", "success", times[0]), Step("Summarise", "failure", times[1]))
    assert (causes(diagnosis), primary(diagnosis).step) == ([(None, "No module named 'tabulate'")], "Summarise")


def test_a_log_that_marks_no_steps_is_divided_by_their_times():
    log = stamped(traceback("OSError: no cache"), "", "error: the grid has no rows", "", traceback("KeyError: 'a'"))
    steps = Step("Restore", "success", START), Step("Test", "failure", START + 2), Step("Tidy", "success", START + 3)
    assert causes(with_steps(log, *steps)) == [(None, "error: the grid has no rows")]


def test_a_failed_step_that_the_log_does_not_show_is_not_accounted_for():
    diagnosis = with_steps(github(SUMMARY), Step("Summarise", "failure"), Step("Upload", "failure"))
    assert diagnosis.unaccounted == "2 steps failed, and the log shows 1"


@pytest.mark.parametrize("entry", knowledge(STEPS)["runners"], ids=lambda entry: entry["example"][:20])
def test_the_runner_is_read_from_the_log(entry):
    assert job(f"starting\n{entry['example']}\n").runner == "gpu-7"


def test_a_machine_that_serves_one_job_has_no_name():
    assert job("Runner name: 'GitHub Actions 12'\n").runner is None


def test_each_mark_matches_its_example():
    assert all(compiled(mark["pattern"]).search(mark["example"]) for mark in knowledge(STEPS)["marks"].values())

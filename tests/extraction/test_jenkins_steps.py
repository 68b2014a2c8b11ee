"""What a Jenkins pipeline does after its failed stage never explains that stage."""

import pytest

from tests.extraction.reading import job, primary, traceback

STAGE = "[Pipeline] { (Check)\n+ ./check.sh\nerror: the index has no closing bracket\n[Pipeline] }\n"
POST = f"[Pipeline] {{ (Declarative: Post Actions)\n+ python summary.py\n{traceback('OSError: no results')}"
END = "[Pipeline] End of Pipeline\nERROR: script returned exit code 1\nFinished: FAILURE\n"


@pytest.mark.parametrize(("ending", "causes"), [("", 1), ("Error when executing always post condition:\n", 2)])
def test_a_post_action_is_a_later_step(ending, causes):
    diagnosis = job(STAGE + POST + ending + END)
    assert primary(diagnosis).trace.error_line == 3
    assert sum(failure.role == "cause" for failure in diagnosis.failures) == causes


def test_a_branch_that_skips_its_stages_does_not_end_the_others():
    skipped = 'Stage "Upload" skipped due to earlier failure(s)\n'
    diagnosis = job(f"{STAGE}{skipped}+ python t.py\n{traceback('OSError: no device')}[Pipeline] // parallel\n{END}")
    assert "no device" in [failure.trace.message for failure in diagnosis.failures if failure.role == "cause"]

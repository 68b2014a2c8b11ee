"""A log that is said to have passed gives exit code 0 in a verdict, so doubt must not read as a pass."""

import pytest

from tests.extraction.reading import job, traceback

GREEN = "=== test session starts ===\ntests/test_a.py ... [100%]\n=== 3 passed in 1.20s ===\n"
FINDING = "kiln/a.py:4:80: E501 line too long (91 > 79 characters)\n"
HANDLED = traceback("ModuleNotFoundError: No module named 'pynvml'")
AZURE = "##[section]Starting: Check\n{}##[section]Finishing: Check\n##[section]Finishing: Finalize Job\n"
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

"""Whatever else fails in an excused job ends its excuse."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.made_up import ILLEGAL_ACCESS, traceback
from tests.verdicts.history import at, mined, trunk
from tests.verdicts.logs import compiled, no_host, no_package, pytest_log, step, typed

TEST = {"test_sum": "AssertionError: sums differ"}
UNDECLARED = "'glaze' was not declared in this scope"
KNOWN = {
    "test": step("pytest", pytest_log(TEST)),
    "compiler": compiled(UNDECLARED),
    "types": typed("a.py:3"),
    "package": no_package("2.8.0"),
    "network": no_host("cache-1"),
}
# The last commit has it, or it comes and goes.
PROJECTS = {name: trunk("unit", range(1, 5), [2, 3, 4], log) for name, log in KNOWN.items()}
PROJECTS["flake"] = trunk("unit", range(1, 9), [2, 4, 6], KNOWN["test"])
KNOWN["flake"] = KNOWN["test"]


def after_an_error(error, ending):
    """The script goes on after it, and then fails as the trunk does."""
    return step("./ci.sh", error, *(f"copied tile {number}" for number in range(30)), ending)


PROBE = "error: the probe found no second device"
ENDINGS = {"then tests": pytest_log(TEST), "then a traceback": traceback("OSError: no runtime", "start")}
PROJECTS |= {name: trunk("unit", range(1, 5), [2, 3, 4], after_an_error(PROBE, end)) for name, end in ENDINGS.items()}

names = st.from_regex(r"[a-z]{3,8}_[a-z]{2,5}", fullmatch=True)
errors = st.sampled_from([TEST["test_sum"], ILLEGAL_ACCESS, "KeyError: 'axis'", "OSError: [Errno 28] No space left"])


def further_steps(name, error):
    return [
        step(f"python {name}.py", traceback(error, name)),
        step(f"./{name}.sh", "working"),
        step("black --check .", f"would reformat kiln/{name}.py", "", "1 file would be reformatted."),
        step(f"pytest {name}", pytest_log({f"test_{name}": error})),
        compiled(UNDECLARED, file=f"{name}.cpp"),
        typed(f"{name}.py:3"),
        no_package("2.9.1"),
        no_host(name.replace("_", "-")),
    ]


def in_the_same_step(project, name, error):
    tests = [step("pytest", pytest_log(TEST | {f"test_{name}": error})), KNOWN["test"].replace("1 failed", "2 failed")]
    return {
        "test": tests,
        "flake": tests,
        "compiler": [compiled(UNDECLARED, f"'{name}' does not name a type"), compiled(UNDECLARED, UNDECLARED)],
        "types": [typed("a.py:3", "a.py:8"), typed(f"{name}.py:3", "a.py:3")],
    }.get(project, [])


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    with mined(tmp_path_factory.mktemp("further"), PROJECTS) as lake:
        yield lake


@pytest.mark.parametrize("project", KNOWN)
def test_the_known_failure_alone_is_excused(lake, project):
    assert lake.judge(KNOWN[project], project=project, job="unit", at=at(9)).answer == "excused"


@pytest.mark.parametrize(
    ("error", "is_excused"),
    [
        (PROBE, True),
        (traceback("ValueError: no such axis", "export"), False),
        ("error: the index has no closing bracket", False),
    ],
)
@pytest.mark.parametrize("project", ENDINGS)
def test_an_error_that_the_job_only_went_on_after_needs_a_witness_too(lake, project, error, is_excused):
    answer = lake.judge(after_an_error(error, ENDINGS[project]), project=project, job="unit", at=at(9)).answer
    assert (answer == "excused") == is_excused


@settings(max_examples=50)
@given(st.data(), st.sampled_from(list(KNOWN)), names, errors)
def test_any_further_failure_ends_the_excuse(lake, data, project, name, error):
    known, steps = KNOWN[project], further_steps(name, error)
    logs = [
        *in_the_same_step(project, name, error) * 4,
        *(known + one for one in steps),
        *(one + known for one in steps),
    ]
    log = data.draw(st.sampled_from(logs))
    assert lake.judge(log, project=project, job="unit", at=at(9)).answer in ("new", "unknown")

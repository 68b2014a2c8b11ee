"""When two failures are one error, and which files an error comes from."""

import re

import pytest

from mining.assets import knowledge
from mining.verdicts.errors import ChangedPaths, causes_in, details_in, steady

DETAILS = [entry for entries in knowledge("verdicts/data/details.toml").values() for entry in entries]


def row(failure_id="1", **fields):
    empty = dict.fromkeys(
        ("cause_failure_id", "error_type", "test_id", "step", "stage", "suite", "confidence", "frames")
    )
    stated = {
        "role": "cause",
        "family_id": "f",
        "title": "",
        "template": "",
        "message": "",
        "category": "exception",
        "format": "exception",
    }
    counts = {"failure_id": failure_id, "error_line": 1, "repeats": 1, "is_gpu": False, "has_call_site": False}
    return empty | stated | counts | fields


@pytest.mark.parametrize(("pattern", "example", "found"), DETAILS)
def test_each_detail_is_found_in_its_example(pattern, example, found):
    assert re.findall(pattern, example) == [found]


@pytest.mark.parametrize(
    "message",
    [
        "CUDA out of memory. Tried to allocate 2.00 GiB of 79.15 GiB",
        "Greatest absolute difference: 0.0312 at index (3, 1) (up to 1e-05 allowed)",
        "[MUL_MAT] NMSE = 0.00213 > 0.000500000",
        "accuracy=0.71, threshold=0.75, took:12.5 s",
        "assert loss <= 0.731",
        "Connection closed by peer [10.0.3.17]:29500",
        "module 'scipy.io' has no attribute 'load'",
    ],
)
def test_what_differs_from_run_to_run_is_no_detail(message):
    assert details_in(message) <= {"scipy.io"}


@pytest.mark.parametrize(
    ("fields", "changed", "is_touched"),
    [
        ({"frames": ["scan (/home/ci/work/kiln/kiln/ops.py:7)"]}, "kiln/ops.py", True),
        ({"frames": ["scan (/venv/site-packages/kiln/ops.py:7)"]}, "python/kiln/ops.py", True),
        ({"frames": ["scan (/venv/site-packages/torch/ops.py:7)"]}, "kiln/ops.py", False),
        ({"frames": ["scan (/venv/site-packages/torch/setup.py:7)"]}, "setup.py", False),
        ({"frames": ["../src/fire.cpp:41"]}, "src/fire.cpp", True),
        ({"frames": ["D:\\a\\kiln\\src\\fire.cpp:41"]}, "src/fire.cpp", True),
        ({"frames": ["glaze (Kiln.java:12)"]}, "src/main/java/Kiln.java", True),
        ({"test_id": "tests/test_ops.py::test_sum[a/b]"}, "tests/test_ops.py", True),
        ({"test_id": "tests.test_ops.Sums.test_sum"}, "tests/test_ops.py", True),
        ({"test_id": "test-rope"}, "tests/test-rope.cpp", True),
        ({"test_id": "test-rope"}, "src/rope.cpp", False),
        ({"message": "would reformat kiln/ops.py"}, "kiln/ops.py", True),
    ],
)
def test_a_changed_path_is_known_however_the_log_writes_it(fields, changed, is_touched):
    (cause,) = causes_in([row(**fields)], None)
    assert ChangedPaths(["README.md", changed]).touching(cause) == (changed if is_touched else None)


def test_a_victim_is_judged_by_itself_unless_its_cause_ended_the_process():
    def victim_of(**cause):
        victim = row("2", role="victim", cause_failure_id="1", test_id="test_b", template="it broke")
        return causes_in([row(test_id="test_a", **cause), victim], "test")

    assert [cause.test_id for cause in victim_of()] == ["test_a", "test_b"]
    (poisoned,) = victim_of(is_gpu=True)
    assert [error.words for error in poisoned.followers] == ["it broke"]


@pytest.mark.parametrize("parameter", ["<function f at 0x7f44c7136{}>", "<Kernel object at...7101{}>"])
def test_an_address_in_a_parameter_makes_no_other_test(parameter):
    assert steady(f"test_sum[{parameter.format('5c0')}]") == steady(f"test_sum[{parameter.format('a80')}]")

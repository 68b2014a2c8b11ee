import pytest

from mining.diagnosis.diagnose import diagnose
from mining.records import Document

ERROR = 'Traceback (most recent call last):\n  File "/w/fit.py", line 3, in <module>\n    fit()\nKeyError: 1\n'


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ("[nightly] Command: bench.sh --model=kiln\n", "bench.sh --model=kiln"),
        ("+ pip install .\n+ SEED=1 python fit.py\n+ tee fit.log\n", "SEED=1 python fit.py"),
        ("##[group]Run pytest -x tests\n##[endgroup]\n", "pytest -x tests"),
        ("$ make check\n", "make check"),
        ("+ python prepare.py\n+ upload results\n", None),
        ("##[group]Run make\n##[endgroup]\n##[group]Run actions/cache@v4\n##[endgroup]\n", None),
        ("$ python fit.py \\\n", None),
    ],
)
def test_a_failure_is_reproduced_by_the_command_that_was_running(before, command):
    text = f"{before}{ERROR}+ python report.py\n"
    job = Document(origin="test", external_id="1", kind="ci_job", project="kiln", conclusion="failure", text=text)
    assert [failure.repro_command for failure in diagnose(job).failures if failure.is_primary] == [command]

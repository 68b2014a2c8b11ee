"""A log with no conclusion beside it is a pass only if it says so."""

import pytest

from mining.diagnosis.diagnose import diagnose
from tests.files.reading import TRACEBACK, read, write

START = "2025-03-04 10:20:30 starting\n2025-03-04 10:20:31 loading weights\n2025-03-04 10:20:32 step 1\n"
PASSES = ["===== 5 passed in 1.20s =====", "Finished: SUCCESS", "[  PASSED  ] 3 tests.", "exit code 0", "Done."]


def guessed(tmp_path, content):
    (job,) = read(write(tmp_path / "run.log", content)).documents
    assert job.kind == "ci_job"
    return diagnose(job).conclusion


def test_a_log_that_just_stops_has_no_result(tmp_path):
    assert guessed(tmp_path, START) is None


def test_a_last_word_does_not_outweigh_an_error_or_an_exit_code(tmp_path):
    cleaning = "removing a folder\n" * 20
    assert guessed(tmp_path, f"{START}error: 8 devices were asked for\n{cleaning}Done.\n") != "success"
    assert guessed(tmp_path, START + '{"task":2,"exitcode":1}\n{"name":"done"}\n') == "failure"


@pytest.mark.parametrize("ending", PASSES)
def test_a_log_that_says_it_went_well_is_a_pass(tmp_path, ending):
    assert guessed(tmp_path, f"{START}{ending}\n".encode("utf-16")) == "success"


@pytest.mark.parametrize("ending", ["step 2", *PASSES])
@pytest.mark.parametrize("padding", ["", " "])
def test_utf_16_with_8_bit_text_appended_is_no_pass(tmp_path, ending, padding):
    assert guessed(tmp_path, f"{START}{ending}\n".encode("utf-16") + f"{TRACEBACK}{padding}".encode()) is None

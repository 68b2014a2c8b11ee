"""Harmless errors before the reason, and the errors of cleaning up after it. "»" marks the line that says why."""

import pytest

from tests.extraction.reading import job, primary, traceback
from tests.formats.test_telling_lines import github

HARMLESS = "fatal: not a git repository\n" + "".join(f" step {number} | loss 2.{number}\n" for number in range(50))
TORCHRUN = """\
E0302 10:05:04.112000 77 api.py:869] failed (exitcode: 1) local_rank: 3 (pid: 104) of binary: python
Traceback (most recent call last):
  File "/venv/torch/distributed/launcher/api.py", line 269, in launch_agent
    raise ChildFailedError(
torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
============================================================
train.py FAILED
------------------------------------------------------------
Failures:
  <NO_OTHER_FAILURES>
------------------------------------------------------------
Root Cause (first observed failure):
[0]:
  exitcode  : 1 (pid: 104)
============================================================"""
RULE = "-" * 60
NO_OUTPUT = (
    'Traceback (most recent call last):\n  File "/w/compare.py", line 9, in <module>\n    open("out.nc")\n'
    "FileNotFoundError: [Errno 2] No such file or directory: 'out.nc'"
)
ENDINGS = {
    "last words": "»the palette has only 3 colours",
    "a rank's last words": f"»[rank3]: the loss scale is already at its minimum\n{TORCHRUN}",
    "a crash": "»./ci.sh: line 4:   311 Segmentation fault      (core dumped) ./tile",
    "a status of Windows": "»tile.exe exited with code -1073741515",
    "an error after a status": "the step failed\n»error: the palette is empty",
    "an echoed clean-up": "»the palette has only 3 colours\n+ docker rm kiln\nError response from daemon: it is busy",
    "a clean-up's own words": "»the palette has only 3 colours\nTearing down\nrm: cannot remove 'out': it is busy",
    "missing output": f"»ERROR: Lost atoms: 12 of 80\n{RULE}\nMPI_ABORT was invoked on rank 0\n{NO_OUTPUT}",
    "a wait": 'error: timed out waiting for the condition\n»time=10:00 level=fatal msg="the store is empty"',
    "a warning's label": "»error: the palette is empty\n"
    + "copied a tile\n" * 30
    + "Warning: Failed to fetch the index",
    "start-up noise": "E0302 10:00:01.1 7 cuda_fft.cc:4] Unable to register cuFFT factory: twice\n"
    "»error: the palette is empty",
    "a probe": "/usr/bin/ld: cannot find -laio: No such file\ncollect2: error: ld returned 1 exit status\n"
    + "copied a tile\n" * 30
    + "»error: the palette is empty",
    "Spack": "1 error found in build log:\n     89    checking for hipcc\n»  >> 90    configure: error: no tiles.h",
    "a tool that fails by number": "»error: the graph has too many nodes\n"
    + traceback("RuntimeError: tile-cc failed with 70"),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_the_reason_beats_the_noise_around_it(name):
    log = github(("./ci", HARMLESS + ENDINGS[name], 1))
    assert log.split("\n")[primary(job(log.replace("»", ""))).trace.error_line - 1].startswith("»")


def test_an_early_error_stands_if_nothing_else_is_said():
    assert primary(job(github(("./ci", HARMLESS, 1)))).trace.message == "fatal: not a git repository"


def test_a_failed_clean_up_is_the_cause_if_nothing_else_failed():
    failure = primary(job(github(("./ci", "rm: cannot remove 'out': Permission denied", 1))))
    assert (failure.trace.message, failure.confidence) == ("rm: cannot remove 'out': Permission denied", "low")


def test_an_error_that_make_gave_up_on_outlasts_the_other_targets():
    others = "".join(f"[ {number}%] Built target tile{number}\n" for number in range(60))
    log = f"error: the palette is empty\nmake[1]: *** [palette] Error 1\n{others}make: *** [all] Error 2"
    assert primary(job(github(("make", log, 1)))).trace.message == "error: the palette is empty"


def test_a_failed_subtest_is_one_cause():
    name = "test_sum (tests.TestGrid.test_sum)"
    log = f"{name} ... \n  {name} (rows=2) ... ERROR\n\n{'=' * 70}\nERROR: {name} (rows=2)\n{'-' * 70}\n"
    failures = job(log + traceback("KeyError: 'rows'")).failures
    assert [each.trace.error_type for each in failures if each.role == "cause"] == ["KeyError"]


@pytest.mark.parametrize(
    ("log", "backend"),
    [
        ("error: hash mismatch in 'rocblas-6.3.drv'", "rocm"),
        ("error: no version of cuda_cudart fits", "cuda"),
        ("error: the cuda port needs a newer rocblas", "rocm"),
        ("copied cuda_tiles\nerror: the palette is empty", "unknown"),
        ("tiles/cuda_grid.py:12:80: E501 line too long (99 > 79 characters)", "unknown"),
        ("XPU available: True\nerror: no version of rocblas fits", "xpu"),
    ],
)
def test_an_errors_own_words_name_the_backend_where_nothing_else_does(log, backend):
    assert primary(job(github(("./ci", log, 1)))).platform.backend == backend

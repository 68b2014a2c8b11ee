import pytest

from mining.records import ErrorPattern, Limits, Rules
from tests.extraction.reading import fixture, functions, job, primary, report, roles, traceback

HANDLING = "\nDuring handling of the above exception, another exception occurred:\n\n"
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate {} MiB"
ASSERTION = "/src/pick.cu:9: pick: block: [0,0,0], thread: [1,0,0] Assertion `i < n` failed.\n"
TRIGGERED = traceback("RuntimeError: CUDA error: device-side assert triggered")


def pytest_run(*results):
    """A verbose run; each result is a test's name and its error, or None if it passed."""
    progress = "".join(f"t.py::{name} {'FAILED' if error else 'PASSED'}\n" for name, error in results)
    failed = [(name, error) for name, error in results if error]
    sections = "".join(f"____ {name} ____\nt.py:3: in {name}\nE   {error}\n" for name, error in failed)
    totals = f"{len(failed)} failed" if failed else "1 passed"
    return f"==== test session starts ====\n{progress}{sections}==== {totals} in 0.10s ====\n"


@pytest.mark.parametrize(
    ("root", "outer", "chosen"),
    [
        ("OSError: disk is read-only", "RuntimeError: could not save", "OSError"),
        ("KeyError: 'bf16'", "ValueError: unknown precision bf16", "ValueError"),
        ("OSError: disk is read-only", OOM.format(2), "torch.OutOfMemoryError"),
        ("KeyError: 'bf16'", "Exception: retry() exceed maximum number of retries.", "KeyError"),
    ],
)
def test_a_chain_is_one_row_described_by_its_telling_link(root, outer, chosen):
    (failure,) = job(traceback(root) + HANDLING + traceback(outer)).failures
    assert (failure.trace.error_type, failure.trace.line_start, failure.trace.line_end) == (chosen, 1, 11)


def test_a_traceback_quoted_in_a_message_explains_it():
    worker = "RuntimeError: Caught ValueError in DataLoader worker process 0.\nOriginal " + traceback(
        "ValueError: empty image", "load"
    )
    (failure,) = job(traceback(worker)).failures
    assert (failure.trace.message, functions(failure)) == ("empty image", ["load"])


def test_a_traceback_quoted_in_a_tests_assertion_explains_it():
    quoted = "".join(f"\nE   {line}" for line in traceback("OSError: disk is read-only", "save").splitlines())
    failure = primary(job(pytest_run(("test_a", "AssertionError: Only one side raises" + quoted))))
    assert (failure.trace.error_type, failure.trace.error_line, failure.trace.test_id) == ("OSError", 9, "t.py::test_a")


def test_an_unknown_prefix_is_learnt_from_the_traceback():
    text = "".join(
        f"<{n}> Node A says ~ {line}\n" for n, line in enumerate(traceback("ValueError: bad shape").splitlines())
    )
    assert primary(job(text)).signature == primary(job(traceback("ValueError: bad shape"))).signature


def test_a_traceback_in_a_json_string_ends_with_the_string():
    assert primary(job(fixture("json_string"))).trace.message == "[Errno 13] Permission denied: '/data/shard'"


def test_cut_off_tracebacks():
    headless = primary(report('lib/run.py", line 4, in step\n    go()\nValueError: bad shape'))
    assert (headless.trace.error_line, functions(headless)) == (3, ["step"])
    tailless = primary(
        report('Traceback (most recent call last):\n  File "run.py", line 4, in step\n    assert n > 0\n\nAny idea?')
    )
    assert (tailless.trace.error_type, tailless.trace.error_line) == ("AssertionError", 3)


def test_copies_are_one_row_and_other_errors_are_not():
    diagnosis = report(traceback(OOM.format(2)) + traceback("ValueError: bad shape") + traceback(OOM.format(64)))
    assert [(failure.trace.error_line, failure.repeats) for failure in diagnosis.failures] == [(4, 2), (8, 1)]


def test_each_failed_test_is_a_row():
    diagnosis = job(pytest_run(("test_a", "ValueError: bad"), ("test_b", "ValueError: bad")))
    assert [f.trace.test_id for f in diagnosis.failures if f.role == "cause"] == ["t.py::test_a", "t.py::test_b"]


def test_a_device_assert_and_its_assertion_are_one_row_in_either_order():
    (above,), (below,) = report(ASSERTION * 3 + TRIGGERED).failures, report(TRIGGERED + ASSERTION).failures
    assert above.signature == below.signature
    assert "i < n" in above.signature.title


def test_a_native_stack_joins_the_error_above_it():
    failure = primary(job(fixture("nose_with_dmlc_stack")))
    assert functions(failure)[1:] == ["mxnet::op::PoolForward", "test_wide_window"]
    assert failure.seed == "4242"


def test_a_sticky_error_has_victims_only_in_its_own_process():
    illegal, failed = (
        "RuntimeError: CUDA error: an illegal memory access was encountered",
        "RuntimeError: cuDNN error: CUDNN_STATUS_BAD_PARAM",
    )
    diagnosis = job(
        pytest_run(("test_a", illegal), ("test_b", failed), ("test_c", "ValueError: bad"))
        + pytest_run(("test_d", failed))
    )
    tests = [(f.role, f.cause_index) for f in diagnosis.failures if f.trace.test_id]
    assert tests == [("cause", None), ("victim", 0), ("cause", None), ("cause", None)]


def test_peers_and_launchers_point_at_the_cause():
    diagnosis = job(fixture("python_chain_interleaved_ranks"))
    assert [(f.role, f.cause_index) for f in diagnosis.failures] == [("cause", None), ("victim", 0), ("wrapper", 0)]


def test_a_run_that_stops_after_a_fault_is_its_victim():
    diagnosis = job("==== test session starts ====\ntests/test_x.py ...\n" + fixture("fault_glued_to_progress_bar"))
    assert [f.trace.format for f in diagnosis.failures if f.role == "cause"] == ["error-line"]
    assert diagnosis.failures[-1].trace.error_type == "RunStopped"


def test_a_broken_build_has_one_cause():
    errors = "a.cu:3:1: error: unknown type name 'half'\na.cu:9:5: error: expected expression\n"
    assert roles(job(errors)) == [(1, "cause"), (2, "victim")]


def test_a_timeout_with_nothing_before_it_is_a_cause():
    assert roles(job(fixture("fault_glued_to_progress_bar").splitlines()[-1])) == [(1, "cause")]


def test_a_logged_status_explains_the_vague_exception_after_it():
    logged = "E tensorflow/cuda_dnn.cc:329] Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR\n"
    assert roles(job(logged + traceback("UnknownError: Failed to get convolution algorithm."))) == [
        (1, "cause"),
        (5, "victim"),
    ]


def test_a_test_that_only_wraps_is_explained_by_its_output():
    captured = "RuntimeError: Server exited unexpectedly.\n---- Captured stderr call ----\n" + traceback(OOM.format(2))
    diagnosis = job(pytest_run(("test_a", captured)))
    assert [(f.role, f.cause_index, f.is_primary) for f in diagnosis.failures[:2]] == [
        ("wrapper", 1, False),
        ("cause", None, True),
    ]


def test_a_wrapper_is_the_cause_where_nothing_else_is():
    assert primary(job(traceback("RuntimeError: Server exited unexpectedly."))).trace.error_line == 4


def test_a_test_that_passes_in_a_later_run_survived():
    diagnosis = job(pytest_run(("test_a", "ValueError: bad")) + pytest_run(("test_a", None)), conclusion=None)
    assert (diagnosis.conclusion, roles(diagnosis)) == ("success", [(5, "survived")])


def test_a_green_job_keeps_its_errors_as_survived():
    diagnosis = job(traceback(OOM.format(2)), "success")
    assert [(f.role, f.is_primary) for f in diagnosis.failures] == [("survived", False)]


@pytest.mark.parametrize(
    "line",
    [
        'raise RuntimeError("CUDA out of memory")',
        "except torch.OutOfMemoryError:",
        "if (status == CUDNN_STATUS_BAD_PARAM) {",
        "tests/test_x.py::test_y SKIPPED (RuntimeError: CUDA out of memory)",
        "WARNING:lab:CUDA out of memory, halving the batch",
        "2026-03-02 10:00:00.1: E cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected",
        "[  FAILED  ] 0 tests",
        "Exception ignored in: <function Pool.__del__>\n" + traceback("OSError: bad handle"),
        traceback("ValueError: handled") + "==== 3 passed in 0.10s ====",
        "A.java:3: error: cannot find symbol\n[INFO] BUILD SUCCESS",
        "ERROR: the resolver does not take every package into account\nSuccessfully installed tiles-1.0",
        "ERROR: the cache is cold\n" + "step\n" * 20,
    ],
)
def test_noise_does_not_fail_a_job(line):
    assert job(line, conclusion=None).conclusion != "failure"


@pytest.mark.parametrize(
    "ending",
    [
        "ERROR: Lost cells: original 4000 current 3991\nLast command: run 1000",
        "fatal: smudge filter failed\nwarning: Clone succeeded, but checkout failed.",
        "=   KILLED BY SIGNAL: 11 (Segmentation fault)\n=====",
        "2 of 9 checks failed",
        "application called MPI_Abort(MPI_COMM_WORLD, 71) - process 0\n" + "cleaning up\n" * 20,
    ],
)
def test_a_log_that_ends_in_an_error_failed_whatever_the_tool(ending):
    assert job(f"starting\n{ending}\n", conclusion=None).conclusion == "failure"


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("FAILED: a.cu.o\n/usr/bin/nvcc -c a.cu\nc++: fatal error: Killed signal terminated program cc1plus", "killed"),
        ("FAILED: a.cu.o\nnvcc error   : 'cicc' died due to signal 9 (Kill signal)", "killed"),
        ("clang++: error: unable to execute command: Killed", "killed"),
        ("residual error 1e-3\n=>> PBS: job killed: walltime 3620 exceeded limit 3600", "timeout"),
        ("TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.\nExited with exit code 137.", "host_memory"),
    ],
)
def test_what_the_machine_ended_is_no_fault_of_gpu_code(text, category):
    (primary,) = [failure for failure in job(text).failures if failure.is_primary]
    assert (primary.identity.category, primary.identity.is_gpu) == (category, False)


@pytest.mark.parametrize("line_break", ["", "\n"])
def test_a_ctest_crash_on_windows_is_its_tests_failure(line_break):
    result = f"1/1 Test #1: grid ......Exit code 0xc0000409{line_break}***Exception:   0.02 sec\n"
    said = "Assertion failed: rows > 0, file grid.cpp, line 21\n\n0% tests passed, 1 tests failed out of 1\n"
    (cause,) = [failure.trace for failure in job(result + said).failures if failure.role == "cause"]
    assert (cause.test_id, cause.message) == ("grid", "Assertion failed: rows > 0")


@pytest.mark.parametrize("text", [None, "", "building\ndone\n"])
def test_a_failed_job_that_shows_nothing_is_unexplained(text):
    (failure,) = job(text).failures
    assert (failure.identity.category, failure.is_primary) == ("unexplained", True)


def test_a_job_with_neither_text_nor_conclusion_has_no_verdict():
    assert job(None, conclusion=None).conclusion is None


def test_a_mention_counts_only_where_a_report_shows_nothing_better():
    mention = 'When I train, I get "CUDA error: out of memory" after an hour.\n'
    assert primary(report(mention)).trace.message == "CUDA error: out of memory"
    assert roles(report(mention + traceback("ValueError: bad shape"))) == [(5, "cause")]
    assert not report("Could we get a flag to print each error in colour?").failures


def test_the_title_chooses_among_a_reports_errors():
    text = traceback("ValueError: bad shape") + traceback("TypeError: unhashable tokenizer", "encode")
    assert primary(report(text)).trace.error_line == 4
    assert primary(report(text, "Unhashable tokenizer")).trace.error_line == 8


def test_a_disabled_issue_names_its_test_and_command():
    text = (
        traceback("ValueError: bad")
        + "\nTo execute this test, run the following from the base repo dir:\n    python t.py A.test_b"
    )
    failure = primary(report(text, "DISABLED test_b (__main__.A)"))
    assert (failure.trace.test_id, failure.repro_command) == ("__main__.A.test_b", "python t.py A.test_b")


def test_a_users_pattern_finds_a_line_under_its_prefix():
    rules = Rules(errors=(ErrorPattern(name="fan", pattern=r"^fan \d+ stalled$", category="hardware", is_gpu=True),))
    diagnosis = job("[rank0]: the fan 2 stalled\n[rank0]: fan 3 stalled\r\n", conclusion=None, rules=rules)
    assert [(f.trace.error_line, f.identity.category, f.is_primary) for f in diagnosis.failures] == [
        (2, "hardware", True)
    ]


def test_a_users_pattern_does_not_double_an_exception():
    rules = Rules(errors=(ErrorPattern(name="fan", pattern="fan stalled", category="hardware"),))
    (failure,) = job(traceback("OSError: fan stalled"), rules=rules).failures
    assert (failure.identity.category, functions(failure)) == ("hardware", ["step"])


def test_failures_past_the_limit_are_counted_and_the_primary_stays():
    results = [(f"test_{letter}", "ValueError: bad") for letter in "abc"] + [("test_z", OOM.format(2))]
    diagnosis = job(pytest_run(*results), limits=Limits(failures_per_document=2))
    assert [f.trace.test_id for f in diagnosis.failures] == ["t.py::test_a", "t.py::test_z"]
    assert diagnosis.failures_left_out == 2


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_platform_is_read_whatever_the_line_ends(line_end):
    log = "Requested labels: ubuntu-latest\n" + traceback("ValueError: no such dtype")
    assert primary(job(log.replace("\n", line_end))).platform.backend == "cpu"


@pytest.mark.parametrize("below", ["```\n## My machine\n- **Python:** 3.11\n", "Arguments: (1,)\n"])
def test_a_labelled_value_below_a_cut_off_traceback_is_not_its_exception(below):
    (failure,) = report("```\n" + traceback("") + below).failures
    assert failure.trace.error_type is None


def test_an_exception_pasted_just_outside_the_fence_still_counts():
    (failure,) = report("```\n" + traceback("```\nValueError: no such dtype")).failures
    assert (failure.trace.error_type, functions(failure)) == ("ValueError", ["step"])


@pytest.mark.parametrize(
    ("pasted", "category"),
    [
        ("ggml/src/ggml-cuda/tiles.cuh:612: fatal error\nAborted (core dumped)", "internal_assert"),
        ("ggml/src/ggml-metal/ggml-metal.m:1263: unsupported op", "internal_assert"),
        ("tiles.cuh:25: ERROR: CUDA kernel scan has no device code compatible with CUDA arch 520", "unsupported_arch"),
        ("RuntimeError: [scan] GPU scan does not yet support int64", "unsupported_op"),
        ("Library cublas64_12.dll is not found or cannot be loaded", "setup"),
        ("radv/amdgpu: The CS has been cancelled because the context is lost.", "hang"),
    ],
)
def test_a_pasted_line_of_a_gpu_stack_is_a_gpu_error(pasted, category):
    identity = primary(report(f"It stops.\n```\nloading\n{pasted}\n```\n")).identity
    assert (identity.category, identity.is_gpu) == (category, True)


def test_a_function_that_signs_its_error_comes_before_its_callers():
    said = "grid_load: error loading the grid: unknown layout 'hex'"
    pasted = f"load_plugin: failed to find a symbol in libcpu.so\n{said}\nmain: error: unable to load the grid"
    assert primary(report(f"```\n{pasted}\n```\n")).trace.message == said

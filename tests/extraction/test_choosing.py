"""The cause follows from where an error stands: its step, test and process, and what came after it."""

import pytest

from mining.assets import knowledge
from mining.diagnosis.messages import MESSAGES, parts_in
from mining.patterns import compiled
from mining.traces.statements import STATEMENTS
from tests.extraction.reading import job, primary, report, roles, traceback
from tests.extraction.test_diagnosis import ASSERTION, OOM, TRIGGERED, pytest_run
from tests.formats.test_telling_lines import github

ILLEGAL = "RuntimeError: CUDA error: an illegal memory access was encountered"
GOING_ON = "".join(f"copied tile {number}\n" for number in range(250))


def ctest(*tests):
    """Each is a test's name, its result and its output."""
    parts = (
        f"    Start {n}: {name}\n{n}/{len(tests)} Test #{n}: {name} .....{result}   0.1 sec\n{output}"
        for n, (name, result, output) in enumerate(tests, 1)
    )
    return f"Test project /build\n{''.join(parts)}\n50% tests passed, 1 tests failed out of 2\n"


def causes(diagnosis):
    return [(each.trace.test_id, each.trace.message) for each in diagnosis.failures if each.role == "cause"]


def test_each_failed_test_is_a_cause_under_the_error_in_its_own_output():
    log = ctest(
        ("vocab", "***Failed", "main: error: the vocabulary has no end token\n"),
        ("reader", "   Passed", ""),
        ("ops", "Subprocess aborted***Exception:", "  POOL(f32): /src/pool.cpp:7: GGML_ASSERT(rows > 0) failed\n"),
    )
    assert causes(job(log)) == [
        ("vocab", "main: error: the vocabulary has no end token"),
        ("ops", "GGML_ASSERT(rows > 0) failed"),
    ]


def test_a_wrong_result_is_the_cause_however_many_cases_pass_after_it():
    wrong = "  NORM(f32): NMSE = 0.0412 > 0.0000001 FAIL"
    (cause,) = causes(job(ctest(("ops", "***Failed", f"{wrong}\n{wrong}\n{GOING_ON}  Backend GPU0: FAIL\n"))))
    assert cause == ("ops", wrong.strip())


def test_an_error_that_a_test_expected_is_survived_and_its_last_words_are_the_cause():
    output = traceback("ValueError: unknown kind") + "- case\n" * 30 + traceback("OSError: no runtime", "start")
    output += "t: t.cpp:5: void check(): Assertion `false' failed.\n"
    diagnosis = job(ctest(("schema", "Subprocess aborted***Exception:", output)))
    assert causes(diagnosis) == [("schema", "no runtime")]
    assert [each.trace.message for each in diagnosis.failures if each.role == "survived"] == ["unknown kind"]


def test_a_test_with_only_a_status_is_counted_and_not_explained_by_another():
    log = ctest(
        ("first", "***Failed", "error: the grid has no rows\n"), ("second", "Subprocess aborted***Exception:", "")
    )
    assert causes(job(log))[1] == ("second", "Subprocess aborted")
    assert primary(job(ctest(("second", "***Exception: SegFault", "")))).confidence == "status_only"


def test_verbose_tests_that_run_at_once_keep_their_own_output():
    log = (
        "    Start 1: grid\n    Start 2: fill\n2: error: expected and ignored by fill\n1: error: the grid has no rows\n"
        "1/2 Test #2: fill ....   Passed  0.1 sec\n2/2 Test #1: grid ....***Failed  0.1 sec\n"
    )
    assert causes(job(log)) == [("grid", "error: the grid has no rows")]


@pytest.mark.parametrize(
    "wrapped",
    [
        "tests/test_pool.py::test_limit\n{}PASSED\n",
        "[ RUN      ] Pool.Limit\n{}[       OK ] Pool.Limit (3 ms)\n",
        "test_limit (tests.TestPool) ... \n{}ok\n",
        "-- The CXX compiler identification is GNU\n{}-- Generating done\n",
        "Collecting tiles\n{}Successfully installed tiles-1.0\n",
    ],
)
def test_an_error_inside_a_test_or_build_that_passed_is_survived(wrapped):
    diagnosis = job(wrapped.format(traceback(OOM.format(2))) + "error: the grid has no rows\n")
    assert [each.role for each in diagnosis.failures] == ["survived", "cause"]


def test_another_processes_output_does_not_outlive_an_error():
    died = "".join(f"[rank1]: {line}\n" for line in traceback("ValueError: bad shape").splitlines())
    others = "".join(f"[rank0]: {line}\n" for line in GOING_ON.splitlines())
    assert primary(job(f"{died}{others}[rank0]: error: the checkpoint is incomplete\n")).process == "rank1"


def test_no_role_reaches_across_a_long_quiet_stretch():
    assert roles(
        job(traceback("ValueError: handled") + GOING_ON + traceback("ConnectionResetError: reset", "send"))
    ) == [
        (4, "survived"),
        (258, "cause"),
    ]


def test_an_indented_dump_does_not_part_an_error_from_its_wrapper():
    log = "cc: /src/cast.cpp:7: void lower(): Assertion `size % 4 == 0' failed.\n" + "  %1 = load %0\n" * 300
    assert roles(job(log + traceback("RuntimeError: PassManager::run failed"))) == [(1, "cause"), (305, "wrapper")]


def test_the_same_wrapper_on_another_rank_is_the_same_failure():
    wrapper = traceback("RuntimeError: PassManager::run failed")
    log = f"cc: /src/triton/lib/cast.cpp:7: void lower(): Assertion `size % 4 == 0' failed.\n{wrapper}{GOING_ON}"
    assert primary(job(f"{log}kernel build failed: gemm_0\n{wrapper}")).trace.error_line == 1


def test_a_dead_server_explains_its_clients_errors():
    log = "./serve.sh: line 9:    42 Killed                  python -m server\n"
    log += traceback("http.client.RemoteDisconnected: Remote end closed", "ask") + traceback("KeyError: 'answer'")
    diagnosis = job(log)
    assert roles(diagnosis) == [(1, "cause"), (5, "victim"), (9, "victim")]
    assert (primary(diagnosis).identity.category, primary(diagnosis).confidence) == ("killed", "status_only")


def test_a_server_that_a_script_kills_explains_nothing_by_itself():
    log = "./serve.sh: line 9:    42 Killed                  python -m server\n" + traceback("KeyError: 'answer'")
    assert primary(job(log)).trace.error_type == "KeyError"


def test_a_poisoned_context_is_one_cause_in_a_pasted_report_too():
    diagnosis = report(pytest_run(*((f"test_{number}", ILLEGAL) for number in range(30))))
    assert [each.role for each in diagnosis.failures if each.trace.test_id] == ["cause", *["victim"] * 29]


def test_a_kernels_assertion_is_kept_under_a_unittest_header():
    (failure,) = report(f"ERROR: test_pick (tests.TestPick)\n{'-' * 70}\n{ASSERTION}{TRIGGERED}").failures
    assert (failure.trace.test_id, "i < n" in failure.signature.title) == ("tests.TestPick.test_pick", True)


def test_a_builders_wrapper_gives_way_inside_another_builder():
    log = (
        "#7 [3/4] RUN pip install .\n#7 1.10   FAILED: src/grid.cu.o\n#7 1.11   nvcc -c grid.cu\n"
        '#7 1.20   src/half.h(27): error: identifier "half" is undefined\n#7 1.30   ninja: build stopped: subcommand failed.\n'
        "#7 1.40   error: subprocess-exited-with-error\n#7 ERROR: process did not complete successfully: exit code: 1\n"
    )
    failure = primary(job(log))
    assert (failure.trace.error_line, failure.identity.category, failure.stage) == (4, "kernel_compile", "build")
    assert failure.step == "src/grid.cu.o"


def test_a_doubtful_cause_keeps_two_runners_up():
    printed = "could not read the tile index\nloading\ngrid.txt: No such file\nloading\nthe palette is missing"
    diagnosis = job(github(("./draw", printed, 1)))
    rivals = [diagnosis.failures[at] for at in primary(diagnosis).runner_up_indexes]
    assert primary(diagnosis).confidence == "low"
    assert [each.trace.message for each in rivals] == ["grid.txt: No such file", "the palette is missing"]
    assert "cause" not in {each.role for each in rivals}


def test_a_sure_cause_has_no_runners_up():
    failure = primary(job("could not read the index\n" + traceback("ValueError: bad shape")))
    assert (failure.confidence, failure.runner_up_indexes) == ("high", ())


def test_an_excerpt_shows_the_error_and_the_details_under_it():
    error = "AssertionError: not close\nE   Mismatched elements: 3 / 9"
    log = pytest_run(("test_a", error)).replace("t.py:3:", f"grid = {'0, ' * 2000}\nt.py:3:")
    assert primary(job(log)).excerpt.startswith(f"t.py:3: in test_a\nE   {error}")


@pytest.mark.parametrize(
    ("part", "entry"), [(part, entry) for part, entries in knowledge(MESSAGES).items() for entry in entries]
)
def test_each_message_plays_the_part_of_its_entry(part, entry):
    assert compiled(entry["pattern"]).search(entry["example"])
    assert part in parts_in(entry["example"])


@pytest.mark.parametrize(
    ("kind", "entry"), [(kind, each) for kind, own in knowledge(STATEMENTS).items() for each in own]
)
def test_each_statement_is_read_as_its_entry_says(kind, entry):
    assert compiled(entry["pattern"]).search(entry["example"])
    assert job(entry["example"], conclusion=None).conclusion in (["failure"] if kind == "errors" else ["success", None])

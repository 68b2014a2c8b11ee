"""An error that was not picked is still there: it is a cause, or the job is not accounted for."""

import random
from dataclasses import replace
from itertools import product

import pytest

from mining.assets import knowledge
from mining.diagnosis.diagnose import diagnose
from mining.records import Document, Limits
from mining.traces.counts import count_in
from mining.traces.findings import FINDINGS
from tests.extraction.reading import job, primary, roles, traceback
from tests.extraction.test_choosing import GOING_ON, causes, ctest
from tests.extraction.test_diagnosis import pytest_run
from tests.formats.test_telling_lines import github


def ninja(name):
    return f"FAILED: src/{name}.cpp.o\nc++ -c {name}.cpp\n../src/{name}.cpp:4:5: error: '{name}' was not declared\n[9/90] Building CXX object a.o\n"


def make(name):
    return f"src/{name}.c:4:5: error: unknown type name '{name}'\nmake[2]: *** [Makefile:7: {name}.o] Error 1\n"


def gtest(name):
    return f"[ RUN      ] Grid.{name}\n{name}_test.cc:12: Failure\nValue of: {name}\n[  FAILED  ] Grid.{name} (1 ms)\n"


def mismatch(name):
    return f"  {name.upper()}(type=f32,n=8): NMSE = 0.0412 > 0.0000001 FAIL\n"


# Each gives the output of one failure, which has the name in it.
FAILURES = {
    "ninja": ninja,
    "make": make,
    "gtest": gtest,
    "mypy": lambda name: f'app/{name}.py:7: error: Name "{name}" is not defined  [name-defined]\nFound 1 error in 1 file\n',
    "flake8": lambda name: f"app/{name}.py:1:1: F401 '{name}' imported but unused\nlint: exit 1 (0.3 seconds), exited with code 1\n",
    "black": lambda name: f"would reformat app/{name}.py\n1 file would be reformatted, 4 files would be left unchanged.\n",
    "pytest": lambda name: pytest_run((f"test_{name}", f"ValueError: no {name}")),
    "unnamed tests": lambda name: f"==== {len(name)}00 failed, 3 passed in 0.{len(name)}0s ====\n",
    "ctest": lambda name: ctest((name, "***Failed", mismatch(name))),
    "silent target": lambda name: f"FAILED: src/{name}.cpp.o\nc++ -c {name}.cpp\n[9/90] Building CXX object a.o\n",
    "pre-commit": lambda name: f"{name}..........Failed\n- hook id: {name}\n- files were modified by this hook\nend..........Passed\n",
    "script": lambda name: traceback(f"KeyError: '{name}'", name) + "make: *** [Makefile:3: run] Error 1\n",
}  # fmt: skip


def is_noticed(before, after):
    return len(causes(after)) > len(causes(before)) or not after.is_accounted_for


@pytest.mark.parametrize("seed", range(4))
def test_any_further_failure_adds_a_cause_or_leaves_the_job_unaccounted_for(seed):
    chance = random.Random(seed)
    for known, further in chance.sample(list(product(FAILURES, repeat=2)), 100):
        old, new = FAILURES[known]("tiles"), FAILURES[further]("palette")
        gap = "".join(GOING_ON.splitlines(keepends=True)[: chance.choice([0, 3, 40, 250])])
        parts = chance.sample([old, new], 2)
        layouts = {
            "no steps": (old, gap.join(parts)),
            "one step": (github(("./ci", old, 1)), github(("./ci", gap.join(parts), 1))),
            "two steps": (github(("./ci", old, 1)), github(*(("./ci", part, 1) for part in parts))),
        }
        before, after = layouts[chance.choice(list(layouts))]
        assert is_noticed(job(before), job(after)), after


@pytest.mark.parametrize("tool", sorted(set(FAILURES) - {"unnamed tests", "silent target"}))
def test_two_failures_of_one_tool_are_two_causes_and_all_there_is(tool):
    diagnosis = job(github(("./ci", FAILURES[tool]("tiles") + FAILURES[tool]("palette"), 1)))
    assert (len(causes(diagnosis)), diagnosis.unaccounted) == (2, None)


def test_each_distinct_check_of_a_test_is_a_cause_and_so_is_a_later_crash():
    cases = mismatch("norm") + mismatch("norm").replace("n=8", "n=9") + GOING_ON + mismatch("rope")
    diagnosis = job(ctest(("ops", "***Failed", f"{cases}  POOL(f32): /src/pool.cpp:7: GGML_ASSERT(rows > 0) failed\n")))
    found = [(each.trace.message[:4], each.repeats) for each in diagnosis.failures if each.role == "cause"]
    assert found == [("NORM", 2), ("ROPE", 1), ("GGML", 1)]


def test_a_check_has_one_signature_whichever_of_its_cases_fails_first():
    logs = (ctest(("ops", "***Failed", mismatch("norm").replace("f32", dtype))) for dtype in ("f32", "iq4_nl"))
    assert len({primary(job(log)).signature.signature_id for log in logs}) == 1


def test_a_check_is_found_among_thousands_of_others():
    cases = [mismatch("norm")] * 1000
    assert len(causes(job(ctest(("ops", "***Failed", "".join([*cases, mismatch("rope"), *cases])))))) == 2


def test_hundreds_of_findings_share_a_signature_and_keep_their_own_rows():
    words = ['"Grid" has no attribute "sum"  [attr-defined]', "Missing return statement  [return]"]
    log = "".join(f"app/part{n // 4}.py:{n}: error: {words[n % 2]}\n" for n in range(500))
    diagnosis = job(github(("mypy app", log + "Found 500 errors in 125 files", 1)))
    found = [each for each in diagnosis.failures if each.role == "cause"]
    assert (len(found), diagnosis.is_accounted_for) == (500, True)
    assert {each.signature.masked_title for each in found} == {"Type errors in .py files"}
    assert len({each.signature.signature_id for each in found}) == 1
    assert (found[5].trace.frames[0].file, found[5].trace.message) == ("app/part1.py", words[1])


@pytest.mark.parametrize("entry", knowledge(FINDINGS)["findings"], ids=lambda entry: entry["tool"])
def test_each_tools_finding_has_its_file_and_is_said_without_its_place(entry):
    failure = primary(job(entry["example"]))
    assert (failure.trace.format, failure.identity.category) == ("finding", "lint")
    assert "grid." in failure.trace.frames[0].file
    assert "grid." not in failure.trace.message


def test_a_second_error_of_one_compilation_is_a_victim_with_its_own_words():
    diagnosis = job(ninja("tiles").replace("[9/90]", "../src/tiles.h:9:1: error: expected ';'\n[9/90]"))
    assert [(each.role, each.trace.message) for each in diagnosis.failures] == [
        ("cause", "'tiles' was not declared"),
        ("victim", "expected ';'"),
    ]


def test_a_line_that_says_again_that_a_test_failed_is_no_further_cause():
    captured = "RuntimeError: Server exited unexpectedly.\n---- Captured stderr call ----\n" + traceback(
        "KeyError: 'a'"
    )
    assert causes(job(pytest_run(("test_a", captured)) + "FAIL: test_a\n")) == [("t.py::test_a", "'a'")]


@pytest.mark.parametrize(
    ("file", "between"), [("tiles.c", GOING_ON), ("tiles.h", "a.h:1:1: warning: unused\n    1 | int rows;\n" * 200)]
)
def test_a_compile_error_stands_however_long_make_takes_to_give_up(file, between):
    log = make("tiles").replace("tiles.c", file).replace("make[2]", f"{between}cannot find the cache\nmake[2]")
    assert causes(job(log)) == [(None, "unknown type name 'tiles'")]


@pytest.mark.parametrize("tool", ["make", "mypy", "pre-commit"])
@pytest.mark.parametrize(
    "ending",
    ["./ci.sh: line 4:  77 Segmentation fault  ./tiles", "##[error]The action 'Test' has timed out after 90 minutes."],
)
def test_no_crash_or_hang_follows_from_an_error_that_a_tool_only_reports(tool, ending):
    assert len(causes(job(FAILURES[tool]("tiles") + ending))) == 2


def test_the_abort_after_a_memory_fault_is_its_victim():
    fault = "Memory access fault by GPU node-4 (Agent handle: 0x9c01) on address 0x7f45. Reason: Unknown.\n"
    abort = 'Fatal Python error: Aborted\n\nThread 0x00007f01 (most recent call first):\n  File "/srv/lab/run.py", line 4 in step\n'
    assert [role for _, role in roles(job(fault + "writing a core dump\n" * 80 + abort))] == ["cause", "victim"]


@pytest.mark.parametrize(
    ("log", "left_over"),
    [
        ("FAILED t.py::test_a - KeyError: 'a'\n=== 112 failed, 8 passed in 5.00s ===\n", "counts 112 failed tests and names 1"),
        ("a.py:7: error: Missing return statement  [return]\nFound 2 errors in 2 files\n", "counts 2 failures and names 1"),
        (ctest(("ops", "***Failed", mismatch("norm") + "7/9 tests passed\n")), "counts 2 failures and names 1"),
        ('<testsuite tests="9" failures="3">\n<testcase name="a"><failure message="no rows"/></testcase>\n</testsuite>\n', "counts 3 failed tests"),
        (ninja("tiles") + FAILURES["silent target"]("palette"), 'the target "src/palette.cpp.o"'),
        (make("tiles") + "make[2]: *** [Makefile:9: docs] Error 1\n", "2 build targets failed"),
        (github(("a", traceback("KeyError: 'a'"), 1), ("b", "", 1)), 'the step "b"'),
        (ctest(("ops", "***Failed", mismatch("norm"))).partition("\n50%")[0] + "    Start 2: fill\n", "ends in the middle"),
        (ninja("tiles"), "ends in the middle"),
        (ctest(("ops", "***Exception: SegFault", "")), "does not say why"),
        ("==== test session starts ====\na.py .F.\nb.py .\n" + traceback("KeyError: 'a'"), "before it said why"),
        ("FAIL: smoke\n" + GOING_ON + traceback("KeyError: 'a'"), 'nothing explains "FAIL: smoke"'),
        ("building\n", "does not say why"),
        (None, "does not say why"),
    ],
)  # fmt: skip
def test_what_the_log_counts_and_no_error_covers_is_said(log, left_over):
    diagnosis = job(log)
    assert not diagnosis.is_accounted_for
    assert left_over in diagnosis.unaccounted


def test_a_job_is_not_accounted_for_if_text_or_failures_were_left_out():
    log = pytest_run(("test_a", "KeyError: 'a'"), ("test_b", "KeyError: 'b'"))
    whole = Document(origin="t", external_id="1", kind="ci_job", project="p", text=log, conclusion="failure")
    assert diagnose(whole).is_accounted_for
    assert not diagnose(replace(whole, log_status="cut")).is_accounted_for
    assert not diagnose(whole, limits=Limits(failures_per_document=1)).is_accounted_for


@pytest.mark.parametrize(
    ("summary", "count"),
    [
        ("2 failed, 9 passed, 1 xfailed, 3 errors", 5),
        ("FAILED (failures=2, errors=1, expected failures=4)", 3),
        ("Tests run: 9, Failures: 1, Errors: 2, Skipped: 4", 3),
        ("91% tests passed, 3 tests failed out of 35", 3),
        ("✖ 5 problems (2 errors, 3 warnings)", 2),
        ("9 files inspected, 4 offenses detected", 4),
        ("2 of 9 suites failed", 2),
        ("request 4711 failed, emptying the cache", 0),
        ("unit 2 failed, 3 passed", 2),
        ("there were 2 failed tests", 2),
        ("Step 7 failed with exit code 2", 0),
    ],
)
def test_a_summary_gives_its_count(summary, count):
    assert count_in(summary) == count

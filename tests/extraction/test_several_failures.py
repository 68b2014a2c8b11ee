"""Failures that stand side by side in one log: each is a cause, or the job is not accounted for."""

import pytest

from mining.assets import knowledge
from mining.outline.units import UNITS, failed_units
from mining.text.lines import read_log
from tests.extraction.reading import job, primary, traceback
from tests.extraction.test_choosing import GOING_ON
from tests.extraction.test_diagnosis import pytest_run
from tests.formats.test_telling_lines import github

FIRST, SECOND = traceback("KeyError: 'arch'"), traceback("OSError: no report", "summarise")
RED = pytest_run(("test_a", "ValueError: no rows"))
FINDING = "app/a.py:1:1: F401 'os' imported but unused\n"
STAGE = "[Pipeline] { (Check)\n[Pipeline] sh\n"


def causes(diagnosis):
    return [each.trace.message for each in diagnosis.failures if each.role == "cause"]


def teamcity(output, status):
    closing = f"Process exited with code {status}\n"
    closing += "Process exited with code 1 (Step: Check (Command Line))\nStep Check (Command Line) failed\n" * status
    body = "".join(f"[10:00:01]W:\t [Step 1/2] {line}\n" for line in (output + closing).splitlines())
    return f"[10:00:00] : Step 1/2: Check (Command Line)\n{body}"


# Each gives a step with its output, that ends with the status 0 or 1.
STEPS = {
    "Buildkite": lambda output, status: f"~~~ Running global post-command hook\n{output}" + "🚨 Error: The global post-command hook exited with status 1\n" * status,
    "CircleCI": lambda output, status: f"#!/bin/bash -eo pipefail\n{output}" + "Exited with code exit status 1\n" * status,
    "Jenkins": lambda output, status: f"[ws] $ /bin/sh -xe /tmp/jenkins47.sh\n{output}" + "Build step 'Execute shell' marked build as failure\n" * status,
    "Jenkins' catchError": lambda output, status: f"{STAGE}{output}" + "ERROR: script returned exit code 1\n" * status + "[Pipeline] // catchError\n",
    "TeamCity": teamcity,
}  # fmt: skip


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_each_services_steps_are_told_apart(step):
    def ran(*steps):
        return job("".join(step(*each) for each in steps) + "[Pipeline] End of Pipeline\n")

    silent_first = ran((GOING_ON, 1), (SECOND, 1))
    assert (primary(silent_first).identity.category, silent_first.is_accounted_for) == ("unexplained", False)
    assert not ran((RED, 1), ("", 1)).is_accounted_for
    both = ran((FIRST, 1), (RED, 1))
    assert (causes(both), primary(both).trace.message, both.unaccounted) == (["'arch'", "no rows"], "'arch'", None)
    assert causes(ran((FIRST, 0), (RED, 1))) == ["no rows"]


@pytest.mark.parametrize(
    ("recorded", "expected"), [("", ["no report"]), ("[Pipeline] junit\n", ["no rows", "no report"])]
)
def test_an_earlier_stage_of_jenkins_has_passed_unless_it_recorded_its_failures(recorded, expected):
    ending = 'Stage "Ship" skipped due to earlier failure(s)\nERROR: script returned exit code 1\n'
    assert causes(job(STAGE + RED + recorded + STAGE + SECOND + ending)) == expected


def test_what_ends_a_pipeline_after_a_caught_error_is_a_cause():
    ending = "[Pipeline] End of Pipeline\nERROR: the wheel exceeds its size limit\nFinished: FAILURE\n"
    assert len(causes(job(STEPS["Jenkins' catchError"](RED, 1) + ending))) == 2


def gitlab(script, after=""):
    return f"section_start:1:step_script\n{script}section_end:2:step_script\n{after}ERROR: Job failed: exit code 1\n"


@pytest.mark.parametrize(
    ("command", "count"), [("flake8", 1), ("flake8 || rc=1", 2), ("flake8; rc=$?", 2), ("set +e", 2)]
)
def test_a_gitlab_command_has_passed_unless_its_status_was_kept_for_later(command, count):
    assert len(causes(job(gitlab(f"$ {command}\n{FINDING}$ pytest\n{RED}")))) == count


def test_a_gitlab_script_that_passed_does_not_explain_a_failed_upload():
    upload = "section_start:3:upload_artifacts_on_success\nFATAL: the archive is larger than its limit\n"
    assert causes(job(gitlab(f"$ ./probe\n{FIRST}", upload))) == ["FATAL: the archive is larger than its limit"]


def test_a_finding_before_a_gate_may_have_failed_the_job():
    diagnosis = job(github(("./lint", FINDING, 0), ("./test", RED, 0), ("exit 1", "", 1)))
    assert [each.trace.format for each in diagnosis.failures if each.may_have_failed] == ["finding"]


@pytest.mark.parametrize(
    "log",
    [
        "+ ./abi\nERROR: the symbol tile_sum was removed\n+ ./size\nERROR: the wheel is larger than its limit\n",
        traceback("RuntimeError: CUDA error: an illegal memory access was encountered") + f"+ ./docs\n{SECOND}",
        f"{FIRST}+ ./bench\n./ci.sh: line 9:  4242 Segmentation fault      (core dumped) ./bench\n",
        "a.inc:5: FATAL ERROR: the grid has three rows\nb.inc:9: FATAL ERROR: the palette holds a colour twice\n",
        "a.cc:3:5: runtime error: signed integer overflow\nb.cc:9:1: runtime error: load of null pointer of type 'int'\n",
        "=== FAILURES ===\n___ test_a ___\nE   KeyError: 'a'\n\nt.py:1: KeyError\n--- coverage: platform linux ---\nFAIL Required test coverage of 90% not reached.\n",
        f"flake8..........Failed\n- hook id: flake8\n- exit code: 1\n{FINDING}spelling........Failed\n",
    ],
)  # fmt: skip
def test_two_failures_close_together_are_two_causes(log):
    assert len(causes(job(log))) == 2


@pytest.mark.parametrize(
    "afterwards",
    [
        "+ cat cache.log\nERROR: the cache server refused a write to its store\n",
        "+ sleep 5\n./ci.sh: line 9:  4242 Aborted      (core dumped) ./serve\n",
    ],
)
def test_not_all_that_a_later_command_prints_is_its_own_failure(afterwards):
    assert causes(job(FIRST + afterwards)) == ["'arch'"]


@pytest.mark.parametrize(("subject", "count"), [("the palette", 2), ("'tiles.so'", 1)])
def test_a_second_annotation_is_a_cause_unless_it_speaks_of_the_same_thing(subject, count):
    log = f"##[error]'tiles.so' lacks its licence header\n##[error]the symbol table of {subject} has changed"
    assert len(causes(job(github(("./check", log, 1))))) == count


def test_each_cmake_command_that_fails_is_one_cause():
    errors = [(4, "Cannot find source file a.cu"), (9, "Unknown CMake command tile"), (4, "No SOURCES given to target")]
    log = "".join(f"CMake Error at CMakeLists.txt:{line} (add_library):\n  {words}\n\n" for line, words in errors)
    assert causes(job(log)) == [words for _, words in errors[:2]]


def test_each_maven_module_that_fails_has_its_own_cause():
    failed = "[ERROR] Failed to execute goal on project {}\n".format
    log = failed("a: Compilation failure") + "[ERROR] /a/A.java:[3,5] cannot find symbol\n" + failed("b: no such jar")
    assert causes(job(log)) == ["cannot find symbol", "no such jar"]


@pytest.mark.parametrize(("between", "is_accounted_for"), [("", True), ("[Pipeline] parallel\n", False)])
def test_a_branch_fails_with_the_branch_inside_it(between, is_accounted_for):
    log = f"{FIRST}Failed in branch cuda\n[Pipeline] // parallel\n{between}[Pipeline] }}\nFailed in branch linux\n"
    assert job(log).is_accounted_for == is_accounted_for


@pytest.mark.parametrize("entry", knowledge(UNITS)["units"], ids=lambda entry: entry["kind"])
def test_each_failed_unit_needs_an_error_of_its_own(entry):
    first, second = (entry["example"].replace("tiles", name) + "\n" for name in ("tiles", "palette"))
    assert [unit.name for unit in failed_units(read_log(first))] == ["tiles"]
    assert job(FIRST + first + SECOND + second).unaccounted is None
    assert entry["kind"] in job(FIRST + first + second).unaccounted


ERRORS_IN_ONE_FILE = "a.c:4:5: error: unknown type name 'grid'\na.c:9:1: error: expected ';'\n"


@pytest.mark.parametrize(
    ("log", "left_over"),
    [
        (f"{ERRORS_IN_ONE_FILE}make: *** [Makefile:4: a.o] Error 1\nmake: *** [Makefile:9: docs] Error 3\n", "2 build targets"),
        (f"ERROR: /a/BUILD:3:1: Compiling a.c failed: (Exit 1): gcc\n{ERRORS_IN_ONE_FILE}ERROR: /b/BUILD:9:8: Executing genrule //b:t failed: (Exit 3): bash\n", "genrule //b:t"),
        (f"{ERRORS_IN_ONE_FILE}FAILED: CMakeFiles/docs\n./docs\nninja: build stopped: subcommand failed.\n", "CMakeFiles/docs"),
        (f"{FINDING}Found 1 error.\nWould reformat: b.py\n2 files would be reformatted\n", "counts 2 failures and names 1"),
        (f"{'=' * 70}\nFAIL: test_a (t.T.test_a)\n{'-' * 70}\n{FIRST}\nRan 2 tests in 0.1s\n\nFAILED (failures=1, unexpected successes=1)\n", "counts 2 failed tests"),
    ],
)  # fmt: skip
def test_one_failures_errors_do_not_cover_another(log, left_over):
    assert left_over in job(log).unaccounted


COUNTED = f"{FINDING}Found 1 error.\n"


@pytest.mark.parametrize(
    "log",
    [
        f"== unit\n{RED}== smoke\nsmoke exited with code 3\n",
        f"+ pytest\n{RED}+ ./smoke.sh\nsmoke failed\n",
        f"{RED}{GOING_ON}smoke exited with code 3\n",
        f"{RED}unit: exit code 1\nsmoke: exit code 1\n",
        f"suites: unit smoke\n{RED}unit exited with code 1\n== smoke\nsmoke exited with code 1\n",
        f"{RED}command failed with exit code 1\n+ ./smoke.sh\ncommand failed with exit code 1\n",
        f"smoke exited with code 3\n{RED}",
        f"{COUNTED}+ ./links\nFound 1 error.\n",
        f"{COUNTED}links: 1 error\n",
        f"{RED}links: 1 error\n",
    ],
)
def test_a_command_that_fails_in_silence_is_not_explained_by_another_ones_error(log):
    for whole in (log, github(("./ci", log, 1))):
        assert job(whole).unaccounted.startswith("nothing explains")


@pytest.mark.parametrize(
    "log",
    [
        f"== unit\n{RED}{GOING_ON}unit exited with code 1\n",
        f"== unit\n{RED}== generate\n{FIRST}unit exited with code 1\ngenerate exited with code 1\n",
        f"+ ./ci.sh\n{RED}pytest exited with code 1\n+ rm -r out\nci.sh exited with code 1\n",
        f"{RED}+ ./summarise\n1 failed, 7 passed\n",
        f"{FIRST}worker 0 exited with code 1\nstopping\nworker 1 exited with code 1\nserver exited with code 143\n",
        f"generate exited with code 1\n+ cat generate.log\n{FIRST}",
        f"+ ruff check\n{COUNTED}ruff: 1 error\n",
    ],
)
def test_a_verdict_that_passes_an_error_on_needs_none_of_its_own(log):
    assert job(log).unaccounted is None


def test_each_warning_that_a_strict_build_counts_is_a_finding_however_far_above():
    warnings = "a.rst:4: WARNING: undefined label\nchecking... b.rst: WARNING: it is in no toctree\n"
    ending = "build finished with problems, {} warnings (with warnings treated as errors).\n"
    diagnosis = job(f"WARNING: pip is old\n{warnings}{GOING_ON}{ending.format(2)}")
    assert (causes(diagnosis), diagnosis.unaccounted) == (["undefined label", "it is in no toctree"], None)
    assert job(warnings + ending.format(3)).unaccounted == "the log counts 3 failures and names 2"


@pytest.mark.parametrize(("afterwards", "confidence"), [("", "medium"), ("copied a file\n" * 9, "low")])
def test_a_system_error_is_no_mere_guess_if_its_step_ends_with_it(afterwards, confidence):
    log = github(("./pack", f"cp: cannot stat 'tiles.so': No such file or directory\n{afterwards}", 1))
    assert primary(job(log)).confidence == confidence


def test_a_go_test_that_fails_only_through_its_subtest_is_no_further_cause():
    log = "--- FAIL: TestA (0s)\n  --- FAIL: TestA/b (0s)\n    --- FAIL: TestA/b/c (0s)\n      a_test.go:9: no rows\n"
    assert causes(job(log)) == ["no rows"]


def test_a_hook_between_a_buildkite_command_and_its_verdict_does_not_hide_the_commands_error():
    hook = "~~~ Running global post-command hook\nsaved\n🚨 Error: The command exited with status 1\n"
    assert causes(job(f"~~~ Running commands\n{FIRST}{hook}")) == ["'arch'"]


def test_a_step_that_only_passes_on_a_verdict_is_no_further_failure():
    outer = "Build step 'Conditional steps (multiple)' marked build as failure\n"
    assert causes(job(STEPS["Jenkins"](FIRST, 1) + outer)) == ["'arch'"]

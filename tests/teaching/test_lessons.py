"""What a lesson does to one log."""

from dataclasses import replace

import pytest

from mining.diagnosis.diagnose import diagnose
from mining.diagnosis.shapes import likeness
from mining.diagnosis.teaching import lesson_on
from mining.errors import UsageError
from mining.records import Document, Limits, Rules
from tests.teaching.logs import DRIFT, FIRST, OTHER_DRIFT, TRACEBACK, UPLOAD, log

JOB = Document(origin="test", external_id="taught", kind="ci_job", project="atlas", conclusion="failure")


def lesson(text, line=FIRST, *, number=1, is_noise=False, of=JOB):
    made = lesson_on(of, text.encode(), line, Rules(), Limits(), (), is_noise=is_noise)
    return replace(made, number=number, made_by="ada")


def read(text, *lessons, **fields):
    return diagnose(replace(JOB, **{"external_id": "later", "text": text} | fields), lessons=lessons)


def primary(diagnosis):
    return next(each for each in diagnosis.failures if each.is_primary)


def causes(diagnosis):
    return [each.trace.message for each in diagnosis.failures if each.role == "cause"]


@pytest.mark.parametrize(
    ("taught", "other", "is_alike"),
    [
        (DRIFT, OTHER_DRIFT, True),
        ("no recipe for 'blue moon' in C:\\work\\a.cfg", "no recipe for 'x' in /tmp/b.cfg", True),
        ("shader blur_h has no entry point", "shader tonemap has no entry point", True),
        ("the scene forest has no light rig", "the scene desert has no light rig", True),
        ("the kernel gemm<float, 128> spills 12 registers", "the kernel scan<int> spills 3 registers", True),
        ("shards q_proj, k_proj disagree with the index", "shards gate, head, norm disagree with the index", True),
        ("| decoder | 1 | the graph has no such output |", "| resnet50 | 1 | the graph has no such output |", True),
        ("llama-70b on node-3: 8 tok/s against a floor of 9", "gemma on atlas: 1 tok/s against a floor of 2", True),
        ("the shard q_proj is listed in the index", "the shard q_proj is not listed in the index", False),
        ("Error: q_proj", "Error: disk full", False),
        ("src/a.txt:3", "src/a.txt:88", True),
        ("src/a.txt:3", "src/b.txt:3", False),
        ("the check of the grid layout failed", "the check of the grid layout passed", False),
        ("3 tiles differ", "0 tiles differ", False),
        ("✗ draws the map", "✓ draws the map", False),
        ("a.b.ParseError: bad input here", "a.b.AuthError: bad input here", False),
        ("a_" * 150 + "/", "b", False),
    ],
)
def test_lines_are_alike_but_for_paths_numbers_and_names(taught, other, is_alike):
    assert likeness(taught).holds_for(other) is is_alike


def test_a_taught_line_explains_a_job_that_nothing_explained():
    assert primary(read(log(OTHER_DRIFT))).identity.category == "unexplained"
    after = read(log("loading", OTHER_DRIFT), lesson(log(DRIFT)))
    assert (primary(after).trace.error_line, primary(after).confidence) == (FIRST + 1, "high")
    assert primary(after).role_reason == "lesson 1, by ada, says that such a line is the cause"
    assert (causes(after), after.is_accounted_for, after.ending) == ([OTHER_DRIFT], True, None)


def test_the_very_line_that_was_chosen_wins_over_its_like_and_over_a_traceback():
    text = log(DRIFT, TRACEBACK, OTHER_DRIFT)
    after = read(text, lesson(text, FIRST + 8), external_id="taught")
    assert primary(after).trace.message == OTHER_DRIFT
    assert causes(after) == [DRIFT, "'sun'", OTHER_DRIFT]


def test_a_sure_cause_gives_way_only_where_it_is_the_one_that_was_corrected():
    text = log(OTHER_DRIFT, TRACEBACK)
    assert primary(read(text, lesson(log(DRIFT)))).trace.error_type == "KeyError"
    assert primary(read(text, lesson(log(DRIFT, TRACEBACK)))).trace.message == OTHER_DRIFT


def test_a_line_in_a_step_that_passed_counts_only_if_it_was_taught_there():
    text = log("nothing more", before=OTHER_DRIFT)
    assert OTHER_DRIFT not in causes(read(text, lesson(log(DRIFT))))
    assert causes(read(text, lesson(log("nothing more", before=DRIFT), 3))) == [OTHER_DRIFT]


def test_a_lesson_fails_no_job_that_passed_but_decides_one_that_does_not_say():
    text, taught = f"baking\n{OTHER_DRIFT}\npacking\n", lesson(log(DRIFT))
    assert read(text, taught, conclusion="success").failures == ()
    assert (read(text, conclusion=None).conclusion, read(text, taught, conclusion=None).conclusion) == (None, "failure")


def test_a_report_can_be_taught():
    report = replace(JOB, kind="report", conclusion=None)
    taught = lesson(f"It stops with\n{DRIFT}\n", 2, of=report)
    assert causes(read(f"Same here:\n\n{OTHER_DRIFT}\n", taught, kind="report", conclusion=None)) == [OTHER_DRIFT]


@pytest.mark.parametrize(("line", "is_noise"), [(FIRST, False), (FIRST + 1, False), (FIRST + 1, True)])
@pytest.mark.parametrize("count", ["112 failed, 9 passed", "=== 112 failed, 9 passed in 3.1s ==="])
def test_no_lesson_accounts_for_failures_that_are_only_counted(line, is_noise, count):
    text = log(DRIFT, count)
    assert not read(text, lesson(text, line, is_noise=is_noise), external_id="taught").is_accounted_for


def test_a_taught_line_beside_a_known_error_does_not_make_up_the_count():
    text = log("ERROR: the atlas has no index of its sheets", DRIFT, "Found 2 errors")
    assert read(text, lesson(text, FIRST + 1)).unaccounted == read(text).unaccounted is not None


@pytest.mark.parametrize("line", [FIRST, FIRST + 26])
def test_a_taught_kill_or_exit_status_explains_nothing(line):
    text = log("./bake.sh: line 4:    42 Killed                  ./oven")
    after = read(text, lesson(text, line))
    assert (primary(after).trace.error_line, after.is_accounted_for) == (line, False)


def test_noise_is_survived_and_leaves_the_job_unexplained_or_to_its_real_cause():
    noise, other = lesson(log(UPLOAD), is_noise=True), UPLOAD.replace("7", "12")
    assert causes(read(log(other))) == [other]
    alone = read(log(other), noise)
    assert (primary(alone).identity.category, alone.is_accounted_for) == ("unexplained", False)
    assert [each.role_reason for each in alone.failures if each.role == "survived"] == [
        "lesson 1, by ada, says that such a line is never a cause"
    ]
    assert not any(each.may_have_failed for each in alone.failures)
    assert causes(read(log(other, TRACEBACK), noise)) == ["'sun'"]


@pytest.mark.parametrize(
    ("noise", "real"),
    [
        ("ModuleNotFoundError: No module named 'plots'", "ModuleNotFoundError: No module named 'torch'"),
        ("ERROR: the probe stopped with error 35", "ERROR: the probe stopped with error 700"),
        ("ERROR: the sync with the mirror was refused", "ERROR: the sync with the database was refused"),
        (
            "FAILED tests/test_a.py::test_b - AssertionError: off",
            "FAILED tests/test_a.py::test_b - AssertionError: off",
        ),
    ],
)
def test_noise_silences_no_other_error_and_no_failed_test(noise, real):
    assert causes(read(log(real), lesson(log(noise), is_noise=True))) == causes(read(log(real)))


def test_of_two_lessons_on_one_line_the_later_holds():
    def taught(*are_noise):
        return [lesson(log(UPLOAD), number=at, is_noise=each) for at, each in enumerate(are_noise, 1)]

    assert UPLOAD in causes(read(log(UPLOAD), *taught(True, False)))
    assert UPLOAD not in causes(read(log(UPLOAD), *taught(False, True), external_id="taught"))


def test_steps_that_end_in_the_same_words_share_an_ending():
    def ending(last):
        return read(log("x").replace("##[error]", f"{last}\n##[error]")).ending

    assert ending(DRIFT).ending_id == ending(OTHER_DRIFT).ending_id != ending("the oven is cold").ending_id
    assert ending(DRIFT).text.endswith(f"packing sheet 24\n{DRIFT}")


@pytest.mark.parametrize(("line", "said"), [(2, "line 2 is empty"), (4, "there is no line 4: the text has 3 lines")])
def test_a_line_must_be_there(line, said):
    with pytest.raises(UsageError, match=said):
        lesson("one\n\nthree\n", line)

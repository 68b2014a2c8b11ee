"""Each case is a project of its own in one lake. Pull request 1 is the one that is judged."""

import pytest

from mining.errors import UsageError
from mining.verdicts.formats import as_text
from mining.verdicts.rules import EXCUSES
from mining.verdicts.sentences import headline, notes
from tests.made_up import ILLEGAL_ACCESS, OUT_OF_MEMORY, traceback
from tests.verdicts.history import at, mined, on_trunk, proposed, sha, trunk
from tests.verdicts.logs import compiled, mismatches, no_host, no_package, pytest_log, typed

J = "unit"
WRONG = {"test_sum": "AssertionError: sums differ"}
OTHER = {"test_mean": "KeyError: 'axis'"}
MEMORY = {"test_big": OUT_OF_MEMORY}
ACCESS = (ILLEGAL_ACCESS, "scan")
DISK = traceback("OSError: [Errno 28] No space left on device", "unpack") + "Process completed with exit code 1.\n"
CRASH = traceback(OUT_OF_MEMORY, "train") + "##[error]Process completed with exit code 1.\n"
SILENT = "starting\n##[error]Process completed with exit code 1.\n"
BARE = """Test project /build
    Start 1: test-rope
1/1 Test #1: test-rope ........................***Failed    0.41 sec

0% tests passed, 1 tests failed out of 1

The following tests FAILED:
\t  1 - test-rope (Failed)
"""
TEN = range(1, 11)
GREEN = trunk(J, TEN)
BROKEN = trunk(J, TEN, range(6, 11), WRONG)
RECOVERED = trunk(J, TEN, range(4, 8), WRONG)
MOVING = [*trunk(J, range(1, 5), [2], {"test_a": ACCESS}), *trunk(J, range(5, 11), [5, 8], {"test_b": ACCESS})]
RELEASE = [on_trunk(J, number, commit=f"s{number}", branch="stable") for number in (3, 4)]
TESTS = "tests/test_ops.py"
OLD = "'glaze' was not declared in this scope"
CUT_SHORT = pytest_log(OTHER).partition("[100%]")[0]
HANG = {"test_ring": "Failed: Timeout >600.0s"}
CAUGHT = traceback("ModuleNotFoundError: No module named 'pynvml'", "probe")


def always(failures, **fields):
    return trunk(J, TEN, TEN, failures, **fields)


def others(*results, **fields):
    return [proposed(J, 2 + n, 5 + n, failures, **fields) for n, failures in enumerate(results)]


def mine(failures, base=10, at=11, **fields):
    return proposed(J, 1, at, failures, base, **fields)


def retried(failures, at=5):
    """A trunk on which one commit failed, and then passed."""
    return [*trunk(J, TEN, [at], failures), on_trunk(J, at, attempt=2)]


def retried_in(pull_request, **fields):
    first = proposed(J, pull_request, 5, WRONG, 4, **fields)
    return [first, proposed(J, pull_request, 6, None, 4, attempt=2, **fields)]


CASES = {
    "trunk is green": ([*GREEN, mine(WRONG)], "new not_on_trunk"),
    "broken at the base": ([*BROKEN, mine(WRONG)], "broken_on_trunk on_trunk"),
    "a hash in the job's name": (
        [
            *(on_trunk(f"unit (image abcdef{number:02})", number, WRONG if number > 5 else None) for number in TEN),
            proposed("unit (image fedcba99)", 1, 11, WRONG, 10),
        ],
        "broken_on_trunk on_trunk",
    ),
    "broken, with no base": ([*BROKEN, mine(WRONG, None)], "broken_on_trunk on_trunk"),
    "base not in the lake": ([*BROKEN, mine(WRONG, 99)], "broken_on_trunk on_trunk"),
    "one new among known": ([*BROKEN, mine(WRONG | OTHER)], "new not_on_trunk; broken_on_trunk on_trunk"),
    "same words, other test": ([*BROKEN, mine({"test_prod": WRONG["test_sum"]})], "new not_on_trunk"),
    "same test, other error": ([*BROKEN, mine({"test_sum": OUT_OF_MEMORY})], "new not_on_trunk"),
    "test's error varies on trunk": (
        [*trunk(J, [1], [1], {"test_sum": OUT_OF_MEMORY}), *trunk(J, [2], [2], WRONG), mine({"test_sum": OUT_OF_MEMORY}, 2)],
        "broken_on_trunk error_varies",
    ),
    "varying test, unseen error": (
        [*trunk(J, [1], [1], {"test_sum": OUT_OF_MEMORY}), *trunk(J, [2], [2], WRONG), mine({"test_sum": ACCESS}, 2)],
        "new not_on_trunk",
    ),
    "trunk broke after the base": ([*BROKEN, mine(WRONG, 3)], "unknown later_on_trunk"),
    "recovered since the base": ([*RECOVERED, mine(WRONG, 5)], "broken_on_trunk on_trunk rebase"),
    "fixed before the base": ([*RECOVERED, mine(WRONG)], "new was_fixed"),
    "recovered, with no base": ([*RECOVERED, mine(WRONG, None)], "unknown lately_on_trunk rebase"),
    "fixed long ago, no base": ([*RECOVERED, on_trunk(J, 200), mine(WRONG, None, 201)], "new was_fixed"),
    "merged since": ([*GREEN, mine(WRONG, None), *trunk(J, [12, 13], [12, 13], WRONG)], "new not_on_trunk"),
    "own merge, not yet reverted": ([*BROKEN, mine(WRONG, 3, 4, commit="p0"), mine(WRONG)], "unknown began_here"),
    "base skipped, break nearby": (
        [*trunk(J, [1, 2, 4], [4], WRONG), on_trunk("lint", 3), mine(WRONG, 3)],
        "unknown changed_near_base",
    ),
    "base red for no stated reason": ([*GREEN[:9], on_trunk(J, 10, conclusion="failure"), mine(WRONG)], "unknown trunk_hidden"),
    "passed on retry on trunk": ([*retried(WRONG), mine(WRONG)], "flaky comes_and_goes"),
    "comes and goes on trunk": ([*trunk(J, TEN, [2, 5, 8], WRONG), mine(WRONG)], "flaky comes_and_goes"),
    "twice on trunk": ([*trunk(J, TEN, [2, 5], WRONG), mine(WRONG)], "unknown seen_elsewhere"),
    "flaked in two other changes": ([*GREEN, *retried_in(2), *retried_in(3), mine(WRONG)], "flaky comes_and_goes"),
    "flaked in one other change": ([*GREEN, *retried_in(2), mine(WRONG)], "unknown seen_elsewhere"),
    "flaked in the author's own": (
        [*GREEN, *retried_in(2, author="author-1"), *retried_in(3, author="author-1"), mine(WRONG)],
        "new not_on_trunk",
    ),
    "flaked in this change only": ([*GREEN, *retried_in(1, commit="p0"), mine(WRONG)], "new not_on_trunk"),
    "flake fixed since": ([*trunk(J, range(1, 60), [2, 4, 6], WRONG), mine(WRONG, 59, 60)], "new was_fixed"),
    "rare flake, twice here": (
        [*retried(WRONG), mine(WRONG), mine(WRONG, at=12, attempt=2)],
        "unknown fails_every_attempt",
    ),
    "rare flake, three times here": (
        [*retried(WRONG), *(mine(WRONG, at=10 + n, attempt=n) for n in (1, 2, 3))],
        "new fails_every_attempt",
    ),
    "generic flake, same test": ([*retried(MEMORY), mine(MEMORY)], "flaky comes_and_goes"),
    "generic flake, other test": ([*retried(MEMORY), mine({"test_new": OUT_OF_MEMORY})], "new not_on_trunk"),
    "generic flake, no test": ([*retried(CRASH), mine(CRASH)], "unknown too_generic"),
    "one test's flake, other test": ([*retried({"test_a": ACCESS}), mine({"test_b": ACCESS})], "unknown in_other_test"),
    "moving flake, test that may be new": ([*MOVING, mine({"test_c": ACCESS})], "unknown in_other_test"),
    "moving flake, old test": ([*MOVING, mine({"test_c": ACCESS}, changed_paths=["README.md"])], "flaky comes_and_goes"),
    "moving flake, added test": ([*MOVING, mine({"test_c": ACCESS}, changed_paths=[TESTS])], "unknown in_other_test"),
    "known error spreads": (
        [*trunk(J, TEN, TEN, {"test_a": ("KeyError: 'k'", "scan")}), mine(dict.fromkeys(["test_a", "test_b"], ("KeyError: 'k'", "scan")))],
        "new not_on_trunk; broken_on_trunk on_trunk",
    ),
    "broken on other hardware": (
        [*trunk(J, TEN, TEN, WRONG, runner_labels=["mi300x"]), *trunk(J, TEN, runner_labels=["h100"]), mine(WRONG, runner_labels=["h100"])],
        "new not_on_trunk",
    ),
    "broken in another job": ([*GREEN, *trunk("debug", TEN, TEN, WRONG), mine(WRONG)], "new not_on_trunk"),
    "test moved to another shard": (
        [*trunk("t (1, 2)", TEN, TEN, WRONG, shard="1/2"), *trunk("t (2, 2)", TEN, shard="2/2"), proposed("t (2, 2)", 1, 11, WRONG, 10, shard="2/2")],
        "broken_on_trunk on_trunk",
    ),
    "outage": ([*GREEN, proposed(J, 2, 10.5, DISK), proposed(J, 3, 11.5, DISK), mine(DISK)], "infrastructure outage"),
    "outage in another job": ([*GREEN, on_trunk("lint", 10, DISK), mine(DISK)], "unknown outage_elsewhere"),
    "outage is over": ([*GREEN, on_trunk("lint", 5, DISK), mine(DISK)], "unknown lone_infrastructure"),
    "bad runner": ([*trunk(J, TEN, [5], DISK, runner="r"), mine(DISK, runner="r")], "infrastructure outage"),
    "new test file": ([*BROKEN, mine(pytest_log(OTHER).replace("test_ops", "test_added"))], "new not_on_trunk"),
    "no outage": ([*GREEN, mine(DISK)], "unknown lone_infrastructure"),
    "never on trunk": ([*trunk("lint", TEN, TEN, WRONG), mine(WRONG)], "unknown never_on_trunk"),
    "trunk too old": ([*BROKEN, mine(WRONG, None, 400)], "unknown trunk_not_exposed"),
    "nothing merged for weeks": ([*GREEN, mine(WRONG, None, 400)], "new not_on_quiet_trunk"),
    "trunk's last run was cut short": ([*GREEN[:9], on_trunk(J, 10, CUT_SHORT), mine(WRONG)], "new not_on_trunk"),
    "one run, cut short, in weeks": ([*GREEN, on_trunk(J, 399, CUT_SHORT), mine(WRONG, None, 400)], "new not_on_quiet_trunk"),
    "job dropped from the trunk": ([*GREEN, on_trunk("lint", 399), mine(WRONG, None, 400)], "unknown trunk_not_exposed"),
    "no log": ([*BROKEN, mine(None, conclusion="failure")], "unknown no_log"),
    "silent here and on trunk": ([*trunk(J, TEN, TEN, SILENT), mine(SILENT)], "unknown"),
    "test fails without a word, as on trunk": ([*trunk(J, TEN, TEN, BARE), mine(BARE)], "unknown unclear_log; unknown unaccounted"),
    "test fails without a word, only here": ([*GREEN, mine(BARE)], "new not_on_trunk; unknown unaccounted"),
    "timed out after known ones": ([*BROKEN, mine(WRONG, conclusion="timed_out")], "unknown; broken_on_trunk on_trunk"),
    "earlier push was red": ([*GREEN, mine(WRONG, commit="p0"), mine(None, at=12)], ""),
    # Every error of the failing unit
    "one of the trunk's two": ([*always(WRONG | OTHER), mine(OTHER)], "broken_on_trunk on_trunk"),
    "same compile error": ([*always(compiled(OLD)), mine(compiled(OLD))], "broken_on_trunk on_trunk"),
    "second error in a broken file": ([*always(compiled(OLD)), mine(compiled(OLD, "'fuse' was not declared in this scope"))], "new not_on_trunk; broken_on_trunk on_trunk"),
    "same findings, moved down": ([*always(typed("a.py:3")), mine(typed("a.py:9"))], "broken_on_trunk on_trunk"),
    "same finding in another file": ([*always(typed("a.py:3")), mine(typed("a.py:3", "b.py:3"))], "new not_on_trunk; broken_on_trunk on_trunk"),
    "same finding once more": ([*always(typed("a.py:3")), mine(typed("a.py:3", "a.py:9"))], "new not_on_trunk"),
    "fewer cases of a check": ([*always(mismatches(3)), mine(mismatches(2))], "broken_on_trunk on_trunk"),
    "more cases of a check": ([*always(mismatches(2)), mine(mismatches(3))], "unknown similar_on_trunk"),
    "more cases of a flaky check": ([*retried(mismatches(1)), mine(mismatches(2))], "unknown seen_elsewhere"),
    "same version": ([*always(no_package("2.8.0")), mine(no_package("2.8.0"))], "broken_on_trunk on_trunk"),
    "other version": ([*always(no_package("2.8.0")), mine(no_package("2.9.1"))], "unknown similar_on_trunk"),
    "same host": ([*always(no_host("cache-1")), mine(no_host("cache-1"))], "infrastructure on_trunk"),
    "other host": ([*always(no_host("cache-1")), mine(no_host("cache-2"))], "unknown similar_on_trunk"),
    "caught on the trunk": ([*trunk(J, TEN, TEN, CAUGHT, conclusion="success"), mine(CAUGHT)], "unknown handled_on_trunk"),
    "trunk has failures that it does not name": ([*always(pytest_log(OTHER).replace("1 failed", "9 failed")), mine(WRONG)], "unknown trunk_not_exposed"),
    "has failures that it does not name": ([*BROKEN, mine(pytest_log(WRONG).replace("1 failed", "9 failed"))], "unknown unaccounted; broken_on_trunk on_trunk"),
    # The same job
    "broken in another workflow": ([*trunk(J, TEN, workflow="ci"), *always(WRONG, workflow="nightly"), mine(WRONG, workflow="ci")], "new not_on_trunk"),
    "broken with another toolkit": (
        [*trunk(J, TEN, runner_labels=["h100", "new"]), *always(WRONG, runner_labels=["h100", "old"]), mine(WRONG, runner_labels=["h100", "new"])],
        "new not_on_trunk",
    ),
    "side by side on the trunk": ([*trunk(J, TEN, [5], WRONG, run_id="r"), on_trunk(J, 5, run_id="r", runner="b"), mine(WRONG)], "new was_fixed"),
    # Retries
    "passed on retry here": ([*GREEN, mine(WRONG), mine(None, at=12, attempt=2)], ""),
    "passed in a later run": ([*GREEN, mine(WRONG, run_id="1", duration_s=600), mine(None, at=12, run_id="2")], ""),
    "passed in a run beside it": ([*GREEN, mine(WRONG, run_id="1", duration_s=7200), mine(None, at=12, run_id="2")], "new not_on_trunk"),
    "two jobs of one name": ([*GREEN, mine(WRONG, run_id="1"), mine(None, at=12, run_id="1", runner="b")], "new not_on_trunk"),
    "two red, one retried": (
        [*GREEN, mine(WRONG, run_id="1"), mine(WRONG, run_id="1", runner="b"), mine(None, at=12, run_id="1", attempt=2)],
        "new not_on_trunk",
    ),
    "retry reached no test": (
        [*trunk(J, TEN, [5], DISK, runner="r"), mine(WRONG), mine(DISK, at=12, attempt=2, runner="r")],
        "new not_on_trunk; infrastructure outage",
    ),
    "retry passed the test": ([*BROKEN, mine(WRONG | OTHER), mine(WRONG, at=12, attempt=2)], "broken_on_trunk on_trunk"),
    "retry died earlier in the test": (
        [*retried(MEMORY), mine({"test_big": "KeyError: 'axis'"}), mine(MEMORY, at=12, attempt=2)],
        "new not_on_trunk; flaky comes_and_goes",
    ),
    # A change never vouches for itself
    "own branch": ([*trunk(J, TEN, branch="dev"), on_trunk(J, 10.5, WRONG, branch="topic"), mine(WRONG, None, branch="topic")], "new not_on_trunk"),
    "fork's branch is called main": ([*BROKEN, mine(WRONG, None, branch="main")], "broken_on_trunk on_trunk"),
    "broken on a branch that is not its target": ([*BROKEN, *RELEASE, mine(WRONG, None, target_branch="stable")], "new not_on_trunk"),
    "broken on one of two branches": (
        [*trunk(J, [1, 2, 3], branch="dev"), *trunk(J, [4, 5, 6, 7], TEN, WRONG, branch="next"), mine(WRONG, None)],
        "unknown few_other_changes",
    ),
    "trunk was renamed": (
        [*trunk(J, TEN, branch="master"), *trunk(J, [301, 302], [301, 302], WRONG), mine(WRONG, None, 303)],
        "broken_on_trunk on_trunk",
    ),
    "flaked in a merge queue": ([*GREEN, *retried_in(2, event="merge_group"), *retried_in(3, event="merge_group"), mine(WRONG)], "new not_on_trunk"),
    "flaked in a stack on it": (
        [*GREEN, *retried_in(2, base_commit="p1"), *retried_in(3, base_commit="p2"), mine(WRONG)],
        "new not_on_trunk",
    ),
    "flaked in others, after it": (
        [*GREEN, mine(WRONG, 3, 4, commit="p0"), mine(None, 3, 4.5, commit="p0", attempt=2), *retried_in(2), *retried_in(3), mine(WRONG)],
        "unknown began_here",
    ),
    # Changed paths
    "flake in a changed file": ([*retried(WRONG), mine(WRONG, changed_paths=[TESTS])], "unknown known_in_changed_file"),
    "flake in no changed file": ([*retried(WRONG), mine(WRONG, changed_paths=["docs/test_ops.py"])], "flaky comes_and_goes"),
    "broken anyway in a changed file": ([*BROKEN, mine(WRONG, changed_paths=[TESTS])], "broken_on_trunk on_trunk"),
    "new in a changed file, no trunk": ([mine({"test_b": ACCESS}, changed_paths=["src/kiln/ops.py"])], "new in_changed_file"),
    # A job that the trunk does not run
    "other authors pass": ([*others(None, None), mine(WRONG)], "new not_in_other_changes"),
    "other authors fail": ([*others(None, WRONG, WRONG), mine(WRONG)], "broken_on_trunk in_other_changes"),
    "one other author fails": ([*others(None, None, WRONG), mine(WRONG)], "unknown few_other_changes"),
    "one author's stack fails": ([*others(WRONG, WRONG, author="kim"), mine(WRONG)], "unknown few_other_changes"),
    "other authors flake": ([*retried_in(2), *retried_in(3), mine(WRONG)], "flaky comes_and_goes"),
    # The pull request's jobs
    "tested by a push": ([*GREEN, proposed("lint", 1, 11, None), on_trunk(J, 11, WRONG, commit="p1", branch="pr/1")], "new not_on_trunk"),
    "hung as on the trunk": ([*trunk(J, TEN, TEN, HANG, conclusion="timed_out"), mine(HANG, conclusion="timed_out")], "unknown timed_out; broken_on_trunk on_trunk"),
    "allowed to fail": ([*GREEN, mine(WRONG, is_allowed_to_fail=True)], "allowed allowed"),
}  # fmt: skip


UNFINISHED = {
    "cancelled": [mine(None), proposed("cuda", 1, 11, None, conclusion="cancelled")],
    "running": [mine(None), proposed("cuda", 1, 11, pytest_log({}), conclusion=None, state="running")],
    "excused and cancelled": [*BROKEN, mine(WRONG), proposed("cuda", 1, 11, None, conclusion="cancelled")],
    "retry is running": [*BROKEN, mine(WRONG), mine(None, at=12, attempt=2, conclusion=None, state="running")],
}
RESTARTED = [mine(None, run_id="1", conclusion="cancelled", duration_s=60), mine(None, at=11.01, run_id="2")]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    projects = {name: jobs for name, (jobs, _) in CASES.items()} | UNFINISHED | {"restarted": RESTARTED}
    with mined(tmp_path_factory.mktemp("verdicts"), projects) as lake:
        yield lake


def told(verdict):
    return [[one.label, one.example.reason, *["rebase"] * one.should_rebase] for one in verdict.findings]


@pytest.mark.parametrize("name", CASES)
def test_a_pull_request(lake, name):
    expected = [finding.split() for finding in CASES[name][1].split("; ") if finding]
    verdict = lake.judge(pull_request=1, project=name)
    assert len(verdict.findings) == len(expected), told(verdict)
    for words, wanted in zip(told(verdict), expected, strict=True):
        assert wanted in (words, words[:1])
    assert verdict.exit_code == {"new": 3, "unknown": 4}.get(told(verdict)[0][0] if expected else "", 0)
    assert all(one.example.witness_line for one in verdict.findings if one.label in EXCUSES)
    assert as_text(verdict)


@pytest.mark.parametrize("name", UNFINISHED)
def test_a_job_that_has_not_finished_clears_nothing(lake, name):
    verdict = lake.judge(pull_request=1, project=name)
    assert verdict.exit_code == 4
    assert headline(verdict).startswith("Cannot tell yet: no result from 1 job.")
    state = "Cancelled" if "cancelled" in name else "Still running or waiting"
    assert as_text(verdict).endswith(f"{state}: {UNFINISHED[name][-1]['job_name']}.")


def test_a_cancelled_run_is_replaced_by_the_next_of_its_commit(lake):
    assert lake.judge(pull_request=1, project="restarted").answer == "passed"


def test_a_push_is_judged_as_the_pull_request_whose_commit_it_tested(lake):
    verdict = lake.judge(commit="p1", project="tested by a push")
    assert (verdict.answer, verdict.change.pull_request, verdict.change.is_trunk) == ("new", 1, False)


def test_a_witness_is_shown_at_the_excused_error(lake):
    (finding,) = lake.judge(pull_request=1, project="one of the trunk's two").findings
    assert "KeyError" in pytest_log(WRONG | OTHER).split("\n")[finding.example.witness_line - 1]


def test_a_log_that_passed_is_said_to_have_passed(lake):
    def judged(log):
        return lake.judge(log, project="trunk is green", at=at(11))

    passed = judged(f"=== test session starts ===\ncollected 50 items\n{CAUGHT}\n=== 50 passed in 3.21s ===\n")
    assert (passed.exit_code, headline(passed)) == (0, "This log's job passed.")
    in_doubt = judged(CAUGHT + "=== test session starts ===\ncollected 50 items\n\n=== 50 passed in 3.21s ===\n")
    assert (in_doubt.exit_code, told(in_doubt)) == (4, [["unknown", "unaccounted"]])
    assert judged("Fetching the sources\nBuilding\n").exit_code == 4


def test_a_log_that_could_be_of_several_jobs_is_excused_only_as_each_of_them(lake):
    question = {"project": "broken in another workflow", "job": J, "at": at(11)}
    assert told(lake.judge(pytest_log(WRONG), **question)) == [["unknown", "which_job"]]
    assert lake.judge(pytest_log(WRONG), workflow="nightly", **question).answer == "excused"
    assert lake.judge(pytest_log(WRONG), workflow="ci", **question).answer == "new"


def test_a_log_is_judged_on_the_jobs_before_at(lake):
    def judged(**question):
        return told(lake.judge(pytest_log(WRONG), job=J, project="broken at the base", **question))

    assert judged(at=at(6)) == [["new", "not_on_trunk"]]
    assert judged(at=at(6.5)) == [["broken_on_trunk", "on_trunk"]]
    assert judged(at=at(20), base=sha(3)[:5]) == [["unknown", "later_on_trunk"]]
    assert judged(at=at(0)) == [["unknown", "never_on_trunk"]]
    assert judged(at=at(99_999)) == [["unknown", "stale_lake"]]
    assert judged(at=at(99_999), base=sha(8)) == [["broken_on_trunk", "on_trunk"]]


def test_a_log_is_not_cleared_by_its_own_pull_request(lake):
    question = {"job": J, "pull_request": 1, "project": "flaked in this change only", "at": at(12)}
    assert lake.judge(pytest_log(WRONG), **question).answer == "new"


def test_a_log_must_show_its_hardware_where_the_job_runs_on_several(lake):
    def judged(banner):
        log = banner + pytest_log(WRONG)
        return told(lake.judge(log, job=J, project="broken on other hardware", at=at(11)))

    assert judged("") == [["unknown", "which_job"]]
    assert judged("|   0  NVIDIA H100 80GB HBM3    On  |   00000000:00:1E.0 Off |\n") == [["new", "not_on_trunk"]]


def test_part_of_a_name_may_blame_on_any_hardware_but_excuses_only_on_known_hardware(lake):
    question = {"job": "uni", "at": at(11)}
    assert lake.judge(pytest_log(WRONG), project="broken at the base", **question).answer == "excused"
    assert lake.judge(pytest_log(WRONG), project="broken on other hardware", **question).answer == "unknown"
    assert lake.judge(pytest_log(OTHER), project="broken on other hardware", **question).answer == "new"


def test_a_trunk_commit_is_compared_with_those_before_it(lake):
    answers = [lake.judge(commit=sha(n), project="broken at the base").answer for n in (5, 6, 7)]
    assert answers == ["passed", "new", "excused"]


def test_what_could_mean_several_things_is_refused_and_what_means_nothing_is_unknown(lake):
    with pytest.raises(UsageError, match="--project"):
        lake.judge(pull_request=1)
    with pytest.raises(UsageError, match="commits start with c00"):
        lake.judge(commit="c00", project="outage")
    with pytest.raises(UsageError, match="--pr"):
        lake.judge()
    assert lake.judge(pull_request=404).answer == "unknown"
    mistyped = lake.judge(pytest_log(WRONG), job="unti", project="outage", at=at(11))
    assert "The nearest: unit" in " ".join(notes(mistyped))

"""Who may speak for a change, and when. Each case is a project, about its run "asked" or else pull request 1."""

import pytest

from mining.verdicts.formats import as_text
from tests.made_up import ILLEGAL_ACCESS
from tests.verdicts.history import attempt, mined, on_trunk, proposed, sha, trunk
from tests.verdicts.logs import compiled, no_host

J = "unit"
WRONG = {"test_sum": "AssertionError: sums differ"}
DOWN = no_host("cache-1")
TEN = range(1, 11)
GREEN = trunk(J, TEN)
BROKEN = trunk(J, TEN, range(6, 11), WRONG)
MOVING = [on_trunk(J, n, {f"test_{n}": (ILLEGAL_ACCESS, "scan")} if n in (2, 5, 8) else None) for n in TEN]
ASKED = {"run_id": "asked"}


def mine(failures, base=10, at=11, job=J, **fields):
    return proposed(job, 1, at, failures, base, **fields)


def others(*results, since=5, **fields):
    return [proposed(J, 20 + n, since + n / 2, failures, **fields) for n, failures in enumerate(results)]


def flaky(*commits, job=J):
    return [*trunk(job, TEN, commits, WRONG), *(on_trunk(job, number, attempt=2) for number in commits)]


def pushed(branch, at, failures, job=J, **fields):
    return attempt(job, at, failures, **{"commit": f"{branch}-{at}", "branch": branch, "event": "push"} | fields)


def pipeline(number, pushed_at, tested_at, failures, **fields):
    """A trunk commit whose tests wait for its build."""
    build = pushed("main", pushed_at, None, "build", commit=sha(number), **fields)
    return [build, pushed("main", tested_at, failures, commit=sha(number), **fields)]


def stacked(below, failures):
    parent = proposed(J, 2, 10.5, below, 10, branch="lower", target_branch="main", author="author-1")
    return [parent, mine(failures, None, base_commit="p2", target_branch="lower")]


def twins(failing, **fields):
    return [on_trunk(J, n, WRONG if n in failing and on == "a" else None, run_id=str(n), runner=on, **fields) for n in TEN for on in "ab"]  # fmt: skip


def own_tests(shard):
    return {f"test_{shard}": (ILLEGAL_ACCESS, "scan")}


def sharded(failing):
    return [*trunk("t 1/2", TEN, failing, WRONG), *trunk("t 2/2", TEN)]


CASES = {
    # Chance
    "flaked at the base, thrice here": ([*flaky(10), *(mine(WRONG, at=10 + n, attempt=n) for n in (1, 2, 3))], "new fails_every_attempt"),
    "flaked thrice in a row, in a changed file": ([*flaky(8, 9, 10), mine(WRONG, changed_paths=["tests/test_ops.py"])], "unknown known_in_changed_file"),
    "a push that did not build lies between": ([*flaky(5), mine(WRONG, commit="a"), mine(compiled("no"), at=12, commit="b"), mine(WRONG, at=13)], "unknown fails_every_attempt"),
    "a push that passed lies between": ([*flaky(5), mine(WRONG, commit="a"), mine(None, at=12, commit="b"), mine(WRONG, at=13)], "flaky comes_and_goes"),
    "each push of a branch": ([*flaky(5), pushed("topic", 11, WRONG), pushed("topic", 12, WRONG, **ASKED)], "unknown fails_every_attempt"),
    "two jobs at once": ([*flaky(5), *flaky(7, job="debug"), mine(WRONG), mine(WRONG, job="debug")], "unknown many_at_once"),
    "two jobs at once, as on the trunk": ([*flaky(5), *flaky(5, job="debug"), mine(WRONG), mine(WRONG, job="debug")], "flaky comes_and_goes"),
    "retried within one outage": ([*GREEN, *others(DOWN, DOWN, since=10.4), mine(DOWN), mine(DOWN, at=11.2, attempt=2)], "infrastructure outage"),
    "a compile error, three times": ([*trunk(J, TEN, [2, 5, 8], compiled("no")), mine(compiled("no"))], "unknown seen_elsewhere"),
    "the same commit passed last night": ([*GREEN, pushed("main", 30, WRONG, commit=sha(10), **ASKED)], "unknown passed_before"),
    "a long break that a retry ended": ([*trunk(J, TEN, range(3, 9), WRONG), on_trunk(J, 8, attempt=2), mine(WRONG)], "unknown seen_elsewhere"),
    "came and went, but failed each retry": ([*trunk(J, TEN, [2, 5, 8], WRONG), *trunk(J, [2, 5, 8], TEN, WRONG, attempt=2), mine(WRONG)], "unknown seen_elsewhere"),
    "three short breaks": ([*trunk(J, range(1, 13), [1, 2, 3, 5, 6, 7, 9, 10, 11], WRONG), mine(WRONG, 12, 13)], "unknown seen_elsewhere"),
    "a twin is no retry": ([*twins([5]), *twins([5], attempt=2), mine(WRONG)], "new was_fixed"),
    "the other twin too": ([*twins([9, 10]), *(mine(WRONG, run_id="r", runner=on) for on in "ab")], "unknown spread_to_twin"),
    "runner has been sound since": ([*trunk(J, range(1, 13), [1], DOWN, runner="r"), mine(DOWN, 12, 13, runner="r")], "unknown lone_infrastructure"),
    # The order of the trunk's commits
    "the break's job began later": ([*GREEN, *pipeline(11, 10.9, 11.5, WRONG), mine(WRONG, None)], "broken_on_trunk on_trunk"),
    "an old commit was tested late": ([*GREEN[1:], *pipeline(1, 1, 10.5, WRONG), mine(WRONG, None)], "unknown lately_on_trunk"),
    "the next commit's job began first": ([*GREEN, *pipeline(11, 11, 11.5, DOWN, **ASKED), *pipeline(12, 11.1, 11.4, DOWN)], "unknown lone_infrastructure"),
    "the next commit has the same time": ([*GREEN, *pipeline(11, 11, 11, WRONG, **ASKED), *pipeline(12, 11, 11, WRONG)], "unknown later_on_trunk"),
    "merged within the hour": ([*GREEN, mine(DOWN), on_trunk(J, 11.5, DOWN, author="author-1")], "unknown lone_infrastructure"),
    "outage within the hour": ([*GREEN, mine(DOWN), on_trunk(J, 11.5, DOWN, author="kim")], "infrastructure outage"),
    "nightlies of an old commit": ([*(pushed("main", at, WRONG, commit="old", run_id=str(at)) for at in (0, 300)), mine(WRONG, None, 310)], "broken_on_trunk on_trunk"),
    "the trunk's commits are short": ([on_trunk(J, 1, commit="abcdef1"), on_trunk(J, 2, WRONG), mine(WRONG, None, base_commit="abcdef1234")], "unknown later_on_trunk"),
    # Which branch is the trunk
    "own branch, trunk of an unusual name": ([*trunk(J, TEN, branch="amd"), pushed("topic", 11, WRONG), pushed("topic", 12, WRONG, **ASKED)], "new not_on_trunk"),
    "trunk of an unusual name": ([*trunk(J, TEN, TEN, WRONG, branch="amd"), pushed("amd", 11, WRONG, **ASKED)], "broken_on_trunk on_trunk"),
    "a release branch": ([*GREEN, *others(None, target_branch="v2"), pushed("v2", 9, WRONG), pushed("v2", 11, WRONG, **ASKED)], "broken_on_trunk on_trunk"),
    "a branch that is no release": ([*GREEN, *others(None, target_branch="topic"), pushed("topic", 9, WRONG), pushed("topic", 11, WRONG, **ASKED)], "new not_on_trunk"),
    "opened on the trunk's commit": ([*trunk(J, TEN, [10], WRONG), mine(WRONG, None, 10.5, commit=sha(10), branch="topic", run_id="1"), mine(WRONG, None, branch="topic")], "broken_on_trunk on_trunk"),
    "develop into main": ([*GREEN[:2], *(pushed("develop", n, WRONG) for n in TEN), mine(WRONG, None, branch="develop")], "unknown few_other_changes"),
    "a release cut at a broken base": ([*BROKEN, mine(WRONG, target_branch="v2")], "broken_on_trunk on_trunk"),
    "changes for another branch": ([*BROKEN, *others(WRONG, WRONG, target_branch="main"), mine(WRONG, None, target_branch="v2")], "unknown few_other_changes"),
    "the author's trial with no branch": ([*GREEN, attempt(J, 10.5, WRONG, commit="try", author="author-1"), mine(WRONG, None)], "new not_on_trunk"),
    # Stacks and queues
    "stacked on a broken trunk": ([*BROKEN, *stacked(WRONG, WRONG)], "broken_on_trunk on_trunk"),
    "stacked, with a fault": ([*GREEN, *stacked(None, WRONG)], "new not_on_trunk"),
    "stacked on a fault": ([*GREEN, *stacked(WRONG, WRONG)], "unknown failed_below"),
    "stacked on the trunk's fix": ([*BROKEN, *stacked(None, WRONG)], "unknown passed_below"),
    "stacked by a tool": ([*BROKEN, mine(WRONG, None, target_branch="gh/kim/7/base")], "broken_on_trunk on_trunk"),
    "a stack on it ran top first": (
        [*others(None, None), *(proposed(J, n, 12 - n, WRONG, branch=f"b{n}", target_branch=f"b{n - 1}") for n in (2, 3, 4)), mine(WRONG, None, branch="b1")],
        "new not_in_other_changes",
    ),
    "a stack with no authors": ([*others(None, None), *(proposed(J, n, 10.99, WRONG, author=None) for n in (2, 3)), mine(WRONG, None)], "new not_in_other_changes"),
    "another tool's queue": ([*others(None, None), *(pushed(f"gtmq_spec_{n}", n, WRONG) for n in (9, 10)), mine(WRONG, None)], "new not_in_other_changes"),
    "only the queue runs the job": ([*others(None, None, event="merge_group"), *(proposed(J, n, 10.9, WRONG, event="merge_group") for n in (2, 3)), mine(WRONG, None, event="merge_group")], "new not_in_other_changes"),
    "opened again, with no author": ([*others(None, None), *(proposed(J, n, 6 + n, WRONG, branch="topic", author=None) for n in (2, 3)), mine(WRONG, None, branch="topic")], "new not_in_other_changes"),
    "earlier patch sets": ([*others(None, None), *(pushed(f"refs/changes/45/145/{n}", 8 + n, WRONG, run_id="asked" if n == 3 else None) for n in (1, 2, 3))], "new not_in_other_changes"),
    # Other authors' changes
    "the same slip, now and then": ([*others(WRONG, None, WRONG, None, WRONG, None), mine(WRONG, None)], "unknown seen_elsewhere"),
    "forks with one name for their branch": (
        [*(pushed("patch-1", n, WRONG, event="pull_request", author=f"a{n}", run_id="asked" if n == 3 else None) for n in (1, 2, 3))],
        "broken_on_trunk in_other_changes",
    ),
    "broken since the night": ([GREEN[0], *others(None, WRONG, WRONG, WRONG), mine(WRONG, None)], "broken_on_trunk in_latest_changes"),
    "fixed since the night": ([on_trunk(J, 1, WRONG), *others(None, None, None), mine(WRONG, None)], "unknown changes_passed"),
    # The same job, and its tests
    "labels of one run": ([*(on_trunk(J, n, WRONG, runner_labels=[f"run-88112{n:02}"]) for n in TEN), mine(WRONG, runner_labels=["run-8811299"])], "broken_on_trunk on_trunk"),
    "shards that only their names tell": ([*sharded([9, 10]), mine(WRONG, job="t 2/2")], "broken_on_trunk on_trunk"),
    "each shard's own test has one error": ([row for n in (1, 2) for row in (*trunk(f"t {n}/2", TEN, [9, 10], own_tests(n)), mine(own_tests(n), job=f"t {n}/2"))], "broken_on_trunk on_trunk"),
    "the test's shard skipped the base": ([*(row | {"shard": row["job_name"][2:]} for row in sharded([8, 9]) if (row["job_name"], row["commit"]) != ("t 1/2", sha(10))), mine(WRONG, job="t 2/2", shard="2/2")], "broken_on_trunk on_trunk"),
    "a test that a table may have added": ([*MOVING, mine({"test_x": (ILLEGAL_ACCESS, "scan")}, changed_paths=["kiln/testing/table.py"])], "unknown in_other_test"),
    "another test file changed": ([*MOVING, mine({"test_x": (ILLEGAL_ACCESS, "scan")}, changed_paths=["tests/test_io.py"])], "flaky comes_and_goes"),
    "only an earlier push lists files": ([*flaky(5), mine(None, commit="a", changed_paths=["tests/test_ops.py"]), mine(WRONG, at=12)], "unknown known_in_changed_file"),
}  # fmt: skip


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    with mined(tmp_path_factory.mktemp("witnesses"), {name: jobs for name, (jobs, _) in CASES.items()}) as lake:
        yield lake


@pytest.mark.parametrize("name", CASES)
def test_a_change(lake, name):
    jobs, expected = CASES[name]
    is_a_run = any(job.get("run_id") == "asked" for job in jobs)
    verdict = lake.judge(project=name, **{"run": "asked"} if is_a_run else {"pull_request": 1})
    assert [f"{one.label} {one.example.reason}" for one in verdict.findings] == [expected], as_text(verdict)

"""Rates, windows, novelty and scope."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mining.lake.schema.results import TEST_RUNS, TEST_SETS
from tests.analytics.history import PROJECT, History, at, fault

ROCM = {"name": "test-rocm", "backend": "rocm"}


@pytest.fixture(scope="module")
def query(tmp_path_factory):
    history = History()
    # 40 finished attempts of test-cuda: 4 with two tests of "both", 8 of "cuda-only", 1 unexplained.
    for number in range(4):
        history.job(at(number), "both", fault("both", test_id="other"), duration_s=3600, conclusion="timed_out")
    for number in range(8):
        history.job(at(1, hour=number), "cuda-only", fault("wrapper", role="wrapper"), duration_s=90)
    history.job(at(), "unexplained")
    history.passes(27, at())
    history.job(at(), "both", conclusion="cancelled")
    history.job(at(), conclusion="skipped")
    history.passes(10, at(), name="lint-cuda")
    history.job(at(4, 3), "rare", name="nightly-cuda", commit="ABC123", run_id="7", branch="refs/heads/topic")
    history.passes(1, at(), name="nightly-cuda")
    history.job(at(2), "both", **ROCM)
    history.passes(99, at(), **ROCM)
    history.report(at(1), "both", thread_id="thread")
    history.report(at(3), "both", thread_id="thread")
    history.report(None, "undated")
    history.report(at(2), "cuda-only", backend="unknown")
    # One name on two kinds of runner, and on a third whose platform nothing shows.
    matrix = {"project": "matrix", "name": "test"}
    history.job(at(), "matrix", **matrix, labels=["a"])
    history.passes(2, at(), **matrix, labels=["a"])
    history.passes(3, at(), **matrix, labels=["b"])
    history.passes(6, at(), **matrix, labels=["c"], backend="unknown")
    history.passes(50, at(), **matrix, labels=["d"], backend="rocm")
    history.job(at(), "alone", project="one-platform")
    history.passes(50, at(), project="one-platform")
    history.passes(500, at(), project="one-platform", name="lint", backend="cpu")
    _add_tests(history)
    history.job(at(), "red", project="only-failed")
    history.job(at(), "nameless", project="loose", name=None)
    history.passes(3, at(), project="loose", name=None)
    return history.views(tmp_path_factory.mktemp("lake"), "ranking", "ranked", "internal.binomial_tail")


def _add_tests(history):
    """Three tests fail on CUDA. The ROCm job is known to pass one and fail another, and says nothing of the third."""
    for _ in range(10):
        history.job(at(), *(fault(name, test_id=name) for name in ("passes", "fails", "skipped")), project="tests")
    history.passes(30, at(), project="tests", **ROCM)
    listing = history.job(at(), fault("otherwise", test_id="fails"), project="tests", **ROCM)
    history.add(TEST_RUNS, document_id=listing, passed_sets=["set"], failed_tests=[], retried_tests=[])
    history.add(TEST_SETS, test_set_id="set", test_ids=["passes"])


def row(query, family, platform="cuda", arguments=""):
    (found,) = query(f"from ranked({arguments}) where family_id = '{family}' and platform = '{platform}'")
    return found


def test_a_rate_is_over_the_finished_attempts_of_the_jobs_that_had_the_family_and_reports_stand_beside_it(query):
    wanted = {"incidents": 5, "failed_jobs": 4, "reports": 1, "total_jobs": 40, "rate": 0.1, "hours_lost": 4}
    assert row(query, "both").items() >= wanted.items()
    assert row(query, "both", "rocm")["rate"] == 0.01


def test_only_causes_are_ranked(query):
    assert query("from ranking where family_id in ('wrapper', 'unexplained')") == []


def test_the_same_name_on_other_runner_labels_is_another_job(query):
    assert row(query, "matrix")["total_jobs"] == 3


def test_jobs_with_no_name_share_one_rate(query):
    assert row(query, "nameless")["rate"] == 0.25


def test_without_a_passing_job_there_is_a_rank_but_no_rate(query):
    for family in ("red", "undated"):
        found = row(query, family)
        assert (found["incidents"], found["rate"], found["rate_low"], found["rate_high"]) == (1, None, None, None)


def test_a_window_includes_its_start_and_excludes_its_end(query):
    found = row(query, "both", arguments=f"since := '{at(1)}', until := '{at(3)}'")
    assert (found["failed_jobs"], found["reports"], found["total_jobs"]) == (2, 1, 10)
    assert query(f"from ranked(since := '{at(0)}') where family_id = 'undated'") == []


@pytest.mark.parametrize("arguments", ["at_commit := 'abc'", "in_run := 7", "on_branch := 'topic'"])
def test_jobs_can_be_chosen_by_commit_run_or_branch(query, arguments):
    assert query(f"select family_id, total_jobs from ranked({arguments})") == [{"family_id": "rare", "total_jobs": 1}]


@pytest.mark.parametrize(("measure", "first"), [("incidents", "cuda-only"), ("rate", "rare"), ("hours", "both")])
def test_the_measure_decides_the_rank(query, measure, first):
    assert row(query, first, arguments=f"measure := '{measure}', in_project := '{PROJECT}'")["rank"] == 1


def test_a_ranking_by_project_or_system_adds_up_the_backends(query):
    for dimension, platform in (("project", "example/app"), ("os", "linux")):
        found = row(query, "both", platform, f"dimension := '{dimension}'")
        assert (found["failed_jobs"], found["total_jobs"]) == (5, 140)


def test_new_is_first_seen_in_the_window_with_a_history_before_it(query):
    def new(arguments):
        return {found["family_id"] for found in query(f"from ranked({arguments}) where is_new")}

    assert new("") == new("in_run := '7'") == {"rare"}
    assert new(f"since := '{at(0, 1)}'") == {"rare", "cuda-only"}
    assert new(f"since := '{at(-1)}'") == set()


@pytest.mark.parametrize(
    ("family", "scope"),
    [
        ("both", "several"),
        ("cuda-only", "specific"),
        ("rare", "never_ran_elsewhere"),
        ("alone", "never_ran_elsewhere"),
        ("matrix", "too_few"),
        ("passes", "specific"),
        ("fails", "specific"),
        ("skipped", "not_tested_elsewhere"),
        ("undated", None),
    ],
)
def test_scope_tells_specific_from_never_ran_elsewhere(query, family, scope):
    assert row(query, family)["scope"] == scope


counts = st.tuples(st.integers(0, 3000), st.integers(0, 50_000)).map(lambda pair: (pair[0], sum(pair) + 1))


@given(counts)
def test_the_interval_is_wilsons(query, count):
    (found,) = query(
        f"select internal.wilson(k, n, -1) as low, internal.wilson(k, n, 1) as high from (values {count}) t(k, n)"
    )
    wanted = stats.binomtest(*count).proportion_ci(method="wilson")
    assert (found["low"], found["high"]) == pytest.approx((wanted.low, wanted.high), rel=1e-4, abs=1e-9)


@given(counts, counts)
def test_the_exact_tests_agree_with_scipy(query, first, second):
    (k, n), (other_k, other_n) = sorted([first, second], key=lambda count: -count[0] / count[1])
    rate = (k + other_k + 0.01) / (n + other_n + 1)
    (found,) = query(
        f"select internal.fisher({k}, {n}, {other_k}, {other_n}) as f, internal.binomial_tail({k}, {n}, {rate}::double) as b"
    )
    assert found["f"] == pytest.approx(stats.hypergeom.sf(k - 1, n + other_n, k + other_k, n), rel=1e-5)
    assert found["b"] == pytest.approx(stats.binom.sf(k - 1, n, rate), rel=1e-5)

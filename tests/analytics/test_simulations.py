"""Seeded CI histories with planted events. Each project is one independent run of the simulation."""

from collections import Counter
from datetime import timedelta
from functools import partial

import numpy as np
import pytest

from mining.analytics.connection import fetch, open_views
from tests.analytics.history import History, at, fault, monday

WEEKS = 12
EVENT_WEEK = 8
JOBS_A_WEEK = 200
RUNS = 4
RUNNERS = 16
ALARMS = {"new", "rising", "falling", "fixed", "returned"}
STEADY_RATES = {f"steady-{number}": rate for number, rate in enumerate(np.geomspace(0.004, 0.08, 16))}
PLANTED = {
    "rises": lambda week: 0.012 if week < EVENT_WEEK else 0.12,
    "falls": lambda week: 0.25 if week < EVENT_WEEK else 0.05,
    "appears": lambda week: 0 if week < EVENT_WEEK else 0.05,
    "is-fixed": lambda week: 0.08 if week < EVENT_WEEK else 0,
    "returns": lambda week: 0 if 4 <= week < EVENT_WEEK else 0.06,
}


def simulate(history, project, seed, rates, *, jobs=lambda week: JOBS_A_WEEK, attempts=1, bad_runner=False):
    """Every family strikes each commit on its own. A commit that fails is run `attempts` times, with the same result."""
    random = np.random.default_rng(seed)
    for week in range(WEEKS):
        for number in range(jobs(week)):
            runner = f"runner-{random.integers(RUNNERS)}"
            chances = rates(week) | ({"bad-gpu": 0.3 if runner == "runner-0" else 0.01} if bad_runner else {})
            draws = random.random(len(chances))
            faults = [family for (family, chance), draw in zip(chances.items(), draws, strict=True) if draw < chance]
            when = at(week) + timedelta(days=7 * number / jobs(week))
            for attempt in range(attempts if faults else 1):
                history.job(
                    when, *faults, project=project, runner=runner, commit=f"c{week}-{number}", attempt=attempt + 1
                )


def simulate_outages(history, project, seed):
    """Steady test failures, in a job that dies before its tests for two weeks, and in a third of its other runs."""
    random = np.random.default_rng(seed)
    for week in range(WEEKS):
        for number in range(JOBS_A_WEEK):
            faults = [fault(name, stage="test") for name, rate in STEADY_RATES.items() if random.random() < rate]
            shows = {"stage_reached": "test", "tests_finished": True}
            if week in (EVENT_WEEK, EVENT_WEEK + 1) or random.random() < 1 / 3:
                faults, shows = [fault("no-build", stage="build")], {"stage_reached": "build"}
            when = at(week) + timedelta(days=7 * number / JOBS_A_WEEK)
            history.job(when, *faults, project=project, commit=f"c{week}-{number}", shows=shows)


def planted(week):
    return STEADY_RATES | {family: rate(week) for family, rate in PLANTED.items()}


@pytest.fixture(scope="module")
def views(tmp_path_factory):
    history = History()
    for run in range(RUNS):
        simulate(history, f"planted-{run}", run, planted, bad_runner=True)
    tripled = lambda week: JOBS_A_WEEK * (3 if week >= EVENT_WEEK else 1)  # noqa: E731
    simulate(history, "tripled", 100, lambda week: STEADY_RATES, jobs=tripled)
    simulate(history, "retried", 101, lambda week: STEADY_RATES, attempts=3)
    simulate_outages(history, "outages", 102)
    return partial(fetch, open_views(history.write(tmp_path_factory.mktemp("lake"))))


@pytest.fixture(scope="module")
def weeks(views):
    return views("from family_weeks order by project, family_id, week")


def trends(weeks, family, week):
    chosen = (row for row in weeks if row["project"].startswith("planted") and row["family_id"] == family)
    return [row["trend"] for row in chosen if row["week"] == monday(week)]


@pytest.mark.parametrize(
    ("family", "trend"),
    [("rises", "rising"), ("falls", "falling"), ("appears", "new"), ("is-fixed", "fixed"), ("returns", "returned")],
)
def test_a_planted_event_is_found_in_its_week(weeks, family, trend):
    assert trends(weeks, family, EVENT_WEEK) == [trend] * RUNS


@pytest.mark.parametrize("family", ["rises", "falls", "appears", "returns"])
def test_a_change_is_not_called_again_while_the_rate_stays_put(weeks, family):
    later = [trend for week in range(EVENT_WEEK + 1, WEEKS) for trend in trends(weeks, family, week)]
    assert Counter(later)["steady"] >= len(later) - 1 > 0


def test_a_fix_stays_fixed(weeks):
    assert trends(weeks, "is-fixed", WEEKS - 1) == ["fixed"] * RUNS


def test_tripling_the_jobs_at_one_rate_is_steady(weeks):
    rows = [row for row in weeks if row["project"] == "tripled" and row["week"] == monday(EVENT_WEEK)]
    assert {row["total_jobs"] for row in rows} == {3 * JOBS_A_WEEK}
    assert [row["trend"] for row in rows] == ["steady"] * len(STEADY_RATES)


@pytest.mark.parametrize("project", ["planted", "tripled", "retried", "outages"])
def test_at_most_one_in_twenty_unchanged_weeks_raises_an_alarm(weeks, project):
    rows = [row for row in weeks if row["project"].startswith(project) and row["family_id"] in STEADY_RATES]
    alarms = [row for row in rows if row["trend"] in ALARMS]
    assert len(rows) > 150
    assert len(alarms) <= 0.05 * len(rows)


def test_the_interval_holds_the_true_rate_about_as_often_as_it_says(weeks):
    rows = [row for row in weeks if row["project"] != "retried" and row["family_id"] in STEADY_RATES]
    rows = [row for row in rows if row["total_jobs"]]
    held = [row["rate_low"] <= STEADY_RATES[row["family_id"]] <= row["rate_high"] for row in rows]
    assert 0.93 <= np.mean(held) <= 0.98


def test_only_the_bad_runner_is_a_suspect(views):
    found = views("select project, runner, family_id from suspect_runners order by all")
    assert found == [{"project": f"planted-{run}", "runner": "runner-0", "family_id": "bad-gpu"} for run in range(RUNS)]


def test_an_onset_is_where_the_family_appeared_or_returned_and_a_steady_one_has_no_other(views):
    onsets = views("from family_onsets where starts_with(project, 'planted')")
    for family in ("appears", "returns"):
        assert [row["first_bad_commit"][:3] for row in onsets if row["family_id"] == family] == ["c8-"] * RUNS
    common = [row for row in onsets if STEADY_RATES.get(row["family_id"], 0) > 0.02]
    assert {row["first_bad_commit"][:3] for row in common} <= {"c0-", "c1-"}
    assert len(common) > 20


def test_chance_makes_no_outbreak_and_no_flake_of_what_fails_every_retry(views):
    assert views("from outbreaks") == []
    assert {row["verdict"] for row in views("from family_flakiness where project = 'retried'")} == {"broken"}


def test_states_agree_with_the_last_weeks_trend(views, weeks):
    fixed = {(row["project"], row["family_id"]) for row in views("from family_states where state = 'fixed'")}
    last = [row for row in weeks if row["week"] == monday(WEEKS - 1)]
    assert fixed == {(row["project"], row["family_id"]) for row in last if row["trend"] == "fixed"}
    assert fixed == {(f"planted-{run}", "is-fixed") for run in range(RUNS)}

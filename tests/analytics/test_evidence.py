"""Exposure, states, outbreaks and what changed."""

import pytest

from mining.analytics.connection import fetch, open_views
from mining.present import phrases
from tests.analytics.evidence_cases import all_cases
from tests.analytics.history import at


@pytest.fixture(scope="module")
def one(tmp_path_factory):
    database = open_views(all_cases().write(tmp_path_factory.mktemp("lake")))

    def rows(source, project, family="ops"):
        chosen = f"project = '{project}' and coalesce(family_id, '') like '{family}'"
        return fetch(database, f"from {source} where {chosen} order by all")

    rows.ranked = lambda project: fetch(database, f"from ranked(in_project := '{project}') where family_id = 'ops'")[0]
    return rows


def test_weeks_that_reach_no_test_fix_nothing_and_blame_no_commit(one):
    weeks = one("family_weeks", "died")
    assert {row["trend"] for row in weeks} == {"too_few", "steady"}
    assert [(row["total_jobs"], row["unexposed_jobs"]) for row in weeks[4:7]] == [(0, 7)] * 3
    (onset,) = one("family_onsets", "died")
    assert (onset["last_good_commit"], onset["first_bad_commit"]) == (None, "c0")
    assert one("family_flakiness", "died")[0]["longest_streak"] == 35


@pytest.mark.parametrize(
    ("project", "state", "reason", "words"),
    [
        ("mended", "fixed", "clean_runs", "absent from 21 later runs"),
        ("still-dead", "active", "not_exposed", "Cannot tell whether it is fixed: the later runs of its jobs stopped"),
        ("unlisted", "active", "not_exposed", "not seen for 3 weeks, but it may still be there"),
        ("test-removed", "quiet", "not_exposed", "Quiet: not seen for 3 weeks."),
        ("stayed-red", "active", "reach_unknown", "do not say how far they got"),
        ("red-then-retired", "quiet", "retired", "its jobs have stopped"),
        ("weekly", "active", "not_run", "its jobs have not run"),
        ("seen-once", "quiet", "seen_rarely", "too rare"),
        ("fixed-then-proposed", "fixed", "clean_runs", "last seen on the trunk on 2026-02-01, and absent from 28"),
        ("other-backend", "returned", "after_fix", "came back"),
        ("never-left", "active", "recent", "seen in the last 7 days"),
        ("was-unnamed", "active", "recent", "seen in the last 7 days"),
        ("renamed", "fixed", "clean_runs", "from 21 later runs"),
        ("replaced", "quiet", "no_passes", "no passing job is stored"),
        ("unsaid", "quiet", "reach_unknown", "do not say how far they got"),
        ("back", "returned", "after_fix", "came back"),
        ("died", "active", "recent", "seen in the last 7 days"),
        ("rare", "active", "after_absence", "seen again after 6 weeks"),
        ("proposed", "new", "off_trunk", "only on pull requests"),
        ("proposals-named", "quiet", "never_on_trunk", "never seen on the trunk"),
        ("proposals-stopped", "quiet", "never_on_trunk", "never seen on the trunk"),
        ("patch-set", "active", "off_trunk", "pull requests"),
        ("change", "active", "off_trunk", "pull requests"),
        ("same-head", "returned", "after_fix", "came back"),
        ("old-good", "returned", "after_fix", "came back"),
        ("old-code", "resolved", "by_person", "not caused a failure on later code"),
        ("new-code", "returned", "after_resolve", "failed on later code"),
    ],
)
def test_a_state_rests_on_exposed_runs_or_says_what_it_lacks(one, project, state, reason, words):
    (row,) = one("family_states", project, project if project.endswith("-code") else "ops")
    assert (row["state"], row["reason"]) == (state, reason)
    assert words in phrases.state(row)


@pytest.mark.parametrize(
    ("project", "state", "reason"),
    [
        ("unnamed", "active", "not_accounted_for"),
        ("dies-sooner", "active", "not_accounted_for"),
        ("victim", "active", "other_role"),
        ("survived", "active", "other_role"),
        ("half-unnamed", "active", "not_accounted_for"),
        ("no-logs", "active", "not_accounted_for"),
        ("one-job-unnamed", "active", "not_accounted_for"),
        ("one-job-dead", "active", "not_exposed"),
        ("proposals-unnamed", "active", "not_accounted_for"),
        ("only-old", "active", "recent"),
    ],
)
def test_nothing_is_fixed_while_a_log_has_it_or_could_hide_it(one, project, state, reason):
    (row,) = one("family_states", project)
    assert (row["state"], row["reason"]) == (state, reason)
    assert not {"fixed", "returned"} & {row["trend"] for row in one("family_weeks", project)}


def test_a_returned_family_shows_the_onset_of_its_return(one):
    assert one("family_states", "came-back")[0]["state"] == "returned"
    older, latest = one("family_onsets", "came-back")
    assert (older["job_name"], older["is_current"], older["came_back"]) == ("older-cuda", False, False)
    assert (latest["first_bad_commit"], latest["is_current"], latest["came_back"]) == ("c77", True, True)


def test_a_return_on_an_unchanged_head_has_the_date_of_the_return(one):
    assert [(row["onset_at"], row["came_back"]) for row in one("family_onsets", "same-head")] == [(at(day=56), True)]


@pytest.mark.parametrize("project", ["old-commit", "old-victim", "old-cancelled"])
def test_old_code_that_fails_again_is_no_return(one, project):
    assert [(row["state"], row["last_on_trunk"]) for row in one("family_states", project)] == [("fixed", at(day=27))]
    assert [(row["trend"], row["is_news"]) for row in one("family_weeks", project)][-1] == ("fixed", False)
    assert [(row["first_bad_commit"], row["came_back"]) for row in one("family_onsets", project)] == [("c1", False)]
    assert [row["red_streak"] for row in one("job_health", project, "%")] == [0]


@pytest.mark.parametrize("project", ["as-victim", "victim-elsewhere"])
def test_a_return_in_another_role_has_its_own_onset(one, project):
    assert one("family_states", project)[0]["state"] == "returned"
    (onset,) = [row for row in one("family_onsets", project) if row["is_current"]]
    assert (onset["last_good_commit"], onset["first_bad_commit"], onset["came_back"]) == ("c55", "c56", True)


@pytest.mark.parametrize("view", ["job_health", "test_health"])
def test_machines_that_overlap_are_one_run_even_with_no_run_id(one, view):
    assert [(row["state"], row["results"]) for row in one(view, "overlapping")] == [("broken", "XXXXXX")]


def test_an_onset_from_before_a_long_absence_is_not_current(one):
    assert {row["job_name"]: row["is_current"] for row in one("family_onsets", "moved-on")} == {
        "test-cuda": False,
        "other-cuda": True,
    }


def test_a_week_says_how_many_of_its_runs_cannot_rule_the_family_out(one):
    week = one("family_weeks", "half-unnamed")[-1]
    assert phrases.week(week, has_jobs=True).endswith("0 of 7 attempts; 3 runs cannot rule it out")


@pytest.mark.parametrize(
    ("project", "state"),
    [("one-job-unnamed", "broken"), ("cut-short", "broken"), ("test-replaced", "retired")],
)
def test_a_test_is_not_retired_by_runs_that_may_have_failed_it_or_stopped_before_it(one, project, state):
    assert state in {row["state"] for row in one("test_health", project)}


@pytest.mark.parametrize(("project", "is_news"), [("mended", True), ("slow-fix", False)])
def test_a_fix_is_dated_by_its_last_failure_and_is_no_news_months_later(one, project, is_news):
    first, *later = [row for row in one("family_weeks", project) if row["trend"] == "fixed"]
    assert (first["last_seen"], first["is_news"]) == (at(day=27), is_news)
    assert not any(row["is_news"] for row in later)


@pytest.mark.parametrize(
    ("project", "retried"),
    [("one-run", 0), ("side-by-side", 0), ("staggered", 0), ("unnamed-retry", 0), ("second-attempt", 1)],
)
def test_a_retry_is_a_later_attempt_that_is_accounted_for(one, project, retried):
    assert one("family_flakiness", project)[0]["retried"] == retried


@pytest.mark.parametrize(
    ("project", "good", "bad"),
    [
        ("unnamed-before", "c1", "c5"),
        ("present-before", "c1", "c9"),
        ("died-sooner", "c1", "c5"),
        ("new-suite", "c5", "c6"),
        ("late", "c2", "c7"),
        ("cut", "c2", "c7"),
        ("back", "c48", "c49"),
        ("broke-again", "c7", "c8"),
        ("rare", "c42", "c43"),
        ("added-suite", "c2", "c3"),
    ],
)
def test_the_last_good_commit_ran_the_suite_whatever_else_failed(one, project, good, bad):
    (onset,) = one("family_onsets", project)
    assert (onset["last_good_commit"], onset["first_bad_commit"]) == (good, bad)


def test_a_rate_is_over_exposed_attempts_of_which_a_hit_is_always_one(one):
    assert (one.ranked("rate")["total_jobs"], one.ranked("rate")["rate"]) == (8, 0.5)
    assert [(row["failed_jobs"], row["total_jobs"]) for row in one("family_weeks", "rate")] == [(3, 7), (1, 1), (0, 0)]


def test_a_guessed_pass_counts_only_in_a_complete_set(one):
    assert (one.ranked("guessed")["rate"], one.ranked("complete")["rate"]) == (None, 0.25)


@pytest.mark.parametrize(
    ("project", "verdict", "words"),
    [
        ("workflows", "broken", "Broken: it has failed as many as 6 trunk commits in a row."),
        ("shards", "broken", "Broken"),
        ("one-machine", "machine", "4 of 4 retried jobs then passed, 4 of them only on another machine"),
        ("any-machine", "flaky", "Flaky"),
        ("moved-once", "unknown", "the retries that passed ran on another machine"),
        ("both-again", "broken", "0 of 1 retried job"),
        ("red-retry", "flaky", "1 of 1 retried job"),
        ("noise", "unknown", "Cannot tell"),
        ("dead-retry", "unknown", "Cannot tell"),
        (
            "mended",
            "unknown",
            "Its longest streak is 28 stored runs in a row. Cannot tell whether it is flaky: no passing job",
        ),
    ],
)
def test_flakiness_needs_an_exposed_retry_of_the_same_job(one, project, verdict, words):
    (row,) = one("family_flakiness", project)
    assert row["verdict"] == verdict
    assert words in phrases.flakiness(row)


def test_peers_that_fail_the_same_test_in_other_words_clear_a_runner(one):
    assert one("suspect_runners", "alike", "%") == []
    assert [(row["runner"], row["peer_rate"]) for row in one("suspect_runners", "unlike")] == [("verbose", 0)]


def test_an_outbreak_began_at_one_commit_and_went_on_together(one):
    rows = one("outbreaks", "outbreak", "%")
    assert [row["family_id"] for row in rows] == [f"many-{number}" for number in range(5)]
    assert {(row["outbreak_id"], row["compare_url"]) for row in rows} == {
        ("many-0", "https://github.com/example/app/compare/c2...c3")
    }
    for project in ("from-the-start", "met-once", "one-after-another"):
        assert one("outbreaks", project, "%") == []


def test_what_changed_is_taken_from_the_last_good_side(one):
    (onset,) = one("family_onsets", "upgrade")
    assert phrases.onset(onset).endswith(
        "last good c2, first bad c4, image changed from ci:1 to ci:2, "
        "packages changed (numpy 1.26 -> 2.0; old 1 -> absent)."
    )
    (onset,) = one("family_onsets", "two-machines")
    assert (onset["driver_before"], onset["driver_after"]) == ("old", "old")
